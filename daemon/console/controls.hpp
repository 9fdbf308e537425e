#pragma once

#include <functional>

#include "config/settings.hpp"
#include "plog/progress.hpp"

// A process's side of the console: what all roles answer alike.
namespace redorep::daemon {

/// Whether the operator has paused the process in that folder, in this run or an earlier one.
bool is_paused(const Path& directory);

/// Carries out `shutdown`, `pause` and `resume`, and ignores any other request. The last two are stored
/// before `set_paused` is called. Without that, they are refused.
void obey(std::string_view request, const Path& directory, const std::stop_source& shutdown,
          const std::function<void(bool)>& set_paused);

/// The members `paused`, `stalled` and `lag_seconds`.
void put_pace(Buffer& out, const plog::Pace& pace, bool paused, Duration stalled_after);

/// Those, and a MINE's `log`, `changes`, `oldest_open` and `tables`.
void put_activity(Buffer& out, const plog::Progress& progress, Duration stalled_after);

}  // namespace redorep::daemon
