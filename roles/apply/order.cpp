#include "roles/apply/order.hpp"

#include <charconv>
#include <chrono>
#include <string>

namespace redorep::apply {
namespace {

std::optional<double> read_double(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string digits_of(std::string_view decimal) {
  std::string digits(decimal);
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

std::partial_ordering compare_numbers(std::string_view a, std::string_view b) {
  const std::optional<double> x = read_double(a);
  const std::optional<double> y = read_double(b);
  if (!x || !y) return std::partial_ordering::unordered;
  if (*x != *y) return *x <=> *y;
  // A NUMBER has more digits than a double.
  if (*x < 0) std::swap(a, b);
  const auto whole_digits = [](std::string_view text) { return std::min(text.find('.'), text.size()); };
  return std::pair(whole_digits(a), digits_of(a)) <=> std::pair(whole_digits(b), digits_of(b));
}

/// Seconds and nanoseconds of `[-]YYYY-MM-DD[?HH:MM:SS[.F][[ ]+HH[:MM]]][ BC]`.
std::optional<std::pair<i64, i64>> read_time(std::string_view text) {
  const bool before_christ = text.starts_with('-') || text.ends_with(" BC");
  if (text.starts_with('-')) text.remove_prefix(1);
  bool readable = true;
  const auto digits = [&](std::size_t skip) {
    unsigned value = 0;
    text.remove_prefix(std::min(skip, text.size()));
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    readable = readable && error == std::errc();
    text.remove_prefix(end - text.begin());
    return value;
  };
  const auto year = static_cast<int>(digits(0));
  const std::chrono::year_month_day day{std::chrono::year(before_christ ? 1 - year : year),
                                        std::chrono::month(digits(1)), std::chrono::day(digits(1))};
  i64 seconds = std::chrono::sys_seconds(std::chrono::sys_days(day)).time_since_epoch().count();
  if (text.find(':') != std::string_view::npos) {
    for (const i64 unit : {3600, 60, 1}) seconds += unit * digits(1);
  }
  i64 nanoseconds = 0;
  if (text.starts_with('.')) {
    const std::size_t size = text.size() - 1;
    nanoseconds = digits(1);
    for (std::size_t places = size - text.size(); places < 9; ++places) nanoseconds *= 10;
  }
  if (text.starts_with(" +") || text.starts_with(" -")) text.remove_prefix(1);
  if (text.starts_with('+') || text.starts_with('-')) {
    const i64 sign = text.starts_with('+') ? 1 : -1;
    seconds -= sign * 3600 * digits(1);
    if (text.starts_with(':')) seconds -= sign * 60 * digits(1);
  }
  return readable ? std::optional(std::pair(seconds, nanoseconds)) : std::nullopt;
}

}  // namespace

std::partial_ordering compare_printed(oracle::TypeCode type, std::string_view a, std::string_view b) {
  using enum oracle::TypeCode;
  if (type == number || type == binary_float || type == binary_double) return compare_numbers(a, b);
  const bool is_time =
      type == date || type == timestamp || type == timestamp_with_zone || type == timestamp_local_zone;
  const auto x = read_time(a);
  const auto y = read_time(b);
  if (!is_time || !x || !y) return std::partial_ordering::unordered;
  return *x <=> *y;
}

}  // namespace redorep::apply
