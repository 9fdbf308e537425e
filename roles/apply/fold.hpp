#pragma once

#include <set>

#include "roles/apply/catalog.hpp"

namespace redorep::apply {

using Changes = std::span<const plog::Change>;

/// A source row, for as long as it lives.
struct RowKey {
  plog::TableId table{};
  oracle::RowId row;
  auto operator<=>(const RowKey&) const = default;
};

/// A ROWID as the key of a staging table, and back.
std::string staging_key(oracle::RowId row);
oracle::RowId rowid_of(std::string_view staging_key);

/// In a handler: throws what an encoder threw as a `Refusal` that names the column, and anything else as it
/// is.
[[noreturn]] void rethrow_for(const Table& table, const Field& field);

/// Which changes go to staging tables. The lists are sorted.
struct Routing {
  std::set<plog::TableId> parking;  ///< The tables whose inserted and updated rows are to be parked.
  std::vector<RowKey> parked;       ///< The rows that are there already.
  std::span<const RowKey> barred;   ///< The rows that must not be parked.
};

/// The steps that have the net effect of some changes, in the order in which to run them.
struct Plan {
  std::shared_ptr<const Catalog> catalog;
  std::vector<Step> steps;
};

/// Folds the changes of each row into one, and groups rows that need the same statement. It uses no
/// connection. Throws `Refusal` for a change that cannot be written.
Plan fold(const std::shared_ptr<const Catalog>& catalog, Changes changes, const Routing& routing = {});

/// Changes in memory of their own.
struct Chunk {
  void append(plog::Changes more);
  /// So many times what is enough for the target to work efficiently.
  bool full(u32 times = 1) const;
  /// Call it after the last `append`.
  void parse();
  /// Leaves no plan if `fold` fails. Whoever writes the changes then finds out why.
  void plan_ahead(const std::shared_ptr<const Catalog>& catalog);

  Buffer bytes;
  u32 count = 0;
  std::vector<plog::Change> changes;
  Plan plan;
};

}  // namespace redorep::apply
