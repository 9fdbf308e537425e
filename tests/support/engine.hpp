#pragma once

#include <string>
#include <vector>

#include "common/base/file.hpp"

namespace redorep::test {

/// The database targets that can run in a test. `odbc` is PostgreSQL through its ODBC driver.
enum class Engine { sqlite, postgres, mariadb, mysql, odbc };

/// Those of `wanted` that are installed. Where MySQL is not, a test counts as skipped.
std::vector<Engine> engines(std::vector<Engine> wanted = {Engine::sqlite, Engine::postgres, Engine::mariadb,
                                                          Engine::mysql, Engine::odbc});

/// The URL of an empty database. SQLite's is in `directory`. A test program has only one of MariaDB and one
/// of MySQL, which this empties.
std::string fresh_target(Engine engine, const Path& directory);

/// One for each of the `engines`.
std::vector<std::string> fresh_targets(const Path& directory);

}  // namespace redorep::test

/// Runs the test once for each of the engines given, or for all, and yields the present one.
#define EACH_ENGINE(...) GENERATE(from_range(::redorep::test::engines(__VA_ARGS__)))
