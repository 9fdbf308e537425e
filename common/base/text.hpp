#pragma once

#include <optional>
#include <string>

#include "common/base/bytes.hpp"

namespace redorep {

/// ASCII letters only, whatever the locale.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// Without the blanks, tabs and line ends around it.
std::string_view trimmed(std::string_view text);

/// Without the byte order mark that some editors put at the start of a UTF-8 file.
std::string_view without_bom(std::string_view text);

/// Removes and returns what comes before the separator, or else all. The separator is removed too.
std::string_view take_until(std::string_view& text, char separator);

/// A part of a URL, with each `%XX` as its byte. Nothing if a `%` lacks its digits.
std::optional<std::string> percent_decoded(std::string_view text);

void append_decimal(Buffer& out, u64 value);
void append_decimal(Buffer& out, i64 value);

/// Decimal digits alone, up to `most`. Anything else throws `Status::usage`.
u64 parse_number(std::string_view text, u64 most = ~u64{0});

/// Lower-case hexadecimal.
void append_hex(Buffer& out, Bytes bytes);
std::string to_hex(Bytes bytes);
/// Whether it is pairs of hexadecimal digits, in either case.
bool is_hex(std::string_view text);
/// Writes the bytes of text that `is_hex`, and returns their end.
char* write_from_hex(char* out, std::string_view text);

/// UTF-8 text as a JSON string, with its quotes.
void append_json_string(Buffer& out, std::string_view text);

/// With control characters written as `\xNN`, so that the text cannot forge a log line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace redorep
