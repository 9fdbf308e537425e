#include <catch2/catch.hpp>

#include "roles/apply/order.hpp"
#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

using apply::Resolution;
using apply::State;
using Catch::Contains;
using Catch::StartsWith;
using config::Handler;

/// A target that holds `1|drifted|5`, in a table that refuses a negative B.
void drift(Rig& rig, const std::string& key = "PRIMARY KEY") {
  rig.sql("CREATE TABLE @t (id integer " + key +
          ", a text, b integer CHECK (b >= 0)); INSERT INTO @t VALUES (1, 'drifted', 5)");
  rig.table("T", {"ID NUMBER(9)", "A VARCHAR2(20)", "B NUMBER(9)"});
}

struct Case {
  std::string kind;
  Edit edit;
  std::string overwritten;  ///< The table then, or `held`.
};

const std::vector<Case> cases{
    {"row_exists", insert(1, {"1", "secret", "6"}), "1|secret|6;"},
    {"old_values_differ", update(1, {"1", "secret"}, {absent, "new"}), "1|new|5;"},
    {"old_values_differ", update(1, {"1", "secret"}, {}), "1|secret|5;"},
    {"old_values_differ", remove(1, {"1", "secret", "5"}), ""},
    {"row_missing", update(2, {"2", "secret", "6"}, {absent, "new"}), "1|drifted|5;2|new|6;"},
    {"row_missing", update(2, {"2", "secret", "6"}, {"1"}), "1|secret|6;"},
    {"row_missing", update(2, {"2", "secret"}, {absent, "new"}), "held"},
    {"row_missing", remove(2, {"2", "secret", "6"}), "1|drifted|5;"},
    {"database_error", insert(2, {"2", "secret", "-1"}), "held"},
};

TEST_CASE("each conflict stops at its change, and the handlers get past it") {
  ON_EACH_TARGET(rig);
  const std::size_t index = GENERATE(range(std::size_t{0}, cases.size()));
  const Case& tried = cases[index];
  CAPTURE(index);
  drift(rig);
  rig.commit({insert(7, {"7", "x", "0"})});
  if (index % 2 == 0) {
    rig.commit({insert(8, {"8", "x", "0"}), tried.edit, insert(9, {"9", "x", "0"})}, 33);
  } else {
    rig.piece(33, {insert(8, {"8", "x", "0"}), tried.edit});
    rig.commit({insert(9, {"9", "x", "0"})}, 33);
  }
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains(tried.kind) &&
                                Contains("APP.T, change 2 of transaction 1.1.33") && !Contains("secret") &&
                                !Contains("drifted"));
  CHECK(rig.rows() == "1|drifted|5;7|x|0");
  CHECK(rig.conflicts() == tried.kind + " held");

  rig.handle(Handler::overwrite);
  std::string expected = tried.overwritten;
  if (expected == "held") {
    CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("cannot be overwritten"));
    rig.handle(Handler::discard);
    expected = "1|drifted|5;";
  }
  rig.run();
  CHECK(rig.rows() == expected + "7|x|0;8|x|0;9|x|0");
  CHECK(rig.conflicts() == tried.kind + (tried.overwritten == "held" ? " discarded" : " overwritten"));
}

TEST_CASE("a conflict's record has the key and both rows") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.handle(Handler::discard);
  rig.commit({update(1, {"1", "o\"ld"}, {absent, null})}, 9);
  rig.run();
  const auto conflict = rig.apply->conflict(1);
  REQUIRE(conflict);
  CHECK(conflict->position == rig.position);
  CHECK(conflict->xid == "1.1.9");
  CHECK(conflict->table == "APP.T");
  CHECK(conflict->operation == "update");
  CHECK(conflict->key == R"({"ID":"1"})");
  CHECK(conflict->before == R"({"ID":"1","A":"o\"ld"})");
  CHECK(conflict->after == R"({"A":null})");
  CHECK(conflict->target_row == R"({"id":"1","a":"drifted","b":"5"})");
  CHECK_FALSE(rig.apply->conflict(2));
}

TEST_CASE("several rows with one key are a conflict") {
  ON_EACH_TARGET(rig);
  drift(rig, "");
  rig.sql("INSERT INTO @t VALUES (1, 'twin', 5)");
  // Two rows found and one missing add up to the right count.
  rig.commit({update(1, {"1", absent, "5"}, {absent, absent, "6"}),
              update(2, {"2", absent, "5"}, {absent, absent, "6"})});
  rig.handle(Handler::discard);
  rig.run();
  CHECK(rig.conflicts() == "too_many_rows discarded;row_missing discarded");
  CHECK(rig.rows() == "1|drifted|5;1|twin|5");
}

TEST_CASE("among passing collisions, only the one that remains is a conflict") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.commit({insert(2, {"2", "b", "0"}), insert(3, {"3", "c", "0"}), insert(4, {"4", "d", "0"})});
  rig.run();
  rig.commit({update(4, {"4"}, {"3"}), update(3, {"3"}, {"2"}), update(2, {"2"}, {"1"})});
  CHECK_THAT(rig.failure(), Contains("row_exists: update of APP.T, change 3"));
  rig.handle(Handler::overwrite);
  rig.run();
  CHECK(rig.rows() == "1|b|0;2|c|0;3|d|0");
  CHECK(rig.conflicts() == "row_exists overwritten");
}

