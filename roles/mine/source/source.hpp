#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/odbc/odbc.hpp"
#include "common/oracle/ids.hpp"
#include "config/settings.hpp"

namespace redorep::mine {

/// `"Order lines"`. Oracle has no way to write a name with a quote in it, so that throws.
std::string quoted_name(std::string_view name);
std::string quoted_name(std::string_view owner, std::string_view name);

/// A session on the source database. Every failure has `Status::source`.
class Source {
 public:
  explicit Source(const config::Login& login);

  odbc::Connection& connection() { return connection_; }
  /// 0 in a database without containers.
  u16 container() const { return container_; }

  /// What `action` returns. If Oracle refuses it for lack of a privilege, the error gives the GRANT of
  /// `privilege`, which is such as `SELECT ON SYS.DBA_TABLES`.
  auto needing(std::string_view privilege, const auto& action) {
    try {
      return action();
    } catch (const odbc::Failure& failure) {
      fail_if_refused(failure, privilege);
      throw;
    }
  }

  /// Rows of one view of the catalog: `select("NAME", "V$PDBS", "WHERE CON_ID = ?", {"3"})`.
  std::vector<odbc::Row> select(std::string_view columns, std::string_view view, std::string_view rest = "",
                                const std::vector<std::string>& values = {});
  /// The same, where there is exactly one row.
  odbc::Row select_one(std::string_view columns, std::string_view view, std::string_view rest = "");

  oracle::Scn current_scn();
  /// The SCN at which the oldest open transaction of this container began, if there is one.
  std::optional<oracle::Scn> oldest_open_scn();
  bool is_standby();

 private:
  void fail_if_refused(const odbc::Failure& failure, std::string_view privilege) const;

  odbc::Connection connection_;
  std::string user_;
  u16 container_ = 0;
};

}  // namespace redorep::mine
