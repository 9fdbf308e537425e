// Schema changes that are applied.
#include <random>

#include <catch2/catch.hpp>

#include "config/apply_rules.hpp"
#include "tests/roles/apply/ddl_steps.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

const std::string id = "ID NUMBER(9)";

TEST_CASE("a restart at every frame follows a history of schema changes", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {id, "A VARCHAR2(2)", "B NUMBER(9)!"});
  rig.table("GONE", {id});
  rig.options.settings.ddl = {{.policy = config::DdlPolicy::apply}};
  rig.commit({insert(1, {"1", "a", "10"}), insert(1, {"1"}).on(1)});
  rig.checkpoint(101);
  rig.table("T", {id, "A VARCHAR2(2)", "B NUMBER(9)!", "C VARCHAR2(9)!"});
  rig.ddl({step(Verb::add_column, 0, 2, 0, 3, "it's")});
  rig.commit({insert(2, {"2", "b", "20", "c"}).on(2)});
  rig.table("T", {id, "C VARCHAR2(20)", "B NUMBER(30)", "A VARCHAR2(9)!"});
  rig.ddl({step(Verb::rename_column, 2, 3, 1, 1), step(Verb::rename_column, 2, 3, 3, 3),
           step(Verb::modify_column, 2, 3, 2, 2)});
  rig.checkpoint(104);
  rig.commit({update(1, {"1", "a", "10", "it's"}, {absent, "longer", null}).on(3)});
  rig.ddl({step(Verb::drop_table, 1)});
  rig.next_file();
  rig.table("U", {id, "C VARCHAR2(20)", "B NUMBER(30)", "A VARCHAR2(9)!"});
  rig.ddl({step(Verb::rename_table, 3, 4)});
  rig.table("T", {id, "X RAW(4)"}, 0);
  rig.ddl({step(Verb::create_table, 5)}, {insert(1, {"1", "ff"}).on(5)});
  rig.ddl({step(Verb::truncate_table, 5)});
  rig.commit({insert(1, {"2", "00"}).on(5)});
  rig.table("U", {"C VARCHAR2(20)", "B NUMBER(30)", "A VARCHAR2(9)!"});
  rig.ddl({step(Verb::drop_column, 4, 6, 0), step(Verb::change_key, 4, 6)});
  rig.commit({update(2, {"b", "20"}, {absent, "123456789012345678901234567890"}).on(6)});
  rig.checkpoint(112);

  for (std::size_t end = 1; end <= rig.frames.size(); ++end) rig.crash(end);
  // Once more, as when the same redo is mined afresh.
  rig.file.stream = plog::StreamId{8};
  rig.run();
  CHECK(shape(rig, "u") == "c*!;b;a!");
  CHECK(rig.rows("u") == "b|123456789012345678901234567890|c;longer|NULL|it's");
  CHECK(rig.rows() == "2|00");
  CHECK(shape(rig, "gone").empty());
  CHECK(rig.conflicts().empty());
}

TEST_CASE("an altered column ends as if it had been created so", "[ddl]") {
  ON_EACH_TARGET(rig);
  struct Case {
    std::string from, to, value, later = value;
  };
  const std::string time = "2024-02-29T05:15:00.120000000";
  const std::string early = rig.target.is_mysql() ? "0001-06-15T12:00:00" : "-0100-06-15T12:00:00";
  const std::vector<Case> cases{
      {"NUMBER(9)", "NUMBER(18)", "-5"},
      {"NUMBER(18)", "NUMBER", "123456789012345678"},
      {"NUMBER(5,2)", "NUMBER(9,4)", "1.5"},
      {"VARCHAR2(3)", "VARCHAR2(30)", "007"},
      {"RAW(2)", "RAW(9)", "00ff"},
      {"DATE", "TIMESTAMP(6)", "2024-02-29T05:15:00", "2024-02-29T05:15:00.000000000"},
      {"DATE", "TIMESTAMP(9)", early, early + ".000000000"},
      {"TIMESTAMP(3)", "TIMESTAMP(9)", time},
      {"TIMESTAMP(3) WITH TIME ZONE", "TIMESTAMP(6) WITH TIME ZONE", time + "+01:00"},
      {"TIMESTAMP(3) WITH TIME ZONE", "TIMESTAMP(9) WITH TIME ZONE", time + "-03:30"},
      {"TIMESTAMP(3) WITH TIME ZONE", "TIMESTAMP(9) WITH TIME ZONE", time + "-05:00 America/New_York"},
      {"TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP(9) WITH LOCAL TIME ZONE", time},
      {"INTERVAL DAY(2) TO SECOND(3)", "INTERVAL DAY(2) TO SECOND(9)", "-3 14:05:06.789000000"},
      {"INTERVAL YEAR(2) TO MONTH", "INTERVAL YEAR(9) TO MONTH", "-1-11"},
      {"NUMBER(9)", "TIMESTAMP(6) WITH TIME ZONE", null},
      {"TIMESTAMP(6) WITH TIME ZONE", "RAW(3)", null}};
  std::string listed = "id";
  Texts before{id}, after{id}, values{"1"}, later{"1"};
  std::vector<DdlStep> steps;
  for (const Case& each : cases) {
    const auto column = static_cast<u16>(before.size());
    before.push_back(fmt::format("C{} {}", column, each.from));
    after.push_back(fmt::format("D{} {}", column, each.to));
    values.push_back(each.value);
    later.push_back(each.later);
    steps.push_back(step(Verb::rename_column, 0, 2, column, column));
    listed += fmt::format(", d{}", column);
  }
  rig.table("T", before);
  rig.table("FRESH", after);
  rig.commit({insert(1, values), insert(1, later).on(1)});
  rig.table("T", after);
  rig.ddl(steps);
  // This finds the row only if every old value is right.
  rig.commit({update(1, later, {}).on(2)});
  rig.run();
  CHECK(rig.sql("SELECT " + listed + " FROM @t") == rig.sql("SELECT " + listed + " FROM @fresh"));
  const auto types = [&](const std::string& table) {
    if (rig.target.is_mysql()) return rig.sql("SHOW FULL COLUMNS FROM @" + table);
    return rig.sql(
        rig.target.is_postgres()
            ? "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '@" +
                  table + "'::regclass AND NOT attisdropped ORDER BY 1"
            : "SELECT name, type FROM pragma_table_info('@" + table + "')");
  };
  CHECK(types("t") == types("fresh"));
}

