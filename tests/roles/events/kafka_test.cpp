#include <csignal>
#include <random>

#include <catch2/catch.hpp>

#include "common/synth/workload.hpp"
#include "tests/e2e/pipeline.hpp"
#include "tests/roles/events/broker.hpp"
#include "tests/roles/events/mock_cluster.hpp"
#include "tests/support/changes.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/postgres.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

/// Reads the topic to its end, or else until it has had `count` messages.
std::unique_ptr<Program> kcat(const MockCluster& cluster, const std::string& topic, const std::string& format,
                              u64 count = 0) {
  return std::make_unique<Program>(
      "/usr/bin/kcat", Texts{"-C", "-q", "-b", cluster.brokers(), "-t", topic, "-f", format + "\n", "-Z",
                             "-Xfetch.wait.max.ms=20", count == 0 ? "-e" : fmt::format("-c{}", count)});
}

Texts read_topic(const MockCluster& cluster, const std::string& topic, const std::string& format) {
  const Outcome outcome = kcat(cluster, topic, format)->wait();
  REQUIRE(outcome.status == 0);
  return split_lines(outcome.out);
}

void publish(const MockCluster& cluster, const Script& script, const std::string& settings = "") {
  const TemporaryDirectory directory;
  apply::Apply({"test", {.name = "APPLY", .target = cluster.url(settings)}, directory.path()})
      .run(frames_of(script), {});
}

/// `Utils.murmur2` of Kafka's Java client, and the partition that it chooses among four.
u32 java_partition(std::string_view key) {
  constexpr u32 factor = 0x5bd1e995;
  u32 hash = 0x9747b28c ^ static_cast<u32>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    const u32 word = load<u32>(key.data()) * factor;
    hash = hash * factor ^ (word ^ word >> 24) * factor;
  }
  for (std::size_t i = 0; i < key.size(); ++i) hash ^= u32{static_cast<u8>(key[i])} << 8 * i;
  if (!key.empty()) hash *= factor;
  hash = (hash ^ hash >> 13) * factor;
  return (hash ^ hash >> 15) % 4;
}

TEST_CASE("kcat finds keys where Java would put them, with tombstones and headers, and none twice") {
  const MockCluster cluster;
  Script script;
  script.table("T", {"ID NUMBER(9)"});
  for (u32 id = 1; id <= 20; ++id) script.commit({insert(id, {std::to_string(id)})});
  publish(cluster, script);
  script.commit({update(1, {"1"}, {"100"})});
  publish(cluster, script);
  publish(cluster, script);
  const Texts records = read_topic(cluster, "test.APP.T", "%p %k %h %s");
  CHECK(records.size() == 23);
  for (const std::string& record : records)
    CHECK(static_cast<u32>(record[0] - '0') == java_partition(record.substr(2, record.find(' ', 2) - 2)));
  const auto count = [&](std::string_view text) {
    return std::ranges::count_if(records,
                                 [&](const auto& each) { return each.find(text) != std::string::npos; });
  };
  CHECK(count(R"({"ID":1}  NULL)") == 1);
  CHECK(count(R"({"ID":100} __debezium.oldkey={"ID":1} {"before":null)") == 1);
}

