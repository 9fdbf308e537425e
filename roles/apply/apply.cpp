#include "roles/apply/apply.hpp"

#include "roles/apply/applier.hpp"
#include "roles/apply/audit.hpp"
#include "roles/apply/events/publisher.hpp"
#include "roles/apply/reader.hpp"

namespace redorep::apply {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_reconnect = 100ms;
constexpr Duration longest_reconnect = 5s;

/// Whether another try may succeed without the operator.
bool may_pass(const Error& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  return refusal != nullptr ? refusal->cause == Refusal::Cause::lock
                            : dynamic_cast<const TargetLost*>(&error) != nullptr;
}

events::Url events_url(const Options& options) {
  return events::parse_url(options.settings.target, options.replication);
}

std::unique_ptr<Recipient> recipient_for(const Options& options, Ledger& ledger, Control& control,
                                         const std::stop_token& stop) {
  if (!events::is_target(options.settings.target))
    return std::make_unique<Applier>(options, ledger, control, stop);
  const events::Url url = events_url(options);
  return std::make_unique<events::Publisher>(options, control, stop, url,
                                             open_sink(url, options.settings.name, stop));
}

/// Leaves the last source that it opened in `source`.
void apply_all(const Options& options, Control& control, const SourceOpener& open_source,
               std::shared_ptr<plog::FrameSource>& source, const std::stop_token& stop) {
  Ledger ledger(options.replication, options.settings.name);
  for (Backoff backoff(first_reconnect, longest_reconnect);;) {
    const u64 applied = control.status().transactions;
    try {
      const std::unique_ptr<Recipient> applier = recipient_for(options, ledger, control, stop);
      source = with_audit(open_source(applier->progress().restart), options.settings.audit,
                          options.directory / "audit");
      return Reader(*source, *applier, control, stop).run();
    } catch (const Error& error) {
      if (!options.waits || !may_pass(error)) throw;
      source.reset();
      control.update([&](ApplyStatus& status) {
        if (status.transactions != applied) backoff.reset();
        if (status.waiting_for != error.what()) log::warning("waiting for the target: {}", error.what());
        status.state = State::reconnecting;
        status.waiting_for = error.what();
      });
    }
    if (!backoff.pause(stop)) throw Stopped();
  }
}

std::vector<Conflict> read_conflicts(const Options& options, u64 last_id, std::size_t limit) {
  if (events::is_target(options.settings.target)) return {};
  return Ledger(options.replication, options.settings.name)
      .conflicts(*connect(options.settings.target, {}), last_id, limit);
}

}  // namespace

void check_settings(const config::ApplySettings& settings) {
  if (!events::is_target(settings.target)) return check_target(settings.target);
  check_properties(events::parse_url(settings.target, ""));
  if (!settings.conflicts.empty() || !settings.audit.empty())
    fail(Status::usage, "`conflicts` and `audit` are for database targets; remove them from {}",
         settings.name);
}

Apply::Apply(Options options) : options_(std::move(options)), control_(std::make_unique<Control>()) {
  check_settings(options_.settings);
}

Apply::~Apply() = default;

bool Apply::run(const SourceOpener& open_source, const std::stop_token& stop) {
  std::shared_ptr<plog::FrameSource> source;
  const auto finish = [&](const Error* failure) {
    control_->update([](ApplyStatus& status) {
      status.state = State::stopped;
      status.waiting_for.clear();
    });
    if (source) source->close(failure);
  };
  try {
    apply_all(options_, *control_, open_source, source, stop);
  } catch (const Stopped& stopped) {
    finish(&stopped);
    return false;
  } catch (const std::exception& exception) {
    const Error failure(status_of(exception), exception.what());
    finish(&failure);
    throw;
  }
  finish(nullptr);
  return true;
}

ApplyStatus Apply::status() const {
  return control_->status();
}

Totals Apply::totals() const {
  return control_->totals();
}

void Apply::read_totals() {
  if (events::is_target(options_.settings.target)) {
    const events::Stored stored =
        events::stored_in(open_sink(events_url(options_), options_.settings.name, {})->stored_state());
    control_->set_totals(stored.totals);
    return control_->update([&](ApplyStatus& status) { status.position = stored.progress.position; });
  }
  Ledger ledger(options_.replication, options_.settings.name);
  const auto connection = connect(options_.settings.target, {});
  const std::optional<plog::Position> position = ledger.stored_position(*connection);
  if (!position) return;
  control_->set_totals(ledger.read_totals(*connection));
  control_->update([&](ApplyStatus& status) { status.position = position; });
}

plog::Pace& Apply::pace() const {
  return control_->pace();
}

void Apply::set_rules(std::vector<config::ConflictRule> rules) {
  control_->set_rules(std::move(rules));
}

std::vector<Conflict> Apply::conflicts(std::size_t limit) const {
  std::vector<Conflict> conflicts = read_conflicts(options_, ~u64{0}, limit);
  if (const std::optional<Conflict> unrecorded = conflict(0))
    conflicts.insert(conflicts.begin(), *unrecorded);
  conflicts.resize(std::min(conflicts.size(), limit));
  return conflicts;
}

std::optional<Conflict> Apply::conflict(u64 id) const {
  if (std::optional<Conflict> held = status().held; held && held->id == id) return held;
  if (id == 0) return std::nullopt;
  const std::vector<Conflict> found = read_conflicts(options_, id, 1);
  return !found.empty() && found[0].id == id ? std::optional(found[0]) : std::nullopt;
}

void Apply::resolve(u64 id, Resolution resolution) {
  control_->resolve(id, resolution);
}

void Apply::skip_transaction(std::string_view xid) {
  control_->skip(oracle::parse_xid(xid));
}

}  // namespace redorep::apply
