#include "roles/mine/row_decoder.hpp"

#include "roles/mine/decode/index_row.hpp"
#include "roles/mine/decode/split_undo.hpp"
#include "roles/mine/decode/table_block.hpp"

namespace redorep::mine {
namespace {

using Statement = Supplement::Statement;

constexpr std::size_t largest_row = std::size_t{128} << 20;
constexpr std::size_t most_loaded_runs = 4096;

/// The operation that reverses `operation`, for those that are decoded.
std::optional<PieceOperation> reverse_of(PieceOperation operation) {
  using enum PieceOperation;
  switch (operation) {
    case insert: return remove;
    case remove: return insert;
    case insert_rows: return remove_rows;
    case remove_rows: return insert_rows;
    case lock:
    case update:
    case overwrite:
    case repoint:
    case log_columns:
    case log_marker: return operation;
  }
  return std::nullopt;
}

[[gnu::always_inline]] inline UndoEntry entry_at(const UndoHeader& header, u32 undo_block) {
  const u8 previous = header.previous_record();
  return {.block = previous != 0 ? undo_block : header.previous_block(),
          .previous_record = previous,
          .flags = header.begins_transaction() ? u8{UndoEntry::begins_transaction} : u8{0}};
}

/// A rollback's row vector is the operation that the undo record held, so both give the same.
[[gnu::always_inline]] inline u32 fingerprint_of(const UndoHeader& header, const RowPiece& piece) {
  const PieceAddress address = piece.address();
  const u64 place = u64{address.block} << 24 | u64{address.slot} << 8 | static_cast<u8>(piece.operation());
  constexpr u64 golden_ratio = 0x9e3779b97f4a7c15;
  return static_cast<u32>(((place * golden_ratio) ^ number(header.object())) * golden_ratio >> 32) | 1;
}

/// An entry may have moved to another block by the time that it is rolled back.
u32 fingerprint_of_entry(const UndoHeader& header) {
  return number(header.object()) << 1 | 1;
}

void check_pair(const RowDecoder::Pair& pair, const RowPiece& undo, const RowPiece& redo) {
  const auto named_undo = redo.undo_block();
  const bool names_this_undo =
      pair.undo.header.is_head() || !named_undo || *named_undo == pair.undo_vector.block();
  if (reverse_of(redo.operation()) != undo.operation() ||
      redo.operation() != PieceOperation{code_of(pair.redo->opcode)} || !redo.is_forward() ||
      redo.block() != undo.block() || !names_this_undo) {
    fail(Status::bad_redo, "a row vector (11.{}) does not belong to the undo before it",
         code_of(pair.redo->opcode));
  }
}

/// Oracle can lock a row for a statement that then does not change it.
void require_no_open_change(Transaction& transaction) {
  if (transaction.pair_offsets.empty()) return;
  if (!transaction.pairs_only_lock) {
    fail(Status::bad_redo, "a change to a row of object {} lacks its last piece",
         number(transaction.pairs_object));
  }
  transaction.forget_pairs();
}

}  // namespace

[[gnu::always_inline]] inline bool RowDecoder::keep_part(Transaction& transaction, const Pair& pair) {
  const UndoHeader& header = pair.undo.header;
  if (!header.is_tail() && !header.is_middle()) return false;
  keep_undo_part(pair.undo, transaction.undo_parts);
  UndoEntry entry = entry_at(header, pair.undo_vector.block());
  entry.flags |= UndoEntry::changes_no_row;
  transaction.undo.push(entry);
  return true;
}

[[gnu::always_inline]] inline Fields RowDecoder::whole_undo(const Transaction& transaction,
                                                            const Pair& pair) {
  return pair.undo.header.is_head() ? join_undo(pair.undo, transaction.undo_parts.view(), joined_undo_)
                                    : pair.undo.body;
}

[[gnu::always_inline]] inline void RowDecoder::add_piece(Transaction& transaction, const Pair& pair,
                                                         const Fields& body, const RowPiece& undo,
                                                         const RowPiece* redo, UndoEntry& entry) {
  const bool is_lock = undo.operation() == PieceOperation::lock;
  const bool is_marker = undo.operation() == PieceOperation::log_marker;
  auto supplement = Supplement::of(undo);
  if (!supplement) {
    if (is_lock || is_marker) return;
    fail(Status::bad_redo, "a change has no supplemental data. Run ALTER DATABASE ADD SUPPLEMENTAL LOG DATA");
  }
  const bool starts = supplement->starts_change();
  const bool ends = supplement->ends_change();
  const Statement statement = supplement->statement();
  if (statement == Statement::cluster_key || (is_lock && statement == Statement::lock) ||
      (is_marker && !starts && !ends))
    return;

  if (starts) {
    require_no_open_change(transaction);
  } else if (transaction.pair_offsets.empty() || transaction.pairs_object != pair.undo.header.object()) {
    fail(Status::bad_redo, "a piece of a row change comes without the first");
  }
  entry.flags |= starts ? UndoEntry::in_change | UndoEntry::starts_change : UndoEntry::in_change;

  if (ends) [[likely]] {
    assembler_.begin(pair.table);
    if (!starts) add_kept_pairs(transaction, body.order());
    assembler_.add(undo, redo, *supplement);
    if (const RowChange* change = assembler_.finish())
      entry.changes = emit(transaction, origin_of(pair), *change);
    transaction.forget_pairs();
    return;
  }
  if (transaction.pairs.size() > largest_row)
    fail(Status::bad_redo, "a row change is over the limit of 128 MiB");
  transaction.pairs_object = pair.undo.header.object();
  transaction.pairs_only_lock = is_lock && (starts || transaction.pairs_only_lock);
  transaction.pair_offsets.push_back(static_cast<u32>(transaction.pairs.size()));
  body.save(transaction.pairs);
  (pair.redo != nullptr ? pair.redo->fields : Fields()).save(transaction.pairs);
}

void RowDecoder::change(Transaction& transaction, const Pair& pair) {
  if (transaction.half_undone) finish_undoing(transaction);
  if (keep_part(transaction, pair)) return;
  const UndoHeader& header = pair.undo.header;
  UndoEntry entry = entry_at(header, pair.undo_vector.block());
  if (pair.redo != nullptr && !reverse_of(PieceOperation{code_of(pair.redo->opcode)})) {
    if (pair.redo->opcode == Opcode::array_update) {
      fail(Status::bad_redo,
           "an array update (11.19) cannot be decoded. Run ALTER DATABASE ADD SUPPLEMENTAL LOG DATA");
    }
    const bool is_upkeep =
        pair.redo->opcode == Opcode::cluster_key_index || pair.redo->opcode == Opcode::cluster_key_links;
    if (!is_upkeep) fail(Status::bad_redo, "the row vector 11.{} is not known", code_of(pair.redo->opcode));
    transaction.undo.push(entry);
    return;
  }

  Fields body = whole_undo(transaction, pair);
  RowPiece undo(body);
  // Not an `optional`, which GCC fills with zeros first.
  RowPiece redo_if_any(pair.redo != nullptr ? pair.redo->fields : body);
  const RowPiece* redo = pair.redo != nullptr ? &redo_if_any : nullptr;
  if (redo != nullptr) check_pair(pair, undo, *redo);
  entry.fingerprint = fingerprint_of(header, undo);

  const PieceOperation operation = undo.operation();
  if (redo == nullptr || operation == PieceOperation::log_columns ||
      operation == PieceOperation::log_marker) {
    entry.flags |= UndoEntry::changes_no_row;
  }
  if (redo != nullptr && operation == PieceOperation::remove_rows) {
    entry.changes = add_rows(transaction, pair, *redo, plog::Operation::insert);
  } else if (redo != nullptr && operation == PieceOperation::insert_rows) {
    entry.changes = add_rows(transaction, pair, undo, plog::Operation::remove);
  } else if (redo != nullptr || operation == PieceOperation::log_columns) {
    add_piece(transaction, pair, body, undo, redo, entry);
  }
  transaction.undo_parts.clear();
  transaction.undo.push(entry);
}

void RowDecoder::add_kept_pairs(const Transaction& transaction, std::endian order) {
  for (StoredView in(transaction.pairs.view()); !in.empty();) {
    RowPiece undo(Fields::restore(in, order));
    Fields redo = Fields::restore(in, order);
    const auto piece = redo.empty() ? std::nullopt : std::optional(RowPiece(redo));
    assembler_.add(undo, piece ? &*piece : nullptr, Supplement::of(undo).value());
  }
}

u16 RowDecoder::add_rows(Transaction& transaction, const Pair& pair, const RowPiece& rows,
                         plog::Operation operation) {
  require_no_open_change(transaction);
  Fields data = rows.data();
  View lengths = data.take();
  View packed = data.take();
  const std::size_t wide_scn = pair.format.has_wide_scns() ? 8 : 6;
  const std::size_t row_scn_size = rows.has_row_scn() ? wide_scn : 0;
  u16 changes = 0;
  try {
    for (std::size_t row = 0; row < rows.row_count(); ++row) {
      View bytes(packed.take(lengths.at<u16>(row * sizeof(u16))), packed.order());
      const PieceAddress address{rows.address().block, rows.slot_of_row(row)};
      changes += emit(transaction, origin_of(pair),
                      assembler_.unpack(pair.table, operation, bytes, row_scn_size, address));
    }
  } catch (const Error&) {
    take_back(transaction, changes);
    throw;
  }
  return changes;
}

void RowDecoder::change_entry(Transaction& transaction, const Pair& pair) {
  require_whole(transaction);
  if (keep_part(transaction, pair)) return;
  UndoEntry entry = entry_at(pair.undo.header, pair.undo_vector.block());
  entry.fingerprint = fingerprint_of_entry(pair.undo.header);
  const IndexRowChange row = read_index_row(assembler_, pair.table, whole_undo(transaction, pair), pair.redo);
  if (row.change != nullptr)
    entry.changes = emit(transaction, {pair.table, row.segment, pair.scn}, *row.change);
  transaction.undo_parts.clear();
  transaction.undo.push(entry);
}

void RowDecoder::load(Transaction& transaction, const TableLayout& table, const Vector& block,
                      oracle::Scn scn) {
  require_whole(transaction);
  UndoEntry entry{
      .block = block.block(), .fingerprint = number(table.decoded.object), .flags = UndoEntry::loaded_block};
  // A load that is rolled back leaves its blocks to the next one.
  std::vector<u64>& runs = transaction.loaded_runs;
  const u64 place = u64{number(block.segment())} << 32 | entry.block;
  const bool starts_run = !last_load(transaction) || transaction.undo.top(store_).block + 1 != entry.block;
  if (starts_run && std::ranges::find(runs, place) != runs.end()) {
    transaction.state = Transaction::State::load_in_doubt;
    transaction.pairs_object = table.decoded.object;
    return;
  }
  try {
    u16 slot = 0;
    for (const View& row : rows_of_block(block)) {
      entry.changes +=
          emit(transaction, {table, block.segment(), scn},
               assembler_.unpack(table, plog::Operation::insert, row, 0, {block.block(), slot++}));
    }
  } catch (const Error&) {
    take_back(transaction, entry.changes);
    throw;
  }
  if (starts_run && runs.size() < most_loaded_runs) runs.push_back(place);
  transaction.undo.push(entry);
}

std::optional<oracle::ObjectId> RowDecoder::last_load(Transaction& transaction) {
  if (transaction.undo.empty()) return std::nullopt;
  const UndoEntry& top = transaction.undo.top(store_);
  return top.has(UndoEntry::loaded_block) ? std::optional(oracle::ObjectId{top.fingerprint}) : std::nullopt;
}

u16 RowDecoder::emit(Transaction& transaction, const Origin& origin, const RowChange& change) {
  if (listener_ != nullptr) [[unlikely]]
    return listener_->changed(origin.table, origin.segment, change) ? 1 : 0;
  if (transaction.lobs || !origin.table.lobs.empty()) [[unlikely]]
    return lobs_.add(transaction, origin.table, change, origin.segment, origin.scn, encoder_) ? 1 : 0;
  const auto offset = static_cast<u32>(transaction.changes.size());
  if (!encoder_.encode(origin.table, change, origin.segment, origin.scn, transaction.changes)) return 0;
  transaction.offsets.push_back(offset);
  return 1;
}

void RowDecoder::take_back(Transaction& transaction, u16 changes) {
  if (listener_ != nullptr) return listener_->taken_back(changes);
  if (!transaction.lobs) return buffer_.drop_changes(transaction, changes);
  for (; changes > 0; --changes) lobs_.undo_change(transaction);
}

void RowDecoder::pass_over(Transaction& transaction, const Vector& vector, const UndoRecord& undo) {
  transaction.forget_pairs();
  transaction.undo_parts.clear();
  transaction.half_undone = false;
  UndoEntry entry = entry_at(undo.header, vector.block());
  entry.changes = 1;
  transaction.undo.push(entry);
}

void RowDecoder::note_lob_undo(Transaction& transaction, const Vector& vector, const UndoRecord& undo) {
  if (transaction.half_undone) finish_undoing(transaction);
  UndoEntry entry = entry_at(undo.header, vector.block());
  entry.flags |= UndoEntry::changes_no_row | UndoEntry::changes_lob;
  transaction.undo.push(entry);
}

void RowDecoder::roll_back(Transaction& transaction, const Vector& applied, const Vector* row) {
  UndoStack& stack = transaction.undo;
  if (row == nullptr) {
    // Any part of a split undo record can be named alone, before or after the row vector.
    if (!stack.empty() && stack.top(store_).has(UndoEntry::changes_no_row))
      roll_back_if_newest(transaction, applied);
    return;
  }
  if (undo_to(transaction, applied, *row)) return;
  transaction.state = Transaction::State::broken;
  fail(Status::bad_redo, "a rollback matches no change of its transaction");
}

bool RowDecoder::undo_to(Transaction& transaction, const Vector& applied, const Vector& row) {
  UndoStack& stack = transaction.undo;
  const UndoHeader header(Fields(applied.fields).take());
  const UndoEntry undone = entry_at(header, applied.block());
  const u32 fingerprint = header.is_of_index_entry() ? fingerprint_of_entry(header)
                                                     : fingerprint_of(header, RowPiece(row.fields));
  while (!stack.empty()) {
    const UndoEntry entry = stack.top(store_);
    pop(transaction);
    if (entry.is_at(undone)) return entry.fingerprint == 0 || entry.fingerprint == fingerprint;
  }
  return false;
}

void RowDecoder::roll_back_if_newest(Transaction& transaction, const Vector& applied) {
  const UndoEntry undone = entry_at(UndoHeader(Fields(applied.fields).take()), applied.block());
  if (!transaction.undo.empty() && transaction.undo.top(store_).is_at(undone)) pop(transaction);
}

void RowDecoder::pop(Transaction& transaction) {
  const UndoEntry entry = transaction.undo.top(store_);
  transaction.undo.pop();
  if (entry.changes != 0) take_back(transaction, entry.changes);
  if (entry.has(UndoEntry::changes_lob)) lobs_.undo_vector(transaction);
  if (std::vector<u64>& runs = transaction.loaded_runs;
      entry.has(UndoEntry::loaded_block) && !runs.empty() && static_cast<u32>(runs.back()) == entry.block)
    runs.pop_back();
  if (!entry.has(UndoEntry::in_change)) return;
  if (transaction.pair_offsets.empty()) {
    transaction.half_undone = !entry.has(UndoEntry::starts_change);
  } else {
    transaction.pairs.resize(transaction.pair_offsets.back());
    transaction.pair_offsets.pop_back();
  }
}

void RowDecoder::finish_undoing(Transaction& transaction) {
  while (transaction.half_undone) {
    if (transaction.undo.empty() || !transaction.undo.top(store_).has(UndoEntry::changes_no_row)) {
      fail(Status::bad_redo, "a rollback has undone only part of a row change");
    }
    pop(transaction);
  }
}

void RowDecoder::require_whole(Transaction& transaction) {
  finish_undoing(transaction);
  require_no_open_change(transaction);
}

}  // namespace redorep::mine
