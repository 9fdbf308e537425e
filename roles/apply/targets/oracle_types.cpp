// Oracle's dialect, type mapping and schema changes.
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
using odbc_types::Quirk;
using odbc_types::Store;
using odbc_types::store_of;
using odbc_types::Type;
using oracle::TypeCode;

constexpr std::array types{
    Type{"varchar2", Store::utf8_bytes},
    Type{"varchar2 char", Store::characters},
    Type{"nvarchar2", Store::utf16_units},
    Type{"char", Store::utf8_bytes, true},
    Type{"char char", Store::characters, true},
    Type{"nchar", Store::utf16_units, true},
    Type{"clob", Store::clob},
    Type{"nclob", Store::clob},
    Type{"raw", Store::bytes},
    Type{"blob", Store::blob},
    Type{"number", Store::decimal},
    Type{"float", Store::decimal},
    Type{"binary_float", Store::float4},
    Type{"binary_double", Store::float8},
    Type{"date", Store::seconds},
    Type{"timestamp", Store::timestamp},
    Type{"timestamp with local time zone", Store::instant},
    Type{"timestamp with time zone", Store::zoned},
    Type{"interval year to month", Store::months},
    Type{"interval day to second", Store::days},
};

void as_float(const Field& field, Bytes stored, Buffer& out) {
  const double value = odbc_types::float_of(field, stored);
  out.append(std::isnan(value) ? "NaN" : to_upper(fmt::to_string(value)));
}

/// A `Store::zoned` has UTC, a blank and the zone.
void as_time(const Field& field, Bytes stored, Buffer& out) {
  const oracle::DateTime time = odbc_types::time_of(field, stored);
  if (time.year == 1582 && time.month == 10 && time.day > 4 && time.day < 15)
    misfit("Oracle would turn that day into 15 October 1582");
  store_of(field) == Store::seconds ? append_date(out, time) : append_timestamp(out, time);
  if (store_of(field) != Store::zoned) return;
  const oracle::ZonedTime zoned = oracle::decode_zoned_time(stored);
  out.push_back(' ');
  if (!zoned.region) return oracle::append_offset(out, zoned.offset_minutes);
  if (name_of(*zoned.region).empty()) misfit("its time zone region is not known");
  out.append(name_of(*zoned.region));
}

/// Oracle itself refuses too many years or days.
void as_interval(const Field& field, Bytes stored, Buffer& out) {
  if (store_of(field) == Store::months) return append_text_form(field, stored, out);
  oracle::SecondInterval span = oracle::decode_second_interval(stored);
  const auto kept = kept_fraction(field, field.scale.value_or(0), std::abs(span.nanoseconds));
  span.nanoseconds = span.nanoseconds < 0 ? -kept : kept;
  append_interval(out, span);
}

std::optional<Declaration> bind(Field& field, const Layout::Column& column) {
  // The staging table's key is no CLOB.
  if (!odbc_types::bind(types, field,
                        field.name == rowid_column ? Layout::Column{.declared = "varchar2"} : column))
    return std::nullopt;
  const Store store = store_of(field);
  if (store != Store::clob && store != Store::blob) add(field, Quirk::lacks_empty);
  if (column.declared == "nclob") add(field, Quirk::national);
  // `=` looks only at the instant of a time with a zone.
  field.loose = has(field, Quirk::folds) || store == Store::zoned;
  // INTEGER is NUMBER(*,0), and has values of more than 38 digits. The source's own type holds them.
  if (column.declared.starts_with("number(*") && !field.source.precision && field.source.scale == field.scale)
    field.precision.reset();
  // FLOAT's precision counts bits.
  if (column.declared.starts_with("float"))
    field.precision = (field.precision.value_or(126) * 30'103 + 99'999) / 100'000;
  if (store == Store::float4 || store == Store::float8) field.encode = as_float;
  if (store >= Store::date) field.encode = store >= Store::months ? as_interval : as_time;
  return Declaration{column.declared};
}

