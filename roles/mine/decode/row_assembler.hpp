#pragma once

#include "plog/change.hpp"
#include "roles/mine/decode/split_columns.hpp"
#include "roles/mine/dictionary/table_layout.hpp"

namespace redorep::mine {

/// A change to one row. Columns are numbered as in `TableLayout::decoded`.
struct RowChange {
  plog::Operation operation{};
  PieceAddress head;
  Image before;  ///< Update: the old values that are known. Delete: the row, with NULLs perhaps absent.
  Image after;   ///< Update: the values that changed. Insert: the row, with NULLs perhaps absent.
  /// With `list_assigned_columns`: those of an update whose old NULL was not logged, as the row did not store
  /// it.
  std::vector<u16> unstored;
};

/// Builds a row change from the one or more pairs of undo and redo in which Oracle logged it. A row can be
/// a chain of pieces, and an update can move or split them, so neither the operation nor the column
/// numbers come from the row vectors: they come from the supplemental data.
class RowAssembler {
 public:
  /// From now on an update's `after` has LogMiner's SET list, whether the values changed or not.
  void list_assigned_columns() { lists_assigned_ = true; }

  void begin(const TableLayout& table);

  /// The bytes must last until the change has been used.
  void add(const RowPiece& undo, const RowPiece* redo, const Supplement& supplement);

  /// Null when the pairs only locked the row.
  const RowChange* finish();

  /// One row of a multi-row insert or delete. `row` is the packed row.
  const RowChange& unpack(const TableLayout& table, plog::Operation operation, View row,
                          std::size_t row_scn_size, PieceAddress address);

  // For a row that is not stored in pieces, in place of `add` and `finish`.
  using Side = SplitColumns::Side;
  void add_value(Side side, int stored_number, Bytes value);
  const RowChange* finish_as(Supplement::Statement statement, PieceAddress head);

 private:
  void add_fragment(const SplitColumns::Fragment& fragment, Image& image);
  void add_columns(const RowPiece& piece, int start, Side side, Image& image);
  void add_supplement(const Supplement& supplement, Image& image);
  void add_compressed(const Supplement& supplement, const RowPiece& piece, int start, Image& image);
  void settle_old_values();
  void settle_new_values();
  bool was_assigned(std::size_t column) const;
  void finish_whole_row(Image& row) const;

  const TableLayout* table_ = nullptr;
  RowChange change_;  ///< Until `finish`, `before` has the supplemental columns and `after` the redo's.
  Image undo_;
  SplitColumns split_;
  std::optional<Supplement::Statement> statement_;
  bool has_head_ = false;
  bool lists_assigned_ = false;
  /// With a compressed piece, whose image has every column: a bit for each one that was assigned.
  std::optional<Bytes> assigned_;
};

}  // namespace redorep::mine
