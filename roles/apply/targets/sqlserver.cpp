// A session with SQL Server.
#include <array>

#include "common/base/text.hpp"
#include "roles/apply/targets/odbc.hpp"
#include "roles/apply/targets/odbc_types.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using Cause = Refusal::Cause;

// Without ANSI_WARNINGS, a value that is too long is cut silently.
constexpr const char* session_settings =
    "SET QUOTED_IDENTIFIER, ANSI_NULLS, ANSI_NULL_DFLT_ON, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, "
    "CONCAT_NULL_YIELDS_NULL ON; SET NOCOUNT, XACT_ABORT, NUMERIC_ROUNDABORT OFF; SET TEXTSIZE 2147483647; "
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCK_TIMEOUT 10000";

constexpr const char* columns_query = R"(
  SELECT c.name, CONCAT(t.name, CASE
      WHEN t.name IN ('nvarchar', 'varchar', 'varbinary') AND c.max_length = -1 THEN '(max)'
      WHEN t.name IN ('nvarchar', 'nchar') THEN CONCAT('(', c.max_length / 2, ')')
      WHEN t.name IN ('varchar', 'char', 'varbinary', 'binary') THEN CONCAT('(', c.max_length, ')')
      WHEN t.name IN ('decimal', 'numeric') THEN CONCAT('(', c.precision, ',', c.scale, ')')
      WHEN t.name IN ('datetime2', 'datetimeoffset', 'time') THEN CONCAT('(', c.scale, ')') END),
    IIF(c.is_computed = 1 OR c.generated_always_type <> 0 OR t.name = 'timestamp', 1, 0), IIF(c.is_nullable = 1, 0, 1),
    IIF(c.is_ansi_padded = 0 AND (t.name IN ('varchar', 'varbinary') AND c.max_length <> -1
                                  OR t.name IN ('char', 'binary') AND c.is_nullable = 1), 1, 0), 0, 0, NULL
  FROM sys.columns c CROSS APPLY (SELECT COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)) AS name) t
  WHERE c.object_id = OBJECT_ID($1, 'U') ORDER BY c.column_id)";

constexpr const char* uniques_query = R"(
  SELECT i.index_id, 1, COL_NAME(i.object_id, k.column_id), i.is_primary_key
  FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
  WHERE i.object_id = OBJECT_ID($1) AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0
    AND k.key_ordinal > 0 ORDER BY i.index_id, k.key_ordinal)";

// Each row is an index into `obstacles`, and a name.
constexpr const char* obstacles_query = R"(
  SELECT 0, name FROM sys.columns WHERE object_id = OBJECT_ID($1) AND is_identity = 1
  UNION ALL SELECT 1, name FROM sys.columns WHERE object_id = OBJECT_ID($1) AND is_masked = 1
    AND COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'UNMASK'), 0) = 0
  UNION ALL SELECT 2, name FROM sys.indexes WHERE object_id = OBJECT_ID($1) AND ignore_dup_key = 1 AND is_disabled = 0)";

// A parked row is copied by INSERT ... SELECT. That would store the mask, and pass over a duplicate.
constexpr std::array obstacles{
    "column {} of {} is an IDENTITY, which cannot be updated; make it a plain column",
    "column {} of {} is masked, so APPLY would read other values than it holds; grant its user UNMASK on the "
    "database",
    "index {} of {} has IGNORE_DUP_KEY, which drops rows without an error; make it again without that"};

// NOT FOR REPLICATION holds only for SQL Server's own replication agents.
constexpr const char* side_effects_query = R"(
  SELECT CONCAT('ALTER TABLE ', QUOTENAME(OBJECT_SCHEMA_NAME(id)), '.', QUOTENAME(OBJECT_NAME(id)), verb, QUOTENAME(name))
  FROM (SELECT parent_id, ' DISABLE TRIGGER ', name FROM sys.triggers WHERE parent_id = OBJECT_ID($1) AND is_disabled = 0
        UNION ALL SELECT parent_object_id, ' NOCHECK CONSTRAINT ', name FROM sys.foreign_keys
        WHERE OBJECT_ID($1) IN (parent_object_id, referenced_object_id) AND is_disabled = 0) found (id, verb, name))";

Verdict judge(const odbc::Failure& failure) {
  const int code = failure.code();
  // No handler may drop a change for these: the driver's own errors, a lost link, a killed session, no
  // memory, locks or space, corruption, a database or a filegroup that is read-only or away. A deadlock
  // (1205) has ended the transaction.
  if (failure.state().starts_with("08") || failure.state().starts_with("HYT") ||
      is_among(code, {0,    596,  602,  603,  605,  606,  608,  610,  615,   652,   667,   670,  671,  679,
                      701,  802,  823,  824,  829,  832,  845,  913,  921,   922,   923,   924,  926,  927,
                      942,  945,  952,  954,  955,  956,  976,  978,  983,   988,   1101,  1105, 1121, 1204,
                      1205, 3906, 3930, 6005, 8645, 8651, 9001, 9002, 40197, 40501, 40544, 40613})) {
    return {std::nullopt, true};
  }
  if (is_among(code, {2601, 2627})) return {Cause::collision};
  if (is_among(code, {1222})) return {Cause::lock, true};
  // Those of the parser, of names, of permissions, of constraints, of limits and of schema changes.
  return {Cause::database,
          is_among(code, {102,  156,  207,  208,  229,  262,  511,  515,  547,  1088, 1702,
                          1919, 1946, 2705, 2714, 2760, 4902, 4922, 5074, 8003, 8111, 15247})};
}

