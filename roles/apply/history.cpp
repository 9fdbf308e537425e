#include "roles/apply/history.hpp"

#include "common/base/text.hpp"
#include "common/oracle/datetime.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

oracle::ColumnType text_type(TypeCode code, u32 length) {
  return {.code = code, .length = length, .charset = oracle::CharsetId::al32utf8};
}

/// In the order in which `History::add` fills them.
const std::vector<schema::Column>& about_the_change() {
  static const std::vector<schema::Column> columns = [] {
    // An SCN has at most 15 digits.
    const oracle::ColumnType whole{.code = TypeCode::number, .length = 22, .precision = 18, .scale = 0};
    std::vector<schema::Column> made{{"redorep_operation", text_type(TypeCode::varchar, 8), false},
                                     {"redorep_scn", whole, false},
                                     {"redorep_commit_scn", whole, false},
                                     {"redorep_commit_time", {.code = TypeCode::date, .length = 7}},
                                     {"redorep_xid", text_type(TypeCode::varchar, 24), false},
                                     {"redorep_change", whole, false},
                                     {"redorep_user", text_type(TypeCode::varchar, 512)},
                                     {"redorep_changed", text_type(TypeCode::clob, 0)},
                                     {"redorep_logged", text_type(TypeCode::clob, 0)}};
    for (schema::Column& column : made) column.name.insert(0, 1, added_name_mark);
    return made;
  }();
  return columns;
}

/// An exponent byte, then digits of base 100 with 1 added, less the zeros at the end.
std::string as_number(u64 value) {
  std::string stored;
  char exponent = '\xc0';
  for (; value != 0; value /= 100, ++exponent) {
    if (value % 100 != 0 || !stored.empty()) stored.insert(0, 1, static_cast<char>(value % 100 + 1));
  }
  return stored.empty() ? "\x80" : exponent + stored;
}

/// Empty, which is NULL, where the PLOG has no time.
std::string as_date(oracle::RedoTime time) {
  if (time == oracle::RedoTime{}) return "";
  const oracle::DateTime date = date_of(time);
  std::string stored;
  for (const int part : {date.year / 100 + 100, date.year % 100 + 100, int{date.month}, int{date.day},
                         date.hour + 1, date.minute + 1, date.second + 1})
    stored += static_cast<char>(part);
  return stored;
}

void put(plog::ImageWriter& row, std::size_t column, const std::optional<plog::Cell>& cell) {
  if (cell && cell->kind == plog::Cell::Kind::lob) return row.put_lob(column, cell->bytes);
  row.put(column, cell ? cell->bytes : Bytes());
}

}  // namespace

bool is_history(const schema::Table& table) {
  return !table.columns.empty() && table.columns.front() == about_the_change().front();
}

History::History(const schema::Table& source)
    : table_{source.owner, source.name, source.object, source.since, about_the_change()} {
  for (const schema::Column& column : source.columns) table_.columns.push_back({column.name, column.type});
  for (const schema::Column& column : source.columns) {
    old_columns_.emplace_back();
    if (is_lob(column.type.code)) continue;
    old_columns_.back() = static_cast<u16>(table_.columns.size());
    table_.columns.push_back({column.name + added_name_mark + "_old", column.type});
  }
}

u16 History::new_column(u16 source) const {
  return static_cast<u16>(about_the_change().size() + source);
}

void History::read(Bytes image, std::vector<std::optional<plog::Cell>>& cells) const {
  cells.assign(old_columns_.size(), std::nullopt);
  plog::Cell cell;
  for (plog::ImageReader reader(image, cells.size()); reader.next(cell);) cells[cell.column] = cell;
}

/// A JSON array. Empty for the usual image of an insert or a delete, which has all columns or none.
std::string History::names_in(const std::vector<std::optional<plog::Cell>>& cells, bool is_update,
                              bool with_lobs) const {
  bool has_some = false;
  bool lacks_some = false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    has_some = has_some || cells[column];
    lacks_some = lacks_some || (!cells[column] && (with_lobs || old_columns_[column]));
  }
  if (!is_update && !(has_some && lacks_some)) return "";
  Buffer names("[");
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column]) continue;
    if (names.size() > 1) names.push_back(',');
    append_json_string(names, table_.columns[new_column(static_cast<u16>(column))].name);
  }
  return std::string(names.view()) + "]";
}

void History::add(Buffer& out, std::string_view operation, const plog::Change& change,
                  const plog::Commit& commit, u64 number) {
  read(change.before, before_);
  read(change.after, after_);
  const bool is_update = change.operation == plog::Operation::update;
  plog::put_change_header(out, plog::Operation::insert, change.table, change.scn, change.row);
  plog::ImageWriter row(out);
  std::size_t next = 0;
  // The redo does not say which character set the user's name is in.
  for (const std::string& value :
       {std::string(operation), as_number(oracle::number(change.scn)),
        as_number(oracle::number(commit.position.scn)), as_date(commit.host_time),
        to_string(commit.transaction.xid), as_number(number + 1), printable(commit.user),
        names_in(after_, is_update, true), names_in(before_, is_update, false)})
    row.put(next++, value);
  for (std::size_t column = 0; column < after_.size(); ++column)
    put(row, next++, is_update && !after_[column] ? before_[column] : after_[column]);
  for (std::size_t column = 0; column < before_.size(); ++column) {
    if (old_columns_[column]) put(row, next++, before_[column]);
  }
  row.finish();
}

}  // namespace redorep::apply
