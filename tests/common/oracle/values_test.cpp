#include "common/oracle/values.hpp"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <random>
#include <set>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "common/oracle/regions.hpp"
#include "tests/support/shared.hpp"

namespace redorep::oracle {
namespace {

using Catch::Contains;
using test::from_hex;

std::string text_of(const ColumnType& type, Bytes stored) {
  Buffer out;
  append_text(out, type, stored);
  return std::string(out.view());
}

std::string text_of_hex(TypeCode code, std::string_view hex) {
  return text_of({code}, from_hex(hex));
}

std::vector<std::vector<std::string>> read_table(const Path& path) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : test::split_lines(test::read_all(path))) {
    if (line.empty()) continue;
    auto& fields = rows.emplace_back(1);
    for (const char c : line) c == '\t' ? void(fields.emplace_back()) : fields.back().push_back(c);
  }
  rows.erase(rows.begin());
  return rows;
}

class Random {
 public:
  int between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  u64 bits() { return engine_(); }

 private:
  std::mt19937_64 engine_{20240229};
};

std::string bytes_of(std::initializer_list<int> values) {
  std::string bytes;
  for (const int value : values) bytes += static_cast<char>(value);
  return bytes;
}

template <typename T>
std::string big_endian(T value) {
  std::string bytes(sizeof value, 0);
  store(bytes.data(), value, std::endian::big);
  return bytes;
}

/// From plain decimal, other than zero.
std::string encode_number(std::string text) {
  const bool negative = std::erase(text, '-') != 0;
  if (text.find('.') == std::string::npos) text += '.';
  if (text.find('.') % 2 != 0) text.insert(0, "0");
  int exponent = static_cast<int>(text.find('.') / 2) - 1;
  std::erase(text, '.');
  if (text.size() % 2 != 0) text += '0';
  for (; text.starts_with("00"); --exponent) text.erase(0, 2);
  while (text.ends_with("00")) text.resize(text.size() - 2);
  std::string stored = bytes_of({negative ? 62 - exponent : 193 + exponent});
  for (std::size_t i = 0; i < text.size(); i += 2) {
    const int digit = std::stoi(text.substr(i, 2));
    stored += static_cast<char>(negative ? 101 - digit : digit + 1);
  }
  return negative && stored.size() < 21 ? stored + '\x66' : stored;
}

std::string encode_date(int year, int month, int day, int hour = 0, int minute = 0, int second = 0) {
  return bytes_of({year / 100 + 100, year % 100 + 100, month, day, hour + 1, minute + 1, second + 1});
}

template <typename Float, typename Bits>
void check_float_round_trip(TypeCode code, Bits bits) {
  if (!std::isfinite(std::bit_cast<Float>(bits))) return;
  constexpr Bits top = Bits{1} << (8 * sizeof bits - 1);
  const std::string text = text_of({code}, big_endian<Bits>((bits & top) != 0 ? ~bits : bits | top));
  Float parsed{};
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  REQUIRE(std::bit_cast<Bits>(parsed) == bits);
}

void check_known_answer(const ColumnType& type, const std::string& stored, std::string expected) {
  if (type.charset == CharsetId{1} && stored == "\x80") {
    CHECK_THROWS_AS(text_of(type, stored), BadValue);
    return;
  }
  const std::string text = text_of(type, stored);
  if (is_text(type.code)) {
    expected = boost::json::parse(expected).as_string().c_str();
  } else if (type.code == TypeCode::binary_float && expected != "NaN") {
    CHECK(std::stof(text) == std::stof(expected));
    return;
  } else if (type.code == TypeCode::binary_double && expected != "NaN") {
    CHECK(std::stod(text) == std::stod(expected));
    return;
  } else if (type.code != TypeCode::interval_seconds && expected.find(':') != std::string::npos) {
    expected[expected.find(' ')] = 'T';
    if (type.code == TypeCode::timestamp_with_zone) expected.erase(expected.find(' '), 1);
  }
  CHECK(text == expected);
}

