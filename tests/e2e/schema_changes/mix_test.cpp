// The `ddl` workload, whose seed chooses the statements and the kills. `--rng-seed` gives other runs.

#include <csignal>
#include <set>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/synth/random.hpp"
#include "common/synth/workload.hpp"
#include "tests/e2e/pipeline.hpp"
#include "tests/support/changes.hpp"

namespace redorep::test {
namespace {

namespace fs = std::filesystem;
using Catch::Equals;

constexpr const char* drops_tables = "ddl: [{kinds: [drop_table], policy: apply}], ";

/// A line for each column, such as `t1.c2`, with ` key` after those of the primary key.
using Shape = std::set<std::string>;

Shape shape_of(const synth::Database& source) {
  Shape shape;
  for (const synth::TableId table : source.tables()) {
    const synth::TableSpec& spec = source.spec(table);
    for (const synth::Column& column : spec.columns) {
      const bool in_key = std::ranges::count(spec.key, column.name) > 0;
      shape.insert(to_lower(spec.name + "." + column.name) + (in_key ? " key" : ""));
    }
  }
  return shape;
}

Shape shape_of(Target& target) {
  constexpr const char* on_postgres =
      "SELECT relname || '.' || attname || CASE WHEN attnum = ANY (indkey) THEN ' key' ELSE '' END "
      "FROM pg_class c JOIN pg_attribute ON attrelid = c.oid "
      "LEFT JOIN pg_index ON indrelid = c.oid AND indisprimary "
      "WHERE relnamespace = 'app'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped "
      "AND (attname NOT LIKE '%_tz' OR NOT EXISTS (SELECT FROM pg_attribute z WHERE z.attrelid = c.oid "
      "AND z.attname || '_tz' = pg_attribute.attname AND z.atttypid = 'timestamptz'::regtype))";
  constexpr const char* on_sqlite =
      "SELECT substr(t.name, 5) || '.' || c.name || iif(pk > 0, ' key', '') "
      "FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name LIKE 'app_%'";
  constexpr const char* on_mysql =
      "SELECT table_name || '.' || column_name || IF(column_key = 'PRI', ' key', '') "
      "FROM information_schema.columns WHERE table_schema = 'app'";
  Shape shape;
  for (const Target::Row& row : target.query(target.is_postgres() ? on_postgres
                                             : target.is_mysql()  ? on_mysql
                                                                  : on_sqlite))
    shape.insert(*row[0]);
  return shape;
}

void check_exact(Target& target, const synth::Database& source, const Path& set) {
  REQUIRE(shape_of(target) == shape_of(source));
  source.write_expected();
  REQUIRE_THAT(target.differences_from(set), Equals(""));
}

/// One MINE, with an APPLY for each kind of target.
class Mix : public Pipeline {
 public:
  explicit Mix(u64 seed)
      : Pipeline(Engine::postgres, seed % 2 == 0 ? "stream: {size: 2KiB}, plog: {file_size: 16KiB}, " : "",
                 drops_tables),
        random(seed),
        workload(source, {.name = "ddl", .seed = seed}) {
    for (const Engine engine : engines({Engine::sqlite, Engine::mariadb, Engine::mysql, Engine::odbc})) {
      const std::string name = fmt::format("APPLY{}", static_cast<int>(engine));
      urls[name] = fresh_target(engine, set.path());
      options.applies[name] = target_setting(urls[name]) + drops_tables;
    }
    replication.configure(options);
    start();
  }

  void kill(const std::string& name) {
    const Outcome outcome = end(name, SIGKILL);
    if (outcome.status != 128 + SIGKILL) FAIL(name << " ended by itself\n" << logs());
  }

  /// Fails as soon as a process ends or holds, for no operator will come.
  void catch_up() {
    synth::Session& session = source.open_session();
    session.insert(source.tables().front(), {std::to_string(source.scn())});
    const u64 scn = session.commit();
    for (const auto& apply : urls) {
      const std::string& name = apply.first;
      await(name, [&] {
        const std::string reached = status(name, "scn");
        if (!reached.empty() && reached != "null" && parse_number(reached) >= scn) return true;
        if (!program("MINE").running() || !program(name).running() || status(name, "state") == "holding")
          FAIL(logs());
        return false;
      });
    }
  }

  void check() {
    catch_up();
    INFO(logs());
    for (const auto& apply : urls) {
      INFO(apply.second);
      Target each(apply.second);
      check_exact(each, source, set.path());
    }
  }

