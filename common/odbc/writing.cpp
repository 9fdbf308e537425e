#include "common/odbc/writing.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/base/pulse.hpp"
#include "common/odbc/handle.hpp"

namespace redorep::odbc {
namespace {

constexpr std::size_t short_size = 4000;
constexpr std::size_t unknown_size = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t text_part = 4096;

/// With a NUL at the end.
std::vector<SQLWCHAR> as_utf16(std::string_view text) {
  std::vector<SQLWCHAR> units;
  for (std::size_t at = 0; at < text.size();) {
    const auto first = static_cast<u8>(text[at++]);
    const int size = std::countl_one(first);
    u32 point = first & (0x7fU >> size);
    for (int i = 1; i < size && at < text.size(); ++i)
      point = point << 6 | (static_cast<u8>(text[at++]) & 0x3fU);
    if (point > 0xffff) units.push_back(static_cast<SQLWCHAR>(0xd7c0 + (point >> 10)));
    units.push_back(static_cast<SQLWCHAR>(point > 0xffff ? 0xdc00 | (point & 0x3ff) : point));
  }
  units.push_back(0);
  return units;
}

/// The SQL type and its size. The size of a short one is fixed, since another may mean another plan.
std::pair<SQLSMALLINT, SQLULEN> declared(Input type, std::size_t size) {
  const bool is_short = size <= short_size;
  if (type == Input::national || type == Input::varbinary)
    return {is_text(type) ? SQL_WVARCHAR : SQL_VARBINARY, is_short ? short_size : 0};
  if (is_short && (type == Input::text || type == Input::binary))
    return {is_text(type) ? SQL_VARCHAR : SQL_VARBINARY, short_size};
  return {is_text(type) ? SQL_LONGVARCHAR : SQL_LONGVARBINARY, size};
}

struct Array {
  Buffer cells;
  std::vector<SQLLEN> lengths;
};

void bind(const OwnedHandle& handle, std::size_t number, const InputColumn& column, Array& array) {
  std::size_t width = 1;
  for (const Bytes value : column.values) width = std::max(width, value.size());
  const std::size_t stride = width + 1;
  char* cell = array.cells.extend(stride * column.values.size());
  for (const Bytes value : column.values) {
    *std::ranges::copy(value, cell).out = 0;
    cell += stride;
    array.lengths.push_back(value.data() == nullptr ? SQL_NULL_DATA : static_cast<SQLLEN>(value.size()));
  }
  if (column.read) array.lengths.at(0) = SQL_DATA_AT_EXEC;
  const auto [type, size] = declared(column.type, column.read ? unknown_size : width);
  handle.check(SQLBindParameter(handle.get(), static_cast<SQLUSMALLINT>(number), SQL_PARAM_INPUT,
                                is_text(column.type) ? SQL_C_CHAR : SQL_C_BINARY, type, size, 0,
                                array.cells.data(), static_cast<SQLLEN>(stride), array.lengths.data()));
}

/// A driver converts each piece of text by itself, so the last character waits for the next piece.
void send_pieces(const OwnedHandle& handle, const InputColumn& column) {
  std::string unsent;
  const auto send = [&](std::size_t size) {
    handle.check_each(SQLPutData(handle.get(), unsent.data(), static_cast<SQLLEN>(size)));
    unsent.erase(0, size);
  };
  column.read([&](Bytes piece) {
    unsent += piece;
    std::size_t size = unsent.empty() ? 0 : unsent.size() - 1;
    while (size != 0 && is_text(column.type) && (unsent[size] & 0xc0) == 0x80) --size;
    if (size != 0) send(size);
  });
  send(unsent.size());
}

std::vector<std::optional<std::string>> read_row(Statement& statement, std::size_t columns) {
  std::vector<std::optional<std::string>> row(columns);
  Buffer cell;
  for (std::size_t column = 0; column < columns; ++column) {
    cell.clear();
    while (statement.read_part(column, Form::text, text_part, cell)) {
    }
    if (!statement.was_null()) row[column] = cell.view();
  }
  return row;
}

}  // namespace

void prepare(Statement& statement, std::string_view sql) {
  const OwnedHandle& handle = statement.handle();
  handle.check(SQLPrepareW(handle.get(), as_utf16(sql).data(), SQL_NTS));
}

void execute_rows(Statement& statement, const std::vector<InputColumn>& columns, std::size_t rows) {
  const OwnedHandle& handle = statement.handle();
  handle.check(SQLFreeStmt(handle.get(), SQL_CLOSE));
  handle.check(SQLSetStmtAttr(handle.get(), SQL_ATTR_PARAMSET_SIZE, as_attribute(rows), 0));
  std::vector<Array> arrays(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) bind(handle, i + 1, columns[i], arrays[i]);
  const pulse::Rest rest;
  SQLRETURN result = SQLExecute(handle.get());
  SQLPOINTER wanted = nullptr;
  while (result == SQL_NEED_DATA && (result = SQLParamData(handle.get(), &wanted)) == SQL_NEED_DATA) {
    const auto array = std::ranges::find(arrays, wanted, [](Array& each) { return each.cells.data(); });
    try {
      send_pieces(handle, columns.at(array - arrays.begin()));
    } catch (const Error&) {
      statement.cancel();
      throw;
    }
  }
  handle.check_each(result);
}

void execute_directly(Statement& statement, std::string_view sql) {
  const OwnedHandle& handle = statement.handle();
  const pulse::Rest rest;
  handle.check_each(SQLExecDirectW(handle.get(), as_utf16(sql).data(), SQL_NTS));
}

u64 read_results(Statement& statement, u64 most,
                 const std::function<void(std::vector<std::optional<std::string>>)>& take) {
  const OwnedHandle& handle = statement.handle();
  const pulse::Rest rest;
  u64 total = 0;
  // A driver gives either one count for an array, or one for each of its rows.
  do {
    SQLSMALLINT columns = 0;
    handle.check(SQLNumResultCols(handle.get(), &columns));
    SQLLEN changed = 0;
    if (columns == 0) handle.check(SQLRowCount(handle.get(), &changed));
    total += static_cast<u64>(std::max<SQLLEN>(changed, 0));
    for (; columns != 0 && total < most && statement.fetch(); ++total) {
      if (take) take(read_row(statement, columns));
    }
  } while (handle.check_each(SQLMoreResults(handle.get())));
  return total;
}

void discard_results(Statement& statement) {
  const pulse::Rest rest;
  // If this fails, so does the next statement.
  SQLFreeStmt(statement.handle().get(), SQL_CLOSE);
}

}  // namespace redorep::odbc
