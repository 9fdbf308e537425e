// LOBs below the level of whole logs: real locators and markers, and what the redo writer cannot produce.
#include <random>

#include <boost/json.hpp>
#include <catch2/catch.hpp>
#include <zlib.h>

#include "common/base/text.hpp"
#include "common/oracle/values.hpp"
#include "common/redo/log_write.hpp"
#include "roles/mine/dictionary/layout_builder.hpp"
#include "roles/mine/lob/content.hpp"
#include "roles/mine/lob/inflate.hpp"
#include "roles/mine/lob/joiner.hpp"
#include "roles/mine/lob/vectors.hpp"
#include "tests/support/shared.hpp"

namespace redorep::mine {
namespace {

namespace json = boost::json;
using Catch::Contains;
using oracle::LobLocator;
using oracle::TypeCode;
using test::from_hex;
using Kind = LobEvent::Kind;

/// One LOB's events, in a log of their own.
struct Blocks {
  void add(Kind kind, u32 block, u32 number, Bytes data, u32 step = 0) {
    history.add({kind, block, number, step, log.append(data, files)}, log, files);
  }
  std::string content(const LobLocator& locator) {
    std::string all;
    read_content(locator, history.read(log), log, [&](Bytes piece) { all += piece; });
    return all;
  }

  TemporaryDirectory directory;
  plog::Progress progress;
  StateStore store{{directory.path(), 0, false, &progress}};
  PageFiles files;
  PageLog log{store, [this] { return files; }};
  LobHistory history;
};

std::string noise(std::size_t size, u32 seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 16);
  return bytes;
}

/// `43+repeat(47,2)` is `434747`.
std::string spelled_out(const std::string& blob) {
  const std::size_t repeat = blob.find("repeat(");
  if (repeat == std::string::npos) return blob == "(empty)" ? "" : blob;
  std::string hex = blob.substr(0, repeat == 0 ? 0 : repeat - 1);
  for (int left = std::stoi(blob.substr(repeat + 10)); left > 0; --left) hex += blob.substr(repeat + 7, 2);
  return hex;
}

void check_vector(const std::string& text, const std::string& expected) {
  const json::array found = json::parse(text).as_array();
  const json::array wanted = json::parse(expected.substr(expected.find('['))).as_array();
  REQUIRE(found.size() == wanted.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    CHECK(found[i].to_number<double>() == Approx(wanted[i].to_number<double>()));
}

TEST_CASE_METHOD(Blocks, "every real LOB column gives its value, and none that is cut does", "[lobs]") {
  NEEDS_SHARED(shared);
  int columns = 0;
  for (const std::string& line : test::split_lines(test::read_all(shared / "oracle/values.tsv"))) {
    std::istringstream in(line);
    std::array<std::string, 3> cells;
    for (std::string& cell : cells) std::getline(in, cell, '\t');
    const auto& [type, hex, expected] = cells;
    if (type.size() < 3 || std::isdigit(type[0]) == 0) continue;
    const TypeCode code{static_cast<u16>(std::stoi(type))};
    if (!oracle::is_lob(code)) continue;
    INFO(line.substr(0, 100));
    ++columns;
    const std::string stored = from_hex(hex);
    const std::string value = content(oracle::parse_lob_locator(stored));
    Buffer buffer;
    if (!value.empty())
      oracle::append_text(buffer, {.code = code, .charset = oracle::CharsetId::al16utf16}, value);
    const std::string text(buffer.view());
    if (code == TypeCode::blob) CHECK(text == spelled_out(expected));
    if (code == TypeCode::clob) CHECK(json::value(text) == json::parse(expected));
    if (code == TypeCode::json) CHECK(json::parse(text) == json::parse(expected));
    if (code == TypeCode::vector) check_vector(text, expected);
    for (std::size_t size = 0; size < stored.size(); ++size)
      CHECK_THROWS_AS(oracle::parse_lob_locator(stored.substr(0, size)), oracle::BadValue);
  }
  CHECK(columns >= 17);
}

TEST_CASE("real LOB markers are read in both byte orders", "[lobs]") {
  NEEDS_SHARED(shared);
  const std::string name = GENERATE("lob-marker-type3", "lob-marker-write-big-endian");
  const json::value file = json::parse(test::read_all(shared / "oracle/real/records" / (name + ".json")));
  const redo::Format format{file.at("endianness") == "big" ? std::endian::big : std::endian::little,
                            0x13000000};
  const Buffer bytes(from_hex(file.at_pointer("/records/0/hex").as_string()));
  const Vector vector =
      VectorReader(redo::parse_record(View(bytes.view(), format.order)).vectors, format).take();
  const LobMarker marker = LobMarker::of(vector).value();
  const json::value& expected = file.at_pointer("/expect/storage");
  CHECK(expected.at("obj") == number(marker.table));
  CHECK(expected.at("con_id") == vector.container);
  CHECK(expected.at("marker_type") == static_cast<int>(marker.kind));
  CHECK(expected.at("lob_column") == marker.column);
  if (marker.kind != LobMarker::Kind::begin) return;
  CHECK(marker.operation == LobMarker::Operation::write);
  CHECK(expected.at("lob_id") == json::string(to_hex({marker.id.bytes.data(), marker.id.bytes.size()})));
}

TEST_CASE_METHOD(Blocks, "a real SecureFile locator joins its extents, if all of them are there", "[lobs]") {
  const LobLocator locator =
      oracle::parse_lob_locator(from_hex("00700001010c0080000100000001000000106531"
                                         "00254090001f22000186a00103"
                                         "01030001d60201030000ed0301030000e90401030004bb04"));
  const std::string value = noise(100'000, 1);
  const int fault_at = GENERATE(-1, 0, 5, 12);
  const std::size_t kept = GENERATE(0, 100);
  int index = 0;
  for (const oracle::LobExtent& extent : locator.extents) {
    for (u32 block = extent.first_block; block < extent.first_block + extent.blocks; ++block, ++index) {
      // Spare bytes in the last block must not make up for a short one.
      const std::string data = (value + std::string(8060, 'x')).substr(index * std::size_t{8060}, 8060);
      if (index != fault_at || kept != 0)
        add(Kind::image, block, 0, index == fault_at ? data.substr(0, kept) : data);
    }
  }
  REQUIRE(index == 13);
  if (fault_at < 0) {
    CHECK((content(locator) == value));
  } else {
    CHECK_THROWS_WITH(content(locator), Contains("changed in part"));
  }
}

TEST_CASE_METHOD(Blocks, "fills overlay each other, leave no hole, and can be undone", "[lobs]") {
  const LobLocator locator{.place = LobLocator::Place::extents, .length = 8, .extents = {{7, 1}}};
  add(Kind::fill, 7, 5, "fgh", 1);
  add(Kind::fill, 7, 0, "abcd", 2);
  CHECK_THROWS_WITH(content(locator), Contains("do not add up"));
  add(Kind::fill, 7, 3, "DE", 3);
  for (u32 step = 4; step < 100; ++step) add(Kind::zero, 7, 1, from_hex("0200"), step);
  CHECK(to_hex(content(locator)) == "6100004445666768");
  for (u32 step = 99; step >= 4; --step) history.undo(step, log, files);
  add(Kind::fill, 7, 0, "A", 4);
  CHECK(content(locator) == "AbcDEfgh");
}

TEST_CASE_METHOD(Blocks, "a BasicFile takes the pages that are listed, and not those rolled back", "[lobs]") {
  LobLocator locator{
      .place = LobLocator::Place::pages, .length = 1, .full_pages = 2, .extents = {{10, 1}, {30, 1}}};
  // A chunk has two blocks.
  add(Kind::page, 10, 0, "ab");
  add(Kind::page, 11, 1, "cd");
  add(Kind::page, 30, 2, "ef");
  for (u32 page = 0; page < 3; ++page) add(Kind::page, 50 + page, page, "xx");
  CHECK(content(locator) == "abcde");
  locator.extents[1].first_block = 31;
  CHECK_THROWS_WITH(content(locator), Contains("page 2"));
}

/// The first entry of a BasicFile's index, for a LOB of one page in block 9.
std::string index_head(u16 length) {
  return from_hex(fmt::format("0000000000000000{:04x}00000000000000000009", length)) + std::string(12, '\0');
}

TEST_CASE_METHOD(Blocks, "a length that a split of the index has copied is undone with its original",
                 "[lobs]") {
  const LobLocator locator{.place = LobLocator::Place::index};
  add(Kind::page, 9, 0, "page");
  add(Kind::index_entry, 0, 0, index_head(1), 1);
  add(Kind::index_entry, 0, 0, index_head(3), 2);
  add(Kind::index_entry, 0, 0, index_head(3));
  add(Kind::index_entry, 0, 4, std::string(32, '\0'), 3);
  history.undo(3, log, files);
  CHECK(content(locator) == "pag");
  history.undo(2, log, files);
  CHECK(content(locator) == "p");
}

std::string deflated(Bytes bytes) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  REQUIRE(compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                   bytes.size()) == Z_OK);
  return out.substr(0, size);
}

std::string unit_of(const std::vector<std::string>& pieces) {
  std::string unit = from_hex("deadbeef") + std::string(31 + 8 * pieces.size(), '\0');
  store(&unit[21], static_cast<u16>(pieces.size()), std::endian::big);
  store(&unit[23], static_cast<u16>(unit.size()), std::endian::big);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::string stream = deflated(pieces[i]);
    store(&unit[35 + 8 * i], static_cast<u16>(stream.size()), std::endian::big);
    unit += stream;
  }
  return unit;
}

