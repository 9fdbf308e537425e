#include "daemon/console/grammar.hpp"

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "config/conflict_names.hpp"
#include "config/values.hpp"
#include "daemon/console/parser.hpp"

namespace redorep::daemon {
namespace {

constexpr std::array<std::string_view, 3> operations{"insert", "update", "delete"};

struct Statement {
  std::string_view keywords;
  std::string_view rest;
  std::string_view summary;
  std::string_view command;
  /// Reads the rest, and adds to the command's words.
  void (*read)(Parser&, Words&) = nullptr;
  std::string_view details;
};

void read_processes(Parser& in, Words& out) {
  while (const auto name = in.accept_process()) out.push_back(*name);
}

void read_processes_or_all(Parser& in, Words& out) {
  if (in.accept("ALL")) {
    out.emplace_back("--all");
    return;
  }
  const std::size_t before = out.size();
  read_processes(in, out);
  if (out.size() == before) in.reject();
}

void read_tables(Parser& in, Words& out) {
  if (!in.accept("TABLE")) in.accept("SCHEMA");
  out.push_back(in.expect_table());
  while (const auto table = in.accept_table()) out.push_back(*table);
}

void read_patterns(Parser& in, Words& out) {
  if (in.accept("ALL")) return;
  while (const auto table = in.accept_table()) out.push_back(*table);
}

void read_word(Parser& in, Words& out) {
  if (const auto word = in.accept_any("a word")) out.push_back(*word);
}

std::optional<std::string> accept_apply(Parser& in) {
  if (!in.accept("FOR")) return std::nullopt;
  if (auto name = in.accept_process(net::Role::apply)) return name;
  in.reject();
}

void read_apply(Parser& in, Words& out) {
  const auto apply = accept_apply(in);
  in.expect_end();
  out.push_back(in.apply_or_only(apply));
}

void read_conflict(Parser& in, Words& out) {
  const std::optional<std::string> id = in.accept("LAST") ? std::nullopt : in.accept_number();
  read_apply(in, out);
  if (id) out.push_back(*id);
}

void read_resolution(Parser& in, Words& out) {
  constexpr std::array<std::string_view, 4> ways{"retry", "ignore", "discard", "overwrite"};
  const std::optional<std::string> id = in.accept_number();
  if (!id) in.reject();
  const auto apply = accept_apply(in);
  in.expect("AS");
  const std::string way(in.choose(ways));
  out.insert(out.end(), {in.apply_or_only(apply), *id, way == "ignore" ? "discard" : way});
}

/// Dbvisit's classes of conflict, or one of redorep's kinds.
Words read_kinds(Parser& in) {
  if (in.accept("NO_DATA")) return {"row_missing", "old_values_differ"};
  if (in.accept("TOO_MANY")) return {"too_many_rows"};
  if (in.accept("DATA")) return {"row_missing", "old_values_differ", "too_many_rows", "row_exists"};
  if (in.accept("ERROR")) return {"database_error", "lock_timeout"};
  // The last kind is that of schema changes, which have policies.
  return {std::string(in.choose(std::span(config::conflict_kind_names).first<6>()))};
}

void read_handler(Parser& in, Words& out) {
  std::optional<std::string> apply;
  const auto accept_operation = [&] {
    const auto* operation =
        std::ranges::find_if(operations, [&](auto name) { return in.accept(to_upper(name)); });
    if (operation != operations.end()) out.push_back(fmt::format("--operation={}", *operation));
    return operation != operations.end();
  };
  while (in.accept("FOR")) {
    if (in.accept("TABLE")) {
      out.push_back("--table=" + in.expect_table());
    } else if (!in.accept("DEFAULT") && !accept_operation()) {
      apply = in.accept_process(net::Role::apply);
      if (!apply) in.reject();
    }
  }
  while (in.accept("ON")) {
    for (const std::string& kind : read_kinds(in)) out.push_back("--kind=" + kind);
  }
  in.expect("TO");
  const std::string handler(in.choose(config::handler_names));
  if (handler == "newer" || handler == "older") out.push_back("--column=" + in.expect_any("a column"));
  out.insert(out.end(), {in.apply_or_only(apply), handler});
}

void read_topic(Parser& in, Words& out);

constexpr std::array statements{
    Statement{"LIST STATUS", "[NAME...]", "Each process's state, log, SCN and lag", "status", read_processes},
    Statement{"LIST PROGRESS", "[TABLE...]", "Mined, applied and conflicts, by table", "progress",
              read_patterns, "A TABLE is OWNER.TABLE, with the wildcards * and ?."},
    Statement{"WATCH", "", "Both, live; q or Ctrl-C ends it", "status --watch"},
    Statement{"LIST CONFLICTS", "[FOR NAME]", "The newest conflicts", "conflicts list", read_apply},
    Statement{"LIST CONFLICT", "[ID] [FOR NAME]", "One conflict, with its rows", "conflicts show",
              read_conflict, "Without an ID it is the one that is held, or else the newest."},
    Statement{"RESOLVE CONFLICT", "ID AS HOW", "RETRY, IGNORE or OVERWRITE the held one", "conflicts resolve",
              read_resolution,
              "IGNORE, or DISCARD, drops that one change. OVERWRITE makes the target's row\n"
              "the source's. With several APPLYs, put FOR NAME before AS."},
    Statement{"SET_CONFLICT_HANDLERS", "... TO HANDLER", "Say what conflicts get from now on", "handlers set",
              read_handler,
              "SET_CONFLICT_HANDLERS [FOR NAME] [FOR DEFAULT | FOR TABLE OWNER.TABLE]\n"
              "    [FOR INSERT|UPDATE|DELETE] [ON DATA|NO_DATA|TOO_MANY|ERROR|kind]\n"
              "    TO RETRY|PAUSE|ABORT|DISCARD|OVERWRITE|NEWER column|OLDER column\n"
              "It outranks the configuration, and survives a restart."},
    Statement{"SHOW_CONFLICT_HANDLERS", "[FOR NAME]", "The handlers; the first that fits decides",
              "handlers list", read_apply},
    Statement{"CLEAR_CONFLICT_HANDLERS", "[FOR NAME]", "Go back to those of the configuration",
              "handlers clear", read_apply},
    Statement{"PREPARE", "TABLE...", "Start replicating tables or schemas", "prepare", read_tables,
              "Add --dry-run to see the SQL only, and --mine=NAME if there are several."},
    Statement{"UNPREPARE", "TABLE...", "Stop replicating them", "unprepare", read_tables},
    Statement{"PAUSE", "NAME... | ALL", "Hold a MINE or an APPLY until RESUME", "pause",
              read_processes_or_all,
              "A pause survives a restart. A paused APPLY has no connection to its target."},
    Statement{"RESUME", "NAME... | ALL", "Let it go on", "resume", read_processes_or_all},
    Statement{"SHUTDOWN", "NAME... | ALL", "End processes; systemd leaves them down", "shutdown",
              read_processes_or_all},
    Statement{"HEALTHCHECK", "[NAME...]", "Look for faults, and say the remedies", "healthcheck",
              read_processes},
    Statement{"LIST OBSOLETE REDO", "", "The logs that MINE no longer needs", "obsolete-redo"},
    Statement{"SHOW", "[WORD]", "The settings, or those with the word", "show", read_word},
    Statement{"HELP", "[COMMAND]", "This list, or more about a command", "help", read_topic},
    Statement{"EXIT", "", "Leave, as do QUIT and Ctrl-D", "exit"},
};

Words words_of(std::string_view text) {
  Words words;
  while (!text.empty()) words.emplace_back(take_until(text, ' '));
  return words;
}

void read_topic(Parser& in, Words& out) {
  for (const Statement& statement : statements) {
    const std::string first = words_of(statement.keywords).front();
    if (!in.accept(first)) continue;
    out.push_back(first);
    break;
  }
  // HELP LIST STATUS is HELP LIST.
  while (out.size() > 1 && in.accept_any("a word")) continue;
}

const Statement& read_keywords(Parser& in) {
  Words taken;
  for (bool has_taken = true; std::exchange(has_taken, false);) {
    for (const Statement& statement : statements) {
      const Words keywords = words_of(statement.keywords);
      if (keywords == taken) return statement;
      const bool begins_so =
          keywords.size() > taken.size() && std::equal(taken.begin(), taken.end(), keywords.begin());
      if (!begins_so || !in.accept(keywords[taken.size()])) continue;
      taken.push_back(keywords[taken.size()]);
      has_taken = true;
      break;
    }
  }
  if (taken.empty() && in.accept("QUIT")) return statements.back();
  in.reject();
}

Words read_statement(Parser& in) {
  const Statement& statement = read_keywords(in);
  Words command = words_of(statement.command);
  if (statement.read != nullptr) statement.read(in, command);
  in.expect_end();
  return command;
}

bool is_option(const std::string& word) {
  return word.starts_with("--");
}

Words without_options(Words words) {
  std::erase_if(words, is_option);
  return words;
}

}  // namespace

Words translate(const Words& statement, const config::Settings& settings) {
  Parser in(without_options(statement), settings);
  Words command = read_statement(in);
  std::ranges::copy_if(statement, std::back_inserter(command), is_option);
  return command;
}

Expectation expected_after(const Words& start, const config::Settings& settings) {
  Words words = without_options(start);
  words.emplace_back(Parser::cursor);
  Parser in(std::move(words), settings);
  try {
    read_statement(in);
  } catch (const Error&) {
    return in.at_cursor();
  }
  return {};
}

std::string console_help(std::string_view word) {
  std::string help;
  for (const Statement& statement : statements) {
    if (!word.empty() && words_of(statement.keywords).front() != word) continue;
    help += fmt::format("{:<38}{}\n", fmt::format("{} {}", statement.keywords, statement.rest),
                        statement.summary);
    if (word.empty()) continue;
    if (!statement.details.empty()) help += fmt::format("{}\n", statement.details);
    if (word != "HELP" && word != "EXIT")
      help += fmt::format("In a shell: redorep {}\n\n", statement.command);
  }
  if (word.empty()) help += "\nAny letter case will do. Tab completes. Add --json for JSON.\n";
  return help;
}

}  // namespace redorep::daemon
