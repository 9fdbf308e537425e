#include "roles/apply/targets/odbc.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/odbc/oracle_errors.hpp"
#include "roles/apply/targets/ddl.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

using namespace std::chrono_literals;
using odbc::Input;

constexpr std::size_t statement_bytes_limit = std::size_t{1} << 20;
constexpr std::size_t most_open_statements = 40;
constexpr std::size_t most_array_rows = 1000;
constexpr std::size_t most_array_bytes = std::size_t{2} << 20;
constexpr std::size_t marker_stride = 1'000'000;
constexpr std::size_t required_mark = 100 * marker_stride;
constexpr Duration create_lock_wait = 10s;

OdbcConnection::Link open_link(const std::string& attributes) try {
  return std::make_unique<odbc::Connection>(attributes, Status::target);
} catch (const odbc::Failure& failure) {
  const std::string message = "ODBC: " + printable(failure.what());
  if (odbc::is_outage(failure)) throw TargetLost(message);
  fail(Status::target, "{}; check the target's connection string, its password, and odbcinst.ini", message);
}

}  // namespace

std::string marker(std::size_t number, Input type, bool required) {
  return fmt::format(
      "${}", (required ? required_mark : 0) + (static_cast<std::size_t>(type) + 1) * marker_stride + number);
}

class OdbcConnection::Prepared final : public Statement {
 public:
  Prepared(OdbcConnection& owner, std::string sql, u64 most_rows)
      : owner_(owner), sql_(std::move(sql)), most_rows_(most_rows) {
    sql::Positional positional = sql::positional(sql_);
    text_ = owner_.final_text(positional.text);
    for (const std::size_t index : positional.indexes) {
      indexes_.push_back(index % marker_stride);
      required_.push_back(index >= required_mark);
      const std::size_t type = index % required_mark / marker_stride;
      columns_.push_back({type == 0 ? owner_.flavour_.text : static_cast<Input>(type - 1)});
    }
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() override { std::erase(owner_.open_, this); }

  u64 run(Values encoded, std::vector<Row>* found) override { return run(encoded, {}, found); }

  u64 run_with_text(const Row& parameters, std::vector<Row>* found) override {
    std::vector<Bytes> values;
    for (const auto& text : parameters) values.push_back(text ? Bytes(*text) : Bytes());
    return run(values, found);
  }

  u64 run(Values values, std::span<const LargeValue> large, std::vector<Row>* found) {
    if (const std::string other = without_empty_lobs(values); other != sql_)
      return dynamic_cast<Prepared&>(owner_.prepare(other)).run(values, large, found);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto value = std::ranges::find(large, indexes_[i], &LargeValue::index);
      if (value == large.end()) {
        columns_[i] = {columns_[i].type, {checked(i, values[indexes_[i]])}};
        continue;
      }
      columns_[i].values = {Bytes()};
      columns_[i].read = [this, i, value](const std::function<void(Bytes)>& send) {
        value->read([&](Bytes piece) { send(checked(i, piece)); });
      };
    }
    return execute(1, found);
  }

  /// For all the step's rows, with its values from the one at `first` on.
  void run_for_each(const Step& step, std::size_t first) {
    std::vector<Bytes> values;
    for (Bytes rows = step.rows.view(); !rows.empty();) {
      for (odbc::InputColumn& column : columns_) column = {column.type};
      std::vector<std::size_t> widths(columns_.size());
      std::size_t count = 0;
      for (; !rows.empty() && count < most_array_rows; ++count) {
        Bytes rest = rows;
        take_row(rest, values);
        // Each cell of an array is as wide as its widest.
        std::size_t width = 0;
        for (std::size_t i = 0; i < widths.size(); ++i)
          width += widths[i] = std::max(widths[i], values[first + indexes_[i]].size() + sizeof(Bytes));
        if (count != 0 && width * count > most_array_bytes) break;
        for (std::size_t i = 0; i < widths.size(); ++i)
          columns_[i].values.push_back(checked(i, values[first + indexes_[i]]));
        rows = rest;
      }
      require_count(execute(count, nullptr), count);
    }
    for (odbc::InputColumn& column : columns_) column.values = std::vector<Bytes>();
  }

  bool has_lobs() const {
    return std::ranges::any_of(columns_, [](const odbc::InputColumn& column) {
      return column.type == Input::clob || column.type == Input::blob;
    });
  }

