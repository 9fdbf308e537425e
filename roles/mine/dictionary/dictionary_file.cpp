// Both kinds of dictionary file are one JSON object: a few settings, and an array of rows for each SYS table.
// They are read as a stream of events, since a large one would take many times its size as a document.

#include <algorithm>
#include <limits>
#include <map>

#include <boost/json/basic_parser_impl.hpp>

#include "common/base/text.hpp"
#include "roles/mine/dictionary/flat_file.hpp"

namespace redorep::mine {
namespace {

namespace json = boost::json;

constexpr std::string_view version_key = "redorep-dictionary";
constexpr u32 file_version = 1;
constexpr std::size_t chunk_size = std::size_t{256} << 10;
constexpr std::size_t longest_text = std::size_t{64} << 10;
constexpr std::size_t most_settings = 1000;

struct Scalar {
  enum class Kind : u8 { whole, string, null, other };
  Kind kind = Kind::other;
  std::string text;
};

std::string from_hex(std::string_view digits, std::string_view key) {
  if (!is_hex(digits)) fail(Status::usage, "\"{}\" must be pairs of hexadecimal digits", key);
  std::string bytes(digits.size() / 2, '\0');
  write_from_hex(bytes.data(), digits);
  return bytes;
}

/// Makes a dictionary of the file's values. Depth 1 has the settings, and depth 3 the cells of a row.
class Importer {
 public:
  void open(bool is_array) {
    ++depth_;
    if (depth_ == 1 && is_array) fail(Status::usage, "it must be a JSON object");
    if (depth_ == 2) open_member(is_array);
    if (depth_ == 3 && table_ != nullptr) {
      if (is_array) fail(Status::usage, "{} must be made of JSON objects", member_);
      address_ = {};
      std::ranges::fill(cells_, std::nullopt);
    }
    is_first_element_ = is_array;
  }

  void close() {
    if (depth_ == 3 && table_ != nullptr) close_row();
    if (--depth_ == 1) table_ = nullptr;
  }

  void key(std::string_view name) {
    if (depth_ == 1) member_ = name;
    if (depth_ == 3) key_ = name;
  }

  void value(const Scalar& value) {
    // OpenLogReplicator gives flags as a pair, of which the first has the low 64 bits.
    const bool is_cell = depth_ == 3 || (depth_ == 4 && is_first_element_);
    is_first_element_ = false;
    if (depth_ == 1) {
      if (table_named(member_) != nullptr) fail(Status::usage, "\"{}\" must be an array", member_);
      if (settings_.size() < most_settings) settings_[member_] = value;
      if (member_ == version_key && number<u32>(version_key) != file_version) {
        fail(Status::usage, "it has format version {}; this release reads {}. Upgrade redorep", value.text,
             file_version);
      }
    } else if (table_ != nullptr) {
      if (depth_ == 2) fail(Status::usage, "{} must be made of JSON objects", member_);
      if (is_cell) set_cell(value);
    } else if (member_ == "threads" && depth_ == 3 && key_ == "thread") {
      dictionary_.threads.push_back(to_number<u16>(value, key_));
    }
  }

  Dictionary finish() {
    if (!has_objects_ && settings_.contains("schema-ref-scn")) {
      fail(Status::usage, "this checkpoint has no tables; use the one with SCN {} in its name",
           number<u64>("schema-ref-scn"));
    }
    if (!has_objects_)
      fail(Status::usage, "it has neither redorep's \"OBJ$\" nor OpenLogReplicator's \"sys-obj\"");
    dictionary_.start = {number<u32>("resetlogs"), number<u32>("activation"),
                         oracle::Scn{number<u64>("scn")}};
    if (settings_.contains("open-scn")) dictionary_.start.open_scn = oracle::Scn{number<u64>("open-scn")};
    // A database without containers calls itself 0 in its redo, and -1 in some checkpoints.
    dictionary_.container = setting("con-id").text == "-1" ? 0 : number<u16>("con-id");
    take_text("db-timezone", dictionary_.time_zone);
    take_text("nls-character-set", dictionary_.character_set);
    take_text("nls-nchar-character-set", dictionary_.national_character_set);
    return std::move(dictionary_);
  }

 private:
  static const SysTableInfo* table_named(std::string_view name) {
    const auto found = std::ranges::find_if(sys_tables(), [&](const SysTableInfo& table) {
      return table.name == name || (!name.empty() && table.checkpoint_key == name);
    });
    return found == sys_tables().end() ? nullptr : &*found;
  }

  void open_member(bool is_array) {
    table_ = table_named(member_);
    if (table_ == nullptr) return;
    if (!is_array) fail(Status::usage, "\"{}\" must be an array", member_);
    is_checkpoint_ = member_ != table_->name;
    has_objects_ = has_objects_ || table_->table == SysTable::objects;
  }

