#pragma once

#include "roles/apply/targets/table.hpp"

namespace redorep::apply {

/// What `redorep compare` needs of a target.
struct ComparisonDialect {
  std::string_view setup;  ///< Run once, before temporary tables are made.
  /// Begins a transaction in which table {} and the ledger stay as they are, and that holds up no writer.
  std::string_view snapshot;
  /// Whether INSERT ... SELECT reads that snapshot too, and not the newest rows under a lock.
  bool copies_from_snapshot = true;
  bool names_temporary_twice = true;  ///< Whether one statement may.
  /// Updates table {0} with the assignments {2}, from table {1}. WHERE follows.
  std::string_view update = "{0} SET {2} FROM {1}";
  bool qualifies_assigned = false;              ///< The columns before the equals signs there.
  std::string_view remove = "DELETE FROM {0}";  ///< In a form that follows an IN subquery through an index.
  std::string_view empty;  ///< Removes the rows of the temporary table {}, and frees their space.
  /// The column's value, such that it is compared, grouped and sorted by its bytes.
  std::string (*exact)(const Field& field, const std::string& column);
};

extern const ComparisonDialect postgres_comparison;
extern const ComparisonDialect sqlite_comparison;
extern const ComparisonDialect mariadb_comparison;
extern const ComparisonDialect mysql_comparison;

}  // namespace redorep::apply