TEST_CASE("every scalar that Oracle servers have stored gives its known answer") {
  NEEDS_SHARED(shared);
  int checked = 0;
  for (const auto& row : read_table(shared / "oracle/values.tsv")) {
    if (row[0] == "oson" || std::set{112, 113, 119, 127}.contains(std::stoi(row[0]))) continue;
    INFO(row[0] << " " << row[1]);
    ColumnType type{static_cast<TypeCode>(std::stoi(row[0]))};
    if (is_text(type.code))
      type.charset = static_cast<CharsetId>(std::stoi(row[0].substr(row[0].find(':') + 1)));
    CHECK(is_supported(type));
    check_known_answer(type, from_hex(row[1]), row[2]);
    ++checked;
  }
  CHECK(checked > 220);
}

TEST_CASE("a NUMBER of any exponent, length and sign keeps every digit") {
  Random random;
  for (int exponent = -65; exponent <= 62; ++exponent) {
    for (int size = 1; size <= 20; ++size) {
      std::string text(300, '0');
      for (int i = 0; i < size; ++i) {
        const int digit = random.between(i == 0 || i == size - 1 ? 1 : 0, 99);
        text.replace(124 + 2 * (i - exponent), 2, fmt::format("{:02}", digit));
      }
      text.insert(126, ".");
      text.erase(text.find_last_not_of('0') + 1);
      text.erase(0, std::min<std::size_t>(text.find_first_not_of('0'), 125));
      if (text.ends_with('.')) text.pop_back();
      REQUIRE(text_of({TypeCode::number}, encode_number(text)) == text);
      REQUIRE(text_of({TypeCode::number}, encode_number("-" + text)) == "-" + text);
    }
  }
}

TEST_CASE("a NUMBER fits a precision and a scale only with every digit") {
  const auto holds = [](int precision, int scale, const std::string& text) {
    return fits(text == "0" ? Number() : decode_number(encode_number(text)), precision, scale);
  };
  for (const char* text : {"0", "-999.9", "0.1", "100"}) CHECK(holds(4, 1, text));
  for (const char* text : {"1000", "0.01", "-1.25"}) CHECK_FALSE(holds(4, 1, text));
  for (const char* text : {"0", "0.00099"}) CHECK(holds(2, 5, text));
  for (const char* text : {"0.001", "0.000001"}) CHECK_FALSE(holds(2, 5, text));
  for (const char* text : {"0", "9900"}) CHECK(holds(2, -2, text));
  for (const char* text : {"10", "10000"}) CHECK_FALSE(holds(2, -2, text));
}

TEST_CASE("a NUMBER becomes an integer only when that is exact") {
  const auto integer = [](const std::string& text) { return to_int64(decode_number(encode_number(text))); };
  Random random;
  for (int i = 0; i < 5000; ++i) {
    const i64 value = static_cast<i64>(random.bits()) >> (i % 64);
    if (value != 0) REQUIRE(integer(std::to_string(value)) == value);
  }
  CHECK(to_int64(decode_number("\x80")) == 0);
  CHECK(integer("9223372036854775807") == INT64_MAX);
  CHECK(integer("-9223372036854775808") == INT64_MIN);
  for (const char* text : {"9223372036854775808", "-9223372036854775809", "18446744073709551617", "0.5",
                           "0.0001", "100.01", "100000000000000000000"}) {
    CHECK_FALSE(integer(text));
  }
  CHECK_FALSE(to_int64(decode_number("\xff\x65")));
}

TEST_CASE("binary floats are printed with the fewest digits that give them back") {
  Random random;
  for (int i = 0; i < 10000; ++i) {
    check_float_round_trip<float>(TypeCode::binary_float, static_cast<u32>(random.bits()));
    check_float_round_trip<double>(TypeCode::binary_double, random.bits());
  }
  Buffer out;
  for (const double value : {1.0, -0.0, 1e15, 1e16, 0.0001, 0.00001, 5e-324}) {
    append_float(out, value);
    out.push_back(' ');
  }
  append_float(out, 1e15F);
  CHECK(out.view() == "1.0 -0.0 1000000000000000.0 1e+16 0.0001 1e-05 5e-324 1000000000000000.0");
  CHECK(text_of_hex(TypeCode::binary_float, "ff7fffff") == "3.4028235e+38");
  CHECK(text_of_hex(TypeCode::binary_float, "007fffff") == "-Infinity");
}

