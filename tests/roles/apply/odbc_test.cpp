// What only an `odbc:` target has. The tests for each target cover the rest.
#include "tests/support/odbc.hpp"

#include <catch2/catch.hpp>

#include "common/odbc/writing.hpp"
#include "config/login.hpp"
#include "config/values.hpp"
#include "roles/apply/targets/connection.hpp"
#include "tests/roles/apply/rig.hpp"
#include "tests/support/postgres.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

TEST_CASE("an array of rows is counted whole, and an error in any of them is thrown", "[odbc]") {
  const std::string url = PostgresCluster::shared().fresh_database();
  Target target(url);
  target.query("CREATE TABLE t (id text PRIMARY KEY, v bytea)");
  odbc::Connection link(through_odbc(url).substr(std::string_view("odbc:").size()), Status::target);
  const auto run = [&](std::string_view sql, const std::vector<odbc::InputColumn>& columns) {
    odbc::Statement statement(link, sql);
    odbc::execute_rows(statement, columns, columns[0].values.size());
    return odbc::read_results(statement);
  };
  using enum odbc::Input;
  CHECK(run("INSERT INTO t VALUES (?, ?)",
            {{text, {"", "a'\\?", "é\r\n"}}, {binary, {Bytes("\0\xff", 2), "", Bytes()}}}) == 3);
  CHECK(target.text("SELECT * FROM t ORDER BY id COLLATE \"C\"") == "|00ff;a'\\?|;é\r\n|NULL");
  CHECK(run("UPDATE t SET v = NULL WHERE id = ?", {{text, {"", "missing", "a'\\?", "missing"}}}) == 2);
  CHECK_THROWS_AS(run("INSERT INTO t VALUES (?)", {{text, {"x", "", "y"}}}), odbc::Failure);
}

TEST_CASE("a missing row among many is found", "[odbc]") {
  Rig rig(Engine::odbc);
  rig.table("T", {"ID NUMBER(9)", "V VARCHAR2(9)"});
  Edits inserts;
  Edits updates;
  for (u32 id = 1; id <= 2100; ++id) {
    inserts.push_back(insert(id, {std::to_string(id), "a"}));
    updates.push_back(update(id, {std::to_string(id), "a"}, {absent, "b"}));
  }
  rig.commit(inserts);
  rig.run();
  rig.sql("DELETE FROM @t WHERE id = 1500");
  rig.commit(updates);
  rig.handle(config::Handler::discard);
  rig.run();
  CHECK(rig.conflicts() == "row_missing discarded");
  CHECK(rig.sql("SELECT v, count(*) FROM @t GROUP BY v") == "b|2099");
}

TEST_CASE("more statements than stay open take turns", "[odbc]") {
  const Rig rig(Engine::odbc);
  const auto connection = apply::connect(rig.options.settings.target, {});
  for (int i = 0; i < 200; ++i) {
    CHECK(connection->query(fmt::format("SELECT $1::int + {}", i % 100), {"1"}).at(0).at(0) ==
          std::to_string(i % 100 + 1));
  }
}

TEST_CASE("a connection string that fails is not shown", "[odbc]") {
  Rig rig(Engine::odbc);
  const std::string good = rig.options.settings.target;
  const auto failure = [&](const std::string& target) {
    rig.options.settings.target =
        config::with_password(
            {.target = target, .password = config::Secret{config::Secret::Place::memory, "se;cr}et"}})
            .target;
    return rig.failure();
  };
  CHECK(failure(good).empty());
  CHECK_THAT(failure("odbc:DSN=none"), Contains("odbcinst.ini") && !Contains("cr}"));
  CHECK_THAT(failure(good + "_missing"), Contains("does not exist") && !Contains("cr}"));
  CHECK(config::parse_target(" ODBC: DSN=sales", "/") == "odbc:DSN=sales");
  CHECK_THROWS_WITH(config::parse_target("odbc:sales", "/"), Contains("odbc:DSN=NAME"));
}

}  // namespace
}  // namespace redorep::test
