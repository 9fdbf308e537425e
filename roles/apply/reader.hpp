#pragma once

#include <future>

#include "roles/apply/recipient.hpp"

namespace redorep::apply {

/// Turns frames into work for a `Recipient`. While there is a backlog, it reads and folds the next batch as
/// another thread writes the last. Jobs run one at a time, in the order of the frames.
class Reader {
 public:
  Reader(plog::FrameSource& source, Recipient& applier, Control& control, std::stop_token stop);

  /// Returns when the source has ended and all of it is durably in the target.
  void run();

 private:
  bool read_next();
  void take(const plog::Frame& frame);
  void take(const plog::FileStart& start);
  void take(plog::Commit commit);
  void take(const plog::Piece& piece);
  void take(const plog::Checkpoint& checkpoint);
  void take(plog::Ddl ddl);
  void take(const plog::LobChunk& chunk);
  void take(const plog::LoadRows& rows);
  /// Leaves in the commit only the changes that no load has a say in.
  void sift(plog::Commit& commit);
  /// Whether the target has all that came so far, and nothing that is still to come.
  bool in_step() const { return reached_ && (start_ == oracle::Scn::zero || seen_ >= start_); }
  /// The transaction has ended, and nothing of it is still to be applied.
  void pass_over(const plog::TransactionId& transaction);
  /// False for a commit that the target has.
  bool advance(const plog::Commit& commit);
  void bind_tables();
  void end_streamed(const plog::TransactionId& transaction);
  void note_reached(const std::optional<plog::Position>& commit);

  bool batch_is_ready() const;
  std::function<void()> close_batch();
  void start(std::function<void()> job);
  void wait();
  /// Waits for the running job, and runs `job` on this thread.
  void run_now(const std::function<void()>& job);
  void store();

  plog::FrameSource& source_;
  Recipient& applier_;
  Control& control_;
  std::stop_token stop_;
  const bool can_attempt_;

  plog::Frame frame_;
  bool busy_ = true;
  bool started_ = false;
  bool failed_ = false;  ///< A job has thrown.
  Clock::time_point stored_at_ = Clock::now();

  std::optional<plog::Position> position_;  ///< The last commit that is in the target, or on its way there.
  const oracle::Scn start_;                 ///< The operator has filled the target up to here.
  oracle::Scn seen_{};                      ///< How far the stream has come.
  bool reached_;                            ///< No commit to come is in the target already.
  bool resumes_hold_;                       ///< Tables are not looked at before the next commit.
  bool unbound_ = false;                    ///< Table versions have come since they last were.
  std::set<plog::TransactionId> streamed_;
  std::set<plog::TransactionId> with_lobs_;
  u64 lob_bytes_ = 0;  ///< Spooled since the last batch was closed.
  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<Batch> batch_;
  std::optional<plog::Checkpoint> checkpoint_;  ///< The last one before the end of the batch.
  std::future<void> job_;
};

}  // namespace redorep::apply