TEST_CASE("compressed content inflates to exactly its length, wherever its blocks end", "[lobs]") {
  const std::vector<std::string> parts{noise(32768, 1), std::string(65536, 'z'), noise(100, 2)};
  const std::string value = parts[0] + parts[1] + parts[2];
  const std::string stored =
      GENERATE(true, false) ? deflated(value) : unit_of({parts[0], parts[1]}) + unit_of({parts[2]});
  const std::size_t block_size = GENERATE(5, 8060);
  const auto inflated = [&](Bytes rest, u64 length) {
    std::string all;
    const auto next_block = [&] {
      const Bytes block = rest.substr(0, block_size);
      rest.remove_prefix(block.size());
      return block;
    };
    inflate_content(next_block, length, [&](Bytes piece) { all += piece; });
    return all;
  };
  CHECK((inflated(stored, value.size()) == value));
  CHECK_THROWS_AS(inflated(stored, value.size() + 1), Error);
  CHECK_THROWS_WITH(inflated(stored, value.size() - 1), Contains("more than its length"));
  CHECK_THROWS_WITH(inflated(stored.substr(0, stored.size() - 1), value.size()), Contains("cut short"));
  std::string damaged = stored;
  damaged[5000] ^= 1;
  CHECK_THROWS_AS(inflated(damaged, value.size()), Error);
}

