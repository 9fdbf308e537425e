#pragma once

#include "roles/apply/targets/connection.hpp"

// The statements of a schema change in which targets differ. Each is called in a transaction, and only when
// the table and the column exist.
namespace redorep::apply {

/// The values of a column, and the type that they are to have.
struct Conversion {
  const Field& from;
  const Layout::Column& from_column;
  const Field& to;
  const Layout::Column& to_column;
  std::string value;  ///< The column's name in SQL.
  std::string zone;   ///< Likewise for its zone, or NULL.
};

/// `ALTER TABLE table how`
void alter_table(Connection& connection, const TableName& table, const std::string& how);
// As standard SQL has them. `definition` is what follows the name: the type, DEFAULT and NOT NULL.
void add_column(Connection& connection, const TableName& table, const std::string& column,
                const std::string& definition);
void drop_column(Connection& connection, const TableName& table, const std::string& column);
void rename_column(Connection& connection, const TableName& table, const std::string& from,
                   const std::string& to);
void add_key(Connection& connection, const TableName& table, const std::vector<std::string>& columns);

/// With `Dialect::commits_ddl`, the last function to have been called before a crash is called again.
struct DdlDialect {
  /// Unless it exists.
  void (*make_schema)(Connection& connection, const TableName& table);
  void (*rename_table)(Connection& connection, const TableName& from, const TableName& to);
  void (*truncate)(Connection& connection, const TableName& table);

  /// What `describe` would say of a column that was declared with the type.
  Layout::Column (*column_of)(Connection& connection, const std::string& type);
  /// An encoded value as a constant for DEFAULT. Nothing if none would be exact.
  std::optional<std::string> (*constant)(Connection& connection, const Field& field, Bytes encoded);
  /// Between types that mean the same: an expression for the value as `to` encodes it, and NULL for a
  /// value that it cannot convert. A value that is converted already stays as it is.
  std::string (*convert)(const Conversion& conversion);

  void (*retype)(Connection& connection, const TableName& table, const std::string& column,
                 const std::string& type, const std::string& expression);
  void (*set_required)(Connection& connection, const TableName& table, const std::string& column,
                       bool required);
  void (*drop_key)(Connection& connection, const TableName& table);

  decltype(&apply::add_column) add_column = apply::add_column;
  decltype(&apply::drop_column) drop_column = apply::drop_column;
  decltype(&apply::rename_column) rename_column = apply::rename_column;
  decltype(&apply::add_key) add_key = apply::add_key;
};

extern const DdlDialect postgres_ddl;
extern const DdlDialect sqlite_ddl;

/// For a column that is text before and after. Only DATE and TIMESTAMP differ in their text forms.
std::string convert_text(const Conversion& conversion);

}  // namespace redorep::apply
