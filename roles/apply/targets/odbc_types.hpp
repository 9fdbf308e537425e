#pragma once

#include "common/oracle/datetime.hpp"
#include "roles/apply/targets/ddl.hpp"

// What the type mappings of Oracle and SQL Server share. Both round and pad silently, so each encoder checks
// first that the column holds the value exactly.
namespace redorep::apply::odbc_types {

/// That a decimal type can be declared with.
constexpr int most_digits = 38;

/// What a column can hold. It is the low byte of `Field::type`.
enum class Store : u8 {
  // Text, by what its limit counts.
  utf8_bytes,
  characters,
  utf16_units,
  ascii,  ///< A code page that is not known.
  clob,
  bytes,
  blob,
  decimal,
  integer,  ///< Its precision counts bits, without the sign.
  float4,
  float8,
  date,  ///< Without a time of day.
  seconds,
  timestamp,
  instant,
  zoned,  ///< With its zone.
  months,
  days
};

/// How a column would alter a value that its type can hold. These are the bits of `Layout::Column::type`, and
/// join the store in `Field::type`.
enum class Quirk : u32 {
  trims = 1U << 8,           ///< It drops trailing blanks or zero bytes.
  folds = 1U << 9,           ///< Its collation takes other texts for equal.
  replaces_null = 1U << 10,  ///< With its default.
  lacks_empty = 1U << 11,    ///< An empty value becomes NULL.
  national = 1U << 12        ///< NCLOB.
};

inline Store store_of(const Field& field) {
  return static_cast<Store>(field.type & 0xff);
}

inline bool has(const Field& field, Quirk quirk) {
  return (field.type & static_cast<u32>(quirk)) != 0;
}

inline void add(Field& field, Quirk quirk) {
  field.type |= static_cast<u32>(quirk);
}

constexpr bool is_text(Store store) {
  return store <= Store::clob;
}

/// Of UTF-8 text or of bytes, in what the store counts.
int size_in(Store store, Bytes text);

/// `interval day(2) to second(6)` is `interval day to second`, with 2 and 6. A word in brackets joins the
/// name: `varchar2 char`, `nvarchar max`. A star is `most_digits`.
struct TypeName {
  explicit TypeName(std::string_view declared);

  std::string name;
  std::vector<int> numbers;
};

struct Type {
  std::string_view name;
  Store store;
  bool padded = false;
  std::optional<int> precision = std::nullopt;  ///< Where the name implies it.
};

/// Nothing for a type that is not listed.
const Type* find(std::span<const Type> types, std::string_view declared);

/// Sets the field's type and limits, and for text, bytes and exact numbers, its encoder. False if the column
/// can take no such values.
bool bind(std::span<const Type> types, Field& field, const Layout::Column& column);

/// For a `Store::instant` or `Store::zoned`, in UTC. It has no finer fraction than the column.
oracle::DateTime time_of(const Field& field, Bytes stored);
/// The value, which a `Store::float4` holds exactly.
double float_of(const Field& field, Bytes stored);

/// For `DdlDialect::convert`, where ALTER converts the values by itself or not at all.
std::string convert(std::span<const Type> types, const Conversion& conversion);
template <const auto& types>
std::string convert_among(const Conversion& conversion) {
  return convert(types, conversion);
}

/// For `DdlDialect::constant`, where a new column gets no DEFAULT.
std::optional<std::string> no_constant(Connection& connection, const Field& field, Bytes encoded);

/// `columns` has the name, the type, whether it is generated, whether it is NOT NULL, whether it trims, folds
/// and replaces NULL, and the most bytes of a `Store::characters`, which become its `Field::scale`. `uniques`
/// has, for each column of each unique index, the index, whether it is checked at once, the column, and
/// whether it is the primary key. True is 1.
Layout layout_from(const std::vector<Row>& columns, const std::vector<Row>& uniques);

/// `'it''s'`
std::string literal(std::string_view text);

}  // namespace redorep::apply::odbc_types
