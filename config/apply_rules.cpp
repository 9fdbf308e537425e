#include "config/apply_rules.hpp"

#include <set>

#include "config/conflict_names.hpp"
#include "config/ddl_policy.hpp"
#include "config/values.hpp"

namespace redorep::config {
namespace {

std::vector<std::string> exact_name(std::string_view text) {
  if (text.find('"') == std::string_view::npos && text.find_first_of("*?") != std::string_view::npos) {
    fail(Status::usage, "a name is needed here, without * or ?");
  }
  return schema::split_name(text);
}

std::string column_name(std::string_view text) {
  const std::vector<std::string> parts = exact_name(text);
  if (parts.size() != 1) fail(Status::usage, "give the column's name alone, without its table");
  return parts.front();
}

std::string parse_operation(std::string_view text) {
  constexpr std::array<std::string_view, 3> names{"insert", "update", "delete"};
  return std::string(names.at(parse_keyword(text, names)));
}

constexpr std::array<std::string_view, 4> nul_names{"conflict", "strip", "replace", "bytes"};

ColumnRule::Nul parse_nul(std::string_view text) {
  return static_cast<ColumnRule::Nul>(parse_keyword(text, nul_names));
}

std::vector<Rename> read_renames(const Element& map) {
  std::vector<Rename> renames;
  std::set<std::vector<std::string>> renamed;
  for (const Element& entry : map.entries()) {
    Rename rename{entry.guard([&] { return exact_name(entry.key); }), entry.as(exact_name)};
    if (rename.from.size() > 3 || rename.to.size() > (rename.from.size() == 2 ? 2U : 1U)) {
      entry.reject(
          "allowed are `OWNER: schema`, `OWNER.TABLE: table`, `OWNER.TABLE: schema.table` and "
          "`OWNER.TABLE.COLUMN: column`");
    }
    if (!renamed.insert(rename.from).second) entry.reject("the key is repeated");
    renames.push_back(std::move(rename));
  }
  return renames;
}

ColumnRule read_column_rule(const Element& entry) {
  const Section section(entry, {"nul", "native"});
  ColumnRule rule{entry.guard([&] { return column_pattern(entry.key); })};
  section.read("nul", rule.nul, parse_nul);
  section.read("native", rule.native, parse_flag);
  if (!rule.nul && !rule.native) entry.reject("give nul, native or both");
  return rule;
}

/// A rule that seems to match nothing must not come to match everything.
void reject_empty_lists(const Section& section) {
  for (const std::string_view key : {"tables", "operations", "kinds"}) {
    const Element* list = section.find(key);
    if (list != nullptr && list->items().empty())
      list->reject("the list is empty; leave the key out for all");
  }
}

ConflictKind parse_row_conflict_kind(std::string_view text) {
  // The last is `schema_change`, which has policies instead of handlers.
  return static_cast<ConflictKind>(
      parse_keyword(text, Keywords(conflict_kind_names).first(conflict_kind_names.size() - 1)));
}

DdlRule read_ddl_rule(const Element& node) {
  const Section section(node, {"tables", "kinds", "policy"});
  reject_empty_lists(section);
  DdlRule rule;
  section.read_list("tables", rule.tables, table_pattern);
  section.read_list("kinds", rule.kinds, parse_ddl_kind);
  rule.policy = section.required("policy").as(parse_ddl_policy, rule.kinds);
  return rule;
}

}  // namespace

ConflictRule read_conflict_rule(const Element& node) {
  const Section section(node, {"tables", "operations", "kinds", "handler", "column"});
  reject_empty_lists(section);
  ConflictRule rule;
  section.read_list("tables", rule.tables, table_pattern);
  section.read_list("operations", rule.operations, parse_operation);
  section.read_list("kinds", rule.kinds, parse_row_conflict_kind);
  rule.handler = section.required("handler").as(parse_handler);
  if (rule.handler == Handler::newer || rule.handler == Handler::older) {
    rule.column = section.required("column").as(column_name);
  } else if (const Element* column = section.find("column")) {
    column->reject("only the handlers newer and older compare a column");
  }
  return rule;
}

std::string_view name_of(ColumnRule::Nul nul) {
  return nul_names.at(static_cast<std::size_t>(nul));
}

void read_apply_rules(const Section& section, ApplySettings& apply) {
  if (const Element* rename = section.find("rename")) apply.renames = read_renames(*rename);
  if (const Element* columns = section.find("columns")) {
    for (const Element& entry : columns->entries()) apply.columns.push_back(read_column_rule(entry));
  }
  if (const Element* conflicts = section.find("conflicts")) {
    for (const Element& item : conflicts->items()) apply.conflicts.push_back(read_conflict_rule(item));
  }
  if (const Element* ddl = section.find("ddl")) {
    for (const Element& item : ddl->items()) apply.ddl.push_back(read_ddl_rule(item));
  }
  section.read_list("audit", apply.audit, table_pattern);
  if (apply.audit.empty()) return;

  // A history row needs its commit, and is never removed.
  apply.optimistic = false;
  apply.ddl.insert(
      apply.ddl.begin(),
      {apply.audit, {DdlKind::drop_table, DdlKind::truncate_table, DdlKind::drop_column}, DdlPolicy::ignore});
}

}  // namespace redorep::config