Declaration declare(const Field& field) {
  const oracle::ColumnType& type = field.source;
  const int digits = type.scale.value_or(9);
  if (field.zone) return {"varchar2(64 char)"};
  switch (type.code) {
    case TypeCode::number:
      if (!type.scale) return {"number"};
      return {
          fmt::format("number({},{})", type.precision ? std::to_string(*type.precision) : "*", *type.scale)};
    case TypeCode::boolean: return {"number(1,0)"};
    case TypeCode::binary_float: return {"binary_float"};
    case TypeCode::binary_double: return {"binary_double"};
    case TypeCode::date: return {"date"};
    case TypeCode::timestamp: return {fmt::format("timestamp({})", digits)};
    case TypeCode::timestamp_with_zone: return {fmt::format("timestamp({}) with time zone", digits)};
    case TypeCode::timestamp_local_zone: return {fmt::format("timestamp({}) with local time zone", digits)};
    case TypeCode::interval_months:
      return {fmt::format("interval year({}) to month", type.precision.value_or(9))};
    case TypeCode::interval_seconds:
      return {fmt::format("interval day({}) to second({})", type.precision.value_or(9), digits)};
    case TypeCode::raw: return {fmt::format("raw({})", type.length != 0 ? type.length : 2000)};
    case TypeCode::rowid: return {"varchar2(18 char)"};
    case TypeCode::universal_rowid: return {"varchar2(4000 char)"};
    // A length in bytes is enough for as many characters. CHAR arrives with its padding.
    case TypeCode::varchar:
    case TypeCode::fixed_char:
      return {fmt::format("varchar2({} char)", type.length != 0 ? type.length : 4000)};
    default: return {is_binary(type.code) ? "blob" : "clob"};
  }
}

template <bool IsWritten>
std::string parameter(std::size_t number, const Field& field) {
  const auto as = [&](Input type) {
    return marker(number, type, IsWritten && has(field, Quirk::replaces_null));
  };
  std::string text = as(Input::text);
  const auto timestamp = [](const std::string& value) {
    return fmt::format(R"(TO_TIMESTAMP({}, 'SYYYY-MM-DD"T"HH24:MI:SS.FF9'))", value);
  };
  const auto word = [&](int which) { return fmt::format("REGEXP_SUBSTR({}, '[^ ]+', 1, {})", text, which); };
  switch (store_of(field)) {
    case Store::clob: return as(Input::clob);
    case Store::bytes: return as(Input::binary);
    case Store::blob: return as(Input::blob);
    case Store::decimal: return "TO_NUMBER(" + text + ")";
    case Store::float4: return "TO_BINARY_FLOAT(" + text + ")";
    case Store::float8: return "TO_BINARY_DOUBLE(" + text + ")";
    case Store::seconds: return fmt::format(R"(TO_DATE({}, 'SYYYY-MM-DD"T"HH24:MI:SS'))", text);
    case Store::timestamp: return timestamp(text);
    case Store::instant: return fmt::format("FROM_TZ({}, '+00:00')", timestamp(text));
    // From UTC, since a local time in a region can be ambiguous.
    case Store::zoned:
      return fmt::format("(FROM_TZ({}, '+00:00') AT TIME ZONE NVL({}, '+00:00'))", timestamp(word(1)),
                         word(2));
    case Store::months: return "TO_YMINTERVAL(" + text + ")";
    case Store::days: return "TO_DSINTERVAL(" + text + ")";
    default: return text;
  }
}

std::string same(const Field& field, const std::string& column, const std::string& value) {
  // DECODE takes two NULLs for equal, and pads nothing.
  const auto equal = [](const std::string& a, const std::string& b) {
    return fmt::format("DECODE({}, {}, 1, 0) = 1", a, b);
  };
  const auto zone = [](const std::string& time) { return fmt::format("TO_CHAR({}, 'TZR')", time); };
  // DBMS_LOB takes only two LOBs of one kind.
  const auto equal_lob = [&](std::string_view kind) {
    return fmt::format("({0} IS NULL AND {1} IS NULL OR DBMS_LOB.COMPARE({0}, TO_{2}({1})) = 0)", column,
                       value, kind);
  };
  switch (store_of(field)) {
    case Store::clob: return equal_lob(has(field, Quirk::national) ? "NCLOB" : "CLOB");
    case Store::blob: return equal_lob("BLOB");
    case Store::zoned:
      return fmt::format("({} AND {})", equal(column, value), equal(zone(column), zone(value)));
    default: return equal(has(field, Quirk::folds) ? column + " COLLATE BINARY" : column, value);
  }
}

void check_name(std::string_view name) {
  if (name.empty() || name.size() > 128 ||
      name.find_first_of(std::string_view("\"\0", 2)) != std::string_view::npos) {
    fail(Status::usage,
         "Oracle cannot have the name '{}', as its names are 1 to 128 bytes, with no \"; rename it",
         printable(name));
  }
}

