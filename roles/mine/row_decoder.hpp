#pragma once

#include "roles/mine/decode/change_encoder.hpp"
#include "roles/mine/decode/transaction_vectors.hpp"
#include "roles/mine/lob/joiner.hpp"

namespace redorep::mine {

/// Follows what one transaction does to the rows of replicated tables: groups its pairs of undo and redo
/// into row changes, and takes them back when Oracle rolls them back.
///
/// A savepoint leaves no trace in the redo, and a statement that fails is undone in the same way: Oracle
/// applies the transaction's undo records newest first, and logs which one each time. "Drop the last
/// change" would be wrong, since the record undone may be an index entry, a lock or another table's row.
/// So each undo record of a replicated row is remembered by its address, and matched by it.
class RowDecoder {
 public:
  RowDecoder(TransactionBuffer& buffer, StateStore& store, bool needs_keys)
      : buffer_(buffer), store_(store), encoder_(needs_keys), lobs_(buffer) {}

  LobJoiner& lobs() { return lobs_; }

  /// One undo vector, and the row vector that follows it, if any.
  struct Pair {
    const TableLayout& table;
    const Vector& undo_vector;
    const UndoRecord& undo;
    const Vector* redo;
    oracle::Scn scn;
    const redo::Format& format;
  };

  /// When it throws, the same pair may be given again.
  void change(Transaction& transaction, const Pair& pair);

  /// The same for an index-organized table, where the vector after the undo is one of layer 10.
  void change_entry(Transaction& transaction, const Pair& pair);

  /// Inserts the rows of a vector that `is_table_block`. When it throws, it has inserted none.
  void load(Transaction& transaction, const TableLayout& table, const Vector& block, oracle::Scn scn);

  /// The table of a direct-path load, if that is the last thing that the transaction is known to have done.
  ///
  /// A load has no undo, so the redo does not say when it is rolled back. It is, for certain, once an earlier
  /// undo record is applied, and it is not while a later one stands. After any other rollback it is in doubt.
  std::optional<oracle::ObjectId> last_load(Transaction& transaction);

  /// Remembers the undo record of a LOB's vector, so that its rollback reaches `lobs`.
  void note_lob_undo(Transaction& transaction, const Vector& vector, const UndoRecord& undo);

  /// `applied` reports the rollback, and `row` is the row vector before it, if any.
  void roll_back(Transaction& transaction, const Vector& applied, const Vector* row);

  /// Takes back all that is newer than the undo record applied, and that too. False if it was not found.
  bool undo_to(Transaction& transaction, const Vector& applied, const Vector& row);

  /// For a rollback that need not have a match.
  void roll_back_if_newest(Transaction& transaction, const Vector& applied);

  /// Before a commit: throws unless every row change that stands is whole.
  void require_whole(Transaction& transaction);

  /// Takes the row changes in place of the transaction's buffer.
  class Listener {
   public:
    Listener() = default;
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    virtual ~Listener() = default;

    /// Says whether the change counts, so that a rollback takes it back.
    virtual bool changed(const TableLayout& table, oracle::DataObjectId segment, const RowChange& change) = 0;
    virtual void taken_back(u16 changes) = 0;
  };
  /// From now on an update also lists the columns that it set to the values they had.
  void report_to(Listener& listener) {
    listener_ = &listener;
    assembler_.list_assigned_columns();
  }
  /// After `change` has thrown: the undo record counts as one change, so that its rollback finds a match.
  void pass_over(Transaction& transaction, const Vector& vector, const UndoRecord& undo);

 private:
  struct Origin {
    const TableLayout& table;
    oracle::DataObjectId segment;
    oracle::Scn scn;
  };
  static Origin origin_of(const Pair& pair) { return {pair.table, pair.undo.header.segment(), pair.scn}; }

  void add_piece(Transaction& transaction, const Pair& pair, const Fields& body, const RowPiece& undo,
                 const RowPiece* redo, UndoEntry& entry);
  void add_kept_pairs(const Transaction& transaction, std::endian order);
  u16 add_rows(Transaction& transaction, const Pair& pair, const RowPiece& rows, plog::Operation operation);
  u16 emit(Transaction& transaction, const Origin& origin, const RowChange& change);
  /// Returns whether the pair is no more than part of a split undo record.
  static bool keep_part(Transaction& transaction, const Pair& pair);
  Fields whole_undo(const Transaction& transaction, const Pair& pair);
  void take_back(Transaction& transaction, u16 changes);
  void finish_undoing(Transaction& transaction);
  void pop(Transaction& transaction);

  TransactionBuffer& buffer_;
  StateStore& store_;
  RowAssembler assembler_;
  ChangeEncoder encoder_;
  LobJoiner lobs_;
  Buffer joined_undo_;
  Listener* listener_ = nullptr;
};

}  // namespace redorep::mine
