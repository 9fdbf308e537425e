#include <csignal>
#include <random>

#include <catch2/catch.hpp>

#include "common/synth/ddl.hpp"
#include "tests/e2e/pipeline.hpp"

namespace redorep::test {
namespace {

std::string history_of(Pipeline& pipeline, const std::string& columns, const std::string& table = "NOTES") {
  pipeline.await_applied();
  return pipeline.target.text(fmt::format("SELECT {} FROM {} ORDER BY redorep_commit_scn, redorep_change",
                                          columns, pipeline.target.table("APP", table + "_HISTORY")));
}

}  // namespace

TEST_CASE("each committed change of an audited table becomes a history row") {
  Pipeline pipeline(EACH_ENGINE(), "", "audit: [app.notes], rename: {APP.NOTES.NOTE: remark}, ");
  const synth::TableId notes = pipeline.create_table("NOTES");
  const synth::TableId plain = pipeline.create_table("PLAIN");
  pipeline.start();
  synth::Session& session = pipeline.source.open_session({.user = "ANN"});
  const synth::RowId row = session.insert(notes, {"1", "it's"});
  session.insert(plain, {"7", "copied"});
  session.update(row, {{"NOTE", ""}});
  const synth::Savepoint savepoint = session.savepoint();
  session.insert(notes, {"9", "undone"});
  session.rollback_to(savepoint);
  session.update(row, {{"ID", "100"}});
  session.erase(row);
  const std::string xid = session.xid();
  const u64 scn = session.commit();

  CHECK(history_of(pipeline,
                   "redorep_operation, redorep_change, id_old, id, remark_old, remark, redorep_changed, "
                   "redorep_logged") ==
        "insert|1|NULL|1|NULL|it's|NULL|NULL;"
        R"(update|3|1|1|it's|NULL|["NOTE"]|["ID","NOTE"];)"
        R"(update|4|1|100|NULL|NULL|["ID"]|["ID"];)"
        "delete|5|100|NULL|NULL|NULL|NULL|NULL");
  CHECK(pipeline.target.text(fmt::format("SELECT DISTINCT redorep_commit_scn, redorep_xid, redorep_user, "
                                         "substr(CAST(redorep_commit_time AS char(30)), 1, 10) FROM {}",
                                         pipeline.target.table("APP", "NOTES_HISTORY"))) ==
        fmt::format("{}|{}|ANN|2026-01-05", scn, xid));
  CHECK(pipeline.target.text("SELECT * FROM " + pipeline.target.table("APP", "PLAIN")) == "7|copied");
}

TEST_CASE("history follows schema changes, and none of it is dropped") {
  Pipeline pipeline(EACH_ENGINE(), "", "audit: ['APP.NOTES*'], ");
  const synth::TableId notes = pipeline.create_table("NOTES");
  pipeline.start();
  synth::Session& session = pipeline.source.open_session();
  synth::Ddl& ddl = pipeline.source.ddl();
  const synth::RowId row = session.insert(notes, {"1", "a"});
  session.commit();
  ddl.add_column(notes, {"SCORE", "NUMBER(9)"}, {.default_value = "5"});
  ddl.rename_column(notes, "NOTE", "REMARK");
  session.update(row, {{"REMARK", "b"}, {"SCORE", "6"}});
  session.commit();
  ddl.drop_column(notes, "REMARK");
  ddl.truncate(notes);
  ddl.rename_table(notes, "NOTES2");
  session.insert(notes, {"2", "8"});
  session.commit();
  ddl.drop_table(notes);

  CHECK(history_of(pipeline, "redorep_operation, id, remark_old, remark, score", "NOTES2") ==
        "insert|1|NULL|a|NULL;update|1|a|b|6;truncate|NULL|NULL|NULL|NULL;insert|2|NULL|NULL|8");
}

TEST_CASE("streamed transactions reach the history once, through kills") {
  Pipeline pipeline(EACH_ENGINE(), "stream: {size: 1KiB}, plog: {file_size: 4KiB}, ", "audit: [APP.NOTES], ");
  const synth::TableId notes = pipeline.create_table("NOTES");
  const synth::TableId plain = pipeline.create_table("PLAIN");
  pipeline.start();
  std::mt19937 random(7);
  struct Writer {
    synth::Session* session;
    std::vector<std::string> rows;
  };
  std::vector<Writer> writers{{&pipeline.source.open_session()}, {&pipeline.source.open_session()}};
  std::string expected;
  u64 id = 0;
  const auto commit = [&](Writer& writer) {
    const u64 scn = writer.session->commit();
    for (const std::string& row : std::exchange(writer.rows, {})) expected += fmt::format("{}|{};", row, scn);
  };
  for (int step = 1; step <= 40; ++step) {
    Writer& writer = writers[random() % 2];
    writer.session->insert(plain, {std::to_string(++id), "x"});
    const synth::Savepoint savepoint = writer.session->savepoint();
    const std::size_t kept = writer.rows.size();
    for (auto left = random() % 30; left > 0; --left) {
      writer.rows.push_back(std::to_string(++id));
      writer.session->insert(notes, {writer.rows.back(), std::string(20, 'n')});
    }
    if (random() % 4 == 0) {
      writer.session->rollback_to(savepoint);
      writer.rows.resize(kept);
    }
    if (random() % 3 == 0) commit(writer);
    if (step % 10 != 0) continue;
    pipeline.await_applied();
    pipeline.end("APPLY", SIGKILL);
    pipeline.start("APPLY");
  }
  for (Writer& writer : writers) commit(writer);

  CHECK(history_of(pipeline, "id, redorep_commit_scn") + ";" == expected);
  CHECK(pipeline.target.text("SELECT count(*) FROM " + pipeline.target.table("APP", "PLAIN")) == "40");
}

TEST_CASE("MINE leaves out the transactions of a user or a name, and still follows their DDL") {
  Pipeline pipeline(Engine::sqlite,
                    "exclude_users: [applier], exclude_transactions: ['REDOREP*'], stream: {size: 1B}, ");
  const synth::TableId notes = pipeline.create_table("NOTES");
  pipeline.start();
  synth::Session& applier = pipeline.source.open_session({.user = "APPLIER"});
  synth::Session& session = pipeline.source.open_session();
  const auto write = [&](synth::Session& writer, int id) {
    writer.insert(notes, {std::to_string(id), "x"});
    writer.insert(notes, {std::to_string(id + 10), "y"});
    writer.commit();
  };
  write(applier, 1);
  write(session, 2);
  write(applier, 3);
  session.name_transaction("REDOREP sales");
  write(session, 4);
  session.name_transaction("payroll");
  write(session, 5);
  pipeline.await_applied();
  CHECK(pipeline.target.text("SELECT id FROM app_notes ORDER BY id") == "2;5;12;15");
  CHECK_THAT(pipeline.logs(), !Catch::Contains("skipped"));

  // The writer's DDL is that of the table's owner.
  pipeline.end("MINE", SIGTERM);
  pipeline.options.mine = "exclude_users: [APP], ";
  pipeline.replication.configure(pipeline.options);
  pipeline.start("MINE");
  pipeline.target.query("ALTER TABLE app_notes ADD more INTEGER");
  pipeline.source.ddl().add_column(notes, {"MORE", "NUMBER(9)"});
  applier.insert(notes, {"6", "z", "7"});
  pipeline.await_commit(applier.commit());
  CHECK(pipeline.target.text("SELECT more FROM app_notes WHERE id = 6") == "7");
}

}  // namespace redorep::test
