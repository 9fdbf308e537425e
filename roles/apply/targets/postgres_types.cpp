// PostgreSQL's dialect and type mapping. The server rounds, cuts and pads silently to fit a type's
// modifier, so each encoder checks that first.
#include <algorithm>
#include <limits>

#include "common/base/text.hpp"
#include "roles/apply/targets/comparison.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/postgres.hpp"
#include "roles/apply/targets/qualified_name.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;
using Nul = config::ColumnRule::Nul;

constexpr int finest_fraction = 6;
constexpr i64 microseconds_per_second = 1'000'000;

template <std::signed_integral T>
void put(Buffer& out, i64 value) {
  if (value < std::numeric_limits<T>::min() || value > std::numeric_limits<T>::max())
    misfit("it is out of range");
  out.put(static_cast<std::make_unsigned_t<T>>(value), std::endian::big);
}

i64 whole_number(const Field& field, Bytes stored) {
  if (field.source.code == TypeCode::boolean) return oracle::decode_boolean(stored) ? 1 : 0;
  const std::optional<i64> value = to_int64(oracle::decode_number(stored));
  if (!value) misfit("it has a fraction, or is out of range");
  return *value;
}

template <typename T>
void as_integer(const Field& field, Bytes stored, Buffer& out) {
  put<T>(out, whole_number(field, stored));
}

void as_boolean(const Field& field, Bytes stored, Buffer& out) {
  const i64 value = whole_number(field, stored);
  if (value != 0 && value != 1) misfit("it is neither 0 nor 1");
  out.push_back(static_cast<char>(value));
}

/// The count of digits, the weight of the first, the sign, the scale to show, then digits of base 10,000.
void as_numeric(const Field& field, Bytes stored, Buffer& out) {
  const oracle::Number number = oracle::decode_number(stored);
  const int size = number.size;
  const int scale = fraction_digits(number);
  if (field.precision && !fits(number, *field.precision, *field.scale))
    misfit("it has more digits than the column");
  // With an even exponent, the first digit of base 100 is the lower half of one of base 10,000.
  const int first = number.exponent % 2 == 0 ? -1 : 0;
  const int count = size == 0 ? 0 : (size - first + 1) / 2;
  const int sign = number.infinite ? (number.negative ? 0xf000 : 0xd000) : (number.negative ? 0x4000 : 0);
  char* at = out.extend(2 * (4 + static_cast<std::size_t>(count)));
  const auto write = [&](int value) {
    store(std::exchange(at, at + 2), static_cast<u16>(value), std::endian::big);
  };
  for (const int value : {count, number.exponent >> 1, sign, std::max(scale, 0)}) write(value);
  const auto digit = [&](int i) { return i >= 0 && i < size ? number.digits[i] : 0; };
  for (int i = 0; i < count; ++i) write(digit(first + 2 * i) * 100 + digit(first + 2 * i + 1));
}

template <typename Float, typename Bits>
void as_float(const Field& field, Bytes stored, Buffer& out) {
  out.put(std::bit_cast<Bits>(exact_float<Float>(field, stored)), std::endian::big);
}

void drop_nul(Nul policy, Buffer& out, std::size_t start) {
  if (policy != Nul::strip && policy != Nul::replace) {
    misfit("PostgreSQL's text cannot hold U+0000; set `nul` for the column");
  }
  const std::string text(out.view().substr(start));
  out.resize(start);
  for (const char c : text) c != 0 ? out.push_back(c) : out.append(policy == Nul::replace ? "\uFFFD" : "");
}

void as_text(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = out.size();
  append_text_form(field, stored, out);
  if (out.view().find('\0', start) != Bytes::npos) drop_nul(field.nul, out, start);
  const bool padded = field.type == oid::bpchar;
  if (!field.precision || (!padded && std::cmp_less_equal(out.size() - start, *field.precision))) return;
  const auto characters =
      std::ranges::count_if(out.view().substr(start), [](char c) { return (c & 0xc0) != 0x80; });
  if (characters > *field.precision) misfit("it is longer than the column");
  if (padded && characters < *field.precision) misfit("the column would pad it with blanks");
}

void as_jsonb(const Field& field, Bytes stored, Buffer& out) {
  out.push_back(1);  // The version of the format.
  append_text_form(field, stored, out);
}

void as_bytes(const Field& field, Bytes stored, Buffer& out) {
  if (field.type == oid::uuid && stored.size() != 16) misfit("a uuid has 16 bytes");
  is_binary(field.source.code) ? out.append(stored) : append_text_form(field, stored, out);
}

/// In microseconds.
i64 fraction(const Field& field, int nanoseconds) {
  return kept_fraction(field, field.scale.value_or(finest_fraction), nanoseconds) / 1000;
}

