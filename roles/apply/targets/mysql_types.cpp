// The dialect and type mapping of MySQL and MariaDB. Even in strict mode the server rounds numbers and
// fractions of a second, and cuts trailing blanks, so each encoder checks that first.
#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/compile.h>

#include "common/base/text.hpp"
#include "roles/apply/targets/comparison.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/mysql.hpp"
#include "roles/apply/targets/qualified_name.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

constexpr std::string_view mysql_collation = "utf8mb4_0900_bin";
constexpr std::string_view mariadb_collation = "utf8mb4_nopad_bin";
/// For text forms, which have no trailing blanks.
constexpr std::string_view ascii_collation = "ascii_bin";

constexpr int finest_fraction = 6;
constexpr int most_digits = 65;
constexpr int most_decimals = 30;
constexpr u32 bytes_per_character = 4;

// What a row may take: in the server, in a page of InnoDB, and in a key.
constexpr u32 largest_row = 65'000;
constexpr u32 largest_row_in_page = 7'900;
constexpr u32 largest_key = 3072;
/// InnoDB can move a longer column out of the page, and then keeps so many bytes at most.
constexpr u32 largest_in_page = 255;
constexpr u32 reference_size = 41;
constexpr u32 largest_text = 65'535;

/// Returns where the content will start.
std::size_t begin(const Field& field, Buffer& out) {
  out.push_back(static_cast<char>(field.type));
  return out.size();
}

/// Integers have a scale of 0, and the server checks their range.
void as_decimal(const Field& field, Bytes stored, Buffer& out) {
  begin(field, out);
  if (field.source.code == TypeCode::boolean)
    return out.push_back(oracle::decode_boolean(stored) ? '1' : '0');
  const oracle::Number number = oracle::decode_number(stored);
  if (number.infinite) misfit("the column has no infinity");
  if (!fits(number, *field.precision, *field.scale)) misfit("it has more digits than the column");
  oracle::append_number(out, number);
}

template <typename Float>
void as_float(const Field& field, Bytes stored, Buffer& out) {
  const double value = exact_float<Float>(field, stored);
  if (!std::isfinite(value)) misfit("the column has neither NaN nor infinities");
  begin(field, out);
  out.append(fmt::format("{:.16e}", value));
}

/// The limit is in bytes.
void as_bytes(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = begin(field, out);
  is_binary(field.source.code) && field.type == static_cast<u32>(Literal::binary)
      ? out.append(stored)
      : append_text_form(field, stored, out);
  if (field.precision && std::cmp_greater(out.size() - start, *field.precision))
    misfit("it is longer than the column");
}

void as_fixed_bytes(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = out.size() + sizeof(Literal);
  as_bytes(field, stored, out);
  if (std::cmp_less(out.size() - start, *field.precision)) misfit("the column would pad it with zeros");
}

void as_characters(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = begin(field, out);
  append_text_form(field, stored, out);
  if (std::cmp_greater(out.size() - start, *field.precision) &&
      std::ranges::count_if(out.view().substr(start), [](char c) { return (c & 0xc0) != 0x80; }) >
          *field.precision) {
    misfit("it is longer than the column");
  }
}

void as_fixed_characters(const Field& field, Bytes stored, Buffer& out) {
  as_characters(field, stored, out);
  if (out.view().ends_with(' ')) misfit("the column would drop its trailing blanks");
}

void put_time(const Field& field, const oracle::DateTime& time, Buffer& out) {
  if (time.year < 1) misfit("the column has no years BC; make it varchar(30)");
  if (!gregorian_day(time)) misfit("only the Julian calendar has that day");
  const int fraction = kept_fraction(field, *field.scale, static_cast<int>(time.nanosecond));
  begin(field, out);
  fmt::format_to(out.extend(sizeof "YYYY-MM-DD HH:MM:SS" - 1),
                 FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}"), time.year, time.month, time.day,
                 time.hour, time.minute, time.second);
  if (fraction != 0) out.append(fmt::format(".{:06}", fraction / 1000));
}

