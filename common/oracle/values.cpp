#include "common/oracle/values.hpp"

#include "common/base/checksum.hpp"
#include "common/base/text.hpp"
#include "common/oracle/oson.hpp"
#include "common/oracle/vector.hpp"

namespace redorep::oracle {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

template <typename T>
T big_endian_at(Bytes stored, std::size_t offset) {
  return load<T>(stored.data() + offset, std::endian::big);
}

/// The low `6 * Width` bits of a number.
template <int Width>
char* write_base64_number(char* at, u64 value) {
  for (int i = 0; i < Width; ++i) at[i] = base64_digits[(value >> (6 * (Width - 1 - i))) & 63];
  return at + Width;
}

void append_physical_rowid(Buffer& out, u32 segment, u32 file, u32 block, u16 slot) {
  char* at = write_base64_number<6>(out.extend(18), segment);
  at = write_base64_number<3>(at, file);
  write_base64_number<3>(write_base64_number<6>(at, block), slot);
}

/// Without padding.
void append_base64(Buffer& out, Bytes bytes) {
  u32 bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<u8>(byte);
    for (count += 8; count >= 6; count -= 6) write_base64_number<1>(out.extend(1), bits >> (count - 6));
  }
  if (count != 0) write_base64_number<1>(out.extend(1), bits << (6 - count));
}

void append_universal_rowid(Buffer& out, Bytes stored) {
  constexpr char physical = 1;
  constexpr char logical = 2;
  if (stored.starts_with(physical)) {
    if (stored.size() != 13) fail_value_size("UROWID", stored.size());
    return append_physical_rowid(out, big_endian_at<u32>(stored, 1), big_endian_at<u16>(stored, 5),
                                 big_endian_at<u32>(stored, 7), big_endian_at<u16>(stored, 11));
  }
  if (!stored.starts_with(logical) || stored.size() < 2)
    fail_value("UROWID", "it is neither physical nor logical");
  out.push_back('*');
  append_base64(out, stored.substr(1));
}

void append_whole_or_nothing(Buffer& out, Bytes image, void (*append)(Buffer&, Bytes)) {
  const std::size_t size = out.size();
  try {
    append(out, image);
  } catch (const BadValue&) {
    out.resize(size);
    throw;
  }
}

std::string in_parentheses(std::optional<int> digits) {
  return digits ? fmt::format("({})", *digits) : "";
}

std::string number_name(const ColumnType& type) {
  if (!type.scale) return type.precision ? "FLOAT" + in_parentheses(type.precision) : "NUMBER";
  if (!type.precision) return fmt::format("NUMBER(*,{})", *type.scale);
  if (*type.scale == 0) return "NUMBER" + in_parentheses(type.precision);
  return fmt::format("NUMBER({},{})", *type.precision, *type.scale);
}

/// The name of a type that is known, but not decoded.
std::string other_name(u16 code) {
  switch (code) {
    case 58: return "XMLTYPE or another opaque type";
    case 111: return "REF";
    case 114: return "BFILE";
    case 121: return "an object type";
    case 122: return "a nested table";
    case 123: return "VARRAY";
    default: return fmt::format("type {}", code);
  }
}

}  // namespace

bool decode_boolean(Bytes stored) {
  if (stored.size() != 1) fail_value_size("BOOLEAN", stored.size());
  if (stored[0] != 0 && stored[0] != 1) fail_value("BOOLEAN", "it is neither true nor false");
  return stored[0] == 1;
}

RowId decode_rowid(Bytes stored) {
  if (stored.size() != 10) fail_value_size("ROWID", stored.size());
  return {DataObjectId{big_endian_at<u32>(stored, 0)}, big_endian_at<u32>(stored, 4),
          big_endian_at<u16>(stored, 8)};
}

