// The messages of Debezium's Oracle connector, as Kafka Connect's JsonConverter writes them.
#include <algorithm>
#include <chrono>

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"
#include "plog/json_text.hpp"
#include "roles/apply/events/format.hpp"
#include "roles/apply/events/moved_keys.hpp"
#include "roles/apply/events/topic.hpp"

namespace redorep::apply::events {
namespace {

namespace json = plog::json;
using plog::Cell;

[[noreturn]] void refuse(const std::string& why) {
  throw Refusal(Refusal::Cause::database, why);
}

/// A number in quotes, as Debezium gives an SCN.
void put_scn(Buffer& out, Bytes member, oracle::Scn scn) {
  out.append(member);
  const std::size_t quote = out.size();
  out.push_back(':');  // No comma comes after it.
  json::put(out, scn);
  out.data()[quote] = '"';
  out.push_back('"');
}

void overlay(Image& image, Bytes cells) {
  plog::ImageReader reader(cells, image.size());
  for (Cell cell; reader.next(cell);) image[cell.column] = cell;
}

class Debezium final : public Format {
 public:
  explicit Debezium(Context context)
      : context_(std::move(context)), url_(context_.url), moved_(context_.scratch / "keys") {
    source_.append(R"("source":{"version":"redorep","connector":"oracle")");
    json::members(source_, "name", url_.prefix, "db", url_.prefix);
    constant_size_ = source_.size();
  }

  std::string name_of(const schema::Table& table) const override {
    return Topic(url_, context_.settings, table).name;
  }

  void begin(const plog::Commit& commit, Origin origin) override {
    moved_.clear();
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    now_ = static_cast<u64>(std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
    scn_ = commit.position.scn;
    origin_ = origin;
    source_.resize(constant_size_);
    json::members(source_, "ts_ms", commit.unix_time != 0 ? commit.unix_time * 1000 : now_);
    source_.append(origin == Origin::load ? R"(,"snapshot":"true")" : R"(,"snapshot":"false")");
    if (origin != Origin::commit)
      return source_.append(R"(,"txId":null,"commit_scn":null,"redo_thread":null,"user_name":null)");
    json::members(source_, "txId", commit.transaction.xid);
    put_scn(source_, R"(,"commit_scn":)", scn_);
    json::members(source_, "redo_thread", commit.position.thread, "user_name",
                  commit.user.empty() ? std::nullopt : std::optional(commit.user));
  }

  void write(const plog::Change& change) override {
    const Topic& topic = topic_of(change.table);
    before_.assign(topic.columns.size(), std::nullopt);
    overlay(before_, change.before);
    after_ = before_;
    overlay(after_, change.after);
    const bool is_insert = change.operation == plog::Operation::insert;
    put_key(key_, topic, is_insert ? after_ : before_);
    if (is_insert)
      return send(topic, change, origin_ == Origin::load ? 'r' : 'c', nullptr, &after_, {.key = key_.view()});
    if (change.operation == plog::Operation::remove) return remove(topic, change, {.key = key_.view()});
    if (std::ranges::all_of(topic.source.key, [&](u16 i) { return before_[i]->bytes == after_[i]->bytes; }))
      return send(topic, change, 'u', &before_, &after_, {.key = key_.view()});

    put_key(new_key_, topic, after_);
    remove(topic, change,
           {.key = key_.view(), .header_name = "__debezium.newkey", .header_value = new_key_.view()});
    moved_.arrive(topic.name, new_key_.view(), change.row);
    // The columns that it lacks are those of the row with the old key.
    const bool is_whole = std::ranges::all_of(after_, [](const auto& cell) { return cell.has_value(); });
    send(topic, change, 'c', is_whole ? nullptr : &before_, &after_,
         {.key = new_key_.view(), .header_name = "__debezium.oldkey", .header_value = key_.view()});
  }

  void truncate(plog::TableId table) override {
    send(topic_of(table), {.scn = scn_, .row = {.slot = oracle::stand_in_mark}}, 't', nullptr, nullptr, {});
  }

  void alter(Bytes statement, std::span<const plog::Ddl::Step> steps) override {
    const plog::Ddl::Step& first = steps.front();
    const plog::Ddl::Step& last = steps.back();
    const Topic* before = first.old_table ? &topic_of(*first.old_table) : nullptr;
    const Topic* after =
        last.new_table && last.action != plog::Ddl::Action::drop_table ? &topic_of(*last.new_table) : nullptr;
    if (before == nullptr && after == nullptr) return;
    if (before == nullptr && first.action != plog::Ddl::Action::create_table) before = after;
    open(key_, [&] { key_.append(alteration_key_schema()); });
    json::members(key_, "databaseName", url_.prefix);
    close(key_);
    open(value_, [&] { value_.append(alteration_schema()); });
    put_source(after != nullptr ? *after : *before, {.scn = scn_, .row = {.slot = oracle::stand_in_mark}});
    append_alteration(value_, url_, statement, before, after, steps);
    finish({.topic = &url_.prefix, .key = key_.view()});
    // Versions that have ended must not pile up.
    if (first.old_table) topics_.erase(*first.old_table);
  }

 private:
  const Topic& topic_of(plog::TableId id) {
    if (const auto found = topics_.find(id); found != topics_.end()) return found->second;
    return topics_.try_emplace(id, url_, context_.settings, context_.catalog.version(id).table).first->second;
  }

  /// Begins a key or a value, up to the brace of its payload.
  void open(Buffer& out, const auto& put_schema) const {
    out.clear();
    if (url_.schemas) {
      out.append(R"({"schema":)");
      put_schema();
      out.append(R"(,"payload":)");
    }
    out.push_back('{');
  }

  void close(Buffer& out) const { out.append(url_.schemas ? "}}" : "}"); }

  void put_key(Buffer& out, const Topic& topic, const Image& image) {
    if (topic.source.key.empty()) return out.clear();
    open(out, [&] { out.append(topic.key_schema); });
    for (const u16 column : topic.source.key) {
      if (!image[column]) refuse("its key is not in the redo; turn on supplemental logging");
      put_cell(out, topic.columns[column], *image[column]);
    }
    out.resize(out.size() - 1);
    close(out);
  }

  /// With a comma after it.
  void put_cell(Buffer& out, const Topic::Column& column, const Cell& cell) try {
    out.append_short(column.opening);
    if (cell.kind == Cell::Kind::null) return out.append("null,");
    column.type.append(out, cell.kind == Cell::Kind::lob ? read_lob(column, cell, out.size()) : cell.bytes,
                       scratch_);
    out.push_back(',');
  } catch (const Error& error) {
    if (error.status() != Status::target && error.status() != Status::bad_redo) throw;
    refuse(fmt::format("column {}: {}", printable(column.name), error.what()));
  }

  Bytes read_lob(const Topic::Column& column, const Cell& cell, std::size_t size_so_far) {
    const auto value = plog::LobReference::of(cell);
    require_room(size_so_far + column.type.least_size(value.length));
    lob_.clear();
    if (value.length != 0) context_.lobs.read(value, [&](Bytes piece) { lob_.append(piece); });
    return lob_.view();
  }

  void require_room(u64 size) const {
    if (size <= url_.largest_message) return;
    refuse(
        fmt::format("its message would be over the limit of {} bytes; raise the target's max_message, or "
                    "exclude the column",
                    url_.largest_message));
  }

  void put_image(const Topic& topic, Bytes member, const Image* image) {
    value_.append(member);
    if (image == nullptr) return value_.append("null,");
    value_.push_back('{');
    for (std::size_t i = 0; i < image->size(); ++i) {
      const Topic::Column& column = topic.columns[i];
      if (const std::optional<Cell>& cell = (*image)[i]) {
        put_cell(value_, column, *cell);
      } else if (const Bytes placeholder = column.type.placeholder(); !placeholder.empty()) {
        for (const Bytes part : {Bytes(column.opening), placeholder, Bytes(",")}) value_.append(part);
      }
    }
    if (value_.view().back() == ',') value_.resize(value_.size() - 1);
    value_.append("},");
  }

  void put_source(const Topic& topic, const plog::Change& change) {
    value_.append(source_.view());
    value_.append(topic.source_members);
    put_scn(value_, R"(,"scn":)", change.scn);
    if (!oracle::is_physical(change.row)) return value_.append(R"(,"row_id":null})");
    value_.append(R"(,"row_id":")");
    oracle::append_rowid(value_, change.row);
    value_.append(R"("})");
  }