 private:
  /// Refuses what would be altered on its way into the column.
  Bytes checked(std::size_t column, Bytes value) const {
    if (value.data() == nullptr && required_[column]) misfit("it is NULL, and the column is DEFAULT ON NULL");
    if (owner_.loses_nul_ && is_text(columns_[column].type) && value.find('\0') != Bytes::npos)
      misfit("it holds U+0000, which the ODBC driver does not pass on");
    return value;
  }

  std::string without_empty_lobs(Values values) const {
    std::string text = sql_;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Input type = columns_[i].type;
      const Bytes value = values[indexes_[i]];
      if ((type != Input::clob && type != Input::blob) || !value.empty() || value.data() == nullptr) continue;
      const std::string name = marker(indexes_[i] + 1, type, required_[i]);
      text.replace(text.find(name), name.size(),
                   type == Input::clob ? owner_.flavour_.empty_clob : owner_.flavour_.empty_blob);
    }
    return text;
  }

  /// Each prepared statement is an open cursor on Oracle, so only the latest ones keep theirs.
  void open() {
    std::erase(owner_.open_, this);
    if (owner_.open_.size() == most_open_statements) {
      owner_.open_.front()->statement_.reset();
      owner_.open_.erase(owner_.open_.begin());
    }
    owner_.open_.push_back(this);
    if (statement_) return;
    owner_.call(nullptr, [&] {
      auto fresh = std::make_unique<odbc::Statement>(*owner_.link_);
      odbc::prepare(*fresh, text_);
      statement_ = std::move(fresh);
    });
  }

  u64 execute(std::size_t rows, std::vector<Row>* found) {
    open();
    std::function<void(Row)> take;
    if (found != nullptr) take = [found](Row row) { found->push_back(std::move(row)); };
    u64 count = 0;
    owner_.call(statement_.get(), [&] {
      odbc::execute_rows(*statement_, columns_, rows);
      count = odbc::read_results(*statement_, most_rows_, take);
    });
    return count;
  }

  OdbcConnection& owner_;
  std::string sql_;
  std::string text_;  ///< As the driver gets it.
  u64 most_rows_;
  std::vector<std::size_t> indexes_;
  std::vector<bool> required_;
  std::vector<odbc::InputColumn> columns_;
  std::unique_ptr<odbc::Statement> statement_;
};

OdbcConnection::OdbcConnection(const Dialect& dialect, const OdbcFlavour& flavour, Link link,
                               const std::stop_token& stop)
    : Connection(dialect, statement_bytes_limit),
      flavour_(flavour),
      link_(std::move(link)),
      stop_(stop),
      on_stop_(stop, [this] {
        const std::lock_guard lock(mutex_);
        if (running_ != nullptr) running_->cancel();
      }) {}

OdbcConnection::~OdbcConnection() {
  Connection::forget_statements();
}

void OdbcConnection::watch(odbc::Statement* statement) {
  const std::lock_guard lock(mutex_);
  running_ = statement;
}

void OdbcConnection::call(odbc::Statement* statement, const std::function<void()>& work) try {
  watch(statement);
  if (stop_.stop_requested()) throw Stopped();
  work();
  watch(nullptr);
} catch (const odbc::Failure& failure) {
  if (statement != nullptr && !stop_.stop_requested()) odbc::discard_results(*statement);
  watch(nullptr);
  if (stop_.stop_requested()) throw Stopped();
  // The driver itself refuses too many parameters, or a value. Connecting again would not help.
  const bool is_refused =
      failure.code() == 0 && (failure.state().starts_with("07") || failure.state().starts_with("22"));
  const Verdict verdict = is_refused ? Verdict{Refusal::Cause::database} : flavour_.judge(failure);
  const std::string message =
      verdict.may_be_shown
          ? fmt::format("{}: {} (SQLSTATE {})", flavour_.name, printable(failure.what()), failure.state())
          : fmt::format("{}: error {}, SQLSTATE {}; its message is left out, as it may quote a row",
                        flavour_.name, failure.code(), printable(failure.state()));
  if (!verdict.cause) throw TargetLost(message);
  throw Refusal(*verdict.cause, message);
} catch (...) {
  watch(nullptr);
  throw;
}

std::string OdbcConnection::final_text(const std::string& sql) const {
  return flavour_.rewrite != nullptr ? flavour_.rewrite(sql) : sql;
}

void OdbcConnection::execute(const std::string& sql) {
  std::optional<odbc::Statement> statement;
  call(nullptr, [&] { statement.emplace(*link_); });
  call(&*statement, [&] {
    odbc::execute_directly(*statement, final_text(sql));
    odbc::read_results(*statement);
  });
}

