#pragma once

#include "common/synth/database.hpp"
#include "tests/support/replication.hpp"
#include "tests/support/target.hpp"

namespace redorep::test {

constexpr std::chrono::seconds patience(60);

/// A live source, MINE and APPLY as processes, and a target. Whatever waits, throws with the processes'
/// logs when the wait is in vain.
class Pipeline {
 public:
  /// `mine` and `apply` are settings, as for `Replication`.
  explicit Pipeline(Engine engine, const std::string& mine = "", const std::string& apply = "");
  ~Pipeline();

  /// `APP.name (ID, NOTE)`, of which `ID` is the key.
  synth::TableId create_table(const std::string& name);

  void start(const std::string& name, const std::vector<std::string>& environment = {});
  /// MINE and every APPLY.
  void start();
  Outcome end(const std::string& name, int signal);
  Program& program(const std::string& name) { return *programs_.at(name); }
  /// Of its database, on PostgreSQL.
  std::string database_name() const;
  std::string status(const std::string& name, const std::string& member) const;

  void await(const std::string& what, const std::function<bool()>& condition, Duration limit = patience);
  void await_status(const std::string& name, const std::string& member, const std::string& value);
  /// Until the APPLY has the commit at `scn`.
  void await_commit(u64 scn, const std::string& name = "APPLY", Duration limit = patience);
  /// Until MINE has made all redo so far durable. That takes a commit, so it changes `APP.TICKS`.
  u64 await_mined();
  /// As `await_mined`, and until the APPLY has it too.
  void await_applied(const std::string& name = "APPLY");

  /// Waits for APPLY, and returns how the target differs from what the source has committed.
  std::string differences();
  /// What the processes have logged, those that have ended included.
  std::string logs() const;

  TemporaryDirectory set;
  synth::Database source;
  /// After a change, pass them to `replication.configure`.
  Replication::Options options;
  Replication replication;
  std::string url;
  Target target;

 private:
  bool has_reached(const std::string& name, u64 scn) const;

  synth::TableId ticks_;
  synth::Session* ticker_ = nullptr;
  u64 tick_count_ = 0;
  std::map<std::string, std::unique_ptr<Program>> programs_;
  std::string earlier_logs_;
};

/// `Replication::Options::redo` for a set in live mode.
std::string live_redo(const Path& set);

/// The value at a JSON pointer: text as it is, and anything else as JSON.
std::string json_at(const std::string& json, const std::string& pointer);

}  // namespace redorep::test