TEST_CASE("timestamps of every year keep their fields") {
  Random random;
  for (int year = -4712; year <= 9999; year += year == -1 ? 2 : 1) {
    const std::array at{random.between(1, 12), random.between(1, 28), random.between(0, 23),
                        random.between(0, 59), random.between(0, 59)};
    const u32 fraction = random.between(0, 999'999'999);
    const std::string stored = encode_date(year, at[0], at[1], at[2], at[3], at[4]);
    const std::string text = fmt::format("{}{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", year < 0 ? "-" : "",
                                         std::abs(year), at[0], at[1], at[2], at[3], at[4]);
    REQUIRE(text_of({TypeCode::date}, stored) == text);
    REQUIRE(text_of({TypeCode::timestamp}, stored + big_endian(fraction)) ==
            fmt::format("{}.{:09}", text, fraction));
  }
}

TEST_CASE("the calendar is Julian up to 1582, and has no year 0") {
  const auto day = [](int year, int month, int day_of_month) {
    return gregorian_day(decode_date(encode_date(year, month, day_of_month)));
  };
  CHECK(day(1970, 1, 1) == 0);
  CHECK(day(2000, 2, 29) == 11016);
  CHECK(day(1, 1, 1) == -719162);
  CHECK(day(-1, 12, 31) == -719163);
  CHECK(day(-1, 2, 29) == -719469);
  CHECK(day(1582, 10, 10) == -141432);
  CHECK_FALSE(day(1500, 2, 29));
  CHECK_FALSE(day(-4, 2, 29));
  CHECK_THROWS_AS(day(1700, 2, 29), BadValue);
  CHECK_THROWS_AS(day(-2, 2, 29), BadValue);

  const std::vector<std::pair<DateTime, DateTime>> neighbours{{{-1, 12, 31, 23}, {1, 1, 1}},
                                                              {{1582, 10, 4, 23}, {1582, 10, 15}},
                                                              {{1500, 2, 29, 23}, {1500, 3, 1}},
                                                              {{1900, 2, 28, 23}, {1900, 3, 1}},
                                                              {{9999, 12, 31, 23}, {10000, 1, 1}}};
  for (const auto& [earlier, later] : neighbours) {
    CHECK(plus_minutes(earlier, 60) == later);
    CHECK(plus_minutes(later, -60) == earlier);
  }
}

TEST_CASE("every offset shows the local time, and leads back to the instant") {
  const std::string utc = encode_date(2024, 3, 1, 0, 30, 5) + big_endian(u32{7});
  for (int offset = -12 * 60; offset <= 14 * 60; ++offset) {
    const std::string stored = utc + bytes_of({offset / 60 + 20, offset % 60 + 60});
    const int local = 24 * 60 + 30 + offset;
    const std::string zone =
        fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60, std::abs(offset) % 60);
    REQUIRE(text_of({TypeCode::timestamp_with_zone}, stored) ==
            fmt::format("2024-{}T{:02}:{:02}:05.000000007{}", local < 24 * 60 ? "02-29" : "03-01",
                        local / 60 % 24, local % 60, zone));
    const DateTime instant = decode_zoned_time(stored).utc;
    REQUIRE(to_utc(plus_minutes(instant, offset), zone) == instant);
  }
}

