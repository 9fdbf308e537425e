#pragma once

#include <functional>
#include <optional>

#include "common/odbc/odbc.hpp"

// Statements that write: with arrays of parameters, and with values that are sent in pieces. Here, unlike in
// `Statement::execute`, an empty value is not NULL: that has a null `data()`.
namespace redorep::odbc {

/// How a parameter is declared to the driver. Text is UTF-8 either way.
enum class Input : u8 {
  text,    ///< Up to 4,000 bytes as SQL_VARCHAR, and beyond as `clob`.
  binary,  ///< Likewise SQL_VARBINARY or `blob`.
  clob,
  blob,
  national,  ///< SQL Server's nvarchar(4000) or nvarchar(max).
  varbinary  ///< SQL Server's varbinary(4000) or varbinary(max).
};

constexpr bool is_text(Input type) {
  return type == Input::text || type == Input::clob || type == Input::national;
}

/// The values of one `?`, one for each row.
struct InputColumn {
  Input type{};
  std::vector<Bytes> values;
  /// For a single row, in place of its value: gives the function the pieces, which may end in a character.
  std::function<void(const std::function<void(Bytes)>&)> read;
};

/// This and `execute_directly` give the driver UTF-16. For one that takes nothing else, unixODBC would
/// convert by the locale, which is "C", and so garble every name that is not ASCII.
void prepare(Statement& statement, std::string_view sql);

/// Runs the prepared statement for `rows` rows in one call.
void execute_rows(Statement& statement, const std::vector<InputColumn>& columns, std::size_t rows);

/// Runs SQL without preparing it, so that what it sets or creates belongs to the session.
void execute_directly(Statement& statement, std::string_view sql);

/// Reads the results of either to their end, and returns how many rows were changed or found in all. Those
/// found, up to `most`, go to `take`, as text.
u64 read_results(Statement& statement, u64 most = ~u64{0},
                 const std::function<void(std::vector<std::optional<std::string>>)>& take = {});

/// After a failure. While a statement has results unread, as it may when one row of an array is refused, SQL
/// Server's driver takes no other, not even a rollback to a savepoint.
void discard_results(Statement& statement);

}  // namespace redorep::odbc
