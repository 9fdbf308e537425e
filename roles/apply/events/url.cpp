#include "roles/apply/events/url.hpp"

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "config/login.hpp"
#include "config/values.hpp"

namespace redorep::apply::events {
namespace {

using namespace std::chrono_literals;
using Names = std::array<std::string_view, 2>;

constexpr std::string_view kafka_scheme = "kafka://";
constexpr std::string_view file_scheme = "jsonl:";
/// A message is in memory several times over.
constexpr u64 most_message_bytes = 16 * config::mebibyte;

std::string decoded(std::string_view text) {
  const std::optional<std::string> plain = percent_decoded(text);
  if (!plain) fail(Status::usage, "in the target's URL, write % as %25");
  return *plain;
}

void read_property(Url& url, const std::string& key, const std::string& value) {
  using Place = config::Secret::Place;
  const std::size_t dot = key.rfind('.');
  for (const auto& [suffix, place] : {std::pair{".file", Place::file}, std::pair{".env", Place::environment},
                                      std::pair{".credential", Place::credential}}) {
    if (key.substr(dot) != suffix) continue;
    url.properties[key.substr(0, dot)] = config::reveal({place, value});
    return;
  }
  if (key.ends_with(".password") || key.ends_with(".secret") || key == "ssl.key.pem")
    fail(Status::usage, "it is a secret; give {0}.file, {0}.env or {0}.credential", printable(key));
  url.properties[key] = value;
}

void read_setting(Url& url, const std::string& key, const std::string& value) {
  const bool is_kafka = url.file.empty();
  if (key == "schemas") {
    url.schemas = config::parse_flag(value);
  } else if (key == "values") {
    url.text_values = config::parse_keyword(value, Names{"debezium", "text"}) == 1;
  } else if (key == "max_message") {
    url.largest_message = config::parse_size(value, 4096, most_message_bytes);
  } else if (key == "format" && !is_kafka) {
    url.plain = config::parse_keyword(value, Names{"debezium", "plain"}) == 1;
  } else if (key == "tombstones" && is_kafka) {
    url.tombstones = config::parse_flag(value);
  } else if (key == "timeout" && is_kafka) {
    url.timeout = config::parse_duration(value, 1s, 10min);
  } else if (is_kafka && key.find('.') != std::string::npos) {
    read_property(url, key, value);
  } else {
    fail(Status::usage, "there is no such setting; allowed are schemas, values, max_message, {}",
         is_kafka ? "tombstones, timeout, and the properties of librdkafka" : "format");
  }
}

void read_cluster(Url& url, std::string_view text) {
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    std::string_view login = text.substr(0, at);
    url.properties["sasl.username"] = decoded(take_until(login, ':'));
    if (!login.empty()) url.properties["sasl.password"] = decoded(login);
    // Otherwise librdkafka would connect without logging in.
    url.properties["security.protocol"] = "sasl_ssl";
    url.properties["sasl.mechanism"] = "SCRAM-SHA-512";
    text.remove_prefix(at + 1);
  }
  for (std::string_view list = take_until(text, '/'); !list.empty();) {
    const std::string_view broker = trimmed(take_until(list, ','));
    // This also keeps a password that lacks its host out of later messages.
    if (broker.find(':') != std::string_view::npos && !broker.ends_with(']')) {
      const std::string_view port = broker.substr(broker.rfind(':') + 1);
      if (port.empty() || port.find_first_not_of("0123456789") != std::string_view::npos)
        fail(Status::usage, "a broker's port is not a number; write kafka://USER@HOST:PORT,HOST:PORT/PREFIX");
    }
    if (!broker.empty()) url.brokers.append(url.brokers.empty() ? "" : ",").append(broker);
  }
  if (url.brokers.empty()) fail(Status::usage, "name a broker, as in kafka://HOST:PORT/PREFIX");
  if (text.ends_with('/')) text.remove_suffix(1);
  if (text.empty()) return;
  if (as_topic(text) != text || text.size() > 100)
    fail(Status::usage, "the prefix of the topics may have up to 100 letters, digits, dots, dashes and _");
  url.prefix = text;
}

}  // namespace

bool is_target(std::string_view url) {
  return url.starts_with(kafka_scheme) || url.starts_with(file_scheme);
}

Url parse_url(std::string_view text, std::string_view replication) {
  Url url{.prefix = as_topic(replication)};
  const std::string_view place = trimmed(take_until(text, '?'));
  if (place.starts_with(kafka_scheme)) {
    read_cluster(url, place.substr(kafka_scheme.size()));
  } else {
    url.file = place.substr(file_scheme.size());
    url.plain = true;
    url.tombstones = false;
    url.largest_message = most_message_bytes;
  }
  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    const std::string key = to_lower(trimmed(take_until(value, '=')));
    try {
      if (!key.empty()) read_setting(url, key, decoded(trimmed(value)));
    } catch (const Error& error) {
      fail(Status::usage, "the target's setting {}: {}", config::shown(key), error.what());
    }
  }
  if (url.plain && url.schemas) fail(Status::usage, "the target's setting `schemas` needs format=debezium");
  return url;
}

std::string as_topic(std::string_view name) {
  std::string topic;
  for (const char letter : name) {
    const bool is_allowed = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                            (letter >= '0' && letter <= '9') || letter == '.' || letter == '-';
    const bool continues_character = (letter & 0xc0) == 0x80;
    if (!continues_character) topic += is_allowed ? letter : '_';
  }
  return topic;
}

}  // namespace redorep::apply::events
