#pragma once

#include <array>

#include "daemon/compare/source_table.hpp"
#include "daemon/compare/suspects.hpp"

namespace redorep::daemon::compare {

constexpr const char* wrong_kind_of_target =
    "compare needs a target of PostgreSQL, MySQL, MariaDB or SQLite, and not through ODBC";

struct Request {
  std::string replication;
  config::ApplySettings apply;  ///< With its password.
  u32 database = 0;             ///< The source's DBID.
  bool repairs = false;
  /// The rows read so far, and those that the target has.
  std::function<void(u64, u64)> on_progress;
  /// In the order of the keys, before anything is repaired.
  std::function<void(const Difference&)> on_difference;
};

struct Verdict {
  oracle::Scn scn{};
  u64 source_rows = 0;
  u64 target_rows = 0;
  std::array<u64, 4> differing{};  ///< By `Difference::Kind`.
  /// They agree with the source just before a commit that APPLY may have yet to make.
  u64 unsettled = 0;
  u64 repaired = 0;
  bool was_compared = false;
  std::string fault;  ///< Why the table was not compared, or why the last row that is left was not repaired.

  u64 differences() const;
};

/// Throws only what would fail for every table: a lost connection, a stop request, a foreign target.
Verdict compare_table(const Request& request, const SourceTable& source);

}  // namespace redorep::daemon::compare
