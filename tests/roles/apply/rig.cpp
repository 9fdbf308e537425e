#include "tests/roles/apply/rig.hpp"

#include <algorithm>

#include "common/base/checksum.hpp"
#include "common/synth/encoding.hpp"
#include "common/synth/lob_images.hpp"
#include "config/apply_rules.hpp"
#include "config/conflict_names.hpp"
#include "roles/apply/start.hpp"
#include "tests/support/odbc.hpp"
#include "tests/support/postgres.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {
namespace {

using namespace std::chrono_literals;
using plog::Operation;

constexpr std::string_view lob_mark = "(lob)";

plog::TransactionId transaction_id(u32 number) {
  return {0, {1, 1, number}};
}

oracle::ColumnType type_of(const synth::ColumnType& type) {
  oracle::ColumnType result{.code = oracle::TypeCode{static_cast<u16>(type.kind)}, .length = type.length};
  if (type.precision != -1) result.precision = type.precision;
  if (type.scale != -1) result.scale = type.scale;
  if (type.is_text())
    result.charset = type.national ? oracle::CharsetId::al16utf16 : oracle::CharsetId::al32utf8;
  if (type.kind == synth::Kind::local_timestamp) result.time_zone = "+02:00";
  return result;
}

void put_image(Buffer& out, const Texts& values, const Texts& declarations) {
  plog::ImageWriter image(out);
  for (std::size_t column = 0; column < values.size(); ++column) {
    const std::string& text = values[column];
    if (text == absent) continue;
    text.starts_with(lob_mark) ? image.put_lob(column, text.substr(lob_mark.size()))
                               : image.put(column, stored_form(declarations[column], text));
  }
  image.finish();
}

/// With the schema `app`.
std::string prepared_target(Engine engine, const Path& directory) {
  if (engine != Engine::postgres && engine != Engine::odbc) {
    std::string url = fresh_target(engine, directory);
    if (engine != Engine::sqlite) Target(url).query("CREATE DATABASE app");
    return url;
  }
  // Far quicker than a new database.
  static const std::string url = PostgresCluster::shared().fresh_database();
  Target target(url);
  for (const auto& row :
       target.query("SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname !~ '^(pg_|information_)'")) {
    target.query(fmt::format("DROP SCHEMA {} CASCADE", *row[0]));
  }
  target.query("CREATE SCHEMA app");
  return url;
}

/// Gives whatever a function makes of the frame.
class FunctionSource : public plog::FrameSource {
 public:
  using Next = std::function<Result(plog::Frame&, Duration)>;
  explicit FunctionSource(Next next) : next_(std::move(next)) {}

  Result next(plog::Frame& frame, Duration wait) override { return next_(frame, wait); }

 private:
  Next next_;
};

class RecordingChannel : public plog::FrameSource {
 public:
  explicit RecordingChannel(std::vector<u64>& confirmed) : confirmed_(confirmed) {}

  Result next(plog::Frame& frame, Duration wait) override { return channel.next(frame, wait); }
  void confirm(const plog::RestartPoint& point) override { confirmed_.push_back(point.file); }
  void close(const Error* failure) override { channel.close(failure); }

  plog::Channel channel;

 private:
  std::vector<u64>& confirmed_;
};

std::string failure_of(const std::function<void()>& work) try {
  work();
  return "";
} catch (const Error& error) {
  return fmt::format("{}: {}", static_cast<int>(error.status()), error.what());
}

plog::Frame copy_of(const plog::Frame& frame) {
  return {frame.kind, Buffer(frame.payload.view())};
}

std::size_t start_of_file(const std::vector<plog::Frame>& frames, u64 file) {
  return std::ranges::find_if(frames,
                              [&](const plog::Frame& frame) {
                                return frame.kind == plog::FrameKind::file_start &&
                                       plog::decode<plog::FileStart>(frame).file >= file;
                              }) -
         frames.begin();
}

}  // namespace

