#include <array>
#include <condition_variable>

#include "common/base/text.hpp"
#include "common/net/control.hpp"
#include "common/net/listener.hpp"
#include "config/conflict_names.hpp"
#include "config/login.hpp"
#include "config/values.hpp"
#include "daemon/console/controls.hpp"
#include "daemon/console/handler_file.hpp"
#include "daemon/overrides.hpp"
#include "daemon/process.hpp"
#include "plog/json_text.hpp"
#include "plog/shipping/client.hpp"
#include "roles/apply/apply.hpp"

namespace redorep::daemon {
namespace {

namespace json = plog::json;

constexpr std::size_t listed_conflicts = 100;
/// In the order of `apply::Resolution`.
constexpr std::array<std::string_view, 3> resolutions{"retry", "discard", "overwrite"};

void put_conflict(Buffer& out, const apply::Conflict& conflict, bool with_rows) {
  json::open(out, '{');
  json::members(out, "id", conflict.id, "kind",
                conflict.kind ? std::optional(name_of(*conflict.kind)) : std::nullopt, "outcome",
                name_of(conflict.outcome), "table", Bytes(conflict.table), "operation",
                Bytes(conflict.operation), "xid", Bytes(conflict.xid), "change", conflict.change,
                "commit_scn", conflict.position.scn, "detail", Bytes(conflict.detail));
  json::key(out, "time");
  json::put_unix_time(out, conflict.unix_time);
  if (with_rows) {
    for (const auto& [name, row] :
         {std::pair("key", &conflict.key), std::pair("before", &conflict.before),
          std::pair("after", &conflict.after), std::pair("target_row", &conflict.target_row)}) {
      json::key(out, name);
      out.append(row->empty() ? "null" : Bytes(*row));
    }
  }
  out.push_back('}');
}

void put_loads(Buffer& out, const apply::ApplyStatus& status) {
  std::string summary;
  std::size_t waiting = 0;
  json::key(out, "loads");
  json::open(out, '[');
  for (const auto& [object, load] : status.loads) {
    const bool runs = load.phase == apply::LoadPhase::loading;
    json::open(out, '{');
    json::members(out, "table", Bytes(load.name), "state", name_of(load.phase), "scn",
                  runs ? std::optional(load.scn) : std::nullopt, "rows", runs ? load.rows : 0);
    out.push_back('}');
    if (runs) summary += fmt::format("{}{} ({} rows)", summary.empty() ? "" : ", ", load.name, load.rows);
    if (!runs) ++waiting;
  }
  out.push_back(']');
  if (waiting != 0) summary += fmt::format("{}{} waiting", summary.empty() ? "" : ", ", waiting);
  json::members(out, "loading", Bytes(summary));
}

void put_totals(Buffer& out, const apply::Totals& totals) {
  apply::Totals::Table sum;
  json::key(out, "tables");
  json::open(out, '[');
  for (const auto& [name, table] : totals.tables) {
    sum.changes += table.changes;
    sum.conflicts += table.conflicts;
    if (name.empty()) continue;
    json::open(out, '{');
    json::members(out, "name", Bytes(name), "changes", table.changes, "conflicts", table.conflicts);
    out.push_back('}');
  }
  out.push_back(']');
  json::members(out, "transactions", totals.transactions, "changes", sum.changes, "conflicts", sum.conflicts);
}

/// A pause ends the run of the role, and RESUME begins another. So a paused APPLY holds no lock in its
/// target.
class ApplyProcess final : public Process {
 public:
  ApplyProcess(const config::Settings& all, const config::ApplySettings& settings, bool until_end)
      : directory_(all.process_directory(settings.name)),

        stalled_after_(all.stalled_after),
        configured_rules_(settings.conflicts),
        identity_(all.certificate_directory(), {all.name, settings.name, net::Role::apply}),
        lock_(lock_directory(directory_)),
        apply_({all.name, config::with_password(settings), directory_, !until_end}),
        link_{.address = {settings.connect.host, settings.connect.port},
              .mine = settings.from,
              .until_end = until_end,
              .pace = &apply_.pace(),
              .connected = &is_connected_},
        handlers_(directory_),
        pause_wanted_(is_paused(directory_)) {
    for (const oracle::Xid xid : skipped_transactions(directory_)) apply_.skip_transaction(to_string(xid));
    apply_.set_rules(handlers_.rules());
    control_.emplace(directory_, [this](std::string_view request) { return answer(request); });
    if (!settings.listen) return;
    listener_.emplace(net::Endpoint{settings.listen->host, settings.listen->port}, identity_,
                      std::vector<net::Principal>(), nullptr, net::Timeouts(), directory_);
  }

  bool run(const std::stop_token& stop) override {
    while (!stop.stop_requested()) {
      const std::stop_source turn = await_turn(stop);
      const std::stop_callback with_process(stop, [&] { turn.request_stop(); });
      if (!turn.stop_requested() && run_role(turn.get_token())) return true;
    }
    return false;
  }

 private:
  /// Waits while it is paused. The next pause requests a stop through the result.
  std::stop_source await_turn(const std::stop_token& stop) {
    if (pause_wanted_) {
      log::warning("paused by the operator, until `redorep resume`");
      try {
        if (!apply_.status().position) apply_.read_totals();
      } catch (const Error& error) {
        log::warning("cannot read the totals: {}", error.what());
      }
    }
    std::unique_lock lock(mutex_);
    is_resting_ = true;
    resumed_.wait(lock, stop, [this] { return !pause_wanted_; });
    is_resting_ = false;
    apply_.pace().move();
    return turn_ = std::stop_source();
  }

