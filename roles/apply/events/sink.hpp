#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "roles/apply/events/url.hpp"

namespace redorep::apply::events {

struct Message {
  const std::string* topic = nullptr;
  Bytes key;    ///< Empty for none.
  Bytes value;  ///< Empty for a tombstone.
  Bytes header_name;
  Bytes header_value;
  bool in_first_partition = false;  ///< As is any message without a key, which so keep their order.
};

/// Takes messages in transactions, each of which also replaces one text: the state of the APPLY. A
/// transaction begins with its first message. Any call may throw `TargetLost`, and what is not committed when
/// the object ends is aborted.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Shuts out other writers, ends what they left unfinished, and returns the state last committed, if any.
  virtual std::string claim() = 0;
  /// Only reads it.
  virtual std::string stored_state() = 0;

  virtual void send(const Message& message) = 0;
  /// The next message's value begins with this. Only files can do that.
  virtual void send_part(Bytes /*start*/) { fail(Status::system, "this target takes only whole messages"); }
  virtual void commit(Bytes state) = 0;
  virtual void abort() = 0;
};

// `process` is the name of the APPLY. Neither changes anything before `claim`.
std::unique_ptr<Sink> open_file(const Url& url, const std::string& process);
std::unique_ptr<Sink> open_kafka(const Url& url, const std::string& process, const std::stop_token& stop);

/// Throws `Status::usage` for properties that librdkafka does not take, or that redorep must set itself.
void check_properties(const Url& url);
/// Checks the properties, logs in, and changes nothing. Throws `TargetLost`.
void reach_brokers(const Url& url, const std::stop_token& stop);
/// What `open_kafka` gives to its producer.
std::map<std::string, std::string> producer_properties(const Url& url, const std::string& process);

}  // namespace redorep::apply::events
