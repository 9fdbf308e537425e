// Values of many megabytes: memory stays flat, and a kill in the middle of one loses nothing.
#include <csignal>
#include <fstream>
#include <iostream>

#include <catch2/catch.hpp>

#include "common/base/text.hpp"
#include "plog/file_reader.hpp"
#include "tests/e2e/pipeline.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;

constexpr u64 mebibyte = 1 << 20;
constexpr u64 seed = 11;
constexpr std::chrono::minutes long_patience(10);

/// `APP.FILMS (ID, REEL)`, of which `REEL` is a BLOB.
class Films : public Pipeline {
 public:
  Films(Engine engine, const std::string& storage, const std::string& mine = "")
      : Pipeline(engine, mine),
        films(source.create_table(
            {.name = "FILMS", .columns = {{"ID", "NUMBER(9)"}, {"REEL", "BLOB" + storage}}, .key = {"ID"}})) {
  }

  /// Returns the commit SCN.
  u64 commit_reel(u64 size) {
    session.insert(films, {"1", synth::generated_blob(seed, size)});
    return session.commit();
  }

  /// Of a running process. Unlike `Outcome::peak_memory`, it owes nothing to the size of this one.
  u64 peak_memory(const std::string& name) {
    std::ifstream status(fmt::format("/proc/{}/status", program(name).pid()));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    u64 kibibytes = 0;
    REQUIRE(status >> kibibytes);
    return kibibytes * 1024;
  }

  u64 plog_bytes(const std::string& name) const {
    u64 total = 0;
    std::error_code gone;
    for (const auto& file : std::filesystem::directory_iterator(replication.process_directory(name), gone)) {
      if (const u64 size = file.file_size(gone); !gone && file.path().extension() == ".plog") total += size;
    }
    return total;
  }

  /// How many bytes of the reel MINE's chunks give, up to the first that is wrong.
  u64 right_bytes_in_plog() const {
    plog::FileReader reader({replication.process_directory("MINE")});
    u64 right = 0;
    Buffer expected;
    for (plog::Frame frame; reader.next(frame, {}) == plog::FrameSource::Result::frame;) {
      if (frame.kind != plog::FrameKind::lob_chunk) continue;
      const auto chunk = plog::decode<plog::LobChunk>(frame);
      expected.clear();
      synth::append_generated(expected, seed, right, chunk.bytes.size());
      if (chunk.offset != right || chunk.bytes != expected.view()) break;
      right += chunk.bytes.size();
    }
    return right;
  }

  void check_target(u64 size) {
    const std::string table = target.table("APP", "FILMS");
    REQUIRE(target.text("SELECT length(reel) FROM " + table) == std::to_string(size));
    constexpr u64 step = 32 * mebibyte;
    for (u64 offset = 0; offset < size; offset += step) {
      Buffer expected;
      synth::append_generated(expected, seed, offset, std::min(step, size - offset));
      const std::string sql = fmt::format("SELECT substr(reel, {}, {}) FROM {}", offset + 1, step, table);
      const bool is_right = target.query(sql).at(0).at(0) == to_hex(expected.view());
      CAPTURE(offset);
      REQUIRE(is_right);
    }
  }

  synth::TableId films;
  synth::Session& session = source.open_session();
};

void check_memory(Films& run, const std::string& name, u64 size, u64 limit) {
  const u64 peak = run.peak_memory(name);
  std::cout << fmt::format("a BLOB of {} MiB: {} peaks at {} MiB\n", size / mebibyte, name, peak / mebibyte);
  CHECK(peak < limit);
}

void check_reaches_plog(Films& run, u64 size, u64 memory_limit) {
  run.commit_reel(size);
  run.start("MINE");
  run.await("the value in the PLOG", [&] { return run.plog_bytes("MINE") >= size; }, long_patience);
  run.await_mined();
  check_memory(run, "MINE", size, memory_limit);
  CHECK(run.right_bytes_in_plog() == size);
}

auto storages() {
  return Catch::Generators::values<std::string>(
      {"", " CACHE", " BASICFILE", " BASICFILE DISABLE STORAGE IN ROW"});
}

TEST_CASE("a BLOB reaches the PLOG through a MINE that is smaller than it", "[lobs]") {
  Films run(Engine::sqlite, GENERATE(as<std::string>(), "", " BASICFILE"));
  check_reaches_plog(run, 80 * mebibyte + 3, 80 * mebibyte);
}

