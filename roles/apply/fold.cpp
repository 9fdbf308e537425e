// Folding. The changes of one row are linked into a chain by source ROWID, and nothing is copied until the
// chain is replayed on two images: the first old value seen of each column, and the last new one. So a
// row that is changed a thousand times costs one statement row, and the target still compares its old values.
//
// Steps run as deletes, then updates, then inserts, since that frees keys before they are taken again.
// Every other order in which keys change hands shows as a collision, which the writer resolves by parking.
#include "roles/apply/fold.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/base/text.hpp"
#include "common/oracle/bad_value.hpp"
#include "plog/lob_spool.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using Cause = Refusal::Cause;
using plog::Operation;

constexpr std::size_t chunk_bytes_limit = std::size_t{2} << 20;
constexpr u32 chunk_changes_limit = 50'000;

constexpr u32 none = ~u32{0};

// What is known of a column.
constexpr char has_old = 1;
constexpr char has_new = 2;
constexpr char is_spooled = 4;  ///< The new value is the reference of a LOB.

/// Told from NULL by its address.
constexpr std::array<char, 1> nothing{};
constexpr Bytes empty_lob(nothing.data(), 0);

bool is_null(Bytes stored) {
  return stored.empty() && stored.data() != empty_lob.data();
}

struct RowKeyHash {
  std::size_t operator()(const RowKey& key) const {
    const u64 table = u64{static_cast<u32>(key.table)} << 32 | number(key.row.segment);
    return table * 0x9e37'79b9'7f4a'7c15 + (u64{key.row.block} << 16 | key.row.slot);
  }
};

bool can_be_compared(const schema::Column& column) {
  using enum oracle::TypeCode;
  const oracle::TypeCode code = column.type.code;
  return code != long_text && code != long_raw && !is_lob(code);
}

std::string column_name(const Table& table, u16 column) {
  return printable(table.source.full_name() + "." + table.source.columns[column].name);
}

[[noreturn]] void refuse_unlogged(const Table& table, u16 column) {
  throw Refusal(
      Cause::bad_change,
      fmt::format("the redo lacks the old value of {}, which is needed to find the row; at the source, run: "
                  "ALTER TABLE {} ADD SUPPLEMENTAL LOG DATA ({}) COLUMNS",
                  column_name(table, column),
                  printable(sql::quote(table.source.owner) + "." + sql::quote(table.source.name)),
                  table.source.key.empty() ? "ALL" : "PRIMARY KEY"),
      Status::bad_redo);
}

class Folder {
 public:
  Folder(const Catalog& catalog, Changes changes, const Routing& routing, std::vector<Step>& steps)
      : catalog_(catalog), changes_(changes), routing_(routing), steps_(steps), next_(changes.size(), none) {}

  void run() {
    const Table* table = nullptr;
    last_of_row_.reserve(changes_.size());
    for (u32 index = 0; index < changes_.size(); ++index) {
      if (table == nullptr || table->id != changes_[index].table) {
        table = &catalog_.at(changes_[index].table);
        if (!table->obstacle.empty()) throw Refusal(Cause::database, table->obstacle);
      }
      // A trigger can tell: it must see each change, and all that came before.
      if (table->layout.fires_triggers) flush();
      link(*table, index);
      if (table->layout.fires_triggers) flush();
    }
    flush();
  }

 private:
  struct Chain {
    const Table* table;
    u32 first;
  };

  void link(const Table& table, u32 index) {
    const plog::Change& change = changes_[index];
    const auto [entry, is_new] = last_of_row_.try_emplace({change.table, change.row}, index);
    const u32 last = std::exchange(entry->second, index);
    // After a delete, the ROWID names another row.
    if (is_new || last < flushed_ || change.operation == Operation::insert ||
        changes_[last].operation == Operation::remove) {
      chains_.push_back({&table, index});
    } else {
      next_[last] = index;
    }
    linked_ = index + 1;
  }

  void flush() {
    const auto first_step = static_cast<std::ptrdiff_t>(steps_.size());
    for (const Chain& chain : chains_) add(*chain.table, chain.first);
    std::stable_sort(steps_.begin() + first_step, steps_.end(),
                     [](const Step& a, const Step& b) { return a.action < b.action; });
    chains_.clear();
    step_of_shape_.clear();
    flushed_ = linked_;
  }

