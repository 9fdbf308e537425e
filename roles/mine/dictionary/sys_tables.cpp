#include "roles/mine/dictionary/sys_tables.hpp"

#include <algorithm>
#include <charconv>

#include "common/base/byte_view.hpp"

namespace redorep::mine {
namespace {

using enum SysColumn::Kind;

constexpr SysColumn part(std::string_view name, std::string_view checkpoint_key = {}) {
  return {name, checkpoint_key, number, true};
}

// USER$ also holds password hashes, which must never be listed here.
constexpr auto users = std::to_array<SysColumn>({{"USER#", "user"}, {"NAME", "name", text}});
constexpr auto objects = std::to_array<SysColumn>({{"OBJ#", "obj"},
                                                   {"DATAOBJ#", "data-obj"},
                                                   {"OWNER#", "owner"},
                                                   {"NAME", "name", text},
                                                   {"TYPE#", "type"},
                                                   {"FLAGS", "flags", flags}});
constexpr auto tables = std::to_array<SysColumn>({{"OBJ#", "obj"},
                                                  {"DATAOBJ#", "data-obj"},
                                                  {"CLUCOLS", "clu-cols"},
                                                  {"PROPERTY", "property", flags},
                                                  {"FLAGS", "flags", flags}});
constexpr auto columns = std::to_array<SysColumn>({{"OBJ#", "obj"},
                                                   {"COL#", "col"},
                                                   {"SEGCOL#", "seg-col"},
                                                   {"INTCOL#", "int-col"},
                                                   {"NAME", "name", text},
                                                   {"TYPE#", "type"},
                                                   {"LENGTH", "length"},
                                                   {"PRECISION#", "precision"},
                                                   {"SCALE", "scale"},
                                                   {"NULL$", "null"},
                                                   {"PROPERTY", "property", flags},
                                                   {"CHARSETID", "charset-id"},
                                                   {"CHARSETFORM", "charset-form"}});
constexpr auto constraints =
    std::to_array<SysColumn>({{"OBJ#", "obj"}, {"CON#", "con"}, {"TYPE#", "type"}, {"ENABLED"}});
constexpr auto constraint_columns =
    std::to_array<SysColumn>({{"OBJ#", "obj"}, {"CON#", "con"}, {"INTCOL#", "int-col"}, {"POS#"}});
constexpr auto partitions =
    std::to_array<SysColumn>({{"BO#", "bo"}, part("OBJ#", "obj"), {"DATAOBJ#", "data-obj"}});
constexpr auto subpartitions =
    std::to_array<SysColumn>({{"POBJ#", "p-obj"}, part("OBJ#", "obj"), {"DATAOBJ#", "data-obj"}});
constexpr auto lobs = std::to_array<SysColumn>({{"OBJ#", "obj"},
                                                {"INTCOL#", "int-col"},
                                                part("LOBJ#", "l-obj"),
                                                part("IND#"),
                                                {"CHUNK"},
                                                {"FLAGS", "", flags},
                                                {"PROPERTY", "", flags}});
constexpr auto lob_fragments = std::to_array<SysColumn>({{"PARENTOBJ#", "parent-obj"},
                                                         part("FRAGOBJ#", "frag-obj"),
                                                         part("INDFRAGOBJ#"),
                                                         {"FRAGFLAGS", "", flags}});
constexpr auto composite_lobs = std::to_array<SysColumn>({{"LOBJ#", "l-obj"}, part("PARTOBJ#", "part-obj")});
constexpr auto defaults = std::to_array<SysColumn>(
    {{"TABOBJ#", "tab-obj"}, {"COLNUM", "col-num"}, {"BINARYDEFVAL", "", blob}, {"GUARD_ID", "guard-id"}});
constexpr auto indexes =
    std::to_array<SysColumn>({{"BO#"}, part("OBJ#"), {"DATAOBJ#"}, {"TYPE#"}, {"PROPERTY", "", flags}});
constexpr auto index_columns = std::to_array<SysColumn>({{"BO#"}, {"OBJ#"}, {"INTCOL#"}, {"POS#"}});
static_assert(columns.size() == most_sys_columns);

constexpr std::array<SysTableInfo, sys_table_count> all{{
    {SysTable::users, "USER$", "sys-user", users},
    {SysTable::objects, "OBJ$", "sys-obj", objects},
    {SysTable::tables, "TAB$", "sys-tab", tables},
    {SysTable::columns, "COL$", "sys-col", columns},
    {SysTable::constraints, "CDEF$", "sys-cdef", constraints},
    {SysTable::constraint_columns, "CCOL$", "sys-ccol", constraint_columns},
    {SysTable::partitions, "TABPART$", "sys-tabpart", partitions},
    {SysTable::composite_partitions, "TABCOMPART$", "sys-tabcompart", partitions},
    {SysTable::subpartitions, "TABSUBPART$", "sys-tabsubpart", subpartitions},
    {SysTable::lobs, "LOB$", "sys-lob", lobs},
    {SysTable::lob_fragments, "LOBFRAG$", "sys-lob-frag", lob_fragments},
    {SysTable::composite_lobs, "LOBCOMPPART$", "sys-lob-comp-part", composite_lobs},
    {SysTable::defaults, "ECOL$", "sys-ecol", defaults},
    {SysTable::indexes, "IND$", "", indexes},
    {SysTable::index_columns, "ICOL$", "", index_columns},
}};

/// Modulo 2^64.
std::optional<u64> low_bits_of(Bytes decimal) {
  const bool is_negative = decimal.starts_with('-');
  if (is_negative) decimal.remove_prefix(1);
  if (decimal.empty()) return std::nullopt;
  u64 value = 0;
  for (const char digit : decimal) {
    if (digit < '0' || digit > '9') return std::nullopt;
    value = value * 10 + static_cast<u64>(digit - '0');
  }
  return is_negative ? 0 - value : value;
}

/// Whether it is small, and already in the form that a cell has.
bool is_plain_number(Bytes decimal) {
  return decimal.size() <= 18 && (decimal.size() == 1 || decimal[0] != '0') &&
         std::ranges::all_of(decimal, [](char digit) { return digit >= '0' && digit <= '9'; });
}

void append_cell(std::string& cells, const SysTableInfo& table, std::size_t column, Bytes value) {
  const SysColumn& about = table.columns[column];
  std::array<char, 24> digits{};
  if (!value.empty() && (about.kind == SysColumn::Kind::number || about.kind == flags) &&
      !is_plain_number(value)) {
    const std::optional<u64> bits = low_bits_of(value);
    if (!bits) fail(Status::usage, "{}.{} must be a whole number", table.name, about.name);
    const auto print = [&](auto whole) {
      return std::to_chars(digits.data(), digits.data() + digits.size(), whole).ptr;
    };
    value = Bytes(digits.data(), about.kind == flags ? print(*bits) : print(static_cast<i64>(*bits)));
  }
  std::array<char, max_varint_size> tag{};
  for (const char byte : Bytes(tag.data(), write_varint(tag.data(), value.size() + 1))) cells.push_back(byte);
  cells.append(value);
}

[[gnu::always_inline]] inline std::optional<Bytes> take_cell(StoredView& in) {
  const u64 tag = in.take_varint();
  return tag == 0 ? std::nullopt : std::optional(in.take(tag - 1));
}

[[gnu::always_inline]] inline void skip_cells(StoredView& in, std::size_t count) {
  for (; count > 0; --count) {
    const u8 tag = in.at<u8>(0);
    if (tag < 0x80) {
      in.take(std::max<u8>(tag, 1));
    } else {
      take_cell(in);
    }
  }
}

}  // namespace

std::span<const SysTableInfo> sys_tables() {
  return all;
}

const SysTableInfo& info_of(SysTable table) {
  return all.at(static_cast<std::size_t>(table));
}

std::optional<std::size_t> SysTableInfo::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &SysColumn::name);
  return found == columns.end() ? std::nullopt : std::optional(found - columns.begin());
}

