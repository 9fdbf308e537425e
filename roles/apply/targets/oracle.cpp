// A session with Oracle.
#include <array>
#include <charconv>
#include <random>

#include "common/base/text.hpp"
#include "common/odbc/oracle_errors.hpp"
#include "roles/apply/targets/odbc.hpp"
#include "roles/apply/targets/odbc_types.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using Cause = Refusal::Cause;
using odbc_types::literal;

constexpr const char* session_settings =
    "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_CALENDAR = 'GREGORIAN' NLS_SORT = BINARY "
    "NLS_COMP = BINARY NLS_NCHAR_CONV_EXCP = TRUE TIME_ZONE = '+00:00' COMMIT_WAIT = WAIT";

/// A MINE on this database can leave these out by their name.
constexpr const char* name_transaction = "SET TRANSACTION NAME 'REDOREP APPLY'";

constexpr const char* columns_query = R"(
  SELECT column_name, data_type || CASE
      WHEN data_type IN ('VARCHAR2', 'CHAR') THEN '(' || char_length || DECODE(char_used, 'C', ' char') || ')'
      WHEN data_type IN ('NVARCHAR2', 'NCHAR') THEN '(' || char_length || ')'
      WHEN data_type = 'RAW' THEN '(' || data_length || ')'
      WHEN data_type = 'FLOAT' THEN '(' || data_precision || ')'
      WHEN data_type = 'NUMBER' AND data_scale IS NOT NULL THEN '(' || NVL(TO_CHAR(data_precision), '*') || ',' || data_scale || ')'
    END, DECODE(virtual_column, 'YES', 1, 0), DECODE(nullable, 'N', 1, 0), 0,
    CASE WHEN collation NOT IN ('USING_NLS_COMP', 'BINARY') THEN 1 ELSE 0 END, DECODE(default_on_null, 'YES', 1, 0),
    data_length
  FROM all_tab_cols WHERE owner = $1 AND table_name = $2 AND user_generated = 'YES' ORDER BY internal_column_id)";

// Constraints, and the unique indexes that have none.
constexpr const char* uniques_query = R"(
  SELECT 'C' || c.constraint_name, DECODE(c.deferrable, 'DEFERRABLE', 0, 1), k.column_name,
         DECODE(c.constraint_type, 'P', 1, 0), k.position
  FROM all_constraints c JOIN all_cons_columns k ON k.owner = c.owner AND k.constraint_name = c.constraint_name
  WHERE c.owner = $1 AND c.table_name = $2 AND c.constraint_type IN ('P', 'U') AND c.status = 'ENABLED'
    AND c.validated = 'VALIDATED'
  UNION ALL
  SELECT 'I' || i.owner || '.' || i.index_name, 1, k.column_name, 0, k.column_position
  FROM all_indexes i JOIN all_ind_columns k ON k.index_owner = i.owner AND k.index_name = i.index_name
  WHERE i.table_owner = $1 AND i.table_name = $2 AND i.uniqueness = 'UNIQUE' AND i.index_type = 'NORMAL'
  ORDER BY 1, 5)";

// The ALL_ views would hide a child table that this user may not read, though its cascade would still run.
constexpr const char* side_effects_query = R"(
  SELECT 'ALTER TRIGGER "' || owner || '"."' || trigger_name || '" DISABLE'
  FROM dba_triggers WHERE table_owner = $1 AND table_name = $2 AND status = 'ENABLED'
  UNION ALL
  SELECT 'ALTER TABLE "' || c.owner || '"."' || c.table_name || '" DISABLE CONSTRAINT "' || c.constraint_name || '"'
  FROM dba_constraints c JOIN dba_constraints p ON p.owner = c.r_owner AND p.constraint_name = c.r_constraint_name
  WHERE c.constraint_type = 'R' AND c.status = 'ENABLED'
    AND (c.owner = $1 AND c.table_name = $2 OR p.owner = $1 AND p.table_name = $2))";

/// No handler may drop a change for these: the driver's own errors, internal ones, no space, quota, undo or
/// memory, corruption, a stuck archiver, a file that is offline or read-only, a closed wallet, a standby, and
/// a failover, after which the session has neither its settings nor its lock.
bool is_of_the_instance(int code) {
  return (code >= 1650 && code <= 1659) || (code >= 1680 && code <= 1694) ||
         (code >= 25400 && code <= 25425) ||
         is_among(code, {0,    257,  372,  376,  600,  603,   1000,  1114,  1115,  1116,
                         1157, 1536, 1542, 1552, 1555, 1578,  1628,  1631,  1632,  1647,
                         4030, 4031, 4036, 7445, 8177, 16000, 25153, 28365, 30032, 30036});
}