constexpr auto name_table = qualified_name<check_name>;

void make_schema(Connection& connection, const TableName& table) {
  const std::string user = to_upper(table.schema);
  if (!connection.query("SELECT 1 FROM all_users WHERE username = $1", {user}).empty()) return;
  fail(Status::target,
       "the target has no schema {0}; with a password for the dots, run: CREATE USER {0} IDENTIFIED BY "
       "\"...\" ACCOUNT LOCK QUOTA UNLIMITED ON users",
       printable(sql::quote(user)));
}

void rename_table(Connection& connection, const TableName& from, const TableName& to) {
  if (from.schema != to.schema)
    throw Refusal(Refusal::Cause::database, "Oracle cannot move a table to another schema");
  alter_table(connection, from, "RENAME TO " + sql::quote(to.table));
}

void drop_key(Connection& connection, const TableName& table) {
  alter_table(connection, table, "DROP PRIMARY KEY DROP INDEX");
}

void alter_column(Connection& connection, const TableName& table, std::string_view verb,
                  const std::string& column, std::string_view how) {
  alter_table(connection, table, fmt::format("{} ({} {})", verb, sql::quote(column), how));
}

}  // namespace

std::string oracle_printed(const Field& field, const std::string& value) {
  const auto time = [](const std::string& of, std::string_view rest) {
    return fmt::format(R"(LTRIM(TO_CHAR({}, 'SYYYY-MM-DD"T"HH24:MI:SS{}')))", of, rest);
  };
  switch (store_of(field)) {
    case Store::seconds: return time(value, "");
    case Store::timestamp: return time(value, ".FF9");
    case Store::instant: return time("SYS_EXTRACT_UTC(" + value + ")", ".FF9");
    case Store::zoned: return time(value, ".FF9TZH:TZM");
    case Store::months:
    case Store::days: return "TO_CHAR(" + value + ")";
    default: return value;
  }
}

const DdlDialect oracle_ddl{
    .make_schema = make_schema,
    .rename_table = rename_table,
    .truncate = [](Connection& connection,
                   const TableName& table) { connection.execute("TRUNCATE TABLE " + name_table(table)); },
    .column_of = [](Connection&, const std::string& type) { return Layout::Column{.declared = type}; },
    .constant = odbc_types::no_constant,
    .convert = odbc_types::convert_among<types>,
    .retype = [](Connection& connection, const TableName& table, const std::string& column,
                 const std::string& type,
                 const std::string&) { alter_column(connection, table, "MODIFY", column, type); },
    .set_required =
        [](Connection& connection, const TableName& table, const std::string& column, bool required) {
          alter_column(connection, table, "MODIFY", column, required ? "NOT NULL" : "NULL");
        },
    .drop_key = drop_key,
    .add_column =
        [](Connection& connection, const TableName& table, const std::string& column,
           const std::string& definition) { alter_column(connection, table, "ADD", column, definition); },
};

const Dialect oracle_dialect{
    .name_table = name_table,
    .check_name = check_name,
    .declare = declare,
    .bind = bind,
    .parameter = parameter<false>,
    .written_parameter = parameter<true>,
    .same = same,
    .printed = oracle_printed,
    .ddl = &oracle_ddl,
    .largest_value = 2'000'000'000,
    .single_writer = true,
    .ignores_case = true,
    .commits_ddl = true,
    .from_nothing = " FROM dual",
    .create_table = "CREATE TABLE {0} ({1})",
    // FETCH FIRST fails for a list that has an expression twice, so the connection stops fetching instead.
    .first_rows = "SELECT /*+ FIRST_ROWS({1}) */ {0}",
    .any_one = "{1} AND ROWNUM = 1",
    // LOBs cannot be compared, so two are never taken for equal.
    .lob_identity =
        [](const Field&, const std::string& column) {
          return fmt::format("CASE WHEN {} IS NOT NULL THEN ROWIDTOCHAR(ROWID) END", column);
        },
    .json_elements = "JSON_TABLE($1, '$[*]' COLUMNS (value VARCHAR2(32) PATH '$'))",
    .staging_name = R"("redorep"."parked_{}")",
    .empties_staging = true,
    .text = {.declared = "clob"},
    .short_text = "varchar2({} char)",
    .big_integer = "number(20,0)",
};

}  // namespace redorep::apply
