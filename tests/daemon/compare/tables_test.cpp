#include "tests/daemon/compare/rig.hpp"
#include "tests/support/odbc.hpp"
#include "tests/support/terminal.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

TEST_CASE("Every type is compared exactly and mended, under a key of several types") {
  const Engine engine = EACH_ENGINE(comparable);
  // The first is too large to be written in one piece.
  const std::size_t longest = engine == Engine::postgres ? 1'100'000 : 20'000;
  CompareRig rig(engine);
  ::setenv("NLS_LANG", ".AL32UTF8", 1);  // NOLINT(concurrency-mt-unsafe): no thread reads it yet
  odbc::Connection app(rig.server.connection_string("APP"), Status::source);
  app.execute(
      "CREATE TABLE T (K VARCHAR2(40), KD DATE, KR RAW(4), KN NUMBER, KT TIMESTAMP(3), F BINARY_DOUBLE, C "
      "CHAR(4), "
      "TZ TIMESTAMP(3) WITH TIME ZONE, TS TIMESTAMP(9), DS INTERVAL DAY(2) TO SECOND(3), B BOOLEAN, TEXT "
      "CLOB, DATA BLOB, "
      "PRIMARY KEY (K, KD, KR, KN, KT))");
  for (const std::string key : {"bug", "Bug", "é'?\x1b[2J"}) {
    std::vector<odbc::Parameter> values{{key},
                                        {std::string(key == "bug" ? longest : 3, 'x')},
                                        {std::string(key == "Bug" ? 40'000 : 2, '\xff'), odbc::Form::binary}};
    odbc::Statement(
        app,
        "INSERT INTO T VALUES (?, DATE '2024-02-29', HEXTORAW('00ff'), -0.5, TIMESTAMP '2024-01-01 "
        "01:02:03.5', "
        "0.1, 'a', TIMESTAMP '2024-02-29 01:02:03.1 -09:30', TIMESTAMP '2024-02-29 01:02:03.000000001', "
        "TO_DSINTERVAL('-3 04:05:06.7'), TRUE, ?, ?)")
        .execute(values);
  }
  rig.run_until_end();
  const std::string all = "SELECT * FROM @t ORDER BY length(text), length(data)";
  const std::string loaded = rig.text(all);
  CHECK(rig.compare(0) == "APP.T: same: 3 rows in the source\n");

  rig.change(
      "UPDATE @t SET text = replace(text, 'x', 'y') WHERE k = 'bug'; UPDATE @t SET c = 'a', data = NULL "
      "WHERE "
      "k = 'Bug';"
      "UPDATE @t SET k = 'BUG' WHERE length(k) > 3");
  const std::string found = rig.compare(11);
  CHECK_THAT(found, Contains("} in c, data\n") && Contains("} in text\n") &&
                        Contains(R"(extra {"k":"BUG")") && Contains(R"(missing {"k":"é'?\u001b[2J")") &&
                        Contains("1 missing, 1 extra, 2 altered\n"));
  rig.server.forget_round_trips();
  rig.compare(0, {"--repair"});
  const bool is_mended = rig.text(all) == loaded;
  CHECK(is_mended);
  // The repair asks for its rows by their whole key.
  CHECK(std::ranges::any_of(rig.server.round_trips(), [](const standin::RoundTrip& trip) {
    return trip.sql.find(R"("K" = ? AND "KD" = TO_DATE('2024-02-29 00:00:00', 'YYYY-MM-DD HH24:MI:SS') AND )"
                         R"("KR" = HEXTORAW('00ff') AND "KN" = -0.5 AND "KT" = TIMESTAMP)") !=
           std::string::npos;
  }));
}

TEST_CASE("A table without a key is compared as a multiset") {
  CompareRig rig(EACH_ENGINE(comparable));
  rig.server.run("CREATE TABLE T (A NUMBER(9), B VARCHAR2(9), C CLOB)");
  rig.server.run("INSERT INTO T SELECT MOD(LEVEL, 3), NULL, 'c' FROM DUAL CONNECT BY LEVEL <= 9");
  rig.run_until_end();
  rig.compare(0);
  rig.change(
      "DELETE FROM @t WHERE a = 0; INSERT INTO @t VALUES (0, NULL, 'c'), (1, NULL, 'c'), (NULL, 'x', NULL)");
  CHECK_THAT(rig.compare(0, {"--repair"}),
             Contains(R"(missing {"a":"0","b":null} x 2)") && Contains("extra {\"a\":\"1\",\"b\":null}\n") &&
                 Contains("9 rows in the source, 2 missing, 2 extra, 4 repaired"));
  CHECK(rig.text("SELECT a, count(*) FROM @t GROUP BY a ORDER BY a") == "0|3;1|3;2|3");
}

TEST_CASE("Seeded damage in many batches is listed exactly, and mended") {
  CompareRig rig(EACH_ENGINE(comparable));
  rig.create("T", 600);
  rig.run_until_end();
  std::minstd_rand random(11);
  std::string damage = "BEGIN; DELETE FROM @t WHERE id > 340;";
  std::string expected;
  for (int id = -3; id <= 600; ++id) {
    const char* kind = id <= 0 ? "extra" : "missing";
    if (id <= 0) {
      damage += fmt::format("INSERT INTO @t VALUES ({}, NULL);", id);
    } else if (id <= 340) {
      if (random() % 20 != 0) continue;
      damage += fmt::format("UPDATE @t SET note = upper(note) WHERE id = {};", id);
      kind = "altered";
    }
    expected +=
        fmt::format(R"({{"table":"APP.T","difference":"{}","rows":1,"key":{{"id":"{}"}},"columns":[{}]}})"
                    "\n",
                    kind, id, *kind == 'a' ? "\"note\"" : "");
  }
  rig.change(damage + "COMMIT");
  const std::string found = rig.compare(0, {"--json", "--repair"});
  CHECK(found.substr(0, expected.size()) == expected);
  const boost::json::value summary = boost::json::parse(found.substr(expected.size()));
  CHECK(summary.at("result") == "repaired");
  CHECK(summary.at("missing") == 260);
  const bool is_exact = rig.text("SELECT * FROM @t ORDER BY id") == rig.in_source("APP.T");
  CHECK(is_exact);
}

TEST_CASE("Exclusions, filters, renames and column rules count, also after the source renames a table") {
  CompareRig rig(
      Engine::postgres,
      {.mine =
           "exclude_columns: [APP.OLD.SECRET], exclude_tables: [APP.OUT], filters: {APP.OLD: SECRET > 1}, ",
       .apply =
           "rename: {APP.T.NOTE: remark, APP.OLD.NOTE: remark}, columns: {'APP.*.NOTE': {nul: strip}}, "});
  rig.server.run("CREATE TABLE OLD (ID NUMBER(9) PRIMARY KEY, SECRET NUMBER, NOTE VARCHAR2(9))");
  rig.server.run("INSERT INTO OLD SELECT LEVEL, LEVEL, UNISTR('a\\0000') FROM DUAL CONNECT BY LEVEL <= 3");
  rig.create("OUT", 1);
  rig.run_until_end();
  rig.server.run("ALTER TABLE OLD RENAME TO T");
  rig.run_until_end();
  CHECK(rig.compare(0) == "APP.T: same: 2 rows in the source\n");
  rig.change(
      "ALTER TABLE @t ADD own text DEFAULT 'default'; UPDATE @t SET own = 'kept', remark = 'b'; INSERT INTO "
      "@t VALUES (1)");
  rig.compare(0, {"app.t", "--repair"});
  CHECK(rig.text("SELECT * FROM @t ORDER BY id") == "2|a|kept;3|a|kept");
  rig.compare(2, {"APP.OUT"});
  CHECK(rig.last.says("APP.OUT matches no table"));
}

TEST_CASE("What cannot be compared or mended is named, and the rest goes on") {
  CompareRig rig(Engine::postgres);
  for (const char* table : {"A", "B", "C", "D"}) rig.create(table, 3);
  rig.server.run("UPDATE D SET NOTE = 'far too long' WHERE ID = 2");
  rig.compare(5);
  CHECK(rig.last.says("APPLY has never run"));
  rig.run_until_end();
  rig.change("DROP TABLE @a; UPDATE redorep.loads SET state = 'loading' WHERE source_table = 'APP.B'");
  CHECK_THAT(rig.compare(12), Contains("APP.A: not compared: the target has no table") &&
                                  Contains("APP.B: not compared: its load is not complete") &&
                                  Contains("APP.C: same"));
  rig.change("UPDATE @d SET note = NULL; ALTER TABLE @d ALTER note TYPE varchar(5)");
  CHECK_THAT(
      rig.compare(11, {"APP.D", "--repair"}),
      Contains(R"(unfit {"id":"2"} in note)") && Contains("2 altered, 1 unfit, 2 repaired; not repaired: "));
  CHECK(rig.text("SELECT note FROM @d ORDER BY id") == "row 1;NULL;row 3");
  rig.change("UPDATE redorep.progress SET database_id = 7");
  rig.compare(5, {"APP.C", "--repair"});
  CHECK(rig.last.says("the target follows database 7"));
}

TEST_CASE("Tables that are named like the aliases in its statements are mended") {
  CompareRig rig(EACH_ENGINE(comparable));
  for (const char* table : {"D", "S"}) rig.create(table, 3);
  rig.run_until_end();
  for (const char* table : {"@d", "@s"})
    rig.change(
        fmt::format("UPDATE {0} SET note = 'x' WHERE id = 1; UPDATE {0} SET id = 9 WHERE id = 2", table));
  rig.compare(0, {"--repair"});
  CHECK(rig.text("SELECT * FROM @d ORDER BY id") == rig.in_source("APP.D"));
  CHECK(rig.text("SELECT * FROM @s ORDER BY id") == rig.in_source("APP.S"));
}

TEST_CASE("A second row that has the key but for case hides no difference") {
  CompareRig rig(Engine::sqlite);
  rig.server.run("CREATE TABLE T (K VARCHAR2(9) PRIMARY KEY, V VARCHAR2(9))");
  rig.server.run("INSERT INTO T VALUES ('a', 'b')");
  rig.change(
      "CREATE TABLE @t (k TEXT COLLATE NOCASE, v TEXT); CREATE UNIQUE INDEX i ON @t (k COLLATE BINARY)");
  rig.run_until_end();
  rig.server.run("UPDATE T SET V = 'c'");
  rig.run_until_end();
  // Without `open_scn`, what differs is looked at a second time.
  rig.change(fmt::format(
      "UPDATE @t SET v = '{}'; INSERT INTO @t VALUES ('A', 'y'); UPDATE redorep_progress SET open_scn = '1'",
      GENERATE("c", "x")));
  CHECK_THAT(rig.compare(11), Contains(R"({"k":"a"})"));
}

TEST_CASE("The source is read in the order of its key") {
  CompareRig rig(Engine::sqlite);
  rig.server.run("CREATE TABLE T (V NUMBER, B VARCHAR2(9), A NUMBER(9), PRIMARY KEY (A, B))");
  rig.server.run(
      "INSERT INTO T SELECT LEVEL, 'b' || LEVEL, MOD(LEVEL * 7, 5) FROM DUAL CONNECT BY LEVEL <= 20");
  rig.run_until_end();
  rig.server.forget_round_trips();
  CHECK(rig.compare(0) == "APP.T: same: 20 rows in the source\n");
  CHECK(std::ranges::any_of(rig.server.round_trips(), [](const standin::RoundTrip& trip) {
    return trip.sql.ends_with(R"(ORDER BY "A", "B")");
  }));
}

TEST_CASE("An audited table is left out, and a target that cannot be compared is refused") {
  CompareRig rig(Engine::postgres, {.apply = "audit: [APP.B], "});
  for (const char* table : {"A", "B"}) rig.create(table, 3);
  rig.run_until_end();
  CHECK(rig.compare(0) == "APP.A: same: 3 rows in the source\n");
  for (const std::string& url : {through_odbc(rig.url), std::string("jsonl:lines")}) {
    rig.configure({.apply = fmt::format("target: '{}', ", url)});
    rig.compare(2);
    CHECK(rig.last.says("compare needs a target of"));
  }
}

TEST_CASE("A collation that ignores case hides no difference, and a terminal shows a bar") {
  CompareRig rig(Engine::sqlite);
  rig.server.run("CREATE TABLE T (K VARCHAR2(9) PRIMARY KEY, V VARCHAR2(9))");
  rig.server.run("INSERT INTO T VALUES ('a', 'b')");
  rig.server.run("INSERT INTO T VALUES ('c', 'd')");
  rig.change("CREATE TABLE @t (k TEXT COLLATE NOCASE PRIMARY KEY, v TEXT COLLATE NOCASE)");
  rig.run_until_end();
  rig.change("UPDATE @t SET v = 'B' WHERE k = 'a'; UPDATE @t SET k = 'C' WHERE k = 'c'");
  Terminal terminal(rig.words({"compare", "--repair"}));
  terminal.expect("100%  2 rows of APP.T");
  terminal.expect(R"(altered {"k":"a"} in v)");
  CHECK(terminal.wait() == 0);
  CHECK(rig.text("SELECT * FROM @t ORDER BY k") == "a|b;c|d");
}

}  // namespace
}  // namespace redorep::test
