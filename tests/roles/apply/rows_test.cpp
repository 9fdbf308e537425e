// Right results on hard cases: folding, keys that change hands, keyless tables, triggers.
#include <random>

#include <catch2/catch.hpp>

#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using std::to_string;

const Texts columns{"ID NUMBER(9)", "A VARCHAR2(20)", "B NUMBER(9)"};

/// As one commit, or as pieces of `size` changes and a commit.
void commit(Rig& rig, const Edits& edits, std::size_t size) {
  auto next = edits.begin();
  for (; size != 0 && std::cmp_greater(edits.end() - next, size); next += std::ptrdiff_t(size)) {
    rig.piece(5, {next, next + std::ptrdiff_t(size)});
  }
  rig.commit({next, edits.end()}, 5);
}

TEST_CASE("absent, NULL and a value are three states") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.table("IDLE", columns);
  rig.commit({insert(1, {"1", "a", "10"}), insert(2, {"2", null, "20"}), insert(3, {"3", "c", null})});
  if (GENERATE(false, true)) rig.run();
  rig.commit(
      {update(1, {"1", "a"}, {absent, null}), update(2, {"2", null}, {absent, "b"}), update(3, {"3"}, {})});
  rig.run();
  CHECK(rig.rows() == "1|NULL|10;2|b|20;3|c|NULL");
  CHECK(rig.rows("idle").empty());
}

TEST_CASE("a ROWID names a new row after a delete") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"})});
  rig.run();
  rig.commit({update(1, {"1", "a"}, {absent, "b"}), remove(1, {"1", "b", "1"}), insert(1, {"7", "x", "1"}),
              remove(1, {"7", "x", "1"}), insert(1, {"1", "y", "2"}),
              update(1, {"1", absent, "2"}, {absent, absent, "3"})});
  rig.run();
  CHECK(rig.rows() == "1|y|3");
}

TEST_CASE("folding keeps the first old value of each column") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"})});
  rig.run();
  rig.sql("UPDATE @t SET b = 99");
  rig.commit({update(1, {"1", "a"}, {absent, "b"})});
  rig.commit({update(1, {"1", absent, "1"}, {absent, absent, "2"})});
  CHECK_THAT(rig.failure(),
             StartsWith("6:") && Contains("old_values_differ") && Contains("other values in b"));
  CHECK(rig.rows() == "1|b|99");
}

TEST_CASE("of two equal rows without a key, exactly one changes") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns, 0);
  const Texts twin{"1", null, "5"};
  rig.commit({insert(1, twin), insert(2, twin), insert(3, twin), insert(4, twin)});
  rig.run();
  rig.commit({remove(1, twin), update(2, twin, {"2"})});
  rig.run();
  CHECK(rig.rows() == "1|NULL|5;1|NULL|5;2|NULL|5");

  rig.commit({remove(3, {"1", null})});
  CHECK_THAT(rig.failure(), StartsWith("3:") &&
                                Contains(R"(ALTER TABLE "APP"."T" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS)"));
}

TEST_CASE("an update without its key stops after the commits before it") {
  ON_EACH_TARGET(rig);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"})});
  rig.commit({update(2, {absent, "a"}, {absent, "b"})});
  CHECK_THAT(rig.failure(),
             StartsWith("3:") && Contains("APP.T.ID") && Contains("(PRIMARY KEY)") && Contains("SCN 102"));
  CHECK(rig.rows() == "1|a|1");
}

TEST_CASE("id = id + 1") {
  ON_EACH_TARGET(rig);
  const std::string constraint = GENERATE("PRIMARY KEY", "", "PRIMARY KEY DEFERRABLE");
  if (constraint.ends_with("DEFERRABLE") && !rig.target.is_postgres()) return;
  const std::size_t piece_size = GENERATE(0, 37);
  CAPTURE(constraint, piece_size);
  rig.sql("CREATE TABLE @t (id integer " + constraint +
          ", a text, b integer, own varchar(99) DEFAULT 'new')");
  rig.table("T", columns);
  Edits rows;
  Edits shifts;
  for (u32 row = 1; row <= 200; ++row) {
    rows.push_back(insert(row, {to_string(row), "a", to_string(row)}));
    shifts.push_back(update(row, {to_string(row)}, {to_string(row + 1)}));
  }
  rig.commit(rows);
  rig.run();
  rig.sql("UPDATE @t SET own = 'old'");
  // Parked rows take later changes.
  shifts.insert(shifts.begin() + 100, {insert(500, {"150", "z", "0"}), update(2, {"3", "a"}, {absent, "b"}),
                                       remove(1, {"2", "a", "1"})});
  shifts.push_back(update(500, {"150"}, {"1"}));
  commit(rig, shifts, piece_size);
  rig.run();
  CHECK(rig.sql("SELECT * FROM @t WHERE id < 5 ORDER BY id") == "1|z|0|new;3|b|2|old;4|a|3|old");
  CHECK(rig.sql("SELECT count(*), max(id) FROM @t WHERE id = b + 1") == "200|201");
  CHECK(rig.conflicts().empty());
  CHECK(rig.apply->status().abandoned_attempts == 0);
}