  std::map<std::string, std::string> urls{{"APPLY", url}};  ///< By process.
  synth::Random random;
  synth::Workload workload;
};

void survive_kills(u64 seed, int rounds) {
  INFO("seed " << seed);
  Mix mix(seed);
  std::vector<std::string> victims(3, "MINE");
  for (const auto& apply : mix.urls) victims.push_back(apply.first);
  for (int round = 1; round <= rounds; ++round) {
    mix.workload.run(mix.random.between(5, 40));
    if (mix.random.chance(20)) mix.source.switch_log();
    std::this_thread::sleep_for(Duration(mix.random.below(80)));
    const std::string victim = mix.random.one_of(victims);
    mix.kill(victim);
    if (mix.random.chance(50)) mix.workload.run(20);
    mix.start(victim);
    if (round % 6 == 0) mix.check();
  }
}

TEST_CASE("tables and rows end exact after a mix of DDL, DML and kills", "[schema_changes]") {
  survive_kills(Catch::rngSeed() + GENERATE(1, 2), 12);
}

TEST_CASE("tables and rows end exact after 20 long mixes", "[.long][schema_changes-long]") {
  survive_kills(Catch::rngSeed() + GENERATE(range(3, 23)), 24);
}

TEST_CASE("MINE restarts from a checkpoint that lies before many statements", "[schema_changes]") {
  Mix mix(Catch::rngSeed() + GENERATE(31, 32));
  const Path state = mix.replication.process_directory("MINE");
  const TemporaryDirectory backup;
  // It is open at that checkpoint, and across all the DDL.
  synth::Session& patient = mix.source.open_session();
  patient.insert(mix.source.tables().front(), {"-1", "patient"});
  mix.workload.run(60);
  mix.catch_up();
  mix.kill("MINE");
  for (const auto& apply : mix.urls) mix.kill(apply.first);
  for (const auto& entry : fs::directory_iterator(state)) {
    if (!entry.is_socket()) fs::copy(entry, backup / entry.path().filename(), fs::copy_options::recursive);
  }
  const Shape at_checkpoint = shape_of(mix.source);

  mix.start("MINE");
  mix.workload.run(120);
  mix.await_mined();
  REQUIRE(shape_of(mix.source) != at_checkpoint);

  mix.kill("MINE");
  // The PLOG loses all that came after the checkpoint. The later state files stay, as after a crash.
  for (const auto& entry : fs::directory_iterator(state)) {
    if (entry.path().extension() == ".plog") fs::remove(entry);
  }
  fs::copy(backup.path(), state, fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  mix.workload.run(40);
  patient.commit();
  mix.start();
  mix.check();
}

void replay_in_stages(u64 seed, const synth::Format& format, u16 threads) {
  INFO("seed " << seed);
  const TemporaryDirectory set;
  synth::Database source(set.path(), {.seed = seed, .format = format, .threads = threads, .strands = 3});
  synth::Workload workload(source, {.name = "ddl"});
  const std::vector<std::string> urls = fresh_targets(set.path());
  // Each run mines everything again, from the first dictionary.
  for (int stage = 0; stage < 2; ++stage) {
    workload.run(150);
    source.finish();
    for (const std::string& url : urls) {
      const Outcome outcome = on_set({"replay", "--ddl", "drop_table=apply", "--target", url}, set.path());
      INFO(url << '\n' << outcome.err);
      REQUIRE(outcome.status == 0);
      Target target(url);
      check_exact(target, source, set.path());
    }
  }
}

const std::array<synth::Format, 4> formats{
    {{},
     {synth::Release::v11_2, false, std::endian::big, 1024},
     {synth::Release::v12_1, true, std::endian::little, 4096},
     {synth::Release::v19, false, std::endian::big, 512, synth::Charset::we8mswin1252}}};

TEST_CASE("replay follows DDL in every format, and repeats none of it", "[schema_changes]") {
  const u16 index = GENERATE(range<u16>(0, 4));
  replay_in_stages(Catch::rngSeed() + 41 + index, formats[index], index == 3 ? 2 : 1);
}

TEST_CASE("replay follows DDL for 60 seeds", "[.long][schema_changes-seeds]") {
  const u64 seed = Catch::rngSeed() + GENERATE(range(100, 160));
  replay_in_stages(seed, formats[seed % 4], seed % 3 == 0 ? 2 : 1);
}

}  // namespace
}  // namespace redorep::test
