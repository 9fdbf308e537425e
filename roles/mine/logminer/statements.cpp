#include "roles/mine/logminer/statements.hpp"

#include "common/oracle/values.hpp"

namespace redorep::mine::logminer {
namespace {

using oracle::TypeCode;
using plog::Cell;

constexpr std::size_t longest_line = 1000;
constexpr std::string_view lacks_old_lob = "the old value of a LOB is not in the redo";

const Cell* find(const std::vector<Cell>& cells, u16 column) {
  const auto found = std::ranges::lower_bound(cells, column, {}, &Cell::column);
  return found != cells.end() && found->column == column ? &*found : nullptr;
}

/// Runs `write`, and takes back what it wrote if it gives a reason or throws.
std::string_view whole_or_nothing(Buffer& out, const auto& write) {
  const std::size_t size = out.size();
  try {
    const std::string_view reason = write();
    if (!reason.empty()) out.resize(size);
    return reason;
  } catch (const oracle::BadValue&) {
    out.resize(size);
    throw;
  }
}

}  // namespace

const Statements::Names& Statements::names_of(const Table& table) {
  if (const auto known = names_.find(table.id); known != names_.end()) return known->second;
  const auto quoted = [this](std::string_view name) {
    Buffer text;
    append_name(text, dialect_, name);
    return std::string(text.view());
  };
  Names names{quoted(table.owner) + "." + quoted(table.name)};
  for (const schema::Column& column : table.columns) names.columns.push_back(quoted(column.name));
  return names_[table.id] = std::move(names);
}

void Statements::load(const Row& row) {
  row_ = &row;
  table_ = row.table;
  quoted_ = &names_of(*table_);
  read_cells(row.change.before, before_);
  read_cells(row.change.after, after_);
}

std::string_view Statements::redo(const Row& row, Buffer& out) {
  load(row);
  return whole_or_nothing(out, [&]() -> std::string_view {
    if (row.rolls_back) return reverse(out);
    if (row.operation == Operation::lob_write) return write_lob(out);
    if (row.operation == Operation::remove) return remove(before_, out);
    if (row.operation == Operation::update) {
      for (StoredView in(dialect_ == Dialect::view ? row.unstored : Bytes(), std::endian::native);
           !in.empty();)
        std::erase_if(before_, [column = in.take<u16>()](const Cell& cell) { return cell.column == column; });
      return update(after_, before_, out);
    }
    insert(after_, out);
    return {};
  });
}

std::string_view Statements::undo(const Row& row, Buffer& out) {
  load(row);
  return whole_or_nothing(out, [&] { return reverse(out); });
}

/// Says whether every assigned column has one.
bool Statements::load_old_values() {
  old_values_.clear();
  std::ranges::set_intersection(before_, after_, std::back_inserter(old_values_), {}, &Cell::column,
                                &Cell::column);
  return old_values_.size() == after_.size();
}

std::string_view Statements::reverse(Buffer& out) {
  // Oracle's own rollback has what the redo lacks.
  const bool must_be_whole = !row_->rolls_back;
  const auto reason = [&](const Cells& known, const auto& is_needed) -> std::string_view {
    const auto is_missing = [&](u16 column) { return is_needed(column) && find(known, column) == nullptr; };
    return std::ranges::any_of(table_->lobs, is_missing) ? lacks_old_lob
                                                         : "the dictionary lacks the default of a column";
  };
  if (row_->change.operation == plog::Operation::insert) return remove(after_, out);
  if (row_->change.operation == plog::Operation::remove) {
    if (must_be_whole && before_.size() < table_->columns.size())
      return reason(before_, [](u16) { return true; });
    insert(before_, out);
    return {};
  }
  if (!load_old_values() && must_be_whole)
    return reason(before_, [&](u16 column) { return find(after_, column) != nullptr; });
  overlay(before_, after_, merged_);
  return update(old_values_, merged_, out);
}

void Statements::insert(const Cells& cells, Buffer& out) {
  out.append("insert into ");
  out.append(quoted_->table);
  out.push_back('(');
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) separate(",", out);
    append_column(cell.column, out);
    if (!has_zone(cell.column)) continue;
    out.push_back(',');
    append_name(out, dialect_, table_->columns[cell.column].name + "_tz");
  }
  out.append(") values (");
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) separate(",", out);
    append_value(cell, out);
    if (!has_zone(cell.column)) continue;
    out.push_back(',');
    append_zone_of(cell, out);
  }
  out.append(");");
}