Verdict judge(const odbc::Failure& failure) {
  const int code = failure.code();
  if (odbc::is_outage(failure) || is_of_the_instance(code))
    return {std::nullopt, !is_among(code, {600, 7445})};
  // ORA-00604 says only that one of Oracle's own statements has failed.
  if (code == 604 && std::ranges::any_of(failure.causes(), is_of_the_instance)) return {std::nullopt, true};
  // From 23ai on, ORA-00001 may quote the row, and ORA-01438 quotes the value.
  if (code == 1) return {Cause::collision};
  if (is_among(code, {51, 54, 60, 4020, 4021, 30006})) return {Cause::lock, true};
  // Those of the parser, of privileges, of constraints, of limits and of schema changes.
  return {Cause::database, (code >= 900 && code <= 999) || (code >= 2260 && code <= 2299) ||
                               is_among(code, {1031, 1400, 1407, 1439, 1440, 1441, 1450, 1461, 1792, 1950,
                                               2437, 6550, 12899, 22858, 22859, 24816, 30082, 32795})};
}

/// The engine's names are in lower case, and Oracle's own are in capitals.
std::string with_names_in_capitals(std::string sql) {
  char open_quote = 0;
  for (char& c : sql) {
    if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    } else if (open_quote == '"' && c >= 'a' && c <= 'z') {
      c = static_cast<char>(c - 'a' + 'A');
    }
  }
  return sql;
}

/// Its $1 is a JSON array without commas in its elements. A parameter has no more than 4,000 bytes there.
class InSlices final : public Statement {
 public:
  explicit InSlices(std::unique_ptr<Statement> statement) : statement_(std::move(statement)) {}

  u64 run(Values encoded, std::vector<Row>* found) override {
    constexpr std::size_t slice = 3900;
    u64 count = 0;
    for (Bytes rest = encoded[0].substr(1); !rest.empty();) {
      const std::size_t end = std::min(rest.find(',', slice), rest.size() - 1);
      count += statement_->run_with_text({fmt::format("[{}]", rest.substr(0, end))}, found);
      rest.remove_prefix(end + 1);
    }
    return count;
  }

  u64 run_with_text(const Row& parameters, std::vector<Row>* found) override {
    const Bytes array = parameters.at(0).value();
    return run({&array, 1}, found);
  }

 private:
  std::unique_ptr<Statement> statement_;
};

/// Oracle's temporary tables are shared by all sessions, so each APPLY has names of its own for them.
struct OwnDialect {
  void name_staging(u64 owner) {
    staging_prefix = fmt::format("PARKED_{:016X}_", owner);
    staging_name = R"("redorep".")" + staging_prefix + R"({}")";
    own_dialect.staging_name = staging_name;
  }

  Dialect own_dialect = oracle_dialect;
  std::string staging_prefix;
  std::string staging_name;
};

class OracleConnection final : private OwnDialect, public OdbcConnection {
 public:
  OracleConnection(Link link, const std::stop_token& stop)
      : OdbcConnection(own_dialect, oracle_flavour, std::move(link), stop) {
    name_staging(std::random_device()());
    OdbcConnection::execute(session_settings);
    // As UTF-16, since bytes pass as they are when the client and the database have the same wrong set.
    require_unicode(
        "SELECT REPLACE(ASCIISTR($1), CHR(92)) || '.' FROM dual", "00e9d83dde00 .",
        "the database's character set must be AL32UTF8, and the driver must keep trailing blanks");
    try_nul("SELECT LENGTH($1) FROM dual");
  }

  void execute(const std::string& sql) override {
    OdbcConnection::execute(sql);
    const auto begins = [&](const char* words) { return sql.starts_with(words); };
    // A schema change has committed, and the next transaction needs its name too.
    if (in_transaction() &&
        std::ranges::any_of(std::array{"CREATE", "ALTER TABLE", "DROP", "TRUNCATE"}, begins))
      OdbcConnection::execute(name_transaction);
  }

