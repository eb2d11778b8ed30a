#include "tests/faults/machine.h"

#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "orchestrator/staging/local_staging.h"
#include "tasks/system/paths.h"
#include "tests/faults/faulty_disk.h"

namespace millrace::testing {
namespace {

namespace fs = boost::filesystem;

constexpr const char* kMemoryFolder = "/dev/shm";
constexpr std::time_t kLongAgo = 1'000'000'000;

std::string without_date_and_number(std::string name) {
  constexpr std::string_view kArchive = "archive/";
  const std::size_t archive = name.find(kArchive);
  if (archive == std::string::npos) return name;
  name.erase(archive + kArchive.size(), std::string_view("YYYY-MM-DD/").size());
  if (const std::size_t number = name.find('~'); number != std::string::npos) name.erase(number, 2);
  return name;
}

bool is_bookkeeping(const std::string& name) {
  return name.ends_with(".millrace/lock") || name.ends_with(".millrace/moves") ||
         name.ends_with(".millrace/hold") || name.find(".millrace/outlet") != std::string::npos ||
         name.find("/.manifest/") != std::string::npos;
}

}  // namespace

Machine::Machine(CallFilter forgets_sync)
    : site_(kMemoryFolder),
      vault_(kMemoryFolder),
      hardware_{.durability = {site_.root(), vault_.root()},
                .forgets_sync = std::move(forgets_sync)},
      vfs_(hardware_),
      disk_(make_faulty_disk(hardware_, site_.path("far"))) {
  make_folders(site_.path("far"));
}

void Machine::make_folders(const std::string& path) {
  if (fs::exists(path)) return;
  make_folders(parent_of(path));
  fs::create_directory(path);
  hardware_.durability.made_folder(path);
  hardware_.durability.synced_folder(parent_of(path));
}

void Machine::deliver(const std::string& name, const std::string& content) {
  const std::string path = site_.path(name);
  make_folders(parent_of(path));
  vault_.write("upload", content);
  fs::last_write_time(vault_.path("upload"), kLongAgo);
  fs::rename(vault_.path("upload"), path);
  hardware_.durability.adopt(path, content);
}

void Machine::rewrite(const std::string& name, const std::string& content) {
  const std::string path = site_.path(name);
  if (!fs::exists(path)) return deliver(name, content);
  site_.write(name, content);
  Durability& durability = hardware_.durability;
  const Durability::FileId file = durability.opened(path);
  durability.truncated(file, 0);
  durability.wrote(file, 0, content);
  durability.synced(file);
}

std::string Machine::take_away(const std::string& name) {
  const std::string path = site_.path(name);
  if (!fs::exists(path)) return "";
  std::string content = site_.read(name);
  fs::remove(path);
  hardware_.durability.removed(path);
  hardware_.durability.synced_folder(parent_of(path));
  return content;
}

void Machine::lose_database(const std::optional<std::string>& backup) {
  for (const char* name : {"warehouse.db", "warehouse.db-wal", "warehouse.db-shm"}) {
    fs::remove(site_.path(name));
    hardware_.durability.removed(site_.path(name));
  }
  hardware_.durability.synced_folder(site_.root());
  if (backup) deliver("warehouse.db", *backup);
}

Attempt Machine::run(Lines arguments, std::vector<Trap> traps, const StopFlag& stop) {
  for (std::string& argument : arguments) {
    if (argument.starts_with("./")) argument = site_.path(argument.substr(2));
  }
  hardware_.traps.set(std::move(traps));
  Attempt attempt{site_.run(std::move(arguments), *disk_, stop), hardware_.traps.sprung()};
  hardware_.traps.set({});
  return attempt;
}

Lines Machine::deliveries() const {
  Lines lines;
  for (const char* folder : {"staging", "archive", "quarantine", "far"}) {
    if (!fs::exists(site_.path(folder))) continue;
    for (const auto& entry : fs::recursive_directory_iterator(site_.path(folder))) {
      const std::string name = entry.path().string().substr(site_.root().size() + 1);
      if (!fs::is_regular_file(entry.status()) || is_bookkeeping(name)) continue;
      const std::string content = site_.read(name);
      const bool is_note = content.starts_with(kNoteHeading) && content.ends_with(".\n") &&
                           content.find("\nRun:") != std::string::npos;
      lines.push_back(without_date_and_number(name) + ": " + (is_note ? "note" : content));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace millrace::testing
