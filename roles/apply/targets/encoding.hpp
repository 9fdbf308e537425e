#pragma once

#include "common/oracle/values.hpp"
#include "roles/apply/targets/table.hpp"

// What the type mappings of all targets share.
namespace redorep::apply {

/// Throws the `Refusal` of a value that its column would alter. `why` must not show the value.
[[noreturn, gnu::cold]] void misfit(std::string_view why);

/// The value as UTF-8 text, or only its zone if that is what the field takes.
void append_text_form(const Field& field, Bytes stored, Buffer& out);

/// The digits of a NUMBER that is declared whole.
std::optional<int> whole_digits(const oracle::ColumnType& type);

/// What a column with so many digits keeps of the nanoseconds. Only a `native` one may keep less than all.
int kept_fraction(const Field& field, int digits, int nanoseconds);

/// BINARY_FLOAT or BINARY_DOUBLE.
bool is_float(oracle::TypeCode code);
/// RAW, LONG RAW or BLOB.
bool is_binary(oracle::TypeCode code);

/// A NUMBER, BINARY_FLOAT or BINARY_DOUBLE as a float or a double that reads back as the same number.
template <typename Float>
Float exact_float(const Field& field, Bytes stored);

}  // namespace redorep::apply
