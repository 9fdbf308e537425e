// Exactly once: restarts, continuity, fencing, a lost target, and transactions applied ahead of their commit.
#include <catch2/catch.hpp>

#include "tests/roles/apply/rig.hpp"
#include "tests/support/postgres.hpp"

namespace redorep::test {
namespace {

using apply::ApplyStatus;
using apply::State;
using Catch::Contains;
using Catch::StartsWith;

const Texts columns{"ID NUMBER(9)", "A VARCHAR2(20)"};

Edit row(u32 id, const std::string& text = "a") {
  return insert(id, {std::to_string(id), text});
}

/// Commits a row of its own, so that all frames before it are known to have been dealt with.
ApplyStatus barrier(Rig& rig) {
  rig.commit({row(static_cast<u32>(number(rig.position.scn))).on(1)});
  return rig.settle();
}

void two_tables(Rig& rig) {
  rig.table("T", columns);
  rig.table("OTHER", columns);
}

TEST_CASE("a restart at every frame applies each change once") {
  ON_EACH_TARGET(rig);
  // Without a key, a change that is applied twice shows.
  rig.table("T", columns, 0);
  rig.commit({row(1)});
  rig.piece(5, {row(2), row(3)});
  rig.piece(6, {row(4)});
  rig.checkpoint(101);
  rig.next_file();
  rig.commit({row(5)});
  rig.cut_back(5, 1);
  rig.piece(7, {row(6)});
  rig.commit({row(7)}, 5);
  rig.rollback(6);
  rig.next_file();
  rig.piece(7, {update(6, {"6", "a"}, {absent, "b"})});
  rig.commit({}, 7);
  rig.next_file();
  rig.commit({remove(1, {"1", "a"})});
  for (std::size_t end = 1; end <= rig.frames.size(); ++end) rig.run(end);
  rig.run();
  CHECK(rig.rows() == "2|a;5|a;6|b;7|a");
  CHECK(std::ranges::is_sorted(rig.confirmed));
  CHECK(rig.confirmed.back() == 4);
}

TEST_CASE("the restart point stays at the first piece of an open transaction") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.next_file();
  rig.piece(5, {row(1)});
  rig.next_file();
  rig.commit({row(2)});
  rig.next_file();
  rig.run();
  CHECK(rig.confirmed.back() == 2);
  CHECK(rig.rows() == "2|a");
  rig.commit({}, 5);
  rig.oldest_file = 3;
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("1.1.5"));
  rig.oldest_file = 1;
  rig.run();
  CHECK(rig.rows() == "1|a;2|a");
}

TEST_CASE("a target that is behind the oldest PLOG says which one it lacks") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.next_file();
  const std::size_t backup = rig.frames.size();
  rig.commit({row(2)});
  rig.next_file();
  rig.oldest_file = 3;
  CHECK_THAT(rig.failure(),
             StartsWith("4:") && Contains("has no commits") && Contains("restore PLOG file 1"));
  rig.oldest_file = 1;
  rig.run(backup);
  rig.oldest_file = 3;
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("restore PLOG file 2"));
}

TEST_CASE("a new stream must begin no later than the target has come") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.checkpoint(500);
  rig.run();
  const auto mine_again = [&](u64 scn, u32 database) {
    rig.frames.clear();
    rig.file = {.stream = plog::StreamId{8}, .database = database, .start_scn = oracle::Scn{scn}};
    rig.position.scn = oracle::Scn{scn};
    rig.next_file();
    rig.commit({row(2)});
    return rig.failure();
  };
  CHECK_THAT(mine_again(501, 42), StartsWith("4:") && Contains("from SCN 500"));
  CHECK_THAT(mine_again(500, 43), StartsWith("5:") && Contains("database 42"));
  CHECK(mine_again(500, 42).empty());
  CHECK(rig.rows() == "1|a;2|a");
}

TEST_CASE("a new incarnation is followed only if it keeps all that the target has") {
  ON_EACH_TARGET(rig);
  const u64 first_scn = GENERATE(101, 102);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.position.incarnation = {2, oracle::Scn{first_scn}};
  GENERATE(false, true) ? rig.checkpoint(102) : rig.commit({});
  CHECK(rig.failure().find("RESETLOGS") == (first_scn == 102 ? std::string::npos : 30));
  CHECK(rig.rows() == "1|a");
}

