#pragma once

#include <future>
#include <map>
#include <mutex>
#include <set>

#include "plog/channel.hpp"
#include "roles/apply/apply.hpp"
#include "tests/support/target.hpp"

// Hand-built frames, and an APPLY on a real target to give them to.
namespace redorep::test {

/// The text forms of a row's values. `null` is NULL, and `absent` leaves the column out.
using Texts = std::vector<std::string>;
inline const std::string null;
inline const std::string absent = "(absent)";

/// In Oracle's encoding. `0x...` gives the bytes themselves.
std::string stored_form(const std::string& type, const std::string& text);

/// What stands for a LOB cell in an `Edit`.
std::string lob_cell(u64 lob, u64 length);

/// One change. `row` stands for its ROWID.
struct Edit {
  plog::Operation operation;
  u32 row;
  Texts before;
  Texts after;
  u32 table = 0;  ///< In the order of `Script::table`.

  Edit on(u32 other) const { return {operation, row, before, after, other}; }
};
using Edits = std::vector<Edit>;

Edit insert(u32 row, Texts values);
Edit update(u32 row, Texts before, Texts after);
Edit remove(u32 row, Texts before);

/// The frames of one stream. Transaction `n` has the XID `1.1.n`.
class Script {
 public:
  /// Begins the first file.
  Script();

  /// Versions of one name are of one object.
  /// Columns are `NAME TYPE`, with `!` at the end for NOT NULL, and the first `key` of them are the key.
  void table(const std::string& name, const Texts& columns, u16 key = 1, const std::string& owner = "APP");
  /// A schema change. Its steps name versions by their order in `table`, so the new ones come first.
  void ddl(const std::vector<plog::Ddl::Step>& steps, const Edits& edits = {});
  /// The last changes of `transaction`, or with 0, a transaction of its own.
  void commit(const Edits& edits, u32 transaction = 0);
  void piece(u32 transaction, const Edits& edits);
  /// Sends the content in chunks of an odd size, and returns what stands for it in an `Edit`.
  std::string lob(u32 transaction, Bytes content);
  void cut_back(u32 transaction, u64 kept);
  void rollback(u32 transaction);
  void checkpoint(u64 open_scn);
  void next_file();

  /// Begins a load as of so many commits from now, and returns its number.
  u64 begin_load(u32 table, u64 ahead = 0);
  void load_rows(u64 load, const Edits& rows);
  /// As `lob`, for a row of the load.
  std::string load_lob(u64 load, Bytes content);
  void end_load(u64 load, bool complete = true);
  /// Says that the table is to be loaded.
  void announce(u32 table);

  std::vector<plog::Frame> frames;
  plog::FileStart file{.stream = plog::StreamId{7}, .file = 1, .database = 42, .start_scn = oracle::Scn{100}};
  plog::Position position{.incarnation = {1, oracle::Scn{1}}, .scn = oracle::Scn{100}, .thread = 1};

 private:
  struct Load {
    u32 table;
    oracle::Scn scn;
    u64 rows = 0;
  };

  plog::Changes encode(const Edits& edits, oracle::Scn scn);
  plog::Changes encode(const Edits& edits) { return encode(edits, position.scn); }
  std::string send_lob(const plog::TransactionId& transaction, u64 lob, Bytes content);

  std::vector<plog::TableVersion> tables_;
  std::set<plog::TableId> retired_;
  std::vector<Texts> declarations_;
  std::map<u32, u64> streamed_;
  std::vector<Load> loads_;
  u64 lobs_ = 0;
  Buffer changes_;
};

/// An empty target, and a script.
class Rig : public Script {
 public:
  explicit Rig(Engine engine, const std::string& url = "");
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  /// Runs a new APPLY over the frames before `end`, from the file that it asks for or else from
  /// `oldest_file`.
  void run(std::size_t end = ~std::size_t{0});
  /// Likewise, but the source then fails, as it does when a process is killed.
  void crash(std::size_t end);
  /// The status and the message with which `run` fails: `6: ...`. Empty if it does not.
  std::string failure();

  /// Runs `start_at`, and returns what `failure` would.
  std::string start_at(u64 scn, const std::string& table = "");

  /// Starts an APPLY that waits, on a thread.
  void start();
  /// Gives it the frames that it has not had.
  void feed();
  /// Ends the source, and returns the result of `Apply::run`.
  bool finish();
  bool stop();
  /// Throws if the status does not come to satisfy the condition.
  apply::ApplyStatus await(const std::function<bool(const apply::ApplyStatus&)>& condition);
  /// Feeds, and waits until the script's last commit has been applied.
  apply::ApplyStatus settle();
  /// Feeds, and waits until a conflict is held.
  apply::Conflict held();

  /// On the target, with `@name` for the table of APP.NAME.
  std::string sql(const std::string& text);
  /// `SELECT * FROM @t ORDER BY 1, 2`
  std::string rows(const std::string& table = "t");
  void handle(config::Handler handler, const std::string& column = "");
  /// `kind outcome` of each, oldest first.
  std::string conflicts() const;

  TemporaryDirectory directory;
  apply::Options options;
  Target target;
  std::unique_ptr<apply::Apply> apply;
  u64 oldest_file = 1;
  std::vector<u64> confirmed;  ///< By `run`.

 private:
  apply::SourceOpener opener(std::future<void>& feeder, std::size_t end);

  std::mutex mutex_;
  std::vector<plog::Frame> fed_;
  std::condition_variable more_;
  bool ended_ = false;
  bool crashes_ = false;
  std::stop_source stop_;
  std::future<bool> running_;
};

}  // namespace redorep::test

/// Runs the test once for each kind of target.
#define ON_EACH_TARGET(rig)                \
  const auto rig##_engine = EACH_ENGINE(); \
  CAPTURE(rig##_engine);                   \
  ::redorep::test::Rig rig(rig##_engine)