TEST_CASE("many rows that exist are each handled") {
  ON_EACH_TARGET(rig);
  drift(rig);
  Edits edits;
  for (u32 row = 2; row < 202; ++row) {
    edits.push_back(insert(row, {std::to_string(row), "source", "0"}));
    if (row % 4 == 0) rig.sql(fmt::format("INSERT INTO @t VALUES ({}, 'target', 0)", row));
  }
  rig.commit(edits);
  rig.handle(Handler::discard);
  rig.run();
  CHECK(rig.sql("SELECT a, count(*) FROM @t GROUP BY a ORDER BY a") == "drifted|1;source|150;target|50");
  CHECK(rig.apply->status().conflicts == 50);
}

TEST_CASE("the first rule that matches table, operation and kind decides") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.options.settings.conflicts = {
      {.tables = {{"APP.OTHER", 2}}, .handler = Handler::abort},
      {.operations = {"delete"}, .handler = Handler::abort},
      {.kinds = {config::ConflictKind::row_missing}, .handler = Handler::abort},
      {.tables = {{"app.*", 2}}, .operations = {"insert"}, .handler = Handler::discard}};
  rig.commit({insert(1, {"1", "a", "1"})});
  rig.commit({remove(3, {"3"})});
  rig.start();
  CHECK_THROWS_WITH(rig.finish(), Contains("row_missing"));
  CHECK(rig.conflicts() == "row_exists discarded;row_missing held");
}

TEST_CASE("newer and older go by a column") {
  ON_EACH_TARGET(rig);
  const bool newer = GENERATE(true, false);
  const auto [type, low, middle, high] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"NUMBER", "9", "10", "10.00000000000000000000001"},
      {"DATE", "-0044-03-15T12:00:00", "2024-01-01T00:00:00", "2024-01-01T00:00:01"},
      {"TIMESTAMP(9) WITH TIME ZONE", "2024-01-01T12:00:00.000000000+09:00",
       "2024-01-01T04:00:00.000000000+00:00", "2024-01-01T01:00:00.000000001-03:00"},
  }));
  CAPTURE(newer, type);
  if (type == "DATE" && rig.target.is_mysql())
    rig.sql("CREATE TABLE @t (id int PRIMARY KEY, a text, v varchar(30))");
  rig.table("T", {"ID NUMBER(9)", "A VARCHAR2(20)", "V " + type});
  rig.commit({insert(1, {"1", "target", middle}), insert(2, {"2", "target", middle})});
  rig.run();
  rig.handle(newer ? Handler::newer : Handler::older, "V");
  rig.commit({insert(11, {"1", "low", low}), update(2, {"2", "other", middle}, {absent, "high", high})});
  rig.run();
  CHECK(rig.sql("SELECT a FROM @t ORDER BY id") == (newer ? "target;high" : "low;target"));

  rig.commit({update(2, {"2", "other"}, {absent, "blind"})});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("no number or time in V"));
}

TEST_CASE("printed numbers and times are ordered exactly") {
  const auto rises = [](oracle::TypeCode type, const Texts& values) {
    for (std::size_t i = 1; i < values.size(); ++i) {
      CAPTURE(values[i]);
      CHECK(std::is_lt(apply::compare_printed(type, values[i - 1], values[i])));
      CHECK(std::is_gt(apply::compare_printed(type, values[i], values[i - 1])));
    }
  };
  rises(oracle::TypeCode::number, {"-Infinity", "-100000000000000000001", "-100000000000000000000", "-0.5",
                                   "0", "0.099999999999999999999999", "0.1", "0.999999999999999999999999",
                                   "1", "99999999999999999999999", "100000000000000000000000"});
  rises(oracle::TypeCode::timestamp,
        {"0100-01-01 00:00:00 BC", "-0044-01-01T00:00:00", "2024-01-01", "2024-01-01 00:00:00.25",
         "2024-01-01 00:00:00.3+00", "2023-12-31T23:00:00.000000000-01:30 America/X"});
  CHECK(std::is_eq(apply::compare_printed(oracle::TypeCode::number, "1.50", "1.5")));
  CHECK((apply::compare_printed(oracle::TypeCode::varchar, "1", "2") == std::partial_ordering::unordered));
}

TEST_CASE("by default APPLY holds with no transaction open, and goes on once the target is mended") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.commit({insert(2, {"2", "a", "1"}), update(1, {"1", "old"}, {absent, "new"})});
  rig.commit({insert(3, {"3", "a", "1"})});
  rig.start();
  CHECK(rig.held().id == 1);
  CHECK(rig.apply->status().state == State::holding);
  CHECK_THAT(rig.apply->status().waiting_for, Contains("old_values_differ") && !Contains("drifted"));
  CHECK(rig.rows() == "1|drifted|5");
  rig.sql(
      "INSERT INTO @t VALUES (2, 'no lock is held', 0); DELETE FROM @t WHERE id = 2; UPDATE @t SET a = "
      "'old'");
  CHECK_FALSE(rig.settle().held);
  CHECK(rig.rows() == "1|new|5;2|a|1;3|a|1");
  CHECK_THAT(rig.conflicts(), Catch::EndsWith("old_values_differ retried"));
}

