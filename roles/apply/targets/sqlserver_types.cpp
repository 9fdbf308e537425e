// SQL Server's dialect, type mapping and schema changes. A failed conversion there ends the whole
// transaction, so the encoders let no value through that could cause one.
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/odbc.hpp"
#include "roles/apply/targets/odbc_types.hpp"
#include "roles/apply/targets/qualified_name.hpp"

namespace redorep::apply {
namespace {

using odbc::Input;
using odbc_types::literal;
using odbc_types::most_digits;
using odbc_types::Store;
using odbc_types::store_of;
using odbc_types::Type;
using oracle::TypeCode;

constexpr int finest_fraction = 7;
constexpr std::string_view binary_collation = " COLLATE Latin1_General_100_BIN2";

constexpr std::array types{
    Type{"nvarchar", Store::utf16_units},
    Type{"nvarchar max", Store::utf16_units},
    Type{"nchar", Store::utf16_units, true},
    Type{"varchar", Store::ascii},
    Type{"varchar max", Store::ascii},
    Type{"char", Store::ascii, true},
    Type{"varbinary", Store::bytes},
    Type{"varbinary max", Store::bytes},
    Type{"binary", Store::bytes, true},
    Type{"decimal", Store::decimal},
    Type{"numeric", Store::decimal},
    Type{"bit", Store::integer, false, 1},
    Type{"tinyint", Store::integer, false, 8},
    Type{"smallint", Store::integer, false, 15},
    Type{"int", Store::integer, false, 31},
    Type{"bigint", Store::integer, false, 63},
    Type{"real", Store::float4},
    Type{"float", Store::float8},
    Type{"date", Store::date},
    Type{"datetime2", Store::timestamp},
    Type{"datetimeoffset", Store::instant},
};

void as_float(const Field& field, Bytes stored, Buffer& out) {
  const double value = odbc_types::float_of(field, stored);
  const bool is_normal =
      store_of(field) == Store::float4 ? std::isnormal(static_cast<float>(value)) : std::isnormal(value);
  if (value != 0 && !is_normal) misfit("SQL Server has no NaN, no infinity and no subnormal number");
  out.append(fmt::to_string(value));
}

void as_time(const Field& field, Bytes stored, Buffer& out) {
  const oracle::DateTime time = odbc_types::time_of(field, stored);
  if (time.year < 1 || time.year > 9999) misfit("SQL Server's years are 1 to 9999");
  if (!gregorian_day(time)) misfit("only the Julian calendar has that day");
  append_timestamp(out, time);
  out.resize(out.size() - (9 - finest_fraction));
}

std::optional<Declaration> bind(Field& field, const Layout::Column& column) {
  if (!odbc_types::bind(types, field, column)) return std::nullopt;
  const Store store = store_of(field);
  if (store == Store::float4 || store == Store::float8) field.encode = as_float;
  if (store >= Store::date) field.encode = as_time;
  // `=` pads the shorter value, in every collation.
  field.loose = store <= Store::bytes;
  return Declaration{column.declared,
                     store == Store::instant && field.source.code == TypeCode::timestamp_with_zone};
}

std::string text_type(u32 length) {
  return fmt::format("nvarchar({}){}", length != 0 && length <= 4000 ? std::to_string(length) : "max",
                     binary_collation);
}

std::string number_type(const oracle::ColumnType& type) {
  // The sign, a point, and a NUMBER's most digits with their zeros.
  constexpr u32 longest_text = 175;
  const std::optional<int> whole = whole_digits(type);
  if (whole && *whole <= 18) return *whole <= 9 ? "int" : "bigint";
  if (!type.precision || !type.scale) return text_type(longest_text);
  const int digits = whole.value_or(std::max(*type.precision, *type.scale));
  return digits > most_digits ? text_type(longest_text)
                              : fmt::format("decimal({},{})", digits, std::max(*type.scale, 0));
}

Declaration declare(const Field& field) {
  constexpr u32 longest_time = 100;
  const oracle::ColumnType& type = field.source;
  const int digits = std::min(type.scale.value_or(9), field.native ? finest_fraction : 9);
  if (field.zone) return {text_type(longest_time)};
  switch (type.code) {
    case TypeCode::number: return {number_type(type)};
    case TypeCode::boolean: return {"bit"};
    case TypeCode::binary_float: return {"real"};
    case TypeCode::binary_double: return {"float"};
    case TypeCode::date: return {"datetime2(0)"};
    case TypeCode::timestamp:
    case TypeCode::timestamp_with_zone:
    case TypeCode::timestamp_local_zone:
      if (digits > finest_fraction) return {text_type(longest_time)};
      return {
          fmt::format("{}({})", type.code == TypeCode::timestamp ? "datetime2" : "datetimeoffset", digits),
          type.code == TypeCode::timestamp_with_zone};
    case TypeCode::interval_months:
    case TypeCode::interval_seconds:
    case TypeCode::rowid: return {text_type(longest_time)};
    case TypeCode::varchar:
    case TypeCode::fixed_char: return {text_type(type.length)};
    default:
      if (!is_binary(type.code)) return {text_type(0)};
      const bool is_short = type.code == TypeCode::raw && type.length != 0 && type.length <= 8000;
      return {is_short ? fmt::format("varbinary({})", type.length) : "varbinary(max)"};
  }
}

std::string parameter(std::size_t number, const Field& field) {
  std::string text = marker(number, Input::national);
  const auto cast = [&](std::string_view type) { return fmt::format("CAST({} AS {})", text, type); };
  switch (store_of(field)) {
    case Store::bytes: return marker(number, Input::varbinary);
    // Otherwise the column would be converted, and its index not used.
    case Store::ascii: return cast(field.precision ? "varchar(8000)" : "varchar(max)");
    case Store::decimal: return cast(fmt::format("decimal({},{})", *field.precision, *field.scale));
    case Store::integer: return cast("bigint");
    case Store::float4: return "CAST(" + cast("float") + " AS real)";
    case Store::float8: return cast("float");
    case Store::date: return "CAST(" + cast("datetime2(7)") + " AS date)";
    case Store::timestamp: return cast("datetime2(7)");
    case Store::instant: return cast("datetimeoffset(7)");
    default: return text;
  }
}

/// As bytes, which no collation folds. The last byte keeps a comparison from padding the shorter with zeros.
std::string exactly(const Field& field, const std::string& value) {
  if (store_of(field) > Store::bytes) return value;
  const std::string text =
      store_of(field) == Store::bytes ? value : fmt::format("CAST({} AS nvarchar(max))", value);
  return fmt::format("CAST({} AS varbinary(max)) + 0x01", text);
}

void check_name(std::string_view name) {
  if (name.empty() || odbc_types::size_in(Store::utf16_units, name) > 128 ||
      name.find('\0') != std::string_view::npos || name.ends_with(' ')) {
    fail(Status::usage,
         "SQL Server cannot have the name '{}', as its names are 1 to 128 characters, and end in no blank; "
         "rename it",
         printable(name));
  }
}

constexpr auto name_table = qualified_name<check_name>;

void make_schema(Connection& connection, const TableName& table) {
  connection.execute(fmt::format("IF SCHEMA_ID(N{}) IS NULL EXEC(N{})", literal(table.schema),
                                 literal("CREATE SCHEMA " + sql::quote(table.schema))));
}

void rename(Connection& connection, const std::string& from, const std::string& to, std::string_view kind) {
  connection.execute(fmt::format("EXEC sp_rename N{}, N{}, '{}'", literal(from), literal(to), kind));
}

void rename_table(Connection& connection, const TableName& from, const TableName& to) {
  if (from.table != to.table) rename(connection, name_table(from), to.table, "OBJECT");
  if (from.schema == to.schema) return;
  make_schema(connection, to);
  connection.execute(
      fmt::format("ALTER SCHEMA {} TRANSFER {}", sql::quote(to.schema), name_table({from.schema, to.table})));
}

/// ALTER COLUMN resets whichever of the type, the collation and NOT NULL it is not given.
void alter_column(Connection& connection, const TableName& table, const std::string& column,
                  const std::optional<std::string>& type, std::optional<bool> required) {
  const Row now = connection
                      .query(
                          "SELECT name, collation_name, is_nullable FROM sys.columns "
                          "WHERE object_id = OBJECT_ID($1) AND LOWER(name) = LOWER($2)",
                          {name_table(table), column})
                      .at(0);
  const std::string declared = type ? *type
                                    : connection.describe(table).value().find(*now[0])->declared +
                                          (now[1] ? " COLLATE " + *now[1] : "");
  alter_table(connection, table,
              fmt::format("ALTER COLUMN {} {} {}", sql::quote(*now[0]), declared,
                          required.value_or(now[2] == "0") ? "NOT NULL" : "NULL"));
}

void require_and_add_key(Connection& connection, const TableName& table,
                         const std::vector<std::string>& columns) {
  for (const std::string& column : columns) alter_column(connection, table, column, {}, true);
  add_key(connection, table, columns);
}

void drop_key(Connection& connection, const TableName& table) {
  for (const Row& key : connection.query(
           "SELECT name FROM sys.key_constraints WHERE parent_object_id = OBJECT_ID($1) AND type = 'PK'",
           {name_table(table)})) {
    alter_table(connection, table, "DROP CONSTRAINT " + sql::quote(*key[0]));
  }
}

}  // namespace

const DdlDialect sqlserver_ddl{
    .make_schema = make_schema,
    .rename_table = rename_table,
    // TRUNCATE TABLE fails even for a foreign key that is switched off.
    .truncate =
        [](Connection& connection, const TableName& table) {
          connection.execute(fmt::format(
              "IF EXISTS (SELECT 1 FROM sys.foreign_keys WHERE referenced_object_id = OBJECT_ID(N{1})) "
              "DELETE FROM {0} ELSE TRUNCATE TABLE {0}",
              name_table(table), literal(name_table(table))));
        },
    .column_of =
        [](Connection&, const std::string& type) {
          return Layout::Column{.declared = type.substr(0, type.find(binary_collation))};
        },
    // A DEFAULT is a constraint there, which would be in the way of DROP COLUMN.
    .constant = odbc_types::no_constant,
    .convert = odbc_types::convert_among<types>,
    .retype = [](Connection& connection, const TableName& table, const std::string& column,
                 const std::string& type,
                 const std::string&) { alter_column(connection, table, column, type, {}); },
    .set_required = [](Connection& connection, const TableName& table, const std::string& column,
                       bool required) { alter_column(connection, table, column, {}, required); },
    .drop_key = drop_key,
    .add_column =
        [](Connection& connection, const TableName& table, const std::string& column,
           const std::string& definition) {
          alter_table(connection, table, fmt::format("ADD {} {}", sql::quote(column), definition));
        },
    .rename_column =
        [](Connection& connection, const TableName& table, const std::string& from, const std::string& to) {
          rename(connection, name_table(table) + "." + sql::quote(from), to, "COLUMN");
        },
    .add_key = require_and_add_key,
};

const Dialect sqlserver_dialect{
    .name_table = name_table,
    .check_name = check_name,
    .declare = declare,
    .bind = bind,
    .parameter = parameter,
    // INTERSECT takes two NULLs for equal, and needs each parameter only once: a statement may have 2,100.
    .same =
        [](const Field& field, const std::string& column, const std::string& value) {
          return fmt::format("EXISTS (SELECT {} INTERSECT SELECT {})", exactly(field, column),
                             exactly(field, value));
        },
    .ddl = &sqlserver_ddl,
    .largest_value = 1'000'000'000,  // As UTF-16, text may double.
    .single_writer = true,
    .ignores_case = true,
    .create_table = "CREATE TABLE {0} ({1})",
    .first_rows = "SELECT TOP ({1}) {0}",
    .any_one = "{1}",
    .top_one = "TOP (1) ",
    .lob_identity = exactly,
    .json_elements = "(SELECT value COLLATE Latin1_General_100_BIN2 AS value FROM OPENJSON($1))",
    .staging_name = "#redorep_parked_{}",
    .text = {.declared = "nvarchar(max)"},
    .short_text = "nvarchar({}) COLLATE Latin1_General_100_BIN2",
};

}  // namespace redorep::apply