  bool try_lock(u64 key) override {
    try {
      execute(
          fmt::format("BEGIN IF DBMS_LOCK.REQUEST({}, DBMS_LOCK.X_MODE, 0, FALSE) NOT IN (0, 4) THEN "
                      "RAISE TIMEOUT_ON_RESOURCE; END IF; END;",
                      key % (u64{1} << 30)));
    } catch (const Refusal& refusal) {
      if (refusal.cause == Cause::lock) return false;
      fail(Status::target, "{}; APPLY's user needs EXECUTE on SYS.DBMS_LOCK", refusal.what());
    }
    name_staging(key);
    for (const Row& left :
         query("SELECT table_name FROM all_tables WHERE owner = 'REDOREP' AND temporary = 'Y' "
               "AND INSTR(table_name, $1) = 1",
               {staging_prefix})) {
      execute("DROP TABLE redorep." + sql::quote(*left[0]));
    }
    return true;
  }

  std::optional<Layout> describe(const TableName& name) override {
    const Row table{to_upper(name.schema), to_upper(name.table)};
    const std::vector<Row> columns = query(columns_query, table);
    if (columns.empty()) return std::nullopt;
    const std::string sql_name = to_upper(dialect().name_table(name));
    for (const Row& column : columns) {
      if (*column[0] == to_upper(*column[0])) continue;
      fail(Status::target, "column {} of {} has small letters in its name; rename it to capitals",
           printable(sql::quote(*column[0])), printable(sql_name));
    }
    try {
      refuse_side_effects(sql_name, query(side_effects_query, table));
    } catch (const Refusal& refusal) {
      fail(Status::target, "{}; APPLY's user needs SELECT on DBA_TRIGGERS and DBA_CONSTRAINTS",
           refusal.what());
    }
    return odbc_types::layout_from(columns, query(uniques_query, table));
  }

  /// In a transaction of its own, since it commits. ORA-00955 says that the table exists.
  void create_staging(const Table& table) override {
    const std::string columns = sql::join(sql::stored_columns(table), [&](const std::string& column) {
      return sql::quote(column) + " " + table.layout.find(column)->declared;
    });
    const std::string create = fmt::format(
        "CREATE GLOBAL TEMPORARY TABLE {} ({} varchar2(32) PRIMARY KEY, {} number(1), {}) ON COMMIT DELETE "
        "ROWS",
        table.staging_name, rowid_column, moved_column, columns);
    execute(
        fmt::format("DECLARE PRAGMA AUTONOMOUS_TRANSACTION; BEGIN EXECUTE IMMEDIATE {}; "
                    "EXCEPTION WHEN OTHERS THEN IF SQLCODE <> -955 THEN RAISE; END IF; END;",
                    literal(with_names_in_capitals(create))));
  }

 private:
  void mark(const std::string& savepoint, Duration /*lock_wait*/) override {
    execute("SAVEPOINT " + savepoint);
  }

  /// Only schema changes can be given a limit for their wait.
  void open(Duration lock_wait, bool /*durable*/) override {
    const auto seconds = std::min<i64>(std::chrono::ceil<std::chrono::seconds>(lock_wait).count(), 1'000'000);
    if (std::exchange(ddl_wait_, seconds) != seconds)
      execute(fmt::format("ALTER SESSION SET DDL_LOCK_TIMEOUT = {}", seconds));
    execute(name_transaction);
  }

  std::unique_ptr<Statement> compile(const std::string& sql) override {
    constexpr std::string_view limited = "SELECT /*+ FIRST_ROWS(";
    u64 most_rows = ~u64{0};
    if (sql.starts_with(limited))
      std::from_chars(sql.data() + limited.size(), sql.data() + sql.size(), most_rows);
    std::unique_ptr<Statement> statement = compile_limited(sql, most_rows);
    if (sql.find(dialect().json_elements) == std::string::npos) return statement;
    return std::make_unique<InSlices>(std::move(statement));
  }

  i64 ddl_wait_ = -1;
};

}  // namespace

const OdbcFlavour oracle_flavour{.name = "Oracle",
                                 .judge = judge,
                                 .rewrite = with_names_in_capitals,
                                 .empty_clob = "EMPTY_CLOB()",
                                 .empty_blob = "EMPTY_BLOB()"};

std::unique_ptr<Connection> connect_oracle(OdbcConnection::Link link, const std::stop_token& stop) {
  return std::make_unique<OracleConnection>(std::move(link), stop);
}

}  // namespace redorep::apply
