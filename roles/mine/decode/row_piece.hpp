#pragma once

#include <optional>

#include "roles/mine/decode/image.hpp"
#include "roles/mine/decode/vector.hpp"

// The layouts of operations on table rows. They are the same in a row vector, which makes a change, and
// in the undo record, which would reverse it.
namespace redorep::mine {

/// Numbered as the codes of Oracle's layer 11.
enum class PieceOperation : u8 {
  insert = 2,
  remove = 3,
  lock = 4,
  update = 5,
  overwrite = 6,
  repoint = 8,
  insert_rows = 11,
  remove_rows = 12,
  log_columns = 16,  ///< Changes nothing; carries supplemental columns.
  log_marker = 22,   ///< Changes nothing.
};

/// Where a row piece lies.
struct PieceAddress {
  u32 block = 0;
  u16 slot = 0;
  auto operator<=>(const PieceAddress&) const = default;
};

/// The flag byte of a row piece.
struct PieceFlags {
  u8 bits = 0;

  bool is_cluster_key() const { return (bits & 0x80) != 0; }
  bool is_in_cluster() const { return (bits & 0x40) != 0; }
  bool is_head() const { return (bits & 0x20) != 0; }
  bool has_first_column() const { return (bits & 0x08) != 0; }
  bool is_whole_row() const { return (bits & 0x2f) == 0x2c; }
  bool continues_column() const { return (bits & 0x02) != 0; }  ///< Its first is the rest of one.
  bool column_goes_on() const { return (bits & 0x01) != 0; }    ///< Its last is only the start of one.
  bool splits_a_column() const { return (bits & 0x03) != 0; }
};

/// Reads a value of a packed row: a length, then the bytes. NULL is empty.
inline Bytes take_packed(View& in) {
  const u8 length = in.take<u8>();
  if (length == 0xff) return null_value;
  return in.take(length == 0xfe ? in.take<u16>() : length);
}

class RowPiece {
 public:
  /// From the fields of a row vector, or the body of an undo record.
  [[gnu::always_inline]] explicit RowPiece(Fields fields)
      : link_(fields.take()), header_(fields.take()), data_(fields) {}

  PieceOperation operation() const { return static_cast<PieceOperation>(header_.at<u8>(10) & 0x1f); }
  bool has_row_scn() const { return (header_.at<u8>(10) & 0x40) != 0; }
  bool is_forward() const { return (header_.at<u8>(11) & 0x03) == 1; }
  bool is_whole_piece() const {
    return operation() == PieceOperation::insert || operation() == PieceOperation::overwrite;
  }
  bool has_columns() const { return is_whole_piece() || operation() == PieceOperation::update; }
  /// For an operation that `has_columns`.
  PieceFlags flags() const { return {header_.at<u8>(16)}; }

  u32 block() const { return header_.at<u32>(0); }
  /// For an operation on several rows, the first of them.
  PieceAddress address() const {
    const u8 slot_at = slot_offsets[static_cast<u8>(operation())];
    return {block(), slot_at != 0 ? header_.at<u16>(slot_at) : u16{0}};
  }

  /// The undo block that a row vector names as holding its undo, if it names one.
  std::optional<u32> undo_block() const {
    const u8 kind = link_.at<u8>(0) & 0x0f;
    if (kind != 1 && kind != 2) return std::nullopt;
    const std::size_t body = (link_.at<u8>(1) & 0x08) != 0 ? 8 : 4;
    return link_.at<u32>(kind == 1 ? body + 8 : body);
  }

  // For a whole piece.
  u8 column_count() const { return header_.at<u8>(18); }
  PieceAddress next_piece() const { return {header_.at<u32>(28), header_.at<u16>(32)}; }
  /// Then its one data field cannot be decoded without its block.
  bool is_compressed() const {
    return is_whole_piece() && column_count() != 0 && !data_.empty() &&
           data_.next_size() == header_.at<u16>(40);
  }

  // For an operation on several rows.
  u8 row_count() const { return header_.at<u8>(18); }
  u16 slot_of_row(std::size_t row) const { return header_.at<u16>(20 + row * sizeof(u16)); }
  Fields data() const { return data_; }

  /// Calls `visit(offset, value, fragment)` for each column given. `offset` is relative to the first of
  /// them, NULL is empty, and `fragment` has the flags that make the value only part of one.
  template <typename Visit>
  void for_each_column(const Visit& visit) const {
    Fields rest = data_;
    if (operation() == PieceOperation::update) {
      visit_update(rest, visit);
    } else if (is_whole_piece() && !is_compressed()) {
      visit_piece(rest, visit);
    }
  }

  Fields after_data() const {
    Fields rest = data_;
    if (operation() == PieceOperation::update) {
      visit_update(rest, [](int, Bytes, PieceFlags) {});
    } else if (is_whole_piece()) {
      rest.skip(is_compressed() ? 1 : column_count());
    }
    return rest;
  }

