#include "roles/apply/targets/encoding.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "roles/apply/targets/failures.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

constexpr std::string_view inexact = "the target's floating-point type would round it";

/// The significant digits of a decimal number, with or without an exponent.
std::string significant_digits(std::string_view text) {
  std::string digits;
  for (const char c : text.substr(0, text.find('e'))) {
    if (c > '0' || (c == '0' && !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

template <typename Float>
Float number_as(const oracle::Number& number) {
  Buffer decimal;
  oracle::append_number(decimal, number);
  Float value = 0;
  if (std::from_chars(decimal.data(), decimal.data() + decimal.size(), value).ec != std::errc())
    misfit(inexact);
  std::array<char, 32> shortest{};
  std::to_chars(shortest.data(), &shortest.back(), value, std::chars_format::scientific);
  if (!number.infinite && significant_digits(shortest.data()) != significant_digits(decimal.view()))
    misfit(inexact);
  return value;
}

}  // namespace

void misfit(std::string_view why) {
  throw Refusal(Refusal::Cause::database, fmt::format("the value does not fit: {}", why));
}

void append_text_form(const Field& field, Bytes stored, Buffer& out) {
  if (!field.zone) return oracle::append_text(out, field.source, stored);
  const oracle::ZonedTime time = oracle::decode_zoned_time(stored);
  if (!time.region) return oracle::append_offset(out, time.offset_minutes);
  const std::string_view name = name_of(*time.region);
  out.append(name.empty() ? fmt::format("region {}", static_cast<u16>(*time.region)) : std::string(name));
}

std::optional<int> whole_digits(const oracle::ColumnType& type) {
  if (type.code != TypeCode::number || !type.precision || !type.scale || *type.scale > 0) return std::nullopt;
  return *type.precision - *type.scale;
}

int kept_fraction(const Field& field, int digits, int nanoseconds) {
  int unit = 1;
  for (; digits < 9; ++digits) unit *= 10;
  if (nanoseconds % unit != 0 && !field.native)
    misfit("the column has too few digits for its fraction of a second");
  return nanoseconds - nanoseconds % unit;
}

bool is_float(TypeCode code) {
  return code == TypeCode::binary_float || code == TypeCode::binary_double;
}

bool is_binary(TypeCode code) {
  return code == TypeCode::raw || code == TypeCode::long_raw || code == TypeCode::blob;
}

template <typename Float>
Float exact_float(const Field& field, Bytes stored) {
  if (field.source.code == TypeCode::number) return number_as<Float>(oracle::decode_number(stored));
  if (field.source.code == TypeCode::binary_float) return oracle::decode_binary_float(stored);
  const double wide = oracle::decode_binary_double(stored);
  if (std::isfinite(wide) &&
      (std::abs(wide) > std::numeric_limits<Float>::max() || static_cast<Float>(wide) != wide)) {
    misfit(inexact);
  }
  return static_cast<Float>(wide);
}

template float exact_float<float>(const Field&, Bytes);
template double exact_float<double>(const Field&, Bytes);

}  // namespace redorep::apply