  void add(const Table& table, u32 first) {
    const std::size_t columns = table.source.columns.size();
    shape_.assign(columns + 1, 0);
    old_.resize(columns + 1);
    new_.resize(columns + 1);
    u32 last = first;
    for (u32 index = first; index != none; index = next_[index])
      replay(table, changes_[last = index], index == first);

    const bool born = changes_[first].operation == Operation::insert;
    const bool gone = changes_[last].operation == Operation::remove;
    if (born && gone) return;
    Action action = born ? Action::insert : gone ? Action::remove : Action::update;
    for (const u16 column : table.lacking) pass_over(table, column, action);
    if (gone) {
      for (char& known : shape_) known &= has_old;
    } else if (!born && last == first && changes_[first].after.empty()) {
      rewrite_one_value();
    }
    const bool staged = route(table, changes_[first].row, action);
    encode(step_for(table, action, staged));
  }

  void replay(const Table& table, const plog::Change& change, bool first) {
    const std::size_t columns = table.source.columns.size();
    plog::Cell cell;
    for (plog::ImageReader image(change.before, columns); image.next(cell);) {
      char& known = shape_[cell.column];
      if (known == 0) {
        known = has_old;
        old_[cell.column] = cell.bytes;
      } else if (cell.bytes != ((known & has_new) != 0 ? new_ : old_)[cell.column]) {
        // Unfolded, the target will say which change is at odds with it.
        throw Refusal(Cause::wrong_count, "a change does not follow from the one before it");
      }
    }
    if (first && change.operation != Operation::insert) require_identity(table);
    std::size_t written = 0;
    for (plog::ImageReader image(change.after, columns); image.next(cell); ++written) {
      char& known = shape_[cell.column];
      known = static_cast<char>((known & has_old) | has_new);
      new_[cell.column] = cell.bytes;
      if (cell.kind != plog::Cell::Kind::lob) [[likely]]
        continue;
      if (plog::LobReference::of(cell).length != 0) {
        known |= is_spooled;
      } else {
        new_[cell.column] = empty_lob;
      }
    }
    if (change.operation == Operation::insert && written != columns) {
      throw Refusal(Cause::bad_change, printable("an insert lacks columns of " + table.source.full_name()),
                    Status::bad_plog);
    }
  }

  void require_identity(const Table& table) const {
    for (const u16 column : table.source.key) {
      if (shape_[column] == 0) refuse_unlogged(table, column);
    }
    for (u16 column = 0; table.source.key.empty() && column < table.source.columns.size(); ++column) {
      if (shape_[column] == 0 && can_be_compared(table.source.columns[column]))
        refuse_unlogged(table, column);
    }
  }

  /// For a column that the target lacks. If it has the column under another name, even a new NULL matters.
  void pass_over(const Table& table, u16 column, Action action) {
    const bool is_set = (std::exchange(shape_[column], 0) & has_new) != 0;
    if (!is_set || action == Action::remove || (action == Action::insert && is_null(new_[column]))) return;
    throw Refusal(Cause::database,
                  fmt::format("the target has no column for {}; add it, or exclude the column",
                              column_name(table, column)));
  }

  /// An update that changes nothing must still find its row.
  void rewrite_one_value() {
    const std::size_t column = shape_.rfind(has_old);
    if (column == std::string::npos) return;
    shape_[column] |= has_new;
    new_[column] = old_[column];
  }

  /// Returns whether the step works on the staging table.
  bool route(const Table& table, oracle::RowId row, Action& action) {
    const RowKey key{table.id, row};
    const bool parked = action != Action::insert && std::ranges::binary_search(routing_.parked, key);
    const bool parks = !parked && action != Action::remove && routing_.parking.contains(table.id) &&
                       !std::ranges::binary_search(routing_.barred, key);
    if (!parked && !parks) return false;
    rowid_ = staging_key(row);
    old_.back() = new_.back() = rowid_;
    shape_.back() = parked ? has_old : has_new;
    if (parks && action == Action::update) action = Action::park;
    return action != Action::park;
  }

