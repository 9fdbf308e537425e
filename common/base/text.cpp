#include "common/base/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "common/base/error.hpp"

namespace redorep {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

std::string with_case(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= from && letter < from + 26) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

constexpr auto needs_json_escape = [] {
  std::array<bool, 256> table{};
  std::fill_n(table.begin(), 0x20, true);
  table['"'] = table['\\'] = table[0x7f] = true;
  return table;
}();

/// Of the first character, or 0 when the bytes are not UTF-8.
std::size_t utf8_size(std::string_view text) {
  const auto lead = static_cast<u8>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  u32 code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<u32, 5> least{0, 0, 0x80, 0x800, 0x10000};
  return code >= least.at(size) && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

}  // namespace

std::string to_lower(std::string_view text) {
  return with_case(text, 'A', 'a');
}

std::string to_upper(std::string_view text) {
  return with_case(text, 'a', 'A');
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

u64 parse_number(std::string_view text, u64 most) {
  u64 number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number > most) {
    fail(Status::usage, "'{}' is not a whole number from 0 to {}", text, most);
  }
  return number;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::optional<std::string> percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    plain += text[at];
    if (text[at] != '%') continue;
    const std::string_view digits = text.substr(at + 1, 2);
    if (digits.empty() || !is_hex(digits)) return std::nullopt;
    write_from_hex(&plain.back(), digits);
    at += 2;
  }
  return plain;
}

void append_decimal(Buffer& out, u64 value) {
  constexpr std::size_t most = 20;
  char* at = out.room(most);
  out.end_at(std::to_chars(at, at + most, value).ptr);
}

void append_decimal(Buffer& out, i64 value) {
  if (value < 0) out.push_back('-');
  append_decimal(out, value < 0 ? 0 - static_cast<u64>(value) : static_cast<u64>(value));
}

bool is_hex(std::string_view text) {
  return text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

char* write_from_hex(char* out, std::string_view text) {
  const auto digit = [](char c) { return (c & 15) + 9 * (c >> 6); };
  for (std::size_t i = 0; i + 1 < text.size(); i += 2)
    *out++ = static_cast<char>(digit(text[i]) << 4 | digit(text[i + 1]));
  return out;
}

void append_hex(Buffer& out, Bytes bytes) {
  char* at = out.extend(bytes.size() * 2);
  for (const char byte : bytes) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is null only when there are no bytes
    *at++ = hex_digits[static_cast<u8>(byte) >> 4];
    *at++ = hex_digits[byte & 0xf];
  }
}

std::string to_hex(Bytes bytes) {
  Buffer out;
  append_hex(out, bytes);
  return std::string(out.view());
}

void append_json_string(Buffer& out, std::string_view text) {
  char* at = out.room(text.size() * 6 + 2);
  *at++ = '"';
  for (const char byte : text) {
    if (!needs_json_escape[static_cast<u8>(byte)]) [[likely]] {
      *at++ = byte;
    } else if (byte == '"' || byte == '\\' || byte == '\n') {
      *at++ = '\\';
      *at++ = byte == '\n' ? 'n' : byte;
    } else {
      at = std::copy_n("\\u00", 4, at);
      *at++ = hex_digits[byte >> 4];
      *at++ = hex_digits[byte & 0xf];
    }
  }
  *at++ = '"';
  out.end_at(at);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte = static_cast<u8>(text.front());
    const std::size_t size = utf8_size(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(size, 1));
    // U+0080 to U+009F are controls too.
    if (size == 0 || byte < 0x20 || byte == 0x7f || (byte == 0xc2 && static_cast<u8>(text[1]) < 0xa0)) {
      result += "\\x" + to_hex(character.substr(character.size() - 1));
    } else {
      result += character;
    }
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace redorep
