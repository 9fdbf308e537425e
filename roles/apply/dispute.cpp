#include "roles/apply/dispute.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"
#include "roles/apply/json_object.hpp"
#include "roles/apply/order.hpp"

namespace redorep::apply {
namespace {

using Cause = Refusal::Cause;
using config::ConflictKind;
using plog::Operation;

constexpr Duration look_up_wait(1000);

/// No source row has it, so it never leads to a staging table.
constexpr oracle::RowId other_row{oracle::DataObjectId{~u32{0}}, ~u32{0}, 0};

std::optional<std::string> text_of(const oracle::ColumnType& type, Bytes stored) {
  if (stored.empty()) return std::nullopt;
  Buffer text;
  try {
    oracle::append_text(text, type, stored);
  } catch (const oracle::BadValue&) {
    append_hex(text, stored);
  }
  return std::string(text.view());
}

template <typename List, typename Item>
bool admits(const List& list, const Item& item) {
  return list.empty() || std::ranges::find(list, item) != list.end();
}

}  // namespace

Dispute::Dispute(Writer& writer, const plog::Change& change, const Refusal& refusal)
    : writer_(writer),
      change_(change),
      table_(writer.catalog().at(change.table)),
      before_(read(change.before)),
      after_(read(change.after)),
      latest_(before_),
      kind_(refusal.cause == Cause::lock ? ConflictKind::lock_timeout : ConflictKind::database_error),
      detail_(refusal.what()) {
  for (std::size_t column = 0; column < after_.size(); ++column) {
    if (after_[column]) latest_[column] = after_[column];
  }
  if (refusal.cause == Cause::wrong_count) {
    look_up(change.row, before_);
    if (!looked_up_) return;
    if (found_.empty()) {
      kind_ = ConflictKind::row_missing;
      detail_ = "the target has no such row";
    } else if (found_.size() > 1) {
      kind_ = ConflictKind::too_many_rows;
      detail_ = table_.source.key.empty() ? "several rows of the target match, and they differ in a LOB"
                                          : "the target has several rows with the key";
    } else {
      kind_ = ConflictKind::old_values_differ;
      detail_ = "the target has other values in " + differing_columns();
    }
  } else if (refusal.cause == Cause::collision) {
    kind_ = ConflictKind::row_exists;
    if (moves_key()) look_up(other_row, latest_);
  } else if (change.operation != Operation::insert) {
    look_up(change.row, before_);
  }
}

Dispute::Image Dispute::read(Bytes image) {
  Image values(table_.source.columns.size());
  plog::Cell cell;
  for (plog::ImageReader reader(image, values.size()); reader.next(cell);) {
    values[cell.column] = cell.bytes;
    if (cell.kind == plog::Cell::Kind::lob) spooled_.insert(cell.column);
  }
  return values;
}

Dispute::Image Dispute::key_of(const Image& image) const {
  Image key(image.size());
  for (std::size_t column = 0; table_.source.key.empty() && column < image.size(); ++column) {
    if (!is_lob(table_.source.columns[column].type.code)) key[column] = image[column];
  }
  for (const u16 column : table_.source.key) key[column] = image[column];
  return key;
}

bool Dispute::moves_key() const {
  return !table_.source.key.empty() && key_of(before_) != key_of(latest_);
}

void Dispute::put_change(Chunk& chunk, Operation operation, oracle::RowId row, const Image& before,
                         const Image& after) const {
  const auto put = [&](const Image& image) {
    plog::ImageWriter out(chunk.bytes);
    for (std::size_t column = 0; column < image.size(); ++column) {
      if (!image[column]) continue;
      spooled_.contains(column) ? out.put_lob(column, *image[column]) : out.put(column, *image[column]);
    }
    out.finish();
  };
  plog::put_change_header(chunk.bytes, operation, change_.table, change_.scn, row);
  if (operation != Operation::insert) put(before);
  if (operation != Operation::remove) put(after);
  ++chunk.count;
  chunk.parse();
}

std::vector<Row> Dispute::select(oracle::RowId row, const Image& image, const Selector& list) {
  // The step of a delete has the encoded values, and knows whether the row is parked.
  Chunk chunk;
  put_change(chunk, Operation::remove, row, image, {});
  const Plan plan = writer_.plan(chunk.changes);
  const Step& step = plan.steps.at(0);
  const Dialect& dialect = writer_.connection().dialect();
  const sql::Operands operands = sql::parameters(dialect, {}, step.match);
  std::vector<Bytes> values;
  Bytes rows = step.rows.view();
  take_row(rows, values);
  std::vector<Row> found;
  writer_.connection()
      .prepare(sql::first_rows(
          dialect,
          fmt::format("{} FROM {} WHERE {} AND {}", list(step, operands), sql::table_of(step),
                      sql::key_condition(dialect, step, operands), sql::uses_all(dialect, operands)),
          2))
      .run(values, &found);
  return found;
}

void Dispute::look_up(oracle::RowId row, const Image& image) try {
  writer_.atomically(look_up_wait, [&] {
    found_ = select(row, key_of(image), [&](const Step&, const sql::Operands&) {
      return sql::join(table_.fields, [&](const Field& field) {
        return is_lob(field.source.code)
                   ? "NULL"
                   : writer_.connection().dialect().printed(field, sql::quote(field.name));
      });
    });
  });
  looked_up_ = true;
} catch (const Refusal&) {
  looked_up_ = false;  // The table is locked or broken, or the key itself does not fit.
}

std::string Dispute::differing_columns() {
  std::vector<std::string> names;
  const std::vector<Row> same =
      select(change_.row, before_, [&](const Step& step, const sql::Operands& operands) {
        return sql::join(step.match, [&](const Field* field) {
          names.push_back(field->name);
          return fmt::format("CASE WHEN {} THEN 1 ELSE 0 END",
                             writer_.connection().dialect().same(*field, sql::quote(field->name),
                                                                 operands.match[names.size() - 1]));
        });
      });
  std::string text;
  for (std::size_t i = 0; !same.empty() && i < names.size(); ++i) {
    if (same[0][i] == "0") text += (text.empty() ? "" : ", ") + printable(names[i]);
  }
  return text;
}

std::string Dispute::to_json(const Image& image) const {
  JsonObject object;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const schema::Column& column = table_.source.columns[i];
    if (!image[i]) continue;
    object.add(column.name,
               spooled_.contains(i)
                   ? fmt::format("(a LOB of {} bytes)", plog::LobReference::of({.bytes = *image[i]}).length)
                   : text_of(column.type, *image[i]));
  }
  return object.text();
}

