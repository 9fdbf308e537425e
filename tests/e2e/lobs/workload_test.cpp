// The writer's workload of every way to store and log a LOB, against its model.
#include <catch2/catch.hpp>

#include "tests/e2e/generated/workload_check.hpp"

namespace redorep::test {
namespace {

TEST_CASE("LOBs are exact in every format, from redo to every target", "[lobs]") {
  check_workload("lobs", GENERATE(range(1U, 7U)));
}

TEST_CASE("LOBs are exact for many seeds", "[.long][.lobs_seeds]") {
  check_workload("lobs", GENERATE(range(100U, 160U)));
}

}  // namespace
}  // namespace redorep::test