void as_datetime(const Field& field, Bytes stored, Buffer& out) {
  put_time(field, decode_time(field.source, stored, false), out);
}

/// The session's zone is UTC.
void as_instant(const Field& field, Bytes stored, Buffer& out) {
  put_time(field, decode_time(field.source, stored, true), out);
}

void as_date(const Field& field, Bytes stored, Buffer& out) {
  const oracle::DateTime time = decode_time(field.source, stored, false);
  if (time.second_of_day() != 0 || time.nanosecond != 0) misfit("it has a time of day");
  put_time(field, time, out);
}

/// In bytes, of TEXT, BLOB and their kin.
std::optional<int> capacity_of(std::string_view name) {
  if (name.starts_with("tiny")) return 0xff;
  if (name.starts_with("medium")) return 0xff'ffff;
  return name == "text" || name == "blob" ? std::optional(0xffff) : std::nullopt;
}

Field::Encoder bind_string(Field& field, const MysqlType& type) {
  const TypeCode code = field.source.code;
  field.precision = type.arguments.empty() ? capacity_of(type.name) : type.arguments[0];
  if (!type.is_text()) {
    field.type = static_cast<u32>(Literal::binary);
    if (!is_binary(code) && !oracle::is_text(code) && code != TypeCode::clob) return nullptr;
    return type.name == "binary" ? as_fixed_bytes : as_bytes;
  }
  if (type.name == "json" && code != TypeCode::json && code != TypeCode::vector) return nullptr;
  const bool is_form = !oracle::is_text(code) && !is_lob(code);
  field.loose = type.collation != mysql_collation && type.collation != mariadb_collation &&
                !(is_form && type.collation == ascii_collation);
  return type.name == "char" ? as_fixed_characters : type.name == "varchar" ? as_characters : as_bytes;
}

Field::Encoder bind_number(Field& field, const MysqlType& type) {
  const TypeCode code = field.source.code;
  field.type = static_cast<u32>(Literal::number);
  if (type.name == "float" || type.name == "double") {
    // FLOAT(M,D) rounds.
    if (!type.arguments.empty() || (code != TypeCode::number && !is_float(code))) return nullptr;
    return type.name == "float" ? as_float<float> : as_float<double>;
  }
  const bool is_decimal = type.name == "decimal";
  field.precision = is_decimal ? type.arguments.at(0) : 20;
  field.scale = is_decimal ? type.arguments.at(1) : 0;
  return code == TypeCode::number || code == TypeCode::boolean ? as_decimal : nullptr;
}

Field::Encoder bind_time(Field& field, const MysqlType& type) {
  const TypeCode code = field.source.code;
  field.scale = type.arguments.empty() ? 0 : type.arguments[0];
  if (type.name == "timestamp") return code == TypeCode::timestamp_local_zone ? as_instant : nullptr;
  if (code != TypeCode::date && code != TypeCode::timestamp && code != TypeCode::timestamp_local_zone)
    return nullptr;
  return type.name == "date" ? as_date : as_datetime;
}

std::optional<Declaration> bind(Field& field, const Layout::Column& column) {
  const MysqlType type(column.declared);
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, type.name) != 0;
  };
  field.type = static_cast<u32>(Literal::text);
  field.prefix = sizeof(Literal);
  field.encode = nullptr;
  if (type.is_text() || type.name.ends_with("blob") || type.name.ends_with("binary"))
    field.encode = bind_string(field, type);
  if (is({"tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double"}))
    field.encode = bind_number(field, type);
  if (is({"date", "datetime", "timestamp"})) field.encode = bind_time(field, type);
  return field.encode != nullptr ? std::optional(Declaration{column.declared}) : std::nullopt;
}

/// What a new column is, before the size of its row is considered.
struct Shape {
  enum class Kind { fixed, text, ascii, binary };

  u32 bytes() const { return kind == Kind::text ? length * bytes_per_character : length; }

  Kind kind;
  u32 length;  ///< In characters or bytes. 0 is no limit.
  std::string fixed_type;
};