void Dispute::describe(Conflict& conflict) const {
  conflict.kind = kind_;
  conflict.table = table_.source.full_name();
  conflict.operation = name_of(change_.operation);
  conflict.detail = detail_;
  conflict.key = to_json(key_of(change_.operation == Operation::insert ? after_ : before_));
  conflict.before = to_json(before_);
  conflict.after = to_json(after_);
  JsonObject row;
  for (std::size_t i = 0; !found_.empty() && i < table_.fields.size(); ++i) {
    if (!is_lob(table_.fields[i].source.code)) row.add(table_.fields[i].name, found_[0][i]);
  }
  conflict.target_row = row.text();
}

const config::ConflictRule* Dispute::rule_among(const std::vector<config::ConflictRule>& rules) const {
  const auto found = std::ranges::find_if(rules, [&](const config::ConflictRule& rule) {
    return (rule.tables.empty() || any_matches(rule.tables, {table_.source.owner, table_.source.name})) &&
           admits(rule.operations, name_of(change_.operation)) && admits(rule.kinds, kind_);
  });
  return found != rules.end() ? &*found : nullptr;
}

std::string_view Dispute::obstacle() const {
  switch (kind_) {
    case ConflictKind::old_values_differ: return "";
    case ConflictKind::row_exists:
      return found_.size() == 1 ? "" : "the collision is not with one row of the same key";
    case ConflictKind::row_missing:
      return change_.operation == Operation::remove ||
                     std::ranges::count(latest_, std::optional<Bytes>()) == 0
                 ? ""
                 : "the redo does not have the whole row";
    default: return "that does not help with this kind of conflict";
  }
}

void Dispute::overwrite(Duration lock_wait) {
  Chunk chunk;
  if (kind_ == ConflictKind::row_missing) {
    if (change_.operation == Operation::remove) return;
    // The row may already be under its new key.
    if (moves_key()) look_up(other_row, latest_);
    put_change(chunk, found_.empty() ? Operation::insert : Operation::update, change_.row, key_of(latest_),
               latest_);
  } else if (change_.operation == Operation::insert) {
    put_change(chunk, Operation::update, change_.row, key_of(latest_), latest_);
  } else {
    if (kind_ == ConflictKind::row_exists)
      put_change(chunk, Operation::remove, other_row, key_of(latest_), {});
    put_change(chunk, change_.operation, change_.row, key_of(before_), latest_);
  }
  writer_.write_or_park(chunk.changes, {}, lock_wait);
}

std::partial_ordering Dispute::compare(const std::string& column) {
  const auto field = std::ranges::find_if(table_.fields, [&](const Field& candidate) {
    return table_.source.columns[candidate.column].name == column;
  });
  if (field == table_.fields.end() || is_lob(field->source.code) || !latest_[field->column] || !looked_up_)
    return std::partial_ordering::unordered;
  const Bytes stored = *latest_[field->column];
  const std::optional<std::string> theirs =
      found_.empty() ? std::nullopt : found_[0][field - table_.fields.begin()];
  if (stored.empty() || !theirs) return !stored.empty() <=> theirs.has_value();

  // The target prints both, so that they are in one form.
  Buffer encoded;
  field->encode(*field, stored, encoded);
  const Bytes value = encoded.view();
  std::vector<Row> ours;
  Connection& connection = writer_.connection();
  const Dialect& dialect = connection.dialect();
  connection
      .prepare(fmt::format("SELECT {}{}", dialect.printed(*field, dialect.parameter(1, *field)),
                           dialect.from_nothing))
      .run({&value, 1}, &ours);
  return compare_printed(field->source.code, *ours[0][0], *theirs);
}

}  // namespace redorep::apply