std::string_view Statements::remove(const Cells& identity, Buffer& out) {
  out.append("delete from ");
  out.append(quoted_->table);
  const std::string_view reason = append_where(identity, out);
  out.push_back(';');
  return reason;
}

std::string_view Statements::update(const Cells& assigned, const Cells& identity, Buffer& out) {
  // An update that changes nothing sets a column to its value.
  const auto same =
      std::ranges::find_if(identity, [this](const Cell& cell) { return can_compare(cell.column); });
  if (assigned.empty() && (same == identity.end() || row_->rolls_back)) return {};
  out.append("update ");
  out.append(quoted_->table);
  assigned.empty() ? append_assignments({*same}, out) : append_assignments(assigned, out);
  const std::string_view reason = append_where(identity, out);
  out.push_back(';');
  return reason;
}

void Statements::update_parked(const Row& row, bool reversed, std::string_view parked, Buffer& out) {
  load(row);
  load_old_values();
  out.append("update ");
  out.append(parked);
  append_assignments(reversed ? old_values_ : after_, out);
  out.push_back(';');
}

bool Statements::moves_key(const Row& row, std::string& old_key, std::string& new_key) {
  if (row.operation != Operation::update) return false;
  load(row);
  const bool moves = std::ranges::any_of(table_->key, [this](u16 column) {
    const Cell* old = find(before_, column);
    const Cell* now = find(after_, column);
    return old != nullptr && now != nullptr && old->bytes != now->bytes;
  });
  Buffer text;
  if (!moves || !append_key(before_, text)) return false;
  old_key = text.view();
  overlay(before_, after_, merged_);
  text.clear();
  append_key(merged_, text);
  new_key = text.view();
  return true;
}

std::string_view Statements::write_lob(Buffer& out) {
  if (dialect_ != Dialect::view && table_->key.empty())
    return "a large LOB is written in pieces, which needs a key";
  const oracle::ColumnType& type = type_of(row_->lob_column);
  const std::string& column = quoted_->columns[row_->lob_column];
  const bool is_clob = type.code == TypeCode::clob;
  if (dialect_ == Dialect::postgresql) {
    out.append(fmt::format("update {0} set {1} = {1} || ", quoted_->table, column));
    append_literal(out, dialect_, type, row_->text);
    const std::string_view reason = append_where(after_, out);
    out.push_back(';');
    return reason;
  }
  const char kind = is_clob ? 'c' : 'b';
  out.append(
      fmt::format("declare loc_{0} {1}.{2}%type; buf_{0} {3}(32767); begin select {2} into loc_{0} from {1}",
                  kind, quoted_->table, column, is_clob ? "varchar2" : "raw"));
  const std::string_view reason = append_where(after_, out);
  out.append(fmt::format(" for update;{}buf_{} := ", dialect_ == Dialect::view ? ' ' : '\n', kind));
  append_literal(out, dialect_, type, row_->text);
  const std::size_t unit = is_clob && type.charset == oracle::CharsetId::al16utf16 ? 2 : 1;
  out.append(fmt::format("; dbms_lob.write(loc_{0}, {1}, {2}, buf_{0}); end;", kind, row_->text.size() / unit,
                         row_->lob_offset / unit + 1));
  if (dialect_ == Dialect::oracle) out.append("\n/");
  return reason;
}

void Statements::append_assignments(const Cells& assigned, Buffer& out) {
  out.append(" set ");
  for (const Cell& cell : assigned) {
    if (&cell != assigned.data()) separate(", ", out);
    append_column(cell.column, out);
    out.append(" = ");
    append_value(cell, out);
    if (!has_zone(cell.column)) continue;
    out.append(", ");
    append_name(out, dialect_, table_->columns[cell.column].name + "_tz");
    out.append(" = ");
    append_zone_of(cell, out);
  }
}