TEST_CASE_METHOD(Blocks, "the page log keeps only what is in use, and notices damage", "[lobs]") {
  const auto spills = [&] {
    return std::vector<Path>(std::filesystem::directory_iterator(directory / "state"), {});
  };
  const std::string page = noise(8000, 3);
  for (int count = 0; count < 1000; ++count) {
    log.append(page, files);
    if (count % 2 == 1) files.clear();
  }
  log.flush();
  CHECK(spills().empty());

  const PageRef ref = log.append(page, files);
  log.flush();
  REQUIRE(spills().size() == 1);
  Buffer saved;
  plog::FieldWriter{saved}(log);
  const auto read_after_restart = [&] {
    PageLog again(store, [this] { return files; });
    StoredView in(saved.view());
    plog::FieldReader{in}(again);
    return std::string(again.read(ref));
  };
  CHECK((read_after_restart() == page));
  File(spills().front(), File::Mode::write).write_at(ref.offset + 100, "\xff");
  CHECK_THROWS_WITH(read_after_restart(), Contains("is damaged"));
}

TEST_CASE_METHOD(Blocks, "the page log never reads what a killed run left behind", "[lobs]") {
  const PageRef first = log.append("first", files);
  const PageRef second = log.append("second", files);
  log.flush();
  Buffer saved;
  plog::FieldWriter{saved}(log);
  log.append("stale", files);
  log.flush();

  StoredView in(saved.view());
  plog::FieldReader{in}(log);
  CHECK(log.read(first) == "first");
  CHECK(log.read(second) == "second");
  const PageRef third = log.append("fresh", files);
  log.flush();
  CHECK(log.read(third) == "fresh");
}