TEST_CASE("the commits before a frame that cannot be applied are applied") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.frames.push_back({plog::FrameKind{13}, {}});
  rig.commit({row(2)});
  CHECK_THAT(rig.failure(), StartsWith("7:") && Contains("cannot apply"));
  CHECK(rig.rows() == "1|a");
}

TEST_CASE("the commits before a failure of the source are applied") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  auto channel = std::make_shared<plog::Channel>();
  for (plog::Frame& frame : rig.frames) channel->push(frame);
  channel->finish(std::make_exception_ptr(Error(Status::bad_redo, "a torn log")));
  CHECK_THROWS_WITH(apply::Apply(rig.options).run([&](const auto&) { return channel; }, {}), "a torn log");
  CHECK(rig.rows() == "1|a");
}

TEST_CASE("a second APPLY of the same name is refused, and an older one is fenced off") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.start();
  rig.settle();
  Rig second(rig_engine, rig.options.settings.target);
  CHECK_THAT(second.failure(), StartsWith("5:") && Contains("another APPLY of replication test is running"));
  second.options.settings.name = "APPLY2";
  CHECK(second.failure().empty());

  rig.sql(fmt::format("UPDATE {} SET owner = 'a later one'", rig.target.table("redorep", "progress")));
  rig.commit({row(2)});
  CHECK_THROWS_WITH(rig.finish(), Contains("has taken over"));
  CHECK(rig.rows() == "1|a");
}

TEST_CASE("a position of a later format is left alone") {
  ON_EACH_TARGET(rig);
  rig.run();
  rig.sql(fmt::format("UPDATE {} SET format = 2", rig.target.table("redorep", "progress")));
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("later version"));
}

TEST_CASE("a target that crashes is caught up from the position that survived") {
  PostgresCluster cluster({"wal_writer_delay=10s"});
  Rig rig(GENERATE(Engine::postgres, Engine::odbc), cluster.url("postgres"));
  rig.table("T", columns, 0);
  rig.commit({row(1)});
  rig.next_file();
  rig.piece(5, {row(2)});
  rig.commit({row(3)});
  rig.start();
  rig.settle();
  cluster.kill();
  rig.commit({row(4)}, 5);
  rig.feed();
  CHECK_THAT(
      rig.await([](const ApplyStatus& status) { return status.state == State::reconnecting; }).waiting_for,
      Contains("PostgreSQL"));
  cluster.start();
  CHECK(rig.finish());

  // A successful end is durable.
  cluster.kill();
  CHECK_THAT(rig.failure(), StartsWith("5:"));
  cluster.start();
  rig.target = Target(cluster.url("postgres"));
  CHECK(rig.rows() == "1|a;2|a;3|a;4|a");
}

TEST_CASE("a stop request ends a wait for a lock") {
  ON_EACH_TARGET(rig);
  rig.options.settings.lock_timeout = std::chrono::hours(1);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.start();
  rig.settle();
  rig.sql("BEGIN; DELETE FROM @t");
  rig.commit({update(1, {"1", "a"}, {absent, "b"})});
  rig.feed();
  sleep_for(Duration(50), {});
  CHECK_FALSE(rig.stop());
  rig.sql("ROLLBACK");
  CHECK(rig.rows() == "1|a");
  rig.run();
  CHECK(rig.rows() == "1|b");
}

TEST_CASE("a streamed transaction is written early, and seen only at its commit") {
  Rig rig(Engine::postgres);
  const bool optimistic = GENERATE(true, false);
  rig.options.settings.optimistic = optimistic;
  two_tables(rig);
  rig.start();
  rig.piece(5, {row(1), row(2)});
  rig.piece(6, {row(3)});
  CHECK(barrier(rig).open_attempts == (optimistic ? 2 : 0));
  CHECK(rig.rows().empty());
  CHECK((rig.sql("SELECT pg_relation_size('app.t')") != "0") == optimistic);
  rig.rollback(6);
  rig.commit({row(4)}, 5);
  const ApplyStatus status = barrier(rig);
  CHECK(rig.rows() == "1|a;2|a;4|a");
  CHECK(status.open_attempts == 0);
  CHECK(status.committed_attempts == (optimistic ? 1 : 0));
  CHECK(status.changes == 5);
}