std::string_view Statements::append_where(const Cells& identity, Buffer& out) {
  out.append(" where ");
  const bool is_script = dialect_ != Dialect::view;
  if (is_script && !table_->key.empty()) {
    return append_key(identity, out) ? ""
                                     : "its key was not logged. Run ALTER TABLE ... ADD SUPPLEMENTAL LOG "
                                       "DATA (PRIMARY KEY) COLUMNS";
  }
  for (u16 column = 0; is_script && column < table_->columns.size(); ++column) {
    if (can_compare(column) && find(identity, column) == nullptr)
      return "the table has no key, and not all its columns were logged";
  }
  if (dialect_ == Dialect::postgresql)
    out.append(fmt::format("(tableoid, ctid) = (select tableoid, ctid from {} where ", quoted_->table));
  const bool has_rowid = !is_script && oracle::is_physical(row_->change.row);
  bool is_first = true;
  for (const Cell& cell : identity) {
    if (can_compare(cell.column) && !(has_rowid && row_->rolls_back))
      append_condition(cell, std::exchange(is_first, false), out);
  }
  if (is_script && is_first) return "the table has no key, and no column that can be compared";
  if (is_script) out.append(dialect_ == Dialect::oracle ? " and ROWNUM = 1" : " limit 1)");
  if (!has_rowid) return {};
  out.append(is_first ? "ROWID = '" : " and ROWID = '");
  oracle::append_rowid(out, row_->change.row);
  out.push_back('\'');
  return {};
}

bool Statements::append_key(const Cells& identity, Buffer& out) {
  bool is_first = true;
  for (const u16 column : table_->key) {
    const Cell* cell = find(identity, column);
    if (cell == nullptr) return false;
    append_condition(*cell, std::exchange(is_first, false), out);
  }
  return true;
}

void Statements::append_condition(const Cell& cell, bool is_first, Buffer& out) {
  if (!is_first) separate(" and ", out);
  append_column(cell.column, out);
  if (cell.kind == Cell::Kind::null) return out.append(" IS NULL");
  out.append(" = ");
  append_value(cell, out);
  if (!has_zone(cell.column)) return;
  out.append(" and ");
  append_name(out, dialect_, table_->columns[cell.column].name + "_tz");
  out.append(" = ");
  append_zone_of(cell, out);
}

void Statements::append_column(u16 column, Buffer& out) const {
  if (table_->is_described) return out.append(quoted_->columns[column]);
  char* at = out.room(16);
  out.end_at(fmt::format_to(at, "\"COL {}\"", column + 1));
}

void Statements::append_value(const Cell& cell, Buffer& out) const {
  if (cell.kind == Cell::Kind::null) return out.append("NULL");
  try {
    append_literal(out, dialect_, type_of(cell.column), cell.kind == Cell::Kind::lob ? Bytes() : cell.bytes);
  } catch (const oracle::BadValue& error) {
    throw oracle::BadValue(fmt::format("column {}: {}", table_->columns[cell.column].name, error.what()));
  }
}

void Statements::append_zone_of(const Cell& cell, Buffer& out) const {
  cell.kind == Cell::Kind::null ? out.append("NULL") : append_zone(out, cell.bytes);
}

void Statements::separate(std::string_view separator, Buffer& out) const {
  out.append_short(separator);
  if (dialect_ != Dialect::oracle || out.size() < longest_line) return;
  if (out.view().substr(out.size() - longest_line).find('\n') == Bytes::npos) out.push_back('\n');
}

const oracle::ColumnType& Statements::type_of(u16 column) const {
  static const oracle::ColumnType raw{TypeCode::raw};
  return table_->is_described ? table_->columns[column].type : raw;
}

bool Statements::can_compare(u16 column) const {
  const TypeCode code = type_of(column).code;
  const bool is_long = code == TypeCode::long_text || code == TypeCode::long_raw;
  return !table_->is_lob(column) && (!is_long || dialect_ == Dialect::postgresql);
}

}  // namespace redorep::mine::logminer
