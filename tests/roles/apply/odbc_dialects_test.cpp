// Neither Oracle nor SQL Server can be had here, so these hold the text that they would be given.
#include <catch2/catch.hpp>

#include "roles/apply/mapping.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/odbc.hpp"
#include "roles/apply/targets/odbc_types.hpp"
#include "roles/apply/targets/sql.hpp"
#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

using apply::Dialect;
using apply::oracle_dialect;
using apply::sqlserver_dialect;
using Cause = apply::Refusal::Cause;

const std::string misfit = "(does not fit)";

apply::Table named(const Dialect& dialect, const Texts& columns, u16 key) {
  Script script;
  script.table("T", columns, key);
  return apply::named_table({}, dialect, plog::decode<plog::TableVersion>(script.frames.back()));
}

/// As if APPLY had created it.
std::shared_ptr<const apply::Table> created(const Dialect& dialect, const Texts& columns, u16 key) {
  const apply::Table table = named(dialect, columns, key);
  apply::Layout layout{.uniques = {{apply::key_names(table)}}};
  for (const apply::Field& field : apply::created_fields(dialect, table)) {
    const std::string type = dialect.declare(field).type;
    layout.columns.push_back({field.name, type.substr(0, type.find(" COLLATE"))});
  }
  return apply::bound_table(dialect, table, layout, false);
}

std::string sent_for(const apply::Field& field, const std::string& source, const std::string& value) try {
  Buffer sent;
  field.encode(field, stored_form(source, value), sent);
  return std::string(sent.view());
} catch (const apply::Refusal&) {
  return misfit;
}

/// What the catalog says of a column beyond its type.
struct Oddities {
  bool trims = false;
  bool folds = false;
  bool replaces_null = false;
  std::optional<std::string> most_bytes = std::nullopt;
};

apply::Field bound(const Dialect& dialect, const std::string& source, const std::string& target,
                   const Oddities& odd = {}) {
  const auto flag = [](bool is_set) { return std::string(is_set ? "1" : "0"); };
  const apply::Row column{
      "V", target, "0", "0", flag(odd.trims), flag(odd.folds), flag(odd.replaces_null), odd.most_bytes};
  apply::Field field = named(dialect, {"V " + source}, 0).fields[0];
  REQUIRE(dialect.bind(field, apply::odbc_types::layout_from({column}, {}).columns.at(0)));
  return field;
}

struct Case {
  std::string source;
  std::string target;
  std::string value;
  std::string sent;
};

void check(const Dialect& dialect, const std::vector<Case>& cases, bool is_created) {
  for (const Case& each : cases) {
    CAPTURE(each.source, each.target, each.value);
    apply::Field field = named(dialect, {"V " + each.source}, 0).fields[0];
    const std::string declared = dialect.declare(field).type;
    if (is_created) CHECK(declared.substr(0, declared.find(" COLLATE")) == each.target);
    REQUIRE(dialect.bind(field, {.declared = each.target}));
    CHECK(sent_for(field, each.source, each.value) == each.sent);
  }
}

/// The update of a row's last column, which is found by all of them.
std::string update_of(const Dialect& dialect, const Texts& columns, u16 key) {
  const auto table = created(dialect, columns, key);
  apply::Step step{.table = table.get(), .action = apply::Action::update, .set = {&table->fields.back()}};
  for (const apply::Field& field : table->fields) step.match.push_back(&field);
  return apply::sql::positional(apply::sql::write(dialect, step)).text;
}

/// Keeps what is executed. A query finds the `answers` for a word in it, or nothing.
class Recorder final : public apply::Connection {
 public:
  explicit Recorder(const Dialect& dialect) : Connection(dialect, 0) {}

