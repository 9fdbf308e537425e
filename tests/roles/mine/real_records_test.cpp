// Single records that Oracle 11.2, 19c and 26ai wrote, against what LogMiner and their publisher found in
// them.
#include <set>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>

#include "tests/roles/mine/decoder_rig.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {
namespace {

namespace json = boost::json;
using Columns = std::map<int, std::string>;

constexpr u16 column_count = 420;

u32 number_at(const json::value& object, const char* key) {
  return object.as_object().contains(key) ? object.at(key).to_number<u32>() : 0;
}

Columns columns_of(const json::value& map) {
  Columns columns;
  for (const auto& column : map.as_object()) {
    columns[std::stoi(std::string(column.key()))] =
        column.value().is_null() ? "" : from_hex(column.value().as_string());
  }
  return columns;
}

/// With `over` winning, unless it is NULL and `keep_values` is set.
Columns overlaid(Columns base, const Columns& over, bool keep_values = false) {
  for (const auto& [column, value] : over) {
    if (!keep_values || !value.empty() || !base.contains(column)) base[column] = value;
  }
  return base;
}

Columns as_whole_row(Columns columns) {
  for (int column = 1; column <= column_count; ++column) columns.try_emplace(column);
  return columns;
}

struct Case {
  explicit Case(const Path& path) : file(json::parse(read_all(path))) {
    format.order = file.at("endianness") == "big" ? std::endian::big : std::endian::little;
    format.compatibility =
        static_cast<u32>(std::stoul(std::string(file.at("compat").as_string()), nullptr, 16));
    for (const json::value& record : file.at("records").as_array())
      bytes.push_back(from_hex(record.at("hex").as_string()));
    bytes.back().reserve(bytes.back().size() + Buffer::slack);
    for (const json::value& record : expected("records")) {
      dictionary.container = static_cast<u16>(number_at(record, "con_id"));
      add_table(number_at(record, "obj"), number_at(record, "dataobj"));
      if (!record.as_object().contains("xid")) continue;
      std::size_t end = 0;
      std::string xid(record.at("xid").as_string());
      const auto take = [&] { return std::stoul(xid = xid.substr(end == 0 ? 0 : end + 1), &end, 16); };
      transactions.insert({dictionary.container,
                           {static_cast<u16>(take()), static_cast<u16>(take()), static_cast<u32>(take())}});
    }
  }

  const json::array& expected(const char* key) const { return file.at("expect").at(key).as_array(); }

  /// No definitions were published, so every column is RAW.
  void add_table(u32 object, u32 segment) {
    if (object == 0 || !objects.insert(object).second) return;
    mine::Dictionary::Table table{
        "APP", fmt::format("T{}", object), {oracle::ObjectId{object}}, {oracle::DataObjectId{segment}}};
    for (u16 number = 1; number <= column_count; ++number) {
      table.columns.push_back(
          {fmt::format("C{}", number), {oracle::TypeCode::raw}, true, number, number, number, true});
    }
    dictionary.tables.push_back(table);
  }

  std::vector<DecoderRig::Change> decode() const {
    DecoderRig rig(dictionary, format);
    for (const plog::TransactionId& id : transactions) rig.begin(id);
    for (const json::value& index : expected("order")) {
      rig.decode(redo::parse_record(redo::View(bytes.at(index.to_number<std::size_t>()), format.order)));
    }
    std::vector<DecoderRig::Change> changes;
    for (const plog::TransactionId& id : transactions)
      std::ranges::copy(rig.commit(id), std::back_inserter(changes));
    return changes;
  }

