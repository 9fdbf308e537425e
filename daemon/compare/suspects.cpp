// The target does the comparing, so nothing here knows how it shows or sorts a value. Its table is `t`, the
// stage `s`, and the suspects `d`. Look-ups are scalar subqueries, which no planner turns into a scan of the
// whole table for each chunk. MySQL lets no statement name a temporary table twice.
#include "daemon/compare/suspects.hpp"

#include <sstream>

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"
#include "daemon/compare/stage.hpp"
#include "roles/apply/targets/comparison.hpp"
#include "roles/apply/targets/sql.hpp"
#include "roles/mine/load/large_column.hpp"

namespace redorep::daemon::compare {
namespace {

namespace sql = apply::sql;
using apply::Field;

const std::string stage = Stage::name;
constexpr const char* seen = R"("redorep keys")";
constexpr const char* found = R"("redorep found")";
constexpr const char* suspects = R"("redorep suspects")";

constexpr std::string_view note = Stage::note;
constexpr const char* serial = R"("redorep number")";
/// How many more such rows the source has than the target.
constexpr const char* surplus = R"("redorep surplus")";

std::string column(const std::string& row, const Field& field) {
  return row + "." + sql::quote(field.name);
}

std::string columns(const std::string& row, const apply::Fields& fields) {
  return sql::join(fields, [&](const Field* field) { return column(row, *field); });
}

/// Follows FROM.
std::string rows_of(const Suspects::Batch& batch) {
  using enum Suspects::Batch::Only;
  const std::string side =
      batch.only == all ? "" : fmt::format(" AND d.{} {} 0", surplus, batch.only == extra ? "<" : ">=");
  return fmt::format("{} d WHERE d.{} BETWEEN {} AND {}{}", suspects, serial, batch.first, batch.last, side);
}

}  // namespace

Suspects::Suspects(apply::Connection& connection, const apply::Table& table)
    : connection_(connection),
      dialect_(connection.dialect()),
      table_(table),
      has_key_(!table.source.key.empty()) {
  for (const Field& field : table.fields) all_.push_back(&field);
  for (const u16 key : table.source.key)
    identity_.push_back(&*std::ranges::find(table.fields, key, &Field::column));
  if (!has_key_) identity_ = all_;
  std::ranges::copy_if(identity_, std::back_inserter(shown_),
                       [](const Field* field) { return !is_lob(field->source.code); });
  connection.execute(fmt::format("CREATE TEMPORARY TABLE {} AS SELECT {}, {}, 0 AS {} FROM {} s", found,
                                 identity("s"), note, surplus, stage));
  if (has_key_)
    connection.execute(
        fmt::format("CREATE TEMPORARY TABLE {} AS SELECT {} FROM {} s", seen, identity("s"), stage));
}

u64 Suspects::number_from(const std::string& query) {
  return parse_number(connection_.query(query).at(0).at(0).value());
}

std::string Suspects::exact(Alias row, const Field& field) const {
  return dialect_.comparison->exact(field, column(row, field));
}

std::string Suspects::same(const Field& field, Alias one, Alias other) const {
  return dialect_.same(field, exact(one, field), exact(other, field));
}

/// A key keeps its collation, which its index has too.
std::string Suspects::identity(Alias row) const {
  return sql::join(identity_, [&](const Field* field) {
    return fmt::format("{} AS {}", has_key_ ? column(row, *field) : exact(row, *field),
                       sql::quote(field->name));
  });
}

std::string Suspects::has_identity(Alias one, Alias other) const {
  std::vector<std::string> parts;
  for (const Field* field : identity_)
    parts.push_back(has_key_ ? column(one, *field) + " = " + column(other, *field)
                             : same(*field, one, other));
  return sql::all_of(parts);
}

/// Of the rows that have the identity of the other.
std::string Suspects::count(Alias table, Alias alias, Alias other) const {
  return fmt::format("(SELECT count(*) FROM {} {} WHERE {})", table, alias, has_identity(alias, other));
}

/// As `count`, but a row that is not `right` counts as -1. Several rows have one identity where a column's
/// collation ignores case and its index does not.
std::string Suspects::tally(Alias table, Alias alias, Alias other, const std::string& right) const {
  return fmt::format("(SELECT coalesce(sum(CASE WHEN {} THEN 1 ELSE -1 END), 0) FROM {} {} WHERE {})", right,
                     table, alias, has_identity(alias, other));
}

std::string Suspects::staged_row_differs() const {
  std::vector<std::string> parts;
  for (const Field* field : all_) parts.push_back(same(*field, "t", "s"));
  return fmt::format("(s.{} IS NOT NULL OR {} <> 1)", note,
                     tally(table_.sql_name, "t", "s", sql::all_of(parts)));
}

/// The indexes of the fields, each followed by a blank.
std::string Suspects::altered_columns() const {
  constexpr std::size_t group = 64;  // SQLite limits the depth of an expression.
  std::string text = "(''";
  for (std::size_t i = 0; i < all_.size(); ++i) {
    text += fmt::format("{}CASE WHEN {} THEN '' ELSE '{} ' END", i % group == 0 ? ") || (" : " || ",
                        same(*all_[i], "t", "s"), i);
  }
  return fmt::format("(SELECT {}) FROM {} t WHERE {})", text, table_.sql_name, has_identity("t", "s"));
}

std::string Suspects::in_batch(Alias row, const Batch& batch) const {
  if (has_key_)
    return fmt::format("({}) IN (SELECT {} FROM {})", columns(row, identity_), columns("d", identity_),
                       rows_of(batch));
  return fmt::format("{} AND EXISTS (SELECT 1 FROM {} AND {})", may_be_in_batch(row, batch), rows_of(batch),
                     has_identity("d", row));
}

/// For a table without a key. These conditions are hashed, and so spare most rows a pass over the batch.
/// MySQL hashes the whole identity instead.
std::string Suspects::may_be_in_batch(Alias row, const Batch& batch) const {
  const std::size_t most_hashed = dialect_.comparison->names_temporary_twice ? 8 : 0;
  std::vector<std::string> parts{"1 = 1"};
  for (const Field* field : std::span(shown_).first(std::min(shown_.size(), most_hashed))) {
    parts.push_back(fmt::format("({} IS NULL OR {} IN (SELECT {} FROM {}))", column(row, *field),
                                exact(row, *field), exact("d", *field), rows_of(batch)));
  }
  return sql::all_of(parts);
}

/// For a table without a key, what follows FROM to give the groups of equal rows that the sides differ in.
std::string Suspects::sides() const {
  const std::string rows =
      fmt::format("SELECT {}, s.{}, 1 AS {} FROM {} s UNION ALL SELECT {}, NULL, -1 FROM {} t", identity("s"),
                  note, surplus, stage, identity("t"), table_.sql_name);
  // A server may sort long values by their beginnings alone.
  constexpr u32 short_value = 250;
  std::string groups = sql::names(identity_);
  for (const Field* field : all_) {
    const oracle::ColumnType& type = field->source;
    if (mine::LargeColumn::takes(type) || type.length > short_value)
      groups += ", " + dialect_.lob_identity(*field, sql::quote(field->name));
  }
  return fmt::format("({}) u GROUP BY {}, {} HAVING sum({}) <> 0", rows, groups, note, surplus);
}

bool Suspects::check_chunk() {
  if (!has_key_) return false;
  connection_.query(fmt::format("INSERT INTO {} SELECT {}, coalesce(s.{}, {}), 1 - {} FROM {} s WHERE {}",
                                found, identity("s"), note, altered_columns(),
                                count(table_.sql_name, "t", "s"), stage, staged_row_differs()));
  connection_.query(fmt::format("INSERT INTO {} SELECT {} FROM {} s", seen, identity("s"), stage));
  return true;
}

u64 Suspects::finish(bool counts_agree) {
  const std::string names = sql::names(identity_);
  const std::string how_many = fmt::format("SELECT count(*) FROM {}", found);
  if (!has_key_) {
    connection_.execute(
        fmt::format("INSERT INTO {} SELECT {}, {}, sum({}) FROM {}", found, names, note, surplus, sides()));
  } else if (!counts_agree || number_from(how_many) != 0) {
    connection_.execute(fmt::format(R"(CREATE INDEX "redorep by seen key" ON {} ({}))", seen, names));
    connection_.execute(fmt::format(R"(CREATE INDEX "redorep by staged key" ON {} ({}))", stage, names));
    connection_.execute(fmt::format("INSERT INTO {} SELECT {}, NULL, -1 FROM {} t WHERE {} = 0", found,
                                    identity("t"), table_.sql_name, count(seen, "k", "t")));
  }
  const std::string order = sql::join(identity_, [&](const Field* field) { return exact("d", *field); });
  connection_.execute(
      fmt::format("CREATE TEMPORARY TABLE {} AS SELECT row_number() OVER (ORDER BY {}) AS {}, d.* FROM {} d",
                  suspects, order, serial, found));
  connection_.execute(fmt::format(R"(CREATE INDEX "redorep by number" ON {} ({}))", suspects, serial));
  return number_from(how_many);
}

std::vector<apply::Row> Suspects::keys(const Batch& batch) {
  connection_.trim_statements();
  const std::string values = shown_.empty() ? "" : columns("d", shown_) + ", ";
  return connection_.query(fmt::format("SELECT {}d.{}, d.{} FROM {} ORDER BY d.{}", values, note, surplus,
                                       rows_of(batch), serial));
}

std::vector<Difference> Suspects::describe(const Batch& batch) {
  using enum Difference::Kind;
  std::vector<Difference> all;
  for (const apply::Row& row : keys(batch)) {
    const std::string noted = row[shown_.size()].value_or("");
    const i64 more = std::stoll(row.back().value());
    Difference& difference = all.emplace_back();
    difference.kind = more == 0 ? altered : more > 0 ? missing : extra;
    if (noted.starts_with('!')) difference.kind = unfit;
    difference.rows = std::max<u64>(std::abs(more), 1);
    for (std::size_t i = 0; i < shown_.size(); ++i) difference.key.emplace_back(shown_[i]->name, row[i]);
    std::istringstream indexes(noted.substr(difference.kind == unfit ? 1 : 0));
    for (std::size_t index = 0; indexes >> index;) difference.columns.push_back(all_.at(index)->name);
  }
  return all;
}

/// For a table without a key: by the number of each suspect, how many rows equal it, if any do.
std::map<std::string, std::string> Suspects::equal_rows(Alias table, Alias alias, const Batch& batch,
                                                        const std::string& more) {
  std::map<std::string, std::string> counts;
  for (const apply::Row& row : connection_.query(fmt::format(
           "SELECT d.{0}, count(*) FROM {1} {2}, {3} AND {4} AND {5} AND {6} GROUP BY d.{0}", serial, table,
           alias, rows_of(batch), may_be_in_batch(alias, batch), has_identity("d", alias), more)))
    counts[row[0].value()] = row[1].value();
  return counts;
}

std::vector<std::string> Suspects::agreeing(const Batch& batch) {
  std::string query = fmt::format("SELECT d.{} FROM {}", serial, rows_of(batch));
  if (has_key_) {
    query += fmt::format(" AND {} AND {} = {}", has_identity("d", "d"), count(table_.sql_name, "t", "d"),
                         tally(stage, "s", "d", "NOT " + staged_row_differs()));
  }
  std::vector<std::string> numbers;
  for (const apply::Row& row : connection_.query(query)) numbers.push_back(row[0].value());
  if (has_key_) return numbers;
  auto in_source =
      equal_rows(stage, "s", batch, fmt::format("coalesce(s.{0}, '') = coalesce(d.{0}, '')", note));
  auto in_target = equal_rows(table_.sql_name, "t", batch, fmt::format("d.{} IS NULL", note));
  std::erase_if(numbers, [&](const std::string& number) { return in_source[number] != in_target[number]; });
  return numbers;
}

void Suspects::lock(const Batch& batch) {
  if (dialect_.single_writer) return;
  connection_.execute(
      fmt::format("SELECT 1 FROM {} t WHERE {} FOR UPDATE", table_.sql_name, in_batch("t", batch)));
}

void Suspects::mend(const Batch& batch) {
  const std::string& t = table_.sql_name;
  const std::string among = in_batch(t, batch);
  connection_.execute(fmt::format("{} WHERE {} AND {} = 0",
                                  fmt::format(fmt::runtime(dialect_.comparison->remove), t), among,
                                  has_key_ ? count(stage, "s", t) : "0"));
  // A row is updated, so that columns which only the target has keep their values. Under a collation that
  // ignores case, even its key may differ.
  apply::Fields changing;
  std::ranges::copy_if(all_, std::back_inserter(changing),
                       [](const Field* field) { return !field->key || oracle::is_text(field->source.code); });
  if (has_key_ && !changing.empty()) {
    const std::string s = R"("redorep s")";  // The table itself may be named `s`.
    const std::string assignments = sql::join(changing, [&](const Field* field) {
      return (dialect_.comparison->qualifies_assigned ? column(t, *field) : sql::quote(field->name)) + " = " +
             column(s, *field);
    });
    connection_.execute(
        fmt::format("{} {} WHERE {} AND {}", dialect_.update,
                    fmt::format(fmt::runtime(dialect_.comparison->update), t, stage + " " + s, assignments),
                    has_identity(s, t), among));
  }
  connection_.execute(
      fmt::format("{} INTO {} ({}) {} SELECT {} FROM {} s WHERE s.{} IS NULL AND {} AND {} = 0",
                  dialect_.insert, t, sql::names(all_), dialect_.before_values, columns("s", all_), stage,
                  note, in_batch("s", batch), has_key_ ? count(t, "t", "s") : "0"));
  if (agreeing(batch).size() != keys(batch).size())
    throw apply::Refusal(apply::Refusal::Cause::database,
                         "the target cannot hold the row as the source has it");
}

void Suspects::dismiss(const std::vector<std::string>& numbers) {
  if (numbers.empty()) return;
  connection_.execute(
      fmt::format("DELETE FROM {} WHERE {} IN ({})", suspects, serial, sql::join(numbers, std::identity())));
}

}  // namespace redorep::daemon::compare
