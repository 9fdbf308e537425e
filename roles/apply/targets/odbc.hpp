#pragma once

#include <mutex>

#include "common/odbc/writing.hpp"
#include "roles/apply/targets/connection.hpp"

// What the targets behind `odbc:` share. Values travel as UTF-8 text or as bytes, and the statement converts
// them, so that no driver's own conversions can round one.
namespace redorep::apply {

/// `attributes` is a connection string. The dialect follows from the name that the driver gives the DBMS.
std::unique_ptr<Connection> connect_odbc(const std::string& attributes, const std::stop_token& stop);

/// For `Dialect::parameter`: `$N`, with a number that also says how the parameter is declared. NULL for one
/// that is `required` does not fit.
std::string marker(std::size_t number, odbc::Input type, bool required = false);

/// What a driver's failure means.
struct Verdict {
  std::optional<Refusal::Cause> cause;  ///< Nothing if the target is lost.
  bool may_be_shown = false;            ///< Such a message quotes no row.
};

inline bool is_among(int code, std::initializer_list<int> codes) {
  return std::ranges::count(codes, code) != 0;
}

/// How one DBMS is spoken to.
struct OdbcFlavour {
  std::string_view name;
  Verdict (*judge)(const odbc::Failure& failure);
  odbc::Input text = odbc::Input::text;  ///< For a bare $N.
  /// The last change to each statement's text.
  std::string (*rewrite)(std::string sql) = nullptr;
  /// What stands for an empty value of `Input::clob` or `Input::blob`, which a parameter would make NULL.
  std::string_view empty_clob;
  std::string_view empty_blob;
};

class OdbcConnection : public Connection {
 public:
  using Link = std::unique_ptr<odbc::Connection>;

  OdbcConnection(const Dialect& dialect, const OdbcFlavour& flavour, Link link, const std::stop_token& stop);
  OdbcConnection(const OdbcConnection&) = delete;
  OdbcConnection& operator=(const OdbcConnection&) = delete;
  ~OdbcConnection() override;

  void execute(const std::string& sql) override;
  void begin(Duration lock_wait, bool durable) override;
  void savepoint(std::string_view name, Duration lock_wait) override;
  void roll_back_to(std::string_view savepoint) override;
  void release(std::string_view savepoint) override;
  void commit() override;
  void rollback() override;
  void create(const TableName& name, const std::string& sql) override;
  bool write_in_bulk(const Step& step) override;
  void write_large(const Step& step, std::vector<Bytes> values, std::span<const LargeValue> large) override;

 protected:
  bool in_transaction() const { return in_transaction_; }
  /// It finds no more than `most_rows`.
  std::unique_ptr<Statement> compile_limited(const std::string& sql, u64 most_rows);
  /// `sql` spells out the text $1 in ASCII. Fails with the remedy unless that is as expected of U+00E9
  /// U+1F600 and a blank.
  void require_unicode(const std::string& sql, std::string_view expected, std::string_view remedy);
  /// `sql` counts the characters of $1. If the driver ends a text at U+0000, such values are refused from now
  /// on.
  void try_nul(const std::string& sql);

 private:
  class Prepared;

  /// The first statements of a transaction.
  virtual void open(Duration lock_wait, bool durable) = 0;
  // Oracle and SQL Server cannot release a savepoint, and go back to the latest of a name. So these get a
  // name for each depth.
  virtual void mark(const std::string& savepoint, Duration lock_wait) = 0;
  virtual void return_to(const std::string& savepoint) { Connection::roll_back_to(savepoint); }
  virtual void unmark(const std::string& /*savepoint*/) {}
  /// Forgets all that are later, and returns its name in the target.
  std::string cut_back_to(std::string_view savepoint);
  std::unique_ptr<Statement> compile(const std::string& sql) override;

  std::string final_text(const std::string& sql) const;
  /// Turns the driver's failures into those of failures.hpp. A stop request cancels the statement, if any.
  void call(odbc::Statement* statement, const std::function<void()>& work);
  void watch(odbc::Statement* statement);
  void end_transaction(void (odbc::Connection::*how)());

  const OdbcFlavour& flavour_;
  Link link_;
  std::vector<Prepared*> open_;  ///< Those that have a handle, the latest last.
  bool in_transaction_ = false;
  bool loses_nul_ = false;
  std::vector<std::string> savepoints_;
  std::stop_token stop_;
  std::mutex mutex_;
  odbc::Statement* running_ = nullptr;
  std::stop_callback<std::function<void()>> on_stop_;
};

/// Throws `Status::target` if there are any. Each row is a statement that would switch one off.
void refuse_side_effects(const std::string& table, const std::vector<Row>& remedies);

/// Throws `Status::target` unless the database is fit to be a target.
void check_sqlserver_database(Connection& connection);
std::optional<Layout> describe_in_sqlserver(Connection& connection, const TableName& name);

std::unique_ptr<Connection> connect_oracle(OdbcConnection::Link link, const std::stop_token& stop);
std::unique_ptr<Connection> connect_sqlserver(OdbcConnection::Link link, const std::stop_token& stop);
/// The link must have been made with `postgres_driver_settings`.
std::unique_ptr<Connection> connect_odbc_postgres(OdbcConnection::Link link, const std::stop_token& stop);

/// No savepoint around each statement, and no value altered or cut.
constexpr std::string_view postgres_driver_settings =
    ";Protocol=7.4-0;UseServerSidePrepare=1;UseDeclareFetch=0;LFConversion=0;ByteaAsLongVarBinary=1;"
    "TrueIsMinus1=0;BatchSize=1000";

/// What to select for the value. Oracle's driver has no interval types, and ODBC's times have neither a zone
/// nor an era.
std::string oracle_printed(const Field& field, const std::string& value);

extern const Dialect oracle_dialect;
extern const OdbcFlavour oracle_flavour;
extern const DdlDialect oracle_ddl;
extern const Dialect sqlserver_dialect;
extern const OdbcFlavour sqlserver_flavour;
extern const DdlDialect sqlserver_ddl;

}  // namespace redorep::apply