  Step& step_for(const Table& table, Action action, bool staged) {
    shape_ += static_cast<char>(action);
    shape_.append(reinterpret_cast<const char*>(&table.id), sizeof table.id);
    const auto [entry, is_new] = step_of_shape_.try_emplace(shape_, steps_.size());
    if (!is_new) return steps_[entry->second];
    Step& step = steps_.emplace_back(Step{.table = &table, .action = action, .staged = staged});
    const auto use = [&](const Field& field) {
      const char known = shape_[field.column];
      if ((known & is_spooled) != 0) step.spooled.push_back(step.set.size());
      if ((known & has_new) != 0) step.set.push_back(&field);
      if ((known & has_old) != 0 && action != Action::insert && !is_lob(field.source.code))
        step.match.push_back(&field);
    };
    std::ranges::for_each(table.fields, use);
    use(table.rowid);
    return step;
  }

  void encode(Step& step) {
    step.rows.put(static_cast<u16>(step.set.size() + step.match.size()), std::endian::big);
    for (const Field* field : step.set) {
      const Bytes value = new_[field->column];
      if ((shape_[field->column] & is_spooled) == 0) [[likely]] {
        encode(*step.table, *field, value, step.rows);
      } else {
        step.rows.put(static_cast<u32>(value.size()), std::endian::big);
        step.rows.append(value);
      }
    }
    for (const Field* field : step.match) encode(*step.table, *field, old_[field->column], step.rows);
    ++step.count;
  }

  static void encode(const Table& table, const Field& field, Bytes stored, Buffer& out) try {
    if (stored.empty() && field.key) misfit("a key cannot be NULL");
    const std::size_t start = out.size();
    out.put(null_size);
    if (is_null(stored)) return;
    field.encode(field, stored, out);
    store(out.data() + start, static_cast<u32>(out.size() - start - sizeof(u32)), std::endian::big);
  } catch (const Error&) {
    rethrow_for(table, field);
  }

  const Catalog& catalog_;
  Changes changes_;
  const Routing& routing_;
  std::vector<Step>& steps_;

  std::vector<u32> next_;  ///< For each change, the next of its chain.
  std::vector<Chain> chains_;
  boost::unordered_flat_map<RowKey, u32, RowKeyHash> last_of_row_;
  boost::unordered_flat_map<std::string, std::size_t, std::hash<std::string>> step_of_shape_;
  u32 linked_ = 0;
  u32 flushed_ = 0;

  // The row at hand, by source column, and then its ROWID.
  std::string shape_;
  std::vector<Bytes> old_;
  std::vector<Bytes> new_;
  std::string rowid_;
};

}  // namespace

void rethrow_for(const Table& table, const Field& field) try { throw; } catch (const Refusal& refusal) {
  throw Refusal(refusal.cause, fmt::format("{}: {}", column_name(table, field.column), refusal.what()),
                refusal.status());
} catch (const oracle::BadValue& error) {
  throw Refusal(Cause::bad_change,
                fmt::format("{}: {}; exclude the column, or skip the transaction",
                            column_name(table, field.column), error.what()),
                error.status());
}

std::string staging_key(oracle::RowId row) {
  return fmt::format("{:08x}{:08x}{:04x}", number(row.segment), row.block, row.slot);
}

oracle::RowId rowid_of(std::string_view staging_key) {
  const auto part = [&](std::size_t offset) {
    const std::string_view digits = staging_key.substr(offset, 8);
    u32 value = 0;
    std::from_chars(digits.begin(), digits.end(), value, 16);
    return value;
  };
  return {oracle::DataObjectId{part(0)}, part(8), static_cast<u16>(part(16))};
}

Plan fold(const std::shared_ptr<const Catalog>& catalog, Changes changes, const Routing& routing) {
  Plan plan{catalog};
  Folder(*catalog, changes, routing, plan.steps).run();
  return plan;
}

void Chunk::append(plog::Changes more) {
  plog::ChangeReader reader(more);
  for (plog::Change change; reader.next(change);) continue;
  bytes.append(more.bytes.substr(0, more.bytes.size() - reader.rest().bytes.size()));
  count += more.count;
}

bool Chunk::full(u32 times) const {
  return bytes.size() >= chunk_bytes_limit * times || count >= chunk_changes_limit * times;
}

void Chunk::parse() {
  changes.resize(count);
  plog::ChangeReader reader({count, bytes.view()});
  for (plog::Change& change : changes) reader.next(change);
}

void Chunk::plan_ahead(const std::shared_ptr<const Catalog>& catalog) {
  try {
    plan = fold(catalog, changes);
  } catch (const Error&) {
    plan = {};
  }
}

}  // namespace redorep::apply
