#include "roles/apply/targets/mysql_link.hpp"

#include <algorithm>
#include <array>

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/mysql.hpp"

namespace redorep::apply {
namespace {

using namespace std::chrono_literals;
using Cause = Refusal::Cause;
using Tls = MysqlAddress::Tls;

constexpr Duration poll_interval = 25ms;
constexpr Duration kill_timeout = 500ms;
constexpr std::size_t most_queued = 256;
constexpr std::size_t most_queued_bytes = std::size_t{256} << 10;
constexpr u64 packet_header = 1024;
constexpr unsigned binary_charset = 63;

// MySQL's own numbers.
constexpr unsigned generated_column_given = 3105;
constexpr unsigned invalid_json = 3140;
constexpr unsigned check_violated = 3819;

/// Errors that are about the statement, although their SQLSTATE is the general one.
constexpr std::array<unsigned, 14> refusals{ER_CANT_CREATE_TABLE,
                                            ER_ERROR_ON_RENAME,
                                            ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
                                            ER_NO_DEFAULT_FOR_FIELD,
                                            ER_CANT_AGGREGATE_2COLLATIONS,
                                            ER_NO_PARTITION_FOR_GIVEN_VALUE,
                                            ER_DROP_INDEX_FK,
                                            ER_FK_COLUMN_CANNOT_DROP,
                                            ER_FK_COLUMN_CANNOT_CHANGE,
                                            ER_INDEX_COLUMN_TOO_LONG,
                                            ER_SIGNAL_EXCEPTION,
                                            ER_CANNOT_CONVERT_CHARACTER,
                                            generated_column_given,
                                            check_violated};

/// Errors of the classes 22, 23 and HY whose messages show no values.
constexpr std::array<unsigned, 18> harmless{ER_BAD_NULL_ERROR,
                                            ER_WARN_DATA_OUT_OF_RANGE,
                                            ER_DATA_TOO_LONG,
                                            ER_CONSTRAINT_FAILED,
                                            ER_NO_DEFAULT_FOR_FIELD,
                                            ER_LOCK_WAIT_TIMEOUT,
                                            ER_RECORD_FILE_FULL,
                                            ER_OPTION_PREVENTS_STATEMENT,
                                            ER_CANT_CREATE_TABLE,
                                            ER_DROP_INDEX_FK,
                                            ER_FK_COLUMN_CANNOT_DROP,
                                            ER_FK_COLUMN_CANNOT_CHANGE,
                                            ER_HOST_NOT_PRIVILEGED,
                                            ER_HOST_IS_BLOCKED,
                                            ER_INDEX_COLUMN_TOO_LONG,
                                            ER_TRANS_CACHE_FULL,
                                            ER_BINLOG_STMT_MODE_AND_ROW_ENGINE,
                                            check_violated};

std::string harmless_message(unsigned code, std::string_view state, std::string_view text) {
  const bool of_client = code / 1000 == 2 || code / 1000 == 5;
  const bool shows_values = code == ER_PARSE_ERROR || code == ER_SIGNAL_EXCEPTION;
  if (of_client || std::ranges::count(harmless, code) != 0 ||
      (!shows_values && is_among(state, {"08", "0A", "25", "28", "3D", "40", "42", "70"}))) {
    return fmt::format("MySQL: {} (error {})", printable(text), code);
  }
  const char* meaning = code == ER_DUP_ENTRY ? "another row has the same key or unique value"
                        : code == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD || code == invalid_json
                            ? "the column's type or character set cannot hold the value"
                            : "the message is left out, as it may show a value";
  return fmt::format("MySQL: {} (error {}, SQLSTATE {})", meaning, code, printable(state));
}

const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

MYSQL* new_handle() {
  // The first `mysql_init` would do this, but not safely among threads.
  static const int failed = mysql_library_init(0, nullptr, nullptr);
  MYSQL* handle = failed == 0 ? mysql_init(nullptr) : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

std::optional<std::string> text_of(const MYSQL_FIELD& field, const char* value, std::size_t size) {
  if (value == nullptr) return std::nullopt;
  const bool binary = field.charsetnr == binary_charset && field.type >= MYSQL_TYPE_TINY_BLOB;
  return binary ? to_hex({value, size}) : std::string(value, size);
}

}  // namespace

MysqlLink::MysqlLink(MysqlAddress address, std::stop_token stop, Duration connect_timeout)
    : address_(std::move(address)), stop_(std::move(stop)), handle_(new_handle(), mysql_close) {
  connect(connect_timeout);
  is_mariadb_ = mariadb_connection(handle()) != 0;
  id_ = mysql_thread_id(handle());
  std::vector<Row> found;
  run("SELECT @@max_allowed_packet, @@innodb_rollback_on_timeout", &found);
  largest_packet_ = parse_number(found.at(0).at(0).value());
  timeout_rolls_back_ = found[0][1] != "0";
}

void MysqlLink::connect(Duration timeout) {
  const unsigned no_local_files = 0;
  const unsigned protocol =
      address_.port != 0 && address_.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_DEFAULT;
  const my_bool verify = address_.tls == Tls::verify_identity ? 1 : 0;
  mysql_options(handle(), MYSQL_OPT_NONBLOCK, nullptr);
  mysql_options(handle(), MYSQL_OPT_LOCAL_INFILE, &no_local_files);
  mysql_options(handle(), MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options(handle(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  if (address_.tls != Tls::disabled) {
    mysql_ssl_set(handle(), or_null(address_.key_file), or_null(address_.certificate_file),
                  or_null(address_.authority_file), nullptr, nullptr);
  }
  deadline_ = Clock::now() + timeout;
  MYSQL* connected = nullptr;
  // With CLIENT_FOUND_ROWS, an update that changes nothing still counts its row.
  int awaited =
      mysql_real_connect_start(&connected, handle(), address_.host.c_str(), or_null(address_.user),
                               address_.password.c_str(), or_null(address_.database), address_.port,
                               or_null(address_.socket), CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS);
  while (awaited != 0) awaited = mysql_real_connect_cont(&connected, handle(), wait(awaited));
  if (connected == nullptr) {
    throw TargetLost(fmt::format("MySQL: {}{}", printable(mysql_error(handle())),
                                 mysql_errno(handle()) == CR_SSL_CONNECTION_ERROR
                                     ? "; set ssl-ca or ssl-mode in the target's URL"
                                     : ""));
  }
  if (address_.tls != Tls::disabled && mysql_get_ssl_cipher(handle()) == nullptr)
    throw TargetLost(
        "MySQL: the server has no TLS; set it up, or add ?ssl-mode=disabled to the target's URL");
  deadline_.reset();
}

int MysqlLink::wait(int awaited) {
  const auto events = static_cast<short>((awaited & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : POLLIN);
  pollfd socket{.fd = mysql_get_socket(handle()), .events = events};
  while (poll(&socket, 1, static_cast<int>(poll_interval.count())) <= 0) {
    if (stop_.stop_requested()) {
      kill();
      throw Stopped();
    }
    if (deadline_ && Clock::now() > *deadline_)
      throw TargetLost("MySQL does not answer; check the target's host and port");
    if (while_waiting_) while_waiting_();
  }
  return awaited & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
}

void MysqlLink::kill() try {
  // A session that waits for a lock does not notice that its client has gone.
  shutdown(mysql_get_socket(handle()), SHUT_RDWR);
  if (id_ != 0) MysqlLink(address_, {}, kill_timeout).run(fmt::format("KILL {}", id_));
} catch (const Error&) {
  return;  // It has ended, or will when the server can be reached again.
}

void MysqlLink::raise() {
  const unsigned code = mysql_errno(handle());
  const std::string_view state = mysql_sqlstate(handle());
  const std::string message = harmless_message(code, state, mysql_error(handle()));
  if (code == ER_LOCK_DEADLOCK || (code == ER_LOCK_WAIT_TIMEOUT && timeout_rolls_back_))
    rolled_back_.emplace(Cause::lock, message);
  if (code == ER_LOCK_DEADLOCK || code == ER_LOCK_WAIT_TIMEOUT) throw Refusal(Cause::lock, message);
  if (code == ER_DUP_ENTRY || code == ER_DUP_KEY || code == ER_DUP_UNIQUE)
    throw Refusal(Cause::collision, message);
  if (is_among(state, {"01", "0A", "21", "22", "23", "42", "44"}) || std::ranges::count(refusals, code) != 0)
    throw Refusal(Cause::database, message);
  // No handler may drop a change for the rest: shutdown, read-only, a full disk, corruption, or the unknown.
  throw TargetLost(message);
}

void MysqlLink::require_room(u64 size) const {
  if (size + packet_header <= largest_packet_) return;
  misfit(fmt::format("it is over the server's max_allowed_packet of {} bytes; raise that, and restart APPLY",
                     largest_packet_));
}

u64 MysqlLink::take_result(std::vector<Row>* found) {
  if (mysql_field_count(handle()) == 0) return mysql_affected_rows(handle());
  MYSQL_RES* result = nullptr;
  int awaited = mysql_store_result_start(&result, handle());
  while (awaited != 0) awaited = mysql_store_result_cont(&result, handle(), wait(awaited));
  if (result == nullptr) raise();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> owner(result, mysql_free_result);
  const MYSQL_FIELD* fields = mysql_fetch_fields(result);
  for (MYSQL_ROW values = nullptr; found != nullptr && (values = mysql_fetch_row(result)) != nullptr;) {
    const unsigned long* sizes = mysql_fetch_lengths(result);
    Row& row = found->emplace_back(mysql_num_fields(result));
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = text_of(fields[i], values[i], sizes[i]);
  }
  return mysql_num_rows(result);
}

void MysqlLink::send(Bytes sql) {
  if (stop_.stop_requested()) throw Stopped();
  if (rolled_back_) throw Refusal(*rolled_back_);
  require_room(sql.size());
  int failed = 0;
  waiting_since_ = Clock::now();
  int awaited = mysql_send_query_start(&failed, handle(), sql.data(), sql.size());
  while (awaited != 0) awaited = mysql_send_query_cont(&failed, handle(), wait(awaited));
  if (failed != 0) raise();
}

/// The server stops at the first statement that fails.
void MysqlLink::receive(std::vector<u64>& counts, std::vector<Row>* found) {
  my_bool unread = 0;
  waiting_since_ = Clock::now();
  int awaited = mysql_read_query_result_start(&unread, handle());
  while (awaited != 0) awaited = mysql_read_query_result_cont(&unread, handle(), wait(awaited));
  for (int failed = unread != 0 ? 1 : 0; failed == 0;) {
    counts.push_back(take_result(found));
    if (mysql_more_results(handle()) == 0) return;
    awaited = mysql_next_result_start(&failed, handle());
    while (awaited != 0) awaited = mysql_next_result_cont(&failed, handle(), wait(awaited));
  }
  raise();
}

u64 MysqlLink::run(const std::string& sql, std::vector<Row>* found) {
  settle();
  send(sql);
  std::vector<u64> counts;
  receive(counts, found);
  return counts.back();
}

void MysqlLink::queue(u64 rows, const Table* table) {
  pending_.push_back(';');
  queued_.push_back({rows, table});
  if (queued_.size() >= most_queued || pending_.size() >= most_queued_bytes) send_queued();
}

/// The server works on these while the next ones are being printed.
void MysqlLink::send_queued() {
  std::vector<Queued> queued = std::exchange(queued_, {});
  const Buffer sql = std::exchange(pending_, {});
  check_sent();
  if (queued.empty()) return;
  send(sql.view());
  sent_ = std::move(queued);
}

void MysqlLink::check_sent() {
  if (sent_.empty()) return;
  const std::vector<Queued> sent = std::exchange(sent_, {});
  std::vector<u64> counts;
  std::exception_ptr failure;
  try {
    receive(counts, nullptr);
  } catch (const Refusal&) {
    failure = std::current_exception();
  }
  // A wrong count before the failure may be its cause.
  for (std::size_t i = 0; i < sent.size(); ++i) {
    try {
      if (i == counts.size() && failure) std::rethrow_exception(failure);
      require_count(counts.at(i), sent[i].rows);
    } catch (Refusal& refusal) {
      refusal.table = sent[i].table;
      throw;
    }
  }
}

void MysqlLink::settle() {
  send_queued();
  check_sent();
}

void MysqlLink::rollback() {
  pending_.clear();
  queued_.clear();
  try {
    check_sent();
  } catch (const Refusal& refusal) {
    log::debug("in a transaction that is rolled back: {}", refusal.what());
  }
  rolled_back_.reset();
  run("ROLLBACK; SET autocommit = 1");
}

void MysqlLink::append_literal(Buffer& out, Bytes encoded) const {
  if (encoded.data() == nullptr) return out.append("NULL");
  const Bytes content = encoded.substr(sizeof(Literal));
  const Literal kind{encoded[0]};
  if (kind == Literal::number) return out.append(content);
  if (kind == Literal::binary) {
    out.append("x'");
    append_hex(out, content);
  } else {
    out.push_back('\'');
    const std::size_t start = out.size();
    char* room = out.extend(2 * content.size() + 1);
    out.resize(start + mysql_real_escape_string(handle(), room, content.data(), content.size()));
  }
  out.push_back('\'');
}

void MysqlLink::assign(const std::string& variable, const LargeValue& value) {
  run("DO 0");  // The calls below block, and know nothing of the queue or of a rollback.
  const std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement(mysql_stmt_init(handle()),
                                                                        mysql_stmt_close);
  const auto check = [&](int failed) {
    if (failed != 0) throw TargetLost("MySQL: " + printable(mysql_stmt_error(statement.get())));
  };
  const std::string sql = fmt::format("SET {} = ?", variable);
  MYSQL_BIND parameter{};
  parameter.buffer_type = MYSQL_TYPE_LONG_BLOB;
  check(mysql_stmt_prepare(statement.get(), sql.data(), sql.size()));
  check(mysql_stmt_bind_param(statement.get(), &parameter));
  u64 size = 0;
  value.read([&](Bytes piece) {
    if (stop_.stop_requested()) throw Stopped();
    require_room(size += piece.size());
    check(mysql_stmt_send_long_data(statement.get(), 0, piece.data(), piece.size()));
  });
  check(mysql_stmt_execute(statement.get()));
}

}  // namespace redorep::apply
