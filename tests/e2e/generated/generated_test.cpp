// Seeded workloads of the redo writer, in formats drawn from the seed, against the writer's own model.
#include <catch2/catch.hpp>

#include "tests/e2e/generated/workload_check.hpp"
#include "tests/support/program.hpp"

namespace redorep::test {
namespace {

TEST_CASE("generated workloads are exact in every format, from redo to every target") {
  check_workload(GENERATE(as<std::string>(), "mixed", "shapes", "types", "storage"), GENERATE(range(1U, 7U)));
}

TEST_CASE("generated workloads are exact for many seeds", "[.long]") {
  check_workload(GENERATE(as<std::string>(), "mixed", "shapes", "types", "storage"),
                 GENERATE(range(100U, 160U)));
}

TEST_CASE("the demo replicates its workload, and finds source and target equal") {
  const Outcome outcome = redorep({"demo"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("Source and target agree"));
}

}  // namespace
}  // namespace redorep::test