/// From 2000-01-01.
i64 day_of(const oracle::DateTime& time) {
  const std::optional<int> day = gregorian_day(time);
  if (!day) misfit("only the Julian calendar has that day");
  return *day - 10'957;
}

void as_timestamp(const Field& field, Bytes stored, Buffer& out) {
  const oracle::DateTime time = decode_time(field.source, stored, field.type == oid::timestamptz);
  const i64 seconds = day_of(time) * 86'400 + time.second_of_day();
  put<i64>(out, seconds * microseconds_per_second +
                    (time.nanosecond == 0 ? 0 : fraction(field, static_cast<int>(time.nanosecond))));
}

void as_date(const Field& field, Bytes stored, Buffer& out) {
  const oracle::DateTime time = decode_time(field.source, stored, field.type == oid::timestamptz);
  if (time.second_of_day() != 0 || time.nanosecond != 0) misfit("it has a time of day");
  put<std::int32_t>(out, day_of(time));
}

/// Microseconds, days, months.
void as_interval(const Field& field, Bytes stored, Buffer& out) {
  const bool in_months = field.source.code == TypeCode::interval_months;
  const auto months = in_months ? oracle::decode_month_interval(stored) : oracle::MonthInterval();
  const auto seconds = in_months ? oracle::SecondInterval() : oracle::decode_second_interval(stored);
  put<i64>(out, seconds.seconds * microseconds_per_second + fraction(field, seconds.nanoseconds));
  put<std::int32_t>(out, seconds.days);
  put<std::int32_t>(out, i64{months.years} * 12 + months.months);
}

// Which source types each of PostgreSQL's can take.
constexpr bool any(TypeCode /*code*/) {
  return true;
}
constexpr bool number(TypeCode code) {
  return code == TypeCode::number;
}
constexpr bool whole(TypeCode code) {
  return number(code) || code == TypeCode::boolean;
}
bool real(TypeCode code) {
  return number(code) || is_float(code);
}
bool bytes_or_text(TypeCode code) {
  return is_binary(code) || oracle::is_text(code) || code == TypeCode::clob;
}
constexpr bool document(TypeCode code) {
  return code == TypeCode::json || code == TypeCode::vector;
}
constexpr bool wall_clock(TypeCode code) {
  return code == TypeCode::date || code == TypeCode::timestamp || code == TypeCode::timestamp_local_zone;
}
constexpr bool instant(TypeCode code) {
  return code == TypeCode::timestamp_with_zone || code == TypeCode::timestamp_local_zone;
}
constexpr bool span(TypeCode code) {
  return code == TypeCode::interval_months || code == TypeCode::interval_seconds;
}

struct Type {
  u32 oid;
  std::string_view name;
  bool (*takes)(TypeCode);
  Field::Encoder encode;
};

constexpr std::array types{
    Type{oid::text, "text", any, as_text},
    Type{oid::varchar, "varchar", any, as_text},
    Type{oid::bpchar, "bpchar", any, as_text},
    Type{oid::int2, "int2", whole, as_integer<std::int16_t>},
    Type{oid::int4, "int4", whole, as_integer<std::int32_t>},
    Type{oid::int8, "int8", whole, as_integer<i64>},
    Type{oid::boolean, "bool", whole, as_boolean},
    Type{oid::numeric, "numeric", number, as_numeric},
    Type{oid::float4, "float4", real, as_float<float, u32>},
    Type{oid::float8, "float8", real, as_float<double, u64>},
    Type{oid::bytea, "bytea", bytes_or_text, as_bytes},
    Type{oid::json, "json", document, as_text},
    Type{oid::jsonb, "jsonb", document, as_jsonb},
    Type{oid::uuid, "uuid", is_binary, as_bytes},
    Type{oid::date, "date", wall_clock, as_date},
    Type{oid::timestamp, "timestamp", wall_clock, as_timestamp},
    Type{oid::timestamptz, "timestamptz", instant, as_timestamp},
    Type{oid::interval, "interval", span, as_interval},
};

/// False for a modifier whose effect is not checked.
bool read_modifier(Field& field, int modifier) {
  constexpr int header = 4;
  if (field.encode == as_text) field.precision = modifier - header;
  if (field.encode == as_timestamp) field.scale = modifier;
  if (field.encode == as_numeric) {
    field.precision = (modifier - header) >> 16;
    field.scale = (((modifier - header) & 0x7ff) ^ 0x400) - 0x400;
  }
  if (field.encode != as_interval) return true;
  field.scale = std::min(modifier & 0xffff, finest_fraction);
  constexpr int has_months = 1 << 17;
  constexpr int has_seconds = 1 << 28;
  return (modifier & (field.source.code == TypeCode::interval_months ? has_months : has_seconds)) != 0;
}