  void set_paused(bool paused) {
    const std::lock_guard lock(mutex_);
    pause_wanted_ = paused;
    if (paused) turn_.request_stop();
    resumed_.notify_all();
  }

  bool run_role(const std::stop_token& stop) {
    bool has_connected = false;
    try {
      return apply_.run(
          [&](const std::optional<plog::RestartPoint>& point) {
            has_connected = true;
            return std::make_shared<plog::ShippingClient>(link_, identity_, point);
          },
          stop);
    } catch (const Error& error) {
      // A MINE that waits for this APPLY must hear that it will not come.
      if (!has_connected && link_.until_end)
        plog::ShippingClient(link_, identity_, std::nullopt).close(&error);
      throw;
    }
  }

  std::string answer(std::string_view request) {
    obey(request, directory_, shutdown(), [this](bool paused) { set_paused(paused); });
    const std::string_view verb = take_until(request, ' ');
    Buffer out;
    if (verb == "list") {
      json::open(out, '[');
      for (const apply::Conflict& conflict : apply_.conflicts(listed_conflicts))
        put_conflict(out, conflict, false);
      out.push_back(']');
    } else if (verb == "show") {
      put_conflict(out, find_conflict(request), true);
    } else if (verb == "resolve") {
      const u64 id = parse_number(take_until(request, ' '));
      apply_.resolve(id, static_cast<apply::Resolution>(config::parse_keyword(request, resolutions)));
    } else if (verb == "skip") {
      apply_.skip_transaction(request);
    } else if (verb == "set-handler" || verb == "clear-handlers") {
      verb == "set-handler" ? handlers_.add(std::string(request)) : handlers_.clear();
      log::warning("the operator has changed the conflict handlers: {} {}", verb, request);
      apply_.set_rules(handlers_.rules());
      put_handlers(out, configured_rules_);
    } else if (verb == "handlers") {
      put_handlers(out, configured_rules_);
    } else {
      put_status(out);
    }
    return std::string(out.view());
  }

  /// Without an id, the one that is held, or else the newest.
  apply::Conflict find_conflict(std::string_view id) const {
    if (!id.empty()) {
      if (auto conflict = apply_.conflict(parse_number(id))) return std::move(*conflict);
      fail(Status::usage, "there is no conflict {}", id);
    }
    if (auto held = apply_.status().held) return std::move(*held);
    std::vector<apply::Conflict> newest = apply_.conflicts(1);
    if (newest.empty()) fail(Status::usage, "there has been no conflict");
    return std::move(newest.front());
  }

  void put_handlers(Buffer& out, const std::vector<config::ConflictRule>& configured) const {
    json::open(out, '[');
    put_rules(out, handlers_.rules(), "run time");
    put_rules(out, configured, "file");
    out.push_back(']');
  }

  void put_status(Buffer& out) const {
    apply::ApplyStatus status = apply_.status();
    std::string_view state = name_of(status.state);
    if (pause_wanted_) {
      state = is_resting_ ? "paused" : "pausing";
    } else if (status.state == apply::State::stopped) {
      state = shutdown().stop_requested() ? "finishing" : "starting";
    } else if (status.state == apply::State::idle && !is_connected_) {
      state = "waiting";
      status.waiting_for = fmt::format("no connection to {} at {}", link_.mine, net::describe(link_.address));
    }
    json::open(out, '{');
    json::members(out, "state", state, "waiting_for", Bytes(status.waiting_for), "scn",
                  status.position ? std::optional(status.position->scn) : std::nullopt, "time",
                  status.transactions != 0 ? std::optional(status.host_time) : std::nullopt, "log",
                  Bytes(status.file != 0 ? fmt::format("plog {}", status.file) : ""), "open_attempts",
                  status.open_attempts, "committed_attempts", status.committed_attempts, "abandoned_attempts",
                  status.abandoned_attempts);
    put_pace(out, apply_.pace(), pause_wanted_, stalled_after_);
    put_totals(out, apply_.totals());
    put_loads(out, status);
    json::key(out, "handlers");
    put_handlers(out, {});
    json::key(out, "held");
    if (status.held) {
      put_conflict(out, *status.held, false);
    } else {
      out.append("null");
    }
    out.push_back('}');
  }

  Path directory_;

  Duration stalled_after_;
  std::vector<config::ConflictRule> configured_rules_;
  net::Identity identity_;
  File lock_;
  apply::Apply apply_;
  std::atomic<bool> is_connected_ = false;
  plog::ShippingClient::Options link_;
  HandlerFile handlers_;

  std::mutex mutex_;
  std::condition_variable_any resumed_;
  std::atomic<bool> pause_wanted_;
  std::atomic<bool> is_resting_ = false;
  std::stop_source turn_;

  std::optional<net::ControlServer> control_;
  std::optional<net::Listener> listener_;
};

}  // namespace

std::unique_ptr<Process> make_apply(const config::Settings& all, const config::ApplySettings& settings,
                                    bool until_end) {
  return std::make_unique<ApplyProcess>(all, settings, until_end);
}

}  // namespace redorep::daemon
