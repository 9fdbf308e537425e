#pragma once

#include <functional>
#include <mutex>

#include <librdkafka/rdkafka.h>

#include "roles/apply/events/sink.hpp"

namespace redorep::apply::events {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Properties = std::map<std::string, std::string>;
using KafkaTopic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using KafkaError = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using KafkaConfiguration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

/// Throws `Status::usage`, without showing a value.
KafkaConfiguration configuration_of(const Properties& properties);

/// A producer or consumer of librdkafka, with waits that end at a stop request or the URL's timeout.
class KafkaClient {
 public:
  /// Of one call that blocks, in milliseconds.
  static constexpr int slice = 500;

  KafkaClient(rd_kafka_type_t type, const Properties& properties, const Url& url, std::stop_token stop);

  rd_kafka_t* get() const { return handle_.get(); }
  KafkaTopic topic(const std::string& name) const;

  /// Calls `done`, which should block for a `slice`, until it is true. Throws `TargetLost` and `Stopped`.
  void await(std::string_view doing, const std::function<bool()>& done);
  /// Throws `TargetLost` if the error may pass, and otherwise `Status::target`.
  [[noreturn]] void give_up(std::string_view doing, rd_kafka_resp_err_t code, std::string_view text);
  /// Serves the callbacks, and throws if a message could not be delivered.
  void poll(int milliseconds);

 private:
  std::string brokers_;
  Duration timeout_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::string last_trouble_;  ///< From librdkafka's threads.
  rd_kafka_resp_err_t undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string undelivered_topic_;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace redorep::apply::events
