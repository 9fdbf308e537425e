#pragma once

#include "common/redo/view.hpp"

// Change vectors, the parts of a record. Every record passes through here, so the code is in the header.
// Local views here and in the decoder are not `const`, since GCC 12 then keeps them out of registers.
namespace redorep::mine {

using redo::View;

/// Oracle's layer in the high byte, and the code in the low one.
enum class Opcode : u16 {
  undo = 0x0501,                   // 5.1
  begin = 0x0502,                  // 5.2
  end = 0x0504,                    // 5.4
  undone_in_block = 0x0506,        // 5.6
  undone_first_in_block = 0x050b,  // 5.11
  session = 0x0513,                // 5.19
  session_again = 0x0514,          // 5.20
  index_entry = 0x0a16,            // 10.22: what an undo record of an index entry says that it undoes
  row = 0x0b01,                    // 11.1: what an undo record of a table row says that it undoes
  cluster_key_index = 0x0b09,      // 11.9
  cluster_key_links = 0x0b0a,      // 11.10
  lob_marker = 0x0b11,             // 11.17
  array_update = 0x0b13,           // 11.19
  block_image = 0x1301,            // 19.1
  unlogged_range = 0x1302,         // 19.2
  unlogged_range_again = 0x1304,   // 19.4
  ddl = 0x1801,                    // 24.1
  load_marker = 0x1806,            // 24.6
};

enum class Layer : u8 {
  transaction = 5,
  index = 10,
  row = 11,
  direct_path = 19,
  cached_lob = 21,
  secure_file = 26
};

constexpr Layer layer_of(Opcode opcode) {
  return static_cast<Layer>(static_cast<u16>(opcode) >> 8);
}
constexpr u8 code_of(Opcode opcode) {
  return static_cast<u8>(opcode);
}

constexpr bool reports_rollback(Opcode opcode) {
  return opcode == Opcode::undone_in_block || opcode == Opcode::undone_first_in_block;
}

/// The layer comes first in either byte order.
inline Opcode opcode_at(const View& view, std::size_t offset) {
  return Opcode{View(view.bytes(), std::endian::big).at<u16>(offset)};
}

constexpr std::size_t padded(std::size_t size) {
  return (size + 3) & ~std::size_t{3};
}

/// That a vector's table of lengths has room for.
constexpr std::size_t most_fields = 0x7ffe;

/// The sum of up to `most_fields` u16s, each `padded`. It takes sixteen at a time, so that the number of a
/// vector's fields costs no mispredicted branch. It may read `Buffer::slack` bytes past the last.
[[gnu::always_inline]] inline std::size_t padded_sum(const char* lengths, std::size_t count,
                                                     std::endian order) {
  using Lengths [[gnu::vector_size(16)]] = u16;
  using Pairs [[gnu::vector_size(16)]] = u32;
  using Counts [[gnu::vector_size(16)]] = std::int16_t;
  static_assert(2 * sizeof(Lengths) <= Buffer::slack);
  constexpr std::int16_t lanes = sizeof(Lengths) / sizeof(u16);
  Pairs sum{};
  Counts left = static_cast<std::int16_t>(count) - Counts{0, 1, 2, 3, 4, 5, 6, 7};
  const auto add_next = [&] {
    Lengths next;
    std::memcpy(&next, lengths, sizeof next);
    if (order != std::endian::native) [[unlikely]]
      next = next << 8 | next >> 8;
    const auto pairs = std::bit_cast<Pairs>(left > 0 ? next : Lengths{});
    sum += (((pairs & 0xffff) + 3) & ~3U) + (((pairs >> 16) + 3) & ~3U);
    lengths += sizeof next;
    left -= lanes;
  };
  const char* const end = lengths + count * sizeof(u16);
  do {
    add_next();
    add_next();
  } while (lengths < end);
  return sum[0] + sum[1] + sum[2] + sum[3];
}

/// The fields of a vector that have not been taken yet. Their extent is checked once, at the start.
class Fields {
 public:
  Fields() = default;
  /// `lengths` has a u16 for each field, and lies in a `Buffer`. `data` starts with the fields, each padded
  /// to a multiple of four.
  [[gnu::always_inline]] Fields(const View& lengths, Bytes data)
      : lengths_(lengths.bytes().data()),
        data_(data.data()),
        count_(static_cast<u32>(lengths.size() / sizeof(u16))),
        order_(lengths.order()) {
    const std::size_t size = padded_sum(lengths_, count_, order_);
    View(data).require(0, size);
    end_ = data_ + size;
  }

