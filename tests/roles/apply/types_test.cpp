// Names and values, in tables that APPLY creates and in tables that it finds.
#include <random>

#include <catch2/catch.hpp>

#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using Nul = config::ColumnRule::Nul;

const std::string misfit = "(does not fit)";
const std::string with_nul("a\0b", 3);

struct Mapping {
  std::string source;
  std::string target;  ///< Declared, or expected when the table is created.
  std::string value;
  std::string stored;
};

/// Inserts each value in bulk and alone, and then has each row found by it. Each gets a table.
void check(Rig& rig, const std::vector<Mapping>& mappings, bool existing) {
  rig.handle(config::Handler::discard);
  for (u32 i = 0; i < mappings.size(); ++i) {
    if (existing)
      rig.sql(
          fmt::format("CREATE TABLE @t{} (id integer PRIMARY KEY, v {}, v_tz text)", i, mappings[i].target));
    rig.table(fmt::format("T{}", i), {"ID NUMBER(9)", "V " + mappings[i].source});
  }
  for (u32 i = 0; i < mappings.size(); ++i) {
    for (u32 id = 1; id <= 10; ++id) rig.commit({insert(id, {std::to_string(id), mappings[i].value}).on(i)});
  }
  rig.run();
  for (u32 i = 0; i < mappings.size(); ++i) {
    if (mappings[i].stored == misfit) continue;
    Edits edits{update(3, {"3", mappings[i].value}, {"4"}).on(i)};
    for (const u32 id : {1, 2, 4, 5, 6, 7, 8, 9, 10})
      edits.insert(edits.begin(), remove(id, {std::to_string(id), mappings[i].value}).on(i));
    rig.commit(edits);
  }
  rig.run();
  CHECK(rig.apply->status().conflicts == 0);
  for (u32 i = 0; i < mappings.size(); ++i) {
    const Mapping& mapping = mappings[i];
    CAPTURE(mapping.source, mapping.target, mapping.value);
    CHECK(rig.sql(fmt::format("SELECT id, v FROM @t{}", i)) ==
          (mapping.stored == misfit ? "" : "4|" + mapping.stored));
    if (existing) continue;
    const char* type = rig.target.is_mysql()
                           ? "SELECT IF(data_type IN ('int', 'bigint'), data_type, column_type) FROM "
                             "information_schema.columns WHERE table_schema = 'app' AND table_name = 't{}' "
                             "AND column_name = 'v'"
                       : rig.target.is_postgres()
                           ? "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = "
                             "'@t{}'::regclass AND attname = 'v'"
                           : "SELECT type FROM pragma_table_info('@t{}') WHERE name = 'v'";
    CHECK(rig.sql(fmt::format(fmt::runtime(type), i)) == mapping.target);
  }
}

const std::string huge = "1" + std::string(125, '0');
const std::string tiny = "-0." + std::string(129, '0') + "1";
const std::string hostile = "'); DROP TABLE x; --\\N\t\n\"😀";

