// Loads, and targets that were filled by other means.
#include <catch2/catch.hpp>

#include "config/apply_rules.hpp"
#include "tests/roles/apply/ddl_steps.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

const Texts columns{"ID NUMBER(9)", "A VARCHAR2(20)"};

Edit row(u32 id, const std::string& value = "a") {
  return insert(id, {std::to_string(id), value});
}

Edit change(u32 id, const std::string& from, const std::string& to) {
  return update(id, {std::to_string(id), from}, {absent, to});
}

/// `APP.T loading 2` for each table in the status.
std::string loads(const Rig& rig) {
  std::string text;
  for (const auto& [object, state] : rig.apply->status().loads)
    text += fmt::format("{} {} {}", state.name, name_of(state.phase), state.rows);
  return text;
}

TEST_CASE("a load replaces a table while another flows, and the stream takes over at its SCN", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.table("U", columns);
  rig.commit({row(9, "old")});
  rig.announce(0);
  rig.commit({row(1), row(1).on(1)});
  rig.start();
  rig.settle();
  CHECK(loads(rig) == "APP.T waiting 0");
  CHECK(rig.rows() == "9|old");

  const u64 load = rig.begin_load(0, 1);
  rig.load_rows(load, {row(1), row(2)});
  rig.commit({row(2), row(2).on(1)});
  rig.commit({change(3, "a", "b"), row(3).on(1), change(1, "a", "c")});
  rig.settle();
  CHECK(loads(rig) == "APP.T loading 2");
  CHECK(rig.rows() == "1|a;2|a");
  CHECK(rig.rows("u") == "1|a;2|a;3|a");

  rig.load_rows(load, {row(3)});
  rig.end_load(load);
  rig.commit({change(3, "b", "d")});
  REQUIRE(rig.finish());
  CHECK(loads(rig).empty());
  rig.run();
  CHECK(rig.rows() == "1|c;2|a;3|d");
  CHECK(rig.conflicts().empty());
}

TEST_CASE("commits that a load holds are dropped after its end too, also when streamed", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.table("U", columns);
  const u64 load = rig.begin_load(0, 2);
  rig.load_rows(load, {row(1), row(2)});
  rig.end_load(load);
  rig.commit({row(1), row(1).on(1)});
  // Nothing in the target would stop an attempt at this one.
  rig.piece(5, {row(7), row(2).on(1)});
  rig.commit({row(2)}, 5);
  rig.commit({row(3)});
  rig.run();
  CHECK(rig.rows() == "1|a;2|a;3|a");
  CHECK(rig.rows("u") == "1|a;2|a");
}

TEST_CASE("an empty load empties the table, and one that is given up leaves it waiting", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(9)});
  const u64 first = rig.begin_load(0);
  rig.load_rows(first, {row(9)});
  rig.commit({remove(9, {"9", "a"})});
  rig.end_load(first, false);
  rig.next_file();
  rig.run();
  CHECK(loads(rig) == "APP.T waiting 1");
  CHECK(rig.confirmed.back() == 2);
  rig.end_load(rig.begin_load(0));
  rig.run();
  CHECK(rig.rows().empty());
  CHECK(loads(rig).empty());
}

TEST_CASE("the restart point stays at the first change that is set aside, and no earlier", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  const u64 load = rig.begin_load(0);
  rig.load_rows(load, {row(1)});
  rig.next_file();
  rig.piece(5, {change(1, "a", "b")});
  rig.next_file();
  rig.commit({}, 5);
  rig.next_file();
  rig.load_rows(load, {row(2)});
  rig.run();
  CHECK(rig.confirmed.back() == 2);
  rig.end_load(load);
  rig.oldest_file = 4;
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("load of APP.T needs PLOG file 2"));
  rig.oldest_file = 2;
  rig.run();
  CHECK(rig.rows() == "1|b;2|a");
  CHECK(rig.confirmed.back() == 4);
}

TEST_CASE("a load in files that are gone, or with a hole, is a gap", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  const u64 load = rig.begin_load(0);
  rig.load_rows(load, {row(1)});
  rig.load_rows(load, {row(2)});
  rig.frames.pop_back();
  rig.end_load(load);
  rig.next_file();
  rig.oldest_file = 2;
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("restore PLOG file 1"));
  rig.oldest_file = 1;
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("has 1 rows of the load of APP.T"));
}

