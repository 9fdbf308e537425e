#include "tests/support/mysql_server.hpp"

#include <map>

#include <unistd.h>

#include "tests/support/shared.hpp"
#include "tests/support/target.hpp"

namespace redorep::test {

MysqlServer::MysqlServer(Engine engine, std::vector<std::string> options, bool quick)
    : program_(engine == Engine::mysql ? mysql_program() : "/usr/sbin/mariadbd") {
  const auto add = [this](const std::vector<std::string>& more) {
    options_.insert(options_.end(), more.begin(), more.end());
  };
  const bool is_mysql = engine == Engine::mysql;
  add({"--no-defaults", "--datadir=" + (directory_ / "data").string(),
       "--tmpdir=" + directory_.path().string(), "--innodb-use-native-aio=0", "--skip-name-resolve"});
  if (geteuid() == 0) add({"--user=root"});
  if (quick) {
    add({"--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--innodb-buffer-pool-size=64M",
         "--innodb-file-per-table=0", "--innodb-stats-persistent=0"});
    is_mysql ? add({"--skip-log-bin", "--innodb-log-writer-threads=0"})
             : add({"--debug-no-sync", "--innodb-log-file-size=16M"});
  }
  std::vector<std::string> install = options_;
  if (is_mysql) {
    install.emplace_back("--initialize-insecure");
  } else {
    install.insert(install.end(), {"--auth-root-authentication-method=normal", "--skip-test-db"});
  }
  const Outcome installed = Program(is_mysql ? program_ : "/usr/bin/mariadb-install-db", install).wait();
  if (installed.status != 0) fail(Status::system, "cannot set up {}: {}", program_.string(), installed.err);
  add({"--bind-address=127.0.0.1", fmt::format("--port={}", port_),
       "--socket=" + (directory_ / "socket").string(), "--sql-mode=", "--default-time-zone=+05:45"});
  if (is_mysql) {
    const Path script = directory_ / "user.sql";
    write_all(script,
              "CREATE USER IF NOT EXISTS root@'127.0.0.1';\nGRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT "
              "OPTION;\n");
    add({"--mysqlx=OFF", "--character-set-server=latin1", "--init-file=" + script.string()});
  }
  add(options);
  start();
}

Path MysqlServer::mysql_program() {
  return redorep_binary().parent_path() / "mysql/bin/mysqld";
}

MysqlServer& MysqlServer::shared(Engine engine) {
  static std::map<Engine, MysqlServer> servers;
  return servers.try_emplace(engine, engine, std::vector<std::string>{"--max-allowed-packet=1G"})
      .first->second;
}

std::string MysqlServer::emptied() {
  Target target(url());
  for (const Target::Row& row :
       target.query(R"(SELECT replace(schema_name, '"', '""') FROM information_schema.schemata WHERE )"
                    "schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')")) {
    target.query(fmt::format(R"(SET foreign_key_checks = 0; DROP DATABASE "{}")", *row[0]));
  }
  return url();
}

std::string MysqlServer::url(const std::string& login) const {
  return fmt::format("mysql://{}@127.0.0.1:{}", login, port_);
}

void MysqlServer::start() {
  server_ = std::make_unique<Program>(program_, options_);
  const auto is_ready = [&] { return server_->log().find("ready for connections") != std::string::npos; };
  if (!eventually([&] { return is_ready() || !server_->running(); }) || !is_ready())
    fail(Status::system, "{} did not start: {}", program_.string(), server_->log());
}

}  // namespace redorep::test
