// What is particular to MySQL and MariaDB. The other files' tests run on MariaDB too.
#include <catch2/catch.hpp>

#include "roles/apply/targets/connection.hpp"
#include "roles/apply/targets/mysql_address.hpp"
#include "tests/roles/apply/ddl_steps.hpp"
#include "tests/support/mysql_server.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using std::to_string;

const std::string id = "ID NUMBER(9)";

TEST_CASE("a mysql:// URL is taken apart, and only a local server goes without TLS", "[mysql]") {
  using Tls = apply::MysqlAddress::Tls;
  const apply::MysqlAddress full("mysql://us%40er:p%3Aa:ss@DB.example:3307/sales?SSL-CA=/etc/ca.pem");
  CHECK(fmt::format("{} {} {} {} {} {}", full.user, full.password, full.host, full.port, full.database,
                    full.authority_file) == "us@er p:a:ss db.example 3307 sales /etc/ca.pem");
  CHECK(full.tls == Tls::verify_identity);
  CHECK(apply::MysqlAddress("mysql://u@[::1]:1").tls == Tls::disabled);
  CHECK(apply::MysqlAddress("mysql://u@h?ssl-mode=REQUIRED").tls == Tls::required);
  for (const char* bad : {"mysql://u:a@secret@h/d", "mysql://u:secret/a@h", "mysql://u:secret?a@h",
                          "mysql://u:secret%zz@h", "mysql://u:secret%4@h", "mysql://u:secret",
                          "mysql://h:70000", "mysql://h?password=secret", "mysql://h?ssl-mode=secret"}) {
    CHECK_THROWS_WITH(apply::MysqlAddress(bad), !Contains("secret"));
  }
}

TEST_CASE("a server without TLS is refused when TLS is asked for", "[mysql]") {
  Rig rig(Engine::mariadb);  // MySQL makes itself a certificate.
  rig.options.settings.target += GENERATE("?ssl-mode=required", "?ssl-mode=verify_identity");
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("ssl-mode"));
}

TEST_CASE("strings leave a row that is too large, also when a column is added", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  const auto [count, length] = GENERATE(table<int, std::size_t>({{4, 4000}, {300, 60}}));
  Texts columns{"K VARCHAR2(4000)"};
  Texts row{"k"};
  for (int i = 0; i < count; ++i) {
    columns.push_back(fmt::format("C{} VARCHAR2({})", i, length));
    row.emplace_back(length, 'x');
  }
  rig.table("T", columns);
  rig.commit({insert(1, row)});
  columns.push_back("MORE VARCHAR2(3000)");
  rig.table("T", columns);
  const std::string value(3000, 'm');
  rig.ddl({step(Verb::add_column, 0, 1, 0, static_cast<u16>(count + 1), value)});
  row.push_back(value);
  rig.commit({update(1, row, {"l"}).on(1)});
  rig.run();
  CHECK(rig.sql("SELECT k, length(c0), length(more) FROM @t") == fmt::format("l|{}|3000", length));
  CHECK(rig.sql("SELECT column_type FROM information_schema.columns WHERE table_schema = 'app' AND "
                "column_name IN ('k', 'c0') ORDER BY ordinal_position") == "varchar(768);text");
}

TEST_CASE("a key in a collation that ignores case finds only its own row", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  rig.sql("CREATE TABLE @t (k varchar(9) PRIMARY KEY, a varchar(9))");
  rig.table("T", {"K VARCHAR2(9)", "A VARCHAR2(9)"});
  Edits inserts;
  Edits updates;
  for (u32 row = 0; row < 20; ++row) {
    inserts.push_back(insert(row, {"é" + to_string(row), "a"}));
    updates.push_back(
        update(row, {(row == 5 ? "É" : "é") + to_string(row), row == 7 ? "a " : "a"}, {absent, "b"}));
  }
  inserts.push_back(insert(99, {"secret😀", "a"}));
  rig.commit(inserts);
  rig.handle(config::Handler::discard);
  rig.run();
  CHECK_THAT(rig.apply->conflicts(1).at(0).detail, Contains("character set") && !Contains("secret"));
  rig.commit(updates);
  rig.run();
  CHECK(rig.sql("SELECT k FROM @t WHERE a = 'a' ORDER BY k") == "é5;é7");
  CHECK(rig.conflicts() ==
        "database_error discarded;old_values_differ discarded;old_values_differ discarded");
}

TEST_CASE("a table without transactions, or with a trigger that would fire again, is refused", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  rig.table("T", {id});
  rig.sql("CREATE TABLE @t (id int PRIMARY KEY) ENGINE = MyISAM");
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("ENGINE = InnoDB"));
  rig.sql(
      "ALTER TABLE @t ENGINE = InnoDB; CREATE TRIGGER @f BEFORE INSERT ON @t FOR EACH ROW SET NEW.id = 0");
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("IF @redorep IS NULL"));
}

