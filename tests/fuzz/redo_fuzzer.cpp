// Logs or bare records, through the decoder, to text.

#include <map>
#include <set>

#include "common/base/log.hpp"
#include "common/oracle/bad_value.hpp"
#include "common/redo/redo_stream.hpp"
#include "roles/mine/record_decoder.hpp"
#include "tests/fuzz/frames.hpp"
#include "tests/fuzz/mutator.hpp"

namespace redorep::fuzz {
namespace {

constexpr std::size_t record_header_size = 24;

config::Selection select(const mine::Dictionary& dictionary, bool filters) {
  config::Selection selection{.tables = {{"*.*", 2}}};
  dictionary.for_each_table([&](const mine::Dictionary::Table& table) {
    if (!filters || table.columns.empty() || table.columns[0].type.code != oracle::TypeCode::number) return;
    selection.filters.push_back({{fmt::format(R"("{}"."{}")", table.owner, table.name), 2},
                                 fmt::format(R"("{}" > 5)", table.columns[0].name)});
  });
  return selection;
}

struct Source {
  Source(const mine::Dictionary& dictionary, bool filters)
      : hint(dictionary.start), tables(dictionary, select(dictionary, filters)) {
    for (mine::TableLayout& layout : tables.layouts()) {
      layout.id = plog::TableId{next_id++};
      layout.is_published = layout.refusal.empty();
    }
  }

  redo::StartHint hint;
  mine::SelectedTables tables;
  u32 next_id = 0;
};

Source& source_of(const Input& input) {
  static const std::vector<Path> paths = [] {
    std::vector<Path> all{std::filesystem::directory_iterator("dictionaries"), {}};
    std::ranges::sort(all);
    return all;
  }();
  static std::map<std::pair<std::size_t, bool>, Source> sources;
  const std::pair key(input.dictionary % paths.size(), input.has(flag::filters));
  if (const auto known = sources.find(key); known != sources.end()) return known->second;
  return sources.try_emplace(key, mine::load_dictionary(paths[key.first]), key.second).first->second;
}

plog::DiskGuard scratch_guard() {
  static const TemporaryDirectory folder;
  static plog::Progress progress;
  return {folder.path(), 0, false, &progress};
}

/// MINE without its loop, which waits for damaged logs to be mended.
class Mining {
 public:
  Mining(const Input& input, Source& source)
      : input_(input),
        source_(source),
        buffer_(output_, store_, {.size = input.has(flag::streams) ? 200 : config::mebibyte},
                [] { return 1; }) {}

  void decode(const redo::LogWrite& write, const redo::Record& record) {
    if (!decoder_) {
      // Before the start SCN the decoder goes on after a fault, so a count above 0 tests that.
      const oracle::Scn start{input_.count == 0 ? 0 : number(record.scn) + input_.count};
      // DDL changes the tables, so each input gets its own.
      if (source_.tables.follows_ddl()) {
        moving_.emplace(source_.tables.dictionary(), input_.has(flag::filters));
        schema_.emplace(moving_->tables, output_, buffer_, store_, moving_->next_id);
      }
      decoder_.emplace(moving_ ? moving_->tables : source_.tables, buffer_, store_,
                       mine::RecordDecoder::Options{.needs_keys = input_.has(flag::needs_keys),
                                                    .start_scn = start,
                                                    .skips_headless = input_.has(flag::skips_gaps)});
      if (schema_) decoder_->follow_schema(&*schema_);
    }
    decoder_->decode(write, record);
    decoder_->holds_an_end(write, record);
    take_frames();
  }

  /// Whatever went in, what MINE wrote must be a sound PLOG. Only a value in it may be impossible.
  void check_output() {
    buffer_.write_cut_backs();
    output_.checkpoint({});
    channel_.finish();
    drain(channel_, frames_);
    try {
      add_table_versions();
      print_frames(frames_);
      if (!needs_reload_) print_committed(frames_);
    } catch (const oracle::BadValue&) {
      return;
    } catch (const Error& error) {
      found(error.what());
    }
  }

 private:
  /// Only those in use: printing them all would take most of the time.
  void add_table_versions() {
    std::set<plog::TableId> used;
    const auto note = [&](plog::Changes changes) {
      plog::ChangeReader reader(changes);
      for (plog::Change change; reader.next(change);) used.insert(change.table);
    };
    for (const plog::Frame& frame : frames_) {
      if (frame.kind == plog::FrameKind::piece) note(plog::decode<plog::Piece>(frame).changes);
      if (frame.kind == plog::FrameKind::ddl) {
        for (const auto& step : plog::decode<plog::Ddl>(frame).steps) {
          used.insert({step.old_table.value_or(plog::TableId{}), step.new_table.value_or(plog::TableId{})});
          needs_reload_ = needs_reload_ || step.action == plog::Ddl::Action::reload_table;
        }
      }
      if (frame.kind != plog::FrameKind::commit) continue;
      plog::CommitReader reader(frame);
      for (plog::Commit commit; reader.next(commit);) note(commit.changes);
    }
    for (const mine::TableLayout& layout : source_.tables.layouts()) {
      if (!used.contains(layout.id) || !layout.refusal.empty()) continue;
      frames_.insert(frames_.begin(), encode(plog::TableVersion{layout.id, layout.published()}));
    }
  }

  /// Often enough that the channel never fills.
  void take_frames() {
    if (output_.bytes_since_checkpoint() - taken_ < 16384) return;
    taken_ = output_.bytes_since_checkpoint();
    drain(channel_, frames_);
  }

