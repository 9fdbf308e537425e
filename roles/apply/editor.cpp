#include "roles/apply/editor.hpp"

#include <algorithm>

#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

[[noreturn]] void refuse(const std::string& why) {
  throw Refusal(Refusal::Cause::database, printable(why));
}

/// Whether Oracle changes the one type into the other while a column has values.
bool keeps_values(TypeCode from, TypeCode to) {
  const auto is_text = [](TypeCode code) { return oracle::is_text(code) || code == TypeCode::clob; };
  return from == to || (is_text(from) && is_text(to)) || (is_binary(from) && is_binary(to)) ||
         (from == TypeCode::date && to == TypeCode::timestamp);
}

bool same_type(const Layout::Column& a, const Layout::Column& b) {
  return to_lower(a.declared) == to_lower(b.declared);
}

}  // namespace

Editor::Editor(Connection& connection, TableName name)
    : connection_(connection),
      dialect_(connection.dialect()),
      name_(std::move(name)),
      sql_name_(dialect_.name_table(name_)),
      layout_(layout_of(connection, name_)) {}

const Layout::Column* Editor::find(const std::string& column) const {
  return layout_ ? layout_->find(column) : nullptr;
}

bool Editor::any_row(const std::string& condition, Values values) {
  return connection_
             .prepare(sql::first_rows(dialect_, fmt::format("1 FROM {} WHERE {}", sql_name_, condition), 1))
             .run(values, nullptr) != 0;
}

void Editor::create(const Table& named, bool keep_rows) {
  if (!layout_) {
    dialect_.ddl->make_schema(connection_, name_);
    connection_.execute(create_statement(dialect_, named));
  } else if (!keep_rows && any_row("1 = 1")) {
    refuse(fmt::format("the target already has a table {} with rows", sql_name_));
  }
}

void Editor::drop() {
  if (layout_) connection_.execute("DROP TABLE " + sql_name_);
}

void Editor::truncate() {
  if (layout_) dialect_.ddl->truncate(connection_, name_);
}

void Editor::rename(const TableName& to) {
  if (layout_) dialect_.ddl->rename_table(connection_, name_, to);
}

void Editor::add_column(Field field, Bytes stored, bool required) {
  if (!layout_) return;
  const std::string name = sql::quote(field.name);
  const std::string type = dialect_.declare(field).type;
  const Layout::Column* existing = find(field.name);
  if (existing == nullptr && stored.empty())
    return dialect_.ddl->add_column(connection_, name_, field.name, type);
  if (!dialect_.bind(field, existing != nullptr ? *existing : dialect_.ddl->column_of(connection_, type)))
    refuse(fmt::format("the target already has a column {} of another type", name));
  Buffer encoded;
  if (!stored.empty()) field.encode(field, stored, encoded);
  const Bytes value = stored.empty() ? Bytes() : encoded.view();
  const std::string parameter = dialect_.parameter(1, field);
  if (existing == nullptr) {
    // With a DEFAULT, the rows need not be written.
    const std::optional<std::string> constant = dialect_.ddl->constant(connection_, field, value);
    dialect_.ddl->add_column(
        connection_, name_, field.name,
        constant ? fmt::format("{} DEFAULT {}{}", type, *constant, required ? " NOT NULL" : "") : type);
    if (constant) return;
  } else if (any_row(fmt::format("{} IS NOT NULL AND NOT ({})", name, dialect_.same(field, name, parameter)),
                     {&value, 1})) {
    refuse(fmt::format("the target already has a column {} with other values", name));
  }
  if (stored.empty()) return;
  connection_.prepare(fmt::format("UPDATE {0} SET {1} = {2} WHERE {1} IS NULL", sql_name_, name, parameter))
      .run({&value, 1}, nullptr);
}

void Editor::drop_column(const std::string& column) {
  if (find(column) != nullptr) dialect_.ddl->drop_column(connection_, name_, column);
}

void Editor::rename_column(const std::string& from, const std::string& to) {
  if (find(from) != nullptr) dialect_.ddl->rename_column(connection_, name_, from, to);
}

void Editor::retype(const Field& from, Field to) {
  const Layout::Column* column = find(to.name);
  if (column == nullptr) return;
  const DdlDialect& ddl = *dialect_.ddl;
  const bool is_ours = same_type(*column, ddl.column_of(connection_, dialect_.declare(from).type));
  const bool stays = !is_ours && dialect_.bind(to, *column).has_value();
  const std::string type = stays ? column->declared : dialect_.declare(to).type;
  const Layout::Column wanted = stays ? *column : ddl.column_of(connection_, type);
  const std::string name = sql::quote(to.name);
  const std::string zone = zone_of(to).name;
  const std::string expression =
      keeps_values(from.source.code, to.source.code)
          ? ddl.convert({from, *column, to, wanted, name,
                         find(zone) != nullptr ? sql::quote(zone) : "CAST(NULL AS text)"})
          : "NULL";
  if (expression != name && any_row(fmt::format("{} IS NOT NULL AND ({}) IS NULL", name, expression)))
    refuse(fmt::format("column {} has values that cannot be converted to {}", name, type));
  if (!same_type(*column, wanted) || (expression != name && expression != "NULL"))
    ddl.retype(connection_, name_, to.name, type, expression);
}

void Editor::drop_zone(Field field) {
  const Layout::Column* column = find(field.name);
  const auto bound = column != nullptr ? dialect_.bind(field, *column) : std::nullopt;
  if (bound && !bound->loses_zone) drop_column(zone_of(field).name);
}

void Editor::set_required(const std::string& column, bool required) {
  const Layout::Column* found = find(column);
  if (found == nullptr || found->required == required) return;
  if (required && any_row(sql::quote(column) + " IS NULL")) {
    return log::warning("column {} of {} holds NULL, so it is not made NOT NULL",
                        printable(sql::quote(column)), printable(sql_name_));
  }
  if (required || std::ranges::count(layout_->key, column) == 0)
    dialect_.ddl->set_required(connection_, name_, column, required);
}

void Editor::drop_key(const std::vector<std::string>& columns) {
  if (layout_ && std::ranges::is_permutation(layout_->key, columns))
    dialect_.ddl->drop_key(connection_, name_);
}

void Editor::add_key(const std::vector<std::string>& columns) {
  if (!std::ranges::all_of(columns, [&](const std::string& column) { return find(column) != nullptr; }))
    return;
  if (!layout_->key.empty()) return;
  // SQLite would make up a value for an integer key.
  if (any_row(sql::join(
          columns, [](const std::string& column) { return sql::quote(column) + " IS NULL"; }, " OR ")))
    refuse("a column of the new key holds NULL");
  dialect_.ddl->add_key(connection_, name_, columns);
}

}  // namespace redorep::apply