 private:
  /// By operation; 0 where there is no slot. A `switch` would often be mispredicted.
  static constexpr auto slot_offsets = [] {
    using enum PieceOperation;
    std::array<u8, 32> offsets{};
    const auto set = [&](u8 offset, auto... operations) {
      ((offsets[static_cast<u8>(operations)] = offset), ...);
    };
    set(42, insert, overwrite);
    set(16, remove, lock);
    set(20, update, insert_rows, remove_rows);
    set(24, repoint);
    return offsets;
  }();

  PieceFlags fragment_at(int position, int last) const {
    const u8 mask = (position == 0 ? 0x02 : 0) | (position == last ? 0x01 : 0);
    return {static_cast<u8>(flags().bits & mask)};
  }

  template <typename Visit>
  void visit_piece(Fields& rest, const Visit& visit) const {
    const int count = column_count();
    const bool splits = flags().splits_a_column();
    for (int column = 0; column < count; ++column) {
      visit(column, rest.take().bytes(), splits ? fragment_at(column, count - 1) : PieceFlags());
    }
  }

  template <typename Visit>
  void visit_update(Fields& rest, const Visit& visit) const {
    const int last = header_.at<u8>(22) - 1;
    const int given = header_.at<u8>(23);
    View positions = rest.take();
    if (positions.empty()) return;
    const int first = positions.at<u16>(0);
    if (const bool is_packed = (header_.at<u8>(11) & 0x80) != 0; is_packed) {
      View values = rest.take();
      for (int entry = 0; entry < given; ++entry)
        visit(entry, take_packed(values), fragment_at(first + entry, last));
      return;
    }
    // When NULLs are trimmed off the end of a piece, the list is longer than `given`, and has entries
    // without a field.
    for (int entry = 0; entry < static_cast<int>(positions.size() / sizeof(u16)); ++entry) {
      const bool is_null = entry >= given || (header_.at<u8>(26 + entry / 8) >> (entry % 8) & 1) != 0;
      const bool has_field = !is_null || (!rest.empty() && rest.next_size() == 0);
      const int position = positions.at<u16>(entry * sizeof(u16));
      visit(position - first, has_field ? rest.take().bytes() : null_value, fragment_at(position, last));
    }
  }

  View link_;
  View header_;
  Fields data_;
};

/// What supplemental logging adds to the undo of a row piece: the SQL operation, the piece's place in
/// the change and in the row, and old values of columns that did not change.
class Supplement {
 public:
  enum class Statement : u8 { update = 1, insert = 2, remove = 4, cluster_key = 8, lock = 0x10 };

  explicit Supplement(Fields fields) : header_(fields.take()), columns_(fields) {}

  /// Nothing when the undo has none.
  [[gnu::flatten]] static std::optional<Supplement> of(const RowPiece& undo) { return at(undo.after_data()); }
  /// `rest` is what follows an undo's old values.
  [[gnu::always_inline]] static std::optional<Supplement> at(Fields rest) {
    constexpr std::size_t header_size = 20;
    // With row dependencies the row's SCN comes first.
    if (!rest.empty() && rest.next_size() < header_size) rest.take();
    if (rest.empty() || rest.next_size() < header_size) return std::nullopt;
    return std::optional<Supplement>(std::in_place, rest);
  }

  Statement statement() const { return Statement{header_.at<u8>(0)}; }
  bool starts_change() const { return (header_.at<u8>(1) & 0x08) != 0; }
  bool ends_change() const { return (header_.at<u8>(1) & 0x04) != 0; }
  bool is_partition_maintenance() const { return (header_.at<u8>(1) & 0x80) != 0; }
  /// The stored column number of the first column given in the undo, and in the redo.
  int undo_start() const { return header_.at<u16>(6); }
  int redo_start() const { return header_.at<u16>(8); }

  /// Nothing when the piece that the operation addresses is the head.
  std::optional<PieceAddress> head() const {
    if (header_.size() < 26 || (header_.at<u8>(1) & 0x10) != 0) return std::nullopt;
    return PieceAddress{header_.at<u32>(20), header_.at<u16>(24)};
  }

  /// For a compressed piece: a bit for each stored column that the update assigned. It may be left out.
  Bytes assigned_columns() const {
    const bool is_given = (header_.at<u32>(16) & 0x2000) != 0 && !columns_.empty();
    return is_given ? columns_.optional_field(columns_.count()).bytes() : Bytes();
  }

  /// As in `RowPiece`, but with stored column numbers.
  template <typename Visit>
  void for_each_column(const Visit& visit) const {
    const std::size_t count = header_.at<u16>(2);
    if (count == 0) return;
    Fields rest = columns_;
    View numbers = rest.take();
    rest.take();
    numbers.require(0, count * sizeof(u16));
    for (std::size_t entry = 0; entry < numbers.size() / sizeof(u16); ++entry) {
      const u8 mask = (entry == 0 ? 0x02 : 0) | (entry == count - 1 ? 0x01 : 0);
      visit(numbers.at<u16>(entry * sizeof(u16)), entry < count ? rest.take().bytes() : null_value,
            PieceFlags{static_cast<u8>(header_.at<u8>(1) & mask)});
    }
  }

 private:
  View header_;
  Fields columns_;
};

}  // namespace redorep::mine
