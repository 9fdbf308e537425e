#include "plog/change_json.hpp"

#include "common/base/text.hpp"
#include "common/oracle/lob_text.hpp"
#include "common/oracle/values.hpp"
#include "plog/json_text.hpp"

namespace redorep::plog {
namespace {

/// Whether every byte is printable ASCII other than `"` and `\`.
bool is_plain(Bytes text) {
  constexpr u64 ones = 0x0101'0101'0101'0101;
  // A borrow or carry can set the top bit of a plain byte only when its neighbour is not plain.
  const auto marks = [](u64 word) {
    return word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
           ((word ^ ones * '\\') - ones);
  };
  const char* first = text.data();
  const std::size_t size = text.size();
  u64 found = 0;
  if (size >= 8) {
    for (std::size_t i = 0; i + 8 < size; i += 8) found |= marks(load<u64>(first + i));
    found |= marks(load<u64>(first + size - 8));
  } else if (size >= 4) {
    found = marks(u64{load<u32>(first)} << 32 | load<u32>(first + size - 4));
  } else {
    for (const char byte : text) found |= marks(ones * static_cast<u8>(byte));
  }
  return (found & ones * 0x80) == 0;
}

/// Every cell begins with a comma. This makes an object of those from `first` on.
void enclose_cells(Buffer& out, std::size_t first) {
  if (out.size() == first) out.extend(1);
  out.data()[first] = '{';
  out.push_back('}');
}

}  // namespace

void ChangeJson::add_table(const TableVersion& version) {
  Table table{version.table.full_name()};
  Buffer text(R"(")");
  json::members(text, "owner", version.table.owner, "table", version.table.name);
  json::key(text, "scn");
  table.members = text.view();
  for (const schema::Column& column : version.table.columns) {
    text.clear();
    json::put(text, column.name);
    const bool ascii_is_plain = is_text(column.type.code) && is_supported(column.type) &&
                                column.type.charset != oracle::CharsetId::al16utf16;
    table.columns.push_back({column.name, column.type, fmt::format(",{}:\"", text.view()), ascii_is_plain});
  }
  tables_[version.id] = std::move(table);
}

const ChangeJson::Table& ChangeJson::table_of(TableId id) {
  if (last_table_ == nullptr || id != last_id_) {
    const auto found = tables_.find(id);
    if (found == tables_.end()) {
      fail(Status::bad_plog, "a change refers to table version {}, which no frame has described",
           static_cast<u32>(id));
    }
    last_id_ = id;
    last_table_ = &found->second;
  }
  return *last_table_;
}

void ChangeJson::append(Buffer& out, const Change& change) {
  const Table& table = table_of(change.table);
  gaps_.clear();
  out.append(R"(,"op":")");
  out.append_short(name_of(change.operation));
  out.append(table.members);
  json::put(out, change.scn);
  if (oracle::is_physical(change.row)) {
    out.append(R"(,"rowid":")");
    oracle::append_rowid(out, change.row);
    out.append(R"(","before":)");
  } else {
    out.append(R"(,"rowid":null,"before":)");
  }
  append_before(out, table, change);
  out.append(R"(,"after":)");
  append_after(out, table, change);
}

void ChangeJson::append_before(Buffer& out, const Table& table, const Change& change) {
  before_.clear();
  if (change.operation == Operation::insert) return out.append("null");
  const std::size_t first = out.size();
  ImageReader image(change.before, table.columns.size());
  for (Cell cell; image.next(cell);) {
    const std::size_t offset = out.size();
    if (cell.kind == Cell::Kind::lob && unprintable_ == Unprintable::stop)
      fail(Status::bad_plog, "{}: an old value is a LOB", place_of(table, cell.column, change));
    append_cell(out, table, change, cell);
    before_.push_back({cell.column, offset, out.size() - offset});
  }
  enclose_cells(out, first);
}

void ChangeJson::append_after(Buffer& out, const Table& table, const Change& change) {
  if (change.operation == Operation::remove) return out.append("null");
  const std::size_t first = out.size();
  auto old = before_.begin();
  const auto repeat_before = [&](std::size_t column) {
    for (; old != before_.end() && old->column < column; ++old) {
      char* at = out.extend(old->size);
      copy_short(at, {out.data() + old->offset, old->size});
      *at = ',';  // The first has become a brace.
    }
  };
  ImageReader image(change.after, table.columns.size());
  for (Cell cell; image.next(cell);) {
    repeat_before(cell.column);
    if (old != before_.end() && old->column == cell.column) ++old;
    append_cell(out, table, change, cell);
  }
  repeat_before(table.columns.size());
  enclose_cells(out, first);
}

void ChangeJson::append_cell(Buffer& out, const Table& table, const Change& change, const Cell& cell) {
  const Column& column = table.columns[cell.column];
  out.append_short(column.opening);
  const std::size_t quote = out.size() - 1;
  if (cell.kind != Cell::Kind::value) {
    if (cell.kind == Cell::Kind::lob) {
      const LobReference value = LobReference::of(cell);
      if (value.length != 0 && unprintable_ == Unprintable::stop)
        gaps_.push_back({out.size(), cell.column, value});
      if (value.length == 0 || unprintable_ == Unprintable::stop) return out.push_back('"');
    }
    out.resize(quote);
    if (cell.kind == Cell::Kind::null) return out.append("null");
    return append_unprintable(out, table, change, cell, "");
  }
  try {
    append_value(out, column, cell.bytes);
  } catch (const oracle::BadValue& error) {
    out.resize(quote);
    append_unprintable(out, table, change, cell, error.what());
  }
}

/// The opening quote has been written.
void ChangeJson::append_value(Buffer& out, const Column& column, Bytes stored) {
  if (is_lob(column.type.code) && column.type.code != oracle::TypeCode::blob) {
    scratch_.clear();
    oracle::append_text(scratch_, column.type, stored);
    out.resize(out.size() - 1);
    return append_json_string(out, scratch_.view());
  }
  if (!is_text(column.type.code)) {
    oracle::append_text(out, column.type, stored);
  } else if (column.ascii_is_plain && is_plain(stored)) {
    out.append_short(stored);
  } else {
    out.resize(out.size() - 1);
    return append_json_string(out, oracle::to_utf8(column.type.charset, stored, scratch_));
  }
  out.push_back('"');
}

void ChangeJson::fill(const Gap& gap, const Change& change, const LobSpool& spool,
                      const TransactionId& transaction, const std::function<void(Bytes)>& write) {
  const Table& table = table_of(change.table);
  const Column& column = table.columns[gap.column];
  std::string unused;
  Buffer text;
  const auto convert = [&](std::size_t size) {
    if (size == 0) return;
    text.clear();
    text.push_back('"');
    append_value(text, column, Bytes(unused).substr(0, size));
    unused.erase(0, size);
    if (write) write(text.view().substr(1, text.size() - 2));
  };
  try {
    if (!write && column.type.code == oracle::TypeCode::blob)
      return spool.require_whole(transaction, gap.value);
    spool.read(transaction, gap.value, [&](Bytes piece) {
      unused += piece;
      convert(convertible_size(column.type, unused));
    });
    convert(unused.size());
  } catch (const Error& error) {
    if (write) throw;
    fail(error.status(), "{}, in transaction {}: {}", place_of(table, gap.column, change),
         to_string(transaction.xid), error.what());
  }
}

std::string ChangeJson::place_of(const Table& table, u16 column, const Change& change) {
  return fmt::format("column {} of {}, ROWID {}", printable(table.columns[column].name),
                     printable(table.name), to_string(change.row));
}

void ChangeJson::append_unprintable(Buffer& out, const Table& table, const Change& change, const Cell& cell,
                                    std::string_view fault) const {
  if (unprintable_ == Unprintable::stop)
    throw oracle::BadValue(fmt::format("{}: {}", place_of(table, cell.column, change), fault));
  json::open(out, '{');
  if (cell.kind == Cell::Kind::lob) {
    const LobReference value = LobReference::of(cell);
    json::members(out, "lob", value.lob, "length", value.length);
  } else {
    json::members(out, "error", fault, "hex", to_hex(cell.bytes));
  }
  out.push_back('}');
}

void append_commit_members(Buffer& out, const Commit& commit) {
  json::members(out, "xid", commit.transaction.xid, "container", commit.transaction.container, "commit_scn",
                commit.position.scn);
  json::key(out, "commit_time");
  json::put_unix_time(out, commit.unix_time);
  if (!commit.user.empty()) json::members(out, "user", commit.user);
  if (!commit.name.empty()) json::members(out, "transaction_name", commit.name);
}

}  // namespace redorep::plog