  json::value file;
  redo::Format format;
  std::vector<std::string> bytes;
  mine::Dictionary dictionary;
  std::set<u32> objects;
  std::set<plog::TransactionId> transactions;
};

void check_against_logminer(const DecoderRig::Change& found, const json::value& logminer) {
  const Columns after = overlaid(found.before, found.after);
  for (const auto& [list, row] : {std::pair("set", &after), std::pair("where", &found.before)}) {
    if (!logminer.as_object().contains(list)) continue;
    for (const auto& [column, value] : columns_of(logminer.at(list))) {
      INFO(list << " column " << column);
      CHECK(row->at(column) == value);
    }
  }
}

void check_change(const DecoderRig::Change& found, const json::value& expected) {
  CHECK(name_of(found.operation) == std::string_view(expected.at("operation").as_string()));
  CHECK(found.row == std::string_view(expected.at("rowid").as_string()));
  const Columns before =
      overlaid(columns_of(expected.at("supplemental")), columns_of(expected.at("before")), true);
  const Columns after = columns_of(expected.at("after"));
  if (found.operation == plog::Operation::insert) {
    CHECK(found.after == as_whole_row(after));
  } else if (found.operation == plog::Operation::remove) {
    CHECK(found.before == as_whole_row(before));
  } else {
    Columns known = before;
    for (const auto& column : after) known.try_emplace(column.first);
    CHECK(found.before == known);
    CHECK(overlaid(found.before, found.after) == overlaid(known, after));
  }
  if (expected.as_object().contains("logminer")) check_against_logminer(found, expected.at("logminer"));
}

TEST_CASE("every heap-table case of real records gives its changes") {
  NEEDS_SHARED(shared);
  int cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(shared / "oracle/real/records")) {
    if (entry.path().extension() != ".json") continue;
    INFO(entry.path().filename());
    const Case real(entry.path());
    for (std::size_t i = 0; i < real.bytes.size(); ++i) {
      const redo::Record record = redo::parse_record(redo::View(real.bytes[i], real.format.order));
      const json::value& expected = real.expected("records").at(i);
      CHECK(number(record.scn) == expected.at("scn").to_number<u64>());
      CHECK(record.sub_scn == number_at(expected, "subscn"));
      json::array field_counts;
      for (mine::VectorReader vectors(record.vectors, real.format); !vectors.empty();) {
        field_counts.emplace_back(static_cast<i64>(vectors.take().fields.count()));
      }
      CHECK((field_counts == expected.at("field_counts").as_array()));
    }
    if (!real.file.at("expect").as_object().contains("changes")) continue;
    ++cases;
    const std::vector<DecoderRig::Change> found = real.decode();
    REQUIRE(found.size() == real.expected("changes").size());
    for (std::size_t i = 0; i < found.size(); ++i) check_change(found[i], real.expected("changes").at(i));
  }
  CHECK(cases >= 21);
}

TEST_CASE("a real change that lacks its last record cannot commit") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/update-three-pieces.json");
  real.file.at("expect").at("order").as_array().pop_back();
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("lacks its last piece"));
}

TEST_CASE("a real rollback that undoes half of a migration cannot commit") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/rollback-migration.json");
  real.file.at("expect").at("order").as_array().pop_back();
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("only part of a row change"));
}

TEST_CASE("a real rollback without its change is an error") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/rollback-delete.json");
  json::array& order = real.file.at("expect").at("order").as_array();
  order.erase(order.begin());
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("matches no change"));
}

TEST_CASE("a real direct-path block that names no transaction stops the decoder if its table is replicated") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/direct-path-table-block.json");
  real.add_table(1, 1);
  CHECK(real.decode().empty());
  const u32 segment = number_at(real.file.at("expect").at("storage"), "obj");
  real.add_table(segment, segment);
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("direct-path"));
}

/// Adds the 24.6 with which a transaction loads a block.
void add_loader(Case& real, const plog::TransactionId& id) {
  std::string vector(32 + 4 + 16, '\0');
  vector.replace(0, 2, "\x18\x06");
  store(&vector[32], u32{16} << 16 | 4);
  store(&vector[44], u64{id.xid.wrap} << 32 | u64{id.xid.slot} << 16 | id.xid.segment);
  std::string& record = real.bytes.at(0) += vector;
  store(record.data(), static_cast<u32>(record.size()));
  real.transactions.insert(id);
}

TEST_CASE("the rows of a real direct-path block are inserts of the transaction that loads it") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/direct-path-table-block.json");
  const json::value& expected = real.file.at("expect").at("storage");
  const oracle::DataObjectId segment{number_at(expected, "obj")};
  real.add_table(7, number(segment));
  add_loader(real, {1, {3, 4, 5}});
  const std::vector<DecoderRig::Change> rows = real.decode();
  REQUIRE(rows.size() == number_at(expected, "rows"));
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    CHECK(rows[slot].operation == plog::Operation::insert);
    CHECK(rows[slot].row == to_string(oracle::RowId{segment, 0x20671, static_cast<u16>(slot)}));
    CHECK(rows[slot].after.at(1) == std::string{'\xc1', static_cast<char>(slot + 2)});
    CHECK(rows[slot].after.at(2).size() == 99);
    CHECK(rows[slot].after.at(3).size() == 150);
  }

  // From the record's start: the data header, and the last row, which lies first.
  constexpr std::size_t header = 24 + 32 + 8 + 24 + 3 * 24;
  constexpr std::size_t row = header + 0x167f;
  const auto [offset, byte, fault] = GENERATE_COPY(table<std::size_t, int, std::string>({
      {header, 0x40, "compressed"},
      {header + 1, 2, "several tables"},
      {header + 2, 8, "unknown form"},
      {row + 3, 0, "not plain columns"},
      {row, 0x28, "several pieces"},
      {row + 2, 1, "do not add up"},
  }));
  real.bytes[0][offset] = static_cast<char>(byte);
  CHECK_THROWS_WITH(real.decode(), Catch::Contains(fault));
}

TEST_CASE("a block that is loaded twice shows that a load was rolled back in silence") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/direct-path-table-block.json");
  real.add_table(7, number_at(real.file.at("expect").at("storage"), "obj"));
  add_loader(real, {1, {3, 4, 5}});
  real.file.at("expect").at("order") = json::array{0, 0};
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("may have taken back its direct-path load"));
}

