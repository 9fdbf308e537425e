#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/base/bytes.hpp"
#include "common/base/error.hpp"

// A database through unixODBC, which loads the vendor's driver at run time. All text is UTF-8. A connection
// and its statements belong to one thread at a time.
namespace redorep::odbc {

/// What a driver reported. The message never holds the connection string.
class Failure : public Error {
 public:
  Failure(Status status, const std::string& message, std::string state, int code,
          std::vector<int> causes = {})
      : Error(status, message), state_(std::move(state)), code_(code), causes_(std::move(causes)) {}

  /// SQLSTATE.
  const std::string& state() const { return state_; }
  /// The vendor's number: 1555 for ORA-01555.
  int code() const { return code_; }
  /// The numbers of the errors that Oracle stacks beneath that one.
  const std::vector<int>& causes() const { return causes_; }

 private:
  std::string state_;
  int code_;
  std::vector<int> causes_;
};

/// `utf16` is code units in this machine's byte order, and only for results.
enum class Form { text, binary, utf16 };

class OwnedHandle;

/// For one `?` of a statement. Numbers travel as text, so that none is rounded. Empty is NULL.
struct Parameter {
  enum class Direction { in, out, in_out };

  std::string value;
  Form form = Form::text;
  Direction direction = Direction::in;
  std::size_t capacity = 0;  ///< The most bytes that may come out.
};

/// Empty cells are NULL.
using Row = std::vector<std::string>;

class Connection {
 public:
  /// Each statement commits by itself until `begin`. Every `Failure` of this connection has `status`.
  Connection(const std::string& connection_string, Status status);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void execute(std::string_view sql, const std::vector<std::string>& values = {});
  /// For a result that is known to be small.
  std::vector<Row> query(std::string_view sql, const std::vector<std::string>& values = {});

  /// From now on, nothing commits but by `commit`.
  void begin();
  void commit();
  void rollback();
  /// After either of those, each statement commits by itself again.
  void end();

  /// As the driver reports it: `Oracle`, `Microsoft SQL Server`.
  std::string dbms_name();

 private:
  friend class Statement;
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

/// Prepared once, and run any number of times. It must not outlive its connection.
class Statement {
 public:
  Statement(Connection& connection, std::string_view sql);
  /// For `prepare` and `execute_directly` of writing.hpp.
  explicit Statement(Connection& connection);
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  /// Replaces the values of the parameters that come out.
  void execute(std::span<Parameter> parameters = {});
  void execute(const std::vector<std::string>& values);

  /// Moves to the next row of the result.
  bool fetch();
  /// Each column of a row can be read once, in rising order from 0. Appends up to `most` more bytes of it,
  /// and returns whether some are left.
  bool read_part(std::size_t column, Form form, std::size_t most, Buffer& out);
  /// Whether the column that was read last is NULL rather than empty.
  bool was_null() const;
  /// Fetches the next row, and reads it whole as text.
  bool fetch(Row& row);

  /// Makes a call that another thread is in fail soon.
  void cancel();

  const OwnedHandle& handle() const;

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

}  // namespace redorep::odbc