TEST_CASE("PostgreSQL's created columns hold their declared types exactly") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  check(rig,
        {{"NUMBER(9)", "integer", "-999999999", "-999999999"},
         {"NUMBER(18)", "bigint", "999999999999999999", "999999999999999999"},
         {"NUMBER(19)", "numeric(19,0)", "9999999999999999999", "9999999999999999999"},
         {"NUMBER(8,-2)", "bigint", "9999999900", "9999999900"},
         {"NUMBER(2,5)", "numeric(5,5)", "0.00099", "0.00099"},
         {"NUMBER(12,2)", "numeric(12,2)", "-0.1", "-0.10"},
         {"NUMBER", "numeric", huge, huge},
         {"NUMBER", "numeric", tiny, tiny},
         {"NUMBER", "numeric", "0xff65", "Infinity"},
         {"BINARY_FLOAT", "real", "0.1", "0.1"},
         {"BINARY_DOUBLE", "double precision", "NaN", "NaN"},
         {"BOOLEAN", "boolean", "true", "t"},
         {"VARCHAR2(40)", "character varying(40)", hostile, hostile},
         {"VARCHAR2(40)", "character varying(40)", with_nul, misfit},
         {"CHAR(4)", "character varying(4)", "é  ", "é  "},
         {"RAW(4)", "bytea", "00ff", "00ff"},
         {"DATE", "timestamp(0) without time zone", "-4712-01-01T23:59:59", "4712-01-01 23:59:59 BC"},
         {"DATE", "timestamp(0) without time zone", "1500-02-29T00:00:00", misfit},
         {"TIMESTAMP(6)", "timestamp(6) without time zone", "1969-12-31T23:59:59.999999000",
          "1969-12-31 23:59:59.999999"},
         {"TIMESTAMP(7)", "text", "2024-01-01T00:00:00.000000100", "2024-01-01T00:00:00.000000100"},
         {"TIMESTAMP(3) WITH TIME ZONE", "timestamp(3) with time zone", "2024-01-01T05:45:00.001000000+05:45",
          "2024-01-01 00:00:00.001+00"},
         {"TIMESTAMP(0) WITH LOCAL TIME ZONE", "timestamp(0) with time zone", "2024-01-01T02:00:00.000000000",
          "2024-01-01 00:00:00+00"},
         {"INTERVAL YEAR(8) TO MONTH", "interval", "-99999999-11", "-99999999 years -11 mons"},
         {"INTERVAL YEAR(9) TO MONTH", "text", "+999999999-11", "+999999999-11"},
         {"INTERVAL DAY(9) TO SECOND(6)", "interval", "-999999999 23:59:59.999999000",
          "-999999999 days -23:59:59.999999"}},
        false);
  CHECK(rig.sql("SELECT v_tz FROM @t20") == "+05:45");
}

TEST_CASE("SQLite's created columns hold their declared types exactly") {
  Rig rig(Engine::sqlite);
  check(rig,
        {{"NUMBER(18)", "INTEGER", "-999999999999999999", "-999999999999999999"},
         {"NUMBER(19)", "TEXT", "9999999999999999999", "9999999999999999999"},
         {"NUMBER(4,2)", "TEXT", "0.1", "0.1"},
         {"NUMBER", "TEXT", tiny, tiny},
         {"BINARY_DOUBLE", "REAL", "NaN", "NaN"},
         {"BINARY_DOUBLE", "REAL", "-Infinity", "-inf"},
         {"BOOLEAN", "INTEGER", "false", "0"},
         {"VARCHAR2(40)", "TEXT", hostile, hostile},
         {"VARCHAR2(40)", "TEXT", with_nul, with_nul},
         {"VARCHAR2(40)", "TEXT", "007", "007"},
         {"RAW(4)", "BLOB", "00ff", "00ff"},
         {"DATE", "TEXT", "1500-02-29T00:00:00", "1500-02-29T00:00:00"}},
        false);
}

TEST_CASE("MySQL's and MariaDB's created columns hold their declared types exactly", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  const std::string zoned = "2024-01-01T05:45:00.001000000+05:45";
  check(rig,
        {{"NUMBER(9)", "int", "-999999999", "-999999999"},
         {"NUMBER(18)", "bigint", "999999999999999999", "999999999999999999"},
         {"NUMBER(38)", "decimal(38,0)", std::string(38, '9'), std::string(38, '9')},
         {"NUMBER(2,5)", "decimal(5,5)", "0.00099", "0.00099"},
         {"NUMBER(12,2)", "decimal(12,2)", "-0.1", "-0.10"},
         {"NUMBER", "varchar(172)", huge, huge},
         {"NUMBER", "varchar(172)", tiny, tiny},
         {"BINARY_DOUBLE", "varchar(32)", "NaN", "NaN"},
         {"BOOLEAN", "tinyint(1)", "true", "1"},
         {"VARCHAR2(40)", "varchar(40)", hostile, hostile},
         {"VARCHAR2(40)", "varchar(40)", with_nul, with_nul},
         {"CHAR(4)", "varchar(4)", "é  ", "é  "},
         {"RAW(4)", "varbinary(4)", "ff2700", "ff2700"},
         {"DATE", "datetime", "0001-01-01T23:59:59", "0001-01-01 23:59:59"},
         {"DATE", "datetime", "-0001-01-01T00:00:00", misfit},
         {"DATE", "datetime", "1500-02-29T00:00:00", misfit},
         {"TIMESTAMP(6)", "datetime(6)", "9999-12-31T23:59:59.999999000", "9999-12-31 23:59:59.999999"},
         {"TIMESTAMP(7)", "varchar(30)", "2024-01-01T00:00:00.000000100", "2024-01-01T00:00:00.000000100"},
         {"TIMESTAMP(3) WITH TIME ZONE", "varchar(80)", zoned, zoned},
         {"TIMESTAMP(0) WITH LOCAL TIME ZONE", "datetime", "2024-01-01T02:00:00.000000000",
          "2024-01-01 02:00:00"},
         {"INTERVAL DAY(9) TO SECOND(6)", "varchar(32)", "-999999999 23:59:59.999999000",
          "-999999999 23:59:59.999999000"}},
        false);
}

