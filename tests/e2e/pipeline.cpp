#include "tests/e2e/pipeline.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "tests/support/odbc.hpp"
#include "tests/support/postgres.hpp"

namespace redorep::test {

Pipeline::Pipeline(Engine engine, const std::string& mine, const std::string& apply)
    : source(set.path(), {.log_bytes = 16 << 20, .online = synth::OnlineOptions{}}),
      options{.set = set.path(), .redo = live_redo(set.path()), .mine = mine},
      replication(options),
      url(engine == Engine::sqlite ? replication.default_target() : fresh_target(engine, {})),
      target(url),
      ticks_(create_table("TICKS")) {
  options.applies["APPLY"] = target_setting(url) + apply;
  replication.configure(options);
}

Pipeline::~Pipeline() {
  programs_.clear();
  if (!target.is_postgres()) return;
  try {
    // Its hundreds of files are removed far faster before the kernel has written them out.
    Target(PostgresCluster::shared().url("postgres")).query("DROP DATABASE " + database_name() + " (FORCE)");
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

std::string Pipeline::database_name() const {
  const std::string plain = without_odbc(url);
  return plain.substr(plain.rfind('/') + 1);
}

synth::TableId Pipeline::create_table(const std::string& name) {
  return source.create_table(
      {.name = name, .columns = {{"ID", "NUMBER(12)"}, {"NOTE", "VARCHAR2(100)"}}, .key = {"ID"}});
}

void Pipeline::start(const std::string& name, const std::vector<std::string>& environment) {
  if (ticker_ == nullptr) ticker_ = &source.open_session();
  std::unique_ptr<Program>& program = programs_[name];
  if (program) earlier_logs_ += program->log();
  program = replication.start({name}, environment);
}

void Pipeline::start() {
  start("MINE");
  for (const auto& apply : options.applies) start(apply.first);
}

Outcome Pipeline::end(const std::string& name, int signal) {
  return program(name).end_with(signal);
}

std::string Pipeline::status(const std::string& name, const std::string& member) const {
  return replication.status(name, member);
}

void Pipeline::await(const std::string& what, const std::function<bool()>& condition, Duration limit) {
  if (eventually(condition, limit)) return;
  fail(Status::system, "waited in vain for {}\n{}{}", what, replication.command({"status", "--json"}).out,
       logs());
}

void Pipeline::await_status(const std::string& name, const std::string& member, const std::string& value) {
  await(fmt::format("{} to show {} {}", name, member, value), [&] { return status(name, member) == value; });
}

bool Pipeline::has_reached(const std::string& name, u64 scn) const {
  const std::string reached = status(name, "scn");
  return !reached.empty() && reached != "null" && parse_number(reached) >= scn;
}

void Pipeline::await_commit(u64 scn, const std::string& name, Duration limit) {
  await(fmt::format("{} to reach SCN {}", name, scn), [&] { return has_reached(name, scn); }, limit);
}

u64 Pipeline::await_mined() {
  // MINE shows the SCN at which the last log write begins.
  source.flush();
  source.advance_scn(2);
  const u64 before = source.scn() - 1;
  ticker_->insert(ticks_, {std::to_string(++tick_count_)});
  const u64 scn = ticker_->commit();
  await_commit(before, "MINE");
  return scn;
}

void Pipeline::await_applied(const std::string& name) {
  await_commit(await_mined(), name);
}

std::string Pipeline::differences() {
  await_applied();
  source.write_expected();
  return target.differences_from(set.path());
}

std::string Pipeline::logs() const {
  std::string text = earlier_logs_;
  for (const auto& [name, program] : programs_) text += program->log();
  return text;
}

std::string live_redo(const Path& set) {
  return fmt::format("archive: '{}', online: '{}'", (set / "redo").string(), (set / "online").string());
}

std::string json_at(const std::string& json, const std::string& pointer) {
  const boost::json::value value = boost::json::parse(json).at_pointer(pointer);
  return value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
}

}  // namespace redorep::test
