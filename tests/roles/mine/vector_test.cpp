#include "roles/mine/decode/vector.hpp"

#include <random>

#include <catch2/catch.hpp>

namespace redorep::mine {
namespace {

TEST_CASE("a vector's fields are measured exactly, whatever follows their lengths") {
  const std::endian order = GENERATE(std::endian::little, std::endian::big);
  std::mt19937 random(Catch::rngSeed());
  for (const std::size_t count : {0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 255, 1000, 32766}) {
    for (const bool is_longest : {false, true}) {
      Buffer lengths;
      std::size_t expected = 0;
      for (std::size_t field = 0; field < count; ++field) {
        const auto length = static_cast<u16>(is_longest ? 0xffff : random());
        lengths.put(length, order);
        expected += padded(length);
      }
      lengths.append(std::string(Buffer::slack, '\xff'));
      CHECK(padded_sum(lengths.data(), count, order) == expected);
    }
  }
}

TEST_CASE("fields are skipped as they are taken, and never past the last") {
  Buffer lengths;
  lengths.put_all(u16{1}, u16{0}, u16{5}, u16{2});
  const Bytes data = "a...bcdef...gh..";
  CHECK_THROWS_AS(Fields(View(lengths.view()), data.substr(1)), Error);
  Fields fields(View(lengths.view()), data);
  CHECK_THROWS_AS(fields.skip(5), Error);
  fields.skip(3);
  CHECK(fields.take().bytes() == "gh");
  CHECK(fields.empty());
}

}  // namespace
}  // namespace redorep::mine