SysRow::SysRow(SysTable table, oracle::RowId address, std::span<const std::optional<std::string>> cells)
    : address_(address), table_(table) {
  const SysTableInfo& info = info_of(table);
  for (std::size_t column = 0; column < info.columns.size(); ++column) {
    const std::optional<std::string>& value = cells[column];
    value ? append_cell(cells_, info, column, *value) : cells_.push_back('\0');
  }
}

void SysRow::set(std::size_t column, Bytes value) {
  std::string cell;
  append_cell(cell, info_of(table_), column, value);
  StoredView in(cells_);
  skip_cells(in, column);
  const std::size_t start = cells_.size() - in.size();
  take_cell(in);
  cells_.replace(start, cells_.size() - in.size() - start, cell);
}

std::optional<Bytes> SysRow::cell(std::size_t column) const {
  StoredView in(cells_);
  skip_cells(in, column);
  return take_cell(in);
}

std::optional<Bytes> SysRow::cell(std::string_view column) const {
  return cell(info_of(table_).find(column).value());
}

const SysColumn* SysRow::first_lacking() const {
  const std::span<const SysColumn> listed = info_of(table_).columns;
  StoredView in(cells_);
  for (const SysColumn& column : listed) {
    if (take_cell(in)) continue;
    const bool is_optional =
        column.checkpoint_key.empty() || column.name == "GUARD_ID" || column.name == "FLAGS";
    if (&column == listed.data() || !is_optional) return &column;
  }
  return nullptr;
}

std::optional<i64> SysRow::number_in(std::optional<Bytes> cell) {
  const std::optional<u64> bits = low_bits_of(cell.value_or(""));
  return bits ? std::optional(static_cast<i64>(*bits)) : std::nullopt;
}

oracle::RowId parse_rowid(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto number_at = [&](std::size_t start, std::size_t size) {
    u32 value = 0;
    for (std::size_t at = start; at < start + size; ++at) {
      const std::size_t digit = text.size() == 18 ? digits.find(text[at]) : std::string_view::npos;
      if (digit == std::string_view::npos) fail(Status::usage, "a ROWID must be 18 digits of base 64");
      value = value << 6 | static_cast<u32>(digit);
    }
    return value;
  };
  return {oracle::DataObjectId{number_at(0, 6)}, number_at(6, 3) << 22 | number_at(9, 6),
          static_cast<u16>(number_at(15, 3))};
}

}  // namespace redorep::mine
