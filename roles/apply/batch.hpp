#pragma once

#include "roles/apply/fold.hpp"

namespace redorep::apply {

using ChangeCounts = std::map<plog::TableId, u64>;

/// A committed source transaction.
struct Transaction {
  /// Without its user, name and changes, but with their count.
  plog::Commit commit;
  u32 first = 0;  ///< Where its changes are in the batch's chunk.
  u32 label = 0;  ///< Where its user and name are in the batch.
  /// The changes that came with the commit, if a load has taken some of them. They count as applied.
  std::shared_ptr<const ChangeCounts> unsifted;
};

/// Consecutive commits. One that was streamed is alone in its batch.
struct Batch {
  void add(const plog::Commit& commit) {
    const u32 first = chunk.count;
    chunk.append(commit.changes);
    transactions.push_back({commit, first, static_cast<u32>(labels.size())});
    for (const Bytes text : {commit.user, commit.name}) {
      labels.put(static_cast<u32>(text.size()));
      labels.append(text);
    }
    plog::Commit& kept = transactions.back().commit;
    kept.user = kept.name = kept.changes.bytes = {};
  }

  /// The transaction's commit with its user and name, which point into the batch.
  plog::Commit labelled(const Transaction& transaction) const {
    plog::Commit commit = transaction.commit;
    StoredView in(labels.view().substr(transaction.label));
    commit.user = in.take(in.take<u32>());
    commit.name = in.take(in.take<u32>());
    return commit;
  }

  bool full(u32 times = 1) const {
    constexpr std::size_t most_transactions = 50'000;
    return chunk.full(times) || transactions.size() >= most_transactions;
  }

  /// Call it after `Chunk::parse`.
  Changes changes_of(std::span<const Transaction> some) const {
    const u32 end = some.back().first + some.back().commit.changes.count;
    return Changes(chunk.changes).subspan(some.front().first, end - some.front().first);
  }

  Chunk chunk;
  std::vector<Transaction> transactions;
  Buffer labels;
};

}  // namespace redorep::apply
