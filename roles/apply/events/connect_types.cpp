#include "roles/apply/events/connect_types.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <openssl/evp.h>

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"
#include "roles/apply/targets/failures.hpp"

namespace redorep::apply::events {
namespace {

using oracle::TypeCode;

constexpr i64 nanoseconds_in_second = 1'000'000'000;

[[noreturn]] void refuse(std::string_view why) {
  throw Refusal(Refusal::Cause::database, fmt::format("{}; values=text can hold it", why));
}

/// With its quotes.
void append_base64(Buffer& out, Bytes bytes) {
  const std::size_t size = (bytes.size() + 2) / 3 * 4;
  char* at = out.extend(size + 2);
  *at = '"';
  // NOLINTNEXTLINE(*-reinterpret-cast): OpenSSL takes unsigned bytes
  EVP_EncodeBlock(reinterpret_cast<u8*>(at + 1), reinterpret_cast<const u8*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  at[size + 1] = '"';
}

/// The number times ten to the `scale`, as Java's BigInteger has it: the fewest bytes of two's complement,
/// the highest first.
void append_unscaled(Buffer& out, const oracle::Number& number, int scale) {
  if (number.infinite) refuse("a Decimal cannot be infinite");
  if (number.size != 0 && fraction_digits(number) > scale)
    refuse("it has more digits than its column's scale");
  // 10^126 at the highest scale, 127, has 841 bits. They are filled from the end.
  std::array<char, 112> bytes{};
  char* const end = bytes.data() + bytes.size();
  char* first = end - 1;
  const auto multiply_add = [&](unsigned factor, unsigned carry) {
    for (char* at = end; at != first; carry >>= 8) {
      carry += static_cast<u8>(*--at) * factor;
      *at = static_cast<char>(carry);
    }
    if (carry != 0 && first == bytes.data() + 1) refuse("it is too large for its column's scale");
    if (carry != 0) *--first = static_cast<char>(carry);
  };
  int zeros = number.size == 0 ? 0 : scale - 2 * (number.size - 1 - number.exponent);
  for (std::size_t i = 0; i < number.size; ++i) {
    const bool is_half = i + 1 == number.size && zeros < 0;
    multiply_add(is_half ? 10 : 100, number.digits.at(i) / (is_half ? 10U : 1U));
  }
  for (; zeros > 0; --zeros) multiply_add(10, 0);
  --first;  // Room for the sign.
  if (number.negative) {
    std::transform(first, end, first, [](char byte) { return static_cast<char>(~byte); });
    multiply_add(1, 1);
  }
  if (*first == ((first[1] & 0x80) != 0 ? '\xff' : '\0')) ++first;
  append_base64(out, {first, end});
}

i64 since_epoch(const oracle::DateTime& time, i64 units) {
  const std::optional<int> day = oracle::gregorian_day(time);
  if (!day) refuse("only the Julian calendar has its day");
  const i64 unit = nanoseconds_in_second / units;
  if (time.nanosecond % unit != 0) refuse("it has more digits than its column declares");
  i64 value = 0;
  if (__builtin_mul_overflow(i64{*day} * 86400 + time.second_of_day(), units, &value) ||
      __builtin_add_overflow(value, time.nanosecond / unit, &value))
    refuse("a NanoTimestamp reaches only from 1677 to 2262");
  return value;
}

/// Nothing for none, and no zeros at the end.
std::string fraction_of(u32 nanoseconds) {
  std::string text = fmt::format(".{:09}", nanoseconds);
  text.resize(nanoseconds == 0 ? 0 : text.find_last_not_of('0') + 1);
  return text;
}

void append_interval(Buffer& out, TypeCode code, Bytes stored) {
  if (code == TypeCode::interval_months) {
    const auto [years, months] = oracle::decode_month_interval(stored);
    return out.append(fmt::format(R"("P{}Y{}M0DT0H0M0S")", years, months));
  }
  const auto [days, seconds, nanoseconds] = oracle::decode_second_interval(stored);
  out.append(fmt::format(R"("P0Y0M{}DT{}H{}M{}{}{}S")", days, seconds / 3600, seconds / 60 % 60,
                         seconds % 60 < 0 || nanoseconds < 0 ? "-" : "", std::abs(seconds % 60),
                         fraction_of(static_cast<u32>(std::abs(nanoseconds)))));
}

}  // namespace

ConnectType::ConnectType(const oracle::ColumnType& type, bool as_text) : type_(type) {
  set(Form::text, "string");
  if (as_text) return;
  const int digits = type.code == TypeCode::date ? 0 : type.scale.value_or(6);
  switch (type.code) {
    case TypeCode::number: choose_number(); break;
    case TypeCode::binary_float: set(Form::floating, "float"); break;
    case TypeCode::binary_double: set(Form::floating, "double"); break;
    case TypeCode::boolean: set(Form::literal, "boolean"); break;
    case TypeCode::json: set(Form::text, "string", "io.debezium.data.Json"); break;
    case TypeCode::raw:
    case TypeCode::long_raw:
    case TypeCode::blob: set(Form::bytes, "bytes"); break;
    case TypeCode::date:
    case TypeCode::timestamp: {
      const auto precision = static_cast<std::size_t>(std::clamp((digits - 1) / 3, 0, 2));
      units_ = std::array<i64, 3>{1000, 1'000'000, nanoseconds_in_second}.at(precision);
      set(Form::epoch, "int64",
          fmt::format("io.debezium.time.{}Timestamp", std::array{"", "Micro", "Nano"}.at(precision)));
      break;
    }
    case TypeCode::timestamp_with_zone:
    case TypeCode::timestamp_local_zone: set(Form::zoned, "string", "io.debezium.time.ZonedTimestamp"); break;
    case TypeCode::interval_months:
    case TypeCode::interval_seconds: set(Form::interval, "string", "io.debezium.time.Interval"); break;
    default: break;
  }
}

void ConnectType::set(Form form, std::string_view type, std::string_view name) {
  form_ = form;
  schema_ = fmt::format(R"("type":"{}")", type);
  if (!name.empty()) schema_ += fmt::format(R"(,"name":"{}","version":1)", name);
}

void ConnectType::choose_number() {
  if (!type_.scale) {
    set(Form::variable_decimal, "struct", "io.debezium.data.VariableScaleDecimal");
    schema_ += R"(,"fields":[{"type":"int32","optional":false,"field":"scale"},)"
               R"({"type":"bytes","optional":false,"field":"value"}])";
    return;
  }
  const int precision = type_.precision.value_or(38);
  for (const auto& [width, bits] :
       {std::pair{3, 8}, std::pair{5, 16}, std::pair{10, 32}, std::pair{19, 64}}) {
    if (*type_.scale > 0 || precision - *type_.scale >= width) continue;
    units_ = std::numeric_limits<i64>::max() >> (64 - bits);
    return set(Form::integer, fmt::format("int{}", bits));
  }
  set(Form::decimal, "bytes", "org.apache.kafka.connect.data.Decimal");
  schema_ += fmt::format(R"(,"parameters":{{"scale":"{}","connect.decimal.precision":"{}"}})", *type_.scale,
                         precision);
}

Bytes ConnectType::placeholder() const {
  if (!is_lob(type_.code)) return {};
  // The same word, in base 64.
  return form_ == Form::bytes ? R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")"
                              : R"("__debezium_unavailable_value")";
}

void ConnectType::append_zoned(Buffer& out, Bytes stored) const {
  const oracle::ZonedTime zoned =
      type_.code == TypeCode::timestamp_with_zone
          ? oracle::decode_zoned_time(stored)
          : oracle::ZonedTime{oracle::to_utc(oracle::decode_timestamp(stored), type_.time_zone)};
  const oracle::DateTime time = oracle::plus_minutes(zoned.utc, zoned.offset_minutes);
  if (!oracle::gregorian_day(time)) refuse("only the Julian calendar has its day");
  const int year = time.year < 0 ? time.year + 1 : time.year;  // ISO 8601 has a year 0.
  out.append(fmt::format("\"{}{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}",
                         year < 0 ? "-" : (year > 9999 ? "+" : ""), std::abs(year), time.month, time.day,
                         time.hour, time.minute, time.second, fraction_of(time.nanosecond)));
  zoned.offset_minutes == 0 ? out.push_back('Z') : oracle::append_offset(out, zoned.offset_minutes);
  out.push_back('"');
}

void ConnectType::append(Buffer& out, Bytes stored, Buffer& scratch) const {
  switch (form_) {
    case Form::literal: return oracle::append_text(out, type_, stored);
    case Form::bytes: return append_base64(out, stored);
    case Form::zoned: return append_zoned(out, stored);
    case Form::interval: return append_interval(out, type_.code, stored);
    case Form::decimal: return append_unscaled(out, oracle::decode_number(stored), *type_.scale);
    case Form::epoch:
      return append_decimal(out, since_epoch(oracle::decode_time(type_, stored, false), units_));
    case Form::integer: {
      const std::optional<i64> value = oracle::to_int64(oracle::decode_number(stored));
      if (!value || *value > units_ || *value < -units_) refuse("it does not fit its column's precision");
      return append_decimal(out, *value);
    }
    case Form::variable_decimal: {
      const oracle::Number number = oracle::decode_number(stored);
      const int scale = std::max(0, fraction_digits(number));
      out.append(R"({"scale":)");
      append_decimal(out, i64{scale});
      out.append(R"(,"value":)");
      append_unscaled(out, number, scale);
      return out.push_back('}');
    }
    case Form::floating:
    case Form::text: break;
  }
  if (oracle::is_text(type_.code))
    return append_json_string(out, oracle::to_utf8(type_.charset, stored, scratch));
  scratch.clear();
  oracle::append_text(scratch, type_, stored);
  // JSON has no number for NaN and the infinities.
  const bool is_number = form_ == Form::floating && scratch.view().back() <= '9';
  is_number ? out.append(scratch.view()) : append_json_string(out, scratch.view());
}

}  // namespace redorep::apply::events
