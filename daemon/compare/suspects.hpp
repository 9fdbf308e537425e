#pragma once

#include <map>

#include "roles/apply/targets/connection.hpp"

namespace redorep::daemon::compare {

struct Difference {
  enum class Kind { missing, extra, altered, unfit };

  Kind kind{};
  u64 rows = 1;  ///< More only for equal rows of a table without a key.
  /// The key, or without one, every column that is no LOB.
  std::vector<std::pair<std::string, std::optional<std::string>>> key;
  std::vector<std::string> columns;  ///< Those that are altered, or the one whose value does not fit.
};

/// The rows that differ, in a temporary table of the target, and all the SQL that sets the `Stage` against
/// the target's table. A suspect is a key, or in a table without one, all the values of a row.
class Suspects {
 public:
  /// Some suspects, by their numbers.
  struct Batch {
    u64 first = 0;
    u64 last = 0;
    enum class Only { all, extra, others } only = Only::all;
  };

  Suspects(apply::Connection& connection, const apply::Table& table);

  /// Notes the staged rows that differ. False if they must stay, since only whole tables can be compared.
  bool check_chunk();
  /// Adds the rows that the source lacks, and numbers all from 1 in the order of their keys. Returns how
  /// many.
  u64 finish(bool counts_agree);

  const apply::Fields& shown() const { return shown_; }
  /// The values of the `shown` fields.
  std::vector<apply::Row> keys(const Batch& batch);
  std::vector<Difference> describe(const Batch& batch);

  // For these, the stage must hold at least the source's rows of the batch.

  /// The numbers of those that do not differ now.
  std::vector<std::string> agreeing(const Batch& batch);
  /// Throws a `Refusal` unless all agree afterwards.
  void mend(const Batch& batch);

  void lock(const Batch& batch);
  void dismiss(const std::vector<std::string>& numbers);

 private:
  using Alias = const std::string&;

  std::string exact(Alias row, const apply::Field& field) const;
  std::string same(const apply::Field& field, Alias one, Alias other) const;
  std::string identity(Alias row) const;
  std::string has_identity(Alias one, Alias other) const;
  std::string count(Alias table, Alias alias, Alias other) const;
  std::string tally(Alias table, Alias alias, Alias other, const std::string& right) const;
  std::string staged_row_differs() const;
  std::string altered_columns() const;
  std::string in_batch(Alias row, const Batch& batch) const;
  std::string may_be_in_batch(Alias row, const Batch& batch) const;
  std::string sides() const;
  std::map<std::string, std::string> equal_rows(Alias table, Alias alias, const Batch& batch,
                                                const std::string& more);
  u64 number_from(const std::string& query);

  apply::Connection& connection_;
  const apply::Dialect& dialect_;
  const apply::Table& table_;
  bool has_key_;
  apply::Fields all_;
  apply::Fields identity_;
  apply::Fields shown_;
};

}  // namespace redorep::daemon::compare