TEST_CASE("the dictionary gives a CLOB its stored set, and refuses LOBs that cannot be read", "[lobs]") {
  Dictionary::Table table{"APP", "T", {oracle::ObjectId{1}}};
  Dictionary::Column& column = table.columns.emplace_back(Dictionary::Column{
      "X", {.code = TypeCode::clob, .charset = oracle::CharsetId::al32utf8}, true, 1, 1, 1, true});
  config::Selection selection;
  const auto layout = [&] { return build_layout(table, {selection}, {}).layout; };
  CHECK(layout().decoded.columns.at(0).type.charset == oracle::CharsetId::al16utf16);
  const auto read_as = [&](oracle::CharsetId charset) {
    return build_layout(table, {selection, charset}, {}).layout.decoded.columns.at(0).type.charset;
  };
  const oracle::CharsetId single_byte = oracle::charset_named("WE8MSWIN1252").value();
  CHECK(read_as(single_byte) == oracle::CharsetId::al16utf16);
  column.type.charset = single_byte;
  CHECK(read_as(oracle::CharsetId::al32utf8) == oracle::CharsetId::al32utf8);
  CHECK(layout().decoded.columns.at(0).type.charset == column.type.charset);
  for (const auto& [flags, cause] : {std::pair(0x1000, "encrypted"), std::pair(0x2000, "COMPRESS LOW"),
                                     std::pair(0x20000, "deduplicated")}) {
    column.lob.flags = flags;
    CHECK_THAT(layout().refusal, Contains("column X") && Contains(cause));
  }
  column.lob.flags = 0x4000;
  CHECK(layout().refusal.empty());

  CHECK(layout().untraced_lobs == std::vector<u16>{0});
  column.lob.segments = {oracle::DataObjectId{9}};
  CHECK(layout().untraced_lobs.empty());
  table.segments = {oracle::DataObjectId{2}, oracle::DataObjectId{3}};
  CHECK(layout().untraced_lobs == std::vector<u16>{0});

  Dictionary::Table with_virtual = table;
  Dictionary::Column& unstored = with_virtual.columns.emplace_back(column);
  unstored.name = "Y";
  unstored.stored_number = 0;
  CHECK_THAT(build_layout(with_virtual, {selection}, {}).layout.refusal,
             Contains("column Y is a LOB that is virtual"));

  column.type.code = TypeCode::varchar;
  column.is_stored_as_lob = true;
  table.key = {1};
  CHECK_THAT(layout().refusal, Contains("extended string in the key"));
}

/// Rows of (ID, A, B), of which two are BLOBs, given straight to the joiner.
struct Rows : Blocks {
  Rows() {
    table.decoded.columns = {{"ID", {TypeCode::raw}}, {"A", {TypeCode::blob}}, {"B", {TypeCode::blob}}};
    table.replicated = 3;
    table.lobs = {1, 2};
  }

  static std::string header(char id, bool has_body) {
    return from_hex(has_body ? "00700001010c00000001" : "00700001010800000001") + std::string(10, id);
  }
  static std::string in_row(char id, const std::string& data) {
    return header(id, true) +
           from_hex(fmt::format("{:04x}090000000000{:04x}000000000001", 16 + data.size(), data.size())) +
           data;
  }

  void change(plog::Operation operation, u16 slot, const std::map<u16, std::string>& after,
              const std::map<u16, std::string>& before = {}) {
    RowChange row{operation, {1, slot}};
    row.before.reset(3);
    row.after.reset(3);
    std::vector<Buffer> values;
    for (const auto& [column, value] : after) row.after.set(column, values.emplace_back(value).view());
    for (const auto& [column, value] : before) row.before.set(column, values.emplace_back(value).view());
    REQUIRE(joiner.add(transaction, table, row, {}, {}, encoder));
  }

  /// A line for each change, with `-` for NULL.
  std::string settled() {
    joiner.settle(transaction);
    std::string text;
    plog::ChangeReader reader({static_cast<u32>(transaction.offsets.size()), transaction.changes.view()});
    for (plog::Change found; reader.next(found); text += ';') {
      text += name_of(found.operation);
      plog::ImageReader image(found.after, 3);
      for (plog::Cell cell; image.next(cell);) {
        const bool is_value = cell.kind == plog::Cell::Kind::value;
        text += fmt::format(" {}", is_value                              ? cell.bytes
                                   : cell.kind == plog::Cell::Kind::null ? "-"
                                                                         : "empty");
      }
    }
    return text;
  }

  plog::Channel channel;
  Output output{channel};
  TransactionBuffer buffer{output, store, {}, [] { return 1; }};
  Transaction& transaction = buffer.open({});
  LobJoiner joiner{buffer};
  ChangeEncoder encoder{false};
  TableLayout table;
};

