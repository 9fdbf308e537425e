#include "daemon/logminer/formats.hpp"

#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "common/oracle/bad_value.hpp"
#include "daemon/logminer/progress_line.hpp"
#include "plog/change_json.hpp"
#include "roles/mine/logminer/columns.hpp"

namespace redorep::daemon {
namespace {

using mine::logminer::Operation;
using mine::logminer::Row;
using mine::logminer::TextSink;
using mine::logminer::ViewColumns;
using Plain = ViewColumns::Plain;

/// False for printable ASCII. It takes eight bytes at a time.
bool may_have_controls(Bytes text) {
  constexpr u64 ones = 0x0101010101010101;
  u64 high_bits = 0;
  for (; text.size() >= sizeof(u64); text.remove_prefix(sizeof(u64))) {
    const u64 word = load<u64>(text.data());
    high_bits |= word | (word + ones) | (word - ' ' * ones);
  }
  return (high_bits & 0x80 * ones) != 0 ||
         std::ranges::any_of(text, [](char byte) { return static_cast<u8>(byte - ' ') >= 0x7f - ' '; });
}

class TableRows final : public TextSink {
 public:
  explicit TableRows(WriteText write) : TextSink(std::move(write)) {}

  void take(const Row& row) override {
    if (!std::exchange(has_heading_, true)) {
      for (std::size_t i = 0; i < widths_.size(); ++i) cell(i, headings.at(i));
      out_.append("SQL_REDO\n");
    }
    columns_.load(row, false);
    const mine::logminer::TransactionFacts* facts = row.transaction;
    cell(0, std::to_string(number(row.place.scn)));
    cell(1, columns_.time());
    if (facts != nullptr && facts->id.xid != xid_) xid_text_ = to_string(xid_ = facts->id.xid);
    cell(2, facts != nullptr ? Bytes(xid_text_) : "");
    cell(3, facts != nullptr && facts->session ? Bytes(facts->session->user) : "");
    cell(4, name_of(row.operation));
    cell(5, row.rolls_back ? "1" : "0");
    cell(6, row.table != nullptr ? row.table->full_name() : "");
    if (columns_.sql_redo().empty()) out_.append("-- ");
    text(columns_.sql_redo().empty() ? columns_.info() : columns_.sql_redo());
    out_.push_back('\n');
    wrote();
  }

 private:
  static constexpr std::array<std::string_view, 7> headings{"SCN",       "TIMESTAMP", "XID",  "USERNAME",
                                                            "OPERATION", "ROLLBACK",  "TABLE"};

  void text(Bytes value) { may_have_controls(value) ? out_.append(printable(value)) : out_.append(value); }

  /// The rows are not held back to be measured, so a column widens when it must.
  void cell(std::size_t column, Bytes value) {
    const std::size_t start = out_.size();
    text(value);
    const std::size_t size = out_.size() - start;
    widths_.at(column) = std::max(widths_.at(column), size);
    const std::size_t blanks = widths_.at(column) - size + 2;
    std::memset(out_.extend(blanks), ' ', blanks);
  }

  std::array<std::size_t, 7> widths_{12, 19, 14, 10, 11, 8, 24};
  ViewColumns columns_;
  bool has_heading_ = false;
  oracle::Xid xid_;
  std::string xid_text_ = "0.0.0";
};

class CsvRows final : public TextSink {
 public:
  explicit CsvRows(WriteText write) : TextSink(std::move(write)) {}

  void take(const Row& row) override {
    begin();
    columns_.load(row);
    columns_.for_each([this](std::string_view /*name*/, const auto& value) {
      put(value);
      out_.push_back(',');
    });
    end_line();
  }
  void finish(bool is_complete) override {
    if (is_complete) begin();
    flush();
  }

 private:
  void begin() {
    if (std::exchange(has_heading_, true)) return;
    columns_.for_each([this](std::string_view name, const auto& /*value*/) {
      out_.append(name);
      out_.push_back(',');
    });
    end_line();
  }
  void end_line() {
    out_.data()[out_.size() - 1] = '\n';
    wrote();
  }
  void put(Plain plain) { out_.append_short(plain.text); }
  void put(Bytes text) { append_csv_text(out_, text, is_for_terminal_); }
  void put(const ViewColumns::Number& number) {
    if (number) append_decimal(out_, *number);
  }

  ViewColumns columns_;
  bool has_heading_ = false;
  bool is_for_terminal_ = output_is_terminal();
};

class JsonRows final : public TextSink {
 public:
  explicit JsonRows(WriteText write) : TextSink(std::move(write)) {}

  void take(const Row& row) override {
    columns_.load(row);
    const std::size_t start = out_.size();
    columns_.for_each([this](std::string_view name, const auto& value) {
      char* at = out_.extend(name.size() + 4);
      copy_short(copy_short(copy_short(at, ",\""), name), "\":");
      put(value);
    });
    out_.data()[start] = '{';
    out_.append_short("}\n");
    wrote();
  }

