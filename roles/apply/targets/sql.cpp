#include "roles/apply/targets/sql.hpp"

#include <algorithm>
#include <charconv>

namespace redorep::apply::sql {
namespace {

std::string as_is(const std::string& text) {
  return text;
}

std::string conditions(const Dialect& dialect, const Step& step, const Operands& values, bool key_only) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < step.match.size(); ++i) {
    const Field& field = *step.match[i];
    const bool finds = step.finds_by(field);
    if (finds) parts.push_back(fmt::format("{} = {}", values.column(field.name), values.match[i]));
    if (!key_only && (!finds || field.loose))
      parts.push_back(dialect.same(field, values.column(field.name), values.match[i]));
  }
  return all_of(parts);
}

bool is_keyless(const Step& step) {
  return !step.staged && step.table->source.key.empty();
}

/// Of several equal rows in a table without a key, only one. The redo does not say which if they differ in a
/// LOB, so then none.
std::string one_row(const Dialect& dialect, const Step& step, const Operands& values) {
  std::string where = condition(dialect, step, values);
  if (!is_keyless(step)) return where;
  std::string one = fmt::format(fmt::runtime(dialect.any_one), table_of(step), where);
  std::vector<std::string> lobs;
  for (const Field& field : step.table->fields) {
    if (is_lob(field.source.code))
      lobs.push_back(fmt::format("{} AS c{}", dialect.lob_identity(field, quote(field.name)), lobs.size()));
  }
  if (lobs.empty()) return one;
  // MySQL lets a statement read the table that it changes only through a derived table.
  return fmt::format(
      "((SELECT n FROM (SELECT count(*) AS n {1}) c) = 1 OR "
      "(SELECT count(*) FROM (SELECT DISTINCT {2} {1}) d) = 1) AND {0}",
      one, fmt::format("FROM {} WHERE {}", table_of(step), where), join(lobs, as_is));
}

std::string_view top(const Dialect& dialect, const Step& step) {
  return is_keyless(step) ? dialect.top_one : "";
}

}  // namespace

std::string quote(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

std::string names(const Fields& fields) {
  return join(fields, [](const Field* field) { return quote(field->name); });
}

std::vector<std::string> stored_columns(const Table& table) {
  std::vector<std::string> columns;
  for (const Layout::Column& column : table.layout.columns) {
    if (!column.generated) columns.push_back(column.name);
  }
  return columns;
}

const std::string& table_of(const Step& step) {
  return step.staged ? step.table->staging_name : step.table->sql_name;
}

Operands parameters(const Dialect& dialect, const Fields& set, const Fields& match) {
  Operands values;
  std::size_t number = 0;
  const auto written = dialect.written_parameter != nullptr ? dialect.written_parameter : dialect.parameter;
  for (const Field* field : set) values.set.push_back(written(++number, *field));
  for (const Field* field : match) values.match.push_back(dialect.parameter(++number, *field));
  return values;
}

std::string assignments(const Step& step, const Operands& values) {
  auto value = values.set.begin();
  return join(step.set, [&](const Field* field) { return quote(field->name) + " = " + *value++; });
}

std::string all_of(const std::vector<std::string>& conditions) {
  if (conditions.empty()) return "1 = 1";
  // SQLite limits the depth of an expression to 1000, and each AND in a row adds one.
  constexpr std::size_t group = 64;
  std::string text = "(" + conditions[0];
  for (std::size_t i = 1; i < conditions.size(); ++i) {
    text.append(i % group == 0 ? ") AND (" : " AND ").append(conditions[i]);
  }
  return text + ")";
}

std::string uses_all(const Dialect& dialect, const Operands& values) {
  if (!dialect.needs_all_parameters) return all_of({});
  std::vector<std::string> conditions;
  for (const auto* operands : {&values.set, &values.match}) {
    for (const std::string& value : *operands)
      conditions.push_back(fmt::format("({} IS NULL OR 1 = 1)", value));
  }
  return all_of(conditions);
}

std::string key_condition(const Dialect& dialect, const Step& step, const Operands& values) {
  return conditions(dialect, step, values, !is_keyless(step));
}

std::string condition(const Dialect& dialect, const Step& step, const Operands& values) {
  return conditions(dialect, step, values, false);
}

std::string first_rows(const Dialect& dialect, const std::string& rest, u64 rows) {
  return fmt::format(fmt::runtime(dialect.first_rows), rest, rows);
}

std::string create_table(const Dialect& dialect, const std::string& name, const std::string& body) {
  return fmt::format(fmt::runtime(dialect.create_table), name, body);
}

Positional positional(std::string_view sql) {
  Positional result;
  char open_quote = 0;
  while (!sql.empty()) {
    const char c = sql.front();
    sql.remove_prefix(1);
    std::size_t number = 0;
    if (open_quote == 0 && c == '$')
      sql.remove_prefix(std::from_chars(sql.begin(), sql.end(), number).ptr - sql.begin());
    if (number != 0) {
      result.indexes.push_back(number - 1);
      result.offsets.push_back(result.text.size());
    }
    result.text += number != 0 ? '?' : c;
    if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    }
  }
  return result;
}

