// Schema changes that are ignored or held, or that the target refuses.
#include "config/ddl_policy.hpp"

#include <catch2/catch.hpp>

#include "config/apply_rules.hpp"
#include "config/load.hpp"
#include "tests/roles/apply/ddl_steps.hpp"

namespace redorep::test {
namespace {

using apply::Resolution;
using Catch::Contains;
using Catch::StartsWith;

const Texts columns{"ID NUMBER(9)", "A NUMBER(9)!"};

void one_row(Rig& rig, const std::string& rule = "") {
  if (!rule.empty()) rig.options.settings.ddl = {config::parse_ddl_rule(rule)};
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "1"})});
  rig.checkpoint(101);
}

TEST_CASE("DROP TABLE holds until the operator decides", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig);
  rig.ddl({step(Verb::drop_table, 0)});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("drop_table of APP.T") && !Contains("'statement'"));
  rig.start();
  const apply::Conflict held = rig.held();
  CHECK(held.after == R"({"statement":"the 'statement'"})");
  CHECK(rig.rows() == "1|1");
  const bool drops = GENERATE(false, true);
  rig.apply->resolve(held.id, drops ? Resolution::overwrite : Resolution::discard);
  CHECK(rig.finish());
  rig.run();
  CHECK(shape(rig).empty() == drops);
  CHECK(rig.conflicts() == (drops ? "schema_change overwritten" : "schema_change discarded"));
}

TEST_CASE("a held schema change that the operator has made goes through", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig);
  rig.ddl({step(Verb::drop_table, 0)});
  CHECK_THAT(rig.failure(), StartsWith("6:"));
  rig.sql("DROP TABLE @t");
  rig.run();
  CHECK(shape(rig).empty());
  CHECK(rig.conflicts() == "schema_change retried");
}

TEST_CASE("a table to reload holds, and keeps the rows that the operator loads", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.options.settings.ddl = {{.policy = config::DdlPolicy::apply}};
  rig.table("T", columns);
  rig.ddl({step(Verb::create_table, 0), step(Verb::reload_table, 0)});
  rig.commit({update(1, {"1", "1"}, {absent, "2"})});
  rig.start();
  const apply::Conflict held = rig.held();
  CHECK_THAT(to_string(held), Contains("reload_table of APP.T") && Contains("as of SCN 101"));
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a integer); INSERT INTO @t VALUES (1, 1)");
  rig.apply->resolve(held.id, Resolution::discard);
  CHECK(rig.finish());
  CHECK(rig.rows() == "1|2");
}

TEST_CASE("a run that cannot hold passes a reloaded table by a policy", "[ddl]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.ddl({step(Verb::create_table, 0), step(Verb::reload_table, 0)});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("reload_table"));
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a integer); INSERT INTO @t VALUES (1, 1)");
  rig.options.settings.ddl = {config::parse_ddl_rule("reload_table=ignore")};
  rig.run();
  CHECK(rig.rows() == "1|1");
}

TEST_CASE("a schema change that fails half-way leaves nothing, or goes on from there", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig);
  rig.run();
  rig.sql("ALTER TABLE @t ADD COLUMN c integer; UPDATE @t SET c = 9");
  rig.table("T", {"ID NUMBER(9)", "B NUMBER(9)!", "C NUMBER(9)"});
  rig.ddl({step(Verb::rename_column, 0, 1, 1, 1), step(Verb::add_column, 0, 1, 0, 2, "\xc1\x06")});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("add_column of APP.T") && Contains("other values"));
  CHECK(shape(rig) == (rig.target.is_mysql() ? "id*!;b!;c" : "id*!;a!;c"));
  rig.sql("UPDATE @t SET c = NULL");
  rig.run();
  CHECK(rig.sql("SELECT b, c FROM @t") == "1|5");
}

TEST_CASE("a new table does not take over the rows of one that was kept", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig, " Drop_Table = IGNORE");
  rig.ddl({step(Verb::drop_table, 0)});
  rig.table("T", columns);
  rig.ddl({step(Verb::create_table, 1)});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("already has a table"));
  CHECK(rig.rows() == "1|1");
}

