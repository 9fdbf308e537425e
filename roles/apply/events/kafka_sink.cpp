// Kafka. The state is the last committed record of a compacted topic that only this APPLY writes to. It is
// written in the same transaction as the messages. Offsets of a consumer group could be too, but they expire,
// and have room for only 4 KB.
#include <array>

#include "roles/apply/events/kafka_outbox.hpp"

namespace redorep::apply::events {
namespace {

constexpr int slice = KafkaClient::slice;
constexpr rd_kafka_resp_err_t no_error = RD_KAFKA_RESP_ERR_NO_ERROR;
/// A record's own bytes, and those of a batch's header.
constexpr u64 record_overhead = 1024;

/// Each commit waits for the queue to drain. A much shorter one would wait for the brokers' answers instead.
constexpr u64 least_queue = u64{12} << 20;

/// What exactly-once delivery and the place of a key rest on, with the aliases that librdkafka has.
constexpr auto reserved = std::to_array<std::string_view>(
    {"bootstrap.servers", "metadata.broker.list", "transactional.id", "enable.idempotence", "isolation.level",
     "message.max.bytes", "enable.partition.eof", "delivery.report.only.error", "auto.offset.reset",
     "sticky.partitioning.linger.ms", "request.required.acks", "plugin.library.paths"});

Properties properties_of(const Url& url, Properties defaults) {
  Properties properties = url.properties;
  for (const auto& [alias, name] :
       {std::pair{"compression.codec", "compression.type"}, std::pair{"queue.buffering.max.ms", "linger.ms"},
        std::pair{"sasl.mechanisms", "sasl.mechanism"}}) {
    if (auto given = properties.extract(alias)) properties[name] = given.mapped();
  }
  properties.merge(defaults);
  properties.insert({{"bootstrap.servers", url.brokers},
                     {"client.id", "redorep"},
                     {"message.max.bytes", std::to_string(url.largest_message + record_overhead)}});
  return properties;
}

class KafkaSink final : public Sink {
 public:
  KafkaSink(Url url, const std::string& process, std::stop_token stop)
      : url_(std::move(url)),
        process_(process),
        state_topic_(fmt::format("redorep-position.{}.{}", url_.prefix, as_topic(process))),
        stop_(std::move(stop)) {}
  KafkaSink(const KafkaSink&) = delete;
  KafkaSink& operator=(const KafkaSink&) = delete;

  ~KafkaSink() override {
    // If this fails, the next `claim` or the broker's timeout aborts it.
    if (in_transaction_) rd_kafka_error_destroy(rd_kafka_abort_transaction(producer_->get(), 2 * slice));
  }

  std::string claim() override {
    producer_.emplace(RD_KAFKA_PRODUCER, producer_properties(url_, process_), url_, stop_);
    outbox_.emplace(*producer_);
    // This returns only when the last transaction of an earlier producer has ended, one way or the other.
    transact("begin as " + process_, rd_kafka_init_transactions);
    return read_state(true);
  }

  std::string stored_state() override { return read_state(false); }

  void send(const Message& message) override {
    if (!in_transaction_) {
      transact("begin a transaction",
               [](rd_kafka_t* handle, int) { return rd_kafka_begin_transaction(handle); });
      in_transaction_ = true;
    }
    outbox_->add(message);
  }

  void commit(Bytes state) override {
    // The position is not even written unless all messages before it were taken.
    deliver();
    send({.topic = &state_topic_, .key = process_, .value = state, .in_first_partition = true});
    deliver();
    transact("commit", rd_kafka_commit_transaction);
    in_transaction_ = false;
  }

  void abort() override {
    if (outbox_) outbox_->clear();
    if (in_transaction_) transact("abort a transaction", rd_kafka_abort_transaction);
    in_transaction_ = false;
  }

 private:
  void deliver() {
    outbox_->hand_over();
    // No report of success wakes a longer flush, which looks only every 10 ms.
    producer_->await("deliver messages", [&] { return rd_kafka_flush(producer_->get(), 1) == no_error; });
    producer_->poll(0);
  }

  void transact(const std::string& doing, rd_kafka_error_t* (*call)(rd_kafka_t*, int)) {
    producer_->await(doing, [&] {
      const KafkaError error(call(producer_->get(), slice));
      if (error && rd_kafka_error_is_retriable(error.get()) == 0) {
        producer_->poll(0);  // A message that was refused says more.
        producer_->give_up(doing, rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
      }
      return !error;
    });
  }

  bool has_state_topic(KafkaClient& client, rd_kafka_topic_t* topic) const {
    rd_kafka_resp_err_t code = no_error;
    const std::string doing = "look up " + state_topic_;
    client.await(doing, [&] {
      const rd_kafka_metadata_t* found = nullptr;
      if (rd_kafka_metadata(client.get(), 0, topic, &found, 4 * slice) != no_error) return false;
      const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
      if (metadata->topic_cnt != 1) return false;
      code = metadata->topics[0].err;
      return code != RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    });
    if (code != no_error && code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
      client.give_up(doing, code, rd_kafka_err2str(code));
    return code == no_error;
  }

  /// Fails if it exists after all, since a broker with stale metadata must not make APPLY start over.
  void create_state_topic(KafkaClient& client) const {
    constexpr int brokers_default = -1;
    const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
        rd_kafka_NewTopic_new(state_topic_.c_str(), 1, brokers_default, nullptr, 0));
    rd_kafka_NewTopic_set_config(topic.get(), "cleanup.policy", "compact");
    rd_kafka_NewTopic_set_config(topic.get(), "segment.bytes", "104857600");
    const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(client.get()));
    rd_kafka_NewTopic_t* list = topic.get();
    rd_kafka_CreateTopics(client.get(), &list, 1, nullptr, queue.get());
    const std::string doing = "create the compacted topic " + state_topic_;
    Owned<rd_kafka_event_t, rd_kafka_event_destroy> event;
    client.await(doing, [&] {
      event.reset(rd_kafka_queue_poll(queue.get(), slice));
      return event != nullptr;
    });
    rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (std::size_t count = 0; code == no_error) {
      code = rd_kafka_topic_result_error(
          *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event.get()), &count));
    }
    if (code != no_error) client.give_up(doing, code, rd_kafka_err2str(code));
  }

