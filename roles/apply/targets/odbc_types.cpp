#include "roles/apply/targets/odbc_types.hpp"

#include <charconv>

#include "common/base/text.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply::odbc_types {
namespace {

using oracle::TypeCode;

void as_unpadded(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = out.size();
  const Store store = store_of(field);
  is_text(store) ? append_text_form(field, stored, out) : out.append(stored);
  const Bytes value = out.view().substr(start);
  if (value.empty() && has(field, Quirk::lacks_empty))
    misfit("it is empty, which the column would make NULL");
  if (has(field, Quirk::trims) && value.ends_with(is_text(store) ? ' ' : '\0'))
    misfit("the column would trim its end, as it was made with ANSI_PADDING OFF");
  if (field.scale && std::cmp_greater(value.size(), *field.scale))
    misfit("it has more bytes than the column takes");
  if (!field.precision && store != Store::ascii) return;
  const int size = size_in(store, value);
  if (size > field.precision.value_or(size)) misfit("it is longer than the column");
}

void as_padded(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = out.size();
  as_unpadded(field, stored, out);
  if (size_in(store_of(field), out.view().substr(start)) != field.precision)
    misfit("the column would pad it");
}

void as_decimal(const Field& field, Bytes stored, Buffer& out) {
  if (field.source.code == TypeCode::boolean)
    return out.push_back(oracle::decode_boolean(stored) ? '1' : '0');
  const oracle::Number number = oracle::decode_number(stored);
  if (number.infinite) misfit("it is infinite");
  if (store_of(field) == Store::integer) {
    const std::optional<i64> value = to_int64(number);
    const bool has_sign = *field.precision > 8;
    if (!value || (*value < 0 && !has_sign) || (*value < 0 ? ~*value : *value) >> *field.precision != 0)
      misfit("it has a fraction, or is out of range");
  } else if (field.precision) {
    // Without a scale, the point floats.
    if (!fits(number, *field.precision, field.scale.value_or(fraction_digits(number))))
      misfit("it has more digits than the column");
  }
  oracle::append_number(out, number);
}

bool takes(Store store, TypeCode code) {
  const bool is_local = code == TypeCode::timestamp_local_zone;
  switch (store) {
    case Store::bytes:
    case Store::blob: return is_binary(code);
    case Store::decimal:
    case Store::integer: return code == TypeCode::number || code == TypeCode::boolean;
    case Store::float4:
    case Store::float8: return code == TypeCode::number || is_float(code);
    case Store::date:
    case Store::seconds:
    case Store::timestamp: return code == TypeCode::date || code == TypeCode::timestamp || is_local;
    case Store::instant: return code == TypeCode::timestamp_with_zone || is_local;
    case Store::zoned: return code == TypeCode::timestamp_with_zone;
    case Store::months: return code == TypeCode::interval_months;
    case Store::days: return code == TypeCode::interval_seconds;
    default: return true;
  }
}

}  // namespace

int size_in(Store store, Bytes text) {
  int size = 0;
  for (const char c : text) {
    const auto byte = static_cast<u8>(c);
    if (store == Store::ascii && byte >= 0x80) misfit("it is not ASCII, and the column is not Unicode");
    if (store == Store::utf8_bytes || store == Store::bytes || (byte & 0xc0) != 0x80) ++size;
    if (store == Store::utf16_units && byte >= 0xf0) ++size;
  }
  return size;
}

TypeName::TypeName(std::string_view declared) {
  bool in_brackets = false;
  for (const char* at = declared.begin(); at != declared.end();) {
    if (in_brackets && (*at == '-' || (*at >= '0' && *at <= '9'))) {
      at = std::max(at + 1, std::from_chars(at, declared.end(), numbers.emplace_back()).ptr);
      continue;
    }
    const char c = *at++;
    if (c == '*') {
      numbers.push_back(most_digits);
      continue;
    }
    in_brackets = c == '(' || (in_brackets && c != ')');
    if (c == '(' && at != declared.end() && *at > '9') name += ' ';
    if (c != '(' && c != ')' && c != ',') name += c;
  }
  name = to_lower(name);
}