TEST_CASE("existing rows get the exact value of an added column", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.options.settings.columns = {{config::column_pattern("*.*.*"), config::ColumnRule::Nul::replace}};
  const auto [type, text] = GENERATE(table<std::string, std::string>({
      {"VARCHAR2(20)", "'); \\ --\"é"},
      {"VARCHAR2(20)", "0x610062"},
      {"NUMBER", "-0.001"},
      {"NUMBER(9)", "-7"},
      {"BINARY_DOUBLE", "0.30000000000000004"},
      {"RAW(2)", "00ff"},
      {"TIMESTAMP(6) WITH TIME ZONE", "2016-07-01T12:00:00.000000000-04:00"},
  }));
  CAPTURE(type);
  rig.table("T", {id});
  rig.commit({insert(1, {"1"})});
  rig.table("T", {id, "C " + type + "!"});
  const std::string stored = stored_form(type, text);
  rig.ddl({step(Verb::add_column, 0, 1, 0, 1, stored)});
  rig.commit({update(1, {"1", text}, {"2"}).on(1)});
  rig.run();
  CHECK_THAT(shape(rig), StartsWith("id*!;c!"));
  CHECK(rig.sql("SELECT id FROM @t") == "2");
}

TEST_CASE("a column becomes NOT NULL after the rows that come with it, unless it holds NULL", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {id, "A NUMBER(9)"});
  rig.commit({insert(1, {"1", null})});
  rig.table("T", {id, "A NUMBER(9)!", "B NUMBER(9)!"});
  rig.ddl({step(Verb::modify_column, 0, 1, 1, 1), step(Verb::add_column, 0, 1, 0, 2)},
          {update(1, {"1"}, {absent, absent, "5"}).on(1)});
  rig.run();
  CHECK(shape(rig) == "id*!;a;b!");
  CHECK(rig.rows() == "1|NULL|5");
}

TEST_CASE("values follow their columns through random changes of names", "[ddl]") {
  ON_EACH_TARGET(rig);
  std::mt19937 random(GENERATE(1U, 2U));
  Texts names{"A", "B", "C", "D", "E"};
  Texts values{"10", "11", "12", "13", "14"};
  const auto announce = [&] {
    Texts columns{id};
    for (const std::string& name : names) columns.push_back(name + " NUMBER(9)");
    rig.table("T", columns);
  };
  announce();
  rig.commit({insert(1, {"1", "10", "11", "12", "13", "14"})});
  for (u32 version = 0; version < 8; ++version) {
    // One column is replaced, and all trade their names.
    std::ranges::shuffle(names, random);
    const std::size_t replaced = random() % names.size();
    values[replaced] = std::to_string(100 + version);
    const std::string stored = stored_form("NUMBER", values[replaced]);
    std::vector<DdlStep> steps;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto column = static_cast<u16>(i + 1);
      steps.push_back(step(i == replaced ? Verb::drop_column : Verb::rename_column, version, version + 1,
                           column, column));
      if (i == replaced) steps.push_back(step(Verb::add_column, version, version + 1, 0, column, stored));
    }
    announce();
    rig.ddl(steps);
    if (random() % 2 == 0) rig.crash(rig.frames.size() - random() % 2);
  }
  rig.run();
  for (std::size_t i = 0; i < names.size(); ++i)
    CHECK(rig.sql("SELECT " + names[i] + " FROM @t") == values[i]);
}

