// The part of `Viewer` that sends each vector where it belongs.
#include "roles/mine/logminer/viewer.hpp"

#include "common/base/log.hpp"
#include "roles/mine/decode/index_row.hpp"
#include "roles/mine/decode/table_block.hpp"

namespace redorep::mine::logminer {
namespace {

constexpr std::size_t undo_entries_in_memory = 4096;
constexpr std::string_view encrypted = "it is encrypted (TDE)";

u32 size_of(const Vector& vector) {
  return static_cast<u32>(vector.header.size() + vector.fields.data_size());
}

/// Runs `decode`, and returns what it found wrong with the redo, or nothing.
std::string fault_of(const auto& decode) {
  try {
    decode();
  } catch (const Error& error) {
    if (error.status() != Status::bad_redo) throw;
    return error.what();
  }
  return {};
}

}  // namespace

Viewer::Viewer(SelectedTables* tables, const Query& query, Start start, u32& next_table_id, Sink& sink)
    : tables_(tables),
      query_(query),
      start_(start),
      sink_(sink),
      store_({scratch_.path(), 0, false, &progress_}),
      lobs_(scratch_.path()),
      follower_(tables, store_, [this](const plog::Frame& frame) { take_frame(frame); }),
      subjects_(tables, query, next_table_id),
      rows_(follower_.buffer(), store_, false) {
  rows_.report_to(*this);
}

void Viewer::decode(const redo::LogWrite& write, const redo::Record& record) {
  write_ = &write;
  record_ = &record;
  place_ = {record.scn, write.time, write.log.thread, {write.log.sequence, record.block, record.offset}};
  current_ = nullptr;
  subject_ = {};
  has_reported_ = false;
  try {
    follower_fault_ = follower_.decode(write, record);
    const std::string fault = fault_of([this] { decode_vectors(); });
    if (!fault.empty()) note_fault(current_, new_row(Operation::unsupported), fault);
    report_follower(false);
  } catch (const SinkFailure& failure) {
    failure.rethrow_nested();
  }
}

void Viewer::decode_vectors() {
  for (VectorReader vectors(record_->vectors, write_->format); !vectors.empty();) {
    const Vector vector = vectors.take();
    switch (vector.opcode) {
      case Opcode::undo: undo(vector, vectors); break;
      case Opcode::begin: begin(vector, vectors); break;
      case Opcode::end: end(vector); break;
      case Opcode::undone_in_block:
      case Opcode::undone_first_in_block: undone(vector, nullptr); break;
      case Opcode::ddl: ddl(vector); break;
      default:
        if (layer_of(vector.opcode) == Layer::row || layer_of(vector.opcode) == Layer::index) {
          without_undo(vector, vectors);
        } else {
          direct_path(vector);
        }
    }
  }
}

void Viewer::undo(const Vector& vector, VectorReader& vectors) {
  // Its row vector then counts as one without undo.
  if (vector.encrypted()) return;
  const UndoRecord undo(vector.fields);
  const Opcode next = vectors.next_opcode();
  const bool is_of_row = undo.header.is_of_row();
  const bool is_paired =
      is_of_row ? layer_of(next) == Layer::row && next != Opcode::lob_marker : layer_of(next) == Layer::index;
  const Vector redo = is_paired ? vectors.take() : Vector();
  current_ = &open({vector.container, undo.xid()});
  current_->redo_bytes += size_of(vector) + size_of(redo);
  // With shared undo, part of a split undo record does not say whose it is.
  const bool is_part = undo.header.is_tail() || undo.header.is_middle();
  const bool may_be_ours = is_part && vector.container == 1 && tables_ != nullptr;
  const u16 container = is_paired ? redo.container : may_be_ours ? tables_->container() : vector.container;
  object_ = undo.header.object();

  if (!is_of_row && !(undo.header.is_of_index_entry() && is_selected(container, object_))) {
    const bool holds_row = is_paired && !is_part && !undo.header.is_head() && is_of_index_row(undo.body);
    subject_ = holds_row ? subjects_.find(container, object_) : Subject{current_->last_table};
    if (subject_.table == nullptr) return;
    if (holds_row) {
      note_fault(current_, new_row(Operation::unsupported),
                 "a row of an index-organized table needs the dictionary");
    } else if (query_.shows_index_upkeep) {
      show(new_row(Operation::internal), current_);
    }
    return;
  }
  subject_ = subjects_.find(container, object_);
  current_->last_table = subject_.table;
  if (subject_.table == nullptr) {
    current_->redo_bytes = 0;
    return;
  }
  Transaction& pieces = current_->pieces;
  if (const std::string fault = change(vector, undo, is_paired ? &redo : nullptr); !fault.empty()) {
    rows_.pass_over(pieces, vector, undo);
    Row row = new_row(is_written_by_ddl() ? Operation::internal : Operation::unsupported);
    row.info = fault;
    push(row);
  }
  if (pieces.undo.in_memory() >= undo_entries_in_memory) pieces.undo.spill(store_, 256);
}

std::string Viewer::change(const Vector& vector, const UndoRecord& undo, const Vector* redo) {
  const auto decode_as = [&](const TableLayout& layout) {
    const RowDecoder::Pair pair{layout, vector, undo, redo, record_->scn, write_->format};
    Transaction& pieces = current_->pieces;
    return fault_of(
        [&] { undo.header.is_of_row() ? rows_.change(pieces, pair) : rows_.change_entry(pieces, pair); });
  };
  if (redo != nullptr && redo->encrypted()) return std::string(encrypted);
  if (const TableLayout* layout = trusted_layout()) {
    const std::string fault = decode_as(*layout);
    if (fault.empty()) return {};
    mismatch_ = fault;
  }
  if (!undo.header.is_of_row()) return mismatch_.empty() ? "DDL writes the row" : mismatch_;
  if (std::string fault = decode_as(subjects_.raw_layout()); !fault.empty())
    return mismatch_.empty() ? fault : mismatch_;
  if (!mismatch_.empty() && subject_.layout->refusal.empty()) warn_out_of_step(mismatch_);
  return {};
}

const TableLayout* Viewer::trusted_layout() {
  const TableLayout* layout = subject_.layout;
  mismatch_.clear();
  if (layout == nullptr || is_written_by_ddl()) return nullptr;
  if (!layout->refusal.empty()) {
    mismatch_ = layout->refusal.substr(0, layout->refusal.find(". Exclude"));
  } else if (outdated_.contains(layout->decoded.object)) {
    mismatch_ = "DDL on the table could not be followed, so the dictionary is out of step";
  }
  return mismatch_.empty() ? layout : nullptr;
}

void Viewer::warn_out_of_step(std::string_view reason) {
  const std::string name = subject_.table->full_name();
  if (is_oracles(subject_.table->owner) || !warned_.insert(name).second) return;
  log::warning("{} at SCN {}: {}. Use a dictionary from just before these logs", name, number(record_->scn),
               reason);
}

void Viewer::without_undo(const Vector& vector, VectorReader& vectors) {
  const bool is_of_row = layer_of(vector.opcode) == Layer::row;
  if (reports_rollback(vectors.next_opcode()) && !vector.encrypted() && vector.opcode != Opcode::lob_marker) {
    const Vector applied = vectors.take();
    undone(applied, is_of_row || changes_an_entry(vector.opcode) ? &vector : nullptr);
  } else if (is_of_row && vector.opcode != Opcode::lob_marker && vector.opcode != Opcode::cluster_key_index &&
             vector.opcode != Opcode::cluster_key_links) {
    unpaired(vector, vector.encrypted() ? encrypted : "it has no undo before it");
  }
}

void Viewer::undone(const Vector& applied, const Vector* row) {
  if (applied.encrypted()) return row != nullptr ? unpaired(*row, encrypted) : void();
  const UndoHeader header(Fields(applied.fields).take());
  const auto found = open_.find(slot_key(applied.container, undo_segment_of(applied), header.slot()));
  current_ = found != open_.end() ? &found->second : nullptr;
  object_ = header.object();
  const u16 container = row != nullptr ? row->container : applied.container;
  const bool is_of_table = header.is_of_row() || is_selected(container, object_);
  subject_ = is_of_table ? subjects_.find(container, object_) : Subject();
  const bool is_shown = subject_.table != nullptr;
  if (current_ != nullptr) current_->redo_bytes += size_of(applied) + (row != nullptr ? size_of(*row) : 0);

  if (current_ != nullptr && row == nullptr) return rows_.roll_back(current_->pieces, applied, nullptr);
  if (!is_shown || row == nullptr) return;
  if (current_ != nullptr && rows_.undo_to(current_->pieces, applied, *row)) return;
  Row unmatched = new_row(Operation::unsupported);
  unmatched.rolls_back = true;
  const bool has_start = current_ != nullptr && current_->facts.start;
  // Without its transaction it commits nothing.
  if (current_ != nullptr || is_view()) {
    note_fault(current_, unmatched,
               has_start ? "a rollback matches no change of its transaction"
                         : "it takes back a change from before the first log that was read");
  }
}

void Viewer::direct_path(const Vector& vector) {
  if (vector.opcode == Opcode::unlogged_range || vector.opcode == Opcode::unlogged_range_again)
    return unpaired(vector, "it was made with NOLOGGING, so it is not in the redo");
  if (!is_table_block(vector)) {
    const bool may_be_of_lob =
        query_.shows_index_upkeep && tables_ != nullptr &&
        (layer_of(vector.opcode) == Layer::direct_path || layer_of(vector.opcode) == Layer::cached_lob ||
         layer_of(vector.opcode) == Layer::secure_file);
    if (!may_be_of_lob || tables_->find(vector.segment()) == nullptr) return;
    subject_ = subjects_.find(vector.container, vector.segment());
    Row row = new_row(Operation::internal);
    row.redo_bytes += size_of(vector);
    return show(row, current_);
  }
  const auto xid = loader_of(VectorReader(record_->vectors, write_->format));
  if (!xid) return unpaired(vector, "it is a block that no transaction loads, as DDL writes them");
  subject_ = subjects_.find(vector.container, vector.segment());
  if (subject_.table == nullptr) return;
  object_ = subject_.layout != nullptr ? subject_.layout->decoded.object
                                       : oracle::ObjectId{number(vector.segment())};
  current_ = &open_in(vector.container, *xid);
  current_->last_table = subject_.table;
  current_->redo_bytes += size_of(vector);
  const TableLayout* layout = trusted_layout();
  const std::string fault = fault_of([&] {
    rows_.load(current_->pieces, layout != nullptr ? *layout : subjects_.raw_layout(), vector, record_->scn);
  });
  if (!fault.empty()) note_fault(current_, new_row(Operation::unsupported), fault);
}

void Viewer::unpaired(const Vector& vector, std::string_view reason) {
  subject_ = subjects_.find(vector.container, vector.segment());
  object_ = subject_.layout != nullptr ? subject_.layout->decoded.object : oracle::ObjectId{};
  // Indexes, and the segments that DDL builds, have such vectors too.
  const bool counts = is_view() || tables_ == nullptr || subject_.layout != nullptr;
  if (subject_.table != nullptr && counts) note_fault(current_, new_row(Operation::unsupported), reason);
}

}  // namespace redorep::mine::logminer
