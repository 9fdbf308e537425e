#include "roles/apply/targets/ddl.hpp"

#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {

void alter_table(Connection& connection, const TableName& table, const std::string& how) {
  connection.execute(fmt::format("ALTER TABLE {} {}", connection.dialect().name_table(table), how));
}

void add_column(Connection& connection, const TableName& table, const std::string& column,
                const std::string& definition) {
  alter_table(connection, table, fmt::format("ADD COLUMN {} {}", sql::quote(column), definition));
}

void drop_column(Connection& connection, const TableName& table, const std::string& column) {
  alter_table(connection, table, "DROP COLUMN " + sql::quote(column));
}

void rename_column(Connection& connection, const TableName& table, const std::string& from,
                   const std::string& to) {
  alter_table(connection, table, fmt::format("RENAME COLUMN {} TO {}", sql::quote(from), sql::quote(to)));
}

void add_key(Connection& connection, const TableName& table, const std::vector<std::string>& columns) {
  alter_table(connection, table, fmt::format("ADD PRIMARY KEY ({})", sql::join(columns, sql::quote)));
}

std::string convert_text(const Conversion& conversion) {
  if (conversion.from.source.code != oracle::TypeCode::date ||
      conversion.to.source.code != oracle::TypeCode::timestamp) {
    return conversion.value;
  }
  return fmt::format("CASE WHEN {0} LIKE '%.%' THEN {0} ELSE {0} || '.000000000' END", conversion.value);
}

}  // namespace redorep::apply