TEST_CASE("a schema change that is cut off after any of its statements is finished, and not repeated",
          "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  rig.table("T", {id, "A NUMBER(5,2)", "B DATE"});
  rig.table("U", {id});
  rig.commit({insert(1, {"1", "1.5", "2024-01-01T00:00:00"}), insert(1, {"7"}).on(1)});
  rig.checkpoint(101);
  rig.run();
  // Columns and tables swap names, which would be undone by doing it twice.
  rig.table("U", {id, "B NUMBER", "A TIMESTAMP(9)", "C NUMBER(9)!"});
  rig.table("T", {id});
  rig.ddl({step(Verb::rename_table, 0, 2), step(Verb::rename_column, 0, 2, 1, 1),
           step(Verb::rename_column, 0, 2, 2, 2), step(Verb::add_column, 0, 2, 0, 3),
           step(Verb::rename_table, 1, 3)},
          {update(1, {"1"}, {absent, absent, absent, "5"}).on(2)});
  // The session ends when a step has been made, but not yet counted.
  rig.target.query(
      "CREATE TABLE redorep.cuts (step int) ENGINE = MyISAM; "
      "CREATE TRIGGER redorep.cut BEFORE INSERT ON redorep.steps FOR EACH ROW "
      "IF @redorep AND NEW.steps_made NOT IN (SELECT step FROM redorep.cuts) THEN "
      "INSERT INTO redorep.cuts VALUES (NEW.steps_made); KILL connection_id(); END IF");
  int cuts = 0;
  for (std::string failure; !(failure = rig.failure()).empty(); ++cuts) {
    REQUIRE_THAT(failure, StartsWith("5: MySQL"));
    REQUIRE(cuts < 20);
  }
  CHECK(cuts >= 9);
  CHECK(rig.sql("SELECT b, a, c FROM @u") == "1.5|2024-01-01T00:00:00.000000000|5");
  CHECK(shape(rig, "u") == "id*!;b;a;c!");
  CHECK(rig.sql("SELECT * FROM @t") == "7");
  CHECK(rig.conflicts().empty());
}

TEST_CASE("a deadlock leaves no part of a transaction behind, whatever the handlers", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  rig.options.settings.lock_timeout = std::chrono::hours(1);
  rig.handle(config::Handler::discard);
  rig.table("T", {id, "A NUMBER(9)"});
  rig.commit({insert(1, {"1", "0"}), insert(2, {"2", "0"})});
  rig.options.settings.optimistic = false;
  rig.start();
  rig.settle();
  // The server rolls back the smaller of the two.
  rig.sql(
      "BEGIN; INSERT INTO @t WITH RECURSIVE s (n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM s WHERE n < 99) "
      "SELECT n, 0 FROM s; UPDATE @t SET a = 0 WHERE id = 2");
  rig.piece(5, {update(1, {"1", "0"}, {absent, "1"})});
  rig.commit({update(2, {"2", "0"}, {absent, "1"}), insert(3, {"3", "1"})}, 5);
  rig.feed();
  REQUIRE(eventually(
      [&] { return rig.sql("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").ends_with("|1"); }));
  rig.sql("UPDATE @t SET a = 0 WHERE id = 1; ROLLBACK");
  rig.settle();
  CHECK(rig.rows() == "1|1;2|1;3|1");
}

TEST_CASE("a server that is lax and limited is reached by TLS, and loses nothing in a crash", "[mysql]") {
  const TemporaryDirectory keys;
  const std::string key = keys / "key.pem";
  const std::string certificate = keys / "certificate.pem";
  REQUIRE(Program("/usr/bin/openssl",
                  {"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=server", "-addext",
                   "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate})
              .wait()
              .status == 0);
  MysqlServer server(Engine::mariadb,
                     {"--ssl-key=" + key, "--ssl-cert=" + certificate, "--innodb-flush-log-at-trx-commit=0",
                      "--innodb-flush-log-at-timeout=2700", "--max-allowed-packet=3M"});
  Rig rig(Engine::mariadb, server.url());
  rig.target.query(
      "CREATE USER plain IDENTIFIED BY 'a@b' REQUIRE SSL; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, "
      "DROP, ALTER, "
      "TRIGGER "
      "ON app.* TO plain; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, CREATE TEMPORARY TABLES ON "
      "redorep.* "
      "TO plain");
  rig.options.settings.target = server.url("plain:wrong") + "?ssl-mode=required";
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("Access denied") && !Contains("wrong"));
  rig.options.settings.target = server.url("plain:a%40b") + "?ssl-mode=verify_identity";
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("certificate") && Contains("ssl-ca"));
  rig.options.settings.target = server.url("plain:a%40b") + "?ssl-ca=" + certificate;
  std::string misnamed = rig.options.settings.target;
  misnamed.replace(misnamed.find("127.0.0.1"), 9, "localhost");
  CHECK_THROWS_WITH(apply::connect(misnamed, {}), Contains("ssl-ca"));
  rig.table("T", {id, "B BLOB"});
  Edits inserts;
  Edits changes{update(10, {"10"}, {"11"}), update(11, {"11"}, {"10"})};
  for (u32 row = 0; row < 12; ++row) inserts.push_back(insert(row, {to_string(row), null}));
  for (u32 row = 0; row < 10; ++row) changes.push_back(remove(row, {to_string(row)}));
  rig.commit(inserts);
  rig.start();
  rig.settle();
  server.kill();
  rig.commit(changes);
  rig.feed();
  rig.await([](const apply::ApplyStatus& status) { return status.state == apply::State::reconnecting; });
  server.start();
  CHECK(rig.finish());
  server.kill();
  server.start();
  rig.target = Target(server.url());
  CHECK(rig.rows() == "10|NULL;11|NULL");

  rig.commit({insert(1, {"1", rig.lob(5, std::string(4'000'000, 'x'))})}, 5);
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("max_allowed_packet"));
}

}  // namespace
}  // namespace redorep::test
