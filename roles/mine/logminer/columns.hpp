#pragma once

#include "roles/mine/logminer/statements.hpp"

namespace redorep::mine::logminer {

/// A row as the columns of V$LOGMNR_CONTENTS. An empty text is NULL.
class ViewColumns {
 public:
  /// The row must last until the next call. `with_undo` false saves making SQL_UNDO.
  void load(const Row& row, bool with_undo = true);

  /// Calls `visit(name, value)` for each column. A value is `Text`, `Plain` or `Number`. Before the first
  /// `load` all are NULL or 0.
  template <typename Visit>
  void for_each(Visit&& visit) const;

  struct Plain {  ///< Letters, digits and punctuation that no format need escape.
    Bytes text;
  };
  using Text = Bytes;
  using Number = std::optional<u64>;

  Bytes time() const { return time_.text; }
  Bytes sql_redo() const { return redo_.view(); }
  Bytes info() const { return info_; }

 private:
  /// The last one is kept, since it seldom changes.
  struct Time {
    oracle::RedoTime time{};
    std::string text;
    void set(oracle::RedoTime now);
  };

  void load_sql(bool with_undo);
  void load_mismatch(const std::string& fault, bool with_undo);

  Row blank_;
  const Row* row_ = &blank_;
  Statements statements_{Dialect::view};
  Time time_;
  Time commit_time_;
  std::array<char, 16> xid_{};
  Buffer row_id_;
  Buffer record_id_;
  Buffer redo_;
  Buffer undo_;
  Bytes info_;
  bool is_sound_ = true;
  std::string fault_;
  std::unordered_map<plog::TableId, Table> mismatched_;
};

template <typename Visit>
void ViewColumns::for_each(Visit&& visit) const {
  const Row& row = *row_;
  const TransactionFacts* facts = row.transaction;
  const Session* session = facts != nullptr && facts->session ? &*facts->session : nullptr;
  const Place* commit = facts != nullptr && facts->commit ? &*facts->commit : nullptr;
  const plog::TransactionId id = facts != nullptr ? facts->id : plog::TransactionId();
  const auto when = [](const void* known, u64 value) {
    return known != nullptr ? Number(value) : std::nullopt;
  };
  const auto unless_zero = [](u64 value) { return value != 0 ? Number(value) : std::nullopt; };

  visit("scn", Number(number(row.place.scn)));
  visit("timestamp", Plain{time_.text});
  visit("thread#", Number(row.place.thread));
  visit("start_scn", commit != nullptr && facts->start ? Number(number(facts->start->scn)) : std::nullopt);
  visit("commit_scn", commit != nullptr ? Number(number(commit->scn)) : std::nullopt);
  visit("commit_timestamp", Plain{commit != nullptr ? Bytes(commit_time_.text) : Bytes()});
  visit("xid", Plain{facts != nullptr ? Bytes(xid_.data(), xid_.size()) : Bytes()});
  visit("xidusn", when(facts, id.xid.segment));
  visit("xidslt", when(facts, id.xid.slot));
  visit("xidsqn", when(facts, id.xid.wrap));
  visit("tx_name", facts != nullptr ? Text(facts->name) : Text());
  visit("operation", Plain{name_of(row.operation)});
  visit("operation_code", Number(static_cast<u8>(row.operation)));
  visit("rollback", Number(row.rolls_back ? 1 : 0));
  visit("seg_owner", row.table != nullptr ? Text(row.table->owner) : Text());
  visit("seg_name", row.table != nullptr ? Text(row.table->name) : Text());
  visit("table_name", row.table != nullptr ? Text(row.table->name) : Text());
  visit("row_id", Plain{row_id_.view()});
  visit("data_obj#", unless_zero(number(row.object)));
  visit("data_objd#", unless_zero(row_id_.empty() ? 0 : number(row.change.row.segment)));
  visit("rbasqn", Number(number(row.place.rba.sequence)));
  visit("rbablk", Number(row.place.rba.block));
  visit("rbabyte", Number(row.place.rba.offset));
  visit("rs_id", Plain{record_id_.view()});
  visit("ssn", Number(row.place.row));
  visit("username", session != nullptr ? Text(session->user) : Text());
  visit("os_username", session != nullptr ? Text(session->os_user) : Text());
  visit("machine_name", session != nullptr ? Text(session->machine) : Text());
  visit("session#", session != nullptr ? Number(session->number) : std::nullopt);
  visit("serial#", session != nullptr ? Number(session->serial) : std::nullopt);
  visit("sql_redo", redo_.view());
  visit("sql_undo", undo_.view());
  visit("status", Number(is_sound_ ? 0 : 2));
  visit("info", info_);
  visit("src_con_id", when(facts, id.container));
}

/// `2026-03-07 01:44:40`
std::string time_text(oracle::RedoTime time);

}  // namespace redorep::mine::logminer