TEST_CASE("keys and secondary unique values are swapped directly") {
  ON_EACH_TARGET(rig);
  const std::size_t piece_size = GENERATE(0, 1);
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "10"}), insert(2, {"2", "b", "20"})});
  rig.run();
  rig.sql("CREATE UNIQUE INDEX by_a ON @t (a)");
  commit(rig, {update(1, {"1"}, {"2"}), update(2, {"2"}, {"1"})}, piece_size);
  rig.run();
  CHECK(rig.rows() == "1|b|20;2|a|10");
  commit(rig, {update(1, {"2", "a"}, {absent, "b"}), update(2, {"1", "b"}, {absent, "a"})}, piece_size);
  rig.run();
  CHECK(rig.rows() == "1|a|20;2|b|10");
}

TEST_CASE("triggers and cascades of the target do not fire again") {
  ON_EACH_TARGET(rig);
  rig.sql(
      "CREATE TABLE @t (id integer PRIMARY KEY, a text, b integer); CREATE TABLE @fired (id integer, n "
      "integer);"
      "CREATE TABLE @child (id integer PRIMARY KEY, a text, b integer REFERENCES @t (id) ON DELETE CASCADE)");
  rig.target.is_mysql()
      ? rig.target.text(
            "CREATE TRIGGER app.f AFTER INSERT ON app.t FOR EACH ROW IF @redorep IS NULL THEN INSERT INTO "
            "app.fired VALUES (1, 1); END IF")
      : rig.sql(
            rig.target.is_postgres()
                ? "CREATE FUNCTION @f() RETURNS trigger AS 'BEGIN INSERT INTO @fired VALUES (1); RETURN "
                  "NULL; END' "
                  "LANGUAGE plpgsql; CREATE TRIGGER f AFTER INSERT ON @t FOR EACH ROW EXECUTE FUNCTION @f()"
                : "CREATE TRIGGER f AFTER INSERT ON @t BEGIN INSERT INTO @fired VALUES (1, 1); END");
  rig.table("T", columns);
  rig.table("CHILD", columns);
  rig.commit({insert(1, {"1", "p", null}), insert(2, {"2", "q", null}), insert(3, {"3", "r", null}),
              insert(1, {"1", "c", "1"}).on(1), insert(2, {"2", "d", "2"}).on(1)});
  rig.run();
  rig.commit({remove(1, {"1"}), remove(1, {"1"}).on(1), update(2, {"2"}, {"3"}), update(3, {"3"}, {"2"})});
  rig.run();
  CHECK(rig.rows() == "2|r|NULL;3|q|NULL");
  CHECK(rig.rows("child") == "2|d|2");
  CHECK(rig.rows("fired").empty());
}

TEST_CASE("a user who cannot silence foreign keys is shown the GRANT") {
  Rig rig(Engine::postgres);
  std::string& url = rig.options.settings.target;
  rig.sql("CREATE USER plain; GRANT CREATE ON DATABASE " + url.substr(url.rfind('/') + 1) +
          " TO plain; GRANT ALL ON SCHEMA app TO plain");
  url.replace(url.find("postgres@"), 8, "plain");
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"})});
  rig.run();
  rig.sql("ALTER TABLE @t ADD FOREIGN KEY (b) REFERENCES @t");
  rig.commit({insert(2, {"2", "b", "7"})});
  const std::string grant = R"(GRANT SET ON PARAMETER session_replication_role TO "plain")";
  CHECK_THAT(rig.failure(), StartsWith("5:") && Contains(grant));
  rig.sql(grant);
  rig.run();
  CHECK(rig.rows() == "1|a|1;2|b|7");
}