  std::size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  std::endian order() const { return order_; }
  std::size_t data_size() const { return static_cast<std::size_t>(end_ - data_); }

  [[gnu::always_inline]] std::size_t next_size() const {
    if (empty()) fail(Status::bad_redo, "a change vector has too few fields");
    return load<u16>(lengths_, order_);
  }

  [[gnu::always_inline]] View take() {
    View field({data_, next_size()}, order_);
    lengths_ += sizeof(u16);
    data_ += padded(field.size());
    --count_;
    return field;
  }

  [[gnu::always_inline]] void skip(std::size_t count) {
    if (count > count_) fail(Status::bad_redo, "a change vector has too few fields");
    data_ += padded_sum(lengths_, count, order_);
    lengths_ += count * sizeof(u16);
    count_ -= static_cast<u32>(count);
  }

  /// Field `number` of those left, from 1. Empty when there is none.
  [[gnu::always_inline]] View optional_field(std::size_t number) const {
    if (number > count()) return View({}, order());
    Fields rest = *this;
    while (--number > 0) rest.take();
    return rest.take();
  }

  /// Copies them to `out`, from where `restore` reads them.
  void save(Buffer& out) const {
    put_string(out, {lengths_, count_ * sizeof(u16)});
    put_string(out, {data_, data_size()});
  }
  static Fields restore(StoredView& in, std::endian order) {
    View lengths(in.take_string(), order);
    return {lengths, in.take_string()};
  }

 private:
  const char* lengths_ = nullptr;
  const char* data_ = nullptr;
  const char* end_ = nullptr;
  u32 count_ = 0;
  std::endian order_ = std::endian::little;
};

struct Vector {
  Opcode opcode{};
  u16 container = 0;
  View header;
  Fields fields;

  u16 block_class() const { return header.at<u16>(2); }
  u32 block() const { return header.at<u32>(8); }
  /// The header and the lengths can be read; the fields cannot.
  bool encrypted() const { return (header.at<u8>(21) & 0x80) != 0; }
  oracle::DataObjectId segment() const {
    return oracle::DataObjectId{u32{header.at<u16>(6)} << 16 | header.at<u16>(22)};
  }
};

class VectorReader {
 public:
  VectorReader(Bytes vectors, const redo::Format& format)
      : rest_(vectors, format.order), has_containers_(format.has_containers()) {}

  bool empty() const { return rest_.empty(); }
  /// Of the vector that `take` would give.
  Opcode next_opcode() const { return empty() ? Opcode{} : opcode_at(rest_, 0); }

  [[gnu::always_inline]] Vector take() {
    const std::size_t header_size = has_containers_ ? 32 : 24;
    const std::size_t table_size = rest_.at<u16>(header_size);
    if (table_size < sizeof(u16) || table_size % sizeof(u16) != 0) {
      fail(Status::bad_redo, "a change vector has a length table of {} bytes", std::size_t{table_size});
    }
    View head(rest_.take(header_size + padded(table_size)), rest_.order());
    Fields fields(head.part(header_size + sizeof(u16), table_size - sizeof(u16)), rest_.bytes());
    rest_.take(fields.data_size());
    return {opcode_at(head, 0), has_containers_ ? head.at<u16>(24) : u16{0}, head, fields};
  }

 private:
  View rest_;
  bool has_containers_;
};

}  // namespace redorep::mine
