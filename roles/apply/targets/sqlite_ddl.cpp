// Schema changes on SQLite. It cannot alter a column or a key, so the table is built anew from what its
// pragmas say, with its indexes and triggers.
#include <algorithm>
#include <map>

#include "common/base/text.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/sql.hpp"
#include "roles/apply/targets/sqlite.hpp"

namespace redorep::apply {
namespace {

struct Definition {
  struct Column {
    std::string name;
    std::string type;
    bool required = false;
    std::optional<std::string> fallback;  ///< Its DEFAULT.
    std::string value;                    ///< In terms of the old table.
  };

  Column& operator[](const std::string& name) {
    return *std::ranges::find_if(columns, [&](const Column& each) { return to_lower(each.name) == name; });
  }

  std::vector<Column> columns;
  std::vector<std::string> key;
};

/// Refuses a table that has more to it than a `Definition` holds.
void require_plain(std::string_view create) {
  constexpr std::array keywords{"CHECK",  "COLLATE", "REFERENCES", "UNIQUE",        "AS",
                                "STRICT", "WITHOUT", "VIRTUAL",    "AUTOINCREMENT", "CONFLICT"};
  std::string word;
  char quote = 0;
  for (const char c : to_upper(create) + " ") {
    if (quote == 0 && ((c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_')) {
      word += c;
      continue;
    }
    if (std::ranges::find(keywords, word) != keywords.end()) {
      throw Refusal(Refusal::Cause::database,
                    fmt::format("SQLite must rebuild the table, which would lose its {} clause", word));
    }
    word.clear();
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'' || c == '`')) {
      quote = c;
    }
  }
}

Definition definition_of(Connection& connection, const Row& table) {
  Definition definition;
  std::map<u64, std::string> key;
  for (const Row& row : connection.query(
           R"(SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info($1, 'main'))", table)) {
    definition.columns.push_back({*row[0], *row[1], row[2] != "0", row[3], sql::quote(*row[0])});
    if (row[4] != "0") key[parse_number(*row[4])] = *row[0];
  }
  for (const auto& entry : key) definition.key.push_back(entry.second);
  return definition;
}

void rebuild(Connection& connection, const TableName& table, const std::function<void(Definition&)>& change) {
  const Row bare{table.schema + "_" + table.table};
  std::string extras;
  for (const Row& row : connection.query(
           "SELECT type, sql FROM main.sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE AND sql NOT NULL",
           bare)) {
    row[0] == "table" ? require_plain(*row[1]) : void(extras += *row[1] + "\n;");
  }
  Definition definition = definition_of(connection, bare);
  change(definition);
  std::string body = sql::join(definition.columns, [](const Definition::Column& column) {
    return fmt::format("{} {}{}{}", sql::quote(column.name), column.type, column.required ? " NOT NULL" : "",
                       column.fallback ? " DEFAULT (" + *column.fallback + ")" : "");
  });
  if (!definition.key.empty())
    body += fmt::format(", PRIMARY KEY ({})", sql::join(definition.key, sql::quote));
  // The legacy way of renaming does not check the views, which have no table at that moment.
  connection.execute(fmt::format(
      "CREATE TABLE redorep_rebuilt ({1}); INSERT INTO redorep_rebuilt SELECT {2} FROM {0}; DROP TABLE {0}; "
      "PRAGMA legacy_alter_table = ON; ALTER TABLE redorep_rebuilt RENAME TO {0}; "
      "PRAGMA legacy_alter_table = OFF; {3}",
      sqlite_dialect.name_table(table), body,
      sql::join(definition.columns, [](const Definition::Column& column) { return column.value; }), extras));
}

void rename_table(Connection& connection, const TableName& from, const TableName& to) {
  connection.execute(fmt::format("ALTER TABLE {} RENAME TO {}", sqlite_dialect.name_table(from),
                                 sqlite_dialect.name_table(to)));
}

void truncate(Connection& connection, const TableName& table) {
  connection.execute("DELETE FROM " + sqlite_dialect.name_table(table));
}

std::optional<std::string> constant(Connection& connection, const Field& /*field*/, Bytes encoded) {
  // SQLite reads neither a float nor text with U+0000 back as it was.
  const StorageClass storage{encoded[0]};
  if (storage == StorageClass::real || (storage == StorageClass::text && encoded.find('\0') != Bytes::npos))
    return std::nullopt;
  std::vector<Row> found;
  connection.prepare("SELECT quote(?1)").run({&encoded, 1}, &found);
  return found.at(0).at(0);
}

void retype(Connection& connection, const TableName& table, const std::string& column,
            const std::string& type, const std::string& expression) {
  rebuild(connection, table, [&](Definition& definition) {
    Definition::Column& changed = definition[column];
    changed.type = type;
    if (std::exchange(changed.value, expression) != expression) changed.fallback.reset();
  });
}

void set_required(Connection& connection, const TableName& table, const std::string& column, bool required) {
  rebuild(connection, table, [&](Definition& definition) { definition[column].required = required; });
}

void set_key(Connection& connection, const TableName& table, const std::vector<std::string>& columns) {
  rebuild(connection, table, [&](Definition& definition) {
    definition.key = columns;
    for (const std::string& column : columns) definition[column].required = true;
  });
}

}  // namespace

const DdlDialect sqlite_ddl{
    .make_schema = [](Connection&, const TableName&) {},
    .rename_table = rename_table,
    .truncate = truncate,
    .column_of = [](Connection&, const std::string& type) { return Layout::Column{.declared = type}; },
    .constant = constant,
    .convert = convert_text,  // A column's affinity turns integers into text.
    .retype = retype,
    .set_required = set_required,
    .drop_key = [](Connection& connection, const TableName& table) { set_key(connection, table, {}); },
    .add_key = set_key,
};

}  // namespace redorep::apply
