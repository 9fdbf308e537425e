#pragma once

#include <algorithm>

#include "common/base/byte_view.hpp"
#include "common/oracle/ids.hpp"

// Row changes as they are laid out in frames. They are read in place and written without allocation,
// so the code is in this header.
namespace redorep::plog {

/// Names a table version within one stream of PLOG files.
enum class TableId : u32 {};

enum class Operation : u8 { insert = 1, update = 2, remove = 3 };

/// `insert`, `update` or `delete`.
constexpr std::string_view name_of(Operation operation) {
  if (operation == Operation::insert) return "insert";
  return operation == Operation::update ? "update" : "delete";
}

/// One column of an image. A column that has no cell is absent: it was not logged, or did not change.
struct Cell {
  enum class Kind : u8 { null, value, lob };

  u16 column = 0;  ///< An index into the table version's columns.
  Kind kind = Kind::null;
  /// A value in Oracle's own encoding, never empty. For a LOB, its number and its length as two u64.
  Bytes bytes;
};

struct Change {
  Operation operation{};
  TableId table{};
  oracle::Scn scn{};
  oracle::RowId row;
  /// Update and delete: every old value that is known. It includes the key, if the table has one.
  Bytes before;
  /// Insert: every column. Update: the columns whose value changed, which may be none.
  Bytes after;
};

/// Consecutive changes of one transaction.
struct Changes {
  u32 count = 0;
  Bytes bytes;  ///< May go on past the last of them.
};

namespace cell_tag {
constexpr u64 null = 0;
constexpr u64 skip = 1;
constexpr u64 lob = 2;  ///< Larger tags are a value of `tag - lob` bytes.
}  // namespace cell_tag

constexpr std::size_t lob_reference_size = 16;

/// Reads the cells of an image, in rising order of column.
class ImageReader {
 public:
  ImageReader(Bytes image, std::size_t columns) : in_(image), columns_(columns) {}

  bool next(Cell& cell) {
    if (in_.empty()) return false;
    u64 tag = in_.take_varint();
    if (tag == cell_tag::skip) {
      column_ += std::min(in_.take_varint(), u64{columns_});
      tag = in_.take_varint();
    }
    if (column_ >= columns_ || tag == cell_tag::skip)
      fail(Status::bad_plog, "a row does not fit its table version");
    cell.column = static_cast<u16>(column_++);
    if (tag > cell_tag::lob) [[likely]] {
      cell.kind = Cell::Kind::value;
      cell.bytes = in_.take(tag - cell_tag::lob);
    } else {
      cell.kind = tag == cell_tag::null ? Cell::Kind::null : Cell::Kind::lob;
      cell.bytes = in_.take(tag == cell_tag::null ? 0 : lob_reference_size);
    }
    return true;
  }

 private:
  StoredView in_;
  std::size_t columns_;
  u64 column_ = 0;
};

class ChangeReader {
 public:
  explicit ChangeReader(Changes changes) : in_(changes.bytes), left_(changes.count) {}

  bool next(Change& change) {
    if (left_ == 0) return false;
    --left_;
    const u8 operation = in_.take<u8>();
    if (operation < 1 || operation > 3) fail(Status::bad_plog, "unknown row operation {}", operation);
    change.operation = Operation{operation};
    change.table = TableId{static_cast<u32>(in_.take_varint())};
    change.scn = oracle::Scn{in_.take_varint()};
    change.row = {oracle::DataObjectId{in_.take<u32>()}, in_.take<u32>(), in_.take<u16>()};
    change.before = change.operation == Operation::insert ? Bytes() : in_.take(in_.take<u32>());
    change.after = change.operation == Operation::remove ? Bytes() : in_.take(in_.take<u32>());
    return true;
  }

  /// The changes that have not been read.
  Changes rest() const { return {left_, in_.bytes()}; }

 private:
  StoredView in_;
  u32 left_;
};

/// The table of the change that begins at `offset`.
inline TableId table_of_change(Bytes changes, std::size_t offset) {
  StoredView in(changes.substr(offset + 1));
  // Tables with ids of one byte and of two take turns, so a branch between them would often be mispredicted.
  const u32 two = in.at<u16>(0);
  const u32 goes_on = two >> 7 & 1;
  if ((two & 0x8080) != 0x8080) return TableId{(two & 0x7f) | (two >> 8 << 7) * goes_on};
  return TableId{static_cast<u32>(in.take_varint())};
}

/// Begins a change. An `ImageWriter` must follow for each image that the operation has, `before` first.
inline void put_change_header(Buffer& out, Operation operation, TableId table, oracle::Scn scn,
                              oracle::RowId row) {
  char* at = out.room(11 + 2 * max_varint_size);
  *at++ = static_cast<char>(operation);
  at = write_varint(at, static_cast<u32>(table));
  at = write_varint(at, number(scn));
  store(at, number(row.segment));
  store(at + 4, row.block);
  store(at + 8, row.slot);
  out.end_at(at + 10);
}

/// Appends one image. Give it columns in rising order, then call `finish`; until then, leave `out` alone.
class ImageWriter {
 public:
  explicit ImageWriter(Buffer& out) : out_(out), start_(out.size()) {
    out.extend(sizeof(u32));
    at_ = out.data() + out.size();
    limit_ = out.data() + out.capacity();
  }

  /// An empty value is NULL, as in Oracle.
  void put(std::size_t column, Bytes value) {
    at_ = copy_short(put_tag(column, tag_of(value), value.size()), value);
  }

  /// As `put`, for a value after which `Buffer::slack` bytes may be read. Its size then costs no branch.
  void put_with_slack(std::size_t column, Bytes value) {
    char* at = put_tag(column, tag_of(value), value.size());
    std::memcpy(at, value.data(), Buffer::slack);
    if (value.size() > Buffer::slack) std::memcpy(at, value.data(), value.size());
    at_ = at + value.size();
  }

  void put_lob(std::size_t column, Bytes reference) {
    at_ = copy_short(put_tag(column, cell_tag::lob, reference.size()), reference);
  }

  void finish() {
    out_.end_at(at_);
    store(out_.data() + start_, static_cast<u32>(out_.size() - start_ - sizeof(u32)));
  }

 private:
  static u64 tag_of(Bytes value) { return (cell_tag::lob + value.size()) * static_cast<u64>(!value.empty()); }

  /// Returns where the cell's `size` bytes go.
  char* put_tag(std::size_t column, u64 tag, std::size_t size) {
    const std::size_t most = 1 + 2 * max_varint_size + size + Buffer::slack;
    if (static_cast<std::size_t>(limit_ - at_) < most) [[unlikely]] {
      out_.end_at(at_);
      at_ = out_.room(most);
      limit_ = out_.data() + out_.capacity();
    }
    char* at = at_;
    if (column != next_column_) {
      *at++ = cell_tag::skip;
      at = write_varint(at, column - next_column_);
    }
    next_column_ = column + 1;
    return write_varint(at, tag);
  }

  Buffer& out_;
  std::size_t start_;
  char* at_;
  char* limit_;
  std::size_t next_column_ = 0;
};

}  // namespace redorep::plog
