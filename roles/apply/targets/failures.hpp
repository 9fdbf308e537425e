#pragma once

#include <algorithm>

#include "common/base/error.hpp"

namespace redorep::apply {

struct Table;

/// Whether a SQLSTATE is one of these, or of one of these classes.
inline bool is_among(std::string_view state, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return state.starts_with(prefix); });
}

/// Some changes could not be written. The connection is still good, once it has been rolled back.
class Refusal : public Error {
 public:
  enum class Cause {
    collision,    ///< With another row's unique value.
    wrong_count,  ///< A row was not found with its old values, or several were.
    lock,
    database,   ///< Any other error of the target, or a value that does not fit its column.
    bad_change  ///< The change itself is unusable. This is no conflict.
  };

  Refusal(Cause why, const std::string& message, Status status = Status::target)
      : Error(status, message), cause(why) {}

  Cause cause;
  const Table* table = nullptr;  ///< That was being written, if any.
};

/// The target cannot be reached, or can take no writes for now. The connection is of no more use, and
/// whether its last commit happened is not known.
class TargetLost : public Error {
 public:
  explicit TargetLost(const std::string& message) : Error(Status::target, message) {}
};

class Stopped : public Error {
 public:
  Stopped() : Error(Status::interrupted, "stopped before the end") {}
};

}  // namespace redorep::apply
