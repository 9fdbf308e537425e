#pragma once

#include <atomic>
#include <functional>

#include "plog/frames.hpp"
#include "roles/mine/dictionary/table_layout.hpp"
#include "roles/mine/source/source.hpp"

// What a session does for a load. docs/load.md has the SQL.
namespace redorep::mine {

/// One attempt to load a table, shared between the miner and the sessions.
struct TableLoad {
  /// It has a copy of the layout, since DDL replaces the miner's.
  TableLayout layout;
  oracle::CharsetId database_charset{};
  // These two are set between the survey and the first range.
  u64 number = 0;
  oracle::Scn scn{};
  std::atomic<u64> lobs = 0;
  std::stop_source given_up;

  void check_wanted() const {
    if (given_up.stop_requested()) throw Error(Status::interrupted, "");
  }
  std::string privilege() const { return "SELECT, FLASHBACK ON " + layout.quoted_name(); }
};

/// From one ROWID up to another, or with an empty one, without that limit.
struct RowRange {
  std::string from;
  std::string to;
  std::string condition;            ///< A further limit, in SQL.
  std::vector<std::string> values;  ///< For its `?` marks.
  bool is_sorted = false;           ///< By the key, if the table has one.
};

struct Survey {
  u64 estimate = 0;  ///< Of the rows.
  /// Together they cover every ROWID, so a poor sample costs only balance.
  std::vector<RowRange> ranges;
  oracle::Scn scn{};  ///< The database's, afterwards.
};

Survey survey(Source& source, const TableLoad& load, std::size_t sessions);

/// Both may wait, and throw once the load has been given up.
struct RowSink {
  std::function<void(u32 count, Buffer inserts)> rows;
  std::function<void(const plog::LobChunk&)> chunk;
};

/// The rows of the range that pass the table's filters, as of the load's SCN and in their stored encoding.
void read_range(Source& source, TableLoad& load, const RowRange& range, const RowSink& sink);

}  // namespace redorep::mine
