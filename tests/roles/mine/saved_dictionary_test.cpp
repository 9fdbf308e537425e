// The catalog of SYS rows: its file, how the redo moves it, and how it outlives a restart.
#include <set>
#include <thread>

#include <catch2/catch.hpp>

#include "common/synth/workload.hpp"
#include "roles/mine/miner.hpp"
#include "tests/roles/mine/schema_rig.hpp"
#include "tests/support/shared.hpp"

namespace redorep::mine {
namespace {

using Catch::Contains;
using test::SchemaRig;
using Story = SchemaRig::Story;

/// Leaves `tables` as the logs make them.
void follow(SelectedTables& tables, const Path& logs) {
  const TemporaryDirectory scratch;
  Options options;
  options.settings.redo.archive = {logs};
  plog::Progress progress;
  plog::Channel channel;
  const std::jthread reader([&] {
    for (plog::Frame frame; channel.next(frame, std::chrono::hours(1)) != plog::FrameSource::Result::end;) {
    }
  });
  const redo::StartHint start = tables.dictionary().start;
  CHECK_NOTHROW(
      Miner(options, start, tables, channel, {scratch.path(), 0, false, &progress}, false).run(std::nullopt));
  channel.finish();
}

std::vector<std::string> rows_of(const Catalog& catalog) {
  std::vector<std::string> rows;
  for (const SysTableInfo& table : sys_tables()) {
    catalog.for_each(table.table, [&](const SysRow& row) {
      std::string line = fmt::format("{} {}", table.name, to_string(row.address()));
      for (const SysColumn& column : table.columns) {
        if (!column.checkpoint_key.empty())
          line +=
              fmt::format(" {}={}", column.name, row.text(column.name) == "0" ? "" : row.text(column.name));
      }
      rows.push_back(line);
    });
  }
  std::ranges::sort(rows);
  return rows;
}

/// The rows that only one of the two has.
Story differences(const Story& rows, const Catalog& catalog) {
  Story differing;
  std::ranges::set_symmetric_difference(rows, rows_of(catalog), std::back_inserter(differing));
  return differing;
}

u64 state_size(const SchemaRig& rig) {
  u64 size = 0;
  for (const auto& file : std::filesystem::directory_iterator(rig.plogs() / "state"))
    size += file.file_size();
  return size;
}

TEST_CASE("the real 23ai logs create the table's deferred segment, and change nothing else", "[schema]") {
  NEEDS_SHARED(shared);
  const Path set = shared / "oracle/real/free23";
  SelectedTables tables(load_dictionary(set / "dictionary.json"), {.tables = {{"OLR_TEST.*", 2}}});
  REQUIRE(tables.follows_ddl());
  const Catalog& catalog = tables.dictionary().catalog;
  const oracle::RowId address = catalog.row(SysTable::tables, 72726)->address();
  CHECK(std::pair(address.block, address.slot) == std::pair(u32{0x543e}, u16{3}));
  CHECK(catalog.at(SysTable::tables, address)->number<u64>("PROPERTY") == 0x420000000);
  CHECK(tables.dictionary().describe(72726)->is_deferred);
  const std::vector<std::string> before = rows_of(catalog);
  const schema::Table version = tables.layouts().front().published();

  follow(tables, set / "redo");
  CHECK(catalog.at(SysTable::tables, address)->number<u64>("PROPERTY") == 0x20000000);
  CHECK_FALSE(tables.dictionary().describe(72726)->is_deferred);
  CHECK(tables.layouts().front().published() == version);
  CHECK(differences(before, catalog).size() == 2);
}

TEST_CASE("a real update of TAB$ is followed without its supplemental data too", "[schema]") {
  NEEDS_SHARED(shared);
  const Path set = shared / "oracle/real/free23";
  SelectedTables tables(load_dictionary(set / "dictionary.json"), {.tables = {{"OLR_TEST.*", 2}}});
  const TemporaryDirectory scratch;
  plog::Progress progress;
  plog::Channel channel;
  Output output(channel);
  StateStore store({scratch.path(), 0, false, &progress});
  TransactionBuffer buffer(output, store, {}, [] { return 1; });
  u32 next_id = 0;
  SchemaFollower follower(tables, output, buffer, store, next_id);

  redo::LogCatalog logs({set / "redo"}, {});
  logs.scan();
  redo::RedoStream stream(logs, redo::choose_start(logs, tables.dictionary().start, false).value().cursor,
                          {});
  for (redo::RedoStream::Batch batch; stream.next(batch) == redo::RedoStream::Result::records;) {
    for (const redo::Record& record : batch.records) {
      for (VectorReader vectors(record.vectors, batch.write->format); !vectors.empty();) {
        const Vector vector = vectors.take();
        if (vector.opcode != Opcode::undo || vector.container != tables.container()) continue;
        UndoRecord undo(vector.fields);
        if (!undo.header.is_of_row() || tables.find(undo.header.object()).followed != SysTable::tables)
          continue;
        const Fields supplement = RowPiece(undo.body).after_data();
        Buffer saved;
        undo.body.save(saved);
        StoredView in(saved.view());
        const Bytes lengths =
            in.take_string().substr(0, (undo.body.count() - supplement.count()) * sizeof(u16));
        undo.body = Fields(View(lengths), in.take_string());
        const Vector redo = vectors.take();
        follower.change(
            {}, {tables.layout_of(SysTable::tables), vector, undo, &redo, record.scn, batch.write->format});
      }
    }
  }
  const SchemaPlan plan = follower.plan(follower.open({}), oracle::Scn::infinite, {});
  REQUIRE(plan.effect.edits.size() == 1);
  CHECK(plan.effect.edits[0].row.number<u64>("PROPERTY") == 0x20000000);
}

TEST_CASE("after any DDL the catalog is the database's", "[schema]") {
  const TemporaryDirectory set;
  synth::Database source(set.path(), {.seed = GENERATE(range(u64{1}, u64{4}))});
  synth::Workload(source, {.name = "ddl"}).run(300);
  source.finish();
  SelectedTables tables(load_dictionary(set / "dictionary.json"), {.tables = {{"APP.*", 2}}});
  follow(tables, set / "redo");
  CHECK(differences(rows_of(tables.dictionary().catalog),
                    load_dictionary(set / "final-dictionary.json").catalog) == Story{});
}

TEST_CASE("redorep's own file gives back the dictionary that was written", "[schema]") {
  SchemaRig rig;
  const synth::TableId table = rig.source.create_table(SchemaRig::spec("T"));
  const synth::RowId row = rig.insert(table, {"1"});
  const u64 scn = rig.ddl().add_column(table, {"B\"\\é", "NUMBER"}, {.default_value = "7"});
  rig.source.switch_logs();
  SelectedTables tables(load_dictionary(rig.options.settings.dictionary), rig.options.settings.selection);
  follow(tables, rig.folder / "set/redo");
  tables.dictionary().start.scn = oracle::Scn{scn};
  const Path file = rig.folder / "own.json";
  write_dictionary(tables.dictionary(), file);
  write_dictionary(load_dictionary(file), rig.folder / "again.json");
  CHECK(test::read_all(file) == test::read_all(rig.folder / "again.json"));

  // OpenLogReplicator's file has no defaults.
  const bool is_own = GENERATE(true, false);
  if (!is_own) rig.source.write_dictionary(file, scn);
  rig.options.settings.dictionary = file;
  rig.session().erase(row);
  rig.session().commit();
  const Story story = rig.mine();
  REQUIRE(story.size() == 1);
  CHECK_THAT(story[0], Catch::StartsWith("delete T ID=1 NOTE=NULL") && !Contains("é=NULL"));
  if (is_own) CHECK_THAT(story[0], Catch::EndsWith("é=7"));
  CHECK_THROWS_WITH(parse_dictionary(R"({"redorep-dictionary":2})"), Contains("Upgrade"));
}

TEST_CASE("a restart honours another selection, and a later dictionary from its SCN on", "[schema]") {
  SchemaRig rig;
  const synth::TableId table = rig.source.create_table(SchemaRig::spec("T"));
  rig.options.settings.selection.tables = {{"APP.T", 2}};
  const synth::TableId created = rig.ddl().create_table(SchemaRig::spec("N"));
  const u64 stale = rig.source.scn();
  rig.ddl().add_column(table, {"B", "NUMBER"});
  CHECK(rig.mine() == Story{"add B=NULL"});

  rig.options.settings.selection = {.tables = {{"APP.T", 2}, {"APP.N", 2}},
                                    .exclude_columns = {{"APP.N.NOTE", 3}}};
  rig.source.write_dictionary(rig.options.settings.dictionary, stale);
  rig.insert(created, {"1", "secret"});
  rig.insert(table, {"1", "a", "2"});
  CHECK(rig.mine() == Story{"insert N ID=1", "insert T ID=1 NOTE=a B=2"});

  rig.insert(table, {"2", "b", "3"});
  rig.ddl().drop_column(table, "NOTE");
  rig.source.write_dictionary(rig.options.settings.dictionary, rig.source.scn());
  rig.source.advance_scn(1);
  rig.ddl().rename_column(table, "B", "C");
  rig.insert(table, {"3", "4"});
  CHECK(rig.mine() ==
        Story{"insert T ID=2 NOTE=b B=3", "drop column NOTE", "rename column B C", "insert T ID=3 C=4"});
  rig.insert(table, {"4", "5"});
  CHECK(rig.mine() == Story{"insert T ID=4 C=5"});
}

TEST_CASE("a change costs the saved dictionary its own size, and many do not make it grow", "[schema]") {
  SchemaRig rig;
  const synth::TableId table = rig.source.create_table(SchemaRig::spec("T"));
  rig.ddl().add_column(table, {"A", "NUMBER"});
  rig.mine();
  const u64 first = state_size(rig);
  rig.ddl().add_column(table, {"B", "NUMBER"});
  rig.mine();
  CHECK(state_size(rig) < first + 500);
  for (int round = 0; round < 3; ++round) {
    for (int count = 0; count < 100; ++count)
      rig.ddl().drop_table(rig.ddl().create_table(SchemaRig::spec("X")), true);
    CHECK(rig.mine().size() == 200);
    CHECK(state_size(rig) < first * 3);
  }
}

TEST_CASE("no password or hash reaches MINE's files", "[schema]") {
  SchemaRig rig;
  const synth::TableId table = rig.source.create_table(SchemaRig::spec("T"));
  std::set<std::string> secrets{"tiger"};
  const auto check_files = [&] {
    rig.mine();
    std::string kept;
    for (const auto& file : std::filesystem::recursive_directory_iterator(rig.plogs())) {
      if (file.is_regular_file()) kept += test::read_all(file);
    }
    return kept;
  };
  std::string kept;
  const synth::Manner interrupted{.before_end = [&] { kept += check_files(); }};
  rig.ddl().with(interrupted).set_password("APP", "tiger");
  rig.ddl().with(interrupted).set_password("NEW", "tiger");
  rig.ddl()
      .with({.text = "alter table t add b number encrypt Identified\nby tiger",
             .before_end = interrupted.before_end})
      .add_column(table, {"B", "NUMBER"});
  kept += check_files();
  CHECK(rig.text == "alter table t add b number encrypt Identified");

  const synth::SysContents users = rig.source.sys_table("USER$");
  for (const auto& row : users.rows) {
    for (std::size_t column = 0; column < users.columns.size(); ++column) {
      if (users.columns[column].name == "SPARE4" && !row.values[column].empty())
        secrets.insert(row.values[column].substr(2, 16));
    }
  }
  CHECK(secrets.size() > 1);
  for (const std::string& secret : secrets) CHECK(kept.find(secret) == std::string::npos);

  // The new user's tables are followed.
  synth::TableSpec spec = SchemaRig::spec("N");
  spec.owner = "NEW";
  rig.options.settings.selection.tables = {{"*.*", 2}};
  rig.ddl().create_table(spec);
  CHECK(rig.mine() == Story{"create N"});
}

}  // namespace
}  // namespace redorep::mine