std::optional<Declaration> bind(Field& field, const Layout::Column& column) {
  const auto* type = std::ranges::find(types, column.type, &Type::oid);
  if (type == types.end() || !type->takes(field.zone ? TypeCode::varchar : field.source.code))
    return std::nullopt;
  field.type = type->oid;
  field.encode = type->encode;
  field.prefix = field.type == oid::jsonb ? 1 : 0;
  if (column.modifier >= 0 && !read_modifier(field, column.modifier)) return std::nullopt;
  return Declaration{column.declared,
                     field.type == oid::timestamptz && field.source.code == TypeCode::timestamp_with_zone};
}

std::string number_type(const oracle::ColumnType& type) {
  if (const std::optional<int> digits = whole_digits(type)) {
    return *digits <= 9 ? "integer" : *digits <= 18 ? "bigint" : fmt::format("numeric({})", *digits);
  }
  if (!type.precision || !type.scale) return "numeric";
  return fmt::format("numeric({},{})", std::max(*type.precision, *type.scale), *type.scale);
}

std::string text_type(const Field& field) {
  if (field.nul == Nul::bytes && bytes_or_text(field.source.code)) return "bytea";
  // A length in bytes is enough for as many characters. CHAR arrives with its padding.
  const bool limited = field.source.length != 0 &&
                       (field.source.code == TypeCode::varchar || field.source.code == TypeCode::fixed_char);
  return (limited ? fmt::format("varchar({})", field.source.length) : "text") +
         (field.key ? R"( COLLATE "C")" : "");
}

Declaration declare(const Field& field) {
  const oracle::ColumnType& type = field.source;
  const int digits =
      field.native ? std::min(type.scale.value_or(9), finest_fraction) : type.scale.value_or(9);
  const bool fine = digits > finest_fraction;
  if (field.zone) return {"text"};
  if (is_binary(type.code)) return {"bytea"};
  if (instant(type.code) && !fine)
    return {fmt::format("timestamptz({})", digits), type.code == TypeCode::timestamp_with_zone};
  switch (type.code) {
    case TypeCode::number: return {number_type(type)};
    case TypeCode::binary_float: return {"real"};
    case TypeCode::binary_double: return {"double precision"};
    case TypeCode::boolean: return {"boolean"};
    case TypeCode::json: return {"json"};
    case TypeCode::date: return {"timestamp(0)"};
    case TypeCode::timestamp: return {fine ? text_type(field) : fmt::format("timestamp({})", digits)};
    case TypeCode::interval_seconds: return {fine ? text_type(field) : "interval"};
    // Its months are counted in 32 bits.
    case TypeCode::interval_months:
      return {type.precision.value_or(9) > 8 && !field.native ? text_type(field) : "interval"};
    default: return {text_type(field)};
  }
}

void check_name(std::string_view name) {
  if (name.empty() || name.size() > 63 || name.find('\0') != std::string_view::npos) {
    fail(Status::usage, "PostgreSQL cannot have the name '{}', as its names are 1 to 63 bytes; rename it",
         printable(name));
  }
}

constexpr auto name_table = qualified_name<check_name>;

std::string parameter(std::size_t number, const Field& field) {
  return fmt::format("${}::{}", number, std::ranges::find(types, field.type, &Type::oid)->name);
}

}  // namespace

Field::Encoder postgres_encoder(u32 type) {
  return std::ranges::find(types, type, &Type::oid)->encode;
}

const Dialect postgres_dialect{
    .name_table = name_table,
    .check_name = check_name,
    .declare = declare,
    .bind = bind,
    .parameter = parameter,
    .same = [](const Field&, const std::string& column,
               const std::string& value) { return column + " IS NOT DISTINCT FROM " + value; },
    .ddl = &postgres_ddl,
    .comparison = &postgres_comparison,
    .largest_value = 1'000'000'000,  // The server allocates less than 1 GiB at once.
    .needs_all_parameters = true,
    .before_values = "OVERRIDING SYSTEM VALUE",
    .any_one = "(tableoid, ctid) = (SELECT tableoid, ctid FROM {0} WHERE {1} LIMIT 1)",
    .lob_identity = [](const Field&, const std::string& column) { return "CAST(" + column + " AS text)"; },
    .json_elements = "json_array_elements_text($1::json)",
    .staging_name = "pg_temp.redorep_parked_{}",
    .empties_staging = true,
    .text = {.declared = "text", .type = oid::text},
};

}  // namespace redorep::apply