TEST_CASE("the operator resolves the conflicts of a paused transaction one by one") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.handle(Handler::pause);
  rig.commit({update(2, {"2", "a"}, {absent, "b"}), insert(1, {"1", "source", "1"}), remove(3, {"3"})});
  rig.start();
  CHECK(rig.held().change == 1);
  CHECK(rig.apply->status().state == State::paused);
  CHECK_THROWS_WITH(rig.apply->resolve(7, Resolution::discard), Contains("not being held"));
  CHECK_THROWS_WITH(rig.apply->resolve(1, Resolution::overwrite),
                    Contains("cannot be resolved by overwriting"));
  const auto resolve = [&](u64 change, Resolution resolution) {
    const auto status =
        rig.await([&](const apply::ApplyStatus& now) { return now.held && now.held->change == change; });
    if (resolution == Resolution::retry) rig.sql("INSERT INTO @t VALUES (3, 'mended', 0)");
    rig.apply->resolve(status.held->id, resolution);
  };
  resolve(1, Resolution::discard);
  resolve(3, Resolution::retry);
  resolve(2, Resolution::overwrite);
  rig.settle();
  CHECK(rig.rows() == "1|source|1");
  CHECK(rig.conflicts() == "row_missing discarded;row_missing retried;row_exists overwritten");
}

TEST_CASE("a transaction is skipped once, and that is recorded") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.handle(Handler::pause);
  rig.commit({insert(2, {"2", "a", "1"}), remove(9, {"9"})}, 21);
  rig.start();
  rig.held();
  CHECK_THROWS_AS(rig.apply->skip_transaction("1.1"), Error);
  rig.apply->skip_transaction("1.1.22");
  rig.apply->skip_transaction("1.1.23");
  rig.apply->skip_transaction("1.1.21");
  rig.commit({insert(3, {"3", "a", "1"})});
  rig.commit({insert(4, {"4", "a", "1"})}, 22);
  rig.piece(23, {insert(5, {"5", "a", "1"})});
  rig.commit({}, 23);
  rig.commit({insert(6, {"6", "a", "1"})}, 21);
  CHECK(rig.finish());
  CHECK(rig.sql("SELECT id FROM @t ORDER BY id") == "1;3;6");
  CHECK(rig.conflicts() == "row_missing skipped;- skipped;- skipped;- skipped");
}

TEST_CASE("a lock that outlasts the timeout is a conflict") {
  ON_EACH_TARGET(rig);
  drift(rig);
  rig.options.settings.lock_timeout = Duration(30);
  rig.commit({insert(2, {"2", "a", "1"})});
  rig.start();
  rig.settle();
  rig.sql("BEGIN; UPDATE @t SET b = 6 WHERE id = 1");
  rig.commit({insert(3, {"3", "a", "1"}), update(1, {"1", "drifted"}, {absent, "new"})});
  const apply::Conflict conflict = rig.held();
  CHECK(conflict.kind == config::ConflictKind::lock_timeout);
  CHECK(conflict.change == (rig.target.is_sqlite() ? 0 : 2));
  CHECK(rig.conflicts() == "lock_timeout held");
  rig.sql("COMMIT");
  rig.settle();
  CHECK(rig.rows() == "1|new|6;2|a|1;3|a|1");
}

TEST_CASE("a column that is widened during a hold takes the value") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a varchar(2))");
  rig.table("T", {"ID NUMBER(9)", "A VARCHAR2(20)"});
  rig.commit({insert(1, {"1", "long"})});
  rig.start();
  CHECK_THAT(rig.held().detail, Contains("APP.T.A") && Contains("longer than the column"));
  rig.commit({insert(2, {"2", "longer"})});
  rig.sql("ALTER TABLE @t ALTER a TYPE text");
  rig.settle();
  CHECK(rig.rows() == "1|long;2|longer");
}

TEST_CASE("what a trigger raises stays out of the message") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  drift(rig);
  rig.sql(
      "CREATE FUNCTION @f() RETURNS trigger AS $$BEGIN RAISE check_violation USING MESSAGE = NEW.a; END$$ "
      "LANGUAGE plpgsql;"
      "CREATE TRIGGER f BEFORE INSERT ON @t FOR EACH ROW EXECUTE FUNCTION @f(); ALTER TABLE @t ENABLE ALWAYS "
      "TRIGGER f");
  rig.commit({insert(2, {"2", "secret", "1"})});
  CHECK_THAT(rig.failure(), Contains("database_error") && Contains("23514") && !Contains("secret"));
}

}  // namespace
}  // namespace redorep::test