TEST_CASE("a value that an existing MySQL or MariaDB column would alter is a conflict", "[mysql]") {
  Rig rig(EACH_ENGINE({Engine::mariadb, Engine::mysql}));
  check(rig,
        {{"NUMBER", "smallint", "32767", "32767"},
         {"NUMBER", "smallint", "32768", misfit},
         {"NUMBER", "int unsigned", "-1", misfit},
         {"NUMBER", "bigint", "1.5", misfit},
         {"NUMBER", "decimal(4,1)", "-999.9", "-999.9"},
         {"NUMBER", "decimal(4,1)", "1.25", misfit},
         {"NUMBER", "double", "0.1", "0.1"},
         {"NUMBER", "double", "9007199254740993", misfit},
         {"BINARY_FLOAT", "float", "0.1", "0.1"},
         {"BINARY_DOUBLE", "double", "NaN", misfit},
         {"VARCHAR2(9)", "varchar(2)", "éé", "éé"},
         {"VARCHAR2(9)", "varchar(2)", "ab ", misfit},
         {"VARCHAR2(9)", "varchar(9) CHARACTER SET utf8mb3", "😀", misfit},
         {"VARCHAR2(300)", "tinytext", "a" + std::string(255, ' '), misfit},
         {"CHAR(3)", "char(3)", "ab ", misfit},
         {"RAW(4)", "binary(4)", "0102", misfit},
         {"DATE", "date", "2024-01-01T00:00:00", "2024-01-01"},
         {"DATE", "date", "2024-01-01T00:00:01", misfit},
         {"TIMESTAMP(9)", "datetime(1)", "2024-01-01T00:00:00.250000000", misfit},
         {"TIMESTAMP(0) WITH LOCAL TIME ZONE", "timestamp NULL", "2024-01-01T02:00:00.000000000",
          "2024-01-01 00:00:00"}},
        true);
}

TEST_CASE("a value that an existing PostgreSQL column would alter is a conflict") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.sql("CREATE DOMAIN @short AS varchar(2)");
  check(rig,
        {{"NUMBER", "smallint", "32767", "32767"},
         {"NUMBER", "smallint", "32768", misfit},
         {"NUMBER", "bigint", "1.5", misfit},
         {"NUMBER", "numeric(4,1)", "999.9", "999.9"},
         {"NUMBER", "numeric(4,1)", "1.25", misfit},
         {"NUMBER", "numeric(4,1)", "1000", misfit},
         {"NUMBER", "numeric(2,-2)", "1250", misfit},
         {"NUMBER", "double precision", "0.1", "0.1"},
         {"NUMBER", "double precision", "9007199254740993", misfit},
         {"NUMBER", "boolean", "2", misfit},
         {"BINARY_DOUBLE", "real", "0.1", misfit},
         {"VARCHAR2(9)", "varchar(2)", "éé", "éé"},
         {"VARCHAR2(9)", "@short", "ab", "ab"},
         {"VARCHAR2(9)", "@short", "ab ", misfit},
         {"VARCHAR2(9)", "char(3)", "ab", misfit},
         {"CHAR(3)", "char(3)", "ab ", "ab "},
         {"RAW(16)", "uuid", std::string(32, 'a'), "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"},
         {"DATE", "date", "2024-01-01T00:00:00", "2024-01-01"},
         {"DATE", "date", "2024-01-01T00:00:01", misfit},
         {"TIMESTAMP(9)", "timestamp", "2024-01-01T00:00:00.000000100", misfit},
         {"TIMESTAMP(9)", "timestamp(1)", "2024-01-01T00:00:00.250000000", misfit},
         {"INTERVAL DAY(2) TO SECOND(6)", "interval(0)", "+1 00:00:00.500000000", misfit}},
        true);
}

