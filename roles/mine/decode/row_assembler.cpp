#include "roles/mine/decode/row_assembler.hpp"

#include "roles/mine/decode/defaults.hpp"

namespace redorep::mine {
namespace {

using Statement = Supplement::Statement;

u16 column_of(std::span<const u16> column_by_storage, int stored_number) {
  const auto index = static_cast<std::size_t>(stored_number - 1);
  if (index >= column_by_storage.size()) {
    fail(Status::bad_redo,
         "the row has a stored column {}, and the dictionary knows {}: the dictionary is out of step",
         static_cast<int>(index + 1), column_by_storage.size());
  }
  return column_by_storage[index];
}

}  // namespace

void RowAssembler::begin(const TableLayout& table) {
  table_ = &table;
  const std::size_t columns = table.decoded.columns.size();
  change_.before.reset(columns);
  change_.after.reset(columns);
  undo_.reset(columns);
  split_.clear();
  statement_.reset();
  assigned_.reset();
  has_head_ = false;
}

void RowAssembler::add(const RowPiece& undo, const RowPiece* redo, const Supplement& supplement) {
  const Statement statement = supplement.statement();
  if (undo.operation() != PieceOperation::lock) {
    if (statement_.value_or(statement) != statement)
      fail(Status::bad_redo, "one row change mixes two operations");
    statement_ = statement;
  }
  if (supplement.is_partition_maintenance()) {
    fail(Status::bad_redo, "partition maintenance moved a row, which is not decoded yet");
  }

  if (statement == Statement::insert) {
    // The supplemental data names the piece that was written first, and that is the last of the row.
    if (redo != nullptr && redo->is_whole_piece() && redo->flags().is_head()) {
      change_.head = redo->address();
      has_head_ = true;
    }
  } else if (!std::exchange(has_head_, true)) {
    const auto head = supplement.head();
    change_.head = head ? *head : undo.address();
  }

  // For a compressed piece, the supplemental columns are its plain image.
  const bool old_compressed = undo.is_compressed();
  const bool new_compressed = redo != nullptr && redo->is_compressed();
  if (old_compressed && new_compressed) fail(Status::bad_redo, "both images of a row are compressed");
  if (old_compressed) {
    add_compressed(supplement, undo, supplement.undo_start(), undo_);
  } else if (new_compressed) {
    add_compressed(supplement, *redo, supplement.redo_start(), change_.after);
  } else {
    add_supplement(supplement, change_.before);
  }
  if (undo.has_columns()) add_columns(undo, supplement.undo_start(), Side::undo, undo_);
  if (redo != nullptr && redo->has_columns())
    add_columns(*redo, supplement.redo_start(), Side::redo, change_.after);
}

[[gnu::noinline]] void RowAssembler::add_fragment(const SplitColumns::Fragment& fragment, Image& image) {
  if (fragment.bytes.empty()) {
    image.set(fragment.column, fragment.bytes);
  } else {
    split_.add(fragment);
  }
}

[[gnu::flatten]] void RowAssembler::add_columns(const RowPiece& piece, int start, Side side, Image& image) {
  const std::span<const u16> columns = table_->column_by_storage;
  piece.for_each_column([&](int offset, Bytes value, PieceFlags fragment) {
    const u16 column = column_of(columns, start + offset);
    if (column == TableLayout::ignored) return;
    if (fragment.splits_a_column()) [[unlikely]] {
      const auto next = piece.is_whole_piece() ? std::optional(piece.next_piece()) : std::nullopt;
      add_fragment({column, side, fragment, value, piece.address(), next}, image);
    } else if (side == Side::redo || !image.has(column)) {
      // A piece can be logged twice in one change: the first undo and the last redo count.
      image.set(column, value);
    }
  });
}

[[gnu::flatten]] void RowAssembler::add_supplement(const Supplement& supplement, Image& image) {
  supplement.for_each_column([&](int number, Bytes value, PieceFlags fragment) {
    const u16 column = column_of(table_->column_by_storage, number);
    if (column == TableLayout::ignored) return;
    if (fragment.splits_a_column()) [[unlikely]] {
      add_fragment({column, Side::supplement, fragment, value, {}, std::nullopt}, image);
    } else {
      image.set(column, value);
    }
  });
}

void RowAssembler::add_compressed(const Supplement& supplement, const RowPiece& piece, int start,
                                  Image& image) {
  add_supplement(supplement, image);
  assigned_ = supplement.assigned_columns();
  // Oracle gives no start for a side without column entries.
  if (piece.flags().has_first_column()) start = 1;
  if (start == 0) fail(Status::bad_redo, "a compressed piece of a chained row cannot be decoded");
  for (int number = start; number < start + piece.column_count(); ++number) {
    const u16 column = column_of(table_->column_by_storage, number);
    if (column == TableLayout::ignored || image.has(column)) continue;
    fail(Status::bad_redo,
         "the row is compressed, and its column {} was not logged in plain form. Run ALTER TABLE {} ADD "
         "SUPPLEMENTAL LOG DATA (ALL) COLUMNS",
         table_->decoded.columns[column].name, table_->quoted_name());
  }
}

[[gnu::flatten]] const RowChange* RowAssembler::finish() {
  if (!statement_) return nullptr;
  if (!split_.empty()) {
    if (const auto column = split_.join(undo_, change_.after, change_.before)) {
      fail(Status::bad_redo, "the pieces of column {} do not add up", table_->decoded.columns[*column].name);
    }
  }
  switch (*statement_) {
    case Statement::insert:
      change_.operation = plog::Operation::insert;
      if (!has_head_) fail(Status::bad_redo, "an inserted row has no head piece");
      // The key of a cluster is not stored in the row.
      change_.before.for_each([this](std::size_t column, Bytes value) {
        if (change_.after.get(column).empty()) change_.after.set(column, value);
      });
      finish_whole_row(change_.after);
      break;
    case Statement::remove:
      change_.operation = plog::Operation::remove;
      settle_old_values();
      finish_whole_row(change_.before);
      break;
    case Statement::update:
      change_.operation = plog::Operation::update;
      settle_old_values();
      settle_new_values();
      break;
    default: fail(Status::bad_redo, "the row operation {} is not known", static_cast<int>(*statement_));
  }
  return &change_;
}

void RowAssembler::add_value(Side side, int stored_number, Bytes value) {
  const u16 column = column_of(table_->column_by_storage, stored_number);
  if (column == TableLayout::ignored) return;
  (side == Side::undo ? undo_ : side == Side::redo ? change_.after : change_.before).set(column, value);
}

const RowChange* RowAssembler::finish_as(Statement statement, PieceAddress head) {
  statement_ = statement;
  change_.head = head;
  has_head_ = true;
  return finish();
}

void RowAssembler::settle_old_values() {
  // A column that the row does not store reads as its default, which only supplemental data gives.
  undo_.for_each([this](std::size_t column, Bytes value) {
    if (!value.empty() || !change_.before.has(column)) change_.before.set(column, value);
  });
}

void RowAssembler::settle_new_values() {
  Image& before = change_.before;
  Image& after = change_.after;
  undo_.for_each([&](std::size_t column, Bytes /*value*/) {
    if (!after.has(column)) after.set(column, null_value);
  });
  if (lists_assigned_) [[unlikely]] {
    change_.unstored.clear();
    after.for_each([&](std::size_t column, Bytes /*value*/) {
      if (!before.has(column)) change_.unstored.push_back(static_cast<u16>(column));
    });
  }
  if (table_->defaults.empty()) [[likely]] {
    after.for_each([&](std::size_t column, Bytes value) {
      if (!before.has(column)) before.set(column, null_value);
      if (before.get(column) == value && !(lists_assigned_ && was_assigned(column))) after.remove(column);
    });
  } else {
    settle_defaults(*table_, undo_, before, after);
  }
}

[[gnu::noinline]] bool RowAssembler::was_assigned(std::size_t column) const {
  if (!assigned_) return true;
  const std::vector<u16>& stored = table_->column_by_storage;
  const auto bit = static_cast<std::size_t>(std::ranges::find(stored, column) - stored.begin());
  return bit / 8 < assigned_->size() && (static_cast<u8>((*assigned_)[bit / 8]) >> (bit % 8) & 1) != 0;
}

void RowAssembler::finish_whole_row(Image& row) const {
  for (const u16 column : table_->cluster_key) {
    if (row.has(column)) continue;
    fail(Status::bad_redo, "the cluster key {} was not logged with the row",
         table_->decoded.columns[column].name);
  }
  if (table_->defaults.empty()) [[likely]]
    return;
  supply_defaults(*table_, row);
  if (change_.operation != plog::Operation::insert) return;
  for (const TableLayout::Default& added : table_->defaults) {
    const u16 column = added.column;
    if (row.has(column) || column >= table_->replicated) continue;
    fail(Status::bad_redo, "the row does not store column {}, and the dictionary lacks its default",
         table_->decoded.columns[column].name);
  }
}

const RowChange& RowAssembler::unpack(const TableLayout& table, plog::Operation operation, View row,
                                      std::size_t row_scn_size, PieceAddress address) {
  begin(table);
  change_.operation = operation;
  change_.head = address;
  Image& image = operation == plog::Operation::insert ? change_.after : change_.before;
  const PieceFlags flags{row.take<u8>()};
  row.take<u8>();
  const int count = row.take<u8>();
  if (!flags.is_whole_row() || flags.is_in_cluster()) {
    fail(Status::bad_redo, "a row of a multi-row change has the flags {:#04x}, which are not decoded",
         flags.bits);
  }
  row.take(row_scn_size);
  for (int number = 1; number <= count; ++number) {
    const Bytes value = take_packed(row);
    if (const u16 column = column_of(table_->column_by_storage, number); column != TableLayout::ignored)
      image.set(column, value);
  }
  if (!row.empty())
    fail(Status::bad_redo, "a row of a multi-row change is longer than its columns; it may be compressed");
  finish_whole_row(image);
  return change_;
}

}  // namespace redorep::mine