const Type* find(std::span<const Type> types, std::string_view declared) {
  const auto type = std::ranges::find(types, TypeName(declared).name, &Type::name);
  return type != types.end() ? &*type : nullptr;
}

bool bind(std::span<const Type> types, Field& field, const Layout::Column& column) {
  const Type* type = find(types, column.declared);
  if (type == nullptr || !takes(type->store, field.zone ? TypeCode::varchar : field.source.code))
    return false;
  const std::vector<int> numbers = TypeName(column.declared).numbers;
  const Store store = type->store;
  field.type = static_cast<u32>(store) | column.type;
  field.precision = numbers.empty() ? type->precision : numbers.front();
  field.scale.reset();
  if (numbers.size() == 2) field.scale = numbers[1];
  if (store == Store::characters && column.modifier > 0) field.scale = column.modifier;
  if (store >= Store::date && store <= Store::zoned) field.scale = numbers.empty() ? 0 : numbers[0];
  if (store <= Store::blob) field.encode = type->padded ? as_padded : as_unpadded;
  if (store == Store::decimal || store == Store::integer) field.encode = as_decimal;
  return true;
}

oracle::DateTime time_of(const Field& field, Bytes stored) {
  oracle::DateTime time = decode_time(field.source, stored, store_of(field) == Store::instant);
  time.nanosecond = kept_fraction(field, field.scale.value_or(0), static_cast<int>(time.nanosecond));
  if (store_of(field) == Store::date && time.second_of_day() != 0) misfit("it has a time of day");
  return time;
}

double float_of(const Field& field, Bytes stored) {
  return store_of(field) == Store::float4 ? exact_float<float>(field, stored)
                                          : exact_float<double>(field, stored);
}

std::string convert(std::span<const Type> types, const Conversion& conversion) {
  const auto family = [&](const Layout::Column& column) -> std::optional<Store> {
    const Type* type = find(types, column.declared);
    if (type == nullptr) return std::nullopt;
    if (is_text(type->store)) return Store::clob;
    if (type->store == Store::integer) return Store::decimal;
    return type->store == Store::seconds ? Store::timestamp : type->store;
  };
  const std::optional<Store> from = family(conversion.from_column);
  // As text, a DATE and a TIMESTAMP differ.
  const bool changes_form = from == Store::clob && convert_text(conversion) != conversion.value;
  return from && from == family(conversion.to_column) && !changes_form ? conversion.value : "NULL";
}

std::optional<std::string> no_constant(Connection& /*connection*/, const Field& /*field*/,
                                       Bytes /*encoded*/) {
  return std::nullopt;
}

Layout layout_from(const std::vector<Row>& columns, const std::vector<Row>& uniques) {
  Layout layout;
  for (const Row& row : columns) {
    const auto quirk = [&](std::size_t at, Quirk which) {
      return row.at(at) == "1" ? static_cast<u32>(which) : 0;
    };
    layout.columns.push_back(
        {.name = *row[0],
         .declared = to_lower(*row[1]),
         .type = quirk(4, Quirk::trims) | quirk(5, Quirk::folds) | quirk(6, Quirk::replaces_null),
         .modifier = row.at(7) ? static_cast<int>(parse_number(*row[7])) : -1,
         .generated = row[2] == "1",
         .required = row[3] == "1"});
  }
  for (std::size_t i = 0; i < uniques.size(); ++i) {
    const Row& row = uniques[i];
    if (i == 0 || uniques[i - 1][0] != row[0]) layout.uniques.push_back({.enforced = row[1] == "1"});
    layout.uniques.back().columns.push_back(*row[2]);
    if (row[3] == "1") layout.key.push_back(*row[2]);
  }
  return layout;
}

std::string literal(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

}  // namespace redorep::apply::odbc_types
