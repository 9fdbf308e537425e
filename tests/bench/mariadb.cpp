// The section `mariadb`: `redorep replay` against a loop that sends one prepared statement for each change.

#include <mysql.h>

#include "tests/bench/product.hpp"
#include "tests/bench/report.hpp"
#include "tests/bench/row_changes.hpp"
#include "tests/bench/suite.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/target.hpp"

namespace redorep::bench {
namespace {

/// The loops would take many minutes over more.
constexpr u64 most_redo = u64{64} << 20;

enum class Commits { each_transaction, once };

void run_loop(const std::string& url, const RowChanges& rows, Commits commits) {
  test::Target target(url);
  MYSQL* session = target.mysql();
  const auto expect = [&](int failed) {
    if (failed != 0) fail(Status::target, "MariaDB: {}", mysql_error(session));
  };
  std::vector<std::shared_ptr<MYSQL_STMT>> statements;
  for (const std::string& sql : rows.statements()) {
    statements.emplace_back(mysql_stmt_init(session), mysql_stmt_close);
    expect(mysql_stmt_prepare(statements.back().get(), sql.data(), sql.size()));
  }
  expect(mysql_autocommit(session, 0));
  std::vector<MYSQL_BIND> binds;
  for (const RowChanges::Change& change : rows.changes()) {
    if (change.begins_transaction && commits == Commits::each_transaction) expect(mysql_commit(session));
    binds.clear();
    for (const RowChanges::Parameter& parameter : rows.parameters_of(change)) {
      MYSQL_BIND& bind = binds.emplace_back();
      bind.buffer_type = parameter.size == 0    ? MYSQL_TYPE_NULL
                         : parameter.is_integer ? MYSQL_TYPE_LONGLONG
                                                : MYSQL_TYPE_STRING;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads it
      bind.buffer = const_cast<void*>(parameter.is_integer ? static_cast<const void*>(&parameter.integer)
                                                           : rows.text_of(parameter));
      bind.buffer_length = parameter.size;
    }
    MYSQL_STMT* statement = statements[change.statement].get();
    expect(mysql_stmt_bind_param(statement, binds.data()));
    expect(mysql_stmt_execute(statement));
  }
  expect(mysql_commit(session));
}

void compare(test::MysqlServer& server, const Set& set, u32 rounds) {
  // A first run, which is not timed, gives the tables and what they must hold.
  const std::string url = server.emptied();
  run_replay(set, url);
  std::string schema = "CREATE DATABASE app; USE app";
  std::string checksum;
  for (const auto& [name, count] : set.rows()) {
    test::Target target(url);
    schema += ";" + *target.query("SHOW CREATE TABLE " + target.table("APP", name))[0][1];
    checksum += (checksum.empty() ? "CHECKSUM TABLE " : ", ") + target.table("APP", name);
  }
  const std::string expected = test::Target(url).text(checksum);
  const RowChanges rows(set, url);

  const auto checked = [&](const Contender& fill) {
    return [&, fill] {
      test::Target(server.emptied()).query(schema);
      const Result result = fill();
      if (test::Target(url).text(checksum) == expected) return result;
      fail(Status::system, "on {}, redorep and the loop left different rows in MariaDB", set.name());
    };
  };
  const auto loop = [&](Commits commits) {
    return checked([&, commits] {
      const Clock::time_point start = Clock::now();
      run_loop(url, rows, commits);
      return Result{Clock::now() - start};
    });
  };
  const std::vector<Result> results = contest(rounds, {checked([&] { return run_replay(set, url); }),
                                                       loop(Commits::each_transaction), loop(Commits::once)});
  const std::array names{"`replay`", "Loop", "Loop with a single commit"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Result& result = results[i];
    print_row({fmt::format("{}: {}", set.name(), names[i]), seconds_cell(result.time),
               rate_cell(set.changes().lines, result.time),
               result.memory == 0 ? "-" : memory_cell(result.memory),
               ratio_cell(results[1].time, result.time)});
  }
}

}  // namespace

void measure_mariadb(Suite& suite) {
  test::MysqlServer server(test::Engine::mariadb, {"--innodb-buffer-pool-size=512M"},
                           suite.settings.no_fsync);
  print_heading(fmt::format("Redo to MariaDB {}, with at most {} MiB of redo",
                            test::Target(server.url()).text("SELECT substring_index(version(), '-', 1)"),
                            most_redo >> 20));
  print_header({"Workload and contender", "Time", "Changes/s", "Memory", "Against the loop"});
  for (const std::string& workload : suite.workloads_or({"oltp", "bulk"})) {
    synth::GenerateOptions options = suite.options_for(workload);
    options.bytes = std::min<u64>(options.bytes, most_redo);
    compare(server, Set(options), suite.settings.repeat);
  }
}

}  // namespace redorep::bench