  std::string_view key_of(const SysColumn& column) const {
    return is_checkpoint_ ? column.checkpoint_key : column.name;
  }

  void set_cell(const Scalar& value) {
    if (key_ == (is_checkpoint_ ? "row-id" : "ROWID")) {
      address_ = parse_rowid(value.text);
      return;
    }
    const auto column =
        std::ranges::find(table_->columns, key_, [this](const auto& one) { return key_of(one); });
    if (key_.empty() || column == table_->columns.end()) return;
    const bool is_string = column->kind == SysColumn::Kind::text || column->kind == SysColumn::Kind::blob;
    if (value.kind != Scalar::Kind::null &&
        value.kind != (is_string ? Scalar::Kind::string : Scalar::Kind::whole))
      fail(Status::usage, "\"{}\" in {} must be {}", key_, member_,
           is_string ? "a string" : "a whole number");
    const auto index = static_cast<std::size_t>(column - table_->columns.begin());
    // A checkpoint writes these NULLs as -1. So it cannot tell FLOAT(p) from NUMBER(p,-1).
    const bool is_null =
        Bytes(value.text) == "-1" && (key_ == "precision" || key_ == "scale" || key_ == "guard-id");
    if (column->kind == SysColumn::Kind::blob) {
      cells_.at(index) = from_hex(value.text, key_);
    } else {
      cells_.at(index).emplace(is_null ? Bytes() : value.text);
    }
  }

  void close_row() {
    const SysRow row(table_->table, address_, cells_);
    if (const SysColumn* lacking = row.first_lacking())
      fail(Status::usage, "\"{}\" is missing from {}", key_of(*lacking), member_);
    dictionary_.catalog.add(row);
  }

  const Scalar& setting(std::string_view key) const {
    const auto found = settings_.find(key);
    if (found == settings_.end()) fail(Status::usage, "\"{}\" is missing from the file", key);
    return found->second;
  }

  template <typename T>
  static T to_number(const Scalar& value, std::string_view key) {
    constexpr u64 most = std::numeric_limits<T>::max();
    if (value.kind != Scalar::Kind::whole || value.text.starts_with('-') || parse_number(value.text) > most)
      fail(Status::usage, "\"{}\" must be a whole number from 0 to {}", key, most);
    return static_cast<T>(parse_number(value.text));
  }

  template <typename T>
  T number(std::string_view key) const {
    return to_number<T>(setting(key), key);
  }

  void take_text(std::string_view key, std::string& text) const {
    if (!settings_.contains(key)) return;
    if (setting(key).kind != Scalar::Kind::string) fail(Status::usage, "\"{}\" must be a string", key);
    text = setting(key).text;
  }

  Dictionary dictionary_;
  std::map<std::string, Scalar, std::less<>> settings_;
  int depth_ = 0;
  std::string member_;
  std::string key_;
  const SysTableInfo* table_ = nullptr;
  oracle::RowId address_;
  std::array<std::optional<std::string>, most_sys_columns> cells_;
  bool is_checkpoint_ = false;
  bool is_first_element_ = false;
  bool has_objects_ = false;
};

/// The handler that Boost's parser asks for.
struct Events {
  static constexpr std::size_t max_object_size = max_dictionary_size;
  static constexpr std::size_t max_array_size = max_dictionary_size;
  static constexpr std::size_t max_key_size = longest_text;
  static constexpr std::size_t max_string_size = longest_text;
  using Code = json::error_code;
  using Text = json::string_view;

  static bool on_document_begin(Code& /*error*/) { return true; }
  static bool on_document_end(Code& /*error*/) { return true; }
  static bool on_number_part(Text /*digits*/, Code& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Code& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Code& /*error*/) { return true; }

  bool on_object_begin(Code& /*error*/) { return importer.open(false), true; }
  bool on_array_begin(Code& /*error*/) { return importer.open(true), true; }
  bool on_object_end(std::size_t /*size*/, Code& /*error*/) { return importer.close(), true; }
  bool on_array_end(std::size_t /*size*/, Code& /*error*/) { return importer.close(), true; }
  bool on_key_part(Text part, std::size_t /*size*/, Code& /*error*/) { return gathered.append(part), true; }
  bool on_string_part(Text part, std::size_t /*size*/, Code& /*error*/) {
    return gathered.append(part), true;
  }
  bool on_key(Text last, std::size_t /*size*/, Code& /*error*/) {
    gathered.empty() ? importer.key(last) : importer.key(whole(last));
    return true;
  }
  bool on_string(Text last, std::size_t /*size*/, Code& /*error*/) {
    return give(Scalar::Kind::string, whole(last));
  }
  bool on_int64(i64 value, Text /*digits*/, Code& /*error*/) {
    return give(Scalar::Kind::whole, std::to_string(value));
  }
  bool on_uint64(u64 value, Text /*digits*/, Code& /*error*/) {
    return give(Scalar::Kind::whole, std::to_string(value));
  }
  bool on_double(double /*value*/, Text /*digits*/, Code& /*error*/) { return give(Scalar::Kind::other, ""); }
  bool on_bool(bool /*value*/, Code& /*error*/) { return give(Scalar::Kind::other, ""); }
  bool on_null(Code& /*error*/) { return give(Scalar::Kind::null, ""); }

