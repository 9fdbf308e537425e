#include "common/oracle/ids.hpp"

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"

namespace redorep::oracle {

std::string to_string(Xid xid) {
  return fmt::format("{}.{}.{}", xid.segment, xid.slot, xid.wrap);
}

Xid parse_xid(std::string_view text) {
  text = trimmed(text);
  const std::size_t first = text.find('.');
  const std::size_t last = text.rfind('.');
  if (first == last) fail(Status::usage, "'{}' is not an XID such as 5.0.124211", text);
  return {static_cast<u16>(parse_number(text.substr(0, first), 0xffff)),
          static_cast<u16>(parse_number(text.substr(first + 1, last - first - 1), 0xffff)),
          static_cast<u32>(parse_number(text.substr(last + 1), 0xffffffff))};
}

std::string to_string(RowId row) {
  Buffer text;
  append_rowid(text, row);
  return std::string(text.view());
}

DateTime date_of(RedoTime time) {
  const auto seconds = static_cast<u32>(time);
  const u32 days = seconds / 86400;
  return {static_cast<int>(1988 + days / 372), static_cast<u8>(days / 31 % 12 + 1),
          static_cast<u8>(days % 31 + 1),      static_cast<u8>(seconds / 3600 % 24),
          static_cast<u8>(seconds / 60 % 60),  static_cast<u8>(seconds % 60)};
}

std::string to_string(RedoTime time) {
  const DateTime date = date_of(time);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", date.year, date.month, date.day, date.hour,
                     date.minute, date.second);
}

}  // namespace redorep::oracle
