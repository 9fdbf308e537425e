#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <unordered_map>

#include "roles/apply/targets/failures.hpp"
#include "roles/apply/targets/table.hpp"

// What a target supplies: its dialect, its type mapping and its bulk path.
namespace redorep::apply {

/// Values as text.
using Row = std::vector<std::optional<std::string>>;

struct Declaration {
  std::string type;
  bool loses_zone = false;  ///< It keeps only the instant of a TIMESTAMP WITH TIME ZONE.
};

struct DdlDialect;
struct ComparisonDialect;

/// The engine's statements quote names with `"`, and number their parameters as $1, $2... A connection whose
/// target has only `?` translates them with `sql::positional`. Members with `{}` are format strings.
struct Dialect {
  /// Quoted. This and `check_name` throw `Status::usage` for a name that the target would alter.
  std::string (*name_table)(const TableName& name);
  void (*check_name)(std::string_view name);
  /// Sets `Field::off_row` for the columns of one table, where the target limits the size of a row.
  void (*fit_row)(std::vector<Field>& fields) = nullptr;
  /// The type of a new column.
  Declaration (*declare)(const Field& field);
  /// Completes the field for a column that exists. Nothing when it can take no such values.
  std::optional<Declaration> (*bind)(Field& field, const Layout::Column& column);
  /// Parameters count from 1.
  std::string (*parameter)(std::size_t number, const Field& field);
  /// In its place for a value that is written, where that differs.
  std::string (*written_parameter)(std::size_t number, const Field& field) = nullptr;
  /// The condition that the column holds exactly the value, or that both are NULL.
  std::string (*same)(const Field& field, const std::string& column, const std::string& value);
  /// What to select for the value, where the driver cannot print every type.
  std::string (*printed)(const Field&, const std::string&) = [](const Field&, const std::string& value) {
    return value;
  };
  const DdlDialect* ddl;
  const ComparisonDialect* comparison = nullptr;  ///< Null if `redorep compare` cannot work here.

  u64 largest_value;  ///< In bytes.
  bool single_writer = false;
  bool ignores_case = false;          ///< In names.
  bool commits_ddl = false;           ///< A schema change commits the transaction, and the next one begins.
  bool needs_all_parameters = false;  ///< Each must appear in its statement.

  std::string_view insert = "INSERT";
  std::string_view update = "UPDATE";
  std::string_view before_values;  ///< In an INSERT.
  std::string_view from_nothing;   ///< Ends a SELECT that has no table.
  std::string_view create_table = "CREATE TABLE IF NOT EXISTS {0} ({1})";
  /// The first {1} rows of `SELECT {0}`.
  std::string_view first_rows = "SELECT {0} LIMIT {1}";
  /// Ends a statement after WHERE, so that it takes one row of table {0} that meets condition {1}.
  std::string_view any_one;
  std::string_view top_one;  ///< Follows the statement's first word for the same purpose.
  /// What DISTINCT can compare in place of a LOB column.
  std::string (*lob_identity)(const Field& field, const std::string& column);
  std::string_view json_elements;  ///< A table with the column `value`, from a JSON array of text in $1.
  std::string_view staging_name;   ///< Of the temporary table with the number {}.
  bool empties_staging = false;    ///< At each commit.

  // The types of the ledger's and the staging tables' own columns.
  Layout::Column text;                   ///< For text of any length.
  std::string_view short_text = "text";  ///< For {} characters that can be compared and indexed.
  std::string_view big_integer = "bigint";
};

/// A value that is too large to be held in memory.
struct LargeValue {
  std::size_t index;  ///< Into `Step::set`.
  /// Gives the function the encoded value, without its prefix, in pieces that may end inside a character.
  std::function<void(const std::function<void(Bytes)>&)> read;
};

/// Throws a `Refusal` unless the two are equal.
void require_count(u64 found, u64 expected);

class Statement {
 public:
  Statement() = default;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  virtual ~Statement() = default;

