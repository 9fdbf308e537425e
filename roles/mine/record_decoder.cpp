#include "roles/mine/record_decoder.hpp"

#include "common/base/log.hpp"
#include "roles/mine/decode/hazards.hpp"

namespace redorep::mine {
namespace {

using State = Transaction::State;

/// Oracle has far fewer. It bounds what damaged input could make MINE remember.
constexpr std::size_t session_limit = 1 << 16;

}  // namespace

RecordDecoder::RecordDecoder(const SelectedTables& tables, TransactionBuffer& buffer, StateStore& store,
                             Options options)
    : tables_(tables),
      container_(tables.container()),
      buffer_(buffer),
      rows_(buffer, store, options.needs_keys),
      lobs_(tables, buffer, rows_.lobs()),
      options_(std::move(options)) {}

void RecordDecoder::pass_over(const plog::Checkpoint& written) {
  written_ = written;
  buffer_.allow_streaming(false);
}

void RecordDecoder::decode(const redo::LogWrite& write, const redo::Record& record) {
  write_ = &write;
  record_ = &record;
  begun_ = changed_ = concerned_ = nullptr;
  table_ = nullptr;
  try {
    decode_vectors();
  } catch (const Error& error) {
    if (error.status() != Status::bad_redo && error.status() != Status::gap) throw;
    if (!fails_in_first_record_of_ddl()) handle_failure(error);
  }
  if (began_ddl_unawares_) [[unlikely]]
    return begin_ddl_again();
  if (changed_ != nullptr) buffer_.grew(*changed_);
}

void RecordDecoder::handle_failure(const Error& error) {
  const auto mark_broken = [](Transaction& transaction) {
    if (transaction.state == State::whole) transaction.state = State::broken;
  };
  // Half of a record cannot be taken back.
  if (changed_ != nullptr) mark_broken(*changed_);
  std::string message =
      fmt::format("{} block {}, SCN {}: ", to_string(write_->log), record_->block, number(record_->scn));
  if (concerned_ != nullptr) message += fmt::format("transaction {}: ", to_string(concerned_->id.xid));
  if (table_ != nullptr) message += table_->decoded.full_name() + ": ";
  message += error.what();
  if (record_->scn > options_.start_scn) throw Error(error.status(), message);

  log::debug("before the start SCN: {}", message);
  if (concerned_ != nullptr) {
    mark_broken(*concerned_);
  } else {
    buffer_.for_each(mark_broken);
  }
}

void RecordDecoder::decode_vectors() {
  for (VectorReader vectors(record_->vectors, write_->format); !vectors.empty();) {
    Vector vector = vectors.take();
    switch (layer_of(vector.opcode)) {
      case Layer::transaction:
        if (!may_hold_our_undo(vector.container)) break;
        if (vector.opcode == Opcode::undo) {
          undo(vector, vectors);
        } else if (vector.opcode == Opcode::begin) {
          begin(vector);
        } else if (vector.opcode == Opcode::end) {
          end(vector);
        } else if (vector.opcode == Opcode::session || vector.opcode == Opcode::session_again) {
          describe(vector);
        } else if (reports_rollback(vector.opcode)) {
          undone(vector, nullptr);
        }
        break;
      case Layer::row: row_without_undo(vector, vectors); break;
      case Layer::index:
        if (lob_without_undo(vector, vectors)) break;
        if (tables_.any_index_organized()) index_without_undo(vector, vectors);
        break;
      case Layer::direct_path:
        if (schema_ != nullptr) note_blind_write(vector);
        [[fallthrough]];
      case Layer::cached_lob:
      case Layer::secure_file:
        if (vector.container == container_ && !lob_without_undo(vector, vectors) && !load(vector))
          check_unpaired(vector, tables_);
        break;
      default:
        if (vector.opcode == Opcode::ddl && vector.container == container_) ddl(vector);
    }
  }
}

[[gnu::always_inline]] inline void RecordDecoder::undo(const Vector& vector, VectorReader& vectors) {
  // Its row vector then counts as one without undo, and is judged by its segment.
  if (vector.encrypted()) return;
  UndoRecord undo(vector.fields);
  if (!undo.header.is_of_row()) {
    if (tables_.any_lobs() && lob_undo(vector, undo, vectors)) return;
    if (tables_.any_index_organized() && undo.header.is_of_index_entry()) index_undo(vector, undo, vectors);
    return;
  }
  const Opcode next = vectors.next_opcode();
  const bool is_paired = layer_of(next) == Layer::row && next != Opcode::lob_marker;
  Vector redo = is_paired ? vectors.take() : Vector();
  const SelectedTables::Object object = tables_.find(undo.header.object());
  if (((object.followed && schema_ != nullptr) || has_schema_work()) &&
      schema_undo(vector, undo, is_paired ? &redo : nullptr, object)) [[unlikely]]
    return;
  if ((object.table == nullptr && object.parent_column == 0) || (is_paired && redo.container != container_))
    return;
  // The root has objects of its own under the same numbers.
  const bool is_part = undo.header.is_tail() || undo.header.is_middle();
  if (!is_paired && !is_part && vector.container != container_) return;

  const plog::TransactionId id{vector.container, undo.xid()};
  concerned_ = find(id);
  if (concerned_ == nullptr && object.table != nullptr && is_paired) {
    concerned_ = &open(id, State::headless);
    concerned_->pairs_object = undo.header.object();
  }
  if (concerned_ != nullptr &&
      (concerned_->state != State::whole ||
       (object.table != nullptr && !concerned_->follows(object.table->followed_from)))) {
    concerned_ = nullptr;
    return;
  }
  if (is_paired && redo.encrypted()) check_unpaired(redo, tables_);
  if (object.table == nullptr) {
    if (is_paired) check_partition_row(RowPiece(redo.fields), object.parent_column, tables_);
  } else if (concerned_ != nullptr) {
    table_ = object.table;
    if (is_paired && !table_->refusal.empty()) throw Error(Status::bad_redo, table_->refusal);
    rows_.change(*concerned_,
                 {*table_, vector, undo, is_paired ? &redo : nullptr, record_->scn, write_->format});
    finish_change();
  }
  concerned_ = nullptr;
  table_ = nullptr;
}

void RecordDecoder::row_without_undo(const Vector& vector, VectorReader& vectors) {
  if (vector.opcode == Opcode::lob_marker) {
    if (tables_.any_lobs() && vector.container == container_) lobs_.add_marker(vector);
  } else if (reports_rollback(vectors.next_opcode()) && !vector.encrypted()) {
    Vector applied = vectors.take();
    if (vector.container == container_) undone(applied, &vector);
  } else if (vector.container == container_) {
    check_unpaired(vector, tables_);
  }
}

void RecordDecoder::undone(const Vector& applied, const Vector* row) {
  if (applied.encrypted()) {
    if (row != nullptr) check_unpaired(*row, tables_);
    return;
  }
  UndoHeader header(Fields(applied.fields).take());
  if (has_schema_work() && schema_undone(applied, row, header)) return;
  // The vector has no whole XID. A transaction that is not known is being undone back past the first log.
  Transaction* transaction = buffer_.find(applied.container, undo_segment_of(applied), header.slot());
  if (transaction != nullptr && transaction->state == State::load_in_doubt && row != nullptr)
    return roll_back_past_load(*transaction, applied, *row);
  if (transaction == nullptr || transaction->state != State::whole) return;
  concerned_ = transaction;
  // The row vector of an index entry is given only if it is that of an index-organized table.
  const bool is_split = header.is_head() || header.is_middle() || header.is_tail();
  if (header.is_of_row() || (header.is_of_index_entry() && (row != nullptr || is_split)))
    table_ = tables_.find(header.object()).table;
  if (table_ != nullptr && transaction->follows(table_->followed_from)) {
    transaction->undoing = table_->id;
    rows_.roll_back(*transaction, applied, row);
  } else if (header.is_of_row() || header.is_of_index_entry() || transaction->lobs) {
    // The table may have been replicated until the last restart.
    rows_.roll_back_if_newest(*transaction, applied);
  }
  doubt_last_load(*transaction);
  finish_change();
}

bool RecordDecoder::is_skipped(const oracle::Xid& xid) const {
  return std::ranges::find(options_.skips, xid) != options_.skips.end();
}

bool RecordDecoder::is_excluded(const Transaction& transaction) const {
  const auto is_among = [](const std::string& name, const std::vector<schema::NamePattern>& patterns) {
    return !patterns.empty() && !name.empty() && any_matches(patterns, {name});
  };
  return is_among(transaction.user, options_.excluded.users) ||
         is_among(transaction.name, options_.excluded.transaction_names);
}

Transaction* RecordDecoder::find(const plog::TransactionId& id) {
  Transaction* transaction = buffer_.find(id.container, id.xid.segment, id.xid.slot);
  if (transaction == nullptr || transaction->id == id) return transaction;
  const bool has_changes = transaction->state != State::whole || !transaction->undo.empty();
  if (has_changes && transaction->state != State::skipped) {
    concerned_ = transaction;
    if (record_->scn > options_.start_scn) {
      fail(Status::gap, "its end was not in the redo, and {} has taken its place. A thread may be missing",
           to_string(id.xid));
    }
  }
  if (begun_ == transaction) begun_ = nullptr;
  if (changed_ == transaction) changed_ = nullptr;
  concerned_ = nullptr;
  buffer_.discard(*transaction);
  return nullptr;
}

Transaction& RecordDecoder::open(const plog::TransactionId& id, State state) {
  Transaction& transaction = buffer_.open(id);
  const bool skipped = is_skipped(id.xid) || (state == State::headless && options_.skips_headless);
  transaction.state = skipped ? State::skipped : state;
  transaction.begin_scn = record_->scn;
  transaction.begin_time = write_->time;
  return transaction;
}

void RecordDecoder::begin(const Vector& vector) {
  if (vector.encrypted())
    fail(Status::bad_redo, "the undo tablespace is encrypted (TDE), so no transaction can be followed");
  const plog::TransactionId id{vector.container, xid_of_boundary(vector)};
  if (id.xid.wrap == 0) return;
  begun_ = find(id);
  if (begun_ == nullptr) begun_ = &open(id, State::whole);
}

void RecordDecoder::describe(const Vector& vector) {
  if (begun_ == nullptr || vector.encrypted()) return;
  const SessionInfo info(vector);
  if (info.is_ddl && schema_ != nullptr) begin_ddl();
  begun_->name = info.transaction_name;
  begun_->user = info.user;
  if (vector.opcode == Opcode::session) {
    if (sessions_.size() >= session_limit) sessions_.clear();
    sessions_[info.session] = {info.serial, begun_->user};
  } else if (info.user.empty()) {
    const auto known = sessions_.find(info.session);
    if (known != sessions_.end() && known->second.serial == info.serial) begun_->user = known->second.user;
  }
  if (is_excluded(*begun_)) begun_->state = State::skipped;
}

void RecordDecoder::end(const Vector& vector) {
  const TransactionEnd outcome(vector.fields);
  const plog::TransactionId id{vector.container, xid_of_boundary(vector)};
  Transaction* transaction = find(id);
  // One that is known only from a direct-path load was taken to be of the mined container.
  if (transaction == nullptr && id.container != container_) {
    transaction = find_exactly({container_, id.xid});
    if (transaction != nullptr && transaction->state != State::headless) transaction = nullptr;
  }
  if (transaction == nullptr) {
    if (has_schema_work()) end_unseen_schema(id, outcome.rolled_back);
    if (!outcome.rolled_back) commit_unseen(id);
    return;
  }
  if (begun_ == transaction) begun_ = nullptr;
  if (changed_ == transaction) changed_ = nullptr;
  if (!outcome.rolled_back) {
    commit(has_schema_work() ? commit_schema(*transaction, outcome.unix_time) : *transaction,
           outcome.unix_time);
    return;
  }
  SchemaFollower::Open* ddl = has_schema_work() ? schema_->find(transaction->id) : nullptr;
  if (ddl != nullptr) {
    schema_->discard(*ddl);
  } else if (transaction->state == State::whole && transaction->change_count() != 0 &&
             !rows_.last_load(*transaction)) {
    log::warning(
        "transaction {} was rolled back at SCN {} without its {} changes having been undone; they are "
        "discarded",
        to_string(transaction->id.xid), number(record_->scn), transaction->change_count());
  }
  buffer_.discard(*transaction);
}

void RecordDecoder::commit_unseen(const plog::TransactionId& id) {
  if (id.container != container_ || record_->scn <= options_.start_scn) return;
  if (options_.needs_every_begin && !options_.skips_headless && !is_skipped(id.xid)) {
    fail(Status::gap,
         "transaction {} began before the first log that was read, so what it changed is not known. Start "
         "afresh with the earlier logs, or skip it",
         to_string(id.xid));
  }
  ++unseen_commits_;
}

bool RecordDecoder::passes_over(const plog::Position& commit) {
  // The logs of another thread can have turned up since, with commits that are as old and are not written.
  const bool was_read = std::ranges::any_of(written_->reached, [&](const plog::ThreadCursor& reached) {
    return reached.thread == commit.thread && std::tuple(commit.rba.sequence, commit.write_block, 0U) <
                                                  std::tie(reached.sequence, reached.block, reached.records);
  });
  const auto order = commit <=> written_->last_commit.value();
  if (order >= 0) {
    written_.reset();
    buffer_.allow_streaming(true);
  }
  return was_read && order <= 0;
}

plog::Position RecordDecoder::position() const {
  const redo::LogId& log = write_->log;
  return {incarnation_,
          record_->scn,
          record_->sub_scn,
          log.thread,
          {log.sequence, record_->block, record_->offset},
          write_->first_block};
}

void RecordDecoder::commit(Transaction& transaction, u32 unix_time) {
  const plog::Position position = this->position();
  const bool is_written = written_ && passes_over(position);
  if (transaction.state == State::skipped) {
    if (!is_excluded(transaction)) {
      log::warning("skipped transaction {}, committed at {}", to_string(transaction.id.xid),
                   to_string(position));
    }
  } else if (record_->scn <= options_.start_scn) {
    early_commits_ += transaction.change_count() != 0 ? 1 : 0;
  } else if (!is_written) {
    concerned_ = &transaction;
    if (transaction.state == State::headless) {
      table_ = tables_.find(transaction.pairs_object).table;
      fail(Status::gap, "it began before the first log that was read. Add the earlier logs, or skip it");
    }
    if (transaction.state == State::load_in_doubt) {
      table_ = tables_.find(transaction.pairs_object).table;
      fail(Status::bad_redo,
           "it commits after a rollback that may have taken back its direct-path load. Skip it, and `redorep "
           "load` its tables");
    }
    if (transaction.state == State::broken) {
      fail(
          Status::bad_redo,
          "it commits, and some of its changes could not be decoded. Skip it, and `redorep load` its tables");
    }
    rows_.require_whole(transaction);
    if (transaction.lobs) lobs_.require_whole(transaction);
    buffer_.commit(transaction, {.position = position, .host_time = write_->time, .unix_time = unix_time});
    concerned_ = nullptr;
    return;
  } else {
    // The totals are those of the snapshot, which is older than this commit.
    buffer_.totals().count(transaction);
  }
  buffer_.discard(transaction);
}

void RecordDecoder::ddl(const Vector& vector) {
  const DdlMarker marker(vector.fields);
  if (schema_ != nullptr) return schema_text(marker);
  if (is_skipped(marker.xid)) return;
  // If it commits by the start SCN, the dictionary includes it.
  concerned_ = find({container_, marker.xid});
  if (concerned_ != nullptr || record_->scn > options_.start_scn) check_ddl(marker, tables_);
  concerned_ = nullptr;
}

bool RecordDecoder::holds_an_end(const redo::LogWrite& write, const redo::Record& record) const {
  for (VectorReader vectors(record.vectors, write.format); !vectors.empty();) {
    Vector vector = vectors.take();
    if (vector.opcode == Opcode::end && may_hold_our_undo(vector.container)) return true;
  }
  return false;
}

void RecordDecoder::save(Buffer& out) const {
  put_varint(out, sessions_.size());
  for (const auto& [number, session] : sessions_)
    plog::FieldWriter{out}(number, session.serial, session.user);
  lobs_.save(out);
}

void RecordDecoder::restore(StoredView& in) {
  for (u64 left = in.take_varint(); left > 0; --left) {
    Session& session = sessions_[in.take<u32>()];
    plog::FieldReader{in}(session.serial, session.user);
  }
  lobs_.restore(in);
}

void RecordDecoder::resume() {
  buffer_.for_each([this](Transaction& transaction) {
    if (is_skipped(transaction.id.xid)) transaction.state = State::skipped;
    // The rest of a change to a table that has been excluded since will not be looked at.
    if (tables_.find(transaction.pairs_object).table == nullptr) transaction.forget_pairs();
  });
}

}  // namespace redorep::mine