TEST_CASE_METHOD(Rows, "a rollback can stop between a row and the updates that were merged into it",
                 "[lobs]") {
  change(plog::Operation::insert, 1, {{0, "1"}, {1, in_row('a', "")}, {2, in_row('b', "")}});
  change(plog::Operation::update, 1, {{1, in_row('a', "one")}});
  change(plog::Operation::update, 1, {{2, in_row('b', "two")}});
  change(plog::Operation::insert, 2, {{0, "2"}});
  change(plog::Operation::update, 1, {{2, in_row('b', "three")}});
  for (const char* expected :
       {"insert 1 one two;insert 2 - -;update three;", "insert 1 one two;insert 2 - -;", "insert 1 one two;",
        "insert 1 one empty;", "insert 1 empty empty;"}) {
    CHECK(settled() == expected);
    joiner.undo_change(transaction);
  }
  CHECK(settled().empty());
}

TEST_CASE_METHOD(Rows, "a row loses the content that came after it when that alone is undone", "[lobs]") {
  change(plog::Operation::insert, 1, {{0, "1"}, {1, header('a', false)}});
  TransactionLobs& state = *transaction.lobs;
  PageLog& pages = buffer.lob_pool().log;
  LobHistory& written = joiner.open(transaction, oracle::LobId::of(std::string(10, 'a'))).history;
  written.add({Kind::page, 9, 0, 0, pages.append("page", state.files)}, pages, state.files);
  const std::string head = index_head(3);
  written.add({Kind::index_entry, 0, 0, ++state.steps, pages.append(head, state.files)}, pages, state.files);
  // So many that the LOB is forgotten.
  for (u16 slot = 2; slot < 120; ++slot)
    change(plog::Operation::insert, slot, {{1, header(static_cast<char>(slot + 100), false)}});
  CHECK(settled().starts_with("insert 1 pag -;insert - empty -;"));
  for (u16 slot = 2; slot < 120; ++slot) joiner.undo_change(transaction);
  CHECK(settled() == "insert 1 pag -;");
  joiner.undo_vector(transaction);
  CHECK(settled() == "insert 1 empty -;");
}

TEST_CASE_METHOD(Rows, "a locator without a body is not taken for empty if its LOB may be older or unseen",
                 "[lobs]") {
  change(plog::Operation::remove, 1, {}, {{0, "1"}, {1, header('a', false)}});
  change(plog::Operation::insert, 2, {{0, "2"}, {1, header('b', false)}});
  REQUIRE(settled() == "delete;insert 2 empty -;");
  REQUIRE(transaction.lobs->faults.empty());
  const bool has_moved = GENERATE(true, false);
  if (!has_moved) table.untraced_lobs = {1};
  change(plog::Operation::insert, 3, {{0, "3"}, {1, header(has_moved ? 'a' : 'c', false)}});
  settled();
  REQUIRE(transaction.lobs->faults.size() == 1);
  CHECK_THAT(transaction.lobs->faults.front().message,
             Contains(has_moved ? "moved" : "lacks the LOB's segment"));
}

TEST_CASE("the ids of deleted LOBs take bounded memory, and none is lost", "[lobs]") {
  const auto id = [](int number) { return oracle::LobId::of(fmt::format("{:010}", number)); };
  LobIds ids;
  for (int number = 0; number < 20'000; number += 2) ids.add(id(number));
  CHECK(ids.sorted.size() <= 4096);
  int found = 0;
  for (int number = 0; number < 20'000; number += 2) found += ids.may_include(id(number)) ? 1 : 0;
  CHECK(found == 10'000);
  CHECK(!ids.may_include(id(19'997)));
  CHECK(!ids.may_include(id(20'000)));
}

TEST_CASE_METHOD(Rows, "a locator that is not sound is a fault for as long as its change stands", "[lobs]") {
  change(plog::Operation::insert, 1, {{0, "1"}, {2, in_row('a', "secret") + "!"}});
  CHECK(settled() == "insert 1 -;");
  REQUIRE(transaction.lobs->faults.size() == 1);
  CHECK(transaction.lobs->faults.front().column.name == "B");
  CHECK_THAT(transaction.lobs->faults.front().message, Contains("LOB locator") && !Contains("secret"));
  joiner.undo_change(transaction);
  CHECK(transaction.lobs->faults.empty());
}

}  // namespace
}  // namespace redorep::mine