  std::string whole(Text last) { return std::exchange(gathered.append(last), {}); }
  bool give(Scalar::Kind kind, std::string text) { return importer.value({kind, std::move(text)}), true; }

  Importer importer;
  std::string gathered;
};

/// `next` gives the text in pieces, and then an empty one.
Dictionary import(const std::function<Bytes()>& next) {
  Bytes text = next();
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail(Status::usage, "it is UTF-16; save it as UTF-8");
  if (is_flat_file(without_bom(text))) return import_flat_file(without_bom(text), next);
  json::basic_parser<Events> parser(json::parse_options{});
  u64 line = 1;
  for (text = without_bom(text);; text = next()) {
    json::error_code error;
    const std::size_t used =
        parser.done() ? 0 : parser.write_some(!text.empty(), text.data(), text.size(), error);
    if (!error && !trimmed(text.substr(used)).empty()) error = json::error::extra_data;
    for (std::size_t at = text.find('\n'); at < used; at = text.find('\n', at + 1)) ++line;
    if (error) fail(Status::usage, "line {}: it is not JSON in UTF-8 ({})", line, error.message());
    if (text.empty()) return parser.handler().importer.finish();
  }
}

void append_row(Buffer& out, const SysRow& row) {
  const std::span<const SysColumn> columns = info_of(row.table()).columns;
  char separator = '{';
  const auto append_key = [&](std::string_view key) {
    out.push_back(std::exchange(separator, ','));
    append_json_string(out, key);
    out.push_back(':');
  };
  if (row.address() != oracle::RowId{}) {
    append_key("ROWID");
    append_json_string(out, to_string(row.address()));
  }
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::optional<Bytes> cell = row.cell(index);
    if (!cell) continue;
    append_key(columns[index].name);
    if (cell->empty()) {
      out.append("null");
    } else if (columns[index].kind == SysColumn::Kind::text) {
      append_json_string(out, *cell);
    } else {
      out.append(columns[index].kind == SysColumn::Kind::blob ? '"' + to_hex(*cell) + '"'
                                                              : std::string(*cell));
    }
  }
  out.push_back('}');
}

}  // namespace

Dictionary parse_dictionary(std::string_view json) {
  return import([&] { return std::exchange(json, ""); });
}

Dictionary load_dictionary(const Path& path) {
  try {
    const File file(path, File::Mode::read);
    if (file.size() > max_dictionary_size) fail(Status::usage, "it is over the limit of 1 GiB");
    std::string chunk(chunk_size, '\0');
    u64 offset = 0;
    return import([&] {
      const std::size_t size = file.read_at(offset, chunk.data(), chunk.size());
      offset += size;
      return Bytes(chunk.data(), size);
    });
  } catch (const Error& error) {
    fail(Status::usage, "dictionary {}: {}", path.string(), error.what());
  }
}

void write_dictionary(const Dictionary& dictionary, const Path& path) {
  Buffer out(fmt::format(R"({{"{}":{},"scn":{},"resetlogs":{},"activation":{},"con-id":{})", version_key,
                         file_version, number(dictionary.start.scn), dictionary.start.incarnation,
                         dictionary.start.activation, dictionary.container));
  if (const auto& open = dictionary.start.open_scn)
    out.append(fmt::format(R"(,"open-scn":{})", number(*open)));
  for (const auto& [key, text] : {std::pair("db-timezone", &dictionary.time_zone),
                                  std::pair("nls-character-set", &dictionary.character_set),
                                  std::pair("nls-nchar-character-set", &dictionary.national_character_set)}) {
    out.append(fmt::format(",\"{}\":", key));
    append_json_string(out, *text);
  }
  out.append(",\n\"threads\":[");
  Bytes separator;
  for (const u16 thread : dictionary.threads)
    out.append(fmt::format(R"({}{{"thread":{}}})", std::exchange(separator, ","), thread));
  for (const SysTableInfo& table : sys_tables()) {
    out.append(fmt::format("],\n\"{}\":[", table.name));
    separator = "\n";
    dictionary.catalog.for_each(table.table, [&](const SysRow& row) {
      out.append(std::exchange(separator, ",\n"));
      append_row(out, row);
    });
  }
  out.append("]}\n");
  replace_file(path, out.view());
}

}  // namespace redorep::mine