std::string stored_form(const std::string& type, const std::string& text) {
  if (text.starts_with("0x")) return from_hex(text.substr(2));
  Buffer stored;
  synth::ColumnType scalar = synth::parse_type(type);
  if (scalar.kind == synth::Kind::clob) scalar.kind = synth::Kind::long_text;
  const auto encode = [&] {
    if (scalar.kind == synth::Kind::json) return synth::encode_oson(stored, text);
    if (scalar.kind == synth::Kind::vector) return synth::encode_vector(stored, text);
    return encode_value(stored, text, scalar, synth::Charset::al32utf8);
  };
  if (!text.empty() && !encode()) fail(Status::system, "{:.80} is no {}", text, type);
  return std::string(stored.view());
}

std::string lob_cell(u64 lob, u64 length) {
  Buffer cell(lob_mark);
  cell.put(lob);
  cell.put(length);
  return std::string(cell.view());
}

Edit insert(u32 row, Texts values) {
  return {Operation::insert, row, {}, std::move(values)};
}
Edit update(u32 row, Texts before, Texts after) {
  return {Operation::update, row, std::move(before), std::move(after)};
}
Edit remove(u32 row, Texts before) {
  return {Operation::remove, row, std::move(before), {}};
}

Script::Script() {
  frames.push_back(plog::encode(file));
}

void Script::table(const std::string& name, const Texts& columns, u16 key, const std::string& owner) {
  plog::TableVersion version{
      plog::TableId{static_cast<u32>(tables_.size())},
      {.owner = owner, .name = name, .object = oracle::ObjectId{static_cast<u32>(checksum(owner + name))}}};
  Texts& declarations = declarations_.emplace_back();
  for (const std::string& column : columns) {
    const std::string type = column.substr(column.find(' ') + 1);
    declarations.push_back(type.substr(0, type.find('!')));
    version.table.columns.push_back({column.substr(0, column.find(' ')),
                                     type_of(synth::parse_type(declarations.back())), !type.ends_with('!')});
  }
  for (u16 column = 0; column < key; ++column) version.table.key.push_back(column);
  frames.push_back(plog::encode(version));
  tables_.push_back(std::move(version));
}

plog::Changes Script::encode(const Edits& edits, oracle::Scn scn) {
  changes_.clear();
  for (const Edit& edit : edits) {
    put_change_header(
        changes_, edit.operation, plog::TableId{edit.table}, scn,
        {oracle::DataObjectId{edit.table + 1}, edit.row / 100, static_cast<u16>(edit.row % 100)});
    if (edit.operation != Operation::insert) put_image(changes_, edit.before, declarations_[edit.table]);
    if (edit.operation != Operation::remove) put_image(changes_, edit.after, declarations_[edit.table]);
  }
  return {static_cast<u32>(edits.size()), changes_.view()};
}

void Script::commit(const Edits& edits, u32 transaction) {
  position.scn = oracle::Scn{number(position.scn) + 1};
  if (transaction == 0) transaction = static_cast<u32>(number(position.scn)) + 1'000'000;
  plog::begin_commits(frames.emplace_back(), file.commits++);
  plog::add_commit(frames.back(), {.transaction = transaction_id(transaction),
                                   .position = position,
                                   .streamed = std::exchange(streamed_[transaction], 0),
                                   .changes = encode(edits)});
  file.last_commit = position;
}

void Script::ddl(const std::vector<plog::Ddl::Step>& steps, const Edits& edits) {
  position.scn = oracle::Scn{number(position.scn) + 1};
  const plog::Commit commit{.transaction = transaction_id(static_cast<u32>(number(position.scn)) + 1'000'000),
                            .position = position,
                            .changes = encode(edits)};
  frames.push_back(plog::encode(plog::Ddl{file.commits++, commit, "the 'statement'", steps}));
  file.last_commit = position;
  for (const plog::Ddl::Step& step : steps) {
    if (step.old_table && step.action != plog::Ddl::Action::truncate_table) retired_.insert(*step.old_table);
  }
}

