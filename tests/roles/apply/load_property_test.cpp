// Random histories of a source whose tables are loaded while they are written to.
#include <random>

#include <catch2/catch.hpp>

#include "tests/roles/apply/rig.hpp"

namespace redorep::test {
namespace {

constexpr u32 table_count = 3;

/// Plays the source and its MINE, and knows what the tables hold.
class History {
 public:
  History(Script& script, u32 seed, int steps) : script_(script), random_(seed) {
    // Without a key, a row that is applied twice shows as such.
    for (u32 table = 0; table < table_count; ++table) {
      script.table(fmt::format("T{}", table), {"ID NUMBER(9)", "A VARCHAR2(20)", "C CLOB"},
                   table == 0 ? 0 : 1);
      if (chance(2)) announce(table);
    }
    for (int i = 0; i < steps; ++i) step();
    while (!open_.empty()) commit(open_.begin()->first);
    for (u32 table = 0; table < table_count; ++table) {
      if (waiting_.contains(table) && !loads_.contains(table)) begin_load(table, 0);
      while (loads_.contains(table)) advance(table);
    }
  }

  std::string rows(u32 table) const {
    std::string text;
    for (const auto& [id, row] : committed_) {
      if (row.table == table) text += fmt::format("{}{}|{}|c{}", text.empty() ? "" : ";", id, row.value, id);
    }
    return text;
  }

 private:
  struct Source {
    u32 table;
    std::string value;  ///< Empty once it is deleted.
  };
  struct Load {
    u64 number;
    oracle::Scn scn;
    std::optional<std::vector<std::pair<u32, std::string>>> unsent;  ///< Once the source has reached its SCN.
  };
  using Touched = std::vector<std::pair<u32, Source>>;

  u32 below(std::size_t limit) { return static_cast<u32>(random_() % limit); }
  bool chance(u32 one_in) { return below(one_in) == 0; }

  void step() {
    const u32 table = below(table_count);
    const u32 roll = below(20);
    if (roll < 4) {
      commit(++transactions_);
    } else if (roll < 10) {
      stream();
    } else if (roll < 11) {
      script_.checkpoint(100);
      script_.next_file();
    } else if (!loads_.contains(table)) {
      if (roll < 16) begin_load(table, below(3));
      if (roll == 16) announce(table);
    } else if (roll == 19) {
      script_.end_load(loads_.extract(table).mapped().number, false);
    } else {
      advance(table);
    }
  }

  void stream() {
    if (open_.size() < 2 && chance(2)) open_[++transactions_];
    if (open_.empty()) return;
    auto& [transaction, touched] = *std::next(open_.begin(), below(open_.size()));
    const u32 roll = below(10);
    if (roll < 5 || touched.empty()) {
      script_.piece(transaction, edits(transaction));
    } else if (roll < 8) {
      commit(transaction);
    } else if (roll < 9) {
      touched.resize(below(touched.size()));
      script_.cut_back(transaction, touched.size());
    } else {
      script_.rollback(transaction);
      open_.erase(u32{transaction});
    }
  }

  bool is_locked(u32 id) const {
    return std::ranges::any_of(open_, [&](const auto& entry) {
      return std::ranges::count(entry.second, id, &Touched::value_type::first) != 0;
    });
  }

  Edits edits(u32 transaction) {
    Edits made;
    for (u32 left = 1 + below(3); left != 0; --left) {
      u32 id = 1 + below(ids_ + 1);
      const std::string value = fmt::format("v{}", below(1000));
      Source now{below(table_count), value};
      if (const auto old = committed_.find(id); old == committed_.end() || is_locked(id)) {
        id = ++ids_;
        const std::string content = fmt::format("c{}", id);
        made.push_back(
            insert(id, {std::to_string(id), value, chance(4) ? script_.lob(transaction, content) : content}));
      } else {
        now = {old->second.table, chance(4) ? "" : value};
        const Texts before{std::to_string(id), old->second.value};
        made.push_back(now.value.empty() ? remove(id, before) : update(id, before, {absent, value}));
      }
      made.back().table = now.table;
      open_[transaction].emplace_back(id, now);
    }
    return made;
  }

  void commit(u32 transaction) {
    const Edits last = edits(transaction);
    script_.commit(last, transaction);
    for (const auto& [id, row] : open_.at(transaction)) {
      committed_[id] = row;
      if (row.value.empty()) committed_.erase(id);
    }
    open_.erase(transaction);
    take_snapshots();
  }

