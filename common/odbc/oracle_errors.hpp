#pragma once

#include <algorithm>
#include <array>

#include "common/odbc/odbc.hpp"

namespace redorep::odbc {

/// Whether the connection is lost, or the instance is down for now, so that connecting again may succeed. A
/// refused password is no outage: trying it again would lock the account.
inline bool is_outage(const Failure& failure) {
  constexpr std::array refused{1017, 1031, 1045, 12154, 28000, 28001};
  // Too many sessions, killed, not logged on, starting, down, shutting down, idle too long, or cut off.
  constexpr std::array down{18, 20, 28, 1012, 1033, 1034, 1089, 1090, 1092, 2396, 3113, 3114, 3135, 27101};
  const int code = failure.code();
  if (std::ranges::count(refused, code) != 0) return false;
  const bool is_of_the_network = code >= 12150 && code < 12700;
  return is_of_the_network || std::ranges::count(down, code) != 0 || failure.state().starts_with("08") ||
         failure.state().starts_with("HYT");
}

/// Oracle reports a table or view that is not granted as one that does not exist.
inline bool is_denied(const Failure& failure) {
  return failure.code() == 942 || failure.code() == 1031 || failure.code() == 41900;
}

/// The right to read one of Oracle's own views: `select_on_view("V$LOG")`.
inline std::string select_on_view(std::string_view view) {
  // V$LOG is a synonym, on which nothing can be granted.
  std::string name(view);
  if (const std::size_t dollar = name.find('$'); dollar != std::string::npos) name.insert(dollar, "_");
  return "SELECT ON SYS." + name;
}

/// What mends a failure that `is_denied`. No name of Oracle's has a quote in it.
inline std::string grant(std::string_view privilege, std::string_view user) {
  return fmt::format(R"(GRANT {} TO "{}";)", privilege, user);
}

}  // namespace redorep::odbc
