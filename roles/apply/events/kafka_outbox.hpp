#pragma once

#include <unordered_map>

#include "roles/apply/events/kafka_client.hpp"

namespace redorep::apply::events {

/// Gathers messages, and gives them to a producer a topic at a time. That spares librdkafka most of its
/// locks, clock readings and wake-ups. The messages of one topic keep their order.
class KafkaOutbox {
 public:
  explicit KafkaOutbox(KafkaClient& producer) : producer_(producer) {}

  /// Both wait while the producer's queue is full, and throw as `KafkaClient::give_up` does.
  void add(const Message& message);
  void hand_over();

  /// Drops what has not been handed over.
  void clear();

 private:
  struct Topic {
    KafkaTopic handle;
    /// One for all that are gathered. Given one for each message of a batch, librdkafka 2.0 adds a partition
    /// that does not exist to the transaction, if it has yet to look the topic up.
    int partition = 0;
    std::vector<rd_kafka_message_t> gathered;  ///< They point into `bytes_`.
  };

  void hand_over(Topic& topic);
  void produce_alone(const Topic& topic, const Message& message);
  /// False if the error is that the queue is full.
  bool was_taken(const Topic& topic, rd_kafka_resp_err_t code);

  KafkaClient& producer_;
  std::unordered_map<std::string, Topic> topics_;
  std::vector<Topic*> waiting_;  ///< Those that have gathered something.
  Buffer bytes_;
};

}  // namespace redorep::apply::events
