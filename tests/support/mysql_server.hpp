#pragma once

#include <memory>

#include "tests/support/engine.hpp"
#include "tests/support/program.hpp"

namespace redorep::test {

/// A private MariaDB or MySQL server on a free loopback port. Its defaults are ones that APPLY must not
/// depend on: Latin-1, no strict mode, and a time zone that is not UTC. It ends with this object.
class MysqlServer {
 public:
  /// `options` are the server's, such as `--max-allowed-packet=1M`. A `quick` server syncs nothing.
  explicit MysqlServer(Engine engine, std::vector<std::string> options = {}, bool quick = true);

  /// Debian has no MySQL, so `build.sh` installs it in the build folder.
  static Path mysql_program();

  /// The one that a test program's tests share. Leave it running.
  static MysqlServer& shared(Engine engine);

  /// Drops every database but the server's own, and returns `url()`.
  std::string emptied();
  /// The user `root` needs no password.
  std::string url(const std::string& login = "root") const;

  /// Returns when it accepts connections.
  void start();
  /// As a crash.
  void kill() { server_.reset(); }

 private:
  Path program_;
  TemporaryDirectory directory_;
  std::vector<std::string> options_;
  u16 port_ = free_port();
  std::unique_ptr<Program> server_;
};

}  // namespace redorep::test