void Script::piece(u32 transaction, const Edits& edits) {
  frames.push_back(
      plog::encode(plog::Piece{transaction_id(transaction), streamed_[transaction], encode(edits)}));
  streamed_[transaction] += edits.size();
}

std::string Script::lob(u32 transaction, Bytes content) {
  return send_lob(transaction_id(transaction), ++lobs_, content);
}

std::string Script::load_lob(u64 load, Bytes content) {
  return send_lob({}, u64{1} << 62 | load << 38 | ++lobs_, content);
}

std::string Script::send_lob(const plog::TransactionId& transaction, u64 lob, Bytes content) {
  constexpr std::size_t chunk_size = 99'999;
  for (std::size_t at = 0; at < content.size(); at += chunk_size)
    frames.push_back(plog::encode(plog::LobChunk{transaction, lob, at, content.substr(at, chunk_size)}));
  return lob_cell(lob, content.size());
}

u64 Script::begin_load(u32 table, u64 ahead) {
  loads_.push_back({table, oracle::Scn{number(position.scn) + ahead}});
  frames.push_back(plog::encode(plog::LoadBegin{loads_.size(), plog::TableId{table}, loads_.back().scn}));
  return loads_.size();
}

void Script::load_rows(u64 load, const Edits& rows) {
  Load& own = loads_.at(load - 1);
  Edits edits = rows;
  for (Edit& edit : edits) edit.table = own.table;
  frames.push_back(plog::encode(plog::LoadRows{load, own.rows, encode(edits, own.scn)}));
  own.rows += rows.size();
}

void Script::end_load(u64 load, bool complete) {
  frames.push_back(plog::encode(plog::LoadEnd{load, loads_.at(load - 1).rows, complete}));
}

void Script::announce(u32 table) {
  loads_.push_back({table, {}});
  frames.push_back(plog::encode(plog::LoadBegin{loads_.size(), plog::TableId{table}, {}}));
  end_load(loads_.size(), false);
}

void Script::cut_back(u32 transaction, u64 kept) {
  frames.push_back(plog::encode(plog::CutBack{transaction_id(transaction), kept}));
  streamed_[transaction] = kept;
}

void Script::rollback(u32 transaction) {
  frames.push_back(plog::encode(plog::Rollback{transaction_id(transaction)}));
  streamed_.erase(transaction);
}

void Script::checkpoint(u64 open_scn) {
  frames.push_back(plog::encode(plog::Checkpoint{.commits = file.commits,
                                                 .last_commit = file.last_commit,
                                                 .incarnation = position.incarnation,
                                                 .mined_scn = std::max(position.scn, oracle::Scn{open_scn}),
                                                 .open_scn = oracle::Scn{open_scn}}));
}

void Script::next_file() {
  ++file.file;
  frames.push_back(plog::encode(file));
  for (const plog::TableVersion& version : tables_) {
    if (!retired_.contains(version.id)) frames.push_back(plog::encode(version));
  }
}

Rig::Rig(Engine engine, const std::string& url)
    : options{.replication = "test",
              .settings = {.name = "APPLY",
                           .target = url.empty() ? prepared_target(engine, directory.path()) : url},
              .directory = directory.path()},
      target(options.settings.target) {
  if (engine == Engine::odbc) options.settings.target = through_odbc(options.settings.target);
  log::set_level(log::Level::error);
}

Rig::~Rig() {
  stop_.request_stop();
}

apply::SourceOpener Rig::opener(std::future<void>& feeder, std::size_t end) {
  return [this, &feeder, end](const std::optional<plog::RestartPoint>& point) {
    const auto source = std::make_shared<RecordingChannel>(confirmed);
    const std::size_t first =
        start_of_file(frames, std::max(oldest_file, point && point->stream == file.stream ? point->file : 0));
    feeder = std::async(std::launch::async, [this, source, first, end] {
      for (std::size_t i = first; i < std::min(end, frames.size()); ++i)
        source->channel.push(copy_of(frames[i]));
      source->channel.finish(crashes_ ? std::make_exception_ptr(Error(Status::network, "killed")) : nullptr);
    });
    return source;
  };
}

