#include "roles/mine/source/source.hpp"

#include "common/base/text.hpp"
#include "common/base/wait.hpp"
#include "common/odbc/oracle_errors.hpp"
#include "config/login.hpp"

namespace redorep::mine {
namespace {

constexpr int no_such_context = 2003;

constexpr u16 root_container = 1;

}  // namespace

std::string quoted_name(std::string_view name) {
  if (name.find_first_of(std::string_view("\"\0", 2)) != std::string_view::npos)
    fail(Status::source, "the name {} cannot be written in Oracle's SQL", printable(name));
  return fmt::format("\"{}\"", name);
}

std::string quoted_name(std::string_view owner, std::string_view name) {
  return quoted_name(owner) + "." + quoted_name(name);
}

Source::Source(const config::Login& login) : connection_(config::connection_string(login), Status::source) {
  user_ = select_one("USER", "DUAL").front();
  try {
    container_ =
        static_cast<u16>(parse_number(select_one("SYS_CONTEXT('USERENV', 'CON_ID')", "DUAL").front()));
  } catch (const odbc::Failure& failure) {
    // Release 11.2 has no containers.
    if (failure.code() != no_such_context) throw;
  }
  if (container_ == root_container)
    fail(Status::source, "the connection is to CDB$ROOT; give the service of the PDB that has the tables");
}

void Source::fail_if_refused(const odbc::Failure& failure, std::string_view privilege) const {
  if (!odbc::is_denied(failure)) return;
  fail(Status::source, "{}. Run as SYS{}: {}", failure.what(), container_ != 0 ? " in the PDB" : "",
       odbc::grant(privilege, user_));
}

std::vector<odbc::Row> Source::select(std::string_view columns, std::string_view view, std::string_view rest,
                                      const std::vector<std::string>& values) {
  return needing(odbc::select_on_view(view), [&] {
    return connection_.query(trimmed(fmt::format("SELECT {} FROM {} {}", columns, view, rest)), values);
  });
}

odbc::Row Source::select_one(std::string_view columns, std::string_view view, std::string_view rest) {
  const std::vector<odbc::Row> rows = select(columns, view, rest);
  if (rows.size() != 1) fail(Status::source, "{} gave {} rows for {}, not one", view, rows.size(), columns);
  return rows.front();
}

oracle::Scn Source::current_scn() {
  return oracle::Scn{parse_number(select_one("TO_CHAR(CURRENT_SCN)", "V$DATABASE").front())};
}

std::optional<oracle::Scn> Source::oldest_open_scn() {
  // A transaction that is just beginning shows 0.
  constexpr int tries = 50;
  for (int tried = 0; tried < tries; ++tried) {
    const std::string oldest = select_one("TO_CHAR(MIN(START_SCN))", "GV$TRANSACTION").front();
    if (oldest.empty()) return std::nullopt;
    if (oldest != "0") return oracle::Scn{parse_number(oldest)};
    sleep_for(Duration(100), {});
  }
  fail(Status::source, "GV$TRANSACTION has a transaction whose START_SCN stays 0; end it, and try again");
}

bool Source::is_standby() {
  const std::string role = select_one("DATABASE_ROLE", "V$DATABASE").front();
  return role == "PHYSICAL STANDBY";
}

}  // namespace redorep::mine
