#pragma once

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "tests/daemon/load/rig.hpp"

namespace redorep::test {

inline const std::vector<Engine> comparable{Engine::sqlite, Engine::postgres, Engine::mariadb, Engine::mysql};

/// A replication to a fresh target. In `change` and `text`, `@` stands before the name of a table of
/// APP.
struct CompareRig : LoadRig {
  explicit CompareRig(Engine engine, Settings settings = {},
                      const standin::Options& options = {.heartbeat = std::chrono::milliseconds(20)})
      : LoadRig(options),
        url(fresh_target(engine, folder.path())),
        prefix(engine == Engine::sqlite ? "app_" : "app.") {
    settings.apply += fmt::format("target: '{}', ", url);
    configure(settings);
  }

  std::string text(std::string sql) const {
    for (std::size_t at = 0; (at = sql.find('@')) != std::string::npos;) sql.replace(at, 1, prefix);
    return Target(url).text(sql);
  }
  void change(const std::string& sql) const { text(sql); }
  /// For a table that APPLY may have yet to create, or may be writing to.
  void await_text(const std::string& sql, const std::string& expected) {
    await(expected + " from " + sql, [&] {
      try {
        return text(sql) == expected;
      } catch (const Error&) {
        return false;
      }
    });
  }

  /// Its lines, without the SCNs.
  std::string compare(int status, std::vector<std::string> more = {}) const {
    more.insert(more.begin(), "compare");
    Program program(redorep_binary(), words(more));
    // The peak that a child's exit reports includes this process's memory at the fork.
    u64 peak = 0;
    const auto has_ended = [&] {
      std::ifstream facts(fmt::format("/proc/{}/status", program.pid()));
      for (std::string word; facts >> word;) {
        if (word == "VmHWM:") facts >> peak;
      }
      return !program.running();
    };
    REQUIRE(eventually(has_ended, std::chrono::minutes(10)));
    last = program.wait();
    last.peak_memory = peak * 1024;
    INFO(last.out << last.err << logs());
    REQUIRE(last.status == status);
    std::string out = last.out;
    for (std::size_t at = 0; (at = out.find(" as of SCN")) != std::string::npos;)
      out.erase(at, out.find(':', at) - at);
    return out;
  }

  std::string url;
  std::string prefix;
  mutable Outcome last;
};

/// Commits changes to `APP.T (ID, NOTE, N)` for as long as it lives. It updates `N` of row 1 in each
/// transaction, and otherwise touches only rows from 100 to `rows`, and new ones.
class Traffic {
 public:
  Traffic(const LoadRig& rig, int rows)
      : connection_(rig.begin_transaction()), thread_([this, rows](const std::stop_token& stop) {
          std::minstd_rand random(7);
          for (int next = rows + 1; sleep_for(Duration(10), stop); ++next, ++commits) {
            const auto any = [&] { return 100 + random() % static_cast<unsigned>(rows - 99); };
            connection_->execute("UPDATE APP.T SET N = N + 1 WHERE ID = 1");
            connection_->execute(fmt::format("UPDATE APP.T SET NOTE = 'v{}' WHERE ID = {}", next, any()));
            connection_->execute(fmt::format("DELETE FROM APP.T WHERE ID = {}", any()));
            connection_->execute(fmt::format("INSERT INTO APP.T VALUES ({}, 'new', 0)", next));
            connection_->commit();
          }
        }) {}

  std::atomic<int> commits = 0;

 private:
  std::unique_ptr<odbc::Connection> connection_;
  std::jthread thread_;
};

}  // namespace redorep::test
