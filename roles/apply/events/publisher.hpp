#pragma once

#include "roles/apply/events/format.hpp"
#include "roles/apply/events/state.hpp"
#include "roles/apply/recipient.hpp"

namespace redorep::apply::events {

/// For a URL that `is_target`. It is not claimed yet.
std::unique_ptr<Sink> open_sink(const Url& url, const std::string& process, const std::stop_token& stop);

/// Everything that is done to a target that takes events. Each batch is one transaction of the sink.
class Publisher final : public Recipient {
 public:
  /// Claims the sink.
  Publisher(const Options& options, Control& control, const std::stop_token& stop, Url url,
            std::unique_ptr<Sink> sink);

  /// Nothing is sent while a commit drains the sink, so a backlog goes faster with few of them.
  u32 batch_growth() const override { return 3; }

  void apply(const Batch& batch) override;
  void apply(const plog::Ddl& ddl) override;

 private:
  Publisher(const Options& options, Control& control, const std::stop_token& stop, Url& url,
            std::unique_ptr<Sink>& sink, Stored stored);

  void bind(plog::TableId id, Catalog::Misfit misfit) override;
  void store_progress() override { commit(progress_, {}, {}); }
  void store_phase(const LoadState& state) override { commit(progress_, {}, {&state, 1}); }
  bool write_load(const LoadState& before, const LoadState& after, const Chunk& rows, u64 set_aside) override;

  void begin(const plog::Commit& commit, Origin origin, u64 changes_before = 0);
  void write(const Batch& batch, const Transaction& transaction);
  void write(const plog::Change& change);
  void write_spooled(const plog::Spool& spool, u64 count, bool sifts);
  /// Returns whether the operator lets a `reload_table` through.
  bool write_steps(const plog::Ddl& ddl, std::span<const plog::Ddl::Step> steps);
  /// Runs `send` until it passes, holding at what cannot be written. False when the operator skips it
  /// instead.
  bool persist(const plog::Commit& commit, const std::function<void()>& send);
  /// Aborts the sink's transaction, and forgets what was discarded in it.
  void abort();
  void commit(const Batch& batch, Transactions some, bool skipped, std::span<const LoadState> loads = {});
  void commit(const Progress& progress, const Totals& added, std::span<const LoadState> loads);

  Url url_;
  std::unique_ptr<Sink> sink_;
  Stored stored_;
  std::unique_ptr<Format> format_;

  plog::Commit commit_;  ///< Being written.
  Conflict at_;          ///< The schema change being written, if any.
  u64 change_number_ = 0;
  std::optional<plog::Change> change_;
  bool has_held_ = false;  ///< At `commit_`, so the operator may have discarded changes.
  Totals dropped_;         ///< By the operator, in the sink's transaction.
};

}  // namespace redorep::apply::events