  void execute(const std::string& sql) override { statements.push_back(sql); }
  void begin(Duration /*lock_wait*/, bool /*durable*/) override {}
  void savepoint(std::string_view /*name*/, Duration /*lock_wait*/) override {}
  void rollback() override {}
  bool try_lock(u64 /*key*/) override { return false; }
  std::optional<apply::Layout> describe(const apply::TableName& /*name*/) override { return {}; }
  void create(const apply::TableName& /*name*/, const std::string& /*sql*/) override {}
  void create_staging(const apply::Table& /*table*/) override {}
  void write_large(const apply::Step& /*step*/, std::vector<Bytes> /*values*/,
                   std::span<const apply::LargeValue> /*large*/) override {}

  Texts statements;
  std::map<std::string, std::vector<apply::Row>> answers;

 private:
  struct Canned final : apply::Statement {
    u64 run(apply::Values /*encoded*/, std::vector<apply::Row>* found) override {
      return run_with_text({}, found);
    }
    u64 run_with_text(const apply::Row& /*parameters*/, std::vector<apply::Row>* found) override {
      if (found != nullptr) *found = rows;
      return rows.size();
    }

    std::vector<apply::Row> rows;
  };

  std::unique_ptr<apply::Statement> compile(const std::string& sql) override {
    auto statement = std::make_unique<Canned>();
    for (const auto& [word, rows] : answers) {
      if (sql.find(word) != std::string::npos) statement->rows = rows;
    }
    return statement;
  }
};

/// The shared part of a connection, on PostgreSQL's driver.
class Bare final : public apply::OdbcConnection {
 public:
  explicit Bare(const std::string& target)
      : OdbcConnection(
            oracle_dialect, apply::oracle_flavour,
            std::make_unique<odbc::Connection>(target.substr(target.find(':') + 1), Status::target), {}) {}

  using OdbcConnection::require_unicode;
  using OdbcConnection::try_nul;

  bool try_lock(u64 /*key*/) override { return false; }
  std::optional<apply::Layout> describe(const apply::TableName& /*name*/) override { return {}; }
  void create_staging(const apply::Table& /*table*/) override {}

 private:
  void open(Duration /*lock_wait*/, bool /*durable*/) override {}
  void mark(const std::string& /*savepoint*/, Duration /*lock_wait*/) override {}
};

apply::Verdict verdict(const apply::OdbcFlavour& flavour, int code, const std::string& state = "HY000") {
  return flavour.judge(odbc::Failure(Status::target, "", state, code));
}

TEST_CASE("Oracle's created columns take their values exactly", "[odbc]") {
  check(oracle_dialect,
        {{"NUMBER", "number", "-0.000000000000000000000000000000000000000001",
          "-0.000000000000000000000000000000000000000001"},
         {"NUMBER(5,-2)", "number(5,-2)", "1234500", "1234500"},
         {"NUMBER(2,5)", "number(2,5)", "0.00012", "0.00012"},
         {"BINARY_FLOAT", "binary_float", "-Infinity", "-INF"},
         {"BINARY_DOUBLE", "binary_double", "NaN", "NaN"},
         {"VARCHAR2(4)", "varchar2(4 char)", "é ", "é "},
         {"RAW(2)", "raw(2)", "4142", "AB"},
         {"DATE", "date", "-0100-06-15T12:00:00", "-0100-06-15T12:00:00"},
         {"DATE", "date", "1582-10-10T00:00:00", misfit},
         {"TIMESTAMP(9)", "timestamp(9)", "1500-02-29T01:02:03.000000001", "1500-02-29T01:02:03.000000001"},
         {"TIMESTAMP(3) WITH TIME ZONE", "timestamp(3) with time zone", "2024-01-01T05:45:00.120000000+05:45",
          "2024-01-01T00:00:00.120000000 +05:45"},
         {"TIMESTAMP(0) WITH LOCAL TIME ZONE", "timestamp(0) with local time zone",
          "2024-01-01T02:00:00.000000000", "2024-01-01T00:00:00.000000000"},
         {"INTERVAL YEAR(9) TO MONTH", "interval year(9) to month", "-999999999-11", "-999999999-11"},
         {"INTERVAL DAY(2) TO SECOND(3)", "interval day(2) to second(3)", "-3 04:05:06.789000000",
          "-3 04:05:06.789000000"}},
        true);
}