TEST_CASE("named zones follow their own rules, whatever the host's zone and locale") {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs
  setenv("TZ", "Pacific/Chatham", 1);
  tzset();
  std::setlocale(LC_ALL, "C.UTF-8");
  const auto shown = [](const std::string& utc, std::string_view zone) {
    return text_of({TypeCode::timestamp_with_zone}, utc + from_hex("00000000") + from_hex(zone));
  };
  const std::string summer = encode_date(2016, 7, 1, 16);
  CHECK(shown(summer, "8190") == "2016-07-01T12:00:00.000000000-04:00 America/New_York");
  CHECK(shown(encode_date(9999, 1, 1, 16), "8190") == "9999-01-01T11:00:00.000000000-05:00 America/New_York");
  CHECK(shown(encode_date(1500, 3, 1), "8190") == "1500-02-29T19:04:00.000000000-04:56 America/New_York");
  CHECK(shown(summer, "9348") == "2016-07-01T16:00:00.000000000+00:00 region 1234");
  CHECK(shown(summer, "8484") == "2016-07-01T16:00:00.000000000+00:00 Asia/Riyadh87");
  CHECK(to_utc({2016, 7, 1, 12}, "america/NEW_york") == DateTime{2016, 7, 1, 16});
  CHECK(to_utc({2016, 11, 6, 1, 30}, "America/New_York") == DateTime{2016, 11, 6, 6, 30});
  CHECK(to_utc({2016, 7, 1, 12}, "-8:00") == DateTime{2016, 7, 1, 20});
  unsetenv("TZ");
  tzset();
  std::setlocale(LC_ALL, "C");
  // NOLINTEND(concurrency-mt-unsafe)
  for (const char* zone : {"", "Mars/Olympus", "+25:00", "+01:60", "+0100", "01:00", "+0a:00"}) {
    CHECK_THROWS_WITH(to_utc({}, zone), Contains("is not known"));
  }
}

TEST_CASE("every region has its name, and all but the solar times of Riyadh have rules") {
  for (const auto& [id, name] : known_regions()) {
    REQUIRE(is_time_zone(name) == (name.find("Riyadh8") == std::string_view::npos));
  }
  NEEDS_SHARED(shared);
  const auto rows = read_table(shared / "oracle/timezone-regions.tsv");
  CHECK(rows.size() == known_regions().size());
  for (const auto& row : rows) {
    const ZonedTime time = decode_zoned_time(encode_date(2000, 1, 1) + from_hex("00000000" + row[1]));
    REQUIRE(name_of(time.region.value()) == row[2]);
  }
}

