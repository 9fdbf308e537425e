#include <algorithm>

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/odbc/block.hpp"
#include "common/oracle/values.hpp"
#include "roles/mine/dictionary/sys_tables.hpp"
#include "roles/mine/load/large_column.hpp"

namespace redorep::mine {
namespace {

using oracle::TypeCode;

constexpr std::size_t rowid_size = 18;
constexpr std::size_t block_size = std::size_t{1} << 20;
constexpr std::size_t most_rows_in_a_block = 4096;
constexpr std::size_t frame_size = std::size_t{240} << 10;
/// The hex of more would not fit a VARCHAR2.
constexpr std::size_t most_bytes_as_hex = 2000;
constexpr std::size_t longest_character = 4;
/// No number, date or interval is stored in more.
constexpr std::size_t longest_scalar = 22;

/// SQL's RAWTOHEX gives the stored bytes of any scalar, and is built in. Every other way would pass a value
/// through a conversion in the client, or through PL/SQL for each cell.
class RangeReader {
 public:
  RangeReader(TableLoad& load, const RowSink& sink)
      : load_(load), layout_(load.layout), sink_(sink), values_(layout_.decoded.columns.size()) {
    if (layout_.index_key_columns == 0) select("ROWIDTOCHAR(ROWID)", odbc::Form::text, rowid_size);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const auto column = static_cast<u16>(i);
      const auto reads_it = [&](const RowFilter& filter) {
        return std::ranges::binary_search(filter.columns(), column);
      };
      if (column >= layout_.replicated && std::ranges::none_of(layout_.filters, reads_it)) continue;
      if (LargeColumn::takes(layout_.decoded.columns[column].type)) {
        large_.emplace_back(load, column);
      } else {
        add_scalar(column);
      }
    }
    // ODBC reads a column in parts only after all that are bound.
    for (const LargeColumn& column : large_) expressions_.push_back(column.expression());
    unhexed_.extend(row_width_);
  }

  void read(odbc::Connection& connection, const RowRange& range) {
    odbc::Statement query(connection, sql_for(range));
    const std::stop_callback cancel(load_.given_up.get_token(), [&] { query.cancel(); });
    const std::size_t rows = std::clamp<std::size_t>(block_size / row_width_, 1, most_rows_in_a_block);
    odbc::Block block(query, bound_, large_.empty() ? rows : 1);
    query.execute(range.values);
    while (const std::size_t count = block.fetch()) {
      load_.check_wanted();
      for (std::size_t row = 0; row < count; ++row) take(query, block, row);
    }
    flush();
  }

 private:
  struct Scalar {
    u16 column = 0;
    std::size_t place = 0;
    std::size_t hex_parts = 0;  ///< 0 when it comes as it is stored.
  };

  void select(std::string expression, odbc::Form form, std::size_t width) {
    expressions_.push_back(std::move(expression));
    bound_.push_back({form, std::max<std::size_t>(width, 1)});
    row_width_ += width + sizeof(long);
  }

  void add_scalar(u16 column) {
    const oracle::ColumnType& type = layout_.decoded.columns[column].type;
    const std::string name = quoted_name(layout_.decoded.columns[column].name);
    const bool is_text = oracle::is_text(type.code);
    const std::size_t place = bound_.size();
    constexpr oracle::CharsetId clients = oracle::CharsetId::al32utf8;
    if (type.code == TypeCode::raw ||
        (is_text && type.charset == clients && load_.database_charset == clients)) {
      select(name, is_text ? odbc::Form::text : odbc::Form::binary, type.length);
      return scalars_.push_back({column, place, 0});
    }
    if (type.code == TypeCode::boolean) {
      select(fmt::format("CASE WHEN {0} THEN '01' WHEN NOT {0} THEN '00' END", name), odbc::Form::text, 2);
    } else if (!is_text || type.length <= most_bytes_as_hex) {
      select(fmt::format("RAWTOHEX({})", name), odbc::Form::text,
             2 * std::max<std::size_t>(type.length, longest_scalar));
    } else {
      // SUBSTRB would put blanks for a character that it cuts.
      constexpr std::size_t step = most_bytes_as_hex / longest_character;
      for (std::size_t first = 1; first <= type.length; first += step)
        select(fmt::format("RAWTOHEX(SUBSTR({}, {}, {}))", name, first, step), odbc::Form::text,
               2 * most_bytes_as_hex);
    }
    scalars_.push_back({column, place, bound_.size() - place});
  }