TEST_CASE("large values are loaded, set aside, and leave no files", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {"ID NUMBER(9)", "C CLOB", "L LONG"});
  const u64 given_up = rig.begin_load(0);
  rig.load_lob(given_up, "never used");
  rig.end_load(given_up, false);
  const u64 load = rig.begin_load(0);
  const std::string large = rig.load_lob(load, std::string(2'200'000, 'x'));
  const std::string text = rig.load_lob(load, std::string(150'000, 'y'));
  rig.next_file();
  rig.load_rows(load, {insert(1, {"1", large, null})});
  rig.commit({insert(3, {"3", rig.lob(5, std::string(120'000, 'z')), null})}, 5);
  const std::size_t middle = rig.frames.size();
  rig.load_rows(load, {insert(2, {"2", "small", text})});
  rig.end_load(load);
  rig.next_file();
  rig.crash(middle);
  CHECK(rig.confirmed.back() == 1);
  rig.start();
  rig.commit({});
  rig.settle();
  CHECK(std::filesystem::is_empty(rig.directory / "spool"));
  CHECK(std::filesystem::is_empty(rig.directory / "aside"));
  REQUIRE(rig.finish());
  CHECK(rig.sql("SELECT id, length(c), coalesce(length(l), 0) FROM @t ORDER BY 1") ==
        "1|2200000|0;2|5|150000;3|120000|0");
}

TEST_CASE("a row that does not fit is a conflict of the load, held once and resolved as usual", "[load]") {
  ON_EACH_TARGET(rig);
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a text CHECK (a <> 'bad'))");
  rig.table("T", columns);
  rig.commit({row(9)});
  const u64 load = rig.begin_load(0);
  rig.load_rows(load, {row(1)});
  rig.load_rows(load, {row(2), row(3, "bad"), row(4)});
  rig.commit({change(1, "a", "bad"), change(2, "a", "b")});
  rig.end_load(load);
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("insert of APP.T, change 3 of load"));
  CHECK_THAT(rig.failure(), StartsWith("6: conflict 1,"));
  CHECK(rig.rows() == "1|a");

  SECTION("by the operator") {
    rig.start();
    rig.apply->resolve(rig.held().id, apply::Resolution::discard);
    rig.await([](const apply::ApplyStatus& status) { return status.held && status.held->id == 2; });
    rig.apply->resolve(2, apply::Resolution::discard);
    REQUIRE(rig.finish());
    CHECK(!rig.apply->status().held);
  }
  SECTION("by a handler") {
    rig.handle(config::Handler::discard);
    rig.run();
  }
  rig.run();
  CHECK(rig.rows() == "1|a;2|b;4|a");
  CHECK(rig.conflicts() == "database_error discarded;database_error discarded");
}

TEST_CASE("a load that the operator skips leaves its table waiting", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  const u64 load = rig.begin_load(0);
  rig.load_rows(load, {row(1), insert(2, {"1", "twin"})});
  rig.load_rows(load, {row(3)});
  rig.end_load(load);
  rig.start();
  rig.apply->skip_transaction(rig.held().xid);
  REQUIRE(rig.finish());
  rig.run();
  CHECK(loads(rig) == "APP.T waiting 0");
  CHECK(rig.conflicts() == "row_exists skipped;- skipped");
}

TEST_CASE("a load follows the rule for NUL, and no foreign key stands in its way", "[load]") {
  Rig rig(Engine::postgres);
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a text)");
  rig.sql("CREATE TABLE @u (id integer PRIMARY KEY REFERENCES @t ON DELETE CASCADE, a text)");
  rig.table("T", columns);
  rig.table("U", columns);
  const u64 child = rig.begin_load(1);
  rig.load_rows(child, {row(1)});
  rig.end_load(child);
  for (const char* text : {"first", "0x610062"}) {
    const u64 parent = rig.begin_load(0);
    rig.load_rows(parent, {row(1, text)});
    rig.end_load(parent);
  }
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("APP.T.A"));
  rig.options.settings.columns = {
      {.columns = config::column_pattern("APP.T.A"), .nul = config::ColumnRule::Nul::strip}};
  rig.run();
  CHECK(rig.rows() == "1|ab");
  CHECK(rig.rows("u") == "1|a");
  CHECK(rig.conflicts() == "database_error retried");
}

TEST_CASE("a schema change applies to a waiting table, whose void rows do not stop it", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns, 0);
  const u64 first = rig.begin_load(0);
  rig.load_rows(first, {row(1), insert(2, {"1", "twin"})});
  rig.end_load(first, false);
  rig.commit({remove(2, {"1", "twin"})});
  rig.table("T", columns, 1);
  rig.ddl({step(Verb::change_key, 0, 1), step(Verb::reload_table, 1)});
  const u64 second = rig.begin_load(1);
  rig.load_rows(second, {row(1)});
  rig.end_load(second);
  rig.run();
  CHECK(rig.rows() == "1|a");
  CHECK(shape(rig) == "id*!;a");

  rig.announce(1);
  rig.ddl({step(Verb::drop_table, 1)});
  rig.options.settings.ddl = {{.policy = config::DdlPolicy::apply}};
  rig.run();
  CHECK(loads(rig).empty());
}

TEST_CASE("a table that is held for a reload can be left to wait for a later load", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({row(1)});
  rig.ddl({step(Verb::reload_table, 0)});
  rig.commit({change(2, "a", "b")});
  rig.start();
  rig.apply->resolve(rig.held().id, apply::Resolution::overwrite);
  REQUIRE(rig.finish());
  CHECK(loads(rig) == "APP.T waiting 0");
  rig.commit({change(2, "b", "c")});
  const u64 load = rig.begin_load(0);
  rig.load_rows(load, {row(2, "c")});
  rig.end_load(load);
  rig.run();
  CHECK(rig.rows() == "2|c");
  CHECK(rig.conflicts() == "schema_change overwritten");
}

TEST_CASE("a schema change inside a load is refused", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.begin_load(0);
  rig.ddl({step(Verb::truncate_table, 0)});
  CHECK_THAT(rig.failure(), StartsWith("7:") && Contains("inside the load of APP.T"));
}

TEST_CASE("a load that a new stream cuts off waits, and that stream's first load is not taken for it",
          "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.load_rows(rig.begin_load(0), {row(1)});
  rig.run();

  Script fresh;
  rig.file.stream = fresh.file.stream = plog::StreamId{8};
  fresh.frames[0] = plog::encode(fresh.file);
  fresh.table("T", columns);
  const u64 load = fresh.begin_load(0);
  fresh.load_rows(load, {row(2)});
  fresh.end_load(load);
  rig.frames = std::move(fresh.frames);
  rig.run(2);
  CHECK(loads(rig) == "APP.T waiting 1");
  rig.run();
  CHECK(rig.rows() == "2|a");
}

TEST_CASE("a target that was filled by other means starts at its SCN", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.announce(0);
  rig.commit({row(1)});
  rig.piece(5, {row(4)});
  rig.checkpoint(100);
  rig.commit({row(2)});
  rig.next_file();
  rig.table("T", {"ID NUMBER(9)", "B VARCHAR2(20)"});
  rig.ddl({step(Verb::rename_column, 0, 1, 1, 1)});
  rig.rollback(5);
  rig.commit({row(3).on(1)});
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, b text)");
  rig.sql("INSERT INTO @t VALUES (1, 'a'), (2, 'a')");

  CHECK_THAT(rig.start_at(99), StartsWith("4:") && Contains("above SCN 100"));
  CHECK_THAT(rig.start_at(105), StartsWith("2:") && Contains("only come to SCN 104"));
  rig.oldest_file = 2;
  CHECK_THAT(rig.start_at(101), StartsWith("4:") && Contains("above SCN 102"));
  rig.oldest_file = GENERATE(1, 2);
  REQUIRE(rig.start_at(103).empty());
  for (std::size_t end = 0; end <= rig.frames.size(); ++end) rig.crash(end);
  rig.run();
  CHECK(rig.rows() == "1|a;2|a;3|a");
}

TEST_CASE("a table that was filled by other means starts at its SCN, which ends its hold", "[load]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.table("U", columns);
  rig.commit({row(1), row(1).on(1)});
  rig.commit({row(2)});
  rig.ddl({step(Verb::reload_table, 0)});
  rig.table("T", {"ID NUMBER(9)", "B VARCHAR2(20)"});
  rig.ddl({step(Verb::rename_column, 0, 2, 1, 1)});
  rig.commit({row(8).on(2), row(2).on(1)});
  rig.commit({change(7, "x", "y").on(2)});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("start-at"));

  rig.sql("DROP TABLE @t");
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, b text)");
  rig.sql("INSERT INTO @t VALUES (7, 'x'), (8, 'a')");
  CHECK_THAT(rig.start_at(101, "APP.T"), StartsWith("2:") && Contains("is at 102"));
  CHECK_THAT(rig.start_at(105, "APP.V"), StartsWith("2:") && Contains("no table"));
  REQUIRE(rig.start_at(105, "app.t").empty());
  for (std::size_t end = 0; end <= rig.frames.size(); ++end) rig.crash(end);
  CHECK(rig.rows() == "7|y;8|a");
  CHECK(rig.rows("u") == "1|a;2|a");
}

}  // namespace
}  // namespace redorep::test
