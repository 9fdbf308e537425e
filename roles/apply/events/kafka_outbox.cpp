#include "roles/apply/events/kafka_outbox.hpp"

#include <array>
#include <span>

namespace redorep::apply::events {
namespace {

/// They are still in the processor's cache when librdkafka copies them.
constexpr std::size_t gathered_size = std::size_t{256} << 10;

int partition_of(const Message& message) {
  return message.in_first_partition || message.key.empty() ? 0 : RD_KAFKA_PARTITION_UA;
}

/// librdkafka tells "none" by a null pointer.
void* address_of(Bytes bytes) {
  return bytes.empty() ? nullptr : const_cast<char*>(bytes.data());  // NOLINT(*-const-cast): it copies them
}

std::string writing_to(const KafkaTopic& topic) {
  return fmt::format("write to {}", rd_kafka_topic_name(topic.get()));
}

}  // namespace

void KafkaOutbox::add(const Message& message) {
  Topic& topic = topics_[*message.topic];
  if (!topic.handle) topic.handle = producer_.topic(*message.topic);
  const std::size_t size = message.key.size() + message.value.size();
  // A batch has no room for headers.
  if (!message.header_name.empty() || size > gathered_size) {
    hand_over();
    return produce_alone(topic, message);
  }
  if (bytes_.size() + size > gathered_size ||
      (!topic.gathered.empty() && topic.partition != partition_of(message)))
    hand_over();
  topic.partition = partition_of(message);
  if (bytes_.empty()) bytes_.room(gathered_size);
  const auto keep = [this](Bytes bytes) {
    bytes_.append(bytes);
    return address_of(bytes_.view().substr(bytes_.size() - bytes.size()));
  };
  if (topic.gathered.empty()) waiting_.push_back(&topic);
  topic.gathered.push_back({.payload = keep(message.value),
                            .len = message.value.size(),
                            .key = keep(message.key),
                            .key_len = message.key.size()});
}

void KafkaOutbox::hand_over() {
  for (Topic* topic : waiting_) hand_over(*topic);
  clear();
}

void KafkaOutbox::clear() {
  // Many tables must not each keep room for the most that they ever had.
  for (Topic* topic : std::exchange(waiting_, {})) std::exchange(topic->gathered, {});
  bytes_.clear();
}

void KafkaOutbox::hand_over(Topic& topic) {
  std::span rest(topic.gathered);
  producer_.await(writing_to(topic.handle), [&] {
    rd_kafka_produce_batch(topic.handle.get(), topic.partition, RD_KAFKA_MSG_F_COPY, rest.data(),
                           static_cast<int>(rest.size()));
    // Once the queue is full, it takes no later message of the batch either.
    while (!rest.empty() && was_taken(topic, rest.front().err)) rest = rest.subspan(1);
    return rest.empty();
  });
}

void KafkaOutbox::produce_alone(const Topic& topic, const Message& message) {
  const std::string header(message.header_name);
  const auto fields = std::to_array<rd_kafka_vu_t>(
      {{RD_KAFKA_VTYPE_RKT, {.rkt = topic.handle.get()}},
       {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition_of(message)}},
       {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
       {RD_KAFKA_VTYPE_KEY, {.mem = {address_of(message.key), message.key.size()}}},
       {RD_KAFKA_VTYPE_VALUE, {.mem = {address_of(message.value), message.value.size()}}},
       {RD_KAFKA_VTYPE_HEADER,
        {.header = {header.c_str(), message.header_value.data(), std::ssize(message.header_value)}}}});
  producer_.await(writing_to(topic.handle), [&] {
    const KafkaError error(
        rd_kafka_produceva(producer_.get(), fields.data(), fields.size() - (header.empty() ? 1 : 0)));
    return was_taken(topic, rd_kafka_error_code(error.get()));
  });
}

bool KafkaOutbox::was_taken(const Topic& topic, rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
  if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) return false;
  producer_.poll(0);  // A message that was refused says more.
  producer_.give_up(writing_to(topic.handle), code, rd_kafka_err2str(code));
}

}  // namespace redorep::apply::events