TEST_CASE("a replica trigger sees every change, in order") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.sql(
      "CREATE TABLE @t (id integer PRIMARY KEY, a text, b integer); CREATE TABLE @seen (n serial, what text);"
      "CREATE FUNCTION @f() RETURNS trigger AS 'BEGIN INSERT INTO @seen (what) VALUES (TG_OP); RETURN NULL; "
      "END' "
      "LANGUAGE plpgsql; CREATE TRIGGER f AFTER INSERT OR UPDATE OR DELETE ON @t FOR EACH ROW EXECUTE "
      "FUNCTION @f();"
      "ALTER TABLE @t ENABLE REPLICA TRIGGER f");
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"}), update(1, {"1", "a"}, {absent, "b"}), insert(2, {"2", "a", "1"}),
              remove(1, {"1"})});
  rig.run();
  CHECK(rig.rows("seen") == "1|INSERT;2|UPDATE;3|INSERT;4|DELETE");
}

TEST_CASE("a deferrable unique key does not let duplicates commit") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  rig.sql(GENERATE(
      "CREATE TABLE @t (id integer PRIMARY KEY, a text UNIQUE DEFERRABLE INITIALLY DEFERRED, b integer)",
      "CREATE TABLE @t (id integer PRIMARY KEY DEFERRABLE, a text, b integer)"));
  rig.sql("INSERT INTO @t VALUES (2, 'x', 0)");
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "x", "1"}), insert(2, {"2", "y", "1"})});
  CHECK_THAT(rig.failure(), StartsWith("6:") && Contains("row_exists"));
  CHECK(rig.rows() == "2|x|0");
}

TEST_CASE("a partitioned target table takes bulk changes") {
  Rig rig(GENERATE(Engine::postgres, Engine::odbc));
  const u16 key = GENERATE(as<u16>(), 0, 1);
  rig.sql(fmt::format("CREATE TABLE @t (id integer {}, a text, b integer) PARTITION BY RANGE (id);",
                      key != 0 ? "PRIMARY KEY" : "") +
          "CREATE TABLE @low PARTITION OF @t FOR VALUES FROM (0) TO (10); CREATE TABLE @high PARTITION OF @t "
          "DEFAULT");
  rig.table("T", columns, key);
  rig.commit({insert(1, {"1", "a", "1"}), insert(2, {"11", "a", "1"}), insert(3, {"2", "a", "1"})});
  rig.run();
  rig.commit({update(1, {"1", "a", "1"}, {"21"}), update(3, {"2", "a", "1"}, {"3"})});
  rig.run();
  CHECK(rig.rows() == "3|a|1;11|a|1;21|a|1");
}

TEST_CASE("a table that was analysed while empty is still searched by key") {
  Rig rig(Engine::postgres);
  rig.sql(
      "CREATE TABLE @t (id integer PRIMARY KEY, a text, b integer) WITH (autovacuum_enabled = false); "
      "ANALYZE @t");
  rig.table("T", columns);
  rig.commit({insert(1, {"1", "a", "1"}), insert(2, {"2", "a", "1"})});
  rig.start();
  rig.settle();
  for (int round = 0; round < 10; ++round) {
    const Texts after{absent, absent, to_string(round)};
    rig.commit({update(1, {"1"}, after), update(2, {"2"}, after)});
    rig.settle();
    if (round == 0) rig.sql("INSERT INTO @t SELECT generate_series(10, 10000)");
  }
  CHECK(rig.finish());
  const auto counters = [&] {
    return rig.target.query(
        "SELECT n_tup_upd, seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 't'")[0];
  };
  while (counters()[0] != "20") sleep_for(Duration(5), {});
  CHECK(std::stoi(*counters()[1]) < 100);
}

TEST_CASE("a thousand columns, all logged and all changed") {
  ON_EACH_TARGET(rig);
  Texts wide;
  for (int column = 0; column < 1000; ++column) wide.push_back(fmt::format("C{} NUMBER(4)", column));
  rig.table("T", wide);
  rig.commit({insert(1, Texts(1000, "1")), insert(2, Texts(1000, "2"))});
  rig.run();
  rig.commit({update(1, Texts(1000, "1"), Texts(1000, "3")), update(2, Texts(1000, "2"), Texts(1000, "4"))});
  rig.run();
  CHECK(rig.sql("SELECT c0, c999 FROM @t ORDER BY 1") == "3|3;4|4");
}

