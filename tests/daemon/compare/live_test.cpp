#include "tests/daemon/compare/rig.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

void fill(CompareRig& rig, int rows) {
  constexpr int step = 50'000;
  rig.server.run("CREATE TABLE T (ID NUMBER(9) PRIMARY KEY, NOTE VARCHAR2(100), N NUMBER(9))");
  for (int done = 0; done < rows; done += step) {
    rig.server.run(fmt::format(
        "INSERT INTO T SELECT LEVEL + {0}, 'row ' || (LEVEL + {0}), 0 FROM DUAL CONNECT BY LEVEL <= {1}",
        done, std::min(step, rows - done)));
  }
}

void find_and_mend_under_load(CompareRig& rig, int rows) {
  Program load(redorep_binary(), rig.words({"run", "--until-end", "MINE", "APPLY"}));
  REQUIRE(load.wait(std::chrono::minutes(10)).status == 0);
  rig.start();
  // No change of the traffic meets these.
  rig.change(
      "DELETE FROM @t WHERE id = 20; UPDATE @t SET note = 'drift' WHERE id = 30; INSERT INTO @t VALUES (-5, "
      "'x', 0)");
  {
    Traffic traffic(rig, rows);
    rig.await_text("SELECT count(*) FROM @t WHERE id = 1 AND n > 5", "1");
    const int before = traffic.commits;
    const auto began = Clock::now();
    CHECK_THAT(rig.compare(11),
               Catch::Matches("APP.T: extra \\{\"id\":\"-5\"\\}\n"
                              "APP.T: missing \\{\"id\":\"20\"\\}\n"
                              "APP.T: altered \\{\"id\":\"30\"\\} in note\n"
                              "APP.T: different: \\d+ rows in the source, 1 missing, 1 extra, 1 altered\n"));
    if (rows >= 1'000'000) {
      WARN(fmt::format("{}: {:.1f} s, {:.1f} s of CPU, {} MiB, {} commits meanwhile", rig.url,
                       std::chrono::duration<double>(Clock::now() - began).count(), rig.last.cpu_seconds,
                       rig.last.peak_memory >> 20, traffic.commits - before));
    }
    CHECK(rig.last.peak_memory < u64{128} << 20);
    CHECK_THAT(rig.compare(0, {"--repair"}), Contains("1 missing, 1 extra, 1 altered, 3 repaired\n"));
    CHECK_THAT(rig.compare(0), Catch::StartsWith("APP.T: same"));
  }
  rig.server.run("UPDATE T SET NOTE = 'last' WHERE ID = 20");
  rig.server.run("UPDATE T SET NOTE = 'last' WHERE ID = 30");
  rig.server.run("INSERT INTO T VALUES (-5, 'last', 0)");
  rig.await_text("SELECT count(*) FROM @t WHERE id < 99 AND note = 'last'", "3");
  CHECK(rig.text("SELECT count(*) FROM redorep" + rig.prefix.substr(3) + "conflicts") == "0");
}

TEST_CASE("Planted rows are found and mended under load, with no false alarm") {
  const Engine engine = EACH_ENGINE(comparable);
  const int rows = engine == Engine::postgres ? 15'000 : 500;  // The first takes two chunks.
  CompareRig rig(engine);
  fill(rig, rows);
  find_and_mend_under_load(rig, rows);
  const bool is_exact = rig.text("SELECT * FROM @t ORDER BY id") == rig.in_source("APP.T");
  CHECK(is_exact);
}

TEST_CASE("Planted rows are found among a million", "[.million]") {
  CompareRig rig(EACH_ENGINE(comparable), {.source = "password: {file: password}, load_sessions: 1, "});
  fill(rig, 1'000'000);
  find_and_mend_under_load(rig, 1'000'000);
}

TEST_CASE("A comparison is as of the conflict that APPLY holds at, and a repair lets it go on") {
  CompareRig rig(EACH_ENGINE(comparable));
  fill(rig, 5);
  rig.run_until_end();
  rig.change("DELETE FROM @t WHERE id = 2");
  rig.server.run("UPDATE T SET NOTE = 'before' WHERE ID = 1");
  rig.server.run("UPDATE T SET NOTE = 'held' WHERE ID = 2");
  rig.server.run("DELETE FROM T WHERE ID > 2");
  rig.start();
  rig.await("a hold", [&] { return rig.log("APPLY").find("holding at") != std::string::npos; });
  CHECK(rig.compare(0, {"--repair"}) ==
        "APP.T: missing {\"id\":\"2\"}\nAPP.T: repaired: 5 rows in the source, 1 missing, 1 repaired\n");
  rig.await_text("SELECT id, note FROM @t ORDER BY id", "1|before;2|held");
}

TEST_CASE("A repair writes the row as of the position that APPLY has by then") {
  CompareRig rig(Engine::postgres);
  fill(rig, 5);
  rig.run_until_end();
  rig.change("UPDATE @t SET note = 'drift' WHERE id <= 2");
  rig.server.run("UPDATE T SET N = 1 WHERE ID = 2");
  rig.server.run("UPDATE T SET N = 1 WHERE ID = 3");

  // It has compared, and waits for row 1, while APPLY changes row 2.
  Target locker(rig.url);
  locker.query("BEGIN; SELECT 1 FROM app.t WHERE id = 1 FOR UPDATE");
  Program repair(redorep_binary(), rig.words({"compare", "--repair"}));
  rig.await_text(
      "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'transactionid' AND datname = "
      "current_database()",
      "1");
  rig.run_until_end();
  locker.query("ROLLBACK");
  CHECK(repair.wait().status == 0);
  CHECK(rig.text("SELECT note, n FROM @t WHERE id <= 3 ORDER BY id") == "row 1|0;row 2|1;row 3|1");
}

TEST_CASE("A commit that shares the position's SCN raises no alarm, and is not repaired into the target") {
  CompareRig rig(Engine::sqlite);
  fill(rig, 5);
  rig.run_until_end();
  rig.server.run("UPDATE T SET NOTE = 'same SCN' WHERE ID = 2");
  rig.run_until_end();
  // As if APPLY had been killed between two commits of that SCN.
  rig.change(
      "UPDATE @t SET note = 'row 2' WHERE id = 2; DELETE FROM @t WHERE id = 4; UPDATE redorep_progress SET "
      "open_scn = '1'");
  CHECK(rig.compare(0, {"--repair"}) ==
        "APP.T: missing {\"id\":\"4\"}\nAPP.T: repaired: 5 rows in the source, 1 missing, 1 unsettled, 1 "
        "repaired\n");
  CHECK(rig.text("SELECT note FROM @t WHERE id IN (2, 4) ORDER BY id") == "row 2;row 4");
}

TEST_CASE("An idle target is compared although its last commit is older than the source's undo") {
  CompareRig rig(Engine::sqlite);
  fill(rig, 5);
  rig.run_until_end();
  rig.server.run("UPDATE T SET N = 1");
  rig.run_until_end();
  rig.server.expire_undo();
  rig.server.run("CREATE TABLE SYSTEM.OTHER (A NUMBER)");
  rig.server.run("INSERT INTO SYSTEM.OTHER VALUES (1)");
  rig.run_until_end();
  CHECK(rig.compare(0) == "APP.T: same: 5 rows in the source\n");
}

}  // namespace
}  // namespace redorep::test