  void send(const Topic& topic, const plog::Change& change, char operation, const Image* before,
            const Image* after, Message message) {
    open(value_, [&] { topic.append_schema(value_, before, after); });
    put_image(topic, R"("before":)", before);
    put_image(topic, R"("after":)", after);
    put_source(topic, change);
    value_.append(R"(,"op":")");
    value_.push_back(operation);
    value_.push_back('"');
    message.topic = &topic.name;
    finish(message);
  }

  void finish(Message message) {
    json::members(value_, "ts_ms", now_);
    close(value_);
    message.value = value_.view();
    require_room(message.key.size() + message.value.size() + message.header_value.size());
    context_.sink.send(message);
  }

  void remove(const Topic& topic, const plog::Change& change, const Message& message) {
    if (!moved_.leave(topic.name, message.key, change.row)) return;
    send(topic, change, 'd', &before_, nullptr, message);
    if (url_.tombstones && !message.key.empty())
      context_.sink.send({.topic = &topic.name, .key = message.key});
  }

  Context context_;
  const Url& url_;
  MovedKeys moved_;
  std::unordered_map<plog::TableId, Topic> topics_;

  Origin origin_{};
  oracle::Scn scn_{};
  u64 now_ = 0;
  Buffer source_;  ///< The start of the `source` member, which is the same for a whole transaction.
  std::size_t constant_size_ = 0;

  Image before_;
  Image after_;
  Buffer key_;
  Buffer new_key_;
  Buffer value_;
  Buffer lob_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Format> debezium_format(const Format::Context& context) {
  return std::make_unique<Debezium>(context);
}

}  // namespace redorep::apply::events