TEST_CASE("tables swap names in one schema change", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {id, "A NUMBER(9)"});
  rig.table("U", {id, "B NUMBER(9)"});
  rig.commit({insert(1, {"1", "1"}), insert(1, {"2", "2"}).on(1)});
  rig.table("U", {id, "A NUMBER(9)"});
  rig.table("T", {id, "B NUMBER(9)"});
  rig.ddl({step(Verb::rename_table, 0, 2), step(Verb::rename_table, 1, 3)});
  rig.commit({insert(2, {"3", "3"}).on(3)});
  rig.run();
  CHECK(rig.rows() == "2|2;3|3");
  CHECK(shape(rig, "u") == "id*!;a");
}

TEST_CASE("the settings' names hold through schema changes", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.options.settings.renames = {{{"APP", "T"}, {"first"}},
                                  {{"APP", "U"}, {"other", "second"}},
                                  {{"APP", "T", "A"}, {"x"}},
                                  {{"APP", "T", "B"}, {"x"}}};
  rig.table("T", {id, "A NUMBER(9)"});
  rig.commit({insert(1, {"1", "1"})});
  rig.table("T", {id, "B NUMBER(9)"});
  rig.ddl({step(Verb::rename_column, 0, 1, 1, 1)});
  rig.run();
  CHECK(shape(rig, "first") == "id*!;x");
  rig.table("U", {id, "B NUMBER(9)"});
  rig.ddl({step(Verb::rename_table, 1, 2)});
  rig.run();
  CHECK(rig.sql("SELECT id, b FROM " + rig.target.table("OTHER", "SECOND")) == "1|1");
  CHECK(shape(rig, "first").empty());
}

TEST_CASE("names that a schema change makes collide are an error", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {id, "A NUMBER(9)"});
  rig.table("U", {id});
  rig.commit({});
  if (GENERATE(false, true)) {
    rig.table("T", {id, "A NUMBER(9)", "a NUMBER(9)"});
    rig.ddl({step(Verb::add_column, 0, 2, 0, 2)});
  } else {
    rig.table("t", {id});
    rig.ddl({step(Verb::rename_table, 1, 2)});
  }
  CHECK_THAT(rig.failure(), StartsWith("2:") && Contains("rename or exclude"));
  CHECK(shape(rig) == "id*!;a");
  CHECK(shape(rig, "u") == "id*!");
}

TEST_CASE("what the operator has added to a table outlasts a schema change", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.sql(
      "CREATE TABLE @t (id integer PRIMARY KEY, a text NOT NULL, note varchar(99) DEFAULT 'mine'); "
      "CREATE UNIQUE INDEX by_note ON @t (note); CREATE VIEW @notes AS SELECT note FROM @t");
  rig.table("T", {id, "A VARCHAR2(2)!"});
  rig.table("T", {id, "A VARCHAR2(5)"});
  rig.ddl({step(Verb::modify_column, 0, 1, 1, 1)}, {insert(1, {"1", null}).on(1)});
  rig.run();
  CHECK(rig.sql("SELECT * FROM @notes") == "mine");
  CHECK_THROWS(rig.sql("INSERT INTO @t (id) VALUES (2)"));
  CHECK_NOTHROW(rig.sql("INSERT INTO @t VALUES (3, 'longer than five', 'other'); DROP VIEW @notes"));
}

TEST_CASE("a transaction may end after the version that it used", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {id});
  rig.table("OTHER", {id, "A NUMBER(9)"});
  rig.piece(5, {insert(1, {"1"})});
  rig.piece(6, {insert(1, {"1", "1"}).on(1)});
  rig.table("T", {id, "A VARCHAR2(5)"});
  rig.ddl({step(Verb::add_column, 0, 2, 0, 1, "new")});
  rig.commit({insert(2, {"2", "b"}).on(2)}, 6);
  rig.next_file();
  rig.commit({}, 5);
  rig.run();
  CHECK(rig.rows() == "1|new;2|b");
  // Only the attempt whose lock was in the way is given up.
  if (rig.target.is_mysql()) return;  // It does not say which that is.
  CHECK(rig.apply->status().abandoned_attempts == (rig_engine == Engine::postgres ? 1 : 0));
  CHECK(rig.apply->status().committed_attempts == (rig_engine == Engine::postgres ? 1 : 0));
}

}  // namespace
}  // namespace redorep::test