TEST_CASE("a BLOB of 1 GiB reaches the PLOG with MINE under 128 MiB", "[.long][.huge_lobs]") {
  Films run(Engine::sqlite, GENERATE(storages()));
  check_reaches_plog(run, 1024 * mebibyte, 128 * mebibyte);
}

TEST_CASE("a BLOB of 200 MiB reaches the target intact with APPLY under 128 MiB", "[.long][.huge_lobs]") {
  constexpr u64 size = 200 * mebibyte;
  Films run(GENERATE(Engine::postgres, Engine::sqlite), "");
  run.start();
  run.await_commit(run.commit_reel(size), "APPLY", long_patience);
  for (const char* name : {"MINE", "APPLY"}) check_memory(run, name, size, 128 * mebibyte);
  run.check_target(size);
}

TEST_CASE("a BLOB that is past the target's limit is a conflict", "[.long][.huge_lobs]") {
  Films run(GENERATE(Engine::postgres, Engine::sqlite), "");
  run.start();
  run.commit_reel(1024 * mebibyte + 1);
  run.await("the conflict", [&] { return run.status("APPLY", "state") == "holding"; }, long_patience);
  const std::string log = run.program("APPLY").log();
  CHECK_THAT(log, Contains("FILMS") && Contains("REEL") && Contains("limit of 1000000000 bytes"));
  CHECK(run.target.text("SELECT count(*) FROM " + run.target.table("APP", "FILMS")) == "0");
  check_memory(run, "APPLY", 1024 * mebibyte, 128 * mebibyte);
}

TEST_CASE("a CLOB that is too long for an existing column is a conflict", "[lobs]") {
  Pipeline run(Engine::postgres);
  const synth::TableId notes = run.source.create_table(
      {.name = "NOTES", .columns = {{"ID", "NUMBER(9)"}, {"BODY", "CLOB"}}, .key = {"ID"}});
  run.target.query(
      "CREATE SCHEMA app; CREATE TABLE app.notes (id integer PRIMARY KEY, body varchar(100000))");
  synth::Session& session = run.source.open_session();
  for (const int length : {100'000, 100'001}) {
    session.insert(notes, {std::to_string(length), std::string(length, 'x')});
    session.commit();
  }
  run.start();
  run.await_status("APPLY", "state", "holding");
  CHECK_THAT(run.program("APPLY").log(), Contains("NOTES") && !Contains("xxxxxxxx"));
  CHECK(run.target.text("SELECT length(body) FROM app.notes") == "100000");
}

TEST_CASE("kills in the middle of a large value lose none of it", "[lobs]") {
  constexpr u64 size = 12 * mebibyte + 5;
  const auto [engine, storage, mine] = GENERATE(table<Engine, std::string, std::string>({
      {Engine::postgres, "", ""},
      {Engine::postgres, " BASICFILE", "stream: {size: 1B}, plog: {file_size: 1MiB}, "},
      {Engine::mariadb, "", "stream: {size: 1B}, "},
      {Engine::odbc, "", ""},
      {Engine::sqlite, " CACHE", "stream: {size: 1B}, "},
      {Engine::sqlite, " BASICFILE DISABLE STORAGE IN ROW", "plog: {file_size: 1MiB}, "},
  }));
  CAPTURE(storage, mine);
  Films run(engine, storage, mine);
  run.start();
  const auto kill = [&run](const char* name) {
    run.end(name, SIGKILL);
    run.start(name);
  };

  // While its blocks are in the redo: both with a checkpoint among them, and wherever MINE happens to be.
  u64 blocks = 0;
  run.session.after_lob_block([&] {
    if (++blocks % 350 != 0) return;
    if (blocks % 700 != 0) run.await_mined();
    kill("MINE");
  });
  run.end("APPLY", SIGKILL);
  run.session.insert(run.films, {"1", synth::generated_blob(seed, size)});
  run.source.flush();
  REQUIRE(blocks > 1400);
  const u64 scn = run.session.commit();

  // While its chunks are written, and while they are received.
  run.await("part of the value in the PLOG", [&] { return run.plog_bytes("MINE") > size / 4; });
  kill("MINE");
  run.start("APPLY");
  run.await("part of the value at APPLY", [&] {
    return run.plog_bytes("APPLY") > size / 4 || run.status("APPLY", "scn") == std::to_string(scn);
  });
  kill("APPLY");
  run.await_commit(scn);
  run.check_target(size);
}

}  // namespace
}  // namespace redorep::test
