#pragma once

#include "roles/apply/apply.hpp"
#include "roles/apply/control.hpp"
#include "roles/apply/ledger.hpp"
#include "roles/apply/loads.hpp"
#include "roles/apply/lobs.hpp"

namespace redorep::apply {

/// What a `Reader` gives its work to, for as long as the target stays connected. It keeps what every kind of
/// target needs: the progress, the table versions, the spools and the loads. A subclass does the writing.
/// One thread at a time uses it. After an exception it is of no more use.
class Recipient {
 public:
  Recipient(const Recipient&) = delete;
  Recipient& operator=(const Recipient&) = delete;
  virtual ~Recipient() = default;

  /// As far as the target has it, or will with the next write.
  const Progress& progress() const { return progress_; }
  /// `apply` leaves the object as it is, but can replace it with another.
  std::shared_ptr<const Catalog> catalog() const { return catalog_; }
  const std::string& name() const { return options_.settings.name; }
  /// Whether it has a use for `Chunk::plan`.
  virtual bool folds() const { return false; }
  /// How many times its usual size a batch may grow to, while the one before it is being written.
  virtual u32 batch_growth() const { return 1; }
  virtual bool can_attempt() const { return false; }
  /// Whether the last piece was written as it came. Any thread may ask.
  virtual bool keeps_up() const { return false; }

  /// All commits before the file are in the target.
  void enter_file(const plog::FileStart& start);
  /// All commits before the checkpoint are in the target.
  void cover(const plog::Checkpoint& checkpoint);
  /// Makes the progress, and all that has been committed, durable. Returns the restart point.
  std::optional<plog::RestartPoint> store_durably();

  /// With `before_position`, commits that the target has are still to come in the stream.
  void add_table(const plog::TableVersion& version, bool before_position);
  /// Creates or checks the tables that have been added. The target must be at this point of the stream.
  void bind_tables(const std::set<plog::TableId>& except = {});
  /// Whether the next commit was held or begun when APPLY last ran. Tables may have been altered for it.
  virtual bool resumes_hold() const { return false; }

  // These two return when all has been committed.
  virtual void apply(const Batch& batch) = 0;
  virtual void apply(const plog::Ddl& ddl) = 0;
  /// For a schema change that the target has had.
  void pass(const plog::Ddl& ddl) { catalog_->follow(ddl); }

  /// With `attempt`, all commits before the piece are in the target, and none after it.
  void add_piece(const plog::TransactionId& transaction, u64 first, const Chunk& piece, bool attempt);
  virtual void cut_back(const plog::CutBack& cut);
  /// The streamed transaction has ended.
  void forget(const plog::TransactionId& transaction);

  /// The chunk is kept until `apply` has committed its transaction, or until `drop_lobs`.
  void add_chunk(const plog::LobChunk& chunk);
  void drop_lobs(const plog::TransactionId& transaction) { lobs_.drop(transaction); }

  virtual bool catch_up() { return false; }

  // Loads. All commits before a load's beginning or end are in the target when it is given.

  /// The stream has had all commits up to `reached`.
  void begin_load(const plog::LoadBegin& begin, oracle::Scn reached);
  /// Creates or checks the load's table, if that is still to do.
  void bind_load(u64 load);
  void add_rows(u64 load, u64 first, const Chunk& rows);
  void end_load(const plog::LoadEnd& end);
  /// Whether a commit at this SCN needs `sift`. The reader may ask while a job runs.
  bool must_sift(oracle::Scn commit) const { return loads_.concerns(commit); }
  /// Sets aside what must wait for a load, and returns those of `commit.changes` that apply now, until the
  /// next call. The reader may call it while a job runs, unless the commit is streamed or has LOBs.
  plog::Changes sift(const plog::Commit& commit, const Catalog& catalog, bool has_lobs);

 protected:
  using Transactions = std::span<const Transaction>;

  static constexpr Duration first_retry{100};
  static constexpr Duration longest_retry{10'000};

  /// What a schema change comes to, given the loads.
  struct DdlOnLoads {
    std::vector<plog::Ddl::Step> steps;   ///< Those that the target needs.
    std::vector<plog::TableId> to_empty;  ///< Their void rows must not stand in the way.
    std::vector<LoadState> dropped;
    std::vector<LoadState> to_reload;  ///< They wait for a load if the operator lets the change through.
  };

  /// `progress` and `loads` are as the target has them.
  Recipient(const Options& options, Control& control, std::stop_token stop, Progress progress,
            const std::vector<LoadState>& loads);

  /// Makes a waiting version live.
  virtual void bind(plog::TableId id, Catalog::Misfit misfit) = 0;
  /// Durably, and in a transaction of its own.
  virtual void store_progress() = 0;
  /// In a transaction of its own.
  virtual void store_phase(const LoadState& state) = 0;
  /// Writes `rows`, or so many changes that were set aside. False when the operator skips the load instead.
  virtual bool write_load(const LoadState& before, const LoadState& after, const Chunk& rows,
                          u64 set_aside) = 0;
  // These two are for one that `can_attempt`.
  virtual void attempt_piece(const plog::TransactionId& /*transaction*/, u64 /*first*/,
                             const Chunk& /*piece*/) {}
  virtual void abandon(const plog::TransactionId& /*transaction*/) {}

  /// What to store with the commit at this position.
  Progress progress_at(const plog::Position& position);
  /// The target has committed these transactions.
  void advance(Transactions some, const Totals& added, u64 conflicts);
  /// The target has committed this state.
  void adopt(const LoadState& state);
  void publish(const LoadState& state);
  /// Whether some of its streamed changes do not apply if it commits now, at this SCN.
  bool is_diverted(const plog::TransactionId& transaction, oracle::Scn commit) const;
  DdlOnLoads weigh(const plog::Ddl& ddl) const;

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): the two halves of one engine share them
  const Options& options_;
  Control& control_;
  std::stop_token stop_;
  Progress progress_;
  std::string tables_;  ///< The marks of those that are live.
  std::shared_ptr<Catalog> catalog_;
  plog::Spool spool_;
  Lobs lobs_;
  Counter counter_;
  Loads loads_;
  std::set<u64> skipped_loads_;  ///< They count as running until they end.
  bool has_unflushed_load_ = false;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  struct Streamed {
    u64 first_file = 0;
    std::set<plog::TableId> tables;
  };

  void update_restart_point();
  void spool(const std::function<void()>& write);
  /// For the first file that is read.
  void check_loads();
  void enter_phase(const LoadState& state);
  /// Returns whether the transaction may be attempted.
  bool note_piece(const plog::TransactionId& transaction, plog::Changes changes);

  Progress durable_;
  plog::RestartPoint file_;  ///< The one being read.
  /// The first file read, if that was past the restart point, and an open transaction may have begun before
  /// it.
  std::optional<u64> late_start_;
  std::set<plog::TableId> passed_over_;  ///< Versions of which the stream has changes that are not applied.
  oracle::Scn start_scn_{};              ///< Of the stream being read.
  std::map<plog::TransactionId, Streamed> streamed_;
  Buffer sifted_;
};

}  // namespace redorep::apply