class SqlServerConnection final : public OdbcConnection {
 public:
  SqlServerConnection(Link link, const std::stop_token& stop)
      : OdbcConnection(sqlserver_dialect, sqlserver_flavour, std::move(link), stop) {
    OdbcConnection::execute(session_settings);
    require_unicode("SELECT CONVERT(varchar(64), CAST(CAST($1 AS nvarchar(16)) AS varbinary(32)), 2)",
                    "e9003dd800de2000", "use Microsoft's ODBC Driver 17 or later");
    try_nul("SELECT DATALENGTH($1) / 2");
    check_sqlserver_database(*this);
  }

  bool try_lock(u64 key) override {
    const std::string name = fmt::format("'redorep {:016x}'", key);
    execute(fmt::format("EXEC sp_getapplock {}, 'Exclusive', 'Session', 0", name));
    return query(fmt::format("SELECT APPLOCK_MODE('public', {}, 'Session')", name)).at(0)[0] == "Exclusive";
  }

  std::optional<Layout> describe(const TableName& name) override {
    return describe_in_sqlserver(*this, name);
  }

  /// The outer join makes every column take NULL.
  void create_staging(const Table& table) override {
    if (query("SELECT OBJECT_ID($1)", {"tempdb.." + table.staging_name}).at(0)[0]) return;
    execute(fmt::format(
        "SELECT TOP (0) CAST('' AS nvarchar(32)) COLLATE Latin1_General_100_BIN2 AS {0}, "
        "CAST(NULL AS int) AS {1}, {2} INTO {3} FROM (SELECT 1 AS {0}) o LEFT JOIN {4} t ON 1 = 0",
        rowid_column, moved_column, sql::join(sql::stored_columns(table), sql::quote), table.staging_name,
        table.sql_name));
    execute(fmt::format("CREATE UNIQUE CLUSTERED INDEX parked ON {} ({})", table.staging_name, rowid_column));
  }

 private:
  void mark(const std::string& savepoint, Duration lock_wait) override {
    execute(fmt::format("SET LOCK_TIMEOUT {}; SAVE TRANSACTION {}", lock_wait.count(), savepoint));
  }

  /// SAVE TRANSACTION does not begin an implicit transaction, but reading a table does.
  void open(Duration lock_wait, bool /*durable*/) override {
    execute(fmt::format("SET LOCK_TIMEOUT {}; SELECT TOP (1) 1 FROM sys.schemas", lock_wait.count()));
  }

  void return_to(const std::string& savepoint) override {
    // A rollback uses the savepoint up.
    execute(fmt::format("ROLLBACK TRANSACTION {0}; SAVE TRANSACTION {0}", savepoint));
  }
};

}  // namespace

const OdbcFlavour sqlserver_flavour{.name = "SQL Server", .judge = judge, .text = odbc::Input::national};

void check_sqlserver_database(Connection& connection) {
  const Row database =
      connection
          .query(
              "SELECT delayed_durability_desc, HAS_PERMS_BY_NAME(QUOTENAME(name), 'DATABASE', 'VIEW "
              "DEFINITION'), "
              "IIF(compatibility_level >= 130, 1, 0) FROM sys.databases WHERE name = DB_NAME()")
          .at(0);
  if (database[0] == "FORCED")
    fail(Status::target,
         "the target may lose commits; run: ALTER DATABASE CURRENT SET DELAYED_DURABILITY = ALLOWED");
  if (database[1] != "1")
    fail(Status::target,
         "APPLY's user cannot see all foreign keys; grant it VIEW DEFINITION on the database");
  if (database[2] != "1")
    fail(Status::target,
         "the target lacks OPENJSON; run: ALTER DATABASE CURRENT SET COMPATIBILITY_LEVEL = 130");
}

std::optional<Layout> describe_in_sqlserver(Connection& connection, const TableName& name) {
  const std::string table = connection.dialect().name_table(name);
  const std::vector<Row> columns = connection.query(columns_query, {table});
  if (columns.empty()) return std::nullopt;
  if (const std::vector<Row> found = connection.query(obstacles_query, {table}); !found.empty()) {
    throw Error(Status::target, fmt::format(fmt::runtime(obstacles.at(parse_number(*found[0][0]))),
                                            printable(sql::quote(*found[0][1])), printable(table)));
  }
  refuse_side_effects(table, connection.query(side_effects_query, {table}));
  return odbc_types::layout_from(columns, connection.query(uniques_query, {table}));
}

std::unique_ptr<Connection> connect_sqlserver(OdbcConnection::Link link, const std::stop_token& stop) {
  return std::make_unique<SqlServerConnection>(std::move(link), stop);
}

}  // namespace redorep::apply
