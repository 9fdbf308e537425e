#include "common/redo/log_write.hpp"

#include <algorithm>
#include <tuple>

#include "common/redo/blocks.hpp"

namespace redorep::redo {
namespace {

namespace record_header {
constexpr std::size_t length = 0;
constexpr std::size_t flags = 4;
constexpr std::size_t scn_wrap = 6;
constexpr std::size_t scn_base = 8;
constexpr std::size_t sub_scn = 12;
constexpr std::size_t size = 24;
constexpr u8 holds_changes = 0x01;
constexpr u8 opens_strand = 0x04;
}  // namespace record_header

/// The first record of each strand has a longer header.
namespace strand_header {
constexpr std::size_t index = 24;
constexpr std::size_t count = 26;
constexpr std::size_t own_blocks = 28;
constexpr std::size_t all_blocks = 32;
constexpr std::size_t scn = 40;
constexpr std::size_t time = 64;
constexpr std::size_t size = 68;
}  // namespace strand_header

[[gnu::always_inline]] inline void require_strand_start(const View& strand) {
  if ((strand.at<u8>(record_header::flags) & record_header::opens_strand) == 0 ||
      strand.at<u32>(record_header::length) < strand_header::size) {
    fail(Status::bad_redo, "a log write must start here, and does not");
  }
}

[[gnu::always_inline]] inline void read_record(const View& bytes, Record& record) {
  using namespace record_header;
  const bool long_header = (bytes.at<u8>(flags) & opens_strand) != 0;
  record.vectors = bytes.from(long_header ? strand_header::size : size).bytes();
  record.scn = oracle::Scn{u64{bytes.at<u16>(scn_wrap)} << 32 | bytes.at<u32>(scn_base)};
  record.sub_scn = bytes.at<u16>(sub_scn);
}

void parse_strand(View strand, std::size_t payload_size, u32 block, std::vector<Record>& records) {
  std::size_t block_end = payload_size;
  for (std::size_t at = 0; at < strand.size();) {
    // Whether a record has crossed into the next block cannot be foreseen, so the first step takes no branch.
    do {
      const auto has_crossed = static_cast<u32>(at >= block_end);
      block += has_crossed;
      block_end += has_crossed * payload_size;
    } while (at >= block_end);
    if (block_end - at < record_header::size || strand.at<u32>(at + record_header::length) == 0)
        [[unlikely]] {
      at = block_end;
      continue;
    }
    const u32 length = strand.at<u32>(at + record_header::length);
    if (length < record_header::size || length % 4 != 0 || length > strand.size() - at) {
      fail(Status::bad_redo, "a record in block {} has the impossible length {}", block, length);
    }
    View bytes = strand.part(at, length);
    if ((bytes.at<u8>(record_header::flags) & record_header::holds_changes) != 0) {
      Record& record = records.emplace_back();
      read_record(bytes, record);
      record.block = block;
      record.offset = static_cast<u16>(block_header_size + payload_size - (block_end - at));
    }
    at += length;
  }
}

}  // namespace

Record parse_record(const View& bytes) {
  Record record;
  read_record(bytes, record);
  return record;
}

u32 blocks_in_write(const View& first_block) {
  require_strand_start(first_block);
  const u32 blocks = first_block.at<u32>(strand_header::all_blocks);
  if (blocks == 0) fail(Status::bad_redo, "a log write has no blocks");
  return blocks;
}

void parse_write(const View& blocks, std::size_t payload_size, LogWrite& write) {
  write.scn = scn_at(blocks, strand_header::scn);
  write.time = oracle::RedoTime{blocks.at<u32>(strand_header::time)};
  write.records.clear();
  const u16 strands = blocks.at<u16>(strand_header::count);
  u32 block = write.first_block;
  View rest = blocks;
  for (u16 index = 0; index < strands; ++index) {
    require_strand_start(rest);
    const u32 own_blocks = rest.at<u32>(strand_header::own_blocks);
    if (rest.at<u16>(strand_header::index) != index || own_blocks == 0) {
      fail(Status::bad_redo, "block {} is not the start of strand {} of its log write", block, index);
    }
    parse_strand(View(rest.take(own_blocks * payload_size), rest.order()), payload_size, block,
                 write.records);
    block += own_blocks;
  }
  if (!rest.empty()) fail(Status::bad_redo, "the strands of a log write end early, at block {}", block);

  const auto earlier = [](const Record& a, const Record& b) {
    return std::tie(a.scn, a.sub_scn) < std::tie(b.scn, b.sub_scn);
  };
  if (!std::ranges::is_sorted(write.records, earlier)) std::ranges::stable_sort(write.records, earlier);
}

}  // namespace redorep::redo
