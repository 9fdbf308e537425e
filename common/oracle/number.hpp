#pragma once

#include <array>
#include <optional>

#include "common/oracle/bad_value.hpp"

// NUMBER, BINARY_FLOAT and BINARY_DOUBLE. The decoders throw `BadValue`.
namespace redorep::oracle {

/// The magnitude is the sum of `digits[i] * 100^(exponent - i)`.
struct Number {
  static constexpr std::size_t max_digits = 20;

  bool negative = false;
  bool infinite = false;
  u8 size = 0;                          ///< Of `digits`. 0 for zero and the infinities.
  int exponent = 0;                     ///< From -65 to 62.
  std::array<u8, max_digits> digits{};  ///< Each below 100. The first and the last are not 0.
};

Number decode_number(Bytes stored);

/// The decimal digits before the point, or if there are none, minus the zeros right after it. 0 for zero.
inline int leading_digits(const Number& number) {
  return number.size == 0 ? 0 : 2 * number.exponent + (number.digits[0] < 10 ? 1 : 2);
}

/// Those after the point, or if there are none, minus the zeros right before it. 0 for zero.
inline int fraction_digits(const Number& number) {
  if (number.size == 0) return 0;
  return 2 * (number.size - 1 - number.exponent) - (number.digits[number.size - 1U] % 10 == 0 ? 1 : 0);
}

/// Whether NUMBER(precision, scale) holds it exactly, if it is finite.
inline bool fits(const Number& number, int precision, int scale) {
  return number.size == 0 ||
         (fraction_digits(number) <= scale && leading_digits(number) <= precision - scale);
}

/// Nothing for a fraction, or a value out of range.
std::optional<i64> to_int64(const Number& number);

/// Plain decimal without an exponent, or `Infinity` or `-Infinity`.
void append_number(Buffer& out, const Number& number);

float decode_binary_float(Bytes stored);
double decode_binary_double(Bytes stored);

/// The fewest digits that give the value back: `1.0`, `3.4028235e+38`, `NaN`, `-Infinity`.
void append_float(Buffer& out, float value);
void append_float(Buffer& out, double value);

}  // namespace redorep::oracle
