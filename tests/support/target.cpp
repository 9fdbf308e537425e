#include "tests/support/target.hpp"

#include <algorithm>
#include <map>

#include <boost/json.hpp>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>

#include "common/base/text.hpp"
#include "tests/support/odbc.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {
namespace {

namespace json = boost::json;

// COL$.TYPE#
constexpr i64 number = 2, date = 12, binary_float = 100, binary_double = 101, timestamp = 180,
              with_zone = 181, year_to_month = 182, day_to_second = 183, local_zone = 231, boolean = 252;

using Columns = std::vector<std::pair<std::string, i64>>;

std::string identifier(const std::string& name) {
  std::string text = "\"";
  for (const char c : to_lower(name)) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

/// SQL for a timestamp as text. A year BC is negative.
std::string moment_as_text(const std::string& moment, const char* fraction) {
  return fmt::format(
      R"(CASE WHEN {0} < '0001-01-01' THEN '-' ELSE '' END || to_char({0}, 'YYYY-MM-DD"T"HH24:MI:SS{1}'))",
      moment, fraction);
}

/// SQL for the text form of a column of one of PostgreSQL's own types.
std::string native_as_text(const std::string& name, i64 type) {
  const std::string column = identifier(name);
  const std::string zone = identifier(name + "_tz");
  const char* fine = R"(.US"000")";
  switch (type) {
    case number: return fmt::format("trim_scale({}::numeric)", column);
    case date: return moment_as_text(column, "");
    case timestamp:
    case local_zone: return moment_as_text(column, fine);
    case with_zone:
      return moment_as_text(fmt::format("{} + split_part({}, ' ', 1)::interval", column, zone), fine) +
             " || " + zone;
    case year_to_month:
      return fmt::format(
          "CASE WHEN {0} < '0' THEN '-' ELSE '+' END || abs(extract(year FROM {0})) || '-' || "
          "to_char(abs(extract(month FROM {0})), 'FM00')",
          column);
    case day_to_second:
      return fmt::format(
          "CASE WHEN {0} < '0' THEN '-' ELSE '+' END || abs(extract(day FROM {0})) || "
          "to_char(greatest({0}, -{0}), ' HH24:MI:SS.US\"000\"')",
          column);
    default: return column;
  }
}

/// Likewise for MySQL's.
std::string mysql_as_text(const std::string& name, const std::string& type, i64 source) {
  const std::string column = identifier(name);
  if (type.starts_with("datetime"))
    return fmt::format("date_format({}, '%Y-%m-%dT%T{}')", column, source == date ? "" : ".%f000");
  if (!type.starts_with("decimal") || type.ends_with(",0)")) return column;
  return fmt::format("trim(TRAILING '.' FROM trim(TRAILING '0' FROM {}))", column);
}

/// Floats are compared as numbers of their width.
std::string comparable(const std::optional<std::string>& value, i64 type) {
  if (!value) return "NULL";
  if (type == boolean && (value == "t" || value == "1" || value == "true")) return "true";
  if (type == boolean && (value == "f" || value == "0" || value == "false")) return "false";
  if (type != binary_float && type != binary_double) return json::serialize(json::string(*value));
  const double wide = std::strtod(value->c_str(), nullptr);
  return type == binary_float ? fmt::format("{}", static_cast<float>(wide)) : fmt::format("{}", wide);
}

std::string comparable(const Target::Row& row, const Columns& columns) {
  std::string text;
  for (std::size_t i = 0; i < row.size(); ++i) text += comparable(row[i], columns[i].second) + " ";
  return text;
}

Columns columns_of(const json::value& dictionary, const std::string& owner, const std::string& table,
                   const json::object& sample) {
  const json::array& users = dictionary.at("sys-user").as_array();
  const auto user = std::ranges::find_if(
      users, [&](const json::value& row) { return row.at("name").as_string() == owner; });
  Columns columns;
  for (const json::value& object : dictionary.at("sys-obj").as_array()) {
    if (object.at("name").as_string() != table || object.at("owner") != user->at("user")) continue;
    for (const json::value& column : dictionary.at("sys-col").as_array()) {
      if (column.at("obj") != object.at("obj") || !sample.contains(column.at("name").as_string())) continue;
      columns.emplace_back(column.at("name").as_string(), column.at("type").as_int64());
    }
  }
  if (columns.size() != sample.size()) fail(Status::system, "the dictionary lacks columns of {}", table);
  return columns;
}

std::string select_as_text(Target& target, const std::string& table, const Columns& columns) {
  std::map<std::string, std::string> types;
  if (target.is_postgres()) {
    for (const auto& row : target.query(fmt::format(
             "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = $t${}$t$::regclass",
             table))) {
      types[*row[0]] = *row[1];
    }
  }
  if (target.is_mysql()) {
    for (const auto& row : target.query("SHOW COLUMNS FROM " + table)) types[*row[0]] = *row[1];
  }
  std::string list;
  for (const auto& [name, type] : columns) {
    const bool native = target.is_postgres() && types[to_lower(name)] != "text";
    list +=
        (list.empty() ? "" : ", ") + (native              ? native_as_text(name, type)
                                      : target.is_mysql() ? mysql_as_text(name, types[to_lower(name)], type)
                                                          : identifier(name));
  }
  return fmt::format("SELECT {} FROM {}", list.empty() ? "1" : list, table);
}

std::optional<std::string> sqlite_text(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type == SQLITE_FLOAT) return fmt::format("{}", sqlite3_column_double(statement, column));
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  const Bytes bytes(data, sqlite3_column_bytes(statement, column));
  return type == SQLITE_BLOB ? to_hex(bytes) : std::string(bytes);
}

}  // namespace

