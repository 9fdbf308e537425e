// LOBs: small ones in their cells, larger ones from the spool, and those that must be streamed.
#include <fstream>

#include <catch2/catch.hpp>

#include "common/base/text.hpp"
#include "config/apply_rules.hpp"
#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using config::Handler;

const Texts columns{"ID NUMBER(9)", "B BLOB", "N NUMBER(9)"};

constexpr std::size_t spooled = 150'000;
constexpr std::size_t streamed = 2'200'000;

/// No two pieces of it are alike.
std::string content(std::size_t size, char mark = 'a') {
  std::string bytes;
  while (bytes.size() < size) bytes += fmt::format("{}{}\xff{}", mark, bytes.size(), '\0');
  bytes.resize(size);
  return bytes;
}

/// A failure must not print the values.
bool holds(Rig& rig, int id, const std::string& bytes) {
  return rig.sql(fmt::format("SELECT b FROM @t WHERE id = {}", id)) == to_hex(bytes);
}

TEST_CASE("a LOB is absent, NULL, empty or a value of any size", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.table("T", {"ID NUMBER(9)", "B BLOB", "N NUMBER(9)", "C CLOB"});
  const std::string empty = lob_cell(0, 0);
  rig.commit({insert(1, {"1", null, "0", null}), insert(2, {"2", empty, "0", empty}),
              insert(3, {"3", "0x00ff", "0", "é"}), insert(4, {"4", rig.lob(5, content(spooled)), "0", null}),
              insert(5, {"5", rig.lob(5, content(streamed)), "0", null})},
             5);
  rig.run();
  CHECK(rig.sql("SELECT b, c FROM @t WHERE id < 4 ORDER BY id") == "NULL|NULL;|;00ff|é");
  rig.commit(
      {update(4, {"4", absent, "0"}, {absent, absent, "1"}),
       update(5, {"5", absent, "0"}, {absent, absent, "1"}), update(3, {"3"}, {absent, null, absent, empty}),
       update(1, {"1"}, {absent, rig.lob(6, content(spooled, 'x'))}), update(1, {"1"}, {absent, "0x01"}),
       update(2, {"2"}, {absent, rig.lob(6, content(streamed, 'b'))})},
      6);
  rig.run();
  CHECK(rig.sql("SELECT b, c FROM @t WHERE id IN (1, 3) ORDER BY id") == "01|NULL;NULL|");
  CHECK(holds(rig, 2, content(streamed, 'b')));
  CHECK(holds(rig, 4, content(spooled)));
  CHECK(holds(rig, 5, content(streamed)));
}

TEST_CASE("the characters of a CLOB straddle its chunks", "[lobs]") {
  ON_EACH_TARGET(rig);
  const std::size_t size = GENERATE(spooled, streamed);
  std::string text;
  while (text.size() < size) text += fmt::format("é€😀😀{}", text.size() % 97);
  rig.table("T", {"ID NUMBER(9)", "C CLOB", "N NCLOB"});
  const std::string twice = stored_form("NCLOB", text);
  rig.commit({insert(1, {"1", rig.lob(5, text), rig.lob(5, twice)})}, 5);
  rig.run();
  const bool intact = rig.sql("SELECT c, n FROM @t") == text + "|" + text;
  CHECK(intact);
  if (rig.target.is_sqlite()) CHECK(rig.sql("SELECT typeof(c), typeof(n) FROM @t") == "text|text");

  rig.commit({insert(2, {"2", null, rig.lob(6, twice + "\xd8\x3d")})}, 6);
  CHECK_THAT(rig.failure(), StartsWith("3:") && Contains("APP.T.N"));
}

TEST_CASE("the rule for U+0000 holds in a large CLOB", "[lobs]") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  const std::size_t size = GENERATE(spooled, streamed);
  rig.table("T", {"ID NUMBER(9)", "C CLOB"});
  rig.commit({insert(1, {"1", "small"}), insert(2, {"2", rig.lob(5, std::string(size, 'a') + '\0' + 'b')})},
             5);
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("APP.T.C") && Contains("U+0000"));
  rig.options.settings.columns = {{config::column_pattern("*.*.C"), config::ColumnRule::Nul::strip}};
  rig.run();
  CHECK(rig.sql("SELECT length(c), right(c, 2) FROM @t WHERE id = 2") == fmt::format("{}|ab", size + 1));
}

TEST_CASE("JSON and VECTOR arrive as their text", "[lobs]") {
  ON_EACH_TARGET(rig);
  const bool existing = GENERATE(false, true);
  if (existing && rig.target.is_postgres()) rig.sql("CREATE TABLE @t (id int PRIMARY KEY, j jsonb, v json)");
  rig.table("T", {"ID NUMBER(9)", "J JSON", "V VECTOR"});
  const std::string json = R"({"a":"é\n"})";
  const std::string vector = "[1.5,2.0]";
  Edits edits;
  for (u32 id = 1; id <= 40; ++id) edits.push_back(insert(id, {std::to_string(id), json, vector}));
  edits.push_back(
      insert(41, {"41", rig.lob(5, stored_form("JSON", json)), rig.lob(5, stored_form("VECTOR", vector))}));
  rig.commit(edits, 5);
  rig.run();
  CHECK(rig.sql(fmt::format(
            "SELECT replace(CAST(j AS {0}), ' ', ''), CAST(v AS {0}), count(*) FROM @t GROUP BY 1, 2",
            rig.target.is_mysql() ? "char" : "text")) == json + "|" + vector + "|41");
}

