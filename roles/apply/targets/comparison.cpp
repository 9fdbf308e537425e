#include "roles/apply/targets/comparison.hpp"

#include "roles/apply/targets/mysql.hpp"
#include "roles/apply/targets/postgres.hpp"

namespace redorep::apply {
namespace {

template <const Dialect& Server>
ComparisonDialect innodb_comparison(bool names_temporary_twice) {
  return {.setup = "USE redorep",
          .snapshot =
              "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT",
          .copies_from_snapshot = false,
          .names_temporary_twice = names_temporary_twice,
          .update = "{0}, {1} SET {2}",
          .qualifies_assigned = true,
          .remove = "DELETE {0} FROM {0}",
          .empty = "DELETE FROM {}",  // TRUNCATE would commit.
          .exact = [](const Field& field, const std::string& column) {
            if (!field.loose || field.type != static_cast<u32>(Literal::text)) return column;
            return fmt::format("(CONVERT({} USING utf8mb4) COLLATE {})", column,
                               MysqlType(Server.text.declared).collation);
          }};
}

}  // namespace

const ComparisonDialect postgres_comparison{
    // TRUNCATE would empty the table even for an earlier snapshot, so the lock comes first.
    .snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK TABLE {} IN ACCESS SHARE MODE",
    .empty = "TRUNCATE {}",
    .exact = [](const Field& field, const std::string& column) {
      const std::initializer_list<u32> texts{oid::text, oid::varchar, oid::bpchar, oid::json, oid::jsonb};
      return std::ranges::count(texts, field.type) != 0 ? "(CAST(" + column + R"( AS text) COLLATE "C"))"
                                                        : column;
    }};

const ComparisonDialect sqlite_comparison{
    .snapshot = "BEGIN DEFERRED",
    .empty = "DELETE FROM {}",
    .exact = [](const Field&, const std::string& column) { return column + " COLLATE BINARY"; }};

const ComparisonDialect mariadb_comparison = innodb_comparison<mariadb_dialect>(true);
const ComparisonDialect mysql_comparison = innodb_comparison<mysql_dialect>(false);

}  // namespace redorep::apply