Target::Target(const std::string& url) {
  if (url.starts_with("sqlite:")) {
    sqlite3* database = nullptr;
    const int result = sqlite3_open(url.substr(7).c_str(), &database);
    sqlite_.reset(database, sqlite3_close);
    if (result != SQLITE_OK) fail(Status::target, "cannot open {}", url);
    sqlite3_busy_timeout(database, 60'000);
    return;
  }
  if (url.starts_with("mysql:")) {
    const auto port = static_cast<unsigned>(std::stoul(url.substr(url.rfind(':') + 1)));
    mysql_.reset(mysql_init(nullptr), mysql_close);
    if (mysql_real_connect(mysql_.get(), "127.0.0.1", "root", "", nullptr, port, nullptr,
                           CLIENT_MULTI_STATEMENTS) == nullptr)
      fail(Status::target, "cannot connect to {}: {}", url, mysql_error(mysql_.get()));
    query(
        "SET NAMES utf8mb4, sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES', time_zone = "
        "'+00:00'");
    return;
  }
  postgres_.reset(PQconnectdb(without_odbc(url).c_str()), PQfinish);
  query("SET client_encoding = UTF8; SET TimeZone = UTC; SET client_min_messages = error");
}

std::vector<Target::Row> Target::query(const std::string& sql) {
  return is_postgres() ? query_postgres(sql) : is_mysql() ? query_mysql(sql) : query_sqlite(sql);
}

std::vector<Target::Row> Target::query_mysql(const std::string& sql) {
  constexpr unsigned binary = 63;
  std::vector<Row> rows;
  MYSQL* session = mysql_.get();
  for (int status = mysql_real_query(session, sql.data(), sql.size()) == 0 ? 0 : 1; status >= 0;
       status = mysql_next_result(session)) {
    if (status != 0) fail(Status::target, "{}: {}", sql, mysql_error(session));
    rows.clear();
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(session),
                                                                  mysql_free_result);
    for (MYSQL_ROW values = nullptr; result && (values = mysql_fetch_row(result.get())) != nullptr;) {
      Row& row = rows.emplace_back(mysql_num_fields(result.get()));
      for (unsigned i = 0; i < row.size(); ++i) {
        if (values[i] == nullptr) continue;
        const MYSQL_FIELD* field = mysql_fetch_field_direct(result.get(), i);
        const Bytes value(values[i], mysql_fetch_lengths(result.get())[i]);
        row[i] = field->charsetnr == binary && field->type >= MYSQL_TYPE_TINY_BLOB ? to_hex(value)
                                                                                   : std::string(value);
      }
    }
  }
  return rows;
}