void Rig::run(std::size_t end) {
  options.waits = false;
  apply = std::make_unique<apply::Apply>(options);
  std::future<void> feeder;
  if (!apply->run(opener(feeder, end), {})) fail(Status::system, "APPLY stopped unasked");
}

std::string Rig::start_at(u64 scn, const std::string& table) {
  std::future<void> feeder;
  return failure_of([&] {
    apply::start_at(options, opener(feeder, frames.size()), oracle::Scn{scn},
                    table.empty() ? std::nullopt : std::optional(config::table_pattern(table)), {});
  });
}

void Rig::crash(std::size_t end) {
  crashes_ = true;
  try {
    run(end);
  } catch (const Error& error) {
    if (error.status() != Status::network) throw;
  }
  crashes_ = false;
}

std::string Rig::failure() {
  return failure_of([&] { run(); });
}

void Rig::start() {
  options.waits = true;
  apply = std::make_unique<apply::Apply>(options);
  stop_ = {};
  ended_ = false;
  feed();
  const auto open = [this](const std::optional<plog::RestartPoint>& point) {
    using Result = plog::FrameSource::Result;
    const std::lock_guard lock(mutex_);
    return std::make_shared<FunctionSource>([this, next = start_of_file(fed_, point ? point->file : 1)](
                                                plog::Frame& frame, Duration wait) mutable {
      std::unique_lock waiting(mutex_);
      if (!more_.wait_for(waiting, wait, [&] { return next < fed_.size() || ended_; })) return Result::idle;
      if (next == fed_.size()) return Result::end;
      frame = copy_of(fed_[next++]);
      return Result::frame;
    });
  };
  running_ = std::async(std::launch::async, [this, open] { return apply->run(open, stop_.get_token()); });
}

void Rig::feed() {
  const std::lock_guard lock(mutex_);
  while (fed_.size() < frames.size()) fed_.push_back(copy_of(frames[fed_.size()]));
  more_.notify_all();
}

bool Rig::finish() {
  feed();
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  more_.notify_all();
  return running_.get();
}

bool Rig::stop() {
  stop_.request_stop();
  return running_.get();
}

apply::ApplyStatus Rig::await(const std::function<bool(const apply::ApplyStatus&)>& condition) {
  for (const auto deadline = Clock::now() + 60s; !condition(apply->status());) {
    if (running_.wait_for(1ms) == std::future_status::ready)
      fail(Status::system, "APPLY ended with {}", running_.get());
    if (Clock::now() > deadline) fail(Status::system, "APPLY is stuck: {}", apply->status().waiting_for);
  }
  return apply->status();
}

apply::ApplyStatus Rig::settle() {
  feed();
  return await([&](const apply::ApplyStatus& status) { return status.position == position; });
}

apply::Conflict Rig::held() {
  feed();
  return *await([](const apply::ApplyStatus& status) { return status.held.has_value(); }).held;
}

std::string Rig::sql(const std::string& text) {
  std::string named;
  for (const char c : text) named += c != '@' ? std::string(1, c) : target.is_sqlite() ? "app_" : "app.";
  return target.text(named);
}

std::string Rig::rows(const std::string& table) {
  return sql(fmt::format("SELECT * FROM @{} ORDER BY 1, 2", table));
}

void Rig::handle(config::Handler handler, const std::string& column) {
  options.settings.conflicts = {{.handler = handler, .column = column}};
}

std::string Rig::conflicts() const {
  std::string text;
  for (const apply::Conflict& conflict : apply->conflicts(1000)) {
    text.insert(0, fmt::format("{} {}{}", conflict.kind ? name_of(*conflict.kind) : "-",
                               name_of(conflict.outcome), text.empty() ? "" : ";"));
  }
  return text;
}

}  // namespace redorep::test
