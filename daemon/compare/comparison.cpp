// One table against its source. APPLY stores its position with the data, so a snapshot of the target names
// the SCN as of which the source must be the same.
//
// Commits can share an SCN, and the target may have only some of those at its position. A row that differs
// there is looked at again at a later position, and is reported only if it matches neither that SCN nor the
// one before. No two commits of one SCN change the same row.
//
// A repair never writes what the comparison saw, which may be old by then. It locks the rows and then APPLY's
// position, as APPLY does, and reads the rows again as of that position. So it leaves them just as the next
// replicated change expects them.
//
// The source is read in the order of its key, so that a chunk meets few pages of the target's index. Nothing
// rests on that order. Rejected: merging two sorted streams. It needs one order on both sides, which no index
// gives, and a way back from each target's values to Oracle's.
#include "daemon/compare/comparison.hpp"

#include <numeric>

#include "common/odbc/oracle_errors.hpp"
#include "daemon/compare/stage.hpp"
#include "roles/apply/ledger.hpp"
#include "roles/apply/mapping.hpp"
#include "roles/apply/targets/comparison.hpp"

namespace redorep::daemon::compare {
namespace {

using namespace std::chrono_literals;
using Batch = Suspects::Batch;
using apply::Refusal;

constexpr u64 batch_size = 250;
/// An idle APPLY stores how far it has come every ten seconds.
constexpr Duration patience = 12s;
constexpr Duration first_look = 1s;
constexpr Duration poll_interval = 50ms;
/// Less than PostgreSQL takes to see a deadlock, so that it is never APPLY that is rolled back.
constexpr Duration lock_wait = 600ms;

/// Where the target's table stands.
struct Moment {
  oracle::Scn scn{};
  bool is_exact = false;  ///< It has every commit of that SCN.
  bool operator==(const Moment&) const = default;
};

class ForeignTarget : public Error {
  using Error::Error;
};

/// The undo is gone, or the table has been redefined since.
bool is_too_old(const Error& error) {
  const auto* failure = dynamic_cast<const odbc::Failure*>(&error);
  return failure != nullptr &&
         std::ranges::count(std::array{1555, 22924, 1466, 8103, 8181}, failure->code()) != 0;
}

void rethrow_if_fatal(const Error& error, const std::stop_token& stop) {
  if (stop.stop_requested()) throw apply::Stopped();
  const auto* failure = dynamic_cast<const odbc::Failure*>(&error);
  if ((failure != nullptr && odbc::is_outage(*failure)) || error.status() == Status::interrupted ||
      dynamic_cast<const apply::TargetLost*>(&error) != nullptr ||
      dynamic_cast<const ForeignTarget*>(&error) != nullptr)
    throw;
}

class Comparison {
 public:
  Comparison(const Request& request, const SourceTable& source, Verdict& verdict)
      : request_(request),
        source_(source),
        verdict_(verdict),
        connection_(apply::connect(request.apply.target, source.stop)),
        ledger_(request.replication, request.apply.name) {}

  void run() {
    bind();
    scan();
    if (found_ != 0 && !(moment_.is_exact && dialect().copies_from_snapshot)) confirm();
    each_batch(Batch::Only::all, [&](const Batch& batch) {
      for (const Difference& difference : suspects_->describe(batch)) {
        verdict_.differing.at(static_cast<std::size_t>(difference.kind)) += difference.rows;
        request_.on_difference(difference);
      }
    });
    verdict_.was_compared = true;
    if (!request_.repairs) return;
    // An extra row may hold a unique value that another needs.
    for (const auto only : {Batch::Only::extra, Batch::Only::others})
      each_batch(only, [&](const Batch& batch) { repair(batch); });
  }

  /// Whether APPLY has gone past the last moment that was read, within the time.
  bool await_move(Duration limit) {
    connection_->rollback();
    for (const auto end = Clock::now() + limit; read_moment() == moment_;) {
      if (Clock::now() >= end) return false;
      pause();
    }
    return true;
  }

 private:
  const apply::ComparisonDialect& dialect() const { return *connection_->dialect().comparison; }

  void pause() const {
    if (!sleep_for(poll_interval, source_.stop)) throw apply::Stopped();
  }

  void bind() {
    const apply::Dialect& target = connection_->dialect();
    if (target.comparison == nullptr) throw ForeignTarget(Status::usage, wrong_kind_of_target);
    if (!ledger_.exists(*connection_)) {
      throw ForeignTarget(Status::target,
                          fmt::format("{} has never run on this target", request_.apply.name));
    }
    if (!source_.layout.refusal.empty()) throw Error(Status::source, source_.layout.refusal);
    moment_ = read_moment();
    apply::Table named = named_table(request_.apply, target, {source_.layout.id, source_.layout.published()});
    std::optional<apply::Layout> layout = layout_of(*connection_, named.name);
    if (!layout) fail(Status::target, "the target has no table {}", named.sql_name);
    table_ = bound_table(target, std::move(named), std::move(*layout), false);
    if (!table_->source.key.empty() && !table_->unique_key)
      fail(Status::target, "{} has no immediate unique index on its key; create one", table_->sql_name);
    if (!dialect().setup.empty()) connection_->execute(std::string(dialect().setup));
    stage_.emplace(*connection_, *table_, source_);
    suspects_.emplace(*connection_, *table_);
  }

