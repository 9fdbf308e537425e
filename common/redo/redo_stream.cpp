#include "common/redo/redo_stream.hpp"

#include <algorithm>
#include <tuple>

#include "common/base/log.hpp"

namespace redorep::redo {
namespace {

using oracle::Scn;

auto order_of(const Record& record, u16 thread) {
  return std::tuple(record.scn, record.sub_scn, thread);
}

/// Makes the records point into `storage`, so that they outlast the reader's buffer.
void copy_records(std::vector<Record>& records, Buffer& storage) {
  std::size_t size = 0;
  for (const Record& record : records) size += record.vectors.size();
  storage.room(size);
  for (Record& record : records) {
    const std::size_t at = storage.size();
    storage.append(record.vectors);
    record.vectors = storage.view().substr(at);
  }
}

}  // namespace

RedoStream::RedoStream(LogCatalog& catalog, const StreamCursor& start, std::vector<u16> expected_threads)
    : catalog_(catalog),
      database_(start.database),
      incarnation_(start.incarnation),
      expected_threads_(std::move(expected_threads)) {
  for (const Cursor& cursor : start.threads) add_thread(cursor);
}

void RedoStream::add_thread(const Cursor& start) {
  threads_.push_back(std::make_unique<Thread>(
      Thread{ThreadReader(catalog_, database_, incarnation_.id, start), start.records}));
}

RedoStream::Result RedoStream::next(Batch& batch) {
  for (const auto& thread : threads_) {
    if (thread->writes.empty() || !thread->writes.front().rest().empty()) continue;
    scratch_.records.swap(thread->writes.front().write.records);
    thread->writes.pop_front();
  }
  do {
    if (surveyed_version_ != catalog_.version()) survey();
    if (release(batch)) return Result::records;
  } while (read_ahead() || surveyed_version_ != catalog_.version());

  for (const auto& thread : threads_) thread->dry = false;
  return child_ && horizon_for(nullptr) >= child_->first_scn ? Result::new_incarnation : Result::idle;
}

Scn RedoStream::bound_of(const Thread& thread) const {
  const Cursor& cursor = thread.reader.cursor();
  // A closed thread counts again as soon as there is any sign of a later log.
  return cursor.closed && thread.dry && !thread.reader.obstacle() ? Scn::infinite : cursor.bound;
}

Scn RedoStream::horizon_for(const Thread* thread) const {
  if (absent_thread()) return Scn::zero;
  Scn horizon = branch_scn();
  for (const auto& other : threads_) {
    if (other.get() == thread) continue;
    const bool is_closed = other->reader.cursor().closed && thread == nullptr && !other->reader.obstacle();
    horizon = std::min(horizon, is_closed ? Scn::infinite : bound_of(*other));
  }
  return horizon;
}

std::optional<u16> RedoStream::absent_thread() const {
  for (const u16 expected : expected_threads_) {
    const auto is_expected = [&](const auto& thread) { return thread->reader.cursor().thread == expected; };
    if (std::ranges::none_of(threads_, is_expected)) return expected;
  }
  return std::nullopt;
}

bool RedoStream::release(Batch& batch) {
  Thread* first = nullptr;
  auto first_order = std::tuple(Scn::infinite, u16{0}, u16{0});
  auto second_order = first_order;
  for (const auto& thread : threads_) {
    if (thread->writes.empty()) continue;
    const Write& front = thread->writes.front();
    const auto order = order_of(front.head(), front.write.log.thread);
    second_order = std::min(second_order, std::max(order, first_order));
    if (order < first_order) std::tie(first, first_order) = std::pair(thread.get(), order);
  }
  if (first == nullptr) return false;

  Write& write = first->writes.front();
  const u16 thread = write.write.log.thread;
  const Scn horizon = horizon_for(first);
  const auto rest = write.rest();
  const auto is_due = [&](const Record& record) {
    return record.scn < horizon && order_of(record, thread) < second_order;
  };
  const auto end = is_due(rest.back()) ? rest.end() : std::ranges::partition_point(rest, is_due);
  if (end == rest.begin()) return false;
  if (rest.front().scn < highest_released_ && thread != highest_thread_) {
    fail(Status::bad_redo,
         "{} block {}: a record has SCN {}, but thread {} has been mined up to SCN {}. List every thread in "
         "redo.threads, and load the targets again",
         to_string(write.write.log), rest.front().block, number(rest.front().scn), highest_thread_,
         number(highest_released_));
  }
  batch = {&write.write, {rest.begin(), end}};
  write.released += batch.records.size();
  last_released_ = &write;
  if (batch.records.back().scn >= highest_released_) {
    highest_released_ = batch.records.back().scn;
    highest_thread_ = thread;
  }
  return true;
}

void RedoStream::put_back(std::size_t count) {
  last_released_->released -= count;
}

bool RedoStream::read_ahead() {
  // Only the thread that holds the others back is read, and those that have nothing waiting. So what is
  // held is about one write for each thread, however far the others could run ahead.
  Thread* chosen = nullptr;
  for (const auto& thread : threads_) {
    const Scn bound = thread->reader.cursor().bound;
    if (thread->dry || bound >= branch_scn()) continue;
    if (!thread->writes.empty() && (absent_thread() || bound > horizon_for(thread.get()))) continue;
    if (chosen == nullptr || bound < chosen->reader.cursor().bound) chosen = thread.get();
  }
  if (chosen == nullptr) return false;

  if (!chosen->writes.empty() && chosen->writes.back().storage.empty()) {
    copy_records(chosen->writes.back().write.records, chosen->writes.back().storage);
  }
  if (!chosen->reader.read(scratch_)) {
    chosen->dry = true;
    return true;
  }
  const std::size_t skipped = std::exchange(chosen->records_to_skip, 0);
  if (skipped < scratch_.records.size()) chosen->writes.push_back({std::move(scratch_), {}, skipped});
  // A thread that is enabled shows it in its online log's header before any other thread can depend on it.
  if (has_spare_members_ && chosen->reader.read_online_just_now()) catalog_.scan_online();
  return true;
}

void RedoStream::survey() {
  surveyed_version_ = catalog_.version();
  const auto find_thread = [this](u16 number) {
    return std::ranges::find(threads_, number,
                             [](const auto& thread) { return thread->reader.cursor().thread; });
  };
  for (const auto& [id, entry] : catalog_.logs()) {
    const LogHeader& header = entry->probe.header;
    if (id.database != database_) continue;
    if (id.incarnation > incarnation_.id && header.parent_incarnation == incarnation_.id)
      child_ = header.incarnation();
    if (id.incarnation != incarnation_.id || find_thread(id.thread) != threads_.end()) continue;
    log::info("found thread {}, from SCN {}", id.thread, number(header.low_scn));
    Cursor start = start_of(header);
    const bool is_expected = std::ranges::count(expected_threads_, id.thread) != 0;
    // Unless the thread begins with this log, the one before it is missing.
    const bool is_in_time = is_expected && header.low_scn <= released_below();
    if (!opens_thread(header) && !is_in_time) {
      start = {.thread = id.thread, .sequence = oracle::Sequence{number(id.sequence) - 1}};
    }
    add_thread(start);
  }
  for (const auto& thread : threads_) thread->dry = false;
  has_spare_members_ = std::ranges::any_of(catalog_.online_members(), [&](const LogCatalog::Entry* member) {
    const auto thread = find_thread(member->probe.header.id.thread);
    return thread == threads_.end() || (*thread)->reader.cursor().closed;
  });
}

void RedoStream::enter_child() {
  incarnation_ = *std::exchange(child_, std::nullopt);
  threads_.clear();
  highest_released_ = Scn::zero;
  for (const auto& [id, entry] : catalog_.logs()) {
    const bool is_new = threads_.empty() || threads_.back()->reader.cursor().thread != id.thread;
    if (id.database != database_ || id.incarnation != incarnation_.id || !is_new) continue;
    add_thread({.thread = id.thread, .sequence = oracle::Sequence{1}});
  }
  surveyed_version_ = 0;
}

StreamCursor RedoStream::cursor() const {
  StreamCursor cursor{database_, incarnation_, {}};
  for (const auto& thread : threads_) {
    Cursor& place = cursor.threads.emplace_back(thread->reader.cursor());
    place.records = thread->records_to_skip;
    const auto waiting =
        std::ranges::find_if(thread->writes, [](const Write& write) { return !write.rest().empty(); });
    if (waiting == thread->writes.end()) continue;
    const LogWrite& write = waiting->write;
    place = {write.log.thread, write.log.sequence, write.first_block, static_cast<u32>(waiting->released),
             write.scn};
    // Before its first write, a log's header is checked against the bound.
    if (write.first_block == first_redo_block) place.bound = write.log_scn;
  }
  return cursor;
}

Scn RedoStream::released_below() const {
  Scn open = Scn::infinite;
  Scn closed = Scn::zero;
  for (const Cursor& place : cursor().threads) {
    if (place.closed) closed = std::max(closed, place.bound);
    if (!place.closed) open = std::min(open, place.bound);
  }
  return std::min(open == Scn::infinite ? closed : open, branch_scn());
}

const RedoStream::Thread& RedoStream::slowest() const {
  return **std::ranges::min_element(threads_, {}, [](const auto& thread) {
    return std::pair(thread->reader.cursor().closed, thread->reader.cursor().bound);
  });
}

std::optional<Obstacle> RedoStream::obstacle() const {
  bool lacks_log = false;
  for (const auto& thread : threads_) lacks_log = lacks_log || !thread->reader.has_log();
  for (const auto& [id, entry] : catalog_.logs()) {
    if (!lacks_log) break;
    const Scn first_scn = entry->probe.header.incarnation_scn;
    const bool is_ancestor = id.incarnation < incarnation_.id && first_scn < incarnation_.first_scn;
    const bool is_descendant = child_ && id.incarnation > incarnation_.id;
    if (id.database != database_ || (id.incarnation != incarnation_.id && !is_ancestor && !is_descendant)) {
      fail_foreign(*entry, database_, incarnation_.id);
    }
  }
  for (const auto& thread : threads_) {
    if (thread->reader.obstacle() && thread->reader.cursor().bound < branch_scn())
      return thread->reader.obstacle();
  }
  if (child_ || absent_thread()) return Obstacle{held_back_reason()};
  return std::nullopt;
}

std::vector<RedoStream::Batch> RedoStream::held_back() const {
  std::vector<Batch> batches;
  for (const auto& thread : threads_) {
    for (const Write& write : thread->writes) batches.push_back({&write.write, write.rest()});
  }
  return batches;
}

Error RedoStream::held_back_reason() const {
  if (const auto absent = absent_thread()) {
    return {Status::gap, fmt::format("there is no log of thread {}; add its logs", *absent)};
  }
  const ThreadReader& reader = slowest().reader;
  const std::string goal =
      child_ ? fmt::format("reach the resetlogs at SCN {}", number(child_->first_scn))
             : fmt::format("go past SCN {} in the other threads", number(reader.cursor().bound));
  return {Status::gap, fmt::format("{} block {} is missing, and is needed to {}", to_string(reader.log()),
                                   reader.cursor().block, goal)};
}

}  // namespace redorep::redo
