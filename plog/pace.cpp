#include "plog/pace.hpp"

#include <algorithm>

#include "common/oracle/datetime.hpp"

namespace redorep::plog {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

/// Redo that comes and is done within this time was written just now.
constexpr seconds fresh(5);

/// As if the clock were on UTC.
i64 seconds_of(oracle::RedoTime time) {
  const oracle::DateTime date = date_of(time);
  const std::chrono::sys_days day = std::chrono::year(date.year) / date.month / date.day;
  return seconds(day.time_since_epoch()).count() + date.second_of_day();
}

seconds age(i64 time, i64 offset, Pace::Time now) {
  return seconds(std::max<i64>(unix_time_at(now) - offset - time, 0));
}

}  // namespace

i64 unix_time_at(Pace::Time time) {
  return floor<seconds>(std::chrono::system_clock::now().time_since_epoch() + (time - Clock::now())).count();
}

void Pace::work_on(oracle::RedoTime time, Time now) {
  const std::lock_guard lock(mutex_);
  moved_at_ = now;
  has_worked_ = true;
  working_on_ = seconds_of(time);
  // No redo is read before it is written.
  const i64 at_most = unix_time_at(now) - *working_on_;
  offset_ = std::min(offset_.value_or(at_most), at_most);
}

void Pace::move(Time now) {
  const std::lock_guard lock(mutex_);
  moved_at_ = now;
}

void Pace::catch_up(Time as_of, Time now) {
  const std::lock_guard lock(mutex_);
  // This is how the offset rises, as when summer time ends.
  if (has_worked_ && caught_up_at_ && now - *caught_up_at_ < fresh)
    offset_ = unix_time_at(now) - *working_on_;
  has_worked_ = false;
  moved_at_ = now;
  caught_up_at_ = as_of;
}

void Pace::date(oracle::RedoTime time, u64 unix_time) {
  set_offset(static_cast<i64>(unix_time) - seconds_of(time));
}

std::optional<i64> Pace::offset() const {
  const std::lock_guard lock(mutex_);
  return offset_;
}

void Pace::set_offset(std::optional<i64> offset) {
  const std::lock_guard lock(mutex_);
  offset_ = offset;
}

bool Pace::has_begun() const {
  const std::lock_guard lock(mutex_);
  return moved_at_.has_value();
}

Duration Pace::lag(Time now) const {
  const std::lock_guard lock(mutex_);
  const Duration unfinished = std::max(floor<Duration>(now - caught_up_at_.value_or(began_at_)), Duration(0));
  if (!working_on_ || !offset_) return unfinished;
  const Duration in_hand = age(*working_on_, *offset_, now);
  return caught_up_at_ ? std::min(unfinished, in_hand) : in_hand;
}

Duration Pace::quiet(Time now) const {
  const std::lock_guard lock(mutex_);
  return floor<Duration>(now - moved_at_.value_or(began_at_));
}

seconds Pace::age_of(oracle::RedoTime time, Time now) const {
  const std::lock_guard lock(mutex_);
  return offset_ && time != oracle::RedoTime{} ? age(seconds_of(time), *offset_, now) : seconds(0);
}

}  // namespace redorep::plog
