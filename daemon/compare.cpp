#include "common/base/text.hpp"
#include "common/oracle/charset.hpp"
#include "config/load.hpp"
#include "config/login.hpp"
#include "daemon/compare/report.hpp"
#include "daemon/live_source.hpp"
#include "daemon/process.hpp"
#include "roles/apply/events/url.hpp"
#include "roles/mine/load/requests.hpp"
#include "roles/mine/schema/saved_dictionary.hpp"
#include "roles/mine/source/dictionary_copy.hpp"

namespace redorep::daemon {
namespace {

const config::ApplySettings& chosen_apply(const config::Settings& settings, const Arguments& arguments) {
  auto apply = settings.applies.begin();
  if (arguments.has("apply")) {
    apply = std::ranges::find(settings.applies, find_process(settings, arguments.one("apply")).name,
                              &config::ApplySettings::name);
  } else if (settings.applies.size() > 1) {
    fail(Status::usage, "the file has several APPLYs; name one with --apply");
  }
  if (apply == settings.applies.end()) fail(Status::usage, "a process with the role apply is needed");
  return *apply;
}

/// By name. An audited table has only its history in the target.
std::vector<const mine::TableLayout*> chosen_tables(const mine::SelectedTables& selected,
                                                    const config::ApplySettings& apply,
                                                    const std::vector<schema::NamePattern>& patterns) {
  std::vector<const mine::TableLayout*> tables;
  std::vector<schema::NamePattern> unmatched = patterns;
  for (const mine::TableLayout& layout : selected.layouts()) {
    const schema::Table& table = layout.decoded;
    if (any_matches(apply.audit, {table.owner, table.name})) continue;
    if (patterns.empty() || any_matches(patterns, {table.owner, table.name})) tables.push_back(&layout);
    std::erase_if(unmatched, [&](const auto& pattern) { return pattern.matches({table.owner, table.name}); });
  }
  if (!unmatched.empty())
    fail(Status::usage, "{} matches no table of which the target has a copy", unmatched.front().text());
  if (tables.empty()) fail(Status::usage, "the target has a copy of no table");
  std::ranges::sort(tables, {}, [](const mine::TableLayout* layout) { return layout->decoded.full_name(); });
  return tables;
}

void run_compare(const Arguments& arguments, const std::stop_token& stop) {
  const config::Settings settings = config::load(arguments.one("config"));
  const config::ApplySettings& apply = chosen_apply(settings, arguments);
  const std::vector<schema::NamePattern> patterns = table_operands(arguments);
  const Path folder = settings.process_directory(apply.from);
  const config::MineSettings mine =
      mine::amended(connected_mine(settings, {.options = {{"mine", {apply.from}}}}), folder);
  if (apply::events::is_target(apply.target)) throw Error(Status::usage, compare::wrong_kind_of_target);
  apply::check_target(apply.target);

  mine::Source source(mine.source.value().login);
  mine::SelectedTables selected(copy_dictionary(source, mine::patterns_of(mine.selection)), mine.selection,
                                mine.character_set);
  recall_former_names(selected, folder);
  if (!selected.misfit().empty()) throw Error(Status::usage, selected.misfit());
  const oracle::CharsetId charset =
      oracle::charset_named(selected.dictionary().character_set).value_or(oracle::CharsetId::none);
  compare::Request request{
      .replication = settings.name,
      .apply = config::with_password(apply),
      .database = static_cast<u32>(parse_number(source.select_one("TO_CHAR(DBID)", "V$DATABASE").front())),
      .repairs = arguments.has("repair")};

  u64 left = 0;
  u64 passed_over = 0;
  for (const mine::TableLayout* layout : chosen_tables(selected, apply, patterns)) {
    compare::Report report(layout->decoded.full_name(), arguments.has("json"));
    request.on_progress = [&](u64 rows, u64 expected) { report.progress(rows, expected); };
    request.on_difference = [&](const compare::Difference& difference) { report.add(difference); };
    const compare::Verdict verdict = compare_table(request, {source, *layout, charset, stop});
    report.end(verdict);
    left += verdict.differences() - verdict.repaired;
    if (!verdict.was_compared) ++passed_over;
  }
  if (left != 0)
    fail(Status::tables_differ, "{} row(s) differ{}", left,
         request.repairs ? " still" : "; --repair mends them");
  if (passed_over != 0) fail(Status::not_all_compared, "{} table(s) could not be compared", passed_over);
}

}  // namespace

Command compare_command() {
  using enum Option::Count;
  return {"compare",
          "List the rows in which a target differs from the source",
          {config_option,
           {"apply", "NAME", optional, "Which APPLY's target, if the file has several"},
           {"repair", "", optional, "Make those rows as the source has them"},
           json_option},
          "[SCHEMA | SCHEMA.TABLE]...",
          0,
          many,
          run_compare};
}

}  // namespace redorep::daemon