TEST_CASE("a value that an existing SQLite column would alter is a conflict") {
  Rig rig(Engine::sqlite);
  check(rig,
        {{"NUMBER", "DECIMAL(9,2)", "12.5", "12.5"},
         {"NUMBER", "NUMERIC", "0.12345678901234567891", misfit},
         {"NUMBER", "REAL", "9007199254740993", misfit},
         {"NUMBER", "", "0.12345678901234567891", "0.12345678901234567891"},
         {"VARCHAR2(9)", "INTEGER", " +007 ", misfit},
         {"VARCHAR2(9)", "STRING", "1e3", misfit},
         {"VARCHAR2(9)", "STRING", "1 a", "1 a"},
         {"DATE", "DATETIME", "2024-01-01T00:00:00", "2024-01-01T00:00:00"}},
        true);
}

TEST_CASE("random numbers reach PostgreSQL digit for digit") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.table("T", {"N NUMBER", "SAME VARCHAR2(200)"}, 0);
  std::mt19937 random(1);
  Edits edits;
  for (u32 row = 0; row < 2000; ++row) {
    std::string digits(1 + random() % 38, '0');
    for (char& digit : digits) digit = static_cast<char>('0' + random() % 10);
    digits.front() = digits.back() = static_cast<char>('1' + random() % 9);
    const std::string zeros(random() % 7, '0');
    const std::size_t point = random() % (digits.size() + 1);
    const std::string text = point == 0               ? fmt::format("0.{}{}", zeros, digits)
                             : point == digits.size() ? digits + zeros
                                                      : digits.insert(point, ".");
    edits.push_back(insert(row, Texts(2, (row % 2 == 0 ? "" : "-") + text)));
  }
  rig.commit(edits);
  rig.run();
  CHECK(rig.sql("SELECT count(*) FROM @t WHERE n::text = same") == "2000");
}

TEST_CASE("column rules deal with NUL, and opt in to narrower types") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.options.settings.columns = {
      {{"APP.T.S", 3}, Nul::strip}, {{"APP.T.R", 3}, Nul::replace}, {{"APP.*.*", 3}, Nul::bytes, true}};
  rig.table("T", {"S VARCHAR2(9)", "R VARCHAR2(9)", "B VARCHAR2(9)", "AT TIMESTAMP(9)"});
  const Texts values{with_nul, with_nul, with_nul, "2024-01-01T00:00:00.999999999"};
  rig.commit({insert(1, values)});
  rig.run();
  CHECK(rig.rows() == "ab|a\uFFFDb|610062|2024-01-01 00:00:00.999999");
  rig.commit({remove(1, values)});
  rig.run();
  CHECK(rig.rows().empty());
}

TEST_CASE("an impossible value stops APPLY whatever the handlers, and is not shown") {
  ON_EACH_TARGET(rig);
  rig.handle(config::Handler::discard);
  rig.table("T", {"ID NUMBER(9)", "BORN DATE"});
  rig.commit({insert(1, {"1", null})});
  rig.commit({insert(2, {"2", "0x787c0d01010101"})});
  CHECK_THAT(rig.failure(),
             StartsWith("3:") && Contains("APP.T.BORN") && Contains("SCN 102") && !Contains("787c"));
  CHECK(rig.rows() == "1|NULL");
}

TEST_CASE("keys that differ in letter case or trailing blanks are different") {
  ON_EACH_TARGET(rig);
  rig.table("T", {"K VARCHAR2(9)", "N NUMBER(9)"});
  rig.commit({insert(1, {"bug", "1"}), insert(2, {"Bug", "2"}), insert(3, {"bug ", "3"})});
  rig.run();
  rig.commit({remove(1, {"bug"})});
  rig.run();
  CHECK(rig.rows() == "Bug|2;bug |3");
}

