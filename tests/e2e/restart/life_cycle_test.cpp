#include <csignal>

#include <catch2/catch.hpp>

#include "common/synth/random.hpp"
#include "tests/e2e/pipeline.hpp"
#include "tests/faults/disk.hpp"
#include "tests/support/postgres.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

constexpr const char* smallest_retention = "plog: {file_size: 1KiB, keep: 0}, ";

class Running : public Pipeline {
 public:
  explicit Running(Engine engine, const std::string& mine = "") : Pipeline(engine, mine) {}

  void insert(synth::Session& session, u64 rows) {
    for (; rows > 0; --rows)
      session.insert(items, {std::to_string(++last_id_), fmt::format("{:x}", random_.next())});
  }

  /// Each fills a PLOG file of the smallest size.
  void commit(u64 transactions) {
    for (; transactions > 0; --transactions) {
      insert(writer_, 40);
      writer_.commit();
    }
  }

  /// Of MINE's PLOG files, or 0.
  u64 oldest_file() const {
    u64 oldest = 0;
    for (const auto& entry : std::filesystem::directory_iterator(replication.process_directory("MINE"))) {
      if (entry.path().extension() != ".plog") continue;
      const u64 file = std::stoull(entry.path().stem());
      if (oldest == 0 || file < oldest) oldest = file;
    }
    return oldest;
  }
  u64 newest_file() const { return std::stoull(status("MINE", "plog_file")); }

  void await_deletion_below(u64 file) {
    await("retention", [&] { return oldest_file() >= file; });
  }

  synth::TableId items = create_table("ITEMS");

 private:
  synth::Session& writer_ = source.open_session();
  synth::Random random_{1};
  u64 last_id_ = 0;
};

void check_refusal(Program& second, Status status, const std::string& words) {
  const Outcome outcome = second.wait();
  CHECK_THAT(outcome.err, Contains(words));
  CHECK(outcome.status == static_cast<int>(status));
}

TEST_CASE("a second process of the same name refuses to start", "[restart]") {
  const Engine engine = EACH_ENGINE();
  Running run(engine);
  run.start();
  run.commit(1);
  run.await_applied();
  for (const char* name : {"MINE", "APPLY"}) {
    check_refusal(*run.replication.start({name}), Status::usage, "already running");
  }

  // As on another host: the same configuration and certificates, and a data folder of its own.
  const TemporaryDirectory host;
  make_private_directory(host / "state");
  std::filesystem::copy(run.replication.config(), host.path());
  std::filesystem::copy(run.replication.process_directory("certs"), host / "state/certs");
  Program apply(redorep_binary(), {"run", "--config", host / "redorep.yaml", "APPLY"});
  check_refusal(apply, Status::target, "another APPLY");

  run.commit(1);
  CHECK_THAT(run.differences(), Catch::Equals(""));
}

TEST_CASE("a target restored from a backup catches up, or says which PLOG it lacks", "[restart]") {
  const bool is_kept = GENERATE(true, false);
  Running run(Engine::postgres, is_kept ? "plog: {file_size: 1KiB}, " : smallest_retention);
  run.start();
  run.commit(3);
  run.await_applied();
  REQUIRE(run.end("APPLY", SIGTERM).status == 0);
  const std::string needed = run.target.text("SELECT restart_file FROM redorep.progress");
  run.target.query(
      "CREATE TABLE items AS TABLE app.items; CREATE TABLE ticks AS TABLE app.ticks;"
      "CREATE TABLE progress AS TABLE redorep.progress");

  run.start("APPLY");
  run.commit(10);
  run.await_applied();
  if (!is_kept) run.await_deletion_below(std::stoull(needed) + 2);
  REQUIRE(run.end("APPLY", SIGTERM).status == 0);
  run.target.query(
      "TRUNCATE app.items, app.ticks, redorep.progress; INSERT INTO app.items TABLE items;"
      "INSERT INTO app.ticks TABLE ticks; INSERT INTO redorep.progress TABLE progress");

  run.start("APPLY");
  if (is_kept) {
    CHECK_THAT(run.differences(), Catch::Equals(""));
  } else {
    check_refusal(run.program("APPLY"), Status::gap, "needs PLOG file " + needed + ",");
    CHECK(run.status("APPLY", "state") == "failed");
    CHECK(run.target.text("SELECT count(*) FROM app.items") == "120");
  }
}