/// Makes the case's one table index-organized, with three key columns and four others.
void organize_by_index(Case& real, u32 index) {
  real.dictionary.tables.clear();
  real.add_table(index - 1, 0);
  mine::Dictionary::Table& table = real.dictionary.tables.at(0);
  table.is_index_organized = true;
  table.columns.resize(7);
  table.index_objects = {oracle::ObjectId{index}};
  table.segments = {oracle::DataObjectId{index}};
  table.key = {1, 2, 3};
}

TEST_CASE("a real direct-path block of an index matters only to an index-organized table") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/direct-path-index-block.json");
  real.add_table(1, 1);
  add_loader(real, {0, {3, 4, 5}});
  CHECK(real.decode().empty());
  organize_by_index(real, number_at(real.file.at("expect").at("storage"), "obj"));
  CHECK_THROWS_WITH(real.decode(), Catch::Contains("direct-path"));
}

TEST_CASE("real updates of an index-organized table give the values of their statements") {
  NEEDS_SHARED(shared);
  const auto decode = [&](const char* name) {
    Case real(shared / "oracle/real/records" / name);
    CHECK(real.decode().empty());  // As those of an ordinary index.
    organize_by_index(real, 80707);
    return real.decode();
  };
  const Columns two{{1, "\xc1\x03"}, {2, "name1-02"}, {3, "name22-02"}};
  const Columns three{{1, "\xc1\x04"}, {2, "name1-03"}, {3, "name22-03"}};
  const Columns updated{{4, "descr1-03-U"}, {5, "descr22-03-U"}, {6, "descr333-03-U"}, {7, "descr4444-03-U"}};

  const std::vector<DecoderRig::Change> whole = decode("iot-update-whole-nonkey.json");
  REQUIRE(whole.size() == 1);
  CHECK(whole[0].operation == plog::Operation::update);
  CHECK(whole[0].before == overlaid(three, {{4, ""}, {5, ""}, {6, ""}, {7, ""}}));
  CHECK(whole[0].after == updated);

  const std::vector<DecoderRig::Change> listed = decode("iot-update-column-vector.json");
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].before == overlaid(two, {{4, ""}, {5, ""}, {6, "descr333-02"}, {7, ""}}));
  CHECK(listed[0].after ==
        Columns{{4, "descr1-02-U"}, {5, "descr22-02-U"}, {6, "descr333-02-U"}, {7, "descr4444-02-U"}});
  CHECK(listed[1].before == overlaid(three, updated));
  CHECK(listed[1].after == Columns{{4, "descr1-03-UU"}, {5, "descr22-03-UUU"}, {6, "descr333-03-UUUU"}});
  CHECK(listed[1].row == whole[0].row);
  CHECK(listed[0].row != whole[0].row);
}

TEST_CASE("a real update of an index-organized table stops the decoder once it has an unknown form") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/iot-update-whole-nonkey.json");
  organize_by_index(real, 80707);
  const auto change = [&](std::string_view from, std::string_view to) {
    real.bytes[0].replace(real.bytes[0].find(from_hex(from)), to.size() / 2, from_hex(to));
  };
  SECTION("but for an update of the entry's data, which is alike") {
    change("0a1e0100", "0a12");
    change("1e029500", "12");
    CHECK(real.decode().at(0).after.at(4) == "descr1-03-U");
  }
  SECTION("unknown") {
    const auto [from, to, fault] = GENERATE(table<std::string, std::string, std::string>({
        {"0a1e0100", "0a05", "10.5 with the undo 10.30"},
        {"021002005300", "0230", "several rows"},
        {"2c01040b", "28", "overflow segment"},
        {"2c01040b", "2c0103", "longer than its columns"},
        {"02c104086e", "82", "128 bytes"},
        {"096e616d6532", "08", "longer than the dictionary"},
        {"1e029500", "1e0215", "ADD SUPPLEMENTAL LOG DATA"},
        {"010c00000100", "018c", "partition maintenance"},
        {"0500433b", "0580", "encrypted"},
        {"0a160409", "0a15", "has no undo"},
    }));
    change(from, to);
    CHECK_THROWS_WITH(real.decode(), Catch::Contains(fault));
  }
}

TEST_CASE("with shared undo, a direct-path load belongs to a transaction of the root") {
  NEEDS_SHARED(shared);
  Case real(shared / "oracle/real/records/direct-path-table-block.json");
  real.add_table(7, number_at(real.file.at("expect").at("storage"), "obj"));
  store(&real.bytes[0][24 + 24], real.dictionary.container = 3);
  const plog::TransactionId id{1, {3, 4, 5}};
  add_loader(real, id);
  CHECK(real.decode().size() == 9);

  DecoderRig without_begin(real.dictionary, real.format);
  without_begin.decode(redo::parse_record(redo::View(real.bytes[0], real.format.order)));
  CHECK_THROWS_WITH(without_begin.commit(id), Catch::Contains("began before the first log"));
}

}  // namespace
}  // namespace redorep::test
