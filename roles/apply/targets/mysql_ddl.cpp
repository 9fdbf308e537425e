// Schema changes on MySQL and MariaDB. Each ALTER commits by itself, so any function here may be called again
// after a crash in the middle of it.
#include "common/base/text.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/mysql.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using oracle::TypeCode;

std::string name_of(const TableName& table) {
  return mysql_dialect.name_table(table);
}

void make_schema(Connection& connection, const TableName& table) {
  // For a database that exists, IF NOT EXISTS still asks for the right to create one.
  if (connection.query("SELECT 1 FROM information_schema.schemata WHERE schema_name = $1", {table.schema})
          .empty())
    connection.execute("CREATE DATABASE IF NOT EXISTS " + sql::quote(table.schema));
}

void rename_table(Connection& connection, const TableName& from, const TableName& to) {
  make_schema(connection, to);
  connection.execute(fmt::format("RENAME TABLE {} TO {}", name_of(from), name_of(to)));
}

Layout::Column column_of(Connection& connection, const std::string& type) {
  connection.execute(fmt::format("DROP TEMPORARY TABLE IF EXISTS {0}; CREATE TEMPORARY TABLE {0} (c {1})",
                                 "redorep.redorep_probe", type));
  return mysql_columns(connection, "redorep.redorep_probe").at(0);
}

std::optional<std::string> constant(Connection& /*connection*/, const Field& field, Bytes encoded) {
  const Bytes content = encoded.substr(sizeof(Literal));
  if (Literal{encoded[0]} == Literal::number) return std::string(content);
  // TEXT and BLOB take no constant, and the server's description of a table shows only plain text as it is.
  const bool plain =
      std::ranges::all_of(content, [](char c) { return c >= ' ' && c <= '~' && c != '\'' && c != '\\'; });
  const bool off_row = field.off_row || (!field.precision && !field.scale);
  return plain && !off_row ? std::optional(fmt::format("'{}'", content)) : std::nullopt;
}

/// The server turns a number or a time into text in a form of its own. These take that form, or ours, to
/// ours.
std::string convert(const Conversion& conversion) {
  const std::string& value = conversion.value;
  if (!MysqlType(conversion.to_column.declared).is_text())
    return MysqlType(conversion.from_column.declared).is_text() ? "NULL" : value;
  switch (conversion.to.source.code) {
    case TypeCode::number:
      return fmt::format("IF({0} LIKE '%.%', TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {0})), {0})",
                         value);
    case TypeCode::timestamp:
    case TypeCode::timestamp_local_zone:
      return fmt::format(
          "RPAD(REPLACE({0}, ' ', 'T') || IF({0} LIKE '%.%', '', '.'), IF({0} LIKE '-%', 30, 29), '0')",
          value);
    default: return value;
  }
}

/// A column's definition, as the server gives it. MODIFY drops whatever it does not repeat.
struct Definition {
  Definition(Connection& connection, const TableName& table, const std::string& column) {
    for (const Layout::Column& each : mysql_columns(connection, name_of(table))) {
      if (to_lower(each.name) != column) continue;
      name = sql::quote(each.name);
      type = each.declared;
      required = each.required;
    }
    const std::string create = connection.query("SHOW CREATE TABLE " + name_of(table)).at(0).at(1).value();
    const std::string head = fmt::format("\n  {} {}", name, type.substr(0, type.rfind(" COLLATE ")));
    const std::size_t start = create.find(head);
    if (start == std::string::npos)
      throw Refusal(Refusal::Cause::database,
                    printable("the definition of column " + name + " cannot be read"));
    std::string_view line = std::string_view(create).substr(start + head.size());
    line = line.substr(0, line.find('\n'));
    if (line.ends_with(',')) line.remove_suffix(1);
    for (const std::string_view words : {" CHARACTER SET ", " COLLATE "}) {
      if (line.starts_with(words)) line.remove_prefix(std::min(line.find(' ', words.size()), line.size()));
    }
    for (const std::string_view words : {" NOT NULL", " NULL", " DEFAULT NULL"}) {
      if (line.starts_with(words)) line.remove_prefix(words.size());
    }
    rest = line;
  }

  std::string modify() const {
    return fmt::format("MODIFY {} {} {}{}", name, type, required ? "NOT NULL" : "NULL", rest);
  }

  std::string name;
  std::string type;
  bool required = false;
  std::string rest;  ///< Its default, comment and so on.
};

void retype(Connection& connection, const TableName& table, const std::string& column,
            const std::string& type, const std::string& expression) {
  Definition definition(connection, table, column);
  const bool converts = expression != sql::quote(column);
  if (definition.type != type) {
    // The default is not converted, and MySQL's TEXT and BLOB cannot keep one.
    if (converts || type.find('(') == std::string::npos)
      alter_table(connection, table, fmt::format("ALTER {} DROP DEFAULT", definition.name));
    definition = Definition(connection, table, column);
    definition.type = type;
    alter_table(connection, table, definition.modify());
  }
  if (converts && expression != "NULL") {
    connection.execute(fmt::format("UPDATE {0} SET {1} = {2} WHERE {1} <> {2}", name_of(table),
                                   definition.name, expression));
  }
}

void set_required(Connection& connection, const TableName& table, const std::string& column, bool required) {
  Definition definition(connection, table, column);
  definition.required = required;
  alter_table(connection, table, definition.modify());
}

void drop_key(Connection& connection, const TableName& table) {
  alter_table(connection, table, "DROP PRIMARY KEY");
}

}  // namespace

const DdlDialect mysql_ddl{
    .make_schema = make_schema,
    .rename_table = rename_table,
    .truncate = [](Connection& connection,
                   const TableName& table) { connection.execute("TRUNCATE " + name_of(table)); },
    .column_of = column_of,
    .constant = constant,
    .convert = convert,
    .retype = retype,
    .set_required = set_required,
    .drop_key = drop_key,
};

}  // namespace redorep::apply