TEST_CASE("a partition keeps its order through a full queue, among messages with headers and large ones") {
  const MockCluster cluster;
  Script script;
  script.table("T", {"ID NUMBER(9)", "N NUMBER(9)", "NOTE CLOB"});
  script.table("KEYLESS", {"N NUMBER(9)"}, 0);
  std::mt19937 random(Catch::rngSeed());
  constexpr u32 rows = 1500;
  Edits edits;
  for (u32 n = 1; n <= rows; ++n) {
    const std::string text = std::to_string(n);
    const std::string note = n % 500 == 0 ? script.lob(7, std::string(300'000, 'x')) : null;
    edits.push_back(insert(n, {text, text, note}));
    if (random() % 50 == 0) edits.push_back(update(n, {text, text, absent}, {"-" + text, absent, absent}));
    edits.push_back(insert(n, {text}).on(1));
  }
  script.commit(edits, 7);
  publish(cluster, script, "tombstones=false&queue.buffering.max.messages=100");

  for (const char* topic : {"test.APP.T", "test.APP.KEYLESS"}) {
    std::map<char, u64> last;
    std::set<u64> seen;
    for (const std::string& record : read_topic(cluster, topic, "%p%s")) {
      const u64 n = std::stoull(record.substr(record.find("\"N\":") + 4));
      REQUIRE(n >= std::exchange(last[record[0]], n));
      seen.insert(n);
    }
    CHECK(seen.size() == rows);
    CHECK(last.size() == (topic == std::string("test.APP.T") ? 4 : 1));
  }
}

TEST_CASE("a broker's refusal stops APPLY with its remedy, and the position stays") {
  constexpr int16_t produce = 0;
  constexpr int16_t add_partitions = 24;
  const auto [request, code, remedy] = GENERATE_COPY(table<int16_t, rd_kafka_resp_err_t, std::string>(
      {{add_partitions, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, "another APPLY"},
       {produce, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "grant"},
       {produce, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, "max.message.bytes"}}));
  const MockCluster cluster;
  Script script;
  script.table("T", {"ID NUMBER(9)"});
  publish(cluster, script);
  script.commit({insert(1, {"1"})});
  rd_kafka_mock_push_request_errors(cluster.get(), request, 1, code);
  CHECK_THROWS_WITH(publish(cluster, script), Contains(remedy));
  publish(cluster, script);
  CHECK(read_topic(cluster, "test.APP.T", "%k") == Texts{R"({"ID":1})"});
}

TEST_CASE("replay writes the reference sets to a file as plog dump prints them, and all to Kafka") {
  NEEDS_SHARED(shared);
  const std::string name = GENERATE("crud", "types", "savepoints", "no-key", "pk-update", "win1252");
  CAPTURE(name);
  const Path set = shared / "oracle/synthetic" / name;
  const TemporaryDirectory directory;
  const auto replay = [&](const std::string& url) {
    const Outcome outcome = on_set({"replay", "--target", url}, set);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
  };
  for (int run = 0; run < 2; ++run) replay("jsonl:" + (directory / "plain").string());
  CHECK(differences_in_changes(read_all(directory / "plain"), set).empty());

  replay("jsonl:" + (directory / "events").string() + "?format=debezium&values=text&schemas=true");
  const auto gist = [](const std::string& value) {
    return json_at(value, "/payload/source/txId") + json_at(value, "/payload/before") +
           json_at(value, "/payload/after");
  };
  std::map<std::string, std::multiset<std::string>> expected;
  for (const std::string& line : split_lines(read_all(directory / "events")))
    expected["test.APP." + json_at(line, "/payload/source/table")].insert(gist(line));
  if (name != "crud" && name != "no-key") return;
  const MockCluster cluster;
  replay(cluster.url("values=text&schemas=true&tombstones=false"));
  for (const auto& [topic, messages] : expected) {
    std::multiset<std::string> found;
    for (const std::string& value : read_topic(cluster, topic, "%s")) found.insert(gist(value));
    CHECK(found == messages);
  }
}

TEST_CASE("a file has each change once, however often APPLY is killed") {
  Pipeline pipeline(Engine::sqlite, "stream: {size: 300B}, plog: {file_size: 20KiB}, ");
  const Path file = pipeline.set / "out.jsonl";
  pipeline.options.applies["APPLY"] = target_setting("jsonl:" + file.string());
  pipeline.replication.configure(pipeline.options);
  synth::Workload workload(pipeline.source, {.name = "lobs"});
  pipeline.start();
  for (int round = 0; round < 6; ++round) {
    const u64 size = exists(file) ? file_size(file) : 0;
    workload.run(8);
    pipeline.await_mined();
    pipeline.await("more lines", [&] { return exists(file) && file_size(file) != size; });
    pipeline.end("APPLY", SIGKILL);
    pipeline.start("APPLY");
  }
  pipeline.await_applied();
  pipeline.source.write_expected();
  CHECK(differences_in_changes(read_all(file), pipeline.set.path()).substr(0, 2000) == "");
}

TEST_CASE("one MINE feeds every kind of target, and one that is down holds back no other") {
  struct Server {
    std::string name;
    std::string url;
    std::function<void()> stop;
    std::function<void()> start;
  };
  PostgresCluster postgres;
  MysqlServer mariadb(Engine::mariadb);
  const MockCluster kafka;
  const std::vector<Server> servers{
      {"POSTGRES", postgres.fresh_database(), [&] { postgres.kill(); }, [&] { postgres.start(); }},
      {"MARIADB", mariadb.emptied(), [&] { mariadb.kill(); }, [&] { mariadb.start(); }},
      {"KAFKA", kafka.url("values=text&timeout=3s"), [&] { rd_kafka_mock_broker_set_down(kafka.get(), 1); },
       [&] { rd_kafka_mock_broker_set_up(kafka.get(), 1); }}};
  Pipeline pipeline(Engine::sqlite, "plog: {file_size: 20KiB}, ");
  for (const Server& server : servers) pipeline.options.applies[server.name] = target_setting(server.url);
  pipeline.replication.configure(pipeline.options);
  const synth::TableId table = pipeline.create_table("T");
  pipeline.source.write_dictionary();
  pipeline.start();

  constexpr u64 rows_in_round = 30;

  // Each row is inserted and updated, and every third then has a delete and a tombstone.
  const auto reader = kcat(kafka, "test.APP.T", "%k %s", rows_in_round * 8 / 3);
  synth::Session& session = pipeline.source.open_session();
  std::map<std::string, Texts> expected;
  const auto work = [&](const std::string& except) {
    for (u64 i = 0; i < rows_in_round; ++i) {
      const std::string id = std::to_string(expected.size());
      const auto row = session.insert(table, {id, "new"});
      session.update(row, {{"NOTE", "changed"}});
      Texts& messages = expected[fmt::format(R"({{"ID":"{}"}})", id)] = {"c new", "u changed"};
      if (i % 3 == 0) session.erase(row);
      if (i % 3 == 0) messages.insert(messages.end(), {"d", "NULL"});
      session.commit();
    }
    const u64 scn = pipeline.await_mined();
    for (const Server& server : servers) {
      if (server.name != except) pipeline.await_commit(scn, server.name);
    }
    return scn;
  };
  work("");
  CHECK(split_lines(reader->wait().out).size() == rows_in_round * 8 / 3);
  for (const Server& server : servers) {
    server.stop();
    const u64 scn = work(server.name);
    pipeline.await_status(server.name, "state", "reconnecting");
    server.start();
    pipeline.await_commit(scn, server.name);
  }

  pipeline.source.write_expected();
  for (const Server& server : servers) {
    if (server.name != "KAFKA") CHECK(Target(server.url).differences_from(pipeline.set.path()) == "");
  }
  std::map<std::string, Texts> found;
  for (const std::string& line : read_topic(kafka, "test.APP.T", "%k %s")) {
    const std::string value = line.substr(line.find(' ') + 1);
    std::string gist = value == "NULL" ? value : json_at(value, "/op");
    if (gist == "c" || gist == "u") gist += ' ' + json_at(value, "/after/NOTE");
    found[line.substr(0, line.find(' '))].push_back(gist);
  }
  CHECK(found == expected);
  CHECK_THAT(pipeline.replication.command({"healthcheck", "KAFKA"}).out, Contains("connected"));
}

}  // namespace
}  // namespace redorep::test
