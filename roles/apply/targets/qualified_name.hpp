#pragma once

#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {

/// For `Dialect::name_table`, where the target has schemas: `"schema"."table"`.
template <void (*check_name)(std::string_view)>
std::string qualified_name(const TableName& name) {
  check_name(name.schema);
  check_name(name.table);
  return sql::quote(name.schema) + "." + sql::quote(name.table);
}

}  // namespace redorep::apply
