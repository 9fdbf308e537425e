#include "roles/apply/reader.hpp"

#include "common/base/pulse.hpp"
#include "roles/apply/continuity.hpp"

namespace redorep::apply {
namespace {

using namespace std::chrono_literals;
using plog::FrameKind;

constexpr Duration idle_wait = 200ms;
constexpr Duration store_interval = 10s;
constexpr u64 most_lob_bytes = u64{32} << 20;

}  // namespace

Reader::Reader(plog::FrameSource& source, Recipient& applier, Control& control, std::stop_token stop)
    : source_(source),
      applier_(applier),
      control_(control),
      stop_(std::move(stop)),
      can_attempt_(applier.can_attempt()),
      position_(applier.progress().position),
      start_(applier.progress().start),
      reached_(!position_),
      resumes_hold_(applier.resumes_hold()),
      catalog_(applier.catalog()),
      batch_(std::make_shared<Batch>()) {}

void Reader::run() {
  try {
    while (read_next()) continue;
    bind_tables();
  } catch (const Stopped&) {
    throw;
  } catch (...) {
    // The commits before a bad frame are good.
    if (!failed_) store();
    throw;
  }
  store();
}

bool Reader::read_next() {
  if (stop_.stop_requested()) throw Stopped();
  const auto result = source_.next(frame_, busy_ ? 0ms : idle_wait);
  if (result == plog::FrameSource::Result::end) return false;
  const bool was_busy = std::exchange(busy_, result == plog::FrameSource::Result::frame);
  if (busy_) {
    if (!was_busy) control_.update([](ApplyStatus& status) { status.state = State::applying; });
    take(frame_);
  } else if (was_busy) {
    // The source takes the next call to mean that all its frames have been applied.
    run_now(close_batch());
    run_now([&] { busy_ = applier_.catch_up(); });
    if (!busy_) control_.update([](ApplyStatus& status) { status.state = State::idle; });
  }
  if (Clock::now() - stored_at_ >= store_interval) store();
  return true;
}

void Reader::take(const plog::Frame& frame) {
  if (!started_ && frame.kind != FrameKind::file_start)
    fail(Status::bad_plog, "the frames do not begin with a file's start");
  switch (frame.kind) {
    case FrameKind::file_start: return take(plog::decode<plog::FileStart>(frame));
    case FrameKind::piece: return take(plog::decode<plog::Piece>(frame));
    case FrameKind::checkpoint: return take(plog::decode<plog::Checkpoint>(frame));
    case FrameKind::ddl: return take(plog::decode<plog::Ddl>(frame));
    case FrameKind::rollback: return pass_over(plog::decode<plog::Rollback>(frame).transaction);
    case FrameKind::lob_chunk: return take(plog::decode<plog::LobChunk>(frame));
    case FrameKind::load_rows: return take(plog::decode<plog::LoadRows>(frame));
    case FrameKind::load_begin:
      run_now(close_batch());
      return run_now([&] { applier_.begin_load(plog::decode<plog::LoadBegin>(frame), seen_); });
    case FrameKind::load_end:
      run_now(close_batch());
      return run_now([&] { applier_.end_load(plog::decode<plog::LoadEnd>(frame)); });
    case FrameKind::cut_back:
      return start([this, cut = plog::decode<plog::CutBack>(frame)] { applier_.cut_back(cut); });
    case FrameKind::commit: {
      plog::CommitReader commits(frame);
      for (plog::Commit commit; commits.next(commit);) take(commit);
      return;
    }
    case FrameKind::table_version: {
      const auto version = plog::decode<plog::TableVersion>(frame);
      if (catalog_->has(version)) return;
      unbound_ = true;
      run_now(close_batch());
      return run_now([&] { applier_.add_table(version, !reached_); });
    }
  }
  fail(Status::bad_plog, "the PLOG has a frame of kind {}{}, which this version cannot apply; upgrade APPLY",
       static_cast<int>(frame.kind), position_ ? " after " + to_string(*position_) : "");
}

void Reader::take(const plog::FileStart& start) {
  if (!started_) require_continuity(applier_.progress(), start);
  started_ = true;
  note_reached(start.last_commit);
  run_now(close_batch());
  applier_.enter_file(start);
  store();
}

bool Reader::advance(const plog::Commit& commit) {
  note_reached(commit.position);
  if (commit.position.scn <= start_ || (position_ && commit.position <= *position_)) return false;
  if (position_) require_ancestor(*position_, commit.position.incarnation);
  resumes_hold_ = false;
  return true;
}

// A version says nothing of the target until the stream has reached the position, as a schema change may have
// ended it. And one that comes right before a schema change may be its result.
void Reader::bind_tables() {
  if (!unbound_ || !in_step() || resumes_hold_) return;
  run_now([&] { applier_.bind_tables(); });
  unbound_ = false;
}

void Reader::sift(plog::Commit& commit) {
  if (!applier_.must_sift(commit.position.scn)) return;
  const bool has_lobs = with_lobs_.contains(commit.transaction);
  if (has_lobs || commit.streamed != 0) wait();
  commit.changes = applier_.sift(commit, *catalog_, has_lobs);
}

void Reader::take(plog::Ddl ddl) {
  sift(ddl.commit);
  const bool is_new = advance(ddl.commit);
  run_now(close_batch());
  run_now([&] { is_new ? applier_.apply(ddl) : applier_.pass(ddl); });
  if (is_new) position_ = ddl.commit.position;
  pass_over(ddl.commit.transaction);
}

void Reader::take(plog::Commit commit) {
  // Also one that the target has: what was set aside of it is lost in a restart.
  const plog::Changes unsifted = commit.changes;
  sift(commit);
  if (!advance(commit)) return pass_over(commit.transaction);
  with_lobs_.erase(commit.transaction);
  bind_tables();
  const bool alone = commit.streamed != 0;
  if (alone && !batch_->transactions.empty()) start(close_batch());
  batch_->add(commit);
  if (commit.changes.count != unsifted.count) {
    const auto counts = std::make_shared<ChangeCounts>();
    add_counts(*counts, unsifted);
    batch_->transactions.back().unsifted = counts;
  }
  position_ = commit.position;
  if (alone || batch_is_ready()) start(close_batch());
  end_streamed(commit.transaction);
}

void Reader::take(const plog::Piece& piece) {
  bind_tables();
  const bool attempt = can_attempt_ && in_step() && !unbound_;
  if (attempt && !batch_->transactions.empty()) start(close_batch());
  const auto chunk = std::make_shared<Chunk>();
  chunk->append(piece.changes);
  if (attempt) chunk->parse();
  if (attempt && applier_.keeps_up()) chunk->plan_ahead(catalog_);
  streamed_.insert(piece.transaction);
  start([this, transaction = piece.transaction, first = piece.first, chunk, attempt] {
    applier_.add_piece(transaction, first, *chunk, attempt);
  });
}

void Reader::take(const plog::Checkpoint& checkpoint) {
  if (position_) require_ancestor(*position_, checkpoint.incarnation);
  note_reached(checkpoint.last_commit);
  reached_ = reached_ || (checkpoint.incarnation.id >= position_->incarnation.id &&
                          checkpoint.mined_scn > position_->scn);
  if (checkpoint.mined_scn != oracle::Scn::zero)
    seen_ = std::max(seen_, oracle::Scn{number(checkpoint.mined_scn) - 1});
  // One from before the position would set the target back.
  if (reached_) checkpoint_ = checkpoint;
  bind_tables();
}

void Reader::take(const plog::LobChunk& chunk) {
  if (chunk.transaction != plog::TransactionId()) {
    with_lobs_.insert(chunk.transaction);
    lob_bytes_ += chunk.bytes.size();
  }
  run_now([&] { applier_.add_chunk(chunk); });
}

void Reader::take(const plog::LoadRows& rows) {
  bind_tables();
  if (unbound_) run_now([&] { applier_.bind_load(rows.load); });
  if (!batch_->transactions.empty()) start(close_batch());
  const auto chunk = std::make_shared<Chunk>();
  chunk->append(rows.rows);
  chunk->parse();
  if (applier_.folds()) chunk->plan_ahead(catalog_);
  start([this, load = rows.load, first = rows.first, chunk] { applier_.add_rows(load, first, *chunk); });
}

void Reader::pass_over(const plog::TransactionId& transaction) {
  end_streamed(transaction);
  if (with_lobs_.erase(transaction) != 0) run_now([&] { applier_.drop_lobs(transaction); });
}

void Reader::end_streamed(const plog::TransactionId& transaction) {
  if (streamed_.erase(transaction) != 0) start([this, transaction] { applier_.forget(transaction); });
}

void Reader::note_reached(const std::optional<plog::Position>& commit) {
  if (commit) seen_ = std::max(seen_, commit->scn);
  reached_ = reached_ || (commit && *commit >= *position_);
}

bool Reader::batch_is_ready() const {
  if (lob_bytes_ >= most_lob_bytes) return true;
  return batch_->full() && (batch_->full(applier_.batch_growth()) || !job_.valid() ||
                            job_.wait_for(0s) == std::future_status::ready);
}

std::function<void()> Reader::close_batch() {
  std::shared_ptr<Batch> batch;
  if (!batch_->transactions.empty()) {
    batch = std::exchange(batch_, std::make_shared<Batch>());
    lob_bytes_ = 0;
    batch->chunk.parse();
    if (applier_.folds()) batch->chunk.plan_ahead(catalog_);
  }
  return [this, batch, checkpoint = std::exchange(checkpoint_, std::nullopt)] {
    if (batch) applier_.apply(*batch);
    if (checkpoint) applier_.cover(*checkpoint);
  };
}

void Reader::start(std::function<void()> job) {
  wait();
  // The job gives up its batch as soon as it is done.
  job_ = std::async(std::launch::async, [this, job = std::move(job)]() mutable {
    const pulse::Worker worker(applier_.name());
    std::exchange(job, nullptr)();
  });
}

void Reader::wait() {
  failed_ = true;
  if (job_.valid()) job_.get();
  failed_ = false;
  catalog_ = applier_.catalog();
}

void Reader::run_now(const std::function<void()>& job) {
  wait();
  failed_ = true;
  job();
  failed_ = false;
  catalog_ = applier_.catalog();
}

void Reader::store() {
  run_now(close_batch());
  std::optional<plog::RestartPoint> durable;
  run_now([&] { durable = applier_.store_durably(); });
  stored_at_ = Clock::now();
  if (durable && started_) source_.confirm(*durable);
}

}  // namespace redorep::apply
