#include "roles/apply/targets/mysql_address.hpp"

#include <algorithm>
#include <charconv>

#include "common/base/text.hpp"
#include "roles/apply/targets/mysql.hpp"

namespace redorep::apply {
namespace {

using Tls = MysqlAddress::Tls;

[[noreturn]] void reject() {
  fail(Status::usage,
       "the target is not a valid URL; write mysql://USER:PASSWORD@HOST:PORT/DATABASE, with @, /, ? and % "
       "inside a part as %40, %2F, %3F and %25");
}

u16 port_of(std::string_view digits) {
  u16 value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ptr != digits.end() || value == 0) reject();
  return value;
}

std::string decoded(std::string_view part) {
  const std::optional<std::string> text = percent_decoded(part);
  if (!text || text->find('\0') != std::string::npos) reject();
  return *text;
}

Tls tls_named(std::string_view mode) {
  if (mode == "disabled") return Tls::disabled;
  if (mode == "required") return Tls::required;
  if (mode == "verify_identity") return Tls::verify_identity;
  fail(Status::usage, "the target's ssl-mode is verify_identity, required or disabled");
}

}  // namespace

MysqlAddress::MysqlAddress(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  std::string_view path = take_until(url, '?');
  std::string_view place = take_until(path, '/');
  // With a bare @, / or ? in the password, part of it would be taken for the host, and shown in errors.
  if (std::ranges::count(place, '@') > 1 || path.find_first_of("@/") != std::string_view::npos ||
      url.find('@') != std::string_view::npos) {
    reject();
  }
  if (place.find('@') != std::string_view::npos) {
    std::string_view login = take_until(place, '@');
    user = decoded(take_until(login, ':'));
    password = decoded(login);
  }
  if (place.starts_with('[')) {
    host = take_until(place, ']').substr(1);
    if (!take_until(place, ':').empty()) reject();
  } else {
    host = to_lower(decoded(take_until(place, ':')));
  }
  if (!place.empty()) port = port_of(place);
  database = decoded(path);

  std::optional<Tls> mode;
  while (!url.empty()) {
    std::string_view value = take_until(url, '&');
    const std::string name = to_lower(take_until(value, '='));
    if (name == "ssl-mode") {
      mode = tls_named(to_lower(value));
      continue;
    }
    std::string* file = name == "socket"     ? &socket
                        : name == "ssl-ca"   ? &authority_file
                        : name == "ssl-cert" ? &certificate_file
                        : name == "ssl-key"  ? &key_file
                                             : nullptr;
    if (file == nullptr)
      fail(Status::usage, "a mysql:// target takes only socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
    *file = decoded(value);
  }
  if (host.empty()) host = "localhost";
  const bool is_local = host == "localhost" || host == "127.0.0.1" || host == "::1";
  if (!socket.empty() && host != "localhost")
    fail(Status::usage, "with a socket, the target's host must be localhost");
  tls = mode.value_or(is_local && authority_file.empty() && certificate_file.empty() ? Tls::disabled
                                                                                     : Tls::verify_identity);
}

void check_mysql_url(const std::string& url) {
  const MysqlAddress address(url);
}

}  // namespace redorep::apply