TEST_CASE("after a cut-back, another transaction changes the freed row and commits first") {
  ON_EACH_TARGET(rig);
  two_tables(rig);
  rig.commit({row(1)});
  rig.start();
  for (u32 id = 10; id < 60; ++id) rig.piece(5, {row(id)});
  rig.piece(5, {row(60), update(1, {"1", "a"}, {absent, "undone"})});
  barrier(rig);
  rig.cut_back(5, GENERATE(51, 20, 0));
  rig.commit({update(1, {"1", "a"}, {absent, "b"})});
  rig.commit({update(1, {"1", "b"}, {absent, "c"})}, 5);
  const ApplyStatus status = barrier(rig);
  CHECK(rig.sql("SELECT count(*), max(a) FROM @t") == fmt::format("{}|c", status.changes - 4));
  // InnoDB keeps the locks of what it has rolled back to a savepoint.
  CHECK(status.abandoned_attempts <= (rig.target.is_mysql() ? 1 : 0));
}

TEST_CASE("a failed statement in a streamed transaction is no conflict") {
  ON_EACH_TARGET(rig);
  two_tables(rig);
  rig.commit({row(1)});
  rig.piece(5, {row(2)});
  rig.piece(5, {GENERATE(insert(9, {"1", "duplicate"}), remove(9, {"9"}), insert(9, {null, "no key"}))});
  rig.cut_back(5, 1);
  rig.commit({row(3)}, 5);
  rig.run();
  CHECK(rig.rows() == "1|a;2|a;3|a");
  CHECK(rig.conflicts().empty());
}

TEST_CASE("an attempt gives way to committed work, and to another attempt") {
  Rig rig(EACH_ENGINE({Engine::postgres, Engine::mariadb, Engine::mysql}));
  const bool by_attempt = GENERATE(false, true);
  rig.options.settings.lock_timeout = GENERATE(Duration(1), Duration(3'600'000));
  rig.handle(config::Handler::discard);
  // The source has no such constraint, so its locks have not kept the transactions apart.
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a varchar(99) UNIQUE)");
  two_tables(rig);
  rig.start();
  rig.piece(5, {row(1, "same")});
  by_attempt ? rig.piece(6, {row(2, "same")}) : rig.commit({row(2, "same")});
  CHECK(barrier(rig).abandoned_attempts == 1);
  rig.commit({update(1, {"1", "same"}, {absent, "other"})}, 5);
  rig.commit({}, 6);
  CHECK(rig.finish());
  CHECK(rig.rows() == "1|other;2|same");
  CHECK(rig.conflicts().empty());
}

TEST_CASE("attempts are few, and one whose connection is lost is replayed") {
  Rig rig(Engine::postgres);
  two_tables(rig);
  rig.start();
  for (u32 id = 1; id <= 6; ++id) rig.piece(id, {row(id)});
  CHECK(barrier(rig).open_attempts == 4);
  rig.sql(
      "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE state = 'idle in transaction' "
      "LIMIT 1");
  for (u32 id = 6; id >= 1; --id) rig.commit({}, id);
  const ApplyStatus status = barrier(rig);
  CHECK(status.committed_attempts == 3);
  CHECK(status.abandoned_attempts == 1);
  CHECK(rig.sql("SELECT count(*) FROM @t") == "6");
}

TEST_CASE("after a restart, only a transaction that is still open is attempted") {
  Rig rig(EACH_ENGINE({Engine::postgres, Engine::mariadb, Engine::mysql}));
  two_tables(rig);
  rig.piece(5, {row(1)});
  rig.piece(6, {row(2)});
  rig.commit({}, 5);
  rig.run();
  rig.start();
  rig.piece(6, {row(3)});
  CHECK(barrier(rig).open_attempts == 1);
  rig.commit({}, 6);
  const ApplyStatus status = barrier(rig);
  CHECK(status.committed_attempts == 1);
  CHECK(status.abandoned_attempts == 0);
  CHECK(rig.rows() == "1|a;2|a;3|a");
}

}  // namespace
}  // namespace redorep::test
