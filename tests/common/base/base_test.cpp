#include <random>

#include <catch2/catch.hpp>

#include "common/base/byte_view.hpp"
#include "common/base/text.hpp"
#include "tests/support/shared.hpp"

namespace redorep {
namespace {

namespace fs = std::filesystem;

TEST_CASE("varints and strings come back as they were written") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const u64 number = random() >> (random() % 64);
    const std::string text(random() % 300, 'x');
    Buffer out;
    put_varint(out, number);
    put_string(out, text);
    StoredView in(out.view());
    REQUIRE(in.take_varint() == number);
    REQUIRE(in.take_string() == text);
    REQUIRE(in.empty());
  }
}

TEST_CASE("a view reads in its byte order, and never past its end") {
  const StoredView view("\x01\x02\x03", std::endian::big);
  CHECK(view.at<u16>(1) == 0x0203);
  CHECK(StoredView(view.bytes()).at<u16>(1) == 0x0302);
  CHECK_THROWS_AS(view.at<u16>(2), Error);
  CHECK_THROWS_AS(view.part(1, ~std::size_t{0}), Error);
  CHECK_THROWS_AS(view.from(4), Error);
  const std::string endless(11, '\x80');
  CHECK_THROWS_AS(StoredView(endless).take_varint(), Error);
}

TEST_CASE("a short copy takes exactly its bytes") {
  const std::string text = "abcdefghijklmnopqrstuvwxyz";
  for (std::size_t size = 0; size <= text.size(); ++size) {
    std::string out(size + 1, '.');
    CHECK(copy_short(out.data(), Bytes(text).substr(0, size)) == out.data() + size);
    CHECK(out == text.substr(0, size) + ".");
  }
}

TEST_CASE("a URL's escapes are decoded once, and a bare % is refused") {
  CHECK(percent_decoded("p%40ss%2f%2541") == "p@ss/%41");
  for (const char* bad : {"%", "a%4", "%4g", "%-1", "%%40"}) CHECK(percent_decoded(bad) == std::nullopt);
}

TEST_CASE("the extreme integers are written whole") {
  Buffer out;
  append_decimal(out, std::numeric_limits<i64>::min());
  out.push_back(' ');
  append_decimal(out, ~u64{0});
  CHECK(out.view() == "-9223372036854775808 18446744073709551615");
}

TEST_CASE("text cannot break out of a log line or a JSON string") {
  CHECK(printable("\x9b \xe2\x82 \xed\xa0\x80 \xc0\x80 \xf0\x9f\x98\x80 \xc2") ==
        "\\x9b \\xe2\\x82 \\xed\\xa0\\x80 \\xc0\\x80 \xf0\x9f\x98\x80 \\xc2");
  CHECK(printable("a\nb\x1b[0m\xc2\x9b\xc3\xa9") == "a\\x0ab\\x1b[0m\\x9b\xc3\xa9");
  Buffer out;
  append_json_string(out, std::string("\"\\\n\t\0", 5));
  CHECK(out.view() == R"("\"\\\n\u0009\u0000")");
}

TEST_CASE("a number is digits alone, within its limit") {
  CHECK(parse_number("65535", 65535) == 65535);
  for (const char* text : {"", "-1", "1x", " 1", "65536", "99999999999999999999"})
    CHECK_THROWS_AS(parse_number(text, 65535), Error);
}

TEST_CASE("files and folders are private, and a lock has one holder") {
  const TemporaryDirectory directory;
  make_private_directory(directory / "a/b/");
  replace_file(directory / "a/b/file", "old");
  replace_file(directory / "a/b/file", "new");
  CHECK(test::read_all(directory / "a/b/file") == "new");
  CHECK(fs::status(directory / "a").permissions() == fs::perms::owner_all);
  CHECK(fs::status(directory / "a/b/file").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_THROWS_WITH(read_file(directory / "a/b/file", 2, Status::usage), Catch::Contains("the limit is 2"));

  File first(directory / "lock", File::Mode::write);
  CHECK(first.try_lock());
  CHECK_FALSE(File(directory / "lock", File::Mode::write).try_lock());
}

TEST_CASE("a full disk has an error of its own") {
  CHECK_THROWS_AS(File("/dev/full", File::Mode::write).write_at(0, "x"), DiskFull);
}

}  // namespace
}  // namespace redorep
