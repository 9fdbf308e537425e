#include "common/redo/database/session.hpp"

#include "common/odbc/oracle_errors.hpp"
#include "common/redo/source.hpp"

namespace redorep::redo {

void Session::use(const std::function<void()>& action) {
  try {
    if (!connection_) connection_.emplace(connector_(), Status::source);
    action();
  } catch (const odbc::Failure& failure) {
    const std::string message = fmt::format("{}: {}", name_, failure.what());
    if (!odbc::is_outage(failure))
      throw odbc::Failure(failure.status(), message, failure.state(), failure.code(), failure.causes());
    statement_.reset();
    connection_.reset();
    throw Unreachable(message);
  }
}

std::vector<odbc::Row> Session::query(std::string_view sql, std::initializer_list<std::string_view> views) {
  std::vector<odbc::Row> rows;
  try {
    use([&] { rows = connection_->query(sql); });
  } catch (const odbc::Failure& failure) {
    if (!connection_ || !odbc::is_denied(failure)) throw;
    std::string user;
    use([&] { user = connection_->query("SELECT USER FROM DUAL").at(0).at(0); });
    std::string grants;
    for (const std::string_view view : views) grants += " " + odbc::grant(odbc::select_on_view(view), user);
    fail(Status::source, "{}. To let it find the logs, run:{}", failure.what(), grants);
  }
  return rows;
}

void Session::call(std::span<odbc::Parameter> parameters) {
  use([&] {
    if (!statement_) statement_.emplace(*connection_, block_);
    statement_->execute(parameters);
  });
}

}  // namespace redorep::redo