TEST_CASE("a value that an existing Oracle column would alter is refused", "[odbc]") {
  check(oracle_dialect,
        {{"NUMBER", "number(4,2)", "1.234", misfit},
         {"NUMBER", "number(4,2)", "100", misfit},
         {"NUMBER", "float(5)", "120", "120"},
         {"NUMBER", "float(5)", "123", misfit},
         {"NUMBER", "binary_float", "16777217", misfit},
         {"VARCHAR2(9)", "varchar2(3)", "éé", misfit},
         {"VARCHAR2(9)", "char(3 char)", "éé", misfit},
         {"VARCHAR2(9)", "char(2 char)", "éé", "éé"},
         {"VARCHAR2(9)", "nvarchar2(1)", "😀", misfit},
         {"TIMESTAMP(9)", "date", "2024-01-01T00:00:00.500000000", misfit},
         {"INTERVAL DAY(2) TO SECOND(9)", "interval day(2) to second(3)", "-3 04:05:06.789100000", misfit}},
        false);
}

TEST_CASE("SQL Server's created columns take their values exactly", "[odbc]") {
  check(
      sqlserver_dialect,
      {{"NUMBER(9)", "int", "-999999999", "-999999999"},
       {"NUMBER(38)", "decimal(38,0)", std::string(38, '9'), std::string(38, '9')},
       {"NUMBER(2,5)", "decimal(5,5)", "0.00012", "0.00012"},
       {"NUMBER(38,-2)", "nvarchar(175)", "100", "100"},
       {"NUMBER", "nvarchar(175)", "-0." + std::string(129, '0') + "1", "-0." + std::string(129, '0') + "1"},
       {"BINARY_FLOAT", "real", "0.1", "0.10000000149011612"},
       {"BINARY_DOUBLE", "float", "NaN", misfit},
       {"VARCHAR2(4)", "nvarchar(4)", "😀", "😀"},
       {"DATE", "datetime2(0)", "0001-01-01T00:00:01", "0001-01-01T00:00:01.0000000"},
       {"DATE", "datetime2(0)", "-0001-01-01T00:00:00", misfit},
       {"DATE", "datetime2(0)", "1500-02-29T00:00:00", misfit},
       {"TIMESTAMP(9)", "nvarchar(100)", "2024-01-01T00:00:00.000000001", "2024-01-01T00:00:00.000000001"},
       {"TIMESTAMP(7) WITH TIME ZONE", "datetimeoffset(7)", "2024-01-01T05:45:00.123456700+05:45",
        "2024-01-01T00:00:00.1234567"}},
      true);
}

TEST_CASE("a value that an existing SQL Server column would alter is refused", "[odbc]") {
  check(sqlserver_dialect,
        {{"NUMBER", "tinyint", "255", "255"},
         {"NUMBER", "tinyint", "-1", misfit},
         {"NUMBER", "bit", "2", misfit},
         {"NUMBER", "smallint", "-32768", "-32768"},
         {"NUMBER", "smallint", "32768", misfit},
         {"NUMBER", "bigint", "1.5", misfit},
         {"VARCHAR2(9)", "varchar(max)", "é", misfit},
         {"RAW(9)", "binary(2)", "41", misfit},
         {"DATE", "date", "2024-01-01T00:00:01", misfit},
         {"TIMESTAMP(6)", "datetime2(3)", "2024-01-01T00:00:00.000100000", misfit}},
        false);
  apply::Field field = named(sqlserver_dialect, {"V DATE"}, 0).fields[0];
  CHECK(!sqlserver_dialect.bind(field, {.declared = "datetime"}));
}

