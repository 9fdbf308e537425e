#include "tests/support/engine.hpp"

#include "tests/support/mysql_server.hpp"
#include "tests/support/odbc.hpp"
#include "tests/support/postgres.hpp"
#include "tests/support/shared.hpp"

namespace redorep::test {

std::vector<Engine> engines(std::vector<Engine> wanted) {
  if (!exists(MysqlServer::mysql_program()) && std::erase(wanted, Engine::mysql) != 0) note_skipped();
  return wanted;
}

std::string fresh_target(Engine engine, const Path& directory) {
  if (engine == Engine::sqlite) return "sqlite:" + (directory / "target.db").string();
  if (engine == Engine::mariadb || engine == Engine::mysql) return MysqlServer::shared(engine).emptied();
  const std::string url = PostgresCluster::shared().fresh_database();
  return engine == Engine::odbc ? through_odbc(url) : url;
}

std::vector<std::string> fresh_targets(const Path& directory) {
  std::vector<std::string> urls;
  for (const Engine engine : engines()) urls.push_back(fresh_target(engine, directory));
  return urls;
}

}  // namespace redorep::test