void append_rowid(Buffer& out, RowId row) {
  append_physical_rowid(out, number(row.segment), row.block >> 22, row.block & 0x3f'ffff, row.slot);
}

RowId stand_in_rowid(Bytes key) {
  const u64 hash = checksum(key);
  return {DataObjectId{static_cast<u32>(hash >> 32)}, static_cast<u32>(hash),
          static_cast<u16>(stand_in_mark | checksum(key, hash))};
}

bool is_supported(const ColumnType& type) {
  switch (type.code) {
    case TypeCode::varchar:
    case TypeCode::fixed_char:
    case TypeCode::long_text: return !name_of(type.charset).empty();
    case TypeCode::number:
    case TypeCode::binary_float:
    case TypeCode::binary_double:
    case TypeCode::date:
    case TypeCode::timestamp:
    case TypeCode::timestamp_with_zone:
    case TypeCode::timestamp_local_zone:
    case TypeCode::interval_months:
    case TypeCode::interval_seconds:
    case TypeCode::raw:
    case TypeCode::long_raw:
    case TypeCode::rowid:
    case TypeCode::universal_rowid:
    case TypeCode::boolean: return true;
    default: return false;
  }
}

bool has_text_form(const ColumnType& type) {
  return type.code == TypeCode::clob ? !name_of(type.charset).empty()
                                     : is_lob(type.code) || is_supported(type);
}

std::string sql_name(const ColumnType& type) {
  const std::string national = type.charset == CharsetId::al16utf16 ? "N" : "";
  std::string timestamp = "TIMESTAMP" + in_parentheses(type.scale);
  // The set is named only when it is the reason for a refusal.
  const std::string charset = is_text(type.code) && !is_supported(type)
                                  ? fmt::format(" in character set {}", static_cast<u16>(type.charset))
                                  : "";
  switch (type.code) {
    case TypeCode::varchar: return national + "VARCHAR2" + charset;
    case TypeCode::fixed_char: return national + "CHAR" + charset;
    case TypeCode::long_text: return "LONG" + charset;
    case TypeCode::number: return number_name(type);
    case TypeCode::binary_float: return "BINARY_FLOAT";
    case TypeCode::binary_double: return "BINARY_DOUBLE";
    case TypeCode::date: return "DATE";
    case TypeCode::timestamp: return timestamp;
    case TypeCode::timestamp_with_zone: return timestamp + " WITH TIME ZONE";
    case TypeCode::timestamp_local_zone: return timestamp + " WITH LOCAL TIME ZONE";
    case TypeCode::interval_months: return "INTERVAL YEAR" + in_parentheses(type.precision) + " TO MONTH";
    case TypeCode::interval_seconds:
      return "INTERVAL DAY" + in_parentheses(type.precision) + " TO SECOND" + in_parentheses(type.scale);
    case TypeCode::raw: return "RAW";
    case TypeCode::long_raw: return "LONG RAW";
    case TypeCode::rowid: return "ROWID";
    case TypeCode::universal_rowid: return "UROWID";
    case TypeCode::boolean: return "BOOLEAN";
    case TypeCode::clob: return "CLOB";
    case TypeCode::blob: return "BLOB";
    case TypeCode::json: return "JSON";
    case TypeCode::vector: return "VECTOR";
  }
  return other_name(static_cast<u16>(type.code));
}

void append_text(Buffer& out, const ColumnType& type, Bytes stored) {
  switch (type.code) {
    case TypeCode::varchar:
    case TypeCode::fixed_char:
    case TypeCode::clob:
    case TypeCode::long_text: return append_utf8(out, type.charset, stored);
    case TypeCode::number: return append_number(out, decode_number(stored));
    case TypeCode::binary_float: return append_float(out, decode_binary_float(stored));
    case TypeCode::binary_double: return append_float(out, decode_binary_double(stored));
    case TypeCode::date: return append_date(out, decode_date(stored));
    case TypeCode::timestamp:
    case TypeCode::timestamp_local_zone: return append_timestamp(out, decode_timestamp(stored));
    case TypeCode::timestamp_with_zone: return append_zoned_time(out, decode_zoned_time(stored));
    case TypeCode::interval_months: return append_interval(out, decode_month_interval(stored));
    case TypeCode::interval_seconds: return append_interval(out, decode_second_interval(stored));
    case TypeCode::raw:
    case TypeCode::blob:
    case TypeCode::long_raw: return append_hex(out, stored);
    case TypeCode::json: return append_whole_or_nothing(out, stored, append_oson);
    case TypeCode::vector: return append_whole_or_nothing(out, stored, append_vector);
    case TypeCode::rowid: return append_rowid(out, decode_rowid(stored));
    case TypeCode::universal_rowid: return append_universal_rowid(out, stored);
    case TypeCode::boolean: return out.append(decode_boolean(stored) ? "true" : "false");
    default: throw BadValue(fmt::format("{} is not supported", sql_name(type)));
  }
}

DateTime decode_time(const ColumnType& type, Bytes stored, bool local_in_utc) {
  if (type.code == TypeCode::date) return decode_date(stored);
  if (type.code == TypeCode::timestamp_with_zone) return decode_zoned_time(stored).utc;
  const DateTime time = decode_timestamp(stored);
  return local_in_utc && type.code == TypeCode::timestamp_local_zone ? to_utc(time, type.time_zone) : time;
}

}  // namespace redorep::oracle