std::vector<Target::Row> Target::query_sqlite(const std::string& sql) {
  std::vector<Row> rows;
  for (const char* rest = sql.c_str(); *rest != 0;) {
    sqlite3_stmt* statement = nullptr;
    int result = sqlite3_prepare_v2(sqlite_.get(), rest, -1, &statement, &rest);
    if (result == SQLITE_OK && statement == nullptr) break;
    const std::shared_ptr<sqlite3_stmt> owner(statement, sqlite3_finalize);
    rows.clear();
    while (statement != nullptr && (result = sqlite3_step(statement)) == SQLITE_ROW) {
      Row& row = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement); ++i) row.push_back(sqlite_text(statement, i));
    }
    if (result != SQLITE_DONE) fail(Status::target, "{}: {}", sql, sqlite3_errmsg(sqlite_.get()));
  }
  return rows;
}

std::vector<Target::Row> Target::query_postgres(const std::string& sql) {
  constexpr Oid bytea = 17;
  const std::shared_ptr<PGresult> owner(PQexec(postgres_.get(), sql.c_str()), PQclear);
  const PGresult* result = owner.get();
  if (PQresultStatus(result) != PGRES_TUPLES_OK && PQresultStatus(result) != PGRES_COMMAND_OK) {
    fail(Status::target, "{}: {}", sql, PQerrorMessage(postgres_.get()));
  }
  std::vector<Row> rows(PQntuples(result), Row(PQnfields(result)));
  for (int r = 0; r < PQntuples(result); ++r) {
    for (int c = 0; c < PQnfields(result); ++c) {
      if (PQgetisnull(result, r, c) != 0) continue;
      rows[r][c] = PQgetvalue(result, r, c) + (PQftype(result, c) == bytea ? 2 : 0);
    }
  }
  return rows;
}

std::string Target::text(const std::string& sql) {
  std::string text;
  for (const Row& row : query(sql)) {
    for (const auto& value : row) text += value.value_or("NULL") + '|';
    text.back() = ';';
  }
  if (!text.empty()) text.pop_back();
  return text;
}

std::string Target::table(const std::string& owner, const std::string& name) const {
  return is_sqlite() ? identifier(owner + "_" + name) : identifier(owner) + "." + identifier(name);
}

std::string Target::differences_from(const Path& set) {
  const Path altered = set / "final-dictionary.json";
  const json::value dictionary = json::parse(read_all(exists(altered) ? altered : set / "dictionary.json"));
  std::string report;
  for (const auto& file : std::filesystem::directory_iterator(set / "final")) {
    const std::string full_name = file.path().stem();
    const std::string owner = full_name.substr(0, full_name.find('.'));
    const std::string name = full_name.substr(owner.size() + 1);
    Columns columns;
    std::map<std::string, int> surplus;
    for (const std::string& line : split_lines(read_all(file.path()))) {
      const json::value expected = json::parse(line);
      if (columns.empty()) columns = columns_of(dictionary, owner, name, expected.as_object());
      Row row;
      for (const auto& column : columns) {
        const json::string* value = expected.at(column.first).if_string();
        row.push_back(value != nullptr ? std::optional<std::string>(*value) : std::nullopt);
      }
      --surplus[comparable(row, columns)];
    }
    for (const Row& row : query(select_as_text(*this, table(owner, name), columns))) {
      ++surplus[columns.empty() ? "any row" : comparable(row, columns)];
    }
    for (const auto& [row, count] : surplus) {
      if (count == 0 || report.size() > 4000) continue;
      report += fmt::format("{} has {} too {} of {}\n", full_name, std::abs(count),
                            count > 0 ? "many" : "few", row);
    }
  }
  return report;
}

}  // namespace redorep::test