TEST_CASE("the statements for Oracle", "[odbc]") {
  CHECK(update_of(oracle_dialect, {"ID NUMBER(9)", "V VARCHAR2(5)"}, 1) ==
        R"(UPDATE "app"."t" SET "v" = ? WHERE ("id" = TO_NUMBER(?) AND DECODE("v", ?, 1, 0) = 1))");
  CHECK(update_of(oracle_dialect, {"V DATE"}, 0) ==
        R"(UPDATE "app"."t" SET "v" = TO_DATE(?, 'SYYYY-MM-DD"T"HH24:MI:SS') WHERE )"
        R"((DECODE("v", TO_DATE(?, 'SYYYY-MM-DD"T"HH24:MI:SS'), 1, 0) = 1) AND ROWNUM = 1)");
  CHECK(apply::oracle_flavour.rewrite(R"(SELECT "it's é", 'a"b', "c" FROM t)") ==
        R"(SELECT "IT'S é", 'a"b', "C" FROM t)");
  CHECK_THROWS_WITH(oracle_dialect.check_name("a\"b"), Catch::Contains("rename it"));

  Recorder target(oracle_dialect);
  const apply::TableName table{"app", "t"};
  const apply::DdlDialect& ddl = apply::oracle_ddl;
  ddl.add_column(target, table, "v", "date");
  ddl.retype(target, table, "v", "timestamp(3)", "\"v\"");
  ddl.set_required(target, table, "v", true);
  ddl.drop_key(target, table);
  ddl.rename_table(target, table, {"app", "u"});
  CHECK(target.statements == Texts{R"(ALTER TABLE "app"."t" ADD ("v" date))",
                                   R"(ALTER TABLE "app"."t" MODIFY ("v" timestamp(3)))",
                                   R"(ALTER TABLE "app"."t" MODIFY ("v" NOT NULL))",
                                   R"(ALTER TABLE "app"."t" DROP PRIMARY KEY DROP INDEX)",
                                   R"(ALTER TABLE "app"."t" RENAME TO "u")"});
  CHECK_THROWS_WITH(ddl.rename_table(target, table, {"other", "t"}), Catch::Contains("another schema"));
  CHECK_THROWS_WITH(ddl.make_schema(target, table), Catch::Contains(R"(CREATE USER "APP" IDENTIFIED BY)"));
}