TEST_CASE("names are text, never SQL") {
  ON_EACH_TARGET(rig);
  const std::string owner = "O\"; DROP {0} %s";
  const std::string name = "T'.$1 ?2 Ü\\";
  rig.table(name, {"SELECT NUMBER(9)", "a\"{}b VARCHAR2(9)", "T NUMBER(9)", "VALUE NUMBER(9)"}, 1, owner);
  rig.commit({insert(1, {"1", "x", "1", "1"}), insert(2, {"2", "y", "2", "2"})});
  rig.run();
  rig.handle(config::Handler::overwrite);
  rig.commit({update(1, {"1", "x"}, {"2", "z"}), update(2, {"2", "drift"}, {"1", "w"})});
  rig.run();
  CHECK(rig.target.text(R"(SELECT "select", "a""{}b", t FROM )" + rig.target.table(owner, name) +
                        " ORDER BY 1") == "1|w|2;2|z|1");
}

TEST_CASE("schemas, tables and columns are renamed") {
  ON_EACH_TARGET(rig);
  rig.options.settings.renames = {
      {{"HR"}, {"APP"}}, {{"HR", "A"}, {"T"}}, {{"X", "B"}, {"APP", "U"}}, {{"HR", "A", "V"}, {"W"}}};
  rig.table("A", {"ID NUMBER(9)", "V NUMBER(9)"}, 1, "HR");
  rig.table("B", {"ID NUMBER(9)", "V NUMBER(9)"}, 1, "X");
  rig.commit({insert(1, {"1", "2"}), insert(1, {"3", "4"}).on(1)});
  rig.run();
  CHECK(rig.sql("SELECT w, v FROM @t, @u") == "2|4");
}

TEST_CASE("names that collide, and tables that do not match, are refused") {
  ON_EACH_TARGET(rig);
  SECTION("two tables") {
    rig.table("T", {"ID NUMBER"});
    rig.table("t", {"ID NUMBER"});
    CHECK_THAT(rig.failure(), StartsWith("2:") && Contains("would both be"));
  }
  SECTION("a table of redorep's own") {
    rig.table("PROGRESS", {"ID NUMBER"}, 1, "REDOREP");
    CHECK_THAT(rig.failure(), StartsWith("2:") && Contains("redorep's own"));
  }
  SECTION("two columns") {
    rig.table("T", {"ID NUMBER", "id NUMBER"});
    CHECK_THAT(rig.failure(), StartsWith("2:") && Contains("that name is taken"));
  }
  SECTION("a missing column") {
    rig.sql("CREATE TABLE @t (ID integer PRIMARY KEY)");
    rig.table("T", {"ID NUMBER", "V DATE"});
    CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("no column \"v\""));
  }
}

TEST_CASE("PostgreSQL refuses long names, and types that it would have to guess at") {
  Rig rig(Engine::postgres);
  SECTION("64 bytes") {
    rig.table("T", {std::string(61, 'C') + " TIMESTAMP(6) WITH TIME ZONE"}, 0);
    CHECK_THAT(rig.failure(), StartsWith("2:") && Contains("63 bytes"));
  }
  SECTION("a DATE has no zone") {
    rig.sql("CREATE TABLE @t (v timestamptz)");
    rig.table("T", {"V DATE"}, 0);
    CHECK_THAT(rig.failure(), StartsWith("5:") && Contains("make it timestamp(0)"));
  }
}

TEST_CASE("a bad URL is refused without showing its password") {
  const std::string url = GENERATE("db2://u:secret@h/d", "postgresql://u:a@secret@h/d",
                                   "postgresql://u:secret/a@h/d", "postgresql://u:secret%zz@h/d", "sqlite:");
  CHECK_THROWS_WITH(apply::Apply({.settings = {.target = url}}),
                    Contains("postgresql://USER") && !Contains("secret"));
}

}  // namespace
}  // namespace redorep::test