Shape fixed(u32 bytes, std::string type) {
  return {Shape::Kind::fixed, bytes, std::move(type)};
}

Shape ascii(u32 length) {
  return {Shape::Kind::ascii, length};
}

Shape decimal(int digits, int decimals) {
  return fixed(static_cast<u32>(digits) / 2 + 2, fmt::format("decimal({},{})", digits, decimals));
}

Shape number_shape(const Field& field) {
  const oracle::ColumnType& type = field.source;
  if (const std::optional<int> digits = whole_digits(type); digits && *digits <= most_digits)
    return *digits <= 9 ? fixed(4, "int") : *digits <= 18 ? fixed(8, "bigint") : decimal(*digits, 0);
  if (type.precision && type.scale && *type.scale > 0 && *type.scale <= most_decimals)
    return decimal(std::max(*type.precision, *type.scale), *type.scale);
  // The longest is a sign, "0.", 129 zeros and 40 digits.
  return field.native ? decimal(most_digits, type.scale.value_or(1) > 0 ? most_decimals : 0) : ascii(172);
}

Shape shape_of(const Field& field) {
  using enum TypeCode;
  const oracle::ColumnType& type = field.source;
  const int digits = std::min(type.scale.value_or(9), field.native ? finest_fraction : 9);
  switch (type.code) {
    case number: return number_shape(field);
    case binary_float: return field.native ? fixed(4, "float") : ascii(32);
    case binary_double: return field.native ? fixed(8, "double") : ascii(32);
    case boolean: return fixed(1, "tinyint(1)");
    case date: return fixed(5, "datetime");
    case timestamp:
    case timestamp_local_zone:
      return digits > finest_fraction ? ascii(30) : fixed(8, fmt::format("datetime({})", digits));
    case timestamp_with_zone: return ascii(80);
    case interval_months:
    case interval_seconds: return ascii(32);
    case rowid: return ascii(18);
    case universal_rowid: return ascii(type.length * 4 / 3 + 18);
    // A length in bytes is enough for as many characters. CHAR arrives with its padding.
    case varchar:
    case fixed_char: return {Shape::Kind::text, type.length};
    case raw: return {Shape::Kind::binary, type.length};
    default: return {is_binary(type.code) ? Shape::Kind::binary : Shape::Kind::text, 0};
  }
}

std::string type_of(const Field& field, std::string_view collation) {
  const Shape shape = shape_of(field);
  if (shape.kind == Shape::Kind::fixed) return shape.fixed_type;
  const bool binary = shape.kind == Shape::Kind::binary;
  std::string type = fmt::format("var{}({})", binary ? "binary" : "char", shape.length);
  if (shape.length == 0 || field.off_row) {
    type = shape.length == 0 ? "long" : shape.bytes() > largest_text ? "medium" : "";
    type += binary ? "blob" : "text";
  }
  return binary ? type
                : fmt::format("{} COLLATE {}", type,
                              shape.kind == Shape::Kind::ascii ? ascii_collation : collation);
}

/// Shortens the longest strings of a key that InnoDB could not index.
void fit_key(std::vector<Field>& fields) {
  std::vector<Field*> strings;
  i64 room = largest_key;
  for (Field& field : fields) {
    if (!field.key) continue;
    const bool is_string = oracle::is_text(field.source.code) || field.source.code == TypeCode::raw;
    is_string ? strings.push_back(&field) : void(room -= shape_of(field).bytes());
  }
  std::ranges::stable_sort(strings, {}, [](const Field* field) { return shape_of(*field).bytes(); });
  auto left = std::ssize(strings);
  for (Field* field : strings) {
    const i64 unit = field->source.code == TypeCode::raw ? 1 : bytes_per_character;
    const i64 share = std::max<i64>(room / left-- / unit, 1);
    field->source.length =
        static_cast<decltype(field->source.length)>(std::min<i64>(field->source.length, share));
    room -= shape_of(*field).bytes();
  }
}

