// PostgreSQL through its ODBC driver. It is the native target's dialect, with each value as text, since the
// driver passes on no other type's binary format than bytea's.
#include <array>

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "roles/apply/targets/encoding.hpp"
#include "roles/apply/targets/odbc.hpp"
#include "roles/apply/targets/postgres.hpp"
#include "roles/apply/targets/sql.hpp"

namespace redorep::apply {
namespace {

/// The driver holds a value several times over.
constexpr u64 largest_value = u64{16} << 20;
constexpr i64 julian_day_of_2000 = 2'451'545;
constexpr i64 microseconds_per_day = 86'400'000'000;

template <typename T>
i64 whole(Bytes binary, std::size_t at = 0) {
  return static_cast<T>(load<std::make_unsigned_t<T>>(binary.data() + at, std::endian::big));
}

std::string moment(i64 microseconds) {
  const i64 since_start = microseconds + julian_day_of_2000 * microseconds_per_day;
  const i64 rest = since_start % microseconds_per_day;
  const i64 seconds = rest / 1'000'000;
  return fmt::format("J{} {:02}:{:02}:{:02}.{:06}", since_start / microseconds_per_day, seconds / 3600,
                     seconds / 60 % 60, seconds % 60, rest % 1'000'000);
}

std::string printed(u32 type, Bytes binary) {
  switch (type) {
    case oid::boolean: return std::to_string(binary[0]);
    case oid::int2: return std::to_string(whole<std::int16_t>(binary));
    case oid::int4: return std::to_string(whole<std::int32_t>(binary));
    case oid::int8: return std::to_string(whole<i64>(binary));
    case oid::float4: return fmt::to_string(std::bit_cast<float>(load<u32>(binary.data(), std::endian::big)));
    case oid::float8:
      return fmt::to_string(std::bit_cast<double>(load<u64>(binary.data(), std::endian::big)));
    case oid::date: return fmt::format("J{}", whole<std::int32_t>(binary) + julian_day_of_2000);
    case oid::timestamp:
    case oid::timestamptz: return moment(whole<i64>(binary));
    case oid::interval:
      return fmt::format("{:+} months {:+} days {:+} microseconds", whole<std::int32_t>(binary, 12),
                         whole<std::int32_t>(binary, 8), whole<i64>(binary));
    default: return to_hex(binary);
  }
}

/// The native encoder checks that the value fits.
void as_printed(const Field& field, Bytes stored, Buffer& out) {
  const std::size_t start = out.size();
  postgres_encoder(field.type)(field, stored, out);
  const std::string text = field.type == oid::numeric ? "" : printed(field.type, out.view().substr(start));
  out.resize(start);
  text.empty() ? append_text_form(field, stored, out) : out.append(text);
}

std::optional<Declaration> bind(Field& field, const Layout::Column& column) {
  std::optional<Declaration> bound = postgres_dialect.bind(field, column);
  constexpr std::array as_they_are{oid::text, oid::varchar, oid::bpchar, oid::json, oid::bytea};
  if (std::ranges::count(as_they_are, field.type) == 0)
    field.encode = field.type == oid::jsonb ? append_text_form : as_printed;
  field.prefix = 0;
  return bound;
}

std::string parameter(std::size_t number, const Field& field) {
  const std::string native = postgres_dialect.parameter(number, field);
  // In brackets, since the driver may write a negative number in its place.
  return fmt::format("({}){}",
                     marker(number, field.type == oid::bytea ? odbc::Input::binary : odbc::Input::text),
                     native.substr(native.find(':')));
}

const Dialect& odbc_postgres_dialect() {
  static const Dialect dialect = [] {
    Dialect own = postgres_dialect;
    own.bind = bind;
    own.parameter = parameter;
    own.comparison = nullptr;  // Its snapshot would begin a transaction that the driver knows nothing of.
    own.largest_value = largest_value;
    own.single_writer = true;
    own.needs_all_parameters = false;
    return own;
  }();
  return dialect;
}

Verdict judge(const odbc::Failure& failure) {
  const std::string& state = failure.state();
  // Classes HY and IM are the driver's own, and HY000 is how it reports some broken connections.
  if (state.empty() || state.starts_with("HY") || state.starts_with("IM")) return {std::nullopt, true};
  // The driver does not say whether a trigger has raised it, as they do with the class of constraints.
  return {postgres_cause(state), is_harmless_in_postgres(state) && !state.starts_with("23")};
}

constexpr OdbcFlavour flavour{.name = "PostgreSQL", .judge = judge};

class OdbcPostgresConnection final : public OdbcConnection {
 public:
  OdbcPostgresConnection(Link link, const std::stop_token& stop)
      : OdbcConnection(odbc_postgres_dialect(), flavour, std::move(link), stop) {
    OdbcConnection::execute("SET client_encoding = UTF8");
    replica_ = start_postgres_session(*this);
    require_unicode("SELECT encode(convert_to($1::text, 'UTF8'), 'hex')", "c3a9f09f988020",
                    "use a database whose encoding is UTF8");
  }

  bool try_lock(u64 key) override { return try_postgres_lock(*this, key); }

  std::optional<Layout> describe(const TableName& name) override {
    return describe_in_postgres(*this, name, replica_);
  }

  void create_staging(const Table& table) override {
    execute(sql::create_staging(table, "ON COMMIT DELETE ROWS", R"("C")"));
  }

 private:
  void mark(const std::string& savepoint, Duration lock_wait) override {
    execute(fmt::format("SAVEPOINT {}; SET LOCAL lock_timeout = {}", savepoint, lock_wait.count()));
  }

  void unmark(const std::string& savepoint) override { execute("RELEASE SAVEPOINT " + savepoint); }

  void open(Duration lock_wait, bool durable) override {
    execute(postgres_transaction_settings(lock_wait, durable));
  }

  bool replica_ = false;
};

}  // namespace

std::unique_ptr<Connection> connect_odbc_postgres(OdbcConnection::Link link, const std::stop_token& stop) {
  return std::make_unique<OdbcPostgresConnection>(std::move(link), stop);
}

}  // namespace redorep::apply