TEST_CASE("LOBs of streamed transactions survive cut-backs and a restart at every frame", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  const std::string early = rig.lob(5, content(spooled, 'e'));
  rig.lob(7, "rolled back");
  rig.next_file();
  rig.piece(6, {insert(1, {"1", rig.lob(6, content(spooled)), "0"})});
  rig.piece(6, {update(1, {"1"}, {absent, rig.lob(6, "undone")})});
  rig.rollback(7);
  rig.next_file();
  rig.cut_back(6, 1);
  rig.commit({insert(2, {"2", early, "0"})}, 5);
  rig.commit({insert(3, {"3", rig.lob(6, "last"), "0"})}, 6);
  rig.next_file();
  if (GENERATE(false, true)) {
    for (std::size_t end = 1; end < rig.frames.size(); ++end) rig.run(end);
  }
  rig.run();
  CHECK(holds(rig, 1, content(spooled)));
  CHECK(holds(rig, 2, content(spooled, 'e')));
  CHECK(holds(rig, 3, "last"));
  CHECK(rig.confirmed.back() == 4);
  CHECK(rig.apply->status().abandoned_attempts == 0);
}

TEST_CASE("a large LOB is parked with its row", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", null, "0"}), insert(2, {"2", rig.lob(5, content(spooled)), "0"})}, 5);
  rig.run();
  rig.piece(6, {update(1, {"1"}, {"2", rig.lob(6, content(streamed))})});
  rig.commit({insert(3, {"1", null, "0"}), update(2, {"2"}, {"3"})}, 6);
  rig.run();
  CHECK(holds(rig, 2, content(streamed)));
  CHECK(holds(rig, 3, content(spooled)));
}

TEST_CASE("a conflict's handler writes the LOB, and its record does not hold it", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.handle(Handler::overwrite);
  rig.table("T", {"ID NUMBER(9)", "B BLOB", "C CLOB"});
  rig.commit({insert(1, {"1", rig.lob(5, content(spooled)), null})}, 5);
  rig.commit({insert(2, {"1", rig.lob(6, content(streamed)), std::string(30'000, 'c')})}, 6);
  rig.run();
  CHECK(holds(rig, 1, content(streamed)));
  const apply::Conflict conflict = rig.apply->conflicts(1).at(0);
  CHECK_THAT(conflict.after, Contains("(a LOB of 2200000 bytes)") && Contains("ccc..."));
  CHECK(conflict.after.size() + conflict.target_row.size() < 5000);
}

TEST_CASE("a LOB past the target's limit is a conflict, and one that lacks chunks is a gap", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", lob_cell(77, 1'000'000'001), "0"}), insert(2, {"2", null, "0"})});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("APP.T.B") &&
                                Contains(rig_engine == Engine::odbc ? "limit of 16777216 bytes"
                                                                    : "limit of 1000000000 bytes"));
  rig.handle(Handler::discard);
  rig.lob(5, "short");
  rig.commit({insert(3, {"3", lob_cell(1, 6), "0"})}, 5);
  CHECK_THAT(rig.failure(), StartsWith("4:") && Contains("5 of its 6 bytes"));
  CHECK(rig.rows() == "2|NULL|0");
}

TEST_CASE("without a key, rows that differ only in a LOB cannot be told apart", "[lobs]") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns, 0);
  rig.commit({insert(1, {"1", "0x01", "0"}), insert(2, {"1", "0x01", "0"})});
  rig.run();
  rig.commit({update(1, {"1", absent, "0"}, {absent, "0x02"})});
  rig.run();
  rig.commit({remove(2, {"1", absent, "0"})});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("too_many_rows") && Contains("differ in a LOB"));
  CHECK(rig.rows() == "1|01|0;1|02|0");
}

u64 status_mebibytes(const std::string& label) {
  std::ifstream status("/proc/self/status");
  u64 kibibytes = 0;
  for (std::string word; status >> word && word != label;) continue;
  status >> kibibytes;
  return kibibytes >> 10;
}

TEST_CASE("a LOB of 200 MB is streamed", "[.large]") {
  Rig rig(EACH_ENGINE());
  const std::string type = GENERATE("BLOB", "NCLOB");
  constexpr u64 chunks = 800;
  const std::string chunk = type == "BLOB" ? content(250'000) : stored_form(type, std::string(125'000, 'x'));
  rig.table("T", {"ID NUMBER(9)", "B " + type});
  rig.commit({insert(1, {"1", lob_cell(1, chunks * chunk.size())})}, 5);
  const auto channel = std::make_shared<plog::Channel>();
  std::ofstream("/proc/self/clear_refs") << "5";
  const u64 before = status_mebibytes("VmRSS:");
  const auto feeder = std::async(std::launch::async, [&] {
    for (plog::Frame& frame : rig.frames) {
      for (u64 i = 0; frame.kind == plog::FrameKind::commit && i < chunks; ++i)
        channel->push(plog::encode(plog::LobChunk{{0, {1, 1, 5}}, 1, i * chunk.size(), chunk}));
      channel->push(frame);
    }
    channel->finish();
  });
  CHECK(apply::Apply(rig.options).run([&](const auto&) { return channel; }, {}));
  const u64 growth = status_mebibytes("VmHWM:") - before;
  // SQLite builds a row with text in memory.
  const bool in_memory = rig.target.is_sqlite() && type != "BLOB";
  CHECK(growth < (in_memory ? 140 : 40));
  CHECK(rig.sql("SELECT length(b) FROM @t") == (type == "BLOB" ? "200000000" : "100000000"));
}

}  // namespace
}  // namespace redorep::test
