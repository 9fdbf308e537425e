#pragma once

#include <string>

#include "common/oracle/charset.hpp"
#include "common/oracle/column_type.hpp"
#include "common/oracle/ids.hpp"
#include "common/oracle/number.hpp"
#include "common/oracle/time_zone.hpp"

// From the bytes that Oracle stores for a column to its value. NULL has no bytes, and is never passed
// here. Decoders allocate nothing, and throw `BadValue` for bytes that are no value of the type.
namespace redorep::oracle {

bool decode_boolean(Bytes stored);
RowId decode_rowid(Bytes stored);

/// The 18 digits of base 64.
void append_rowid(Buffer& out, RowId row);

/// A row of an index-organized table has no ROWID. This hash of its stored key stands in for one: the key
/// cannot change while the row lives.
RowId stand_in_rowid(Bytes key);
/// No block has room for so many rows as the slot of a stand-in says.
constexpr u16 stand_in_mark = 0x8000;
constexpr bool is_physical(RowId row) {
  return row.slot < stand_in_mark;
}

/// VARCHAR2, CHAR, their national forms, and LONG: the bytes are text in `ColumnType::charset`.
constexpr bool is_text(TypeCode code) {
  return code == TypeCode::varchar || code == TypeCode::fixed_char || code == TypeCode::long_text;
}

/// Whether the type is a scalar that can be decoded: no LOB, and text only in a known character set.
bool is_supported(const ColumnType& type);

/// Whether `append_text` takes the type: it `is_supported`, or is a LOB, and a CLOB in a known character set.
bool has_text_form(const ColumnType& type);

/// For messages: `NUMBER(10,2)`, `NVARCHAR2`, `TIMESTAMP(6) WITH TIME ZONE`, `type 999`.
std::string sql_name(const ColumnType& type);

/// Appends the UTF-8 text form that docs/values.md gives. Unless `is_text` or `is_lob`, it is printable
/// ASCII without quotes or backslashes. For a LOB, `stored` is its whole content. A type without a text form
/// throws `BadValue`. After a throw `out` is as it was.
void append_text(Buffer& out, const ColumnType& type, Bytes stored);

/// A DATE or any kind of TIMESTAMP. One WITH TIME ZONE comes in UTC, and with `local_in_utc`, so does one
/// WITH LOCAL TIME ZONE.
DateTime decode_time(const ColumnType& type, Bytes stored, bool local_in_utc);

}  // namespace redorep::oracle