TEST_CASE("intervals keep every part and their sign") {
  Random random;
  const auto biased = [](int value) { return big_endian(static_cast<u32>(value) + 0x8000'0000U); };
  for (int i = 0; i < 5000; ++i) {
    const int sign = i % 2 == 0 ? 1 : -1;
    const char mark = sign > 0 ? '+' : '-';
    const int leading = random.between(0, 999'999'999) >> (i % 31);
    const int months = random.between(leading == 0 ? 1 : 0, 11);
    REQUIRE(text_of({TypeCode::interval_months}, biased(sign * leading) + bytes_of({60 + sign * months})) ==
            fmt::format("{}{}-{:02}", mark, leading, months));
    const std::array at{random.between(0, 23), random.between(0, 59), random.between(0, 59),
                        random.between(1, 999'999'999)};
    const std::string stored = biased(sign * leading) +
                               bytes_of({60 + sign * at[0], 60 + sign * at[1], 60 + sign * at[2]}) +
                               biased(sign * at[3]);
    REQUIRE(text_of({TypeCode::interval_seconds}, stored) ==
            fmt::format("{}{} {:02}:{:02}:{:02}.{:09}", mark, leading, at[0], at[1], at[2], at[3]));
  }
}

TEST_CASE("row ids, booleans and raw bytes have their text forms") {
  CHECK(text_of_hex(TypeCode::rowid, "ffffffffffffffffffff") == "D/////AP/AAP///P//");
  CHECK(text_of_hex(TypeCode::universal_rowid, "02666f6f62") == "*Zm9vYg");
  CHECK(text_of_hex(TypeCode::universal_rowid, "02666f6f6261") == "*Zm9vYmE");
  CHECK(text_of_hex(TypeCode::boolean, "00") == "false");
  CHECK(text_of_hex(TypeCode::long_raw, "fe00ff") == "fe00ff");
}

TEST_CASE("an impossible value is an error that says what is wrong") {
  const auto [code, hex, fault] = GENERATE(table<int, const char*, const char*>({
      {2, "c1", "1 byte"},
      {2, "c165", "digit is out of range"},
      {2, "c100", "digit is out of range"},
      {2, "3e64", "lacks"},
      {2, "3e66", "lacks"},
      {2, "3e666466", "digit is out of range"},
      {2, "c10201", "is zero"},
      {2, "c1020202020202020202020202020202020202020202", "22 bytes"},
      {100, "800000", "3 bytes"},
      {101, "80000000", "4 bytes"},
      {12, "64640101010101", "no year 0"},
      {12, "00000000000000", "year"},
      {12, "78630101010101", "year"},
      {12, "35570101010101", "year"},
      {12, "c8640101010101", "year"},
      {12, "78780d01010101", "month is out"},
      {12, "7878021e010101", "no such day"},
      {12, "78780101190101", "time of day"},
      {12, "78780101010100", "time of day"},
      {12, "7878010101010100000001", "11 bytes"},
      {180, "787801010101013b9aca00", "fraction"},
      {181, "78780101010101143c", "9 bytes"},
      {181, "7878010101010100000000151e", "differ in sign"},
      {181, "7878010101010100000000303c", "out of range"},
      {182, "8000000139", "differ in sign"},
      {182, "8000000048", "out of range"},
      {182, "000000003c", "out of range"},
      {183, "80000001543c3c80000000", "out of range"},
      {183, "800000013c3c3c7fffffff", "differ in sign"},
      {252, "02", "neither"},
      {69, "0102", "2 bytes"},
      {208, "0102", "2 bytes"},
      {208, "0302", "neither"},
      {114, "00", "BFILE is not supported"},
  }));
  CHECK_THROWS_WITH(text_of_hex(static_cast<TypeCode>(code), hex), Contains(fault));
}

TEST_CASE("damaged bytes give plain text or a BadValue, and nothing else") {
  const auto [code, hex] = GENERATE(table<int, const char*>({{2, "3d644e382966"},
                                                             {100, "c0490fd0"},
                                                             {12, "c7c70c1f183c3c"},
                                                             {181, "c7c70c1f183c3c3b9ac9ff8648"},
                                                             {181, "35580101010101000000000c3c"},
                                                             {182, "4465360131"},
                                                             {183, "4465360125010144653601"},
                                                             {208, "01000122d5000c000006db0000"}}));
  Random random;
  for (int i = 0; i < 1500; ++i) {
    std::string stored = from_hex(hex);
    stored[random.bits() % stored.size()] = static_cast<char>(random.bits());
    if (i % 8 == 0) stored.resize(random.between(0, 24), 2);
    Buffer out("x");
    try {
      append_text(out, {static_cast<TypeCode>(code)}, stored);
      REQUIRE(std::ranges::all_of(out.view(),
                                  [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }));
    } catch (const BadValue&) {
      REQUIRE(out.view() == "x");
    }
  }
}

TEST_CASE("types have their SQL names, and only scalars are supported") {
  CHECK(sql_name({TypeCode::number, 22, 10, -2}) == "NUMBER(10,-2)");
  CHECK(sql_name({TypeCode::number, 22, 126}) == "FLOAT(126)");
  CHECK(sql_name({TypeCode::timestamp_local_zone, 11, {}, 6}) == "TIMESTAMP(6) WITH LOCAL TIME ZONE");
  CHECK(sql_name({.code = TypeCode::varchar, .charset = CharsetId::al16utf16}) == "NVARCHAR2");
  const ColumnType ebcdic{.code = TypeCode::varchar, .charset = CharsetId{5}};
  CHECK(sql_name(ebcdic) == "VARCHAR2 in character set 5");
  CHECK(sql_name({TypeCode{999}}) == "type 999");
  CHECK_FALSE(is_supported(ebcdic));
  CHECK_FALSE(is_supported({.code = TypeCode::clob, .charset = CharsetId::al32utf8}));
  CHECK_FALSE(is_supported({TypeCode{119}}));
}

}  // namespace
}  // namespace redorep::oracle
