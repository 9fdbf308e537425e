#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/engine.hpp"

struct sqlite3;
struct pg_conn;
struct st_mysql;  // NOLINT(readability-identifier-naming): the library's

namespace redorep::test {

/// A test's own connection to a `sqlite:`, `postgresql://` or `mysql://` URL. It shares no code with APPLY.
class Target {
 public:
  using Row = std::vector<std::optional<std::string>>;

  explicit Target(const std::string& url);

  bool is_postgres() const { return postgres_ != nullptr; }
  bool is_sqlite() const { return sqlite_ != nullptr; }
  bool is_mysql() const { return mysql_ != nullptr; }
  st_mysql* mysql() const { return mysql_.get(); }

  /// Runs one or more statements, and returns the rows of the last. Bytes come as lower-case hex.
  /// A failure throws `Status::target`.
  std::vector<Row> query(const std::string& sql);
  /// The result as `1|a;2|NULL`.
  std::string text(const std::string& sql);

  /// The quoted name that APPLY gives to an Oracle table.
  std::string table(const std::string& owner, const std::string& name) const;

  /// Compares the tables with `final/*.jsonl` of a set of generated logs, as multisets, with the column
  /// types of its `dictionary.json`. Empty when they agree, or else some of the rows that differ.
  std::string differences_from(const Path& set);

 private:
  std::vector<Row> query_sqlite(const std::string& sql);
  std::vector<Row> query_postgres(const std::string& sql);
  std::vector<Row> query_mysql(const std::string& sql);

  std::shared_ptr<sqlite3> sqlite_;
  std::shared_ptr<pg_conn> postgres_;
  std::shared_ptr<st_mysql> mysql_;
};

}  // namespace redorep::test