 private:
  void put(Plain plain) {
    if (plain.text.empty()) return out_.append_short("null");
    copy_short(copy_short(copy_short(out_.extend(plain.text.size() + 2), "\""), plain.text), "\"");
  }
  void put(Bytes text) { text.empty() ? out_.append_short("null") : append_json_text(out_, text); }
  void put(const ViewColumns::Number& number) {
    number ? append_decimal(out_, *number) : out_.append_short("null");
  }

  ViewColumns columns_;
};

class ChangeLines final : public TextSink {
 public:
  explicit ChangeLines(WriteText write) : TextSink(std::move(write)) {}

  void take(const Row& row) override {
    const bool is_of_dictionary = row.table == nullptr || row.table->is_in_dictionary;
    if (row.operation == Operation::ddl) return;
    if (row.operation == Operation::unsupported || (!row.is_sound && is_of_dictionary))
      mine::logminer::refuse(row, row.info);
    if (row.is_withheld && !std::exchange(has_withheld_, true))
      log::warning("{}: this row and any like it are left out, since they may hold a password",
                   describe(row));
    if (!row.has_change() || row.is_withheld) return;
    const mine::logminer::TransactionFacts& facts = *row.transaction;
    const mine::logminer::Place& place = facts.commit.value();
    line_.clear();
    line_.push_back('{');
    plog::append_commit_members(line_, {.transaction = facts.id,
                                        .position = {.scn = place.scn},
                                        .host_time = place.time,
                                        .unix_time = facts.unix_time,
                                        .user = facts.session ? Bytes(facts.session->user) : "",
                                        .name = facts.name});
    plog::Change change = row.change;
    change.table = row.table->id;
    change.scn = row.place.scn;
    learn(*row.table, change);
    json_.append(line_, change);
    // No line is begun that cannot be finished.
    for (const plog::ChangeJson::Gap& gap : json_.gaps())
      json_.fill(gap, change, *row.lobs, facts.id, nullptr);
    std::size_t done = 0;
    for (const plog::ChangeJson::Gap& gap : json_.gaps()) {
      out_.append(line_.view().substr(done, gap.offset - done));
      done = gap.offset;
      json_.fill(gap, change, *row.lobs, facts.id, [this](Bytes text) {
        out_.append(text);
        wrote();
      });
    }
    out_.append(line_.view().substr(done));
    out_.append("}\n");
    wrote();
  }

 private:
  /// A table without a dictionary has as many columns as its rows have shown.
  void learn(const mine::logminer::Table& table, const plog::Change& change) {
    std::size_t columns = table.columns.size();
    for (const Bytes image : {change.before, change.after}) {
      plog::ImageReader reader(table.is_described ? Bytes() : image, 0xffff);
      for (plog::Cell cell; reader.next(cell);) columns = std::max<std::size_t>(columns, cell.column + 1);
    }
    if (known_columns_[table.id] >= columns) return;
    known_columns_[table.id] = columns;
    plog::TableVersion version{table.id, static_cast<const schema::Table&>(table)};
    std::vector<schema::Column>& all = version.table.columns;
    while (all.size() < columns)
      all.push_back({fmt::format("COL {}", all.size() + 1), {oracle::TypeCode::raw}});
    json_.add_table(version);
  }

  plog::ChangeJson json_{plog::ChangeJson::Unprintable::stop};
  std::unordered_map<plog::TableId, std::size_t> known_columns_;
  Buffer line_;
  bool has_withheld_ = false;
};

}  // namespace

void append_csv_text(Buffer& out, Bytes text, bool is_for_terminal) {
  if (text.empty()) return;
  if (is_for_terminal) return append_csv_text(out, printable(text), false);
  const char first = text[std::min(text.find_first_not_of(' '), text.size() - 1)];
  const bool is_formula = Bytes("=+-@\t\r\n").find(first) != Bytes::npos;
  // Some spreadsheets part fields at semicolons or tabs, so every text is quoted.
  char* at = out.room(2 * text.size() + 3);
  *at++ = '"';
  if (is_formula) *at++ = '\'';
  for (const char byte : text) {
    at[0] = byte;
    at[1] = '"';
    at += byte == '"' ? 2 : 1;
  }
  *at++ = '"';
  out.end_at(at);
}

void append_json_text(Buffer& out, Bytes text) {
  const std::size_t start = out.size();
  append_json_string(out, text);
  if (text.find('\xc2') == Bytes::npos) return;
  const std::string json(out.view().substr(start));
  out.resize(start);
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\xc2' && (json[i + 1] & 0xe0) == 0x80) {
      out.append("\\u00");
      append_hex(out, json.substr(++i, 1));
    } else {
      out.push_back(json[i]);
    }
  }
}

RowSink rows_as_table(WriteText write) {
  return std::make_unique<TableRows>(std::move(write));
}

RowSink rows_as_csv(WriteText write) {
  return std::make_unique<CsvRows>(std::move(write));
}

RowSink rows_as_json(WriteText write) {
  return std::make_unique<JsonRows>(std::move(write));
}

RowSink rows_as_changes(WriteText write) {
  return std::make_unique<ChangeLines>(std::move(write));
}

}  // namespace redorep::daemon