/// Random transactions on a table whose ID and A are unique at the end of each statement, but not within it.
class Model {
 public:
  explicit Model(unsigned seed) : random_(seed) {}

  void transaction(Script& script) {
    const Rows committed = rows_;
    const u32 id = ++transactions_;
    const bool streamed = pick(2) == 0;
    Edits pending;
    u64 sent = 0;
    for (u32 statements = 1 + pick(4); statements-- != 0;) {
      const Rows saved = rows_;
      const u64 mark = sent + pending.size();
      const bool undone = streamed && pick(4) == 0;
      for (const Edit& edit : statement()) {
        pending.push_back(edit);
        if (!streamed || pick(3) != 0) continue;
        sent += pending.size();
        script.piece(id, std::exchange(pending, {}));
      }
      if (!undone) continue;
      rows_ = saved;
      if (mark < sent) script.cut_back(id, sent = mark);
      pending.resize(mark - sent, insert(0, {}));
    }
    if (streamed && pick(5) == 0) {
      rows_ = committed;
      return script.rollback(id);
    }
    script.commit(pending, id);
  }

  std::string text() const {
    std::map<int, std::string> by_id;
    for (const auto& [rowid, row] : rows_)
      by_id[std::stoi(row[0])] = row[0] + "|" + row[1] + "|" + (row[2].empty() ? "NULL" : row[2]);
    std::string text;
    for (const auto& [id, row] : by_id) text += (text.empty() ? "" : ";") + row;
    return text;
  }

  u32 pick(u32 count) { return static_cast<u32>(random_() % count); }

 private:
  using Rows = std::map<u32, Texts>;

  Edit set(u32 rowid, std::size_t column, const std::string& value) {
    Edit edit = update(rowid, Texts(3, absent), Texts(3, absent));
    edit.before[0] = rows_[rowid][0];
    edit.before[column] = std::exchange(rows_[rowid][column], value);
    edit.after[column] = value;
    return edit;
  }

  Edits statement() {
    Edits edits;
    std::vector<u32> chosen;
    for (const auto& [rowid, row] : rows_) {
      if (pick(3) == 0) chosen.push_back(rowid);
    }
    std::ranges::shuffle(chosen, random_);
    const u32 kind = pick(6);
    if (kind < 2 && !chosen.empty()) {
      // A unique column's values go round the chosen rows.
      std::string carried = rows_[chosen.back()][kind];
      for (const u32 rowid : chosen)
        edits.push_back(set(rowid, kind, std::exchange(carried, rows_[rowid][kind])));
    } else if (kind == 2) {
      for (const u32 rowid : chosen)
        edits.push_back(set(rowid, 2, pick(3) == 0 ? null : to_string(pick(100))));
    } else if (kind == 3) {
      for (const u32 rowid : chosen) edits.push_back(remove(rowid, rows_.extract(rowid).mapped()));
    } else {
      for (int i = 0; i < 5; ++i) add_row(edits);
    }
    return edits;
  }

  void add_row(Edits& edits) {
    const Texts row{to_string(pick(30)), "a" + to_string(pick(30)), "0"};
    const bool taken = std::ranges::any_of(
        rows_, [&](const auto& other) { return other.second[0] == row[0] || other.second[1] == row[1]; });
    const u32 rowid = pick(30);
    if (!taken && rows_.emplace(rowid, row).second) edits.push_back(insert(rowid, row));
  }

  std::mt19937 random_;
  Rows rows_;
  u32 transactions_ = 0;
};

TEST_CASE("random transactions end as the model does") {
  ON_EACH_TARGET(rig);
  const unsigned seed = GENERATE(range(1U, 5U));
  CAPTURE(seed);
  rig.sql("CREATE TABLE @t (id integer PRIMARY KEY, a varchar(99) UNIQUE, b integer)");
  rig.options.settings.optimistic = seed != 1;
  rig.table("T", columns);
  Model model(seed);
  for (int round = 0; round < 4; ++round) {
    for (int i = 0; i < 30; ++i) {
      model.transaction(rig);
      if (model.pick(20) == 0) rig.next_file();
    }
    rig.run();
    REQUIRE(rig.rows() == model.text());
    CHECK(rig.apply->status().abandoned_attempts == 0);
  }
}

}  // namespace
}  // namespace redorep::test