  const Input& input_;
  Source& source_;
  plog::Channel channel_;
  mine::Output output_{channel_};
  mine::StateStore store_{scratch_guard()};
  mine::TransactionBuffer buffer_;
  std::optional<Source> moving_;
  std::optional<mine::SchemaFollower> schema_;
  std::optional<mine::RecordDecoder> decoder_;
  bool needs_reload_ = false;
  Frames frames_;
  u64 taken_ = 0;
};

redo::Format format_of(const Input& input) {
  const u32 compatibility = (input.release & 0x7fU) << 24 | (input.release < 0x80 ? 0x100000 : 0x200000);
  return {input.has(flag::big_endian) ? std::endian::big : std::endian::little, compatibility};
}

void mine_records(const Input& input, Mining& mining) {
  redo::LogWrite write{.log = {.thread = 1}, .format = format_of(input)};
  for (const std::string& part : input.parts) {
    // The decoder counts on a buffer's slack. One for each record lets ASan see a read beyond that.
    const Buffer bytes(part);
    const redo::Record record = redo::parse_record(redo::View(bytes.view(), write.format.order));
    ++write.first_block;
    mining.decode(write, record);
  }
}

void repair_checksums(std::string& log) {
  constexpr std::size_t block_size_at = 20;
  constexpr std::size_t checksum_at = 14;
  if (log.size() < 512) return;
  const u32 claimed = load<u32>(&log[block_size_at]);
  const std::size_t size = std::min(claimed, byte_swapped(claimed));
  if (size == 0 || size % 512 != 0) return;
  for (std::size_t block = 0; block + size <= log.size(); block += size) {
    u64 sum = 0;
    for (std::size_t at = block; at < block + size; at += sizeof sum) sum ^= load<u64>(&log[at]);
    sum ^= sum >> 32;
    char* stored = &log[block + checksum_at];
    store(stored, static_cast<u16>(load<u16>(stored) ^ sum ^ sum >> 16));
  }
}

void mine_logs(Input& input, const redo::StartHint& hint, Mining& mining) {
  using Result = redo::RedoStream::Result;
  input.parts.resize(std::min<std::size_t>(input.parts.size(), 8));
  if (!input.has(flag::keeps_checksums)) std::ranges::for_each(input.parts, repair_checksums);
  redo::LogCatalog catalog({folder_with(input.parts)}, {});
  catalog.scan();
  const auto start = redo::choose_start(catalog, hint, input.has(flag::skips_gaps));
  if (redo::check_start(catalog, start, hint, input.has(flag::skips_gaps))) return;

  redo::RedoStream stream(catalog, start.value().cursor, {});
  redo::RedoStream::Batch batch;
  for (Result result{}; (result = stream.next(batch)) != Result::idle;) {
    if (result == Result::new_incarnation) {
      stream.enter_child();
      continue;
    }
    for (const redo::Record& record : batch.records) mining.decode(*batch.write, record);
  }
  redo::newest_logs(catalog, stream.cursor());
  stream.released_below();
  if (!stream.obstacle() && !stream.held_back().empty()) stream.held_back_reason();
}

/// Changes one field of one vector, or its header, and keeps the lengths true.
void mutate_vector(const redo::Format& format, std::string& record, Random& random) {
  std::vector<mine::Vector> vectors;
  record.reserve(record.size() + Buffer::slack);
  for (mine::VectorReader reader(Bytes(record).substr(record_header_size), format); !reader.empty();)
    vectors.push_back(reader.take());
  if (vectors.empty()) return;
  mine::Vector vector = vectors[random() % vectors.size()];
  const auto offset_of = [&](const redo::View& view) {
    return static_cast<std::size_t>(view.bytes().data() - record.data());
  };
  const std::size_t header_size = format.has_containers() ? 32 : 24;
  const std::size_t count = vector.fields.count();
  const std::size_t chosen = random() % (random() % 2 == 0 ? count + 1 : std::min<std::size_t>(count + 1, 6));
  if (chosen == 0) {
    std::string header(vector.header.bytes().substr(0, header_size));
    mutate_in_place(header, random);
    record.replace(offset_of(vector.header), header_size, header);
    return;
  }
  const redo::View old = vector.fields.optional_field(chosen);
  std::string field(old.bytes());
  random() % 4 == 0 ? mutate(field, 16) : mutate_in_place(field, random);
  store(&record[offset_of(vector.header) + header_size + chosen * sizeof(u16)],
        static_cast<u16>(field.size()), format.order);
  field.resize(mine::padded(field.size()));
  record.replace(offset_of(old), mine::padded(old.size()), field);
}

void mutate_part(const Input& input, std::string& part, Random& random) {
  const bool by_field =
      !input.has(flag::whole_files) && part.size() > record_header_size && random() % 8 != 0;
  if (!by_field || !succeeds([&] { mutate_vector(format_of(input), part, random); }))
    mutate_in_place(part, random);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
  log::set_level(log::Level::error);
  Input input = Input::parse(data, size);
  Source& source = source_of(input);
  Mining mining(input, source);
  succeeds([&] {
    input.has(flag::whole_files) ? mine_logs(input, source.hint, mining) : mine_records(input, mining);
  });
  mining.check_output();
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(u8* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return mutate_input(data, size, max_size, seed, mutate_part);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace redorep::fuzz