TEST_CASE("a column that is kept takes no more values", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig, "drop_column=ignore");
  rig.table("T", {"ID NUMBER(9)"});
  rig.ddl({step(Verb::drop_column, 0, 1, 1)});
  rig.commit({insert(2, {"2"}).on(1)});
  rig.run();
  CHECK(rig.rows() == "1|1;2|NULL");
}

TEST_CASE("a value for a column that was not added is a conflict", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig, "add_column=ignore");
  rig.table("T", {"ID NUMBER(9)", "A NUMBER(9)!", "B NUMBER(9)"});
  rig.ddl({step(Verb::add_column, 0, 1, 0, 2)});
  rig.commit({insert(2, {"2", "2", null}).on(1), update(1, {"1", "1", null}, {absent, "3"}).on(1)});
  rig.run();
  rig.commit({insert(3, {"3", "3", "3"}).on(1)});
  rig.start();
  CHECK_THAT(rig.held().detail, Contains("no column for APP.T.B"));
  CHECK(rig.rows() == "1|3;2|2");
  rig.sql("ALTER TABLE @t ADD COLUMN b integer");
  CHECK(rig.finish());
  CHECK(rig.rows() == "1|3|NULL;2|2|NULL;3|3|3");
}

TEST_CASE("rows wait for a table that was not renamed", "[ddl]") {
  ON_EACH_TARGET(rig);
  one_row(rig, "rename_table=ignore");
  rig.options.settings.ddl[0].tables = {config::table_pattern("APP.T")};
  rig.table("U", columns);
  rig.ddl({step(Verb::rename_table, 0, 1)});
  rig.commit({insert(2, {"2", "2"}).on(1)});
  for (int run = 0; run < 2; ++run) CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("has no table"));
  rig.options.settings.renames = {{{"APP", "U"}, {"t"}}};
  rig.run();
  CHECK(rig.rows() == "1|1;2|2");
}

TEST_CASE("SQLite does not rebuild a table at the cost of its constraints", "[ddl]") {
  Rig rig(Engine::sqlite);
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a integer NOT NULL check (a > 0))");
  one_row(rig);
  rig.table("T", {"ID NUMBER(9)", "A NUMBER(9)"});
  rig.ddl({step(Verb::modify_column, 0, 1, 1, 1)});
  rig.start();
  const apply::Conflict held = rig.held();
  CHECK_THAT(held.detail, Contains("CHECK"));
  GENERATE(false, true) ? rig.apply->resolve(held.id, Resolution::discard)
                        : rig.apply->skip_transaction(held.xid);
  rig.commit({insert(2, {"2", "2"}).on(1)});
  CHECK(rig.finish());
  CHECK(rig.rows() == "1|1;2|2");
}

TEST_CASE("the first rule that matches gives the policy", "[ddl]") {
  using config::DdlKind;
  using enum config::DdlPolicy;
  const TemporaryDirectory directory;
  replace_file(directory / "c.yaml", R"(
name: sales
data_dir: state
tables: ["APP.*"]
processes:
  MINE: { role: mine, listen: "127.0.0.1:7890", dictionary: d.json, redo: { archive: redo } }
  APPLY:
    role: apply
    from: MINE
    ddl:
      - { tables: app.log*, policy: Ignore }
      - { kinds: [TRUNCATE_TABLE], policy: hold }
)");
  const std::vector<config::DdlRule> rules = config::load(directory / "c.yaml").applies.at(0).ddl;
  CHECK(policy_for(rules, DdlKind::truncate_table, "APP", "LOGS") == ignore);
  CHECK(policy_for(rules, DdlKind::reload_table, "APP", "LOGS") == hold);
  CHECK(policy_for(rules, DdlKind::truncate_table, "APP", "T") == hold);
  CHECK(policy_for(rules, DdlKind::add_column, "APP", "T") == apply);
  for (const char* bad : {"reload_table=apply", "drop_table", "drop=hold", "drop_table="})
    CHECK_THROWS_AS(config::parse_ddl_rule(bad), Error);
}

}  // namespace
}  // namespace redorep::test
