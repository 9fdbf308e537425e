#include "roles/apply/totals.hpp"

#include <algorithm>
#include <charconv>

#include "common/base/text.hpp"

namespace redorep::apply {
namespace {

constexpr std::size_t most_recent_tables = 64;

/// Looks the table up only when it differs from the last.
class Runs {
 public:
  explicit Runs(ChangeCounts& counts) : counts_(counts) {}

  u64& of(plog::TableId table) {
    if (count_ == nullptr || table != table_) count_ = &counts_[table_ = table];
    return *count_;
  }

 private:
  ChangeCounts& counts_;
  plog::TableId table_{};
  u64* count_ = nullptr;
};

std::string text_of(const Totals& totals) {
  std::string text = fmt::format("{}\n", totals.transactions);
  for (const auto& [name, table] : totals.tables)
    fmt::format_to(std::back_inserter(text), "{} {}\n", table.changes, name);
  return text;
}

Totals totals_in(std::string_view text) {
  Totals totals;
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    const std::size_t blank = line.find(' ');
    u64& count = blank == std::string_view::npos ? totals.transactions
                                                 : totals.tables[std::string(line.substr(blank + 1))].changes;
    if (std::from_chars(line.data(), line.data() + line.size(), count).ec != std::errc())
      fail(Status::target, "the totals in redorep's progress table are damaged; set both columns to NULL");
  }
  return totals;
}

}  // namespace

void Totals::add(const Totals& more) {
  transactions += more.transactions;
  for (const auto& [name, added] : more.tables) {
    Table& table = tables[name];
    table.changes += added.changes;
    table.conflicts += added.conflicts;
  }
}

void Totals::add_conflicts(std::string_view table, u64 count) {
  tables[printable(table)].conflicts += count;
}

void add_counts(ChangeCounts& counts, plog::Changes changes) {
  Runs runs(counts);
  plog::ChangeReader reader(changes);
  for (plog::Change change; reader.next(change);) ++runs.of(change.table);
}

void Counter::add(const plog::TransactionId& transaction, plog::Changes piece) {
  add_counts(streamed_[transaction], piece);
}

void Counter::cut_back(const plog::CutBack& cut, const plog::Spool& spool) {
  if (cut.kept == 0) return drop(cut.transaction);
  Runs runs(streamed_[cut.transaction]);
  Buffer storage;
  for (u64 next = cut.kept; next < spool.size(cut.transaction);) {
    plog::ChangeReader reader(spool.read(cut.transaction, next, storage));
    for (plog::Change change; reader.next(change); ++next) --runs.of(change.table);
  }
}

Totals Counter::count(const Batch& batch, std::span<const Transaction> some, const Catalog& catalog) const {
  const plog::Commit& last = some.back().commit;
  const auto pieces = last.streamed != 0 ? streamed_.find(last.transaction) : streamed_.end();
  ChangeCounts counts = pieces != streamed_.end() ? pieces->second : ChangeCounts();
  Runs runs(counts);
  for (const Transaction& each : some) {
    if (each.unsifted) {
      for (const auto& [table, count] : *each.unsifted) runs.of(table) += count;
    } else {
      for (const plog::Change& change : batch.changes_of({&each, 1})) ++runs.of(change.table);
    }
  }
  Totals totals{.transactions = some.size()};
  for (const auto& [table, count] : counts) {
    if (count != 0) totals.tables[printable(catalog.version(table).table.full_name())].changes += count;
  }
  return totals;
}

StoredTotals::StoredTotals(const Texts& texts) : totals_(totals_in(texts.all.value_or(""))) {
  const Totals recent = totals_in(texts.recent.value_or(""));
  totals_.transactions = std::max(totals_.transactions, recent.transactions);
  for (const auto& [name, table] : recent.tables) {
    totals_.tables[name] = table;
    recent_.insert(name);
  }
}

bool StoredTotals::rewrites_all(const Totals& added) const {
  const auto is_new = [this](const auto& table) { return !recent_.contains(table.first); };
  return recent_.size() + std::ranges::count_if(added.tables, is_new) > most_recent_tables;
}

StoredTotals::Texts StoredTotals::with(const Totals& added) const {
  if (added.transactions == 0) return {};
  if (rewrites_all(added)) {
    Totals all = totals_;
    all.add(added);
    return {text_of(all), ""};
  }
  Totals recent{.transactions = totals_.transactions};
  for (const std::string& name : recent_) recent.tables.insert(*totals_.tables.find(name));
  for (const auto& [name, table] : added.tables) {
    if (const auto old = totals_.tables.find(name); old != totals_.tables.end()) recent.tables.insert(*old);
  }
  recent.add(added);
  return {std::nullopt, text_of(recent)};
}

void StoredTotals::add(const Totals& added) {
  if (rewrites_all(added)) {
    recent_.clear();
  } else {
    for (const auto& [name, table] : added.tables) recent_.insert(name);
  }
  totals_.add(added);
}

}  // namespace redorep::apply
