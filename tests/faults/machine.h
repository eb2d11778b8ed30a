#pragma once

#include <map>
#include <optional>

#include "tests/faults/faulty_vfs.h"
#include "tests/support/site.h"

namespace millrace::testing {

using Lines = std::vector<std::string>;
// Content by name.
using Files = std::map<std::string, std::string>;

struct Attempt : CommandResult {
  Lines sprung;  // the call at which each trap sprang
};

// A site whose disk and databases can fail, and whose power can be cut. Its folder `far` is on
// another file system. Only one may exist at a time.
class Machine {
 public:
  explicit Machine(CallFilter forgets_sync = {});

  // These four are another program at work: durable at once, and allowed in a trap's action.
  // A new file takes the name. Every such file has the same modification time.
  void deliver(const std::string& name, const std::string& content);
  // Writes into the file that has the name, if there is one.
  void rewrite(const std::string& name, const std::string& content);
  // Removes the file, if there is one, and returns its content.
  std::string take_away(const std::string& name);
  // Removes the database, or with `backup`, puts a file of that content in its place.
  void lose_database(const std::optional<std::string>& backup = {});

  // An argument that starts with "./" is a path in the site.
  Attempt run(Lines arguments, std::vector<Trap> traps = {}, const StopFlag& stop = StopFlag());
  // See Durability::cut_power.
  void cut_power(unsigned seed = 0) { hardware_.durability.cut_power(seed); }

  // "PATH: CONTENT" for every file in staging, the archive and the quarantine, sorted, hidden ones
  // included, but for our bookkeeping. Archived files are shown without date and clash number, and
  // a whole note as "note".
  Lines deliveries() const;
  std::string read(const std::string& name) const { return site_.read(name); }
  Lines query(const std::string& sql, const std::string& database = "warehouse.db") const {
    return site_.query(sql, database);
  }

 private:
  void make_folders(const std::string& path);

  Site site_;
  Site vault_;
  Hardware hardware_;
  FaultyVfs vfs_;
  std::unique_ptr<Disk> disk_;
};

}  // namespace millrace::testing