  /// The last committed record from `offset` on.
  std::string last_record(KafkaClient& client, rd_kafka_topic_t* topic, i64 offset) const {
    const std::string doing = "read " + state_topic_;
    if (rd_kafka_consume_start(topic, 0, offset) != 0)
      client.give_up(doing, rd_kafka_last_error(), rd_kafka_err2str(rd_kafka_last_error()));
    const auto stop = [](rd_kafka_topic_t* consumed) { rd_kafka_consume_stop(consumed, 0); };
    const std::unique_ptr<rd_kafka_topic_t, decltype(stop)> consuming(topic);
    std::string last;
    client.await(doing, [&] {
      while (const Owned<rd_kafka_message_t, rd_kafka_message_destroy> record{
          rd_kafka_consume(topic, 0, slice)}) {
        if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return true;
        if (record->err != no_error) client.give_up(doing, record->err, rd_kafka_err2str(record->err));
        if (record->len != 0) last.assign(static_cast<const char*>(record->payload), record->len);
      }
      return false;
    });
    return last;
  }

  std::string read_state(bool creates) const {
    KafkaClient client(RD_KAFKA_CONSUMER,
                       properties_of(url_, {{"isolation.level", "read_committed"},
                                            {"enable.partition.eof", "true"},
                                            {"auto.offset.reset", "error"},
                                            {"allow.auto.create.topics", "false"},
                                            {"queued.max.messages.kbytes", "4096"},
                                            {"fetch.wait.max.ms", "10"}}),
                       url_, stop_);
    const KafkaTopic topic = client.topic(state_topic_);
    if (!has_state_topic(client, topic.get())) {
      if (creates) create_state_topic(client);
      return {};
    }
    i64 low = 0;
    i64 high = 0;
    client.await("find the end of " + state_topic_, [&] {
      return rd_kafka_query_watermark_offsets(client.get(), state_topic_.c_str(), 0, &low, &high,
                                              4 * slice) == no_error;
    });
    // Transaction markers and aborted records have offsets too.
    for (i64 from = high, back = 8; from > low; back *= 8) {
      from = std::max(low, high - back);
      if (std::string state = last_record(client, topic.get(), from); !state.empty()) return state;
    }
    if (low == 0) return {};
    fail(Status::target,
         "Kafka has deleted the position from {}, which needs cleanup.policy=compact; delete that topic to "
         "start over",
         state_topic_);
  }

  Url url_;
  std::string process_;
  std::string state_topic_;
  std::stop_token stop_;
  std::optional<KafkaClient> producer_;
  std::optional<KafkaOutbox> outbox_;
  bool in_transaction_ = false;
};

}  // namespace

void check_properties(const Url& url) {
  for (const std::string_view name : reserved) {
    if (url.properties.contains(std::string(name)))
      fail(Status::usage, "the target's setting {}: redorep sets this property itself", name);
  }
  configuration_of(url.properties);
}

void reach_brokers(const Url& url, const std::stop_token& stop) {
  check_properties(url);
  KafkaClient client(RD_KAFKA_PRODUCER, properties_of(url, {}), url, stop);
  client.await("connect", [&] {
    const rd_kafka_metadata_t* found = nullptr;
    if (rd_kafka_metadata(client.get(), 0, nullptr, &found, 4 * slice) != no_error) return false;
    rd_kafka_metadata_destroy(found);
    return true;
  });
}

Properties producer_properties(const Url& url, const std::string& process) {
  return properties_of(
      url, {{"transactional.id", fmt::format("redorep.{}.{}", url.prefix, process)},
            // The most that brokers allow by default. A source transaction must fit in it.
            {"transaction.timeout.ms", "900000"},
            {"partitioner", "murmur2_random"},
            {"compression.type", "lz4"},
            {"delivery.report.only.error", "true"},
            {"queue.buffering.max.kbytes",
             std::to_string(std::max(least_queue, url.largest_message + record_overhead) / 1024 + 1)}});
}

std::unique_ptr<Sink> open_kafka(const Url& url, const std::string& process, const std::stop_token& stop) {
  return std::make_unique<KafkaSink>(url, process, stop);
}

}  // namespace redorep::apply::events
