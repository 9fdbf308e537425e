#include <set>

#include <catch2/catch.hpp>

#include "common/base/checksum.hpp"
#include "common/base/text.hpp"
#include "tests/plog/reading.hpp"
#include "tests/plog/sample_frames.hpp"
#include "tests/support/shared.hpp"

namespace redorep::plog {
namespace {

using Catch::Contains;
using oracle::Scn;
using test::copies_of;
using test::failure_of;
using test::Reading;

std::string golden(const char* name) {
  return test::read_all(test::source_path("tests/plog/golden") / name);
}

Reading parse(Bytes file, std::size_t step = 4096) {
  Reading reading;
  FrameParser parser;
  reading.failure = failure_of([&] {
    for (std::size_t at = 0; at < file.size(); at += step) {
      parser.feed(file.substr(at, step));
      for (Frame frame; parser.next(frame);) reading.frames.push_back(test::copy_of(frame));
    }
  });
  return reading;
}

Reading parse(const std::vector<Frame>& frames) {
  return parse(test::file_of(frames, Compression::none));
}

Frame sample(FrameKind kind) {
  std::vector<Frame> frames = test::sample_frames();
  return std::move(*std::ranges::find(frames, kind, &Frame::kind));
}

/// The file with its first frame's header changed, and the header's checksum made to fit.
template <std::unsigned_integral T>
std::string with_header_field(std::string file, std::size_t field, T value) {
  constexpr std::size_t header = 12;
  store(&file[header + field], value);
  store(&file[header + 20], static_cast<u32>(checksum(Bytes(file).substr(header, 20), header)));
  return file;
}

TEST_CASE("every kind of frame survives a round trip") {
  std::set<FrameKind> kinds;
  for (const Frame& frame : test::sample_frames()) {
    CAPTURE(name_of(frame.kind));
    kinds.insert(frame.kind);
    CHECK(test::copy_of(test::rebuilt(frame)) == test::copy_of(frame));
  }
  for (unsigned kind = 0; kind < 256; ++kind)
    CHECK(kinds.contains(FrameKind(kind)) == !name_of(FrameKind(kind)).empty());
}

TEST_CASE("the golden file of version 1 is written byte for byte") {
  CHECK(to_hex(test::file_of(test::sample_frames(), Compression::none)) == to_hex(golden("v1.plog")));
}

// LZ4 may choose other matches in another release, so the compressed file is only read.
TEST_CASE("the golden files of version 1 are read, in parts of any size") {
  CHECK(golden("v1-lz4.plog").size() < golden("v1.plog").size());
  const Reading reading = parse(golden(GENERATE("v1.plog", "v1-lz4.plog")), GENERATE(1, 7, 4096));
  CHECK(reading.failure.message.empty());
  CHECK(reading.frames == copies_of(test::sample_frames()));
}

TEST_CASE("a frame is compressed only when that makes it smaller") {
  const std::string zeros(10'000, '\0');
  Buffer small;
  put_frame(small, 12, encode(LobChunk{.bytes = zeros}));
  CHECK(small.size() < 200);

  const Frame noise = sample(FrameKind::rollback);
  Buffer same;
  put_frame(same, 12, noise);
  CHECK(same.view().substr(24) == noise.payload.view());
}

TEST_CASE("a payload that is too short or too long is refused") {
  for (const Frame& frame : test::sample_frames()) {
    CAPTURE(name_of(frame.kind));
    const std::string longer = std::string(frame.payload.view()) + '\0';
    std::size_t accepted = 0;
    for (std::size_t size = 0; size <= longer.size(); ++size) {
      const Status status =
          failure_of([&] { test::rebuilt({frame.kind, Buffer(longer.substr(0, size))}); }).status;
      accepted += status == Status::bad_plog ? 0 : 1;
    }
    // A commit frame may end after any of its two commits, or before them.
    CHECK(accepted == (frame.kind == FrameKind::commit ? 3 : 1));
  }
}

TEST_CASE("a payload that contradicts itself is refused") {
  TableVersion version{.table = {.owner = "APP", .name = "T", .columns = {{"ID"}}, .key = {1}}};
  CHECK_THROWS_WITH(decode<TableVersion>(encode(version)), Contains("APP.T contradicts itself"));
  CHECK_THROWS_WITH(decode<Ddl>(encode(Ddl{.steps = {{Ddl::Action{11}}}})), "unknown schema change 11");
  CHECK_THROWS_WITH(decode<Piece>(encode(Rollback{})), Contains("a rollback frame where a piece frame"));

  Change change;
  CHECK_THROWS_WITH(ChangeReader({1, "\x04"}).next(change), "unknown row operation 4");
  Cell cell;
  const auto image =
      GENERATE("\x01\x03\x03x", "\x01\x01\x01\x01\x03x", "\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x03x");
  CHECK_THROWS_WITH(ImageReader(image, 3).next(cell), Contains("does not fit"));
}

TEST_CASE("a change has the bytes that the format's page shows") {
  Buffer bytes;
  put_change_header(bytes, Operation::update, TableId{7}, Scn{300},
                    {oracle::DataObjectId{73509}, 0x03000087, 2});
  ImageWriter before(bytes);
  before.put(0, "\xc1\x02");
  before.put(3, "");
  before.finish();
  ImageWriter after(bytes);
  after.put(3, "hi");
  after.finish();
  CHECK(to_hex(bytes.view()) ==
        "0207ac02251f010087000003020006000000"
        "04c102010200"
        "05000000"
        "0103046869");
}

TEST_CASE("a change's table is found whatever the length of its id") {
  for (const u32 id : {0U, 1U, 127U, 128U, 16383U, 16384U, 0xffffffffU}) {
    for (const Scn scn : {Scn{1}, Scn{255}}) {
      Buffer change;
      put_change_header(change, Operation::insert, TableId{id}, scn, {});
      CHECK(table_of_change(change.view(), 0) == TableId{id});
    }
  }
}

TEST_CASE("a flipped bit anywhere is detected, and nothing from there on is delivered") {
  const Compression compression = GENERATE(Compression::none, Compression::lz4);
  const std::vector<Frame> frames = test::sample_frames();
  const std::string sound = test::file_of(frames, compression);
  const auto all = copies_of(frames);

  Buffer prefix;
  put_preamble(prefix);
  std::size_t offset = 0;
  for (auto damaged = all.begin(); const Frame& frame : frames) {
    for (put_frame(prefix, prefix.size(), frame, compression); offset < prefix.size(); ++offset) {
      std::string file = sound;
      file[offset] = static_cast<char>(file[offset] ^ 1 << offset % 8);
      const Reading reading = parse(file);
      CAPTURE(offset);
      REQUIRE(reading.failure.status == Status::bad_plog);
      REQUIRE(reading.frames == std::vector(all.begin(), damaged));
    }
    ++damaged;
  }
  CHECK(offset == sound.size());
}

TEST_CASE("a sound frame in the wrong place is detected") {
  std::vector<Frame> frames = test::sample_frames();
  const std::string file = test::file_of(frames, Compression::none);
  const std::size_t last_size = 24 + frames.back().payload.size();
  const Reading reading = parse(file + file.substr(file.size() - last_size));
  CHECK_THAT(reading.failure.message, Contains("header is damaged"));
  CHECK(reading.frames.size() == frames.size());
}

TEST_CASE("an unknown kind of frame stops the reader") {
  std::vector<Frame> frames = test::sample_frames();
  const auto kind = GENERATE(as<u8>(), 0, 13, 255);
  frames[3].kind = FrameKind{kind};
  const Reading reading = parse(frames);
  CHECK(reading.failure.status == Status::bad_plog);
  CHECK_THAT(reading.failure.message,
             Contains("file 42") && Contains(fmt::format("unknown frame kind {}", kind)));
  CHECK(reading.frames.size() == 3);
}

TEST_CASE("a later format version, or another kind of file, is refused") {
  std::string file = golden("v1.plog");
  store(&file[8], u32{2});
  CHECK(parse(file).frames.empty());
  CHECK_THAT(parse(file).failure.message, Contains("format version 2") && Contains("Upgrade"));
  CHECK_THAT(parse("SQLite format 3 and so on").failure.message, Contains("not a PLOG file"));
}

TEST_CASE("a header with impossible values is refused before its body is awaited") {
  const std::string file = golden("v1.plog");
  const auto refusal = [](const std::string& bytes) { return parse(bytes.substr(0, 36)).failure.message; };
  CHECK(refusal(file).empty());
  CHECK_THAT(refusal(with_header_field(file, 8, u32{1})), Contains("impossible"));
  CHECK_THAT(refusal(with_header_field(file, 17, u8{2})), Contains("impossible"));
  CHECK_THAT(refusal(with_header_field(file, 18, u16{1})), Contains("impossible"));

  const std::string as_lz4 = with_header_field(file, 17, u8{1});
  CHECK_THAT(refusal(with_header_field(as_lz4, 12, u32{max_payload_size + 1})), Contains("impossible"));
  CHECK_THAT(parse(as_lz4).failure.message, Contains("does not decompress"));
  CHECK_THAT(parse(with_header_field(as_lz4, 12, u32{max_payload_size})).failure.message,
             Contains("does not decompress"));
}

TEST_CASE("frames out of order are refused") {
  std::vector<Frame> frames = test::sample_frames();
  const auto at = [&](FrameKind kind) { return std::ranges::find(frames, kind, &Frame::kind); };
  std::string expected = "the frame follows commit";
  SECTION("commits are missing") {
    frames.erase(at(FrameKind::commit));
  }
  SECTION("commits are repeated") {
    frames.insert(at(FrameKind::commit), sample(FrameKind::commit));
  }
  SECTION("a schema change is missing") {
    frames.erase(at(FrameKind::ddl));
  }
  SECTION("the file has no start") {
    frames.erase(frames.begin());
    expected = "where a file_start frame must be";
  }
  SECTION("the file starts twice") {
    frames.push_back(sample(FrameKind::file_start));
    expected = "a second file starts";
  }
  SECTION("the file has no number") {
    frames.front() = encode(FileStart{});
    expected = "no number";
  }
  CHECK_THAT(parse(frames).failure.message, Contains(expected));
}

TEST_CASE("positions are in the order in which MINE takes records") {
  const auto at = [](u16 thread, u32 sequence, u32 write, u64 scn, u16 sub_scn, u32 block,
                     u32 incarnation = 1) {
    return Position{{incarnation}, Scn{scn}, sub_scn, thread, {oracle::Sequence{sequence}, block}, write};
  };
  const Position base = at(2, 5, 10, 100, 2, 12);
  CHECK(base <= base);
  CHECK(base >= base);
  const Position later =
      GENERATE_REF(at(1, 1, 2, 1, 1, 2, 2),  // A later incarnation.
                   at(2, 6, 2, 99, 1, 2),    // A later log, whatever the SCN.
                   at(2, 5, 20, 99, 1, 20),  // A later write, whatever the SCN.
                   at(2, 5, 10, 101, 1, 11), at(2, 5, 10, 100, 3, 11), at(2, 5, 10, 100, 2, 13),
                   at(1, 1, 2, 101, 1, 2),  // Across threads, the SCN decides.
                   at(1, 1, 2, 100, 3, 2), at(3, 1, 2, 100, 2, 2));
  CAPTURE(to_string(later));
  CHECK((base < later));
  CHECK((later > base));
}

}  // namespace
}  // namespace redorep::plog