TEST_CASE("a transaction outlives its redo, 50 PLOG files and both processes", "[restart]") {
  Running run(EACH_ENGINE(), std::string(smallest_retention) + "stream: {size: 16KiB}, ");
  const synth::TableId other = run.create_table("OTHER");
  run.source.write_dictionary();
  run.start();
  run.commit(5);
  run.await_applied();
  const u64 first_file = run.newest_file();

  synth::Session& session = run.source.open_session();
  run.insert(session, 1000);
  const synth::Savepoint savepoint = session.savepoint();
  run.insert(session, 20'000);
  while (run.newest_file() < first_file + 55) run.commit(10);
  // Too little to be streamed, so only MINE's snapshot has it.
  synth::Session& quiet = run.source.open_session();
  quiet.insert(other, {"1", "quiet"});
  // Until no online log has any of it.
  for (int i = 0; i < 4; ++i) run.source.switch_log();
  run.await_applied();
  run.await_deletion_below(first_file);
  CHECK(std::filesystem::exists(run.replication.process_directory("MINE") / "state/undo-1"));

  for (const auto& log : std::filesystem::directory_iterator(run.source.archive_folder())) {
    std::filesystem::remove(log.path());
  }
  for (const char* name : {"MINE", "APPLY"}) run.end(name, SIGKILL);
  run.start();
  session.rollback_to(savepoint);
  run.insert(session, 10);
  session.commit();
  quiet.commit();
  CHECK_THAT(run.differences(), Catch::Equals(""));

  const u64 last_file = run.newest_file();
  run.commit(3);
  run.await_deletion_below(last_file);
}

TEST_CASE("one MINE feeds several APPLYs, each at its own pace", "[restart]") {
  Running run(Engine::postgres, smallest_retention);
  run.options.applies.insert({{"SLOW", ""}, {"LATE", ""}});
  run.replication.configure(run.options);
  for (const char* name : {"MINE", "APPLY", "SLOW"}) run.start(name);
  run.commit(2);
  run.await_applied("SLOW");
  Target user(run.replication.default_target("SLOW"));
  user.query("BEGIN IMMEDIATE");
  run.commit(20);
  CHECK_THAT(run.differences(), Catch::Equals(""));
  CHECK(run.oldest_file() == 1);

  run.start("LATE");
  run.await_applied("LATE");
  run.await_deletion_below(2);
  CHECK(run.oldest_file() < 10);

  user.query("ROLLBACK");
  const u64 scn = run.await_mined();
  run.source.write_expected();
  for (const char* name : {"SLOW", "LATE"}) {
    run.await_commit(scn, name);
    CHECK_THAT(Target(run.replication.default_target(name)).differences_from(run.set.path()),
               Catch::Equals(""));
  }
  run.await_deletion_below(20);
}

TEST_CASE("two MINEs work in one configuration", "[restart]") {
  const std::string url = PostgresCluster::shared().fresh_database();
  const TemporaryDirectory folder;
  std::string config = "name: two\ndata_dir: state\ntables: ['APP.*']\nprocesses:\n";
  for (const std::string name : {"EAST", "WEST"}) {
    synth::Database source(folder / name, {.database_id = static_cast<u32>(name[0])});
    const synth::TableId table = source.create_table({.name = name, .columns = {{"NAME", "VARCHAR2(9)"}}});
    synth::Session& session = source.open_session();
    session.insert(table, {name});
    session.commit();
    source.finish();
    config += fmt::format(
        "  {0}: {{role: mine, listen: '127.0.0.1:{1}', dictionary: {0}/dictionary.json, redo: {{archive: "
        "{0}/redo}}}}\n"
        "  FROM_{0}: {{{2}role: apply, from: {0}}}\n",
        name, free_port(), target_setting(url));
  }
  write_all(folder / "two.yaml", config);
  REQUIRE(redorep({"certs", "init", "--config", folder / "two.yaml"}).status == 0);
  const Outcome outcome = redorep(
      {"run", "--config", folder / "two.yaml", "--until-end", "EAST", "WEST", "FROM_EAST", "FROM_WEST"});
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(Target(url).text("TABLE app.east UNION ALL TABLE app.west") == "EAST;WEST");
}

TEST_CASE("a full disk pauses a process, which says so", "[restart]") {
  std::string name;
  std::string settings;
  std::string words;
  std::tie(name, settings, words) = GENERATE(table<std::string, std::string, std::string>({
      {"MINE", "", "plog.min_free"},
      {"MINE", "plog: {min_free: 0}, ", "No space left"},
      {"APPLY", "stream: {size: 1KiB}, ", "No space left"},
  }));
  Running run(Engine::postgres, settings);
  Disk disk(run.replication.process_directory(name));
  run.start(name, disk.environment());
  run.start(name == "MINE" ? "APPLY" : "MINE");
  run.await_applied();

  disk.set_full(true);
  run.commit(20);
  run.await("the pause", [&] { return run.status(name, "waiting_for").find(words) != std::string::npos; });
  CHECK_THAT(run.replication.command({"status"}).out, Contains(words));
  CHECK(run.target.text("SELECT count(*) FROM app.items") == "0");

  disk.set_full(false);
  CHECK_THAT(run.differences(), Catch::Equals(""));
  run.await_status(name, "waiting_for", "");
}

TEST_CASE("SIGTERM ends each process cleanly, whatever it waits for", "[restart]") {
  Running run(Engine::postgres, "stream: {size: 1KiB}, ");
  run.start();
  synth::Session& session = run.source.open_session();
  run.insert(session, 100);
  run.await_applied();
  const auto terminate = [&](const std::string& name) {
    const Outcome outcome = run.end(name, SIGTERM);
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.err, !Contains(" error "));
    CHECK(run.status(name, "state") == "stopped");
  };
  const auto await_log = [&](const std::string& words) {
    run.await(words, [&] { return run.program("APPLY").log().find(words) != std::string::npos; });
  };

  // For a lock, with an attempt open.
  Target user(run.url);
  user.query("BEGIN; LOCK app.ticks");
  run.await_mined();
  run.await("the lock wait",
            [&] { return run.target.text("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0"; });
  terminate("APPLY");
  user.query("ROLLBACK");

  // For redo, and for MINE.
  terminate("MINE");
  run.start("APPLY");
  await_log("no connection to MINE");
  terminate("APPLY");

  // For the target.
  Target server(PostgresCluster::shared().url("postgres"));
  const std::string alter = "ALTER DATABASE " + run.database_name() + " ALLOW_CONNECTIONS ";
  server.query(alter + "false");
  run.start();
  run.await_status("APPLY", "state", "reconnecting");
  terminate("APPLY");
  server.query(alter + "true");

  run.start("APPLY");
  session.commit();
  CHECK_THAT(run.differences(), Catch::Equals(""));
}

}  // namespace
}  // namespace redorep::test