std::unique_ptr<Statement> OdbcConnection::compile(const std::string& sql) {
  return compile_limited(sql, ~u64{0});
}

std::unique_ptr<Statement> OdbcConnection::compile_limited(const std::string& sql, u64 most_rows) {
  return std::make_unique<Prepared>(*this, sql, most_rows);
}

void OdbcConnection::begin(Duration lock_wait, bool durable) {
  // Not a BEGIN statement: if the server ended that transaction by itself, the next write would commit.
  call(nullptr, [&] { link_->begin(); });
  in_transaction_ = true;
  savepoints_.clear();
  open(lock_wait, durable);
}

void OdbcConnection::savepoint(std::string_view name, Duration lock_wait) {
  savepoints_.emplace_back(name);
  mark(cut_back_to(name), lock_wait);
}

std::string OdbcConnection::cut_back_to(std::string_view savepoint) {
  while (!savepoints_.empty() && savepoints_.back() != savepoint) savepoints_.pop_back();
  return fmt::format("redorep{}", savepoints_.size());
}

void OdbcConnection::release(std::string_view savepoint) {
  unmark(cut_back_to(savepoint));
  if (!savepoints_.empty()) savepoints_.pop_back();
}

void OdbcConnection::roll_back_to(std::string_view savepoint) try {
  return_to(cut_back_to(savepoint));
} catch (const Refusal& refusal) {
  throw TargetLost(fmt::format("the target has ended the transaction: {}", refusal.what()));
}

void OdbcConnection::end_transaction(void (odbc::Connection::*how)()) {
  call(nullptr, [&] {
    std::invoke(how, *link_);
    link_->end();
  });
  in_transaction_ = false;
}

void OdbcConnection::commit() {
  end_transaction(&odbc::Connection::commit);
}

void OdbcConnection::rollback() {
  if (in_transaction_) end_transaction(&odbc::Connection::rollback);
}

void OdbcConnection::create(const TableName& name, const std::string& sql) {
  begin(create_lock_wait, false);
  dialect().ddl->make_schema(*this, name);
  execute(sql);
  commit();
}

bool OdbcConnection::write_in_bulk(const Step& step) {
  auto& write = dynamic_cast<Prepared&>(prepare(sql::write(dialect(), step)));
  if (write.has_lobs()) return false;
  write.run_for_each(step, 0);
  if (step.action == Action::park)
    dynamic_cast<Prepared&>(prepare(sql::remove(dialect(), step))).run_for_each(step, step.set.size());
  return true;
}

void OdbcConnection::write_large(const Step& step, std::vector<Bytes> values,
                                 std::span<const LargeValue> large) {
  require_count(dynamic_cast<Prepared&>(prepare(sql::write(dialect(), step))).run(values, large, nullptr), 1);
}

void OdbcConnection::require_unicode(const std::string& sql, std::string_view expected,
                                     std::string_view remedy) {
  if (to_lower(query(sql, {"\u00e9\U0001F600 "}).at(0).at(0).value_or("")) != expected)
    fail(Status::target, "text does not reach {} unaltered; {}", flavour_.name, remedy);
}

void OdbcConnection::try_nul(const std::string& sql) {
  loses_nul_ = query(sql, {std::string{'a', '\0', 'b'}}).at(0).at(0) != "3";
}

void refuse_side_effects(const std::string& table, const std::vector<Row>& remedies) {
  if (remedies.empty()) return;
  fail(Status::target, "{} has triggers or foreign keys, which must not fire a second time; run: {}",
       printable(table),
       sql::join(remedies, [](const Row& row) { return printable(row[0].value()) + ";"; }, " "));
}

std::unique_ptr<Connection> connect_odbc(const std::string& attributes, const std::stop_token& stop) {
  OdbcConnection::Link link = open_link(attributes);
  const std::string dbms = link->dbms_name();
  if (dbms == "Oracle") return connect_oracle(std::move(link), stop);
  if (dbms == "Microsoft SQL Server") return connect_sqlserver(std::move(link), stop);
  if (dbms != "PostgreSQL") {
    fail(Status::usage, "the ODBC driver is for {}; an odbc: target must be Oracle, SQL Server or PostgreSQL",
         printable(dbms));
  }
  link.reset();
  return connect_odbc_postgres(open_link(attributes + std::string(postgres_driver_settings)), stop);
}

}  // namespace redorep::apply