  Moment read_moment() {
    const apply::Progress progress = ledger_.read(*connection_);
    if (progress.database != request_.database) {
      throw ForeignTarget(Status::target,
                          fmt::format("the target follows database {}, but the source is database {}",
                                      progress.database.value_or(0), request_.database));
    }
    oracle::Scn whole =
        std::max(progress.start, oracle::Scn{std::max<u64>(number(progress.open_scn), 1) - 1});
    for (const apply::LoadState& load : ledger_.loads()) {
      if (load.object != source_.layout.decoded.object) continue;
      if (load.phase == apply::LoadPhase::waiting || load.phase == apply::LoadPhase::loading)
        fail(Status::target, "its load is not complete; `redorep status` shows how far it is");
      whole = std::max(whole, load.scn);
    }
    if (!progress.position || whole >= progress.position->scn) return {whole, true};
    // The commit that APPLY holds at is the next one.
    const std::optional<plog::Position>& held = ledger_.held();
    return {progress.position->scn, held && !apply::is_of_load(*held) && held->scn > progress.position->scn};
  }

  void take_snapshot() {
    connection_->execute(fmt::format(fmt::runtime(dialect().snapshot), table_->sql_name));
    moment_ = read_moment();
  }

  /// Without a snapshot, every row that APPLY changes meanwhile is a suspect too.
  void scan() {
    const bool in_snapshot = dialect().copies_from_snapshot;
    if (in_snapshot) take_snapshot();
    verdict_.scn = moment_.scn;
    verdict_.target_rows =
        std::stoull(connection_->query("SELECT count(*) FROM " + table_->sql_name).at(0).at(0).value());
    verdict_.source_rows = stage_->fill(moment_.scn, {.is_sorted = true}, [&](u64 rows) {
      if (suspects_->check_chunk()) stage_->clear();
      request_.on_progress(rows, verdict_.target_rows);
    });
    found_ = suspects_->finish(in_snapshot && verdict_.source_rows == verdict_.target_rows);
    connection_->commit();
  }

  void each_batch(Batch::Only only, const std::function<void(const Batch&)>& action) const {
    for (u64 first = 1; first <= found_; first += batch_size)
      action({first, std::min(first + batch_size - 1, found_), only});
  }

  /// How many suspects agree with the source as of the SCN.
  u64 look_again(oracle::Scn scn, bool dismisses) {
    u64 count = 0;
    each_batch(Batch::Only::all, [&](const Batch& batch) {
      const std::vector<apply::Row> keys = suspects_->keys(batch);
      if (keys.empty()) return;
      stage_->clear();
      stage_->fill(scn, source_.rows_like(table_->layout, suspects_->shown(), keys));
      const std::vector<std::string> agreeing = suspects_->agreeing(batch);
      count += agreeing.size();
      if (dismisses) suspects_->dismiss(agreeing);
    });
    return count;
  }

  void confirm() {
    const auto end = Clock::now() + patience;
    if (!moment_.is_exact) await_move(first_look);
    for (;;) {
      const bool is_last = Clock::now() >= end;
      take_snapshot();
      look_again(moment_.scn, true);
      verdict_.unsettled = moment_.is_exact ? 0 : look_again(oracle::Scn{number(moment_.scn) - 1}, is_last);
      connection_->commit();
      if (verdict_.unsettled == 0 || is_last) return;
      await_move(std::chrono::ceil<Duration>(end - Clock::now()));
    }
  }

  void repair_once(const Batch& batch, const mine::RowRange& range) {
    connection_->begin(connection_->dialect().single_writer ? patience : lock_wait, true);
    suspects_->lock(batch);
    ledger_.lock_position(*connection_);
    const Moment moment = read_moment();
    if (!moment.is_exact && source_.changed_at(moment.scn, range))
      throw Refusal(Refusal::Cause::lock, "APPLY may be in the middle of the SCN that last changed it");
    stage_->clear();
    stage_->fill(moment.scn, range);
    suspects_->mend(batch);
    connection_->commit();
  }

  void repair(const Batch& batch) {
    const std::vector<apply::Row> keys = suspects_->keys(batch);
    if (keys.empty()) return;
    for (;;) {
      // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): it is read after the handler
      const auto began = Clock::now();
      try {
        repair_once(batch, source_.rows_like(table_->layout, suspects_->shown(), keys));
        for (const Difference& mended : suspects_->describe(batch)) verdict_.repaired += mended.rows;
        waited_ = {};
        return;
      } catch (const Refusal& refusal) {
        connection_->rollback();
        if (keys.size() > 1) break;
        if (refusal.cause != Refusal::Cause::lock || waited_ >= patience) {
          verdict_.fault = refusal.what();
          return;
        }
      }
      pause();
      waited_ += Clock::now() - began;
    }
    const u64 middle = std::midpoint(batch.first, batch.last);
    repair({batch.first, middle, batch.only});
    repair({middle + 1, batch.last, batch.only});
  }

  const Request& request_;
  const SourceTable& source_;
  Verdict& verdict_;
  /// Its end drops the temporary tables.
  std::unique_ptr<apply::Connection> connection_;
  apply::Ledger ledger_;
  std::shared_ptr<const apply::Table> table_;
  std::optional<Stage> stage_;
  std::optional<Suspects> suspects_;
  Moment moment_;
  u64 found_ = 0;
  Clock::duration waited_{};  ///< For locks, since a repair last succeeded.
};

}  // namespace

u64 Verdict::differences() const {
  return std::reduce(differing.begin(), differing.end());
}

Verdict compare_table(const Request& request, const SourceTable& source) {
  for (bool is_first = true;; is_first = false) {
    Verdict verdict;
    Comparison comparison(request, source, verdict);
    try {
      comparison.run();
    } catch (const Error& error) {
      rethrow_if_fatal(error, source.stop);
      verdict.fault = error.what();
      if (!is_too_old(error)) return verdict;
      if (is_first && !verdict.was_compared && comparison.await_move(patience)) continue;
      verdict.fault += ". The source cannot show the table as of the target's position; let APPLY catch up";
    }
    return verdict;
  }
}

}  // namespace redorep::daemon::compare