TEST_CASE("the statements for SQL Server", "[odbc]") {
  CHECK(
      apply::create_statement(
          sqlserver_dialect,
          named(sqlserver_dialect, {"ID VARCHAR2(5)", "V TIMESTAMP(3) WITH TIME ZONE"}, 1)) ==
      R"(CREATE TABLE "app"."t" ("id" nvarchar(5) COLLATE Latin1_General_100_BIN2 NOT NULL, "v" datetimeoffset(3), )"
      R"("v_tz" nvarchar(100) COLLATE Latin1_General_100_BIN2, PRIMARY KEY ("id")))");
  CHECK(update_of(sqlserver_dialect, {"V NUMBER(5,2)"}, 0) ==
        R"(UPDATE TOP (1) "app"."t" SET "v" = CAST(? AS decimal(5,2)) WHERE )"
        R"((EXISTS (SELECT "v" INTERSECT SELECT CAST(? AS decimal(5,2)))))");
  CHECK(
      update_of(sqlserver_dialect, {"ID VARCHAR2(5)"}, 1) ==
      R"(UPDATE "app"."t" SET "id" = ? WHERE ("id" = ? AND EXISTS (SELECT CAST(CAST("id" AS nvarchar(max)) AS )"
      R"(varbinary(max)) + 0x01 INTERSECT SELECT CAST(CAST(? AS nvarchar(max)) AS varbinary(max)) + 0x01)))");

  CHECK_NOTHROW(sqlserver_dialect.check_name(std::string(127, 'a') + "é"));
  CHECK_THROWS_WITH(sqlserver_dialect.check_name(std::string(127, 'a') + "😀"), Catch::Contains("rename it"));

  Recorder target(sqlserver_dialect);
  const apply::TableName table{"app", "it's"};
  apply::sqlserver_ddl.add_column(target, table, "v", "int");
  apply::sqlserver_ddl.rename_column(target, table, "v", "w'");
  apply::sqlserver_ddl.rename_table(target, table, {"o'x", "u"});
  CHECK(target.statements == Texts{R"(ALTER TABLE "app"."it's" ADD "v" int)",
                                   R"(EXEC sp_rename N'"app"."it''s"."v"', N'w''', 'COLUMN')",
                                   R"(EXEC sp_rename N'"app"."it''s"', N'u', 'OBJECT')",
                                   R"(IF SCHEMA_ID(N'o''x') IS NULL EXEC(N'CREATE SCHEMA "o''x"'))",
                                   R"(ALTER SCHEMA "o'x" TRANSFER "app"."u")"});
}

TEST_CASE("an outage is no conflict, and a message that may quote a row is not shown", "[odbc]") {
  const auto& oracle = apply::oracle_flavour;
  const auto& sqlserver = apply::sqlserver_flavour;
  for (const int code : {1647, 1653, 3113, 16000, 25402, 25408, 30036}) CHECK(!verdict(oracle, code).cause);
  for (const int code : {652, 667, 845, 942, 952, 1105, 1205, 3906, 9002})
    CHECK(!verdict(sqlserver, code).cause);
  CHECK(!verdict(sqlserver, 104, "08S01").cause);
  CHECK(!oracle.judge(odbc::Failure(Status::target, "", "HY000", 604, {1653})).cause);
  CHECK(oracle.judge(odbc::Failure(Status::target, "", "HY000", 604, {20001})).cause == Cause::database);
  CHECK(verdict(oracle, 1).cause == Cause::collision);
  CHECK(verdict(oracle, 54).cause == Cause::lock);
  CHECK(verdict(sqlserver, 2627).cause == Cause::collision);
  CHECK(verdict(sqlserver, 1222).cause == Cause::lock);
  for (const int code : {1, 1438, 1722, 20001}) CHECK(!verdict(oracle, code).may_be_shown);
  for (const int code : {245, 2601, 2627, 2628, 50000}) CHECK(!verdict(sqlserver, code).may_be_shown);
}

TEST_CASE("a name that is not ASCII reaches the driver whole", "[odbc]") {
  const Rig rig(Engine::odbc);
  const auto connection = apply::connect(rig.options.settings.target, {});
  connection->execute(R"(CREATE TEMP TABLE names AS SELECT 7 AS "aé€😀")");
  CHECK(connection->query(R"(SELECT "aé€😀" FROM names)").at(0).at(0) == "7");
  CHECK(connection
            ->query("SELECT encode(convert_to(attname, 'UTF8'), 'hex') FROM pg_attribute "
                    "WHERE attrelid = 'names'::regclass AND attnum = 1")
            .at(0)
            .at(0) == "61c3a9e282acf09f9880");
}

TEST_CASE("a column that would trim a value, or make it NULL, refuses it", "[odbc]") {
  const apply::Field text = bound(sqlserver_dialect, "VARCHAR2(9)", "varchar(9)", {.trims = true});
  CHECK(sent_for(text, "VARCHAR2(9)", "a ") == misfit);
  CHECK(sent_for(text, "VARCHAR2(9)", " a") == " a");
  CHECK(sent_for(bound(sqlserver_dialect, "VARCHAR2(9)", "varchar(9)"), "VARCHAR2(9)", "a ") == "a ");
  const apply::Field bytes = bound(sqlserver_dialect, "RAW(9)", "varbinary(9)", {.trims = true});
  CHECK(sent_for(bytes, "RAW(9)", "4100") == misfit);
  CHECK(sent_for(bytes, "RAW(9)", "4120") == "A ");

  CHECK(sent_for(bound(oracle_dialect, "CLOB", "VARCHAR2(9)"), "CLOB", "") == misfit);
  CHECK(sent_for(bound(oracle_dialect, "BLOB", "RAW(9)"), "BLOB", "") == misfit);
  CHECK(sent_for(bound(oracle_dialect, "CLOB", "CLOB"), "CLOB", "").empty());
  CHECK(sent_for(bound(sqlserver_dialect, "CLOB", "nvarchar(9)"), "CLOB", "").empty());

  const apply::Field wide = bound(oracle_dialect, "CLOB", "VARCHAR2(4000 char)", {.most_bytes = "4000"});
  CHECK(sent_for(wide, "CLOB", std::string(3998, 'a') + "é").size() == 4000);
  CHECK(sent_for(wide, "CLOB", std::string(3999, 'a') + "é") == misfit);
  CHECK(
      sent_for(bound(oracle_dialect, "CLOB", "CLOB", {.most_bytes = "4000"}), "CLOB", std::string(4001, 'a'))
          .size() == 4001);
}

TEST_CASE("NULL is refused for a column that is DEFAULT ON NULL", "[odbc]") {
  const apply::Field field = bound(oracle_dialect, "VARCHAR2(9)", "VARCHAR2(9)", {.replaces_null = true});
  const apply::sql::Operands operands = apply::sql::parameters(oracle_dialect, {&field}, {});
  const std::string& parameter = operands.set.at(0);
  const Rig rig(Engine::odbc);
  const auto connection = apply::connect(rig.options.settings.target, {});
  const std::string select = fmt::format("SELECT ({})::text", parameter);
  CHECK(connection->query(select, {"a"}).at(0).at(0) == "a");
  CHECK_THROWS_WITH(connection->query(select, {std::nullopt}), Catch::Contains("DEFAULT ON NULL"));
  // An old value that is NULL is compared as usual.
  const std::string plain = apply::sql::parameters(oracle_dialect, {}, {&field}).match.at(0);
  CHECK(!connection->query(fmt::format("SELECT ({})::text", plain), {std::nullopt}).at(0).at(0));
}

TEST_CASE("Oracle compares a time's zone, a text's bytes, and LOBs of one kind", "[odbc]") {
  const auto same = [](const apply::Field& field) { return oracle_dialect.same(field, "c", "v"); };
  const apply::Field zoned =
      bound(oracle_dialect, "TIMESTAMP(0) WITH TIME ZONE", "TIMESTAMP(0) WITH TIME ZONE");
  CHECK(same(zoned) == "(DECODE(c, v, 1, 0) = 1 AND DECODE(TO_CHAR(c, 'TZR'), TO_CHAR(v, 'TZR'), 1, 0) = 1)");
  const apply::Field folded = bound(oracle_dialect, "VARCHAR2(9)", "VARCHAR2(9)", {.folds = true});
  CHECK(same(folded) == "DECODE(c COLLATE BINARY, v, 1, 0) = 1");
  CHECK((zoned.loose && folded.loose));
  CHECK(same(bound(oracle_dialect, "VARCHAR2(9)", "NCLOB")) ==
        "(c IS NULL AND v IS NULL OR DBMS_LOB.COMPARE(c, TO_NCLOB(v)) = 0)");
  CHECK_THAT(same(bound(oracle_dialect, "VARCHAR2(9)", "CLOB")), Catch::Contains("TO_CLOB(v)"));
  CHECK_THAT(same(bound(oracle_dialect, "RAW(9)", "BLOB")), Catch::Contains("TO_BLOB(v)"));
}

TEST_CASE("a SQL Server table that would alter or drop a parked row is refused", "[odbc]") {
  const auto describe = [](const std::vector<apply::Row>& obstacles) {
    Recorder target(sqlserver_dialect);
    target.answers = {{"is_ansi_padded", {{"v", "int", "0", "0", "0", "0", "0", std::nullopt}}},
                      {"is_masked", obstacles}};
    return apply::describe_in_sqlserver(target, {"app", "t"});
  };
  CHECK(describe({}).value().columns.at(0).declared == "int");
  CHECK_THROWS_WITH(describe({{"0", "v"}}), Catch::Contains(R"(column "v" of "app"."t" is an IDENTITY)"));
  CHECK_THROWS_WITH(describe({{"1", "v"}}), Catch::Contains("UNMASK"));
  CHECK_THROWS_WITH(describe({{"2", "pk"}}),
                    Catch::Contains(R"(index "pk" of "app"."t" has IGNORE_DUP_KEY)"));
}

TEST_CASE("a SQL Server database that is unfit is refused at once", "[odbc]") {
  const auto check_database = [](const apply::Row& settings) {
    Recorder target(sqlserver_dialect);
    target.answers["sys.databases"] = {settings};
    apply::check_sqlserver_database(target);
  };
  CHECK_NOTHROW(check_database({"ALLOWED", "1", "1"}));
  CHECK_THROWS_WITH(check_database({"FORCED", "1", "1"}), Catch::Contains("DELAYED_DURABILITY"));
  CHECK_THROWS_WITH(check_database({"DISABLED", "0", "1"}), Catch::Contains("VIEW DEFINITION"));
  CHECK_THROWS_WITH(check_database({"DISABLED", "1", "0"}), Catch::Contains("COMPATIBILITY_LEVEL"));
}

TEST_CASE("a driver that trims text, or ends it at U+0000, is found out", "[odbc]") {
  const Rig rig(Engine::odbc);
  Bare connection(rig.options.settings.target);
  CHECK_NOTHROW(connection.require_unicode("SELECT length($1::text)", "3", ""));
  CHECK_THROWS_WITH(connection.require_unicode("SELECT length(rtrim($1::text))", "3", ""),
                    Catch::Contains("unaltered"));

  const apply::Row with_nul{std::string{'a', '\0'}};
  const std::string as_text = "SELECT length($1::text)";
  connection.try_nul(as_text);
  CHECK_THROWS_WITH(connection.query(as_text, with_nul), Catch::Contains("U+0000"));
  CHECK(connection.query(as_text, {"a"}).at(0).at(0) == "1");
  CHECK(connection
            .query(fmt::format("SELECT length(({})::bytea)", apply::marker(1, odbc::Input::binary)), with_nul)
            .at(0)
            .at(0) == "2");
}

TEST_CASE("an INTEGER keeps its type on Oracle, and so its longest values", "[odbc]") {
  apply::Field field = named(oracle_dialect, {"V NUMBER"}, 0).fields[0];
  const std::string large = "1" + std::string(50, '0');
  REQUIRE(oracle_dialect.bind(field, {.declared = "number(*,0)"}));
  CHECK(sent_for(field, "NUMBER", "1.5") == misfit);
  CHECK(sent_for(field, "NUMBER", large) == misfit);
  field.source.scale = 0;
  CHECK(oracle_dialect.declare(field).type == "number(*,0)");
  REQUIRE(oracle_dialect.bind(field, {.declared = "number(*,0)"}));
  CHECK(sent_for(field, "NUMBER", large) == large);
  // As 0.1.0 has created it.
  REQUIRE(oracle_dialect.bind(field, {.declared = "number(38,0)"}));
  CHECK(sent_for(field, "NUMBER", "7") == "7");
  CHECK(sent_for(field, "NUMBER", large) == misfit);
}

TEST_CASE("Oracle prints times and intervals itself", "[odbc]") {
  const auto printed = [](const std::string& type) {
    return apply::oracle_printed(bound(oracle_dialect, type, type), "c");
  };
  CHECK(printed("NUMBER") == "c");
  CHECK(printed("DATE") == R"(LTRIM(TO_CHAR(c, 'SYYYY-MM-DD"T"HH24:MI:SS')))");
  CHECK(printed("TIMESTAMP(3) WITH TIME ZONE") ==
        R"(LTRIM(TO_CHAR(c, 'SYYYY-MM-DD"T"HH24:MI:SS.FF9TZH:TZM')))");
  CHECK_THAT(printed("TIMESTAMP(3) WITH LOCAL TIME ZONE"), Catch::Contains("SYS_EXTRACT_UTC(c)"));
  CHECK(printed("INTERVAL DAY(2) TO SECOND(3)") == "TO_CHAR(c)");
}

}  // namespace
}  // namespace redorep::test