  void announce(u32 table) {
    script_.announce(table);
    waiting_.insert(table);
  }

  void begin_load(u32 table, u32 ahead) {
    // The source's SCN never falls.
    source_scn_ = std::max(source_scn_, number(script_.position.scn) + ahead);
    const u64 load = script_.begin_load(table, source_scn_ - number(script_.position.scn));
    loads_[table] = {load, oracle::Scn{source_scn_}, {}};
    waiting_.insert(table);
    take_snapshots();
  }

  void take_snapshots() {
    for (auto& [table, load] : loads_) {
      if (load.unsent || load.scn != script_.position.scn) continue;
      load.unsent.emplace();
      for (const auto& [id, row] : committed_) {
        if (row.table == table) load.unsent->emplace_back(id, row.value);
      }
    }
  }

  void advance(u32 table) {
    Load& load = loads_.at(table);
    if (!load.unsent) return commit(++transactions_);
    if (load.unsent->empty()) {
      script_.end_load(load.number);
      loads_.erase(table);
      waiting_.erase(table);
      return;
    }
    Edits rows;
    for (u32 left = 1 + below(8); left != 0 && !load.unsent->empty(); --left, load.unsent->pop_back()) {
      const auto& [id, value] = load.unsent->back();
      const std::string content = fmt::format("c{}", id);
      rows.push_back(insert(
          id, {std::to_string(id), value, chance(5) ? script_.load_lob(load.number, content) : content}));
    }
    if (chance(8)) script_.next_file();
    script_.load_rows(load.number, rows);
  }

  Script& script_;
  std::mt19937 random_;
  std::map<u32, Source> committed_;
  std::map<u32, Touched> open_;
  std::map<u32, Load> loads_;  ///< By table.
  std::set<u32> waiting_;
  u64 source_scn_ = 0;
  u32 ids_ = 0;
  u32 transactions_ = 0;
};

void check_exact(Rig& rig, const History& history) {
  rig.run();
  CHECK(rig.apply->status().loads.empty());
  rig.run();
  CHECK(rig.apply->status().transactions == 0);
  for (u32 table = 0; table < table_count; ++table)
    CHECK(rig.rows(fmt::format("t{}", table)) == history.rows(table));
  CHECK(rig.conflicts().empty());
}

/// Each run reads only from the restart point, as if MINE had removed all that was confirmed.
void check_history(Rig& rig, u32 seed, int steps, u32 most_frames_per_run) {
  CAPTURE(seed);
  const History history(rig, seed, steps);
  std::mt19937 random(seed);
  for (std::size_t end = 0; end < rig.frames.size(); end += 1 + random() % most_frames_per_run) {
    rig.crash(end);
    if (!rig.confirmed.empty()) rig.oldest_file = rig.confirmed.back();
  }
  check_exact(rig, history);
}

TEST_CASE("tables that are written to during their loads end exact, with a restart at every frame",
          "[load]") {
  ON_EACH_TARGET(rig);
  check_history(rig, 1, 70, rig_engine == Engine::odbc ? 10 : 1);  // There, connecting is slow.
}

TEST_CASE("random loads, commits and streamed transactions end exact", "[load]") {
  const u32 seed = GENERATE(range(2U, 8U));
  ON_EACH_TARGET(rig);
  check_history(rig, seed, 150, 60);
}

TEST_CASE("many random histories with loads end exact", "[.][load-long]") {
  const u32 seed = GENERATE(range(100U, 200U));
  Rig rig(seed % 4 == 0 ? Engine::postgres : Engine::sqlite);
  check_history(rig, seed, 200, 40);
}

TEST_CASE("loads end exact when APPLY is stopped before it can store its restart point", "[load]") {
  const u32 seed = GENERATE(range(8U, 11U));
  ON_EACH_TARGET(rig);
  const History history(rig, seed, 120);
  std::vector<plog::Frame> all = std::exchange(rig.frames, {});
  for (plog::Frame& frame : all) {
    const bool is_commit = frame.kind == plog::FrameKind::commit;
    plog::Commit commit;
    if (is_commit) plog::CommitReader(frame).next(commit);
    rig.frames.push_back(std::move(frame));
    if (!is_commit || number(commit.position.scn) % 8 != 0) continue;
    rig.start();
    rig.await([&](const apply::ApplyStatus& status) { return status.position == commit.position; });
    CHECK(!rig.stop());
  }
  check_exact(rig, history);
}

}  // namespace
}  // namespace redorep::test