std::string create_staging(const Table& table, std::string_view options, std::string_view collation) {
  return fmt::format(
      "CREATE TEMP TABLE IF NOT EXISTS {0} {1} AS SELECT CAST('' AS text) COLLATE {2} AS {3}, 1 AS {4}, "
      "{5} FROM {6} LIMIT 0; CREATE UNIQUE INDEX IF NOT EXISTS {0}_rowid ON {0} ({3})",
      table.staging_name.substr(table.staging_name.find('.') + 1), options, collation, rowid_column,
      moved_column, join(stored_columns(table), quote), table.sql_name);
}

std::string insert_parked(const Dialect& dialect, const Table& table) {
  return fmt::format("{} INTO {} ({}, {}, {})", dialect.insert, table.staging_name, rowid_column,
                     moved_column, join(stored_columns(table), quote));
}

std::string parked_values(const Step& step, const Operands& values) {
  const auto value_of = [&](const std::string& column) {
    const auto found = std::ranges::find(step.set, column, &Field::name);
    return found == step.set.end() ? values.column(column) : values.set[found - step.set.begin()];
  };
  return fmt::format("{}, 1, {}", value_of(step.table->rowid.name),
                     join(stored_columns(*step.table), value_of));
}

std::string write(const Dialect& dialect, const Step& step) {
  return write(dialect, step, parameters(dialect, step.set, step.match));
}

std::string write(const Dialect& dialect, const Step& step, const Operands& values) {
  if (step.action == Action::remove) return remove(dialect, step);
  if (step.action == Action::insert) {
    return fmt::format("{} INTO {} ({}) {} VALUES ({})", dialect.insert, table_of(step), names(step.set),
                       dialect.before_values, join(values.set, as_is));
  }
  if (step.action == Action::update) {
    return fmt::format("{} {}{} SET {} WHERE {}", dialect.update, top(dialect, step), table_of(step),
                       assignments(step, values), one_row(dialect, step, values));
  }
  return fmt::format("{} SELECT {}{} FROM {} WHERE {}", insert_parked(dialect, *step.table),
                     top(dialect, step), parked_values(step, values), table_of(step),
                     one_row(dialect, step, values));
}

std::string remove(const Dialect& dialect, const Step& step) {
  return fmt::format("DELETE {}FROM {} WHERE {}", top(dialect, step), table_of(step),
                     one_row(dialect, step, parameters(dialect, {}, step.match)));
}

std::string is_duplicate(const Table& table) {
  const auto equal = [](const std::string& column) { return fmt::format("u.{0} = t.{0}", quote(column)); };
  const auto repeated = [&](const std::vector<std::string>& columns) {
    return fmt::format("(SELECT count(*) FROM {} u WHERE {}) > 1", table.sql_name,
                       join(columns, equal, " AND "));
  };
  return "(" + join(table.unchecked, repeated, " OR ") + ")";
}

}  // namespace redorep::apply::sql
