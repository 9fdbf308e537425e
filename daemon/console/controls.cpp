#include "daemon/console/controls.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/text.hpp"
#include "plog/json_text.hpp"

namespace redorep::daemon {
namespace {

namespace json = plog::json;

constexpr std::string_view pause_mark = "paused";

void put_oldest_open(Buffer& out, const std::optional<plog::Activity::Open>& open, const plog::Pace& pace) {
  json::key(out, "oldest_open");
  if (!open) return out.append("null");
  json::open(out, '{');
  json::members(out, "xid", open->xid, "user", Bytes(open->user), "scn", open->begin_scn, "changes",
                open->changes, "age_seconds", pace.age_of(open->begin_time).count());
  out.push_back('}');
}

void put_tables(Buffer& out, const plog::Activity& activity) {
  std::vector<std::pair<Bytes, u64>> tables;
  for (std::size_t place = 1; place < activity.changes.size(); ++place)
    tables.emplace_back(activity.tables->at(place), activity.changes[place]);
  std::ranges::sort(tables);
  json::key(out, "tables");
  json::open(out, '[');
  for (const auto& [name, changes] : tables) {
    json::open(out, '{');
    json::members(out, "name", name, "changes", changes);
    out.push_back('}');
  }
  out.push_back(']');
}

}  // namespace

bool is_paused(const Path& directory) {
  return std::filesystem::exists(directory / pause_mark);
}

void obey(std::string_view request, const Path& directory, const std::stop_source& shutdown,
          const std::function<void(bool)>& set_paused) {
  if (request != "shutdown" && request != "pause" && request != "resume") return;
  if (request != "shutdown" && !set_paused)
    fail(Status::usage, "a FETCHER only answers; {} its MINE", request);
  log::info("the operator asks {} to {}", directory.filename().string(), request);
  if (request == "shutdown") {
    shutdown.request_stop();
    return;
  }
  if (request == "pause") {
    replace_file(directory / pause_mark, "");
  } else if (std::filesystem::remove(directory / pause_mark)) {
    sync_directory(directory);
  }
  set_paused(request == "pause");
}

void put_pace(Buffer& out, const plog::Pace& pace, bool paused, Duration stalled_after) {
  json::members(out, "paused", paused, "stalled", !paused && pace.quiet() >= stalled_after, "lag_seconds",
                std::chrono::floor<std::chrono::seconds>(pace.lag()).count());
}

void put_activity(Buffer& out, const plog::Progress& progress, Duration stalled_after) {
  const plog::Progress::State state = progress.get();
  const plog::Activity none;
  const plog::Activity& activity = state.activity ? *state.activity : none;
  std::string logs;
  for (const plog::ThreadCursor& reached : state.checkpoint.reached)
    logs += fmt::format("{}{}:{}", logs.empty() ? "" : " ", reached.thread, number(reached.sequence));
  put_pace(out, progress.pace(), state.pause_wanted, stalled_after);
  json::members(out, "log", Bytes(logs), "changes",
                std::accumulate(activity.changes.begin(), activity.changes.end(), u64{0}));
  put_oldest_open(out, activity.oldest_open, progress.pace());
  put_tables(out, activity);
}

}  // namespace redorep::daemon
