#include "common/redo/database/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/log.hpp"
#include "common/base/wait.hpp"
#include "common/redo/database/media.hpp"
#include "common/redo/database/statements.hpp"

namespace redorep::redo {
namespace {

constexpr std::string_view separators = "/\\";
constexpr std::chrono::minutes longest_absence_pause(1);

/// The logs of an orphaned incarnation would count as foreign.
constexpr std::string_view archives_query =
    "SELECT NAME FROM V$ARCHIVED_LOG WHERE NAME IS NOT NULL AND STATUS = 'A' AND DELETED = 'NO' AND "
    "STANDBY_DEST = 'NO' AND RESETLOGS_ID IN (SELECT RESETLOGS_ID FROM V$DATABASE_INCARNATION WHERE STATUS "
    "IN "
    "('CURRENT', 'PARENT'))";

std::string without_last_separator(const std::string& folder) {
  return folder.substr(0, folder.find_last_not_of(separators) + 1);
}

std::string quoted_text(std::string_view text) {
  std::string literal = "'";
  for (const char letter : text) literal.append(letter == '\'' ? 2 : 1, letter);
  return literal + "'";
}

class Discovered final : public DirectSource {
 public:
  explicit Discovered(Discovery discovery)
      : settings_(std::move(discovery)),
        database_("the database", settings_.database, bfile_read_statement()),
        asm_("the ASM instance", settings_.asm_instance, asm_read_statement()) {}

  std::vector<Copy> list(bool online) override {
    // A group may have been dropped since the view was read, so it takes a second look to be sure.
    for (bool is_sure = false;; is_sure = true) {
      std::vector<Copy> copies = DirectSource::list(online);
      for (const Copy& copy : copies) absences_.erase(copy.path);
      const auto unread = online ? unread_group(copies) : groups_.end();
      if (unread == groups_.end()) return copies;
      if (!is_sure) continue;
      // Its redo would be passed over in silence by a MINE that runs to the end.
      const std::string& member = *unread->second.begin();
      fail(Status::source, "no member of log group {} can be read. {}: {}", unread->first, member,
           absences_[member].reason);
    }
  }

  std::optional<LogFile> open(const Copy& copy) override {
    const std::string& name = copy.path.native();
    if (name.starts_with('+')) {
      if (settings_.asm_instance) return LogFile(copy.path, copy.online, in_asm(asm_, copy.path, why_gone_));
      why_gone_ = "it is in ASM; give `redo.asm`, a login to the ASM instance";
      return std::nullopt;
    }
    if (!settings_.bfile) {
      why_gone_ = "there is no such file on this host; see to its mount, and to `redo.path_map`";
      return LogFile::open(copy.path, copy.online);
    }
    const std::string folder = name.substr(0, name.find_last_of(separators));
    if (const auto directory = directories_.find(folder); directory != directories_.end())
      return LogFile(copy.path, copy.online, as_bfile(database_, directory->second, copy.path, why_gone_));
    why_gone_ = fmt::format(
        "no directory object leads to it; run CREATE DIRECTORY name AS {}, and GRANT READ ON "
        "DIRECTORY name to the login's user",
        quoted_text(folder));
    return std::nullopt;
  }

 private:
  using Groups = std::map<std::string, std::set<std::string>>;

  /// A file that was removed by hand stays in the view for weeks, and each look for it costs a round trip.
  struct Absence {
    Clock::time_point since = Clock::now();
    Clock::time_point next_look;
    std::string reason;
  };

  std::vector<Candidate> candidates(bool online) override {
    if (settings_.bfile) read_directories();
    return online ? members() : archives();
  }

  void note_gone(const Copy& copy) override {
    // Old archives are missing by the hundred.
    if (absences_.empty() || (copy.online && !absences_.contains(copy.path)))
      log::warning("the database lists {}, which cannot be read: {}", copy.path.string(), why_gone_);
    Absence& absence = absences_[copy.path];
    const Clock::time_point now = Clock::now();
    absence.next_look = now + std::min<Clock::duration>(now - absence.since, longest_absence_pause);
    absence.reason = why_gone_;
  }

  std::vector<Candidate> members() {
    const std::string role =
        database_.query("SELECT DATABASE_ROLE FROM V$DATABASE", {"V$DATABASE"}).at(0).at(0);
    const auto rows = database_.query(fmt::format("SELECT GROUP#, MEMBER FROM V$LOGFILE WHERE TYPE = '{}'",
                                                  role == "PHYSICAL STANDBY" ? "STANDBY" : "ONLINE"),
                                      {"V$LOGFILE"});
    std::vector<Candidate> found;
    groups_.clear();
    for (const odbc::Row& row : rows) {
      found.push_back({mapped(row.at(1)), true});
      groups_[row.at(0)].insert(found.back().path);
    }
    return found;
  }

  std::vector<Candidate> archives() {
    std::vector<Candidate> found;
    decltype(absences_) still_listed;
    for (const odbc::Row& row :
         database_.query(archives_query, {"V$ARCHIVED_LOG", "V$DATABASE_INCARNATION"})) {
      Path path = mapped(row.at(0));
      still_listed.insert(absences_.extract(path));
      const auto absence = still_listed.find(path);
      if (absence == still_listed.end() || Clock::now() >= absence->second.next_look)
        found.push_back({std::move(path), true});
    }
    for (const auto& [group, members] : groups_) {
      for (const std::string& member : members) still_listed.insert(absences_.extract(member));
    }
    absences_.swap(still_listed);
    return found;
  }

  void read_directories() {
    const auto rows =
        database_.query("SELECT DIRECTORY_PATH, DIRECTORY_NAME FROM ALL_DIRECTORIES", {"ALL_DIRECTORIES"});
    directories_.clear();
    for (const odbc::Row& row : rows) directories_.emplace(without_last_separator(row.at(0)), row.at(1));
  }

  Path mapped(const std::string& name) const {
    Path best = name;
    std::optional<std::size_t> longest;
    for (const auto& [theirs, ours] : settings_.path_map) {
      const std::string folder = without_last_separator(theirs);
      const bool fits =
          name.starts_with(folder) && name.find_first_of(separators, folder.size()) == folder.size();
      if (!fits || longest > folder.size()) continue;
      longest = folder.size();
      std::string rest =
          name.substr(std::min(name.find_first_not_of(separators, folder.size()), name.size()));
      std::ranges::replace(rest, '\\', '/');
      best = ours / rest;
    }
    return best;
  }

  Groups::iterator unread_group(const std::vector<Copy>& copies) {
    return std::ranges::find_if(groups_, [&](const auto& group) {
      return std::ranges::none_of(copies, [&](const Copy& copy) { return group.second.contains(copy.path); });
    });
  }

  Discovery settings_;
  Session database_;
  Session asm_;
  std::map<std::string, std::string> directories_;  ///< The objects' names, by path.
  Groups groups_;
  std::map<std::string, Absence> absences_;
  std::string why_gone_;  ///< Of the copy that was last tried.
};

}  // namespace

std::shared_ptr<Source> discovered(Discovery discovery) {
  return std::make_shared<Discovered>(std::move(discovery));
}

}  // namespace redorep::redo
