// The section `kafka`: all of redorep, from redo to a mock broker, against a bare producer that has the same
// messages ready in memory, and sends them with the same properties.

#include <fstream>

#include <boost/json.hpp>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "tests/bench/product.hpp"
#include "tests/bench/report.hpp"
#include "tests/bench/suite.hpp"
#include "tests/roles/events/mock_cluster.hpp"
#include "tests/support/changes.hpp"

namespace redorep::bench {
namespace {

namespace events = apply::events;

/// The messages are in memory, and are several times the size of their redo.
constexpr u32 most_megabytes = 200;
/// A run is short, and the mock sometimes holds an answer back for 40 ms.
constexpr u32 runs_for_each_repeat = 5;

/// The keys and values of one topic.
using Messages = std::vector<std::pair<std::string, std::string>>;

/// As redorep writes them to a file. The key of each table is its first column.
std::map<std::string, Messages> messages_of(const Set& set) {
  const TemporaryDirectory folder;
  const Path file = folder / "events";
  const test::Outcome outcome =
      test::on_set({"replay", "--target", "jsonl:" + file.string() + "?format=debezium"}, set.folder());
  if (outcome.status != 0) fail(Status::system, "{}", outcome.err);
  std::map<std::string, Messages> topics;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const boost::json::value event = boost::json::parse(line);
    const bool deletes = event.at("op") == "d";
    const auto& first = *event.at(deletes ? "before" : "after").as_object().begin();
    const std::string key = serialize(boost::json::object{{first.key(), first.value()}});
    Messages& messages = topics["replay.APP." + std::string(event.at("source").at("table").as_string())];
    messages.emplace_back(key, line);
    if (deletes) messages.emplace_back(key, "");
  }
  return topics;
}

/// A real broker sets TCP_NODELAY. The mock does not, so that the last answer before a commit often waits 40
/// ms for an acknowledgement. Connections inherit the option from the listening socket, which the mock does
/// not give out.
void answer_at_once(const test::MockCluster& cluster) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int socket = std::stoi(entry.path().filename());
    sockaddr_in address{};
    socklen_t size = sizeof address;
    const int on = 1;
    if (getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
        address.sin_family == AF_INET &&
        cluster.brokers().ends_with(fmt::format(":{}", ntohs(address.sin_port))) &&
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0)
      return;
  }
  fail(Status::system, "the mock's socket was not found");
}

void require(rd_kafka_error_t* error) {
  if (error != nullptr) fail(Status::system, "the bare producer: {}", rd_kafka_error_string(error));
}

void check_count(const test::MockCluster& cluster, const std::map<std::string, Messages>& topics) {
  const events::KafkaClient client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", cluster.brokers()}}, {}, {});
  for (const auto& [topic, messages] : topics) {
    i64 count = 0;
    for (int partition = 0; partition < 4; ++partition) {
      i64 low = 0;
      i64 high = 0;
      rd_kafka_query_watermark_offsets(client.get(), topic.c_str(), partition, &low, &high, 10'000);
      count += high;
    }
    if (std::cmp_not_equal(count, messages.size()))
      fail(Status::system, "{} has {} messages, not {}", topic, count, messages.size());
  }
}

Result produce(const test::MockCluster& cluster, std::map<std::string, Messages>& topics) {
  const auto start = Clock::now();
  const events::Url url = events::parse_url(cluster.url(), "");
  const events::KafkaClient client(RD_KAFKA_PRODUCER, producer_properties(url, "BARE"), url, {});
  require(rd_kafka_init_transactions(client.get(), -1));
  require(rd_kafka_begin_transaction(client.get()));
  for (auto& [name, messages] : topics) {
    const events::KafkaTopic topic = client.topic(name);
    for (auto& [key, value] : messages) {
      while (rd_kafka_produce(topic.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                              value.empty() ? nullptr : value.data(), value.size(), key.data(), key.size(),
                              nullptr) != 0) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail(Status::system, "cannot produce");
        rd_kafka_poll(client.get(), 1);
      }
    }
  }
  require(rd_kafka_commit_transaction(client.get(), -1));
  return {Clock::now() - start};
}

}  // namespace

void measure_kafka(Suite& suite) {
  print_heading("Kafka");
  print_header({"Workload and mock", "Messages", "redorep", "Messages/s", "Memory", "Bare producer",
                "redorep / bare"});
  for (const std::string& workload : suite.workloads_or({"oltp"})) {
    synth::GenerateOptions options = suite.options_for(workload);
    options.bytes = std::min(options.bytes, u64{most_megabytes} << 20);
    const Set set(options);
    std::map<std::string, Messages> topics = messages_of(set);
    u64 count = 0;
    for (const auto& entry : topics) count += entry.second.size();
    for (const bool is_prompt : {false, true}) {
      const auto run = [&](bool is_bare) {
        const test::MockCluster cluster;
        if (is_prompt) answer_at_once(cluster);
        const Result result =
            is_bare ? produce(cluster, topics) : run_unchecked_replay(set, "kafka://" + cluster.brokers());
        check_count(cluster, topics);
        return result;
      };
      const std::vector<Result> results = contest(runs_for_each_repeat * suite.settings.repeat,
                                                  {[&] { return run(false); }, [&] { return run(true); }});
      print_row({workload + (is_prompt ? ": with `TCP_NODELAY`" : ": as it comes"), count_cell(count),
                 seconds_cell(results[0].time), rate_cell(count, results[0].time),
                 memory_cell(results[0].memory), seconds_cell(results[1].time),
                 ratio_cell(results[0].time, results[1].time)});
    }
  }
}

}  // namespace redorep::bench
