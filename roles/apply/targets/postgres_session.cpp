// What a session with PostgreSQL needs, whether through libpq or through ODBC.
#include <algorithm>

#include "common/base/text.hpp"
#include "roles/apply/targets/postgres.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

// Every statement looks rows up by key, so the planner is left no other way: its statistics may date from
// when a table was empty. The rest makes the session independent of the server's and the user's defaults.
constexpr const char* session_settings = R"(
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
  SET jit = off; SET plan_cache_mode = force_generic_plan; SET max_parallel_workers_per_gather = 0;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET lock_timeout = '10s';
  SET default_transaction_isolation = 'read committed'; SET client_min_messages = error;
  SET TimeZone = UTC; SET DateStyle = ISO; SET extra_float_digits = 1;
  SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
  SELECT set_config(name, CASE name WHEN 'client_connection_check_interval' THEN '500' ELSE '0' END, false)
  FROM pg_settings WHERE name IN ('client_connection_check_interval', 'idle_session_timeout', 'transaction_timeout');
  SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off')";

// For a table and its partitions: whether any trigger, foreign key or rule fires in the ordinary role,
// and whether any does in the replica role. Deferrable keys have triggers too, which do no harm.
constexpr const char* triggers_query = R"(
  WITH RECURSIVE family(id) AS (
    SELECT $1::oid UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = id
  ), modes(mode) AS (
    SELECT tgenabled FROM family JOIN pg_trigger ON tgrelid = id WHERE tgfoid <> 'unique_key_recheck'::regproc
    UNION SELECT ev_enabled FROM family JOIN pg_rewrite ON ev_class = id
  )
  SELECT 'O' IN (TABLE modes), 'R' IN (TABLE modes) OR 'A' IN (TABLE modes), (SELECT count(*) > 1 FROM family))";

constexpr const char* columns_query = R"(
  SELECT attname, format_type(atttypid, atttypmod), CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END,
         CASE typtype WHEN 'd' THEN typtypmod ELSE atttypmod END, attgenerated <> '', attnotnull
  FROM pg_attribute, LATERAL (SELECT * FROM pg_type WHERE oid = atttypid OFFSET 0) AS type
  WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

constexpr const char* uniques_query = R"(
  SELECT indexrelid, indimmediate, (SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = number),
         indisprimary
  FROM pg_index, unnest(indkey[0:indnkeyatts - 1]) AS number
  WHERE indrelid = $1::oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL ORDER BY 1)";

/// The ODBC driver gives 1.
bool is_true(const std::optional<std::string>& text) {
  return text == "t" || text == "1";
}

}  // namespace

std::optional<Refusal::Cause> postgres_cause(std::string_view state) {
  // No handler may drop a change for these: shutdown, read-only, a full disk, I/O, corruption.
  if (is_among(state, {"08", "25", "40001", "53", "57", "58", "XX"})) return std::nullopt;
  if (is_among(state, {"23505", "23P01"})) return Refusal::Cause::collision;
  return is_among(state, {"55P03", "40P01"}) ? Refusal::Cause::lock : Refusal::Cause::database;
}

bool is_harmless_in_postgres(std::string_view state) {
  return is_among(state,
                  {"08", "0A", "23", "25", "28", "2B", "3D", "3F", "40", "42", "53", "54", "55", "57", "58"});
}

bool start_postgres_session(Connection& connection) {
  connection.execute(session_settings);
  try {
    // Even if no table needs it yet: a foreign key may be added while this session lasts.
    connection.execute("SET session_replication_role = replica");
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

std::string postgres_transaction_settings(Duration lock_wait, bool durable) {
  return fmt::format("SET LOCAL lock_timeout = {}{}", lock_wait.count(),
                     durable ? "" : "; SET LOCAL synchronous_commit = off");
}

bool try_postgres_lock(Connection& connection, u64 key) {
  return is_true(connection.query("SELECT pg_try_advisory_lock($1::int8)",
                                  {std::to_string(static_cast<i64>(key))})[0][0]);
}

std::optional<Layout> describe_in_postgres(Connection& connection, const TableName& name, bool replica) {
  const std::string sql_name = connection.dialect().name_table(name);
  const Row table = connection.query("SELECT to_regclass($1)::oid", {sql_name})[0];
  if (!table[0]) return std::nullopt;
  const Row triggers = connection.query(triggers_query, table)[0];
  if (is_true(triggers[0]) && !replica) {
    fail(Status::target,
         "{} has triggers, foreign keys or rules, which must not fire a second time; as a superuser, run: "
         "GRANT SET ON PARAMETER session_replication_role TO {}",
         printable(sql_name), printable(sql::quote(*connection.query("SELECT current_user")[0][0])));
  }
  Layout layout{.fires_triggers = is_true(triggers[1]), .partitioned = is_true(triggers[2])};
  for (const Row& row : connection.query(columns_query, table)) {
    layout.columns.push_back({*row[0], *row[1], static_cast<u32>(std::stoul(*row[2])), std::stoi(*row[3]),
                              is_true(row[4]), is_true(row[5])});
  }
  std::optional<std::string> index;
  for (const Row& row : connection.query(uniques_query, table)) {
    if (std::exchange(index, row[0]) != row[0]) layout.uniques.push_back({.enforced = is_true(row[1])});
    layout.uniques.back().columns.push_back(*row[2]);
    if (is_true(row[3])) layout.key.push_back(*row[2]);
  }
  return layout;
}

}  // namespace redorep::apply
