#include "plog/json_text.hpp"

#include <chrono>

#include "common/base/text.hpp"
#include "common/oracle/charset.hpp"
#include "common/oracle/datetime.hpp"

namespace redorep::plog::json {
namespace {

void separate(Buffer& out) {
  if (out.empty()) return;
  const char last = out.view().back();
  if (last != '{' && last != '[' && last != ':' && last != '\n') out.push_back(',');
}

}  // namespace

void open(Buffer& out, char bracket) {
  separate(out);
  out.push_back(bracket);
}

void key(Buffer& out, std::string_view name) {
  separate(out);
  char* at = out.extend(name.size() + 3);
  *at = '"';
  copy_short(copy_short(at + 1, name), "\":");
}

void put(Buffer& out, Bytes text) {
  separate(out);
  std::size_t good = oracle::utf8_prefix_size(text);
  if (good == text.size()) return append_json_string(out, text);
  std::string shown;
  for (; good < text.size(); good = oracle::utf8_prefix_size(text)) {
    shown.append(text.substr(0, good)).append("\\x").append(to_hex(text.substr(good, 1)));
    text.remove_prefix(good + 1);
  }
  append_json_string(out, shown.append(text));
}

void put(Buffer& out, oracle::Xid xid) {
  out.push_back('"');
  append_decimal(out, u64{xid.segment});
  out.push_back('.');
  append_decimal(out, u64{xid.slot});
  out.push_back('.');
  append_decimal(out, u64{xid.wrap});
  out.push_back('"');
}

void put(Buffer& out, oracle::RedoTime time) {
  put(out, Bytes(to_string(time)));
}

void put_integer(Buffer& out, u64 magnitude, bool negative) {
  separate(out);
  if (negative) out.push_back('-');
  append_decimal(out, magnitude);
}

void put_unix_time(Buffer& out, u64 seconds) {
  constexpr u64 year_10000 = 253'402'300'800;
  if (seconds == 0 || seconds >= year_10000) return out.append("null");
  const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(seconds / 86400)));
  const auto field = [](u64 value) { return static_cast<u8>(value); };
  out.push_back('"');
  oracle::append_date(out, {int{date.year()}, field(unsigned{date.month()}), field(unsigned{date.day()}),
                            field(seconds / 3600 % 24), field(seconds / 60 % 60), field(seconds % 60)});
  out.append("Z\"");
}

}  // namespace redorep::plog::json
