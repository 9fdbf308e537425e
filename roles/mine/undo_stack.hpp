#pragma once

#include <vector>

#include "plog/fields.hpp"
#include "roles/mine/state_store.hpp"

namespace redorep::mine {

/// An undo record of a replicated row, as far as is needed to recognise its rollback.
struct UndoEntry {
  enum Flag : u8 {
    begins_transaction = 1,
    /// Its rollback need not come with a row vector, or be noticed at all.
    changes_no_row = 2,
    in_change = 4,  ///< It is one of the pairs that make up a row change.
    starts_change = 8,
    /// Not an undo record, but a block of a direct-path load, at `block`. `fingerprint` is its table's
    /// object.
    loaded_block = 16,
    changes_lob = 32,  ///< It is of a LOB's block or index, not of a row.
  };

  /// With `previous_record` and `begins_transaction`, unique among the records that stand: its own undo
  /// block, or, for the transaction's first record there, the block before.
  u32 block = 0;
  u32 fingerprint = 0;  ///< Of the object and the row piece. 0 for part of a split undo record.
  u16 changes = 0;      ///< How many row changes it completed.
  u8 previous_record = 0;
  u8 flags = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool is_at(const UndoEntry& other) const {
    return block == other.block && previous_record == other.previous_record &&
           has(begins_transaction) == other.has(begins_transaction) && !has(loaded_block);
  }
};

void fields(auto& io, plog::Is<UndoEntry> auto& entry) {
  io(entry.block, entry.fingerprint, entry.changes, entry.previous_record, entry.flags);
}

/// A transaction's undo entries. All but the newest lie in a file, as a chain of chunks. A chunk that is
/// read back stays where it is, and later ones go after it: a snapshot may still refer to it.
class UndoStack {
 public:
  bool empty() const { return top_.empty() && last_.size == 0; }
  std::size_t in_memory() const { return top_.size(); }

  /// `push_back` would take the entry's address, and so keep it out of registers.
  [[gnu::flatten]] void push(UndoEntry entry) { top_.emplace_back() = entry; }
  /// The stack must not be empty.
  UndoEntry& top(StateStore& store);
  void pop() { top_.pop_back(); }

  /// Moves all entries but the newest `kept` to the file.
  void spill(StateStore& store, std::size_t kept);
  void clear(StateStore& store);

  friend void fields(auto& io, plog::Is<UndoStack> auto& stack) {
    io(stack.top_, stack.file_, stack.file_size_, stack.last_.offset, stack.last_.size);
  }

 private:
  struct Chunk {
    u64 offset = 0;
    u64 size = 0;
  };

  std::vector<UndoEntry> top_;
  u64 file_ = 0;
  u64 file_size_ = 0;
  Chunk last_;
};

}  // namespace redorep::mine