  /// Both return how many rows were changed or found, and add the latter to `found` if that is given.
  virtual u64 run(Values encoded, std::vector<Row>* found) = 0;
  virtual u64 run_with_text(const Row& parameters, std::vector<Row>* found) = 0;

  /// Runs a statement that must change exactly `rows` rows of `table`. The target may answer later: then
  /// a refusal comes from the connection's next other call, `settle` at the latest.
  virtual void write(Values encoded, u64 rows, const Table& table);
};

/// One session. Any call may throw `Refusal`, `TargetLost` or `Stopped`; no message holds a row value.
class Connection {
 public:
  /// Compiled statements are kept until their text adds up to `statement_bytes_limit`. They take some dozens
  /// of times that in memory.
  Connection(const Dialect& dialect, std::size_t statement_bytes_limit)
      : dialect_(dialect), statement_bytes_limit_(statement_bytes_limit) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  const Dialect& dialect() const { return dialect_; }

  /// One or more statements that are not worth keeping.
  virtual void execute(const std::string& sql) = 0;
  /// Compiled once. It lasts until `forget_statements` or `trim_statements`.
  Statement& prepare(const std::string& sql);
  virtual void forget_statements();
  /// Forgets them if there are many.
  void trim_statements();
  /// The parameters are written $1, $2..., and first appear in that order.
  std::vector<Row> query(const std::string& sql, const Row& parameters = {});

  /// The commit of a `durable` transaction waits until it and all before it would survive a power loss.
  virtual void begin(Duration lock_wait, bool durable) = 0;
  virtual void savepoint(std::string_view name, Duration lock_wait) = 0;
  /// The savepoint stays.
  virtual void roll_back_to(std::string_view savepoint);
  /// Forgets it and all later ones.
  virtual void release(std::string_view savepoint);
  virtual void commit() { execute("COMMIT"); }
  /// Does nothing outside a transaction.
  virtual void rollback() = 0;

  /// Takes a lock until the connection ends. False when another has it.
  virtual bool try_lock(u64 key) = 0;

  /// Nothing when there is no such table. Throws `Status::target` when the table has triggers or foreign
  /// keys that this session cannot keep from firing.
  virtual std::optional<Layout> describe(const TableName& name) = 0;
  /// Runs `sql` in a transaction of its own, after making the table's schema.
  virtual void create(const TableName& name, const std::string& sql) = 0;

  /// Makes the table's staging table unless it exists, without ending the transaction. It has `rowid_column`
  /// (unique, sorted by its bytes), `moved_column` (an integer) and the `sql::stored_columns`.
  virtual void create_staging(const Table& table) = 0;

  /// Writes the whole step, as `Statement::write` does. False when no bulk path is worth taking for it.
  virtual bool write_in_bulk(const Step& /*step*/) { return false; }
  /// Runs the statement of `sql::write` for one row, whose `values` are NULL where they are `large`.
  virtual void write_large(const Step& step, std::vector<Bytes> values,
                           std::span<const LargeValue> large) = 0;
  /// Waits for the answers to all writes so far.
  virtual void settle() {}

  /// `callback` is called every so often while a statement takes long. It must not use this connection.
  virtual void while_waiting(const std::function<void()>& /*callback*/) {}
  /// Whether `other` waits for a lock of this connection, if only through a third.
  virtual bool blocks(const Connection& /*other*/) { return false; }

 private:
  virtual std::unique_ptr<Statement> compile(const std::string& sql) = 0;

  const Dialect& dialect_;
  std::size_t statement_bytes_limit_;
  std::unordered_map<std::string, std::unique_ptr<Statement>> statements_;
  std::size_t statement_bytes_ = 0;
};

/// Throws `Status::usage` unless `connect` can use the URL.
void check_target(const std::string& url);

/// After a stop request, the connection's calls end soon with `Stopped`.
std::unique_ptr<Connection> connect(const std::string& url, const std::stop_token& stop);

}  // namespace redorep::apply