/// Moves strings outside the key out of the row, longest first, until it is within both limits.
void fit_row(std::vector<Field>& fields) {
  fit_key(fields);
  const auto in_page = [](u32 bytes) {
    return bytes == 0 || bytes > largest_in_page ? reference_size : bytes + 1;
  };
  constexpr u32 pointer_size = 12;
  std::vector<std::pair<u32, Field*>> strings;
  u64 row = 0;
  u64 page = 0;
  for (Field& field : fields) {
    const Shape shape = shape_of(field);
    row += shape.length == 0 ? pointer_size : shape.bytes() + 2;
    page += field.key ? shape.bytes() : in_page(shape.bytes());
    if (shape.kind != Shape::Kind::fixed && !field.key && shape.bytes() > reference_size)
      strings.emplace_back(shape.bytes(), &field);
  }
  std::ranges::stable_sort(strings, std::greater(), [](const auto& entry) { return entry.first; });
  for (const auto& [bytes, field] : strings) {
    field->off_row = row > largest_row || (page > largest_row_in_page && bytes <= largest_in_page);
    if (!field->off_row) continue;
    row -= bytes + 2 - pointer_size;
    page -= in_page(bytes) - reference_size;
  }
}

void check_name(std::string_view name) {
  const auto characters = std::ranges::count_if(name, [](char c) { return (c & 0xc0) != 0x80; });
  if (characters == 0 || characters > 64 || name.ends_with(' ') ||
      std::ranges::any_of(name, [](char c) { return c == 0 || (c & 0xf0) == 0xf0; })) {
    fail(Status::usage,
         "MySQL cannot have the name '{}', as its names are 1 to 64 characters up to U+FFFF, and end in no "
         "blank; rename it",
         printable(name));
  }
}

constexpr auto name_table = qualified_name<check_name>;

std::string same(const Field& field, const std::string& column, const std::string& value) {
  if (!field.loose) return column + " <=> " + value;
  return fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY) <=> CAST({} AS BINARY)", column, value);
}

template <const std::string_view& Collation>
Dialect dialect_for() {
  static const std::string short_text = fmt::format("varchar({{}}) COLLATE {}", Collation);
  static const std::string json_elements = fmt::format(
      "JSON_TABLE($1, '$[*]' COLUMNS (value varchar(20) CHARACTER SET utf8mb4 COLLATE {} PATH '$'))",
      Collation);
  return {.name_table = name_table,
          .check_name = check_name,
          .fit_row = fit_row,
          .declare = [](const Field& field) { return Declaration{type_of(field, Collation)}; },
          .bind = bind,
          .parameter = [](std::size_t number, const Field&) { return fmt::format("${}", number); },
          .same = same,
          .ddl = &mysql_ddl,
          .comparison = &Collation == &mariadb_collation ? &mariadb_comparison : &mysql_comparison,
          .largest_value = 1'000'000'000,  // The most that max_allowed_packet can be is 1 GiB.
          .ignores_case = true,
          .commits_ddl = true,
          .create_table = "CREATE TABLE IF NOT EXISTS {0} ({1}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC",
          .any_one = "{1} LIMIT 1",
          .lob_identity = [](const Field&, const std::string& column) { return "SHA2(" + column + ", 256)"; },
          .json_elements = json_elements,
          .staging_name = "redorep.redorep_parked_{}",
          .text = {.declared = fmt::format("longtext COLLATE {}", Collation)},
          .short_text = short_text};
}

}  // namespace

const Dialect mysql_dialect = dialect_for<mysql_collation>();
const Dialect mariadb_dialect = dialect_for<mariadb_collation>();

MysqlType::MysqlType(std::string_view declared) : name(declared.substr(0, declared.find_first_of("( "))) {
  constexpr std::string_view collate = " COLLATE ";
  if (const std::size_t at = declared.rfind(collate); at != std::string_view::npos)
    collation = declared.substr(at + collate.size());
  const char* end = declared.data() + declared.size();
  for (const char* at = declared.data() + name.size(); at != end && (*at == '(' || *at == ',');)
    at = std::from_chars(at + 1, end, arguments.emplace_back()).ptr;
}

}  // namespace redorep::apply
