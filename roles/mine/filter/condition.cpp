#include "roles/mine/filter/condition.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"

namespace redorep::mine {
namespace {

using oracle::TypeCode;

std::weak_ordering compare_magnitudes(const oracle::Number& left, const oracle::Number& right) {
  if (left.infinite || right.infinite) return left.infinite <=> right.infinite;
  if (left.size == 0 || right.size == 0) return left.size <=> right.size;
  if (left.exponent != right.exponent) return left.exponent <=> right.exponent;
  return left.digits <=> right.digits;
}

std::weak_ordering compare_numbers(const oracle::Number& left, const oracle::Number& right) {
  if (left.negative != right.negative) return right.negative <=> left.negative;
  return left.negative ? compare_magnitudes(right, left) : compare_magnitudes(left, right);
}

/// In Oracle, NaN is greater than every other value. No literal is NaN.
std::partial_ordering compare_floats(double value, double literal) {
  return std::isnan(value) ? std::partial_ordering::greater : value <=> literal;
}

/// As if the shorter were filled up with blanks.
std::weak_ordering compare_padded(std::string_view left, std::string_view right) {
  if (left.size() < right.size()) return 0 <=> compare_padded(right, left);
  if (!left.starts_with(right)) return left <=> right;
  const std::size_t other = left.find_first_not_of(' ', right.size());
  return other == std::string_view::npos ? std::weak_ordering::equivalent
                                         : static_cast<u8>(left[other]) <=> u8{' '};
}

/// Whether `test` holds for one of the literals. A NULL among them leaves the answer open.
template <typename T, typename Test>
Truth holds_for_any(const std::vector<Literal>& literals, Test test) {
  Truth result = Truth::no;
  for (const Literal& literal : literals) {
    const T* value = std::get_if<T>(&literal);
    if (value == nullptr) {
      result = Truth::unknown;
    } else if (test(*value)) {
      return Truth::yes;
    }
  }
  return result;
}

template <typename T, typename Value, typename Compare = std::compare_three_way>
Truth compare_with_literals(const Condition& condition, const Value& value, Compare compare = {}) {
  return holds_for_any<T>(condition.literals, [&](const T& literal) {
    const auto order = compare(value, literal);
    if (std::is_lt(order)) return condition.relation.less;
    return std::is_gt(order) ? condition.relation.greater : condition.relation.equal;
  });
}

Truth test_text(const Condition& condition, Bytes stored) {
  thread_local Buffer scratch;
  const std::string_view text = oracle::to_utf8(condition.column.type.charset, stored, scratch);
  if (condition.kind == Condition::Kind::like) {
    return holds_for_any<std::string>(condition.literals, [&](const std::string& pattern) {
      return schema::glob_matches(pattern, text, like_wildcards);
    });
  }
  if (condition.column.type.code == TypeCode::fixed_char) {
    return compare_with_literals<std::string>(condition, text, compare_padded);
  }
  return compare_with_literals<std::string>(condition, text);
}

Truth test_value(const Condition& condition, Bytes stored) {
  switch (condition.column.type.code) {
    case TypeCode::number:
      return compare_with_literals<oracle::Number>(condition, oracle::decode_number(stored), compare_numbers);
    case TypeCode::binary_float:
      return compare_with_literals<double>(condition, oracle::decode_binary_float(stored), compare_floats);
    case TypeCode::binary_double:
      return compare_with_literals<double>(condition, oracle::decode_binary_double(stored), compare_floats);
    case TypeCode::boolean: return compare_with_literals<bool>(condition, oracle::decode_boolean(stored));
    case TypeCode::varchar:
    case TypeCode::fixed_char: return test_text(condition, stored);
    default:
      return compare_with_literals<oracle::DateTime>(condition,
                                                     decode_time(condition.column.type, stored, true));
  }
}

/// Stops at the first operand that gives `deciding`.
Truth combine(const std::vector<Condition>& operands, std::span<const Bytes> row, Truth deciding,
              Truth otherwise) {
  for (const Condition& operand : operands) {
    const Truth truth = operand.evaluate(row);
    if (truth == deciding) return truth;
    if (truth == Truth::unknown) otherwise = truth;
  }
  return otherwise;
}

Truth negated(Truth truth) {
  if (truth == Truth::unknown) return truth;
  return truth == Truth::yes ? Truth::no : Truth::yes;
}

}  // namespace

Truth Condition::evaluate(std::span<const Bytes> row) const {
  if (kind == Kind::all) return combine(operands, row, Truth::no, Truth::yes);
  if (kind == Kind::any) return combine(operands, row, Truth::yes, Truth::no);
  if (kind == Kind::negation) return negated(operands.front().evaluate(row));
  const Bytes stored = row[index];
  if (kind == Kind::is_null) return stored.empty() ? Truth::yes : Truth::no;
  if (stored.empty()) return Truth::unknown;
  try {
    return test_value(*this, stored);
  } catch (const oracle::BadValue& error) {
    throw oracle::BadValue(fmt::format("column {}: {}", printable(column.name), error.what()));
  }
}

}  // namespace redorep::mine