  std::string sql_for(const RowRange& range) const {
    std::vector<std::string> limits;
    if (!range.from.empty()) limits.push_back(fmt::format("ROWID >= CHARTOROWID('{}')", range.from));
    if (!range.to.empty()) limits.push_back(fmt::format("ROWID < CHARTOROWID('{}')", range.to));
    if (!range.condition.empty()) limits.push_back("(" + range.condition + ")");
    std::vector<std::string> order;
    if (range.is_sorted) {
      for (const u16 column : layout_.decoded.key)
        order.push_back(quoted_name(layout_.decoded.columns[column].name));
    }
    return fmt::format("SELECT {} FROM {} AS OF SCN {}{}{}{}{}", fmt::join(expressions_, ", "),
                       layout_.quoted_name(), number(load_.scn), limits.empty() ? "" : " WHERE ",
                       fmt::join(limits, " AND "), order.empty() ? "" : " ORDER BY ", fmt::join(order, ", "));
  }

  /// The one that the stream gives to a row of an index-organized table.
  oracle::RowId stand_in_rowid() {
    key_.clear();
    for (const u16 column : std::span(layout_.column_by_storage).first(layout_.index_key_columns)) {
      key_.put(static_cast<u8>(values_.at(column).size()));
      key_.append(values_[column]);
    }
    return oracle::stand_in_rowid(key_.view());
  }

  void take(odbc::Statement& query, const odbc::Block& block, std::size_t row) {
    char* end = unhexed_.data();
    for (const auto& [column, place, hex_parts] : scalars_) {
      const char* const start = end;
      for (std::size_t part = 0; part < hex_parts; ++part)
        end = write_from_hex(end, block.cell(row, place + part));
      values_[column] = hex_parts == 0 ? block.cell(row, place) : Bytes(start, end);
    }
    if (!std::ranges::all_of(layout_.filters,
                             [this](const RowFilter& filter) { return filter.passes(values_); }))
      return;
    for (std::size_t i = 0; i < large_.size(); ++i) large_[i].read(query, bound_.size() + i, sink_);

    plog::put_change_header(
        inserts_, plog::Operation::insert, layout_.id, load_.scn,
        layout_.index_key_columns == 0 ? parse_rowid(block.cell(row, 0)) : stand_in_rowid());
    plog::ImageWriter image(inserts_);
    auto large = large_.begin();
    for (std::size_t column = 0; column < layout_.replicated; ++column) {
      if (large != large_.end() && large->column() == column) {
        large++->put(image);
      } else {
        image.put(column, values_[column]);
      }
    }
    image.finish();
    ++count_;
    // A reader keeps the chunks of a row until the row comes.
    if (inserts_.size() >= frame_size || load_.lobs != std::exchange(lobs_seen_, load_.lobs)) flush();
  }

  void flush() {
    if (count_ != 0) sink_.rows(std::exchange(count_, 0), std::exchange(inserts_, {}));
  }

  TableLoad& load_;
  const TableLayout& layout_;
  const RowSink& sink_;
  std::vector<std::string> expressions_;
  std::vector<odbc::Block::Column> bound_;
  std::size_t row_width_ = 0;
  std::vector<Scalar> scalars_;
  std::vector<LargeColumn> large_;

  std::vector<Bytes> values_;
  Buffer unhexed_;
  Buffer key_;
  Buffer inserts_;
  u32 count_ = 0;
  u64 lobs_seen_ = 0;
};

}  // namespace

void read_range(Source& source, TableLoad& load, const RowRange& range, const RowSink& sink) {
  source.needing(load.privilege(), [&] { RangeReader(load, sink).read(source.connection(), range); });
}

}  // namespace redorep::mine
