// Schema changes on PostgreSQL.
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/postgres.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

void make_schema(Connection& connection, const TableName& table) {
  // IF NOT EXISTS is not safe against another APPLY doing the same, hence the lock. And for a schema
  // that does exist, it still asks for the right to create one.
  connection.execute("SELECT pg_advisory_xact_lock(hashtext('redorep'), 0)");
  if (connection.query("SELECT 1 FROM pg_namespace WHERE nspname = $1", {table.schema}).empty())
    connection.execute("CREATE SCHEMA " + sql::quote(table.schema));
}

void rename_table(Connection& connection, const TableName& from, const TableName& to) {
  if (from.table != to.table) alter_table(connection, from, "RENAME TO " + sql::quote(to.table));
  if (from.schema == to.schema) return;
  make_schema(connection, to);
  alter_table(connection, {from.schema, to.table}, "SET SCHEMA " + sql::quote(to.schema));
}

void truncate(Connection& connection, const TableName& table) {
  const std::string name = postgres_dialect.name_table(table);
  // TRUNCATE heeds foreign keys even in the replica role.
  const bool referenced =
      !connection.query("SELECT 1 FROM pg_constraint WHERE confrelid = to_regclass($1)", {name}).empty();
  connection.execute((referenced ? "DELETE FROM " : "TRUNCATE ") + name);
}

Layout::Column column_of(Connection& connection, const std::string& type) {
  connection.execute(fmt::format("CREATE TEMP TABLE redorep_probe (c {})", type));
  Layout::Column column = connection.describe({"pg_temp", "redorep_probe"}).value().columns.at(0);
  connection.execute("DROP TABLE pg_temp.redorep_probe");
  return column;
}

std::optional<std::string> constant(Connection& connection, const Field& field, Bytes encoded) {
  std::vector<Row> found;
  connection.prepare(fmt::format("SELECT quote_literal({})", connection.dialect().parameter(1, field)))
      .run({&encoded, 1}, &found);
  return found.at(0).at(0);
}

// The text forms of docs/values.md, for a fraction that has outgrown PostgreSQL's own types.

std::string timestamp_text(const std::string& time) {
  return fmt::format(
      R"(CASE WHEN {0} < '0001-01-01' THEN '-' ELSE '' END || to_char({0}, 'YYYY-MM-DD"T"HH24:MI:SS.US"000"'))",
      time);
}

std::string interval_text(const std::string& span, std::string_view unit, std::string_view rest) {
  return fmt::format(
      "CASE WHEN {0} < '0' THEN '-' ELSE '+' END || abs(extract({1} FROM {0})) || "
      "to_char(greatest({0}, -{0}), '{2}')",
      span, unit, rest);
}

/// The server takes some names of regions for abbreviations, and has offsets with seconds in older times.
std::string wall_clock(const std::string& instant, const std::string& zone) {
  return fmt::format(
      "(CASE WHEN {1} ~ '^[+-]' THEN {0} AT TIME ZONE CAST({1} AS interval) "
      "WHEN {1} = 'UTC' OR {1} LIKE '%/%' AND {0} >= '1973-01-01' THEN {0} AT TIME ZONE {1} END)",
      instant, zone);
}

std::string instant_text(const Conversion& conversion) {
  const oracle::ColumnType& type = conversion.from.source;
  if (type.code == TypeCode::timestamp_local_zone) {
    const bool plain = type.time_zone.find_first_of("'\\") == std::string::npos;
    const std::string zone = fmt::format("CAST('{}' AS text)", type.time_zone);
    return plain ? timestamp_text(wall_clock(conversion.value, zone)) : "NULL";
  }
  const std::string local = wall_clock(conversion.value, conversion.zone);
  return fmt::format(
      "{0} || CASE WHEN {1} < '0' THEN '-' ELSE '+' END || to_char(greatest({1}, -{1}), 'HH24:MI') || "
      "CASE WHEN {2} ~ '^[+-]' THEN '' ELSE ' ' || {2} END",
      timestamp_text(local), fmt::format("({} - ({} AT TIME ZONE 'UTC'))", local, conversion.value),
      conversion.zone);
}

std::string convert(const Conversion& conversion) {
  const auto is_text = [](u32 type) {
    return type == oid::text || type == oid::varchar || type == oid::bpchar;
  };
  const u32 from = conversion.from_column.type;
  const u32 to = conversion.to_column.type;
  if (is_text(from)) return is_text(to) ? convert_text(conversion) : "NULL";
  if (!is_text(to)) return conversion.value;
  if (from == oid::timestamp) return timestamp_text(conversion.value);
  if (from == oid::timestamptz) return instant_text(conversion);
  if (from != oid::interval) return "NULL";
  return conversion.from.source.code == TypeCode::interval_months
             ? interval_text(conversion.value, "year", "-MM")
             : interval_text(conversion.value, "day", R"( HH24:MI:SS.US"000")");
}

void retype(Connection& connection, const TableName& table, const std::string& column,
            const std::string& type, const std::string& expression) {
  // USING does not convert the default.
  const std::string name = sql::quote(column);
  alter_table(connection, table,
              fmt::format("{}ALTER {} TYPE {} USING {}",
                          expression == name ? "" : fmt::format("ALTER {} DROP DEFAULT, ", name), name, type,
                          expression));
}

void set_required(Connection& connection, const TableName& table, const std::string& column, bool required) {
  alter_table(connection, table,
              fmt::format("ALTER {} {} NOT NULL", sql::quote(column), required ? "SET" : "DROP"));
}

void drop_key(Connection& connection, const TableName& table) {
  for (const Row& key : connection.query(
           "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'p'",
           {postgres_dialect.name_table(table)})) {
    alter_table(connection, table, "DROP CONSTRAINT " + sql::quote(*key[0]));
  }
}

}  // namespace

const DdlDialect postgres_ddl{
    .make_schema = make_schema,
    .rename_table = rename_table,
    .truncate = truncate,
    .column_of = column_of,
    .constant = constant,
    .convert = convert,
    .retype = retype,
    .set_required = set_required,
    .drop_key = drop_key,
};

}  // namespace redorep::apply
