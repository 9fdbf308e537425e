#include "tests/e2e/generated/workload_check.hpp"

#include <random>

#include <catch2/catch.hpp>

#include "common/synth/workload.hpp"
#include "tests/support/changes.hpp"
#include "tests/support/replication.hpp"
#include "tests/support/target.hpp"

namespace redorep::test {
namespace {

synth::GenerateOptions drawn_options(const std::string& workload, unsigned seed) {
  using synth::Release;
  std::mt19937 random(seed);
  const auto pick = [&]<typename T>(std::initializer_list<T> values) {
    return values.begin()[random() % values.size()];
  };
  synth::GenerateOptions options{.workload = {.name = workload},
                                 .transactions = workload == "shapes" || workload == "lobs" ? 100U : 200U};
  // The five releases come in turn.
  const std::array releases{Release::v11_2, Release::v12_1, Release::v12_2, Release::v19, Release::v23};
  options.database = {.seed = seed,
                      .format = {releases.at(seed % releases.size()), pick({true, false}),
                                 pick({std::endian::little, std::endian::big}), pick({512U, 1024U, 4096U}),
                                 pick({synth::Charset::al32utf8, synth::Charset::we8mswin1252})},
                      .first_scn = pick({u64{2'500'000}, (u64{1} << 32) - 300, u64{1} << 45}),
                      .log_bytes = 1 << 20,
                      .threads = pick({u16{1}, u16{1}, u16{2}, u16{3}}),
                      .strands = pick({u16{1}, u16{4}}),
                      .shared_commit_scn_percent = pick({0U, 30U})};
  options.workload.bc_dates = workload == "types" && seed % 3 != 0;
  return options;
}

}  // namespace

void check_workload(const std::string& workload, unsigned seed) {
  INFO(workload << ", seed " << seed);
  const TemporaryDirectory directory;
  const Path set = directory / "set";
  const synth::GenerateOptions options = drawn_options(workload, seed);
  synth::generate(options, set);
  const Outcome contents = logminer_contents(set);
  const std::string differences = differences_in_changes(contents.out, set);
  INFO(contents.err << differences.substr(0, 4000));
  CHECK(contents.status == 0);
  CHECK(differences.empty());

  std::vector<std::string> urls = fresh_targets(directory.path());
  // A year BC is a conflict there.
  if (options.workload.bc_dates)
    std::erase_if(urls, [](const std::string& url) { return url.starts_with("mysql:"); });
  // With so small a size, most transactions are streamed, and most partial rollbacks become cut-backs.
  Replication::Options settings{
      .set = set,
      .mine = seed % 2 == 0 ? "stream: {size: 200B}, plog: {file_size: 20KiB}, " : "",
      .applies = {}};
  for (const std::string& url : urls)
    settings.applies[fmt::format("APPLY{}", settings.applies.size())] = target_setting(url);
  const Replication replication(settings);
  for (const auto& [name, outcome] : replication.run_until_end()) {
    INFO(name << ": " << outcome.err);
    CHECK(outcome.status == 0);
  }
  const bool dumps_the_same = dump_changes(replication.process_directory("MINE")).out == contents.out;
  CHECK(dumps_the_same);
  for (const std::string& url : urls) {
    const std::string wrong_rows = Target(url).differences_from(set);
    INFO(url << ": " << wrong_rows.substr(0, 4000));
    CHECK(wrong_rows.empty());
  }
}

}  // namespace redorep::test
