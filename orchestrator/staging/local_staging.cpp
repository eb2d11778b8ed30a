#include "orchestrator/staging/local_staging.h"

#include <fmt/core.h>

#include <map>
#include <thread>
#include <unordered_set>
#include <utility>

#include "orchestrator/staging/folder_scan.h"
#include "orchestrator/staging/mover.h"
#include "tasks/core/hash.h"
#include "tasks/core/local_delivery.h"
#include "tasks/core/paths.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLockWait = 30s;
// File times come from a clock that ticks this slowly at worst. A file that was written within the
// last tick could be written again and look unchanged.
constexpr Duration kFileClockTick = 10ms;

const LocalDelivery& local(const Departure& departure) {
  return static_cast<const LocalDelivery&>(*departure.delivery);
}

class LocalStaging final : public Staging {
 public:
  LocalStaging(Disk& disk, StagingSettings settings, std::set<std::string> own_paths)
      : disk_(disk),
        settings_(std::move(settings)),
        own_paths_(std::move(own_paths)),
        own_folder_(folder() + "/.millrace"),
        mover_(disk, folder(), own_folder_) {
    own_paths_.insert({settings_.archive.path, settings_.quarantine.path});
  }

  void acquire(Log& log, const StopFlag& stop) override {
    const auto info = disk_.stat(folder());
    if (!info || info->type != FileType::folder) {
      throw Error(
          fmt::format("there is no staging folder {}; create or mount it, or correct the path (in "
                      "a workflow, a relative one starts at the file's folder)",
                      folder()));
    }
    if (settings_.keep) return;
    disk_.make_folder(own_folder_);
    disk_.sync_folder(folder());
    lock_ = disk_.open(own_folder_ + "/lock", Open::lock);
    if (!lock_->try_lock()) wait_for_lock(log, stop);
    remember_outlets();
    mover_.recover();
  }

  bool has_unfinished_moves() override {
    const auto journal = disk_.stat(own_folder_ + "/moves");
    return !settings_.keep && journal &&
           !decode_moves(disk_.read_all(own_folder_ + "/moves")).empty();
  }

  Listing list() override {
    std::set<std::string> own_paths = own_paths_;
    if (settings_.recursive) {
      for (const std::string& name : outlets()) own_paths.insert(folder() + "/" + name);
    }
    Listing listing = scan_folder(disk_, settings_, own_paths);
    marker_users_.clear();
    for (std::size_t i = 0; settings_.marker && i < listing.files.size(); ++i) {
      for (const auto& name : marker_names(listing.files[i].name, *settings_.marker)) {
        ++marker_users_[name];
      }
    }
    return listing;
  }

  std::shared_ptr<const Delivery> peek(const std::string& name) override {
    return find(name, std::make_shared<const Source>(Source{folder()}));
  }

  std::vector<std::shared_ptr<const Delivery>> take(std::span<const std::string> names) override {
    const auto source = std::make_shared<const Source>(local_source(disk_, folder()));
    std::vector<std::shared_ptr<const Delivery>> deliveries;
    Time newest;
    for (const std::string& name : names) {
      auto delivery = find(name, source);
      if (delivery) newest = std::max(newest, delivery->version().changed);
      deliveries.push_back(std::move(delivery));
    }
    std::this_thread::sleep_for(std::min(newest + kFileClockTick - now(), kFileClockTick));
    return deliveries;
  }

  void reserve(std::span<Departure> departures) override {
    reserved_.clear();
    const std::string today = settings_.archive.path + "/" + local_date(now()) + "/";
    for (Departure& departure : departures) {
      const std::string& name = departure.delivery->name();
      departure.destination = departure.note
                                  ? free_path(settings_.quarantine.path + "/" + name, true)
                                  : free_path(today + name, false);
    }
  }

  void move(std::span<Departure> departures) override {
    if (departures.empty()) return;
    std::vector<Move> moves;
    std::string_view known_folder;
    for (const Departure& departure : departures) {
      const std::string& destination = departure.destination;
      const std::string_view target =
          std::string_view(destination).substr(0, destination.rfind('/'));
      if (std::exchange(known_folder, target) != target) disk_.make_folders(std::string(target));
      if (settings_.strict) update_hold(departure);
      moves.push_back({.name = departure.delivery->name(),
                       .destination = destination,
                       .version = local(departure).version(),
                       .note = departure.note});
    }
    if (settings_.marker) add_markers(moves);
    mover_.move(moves);
    for (std::size_t i = 0; i < departures.size(); ++i) departures[i].moved = moves[i].done;
  }

  // The hold has a header, the name and its path in the quarantine, with NULs between.
  // It lapses when someone removes that file.
  std::optional<std::string> blocking_name() override {
    if (!disk_.stat(hold_path())) return std::nullopt;
    const std::string hold = disk_.read_all(hold_path());
    const auto fields = split(hold, '\0');
    if (fields.size() != 3 || !disk_.stat(std::string(fields[2]))) return std::nullopt;
    return std::string(fields[1]);
  }

 private:
  const std::string& folder() const { return settings_.path.path; }
  std::string hold_path() const { return own_folder_ + "/hold"; }
  static std::string note_path(const std::string& file) { return file + std::string(kNoteSuffix); }

  std::shared_ptr<const LocalDelivery> find(const std::string& name,
                                            std::shared_ptr<const Source> source) const {
    const auto info = disk_.stat(folder() + "/" + name);
    if (!info || info->type != FileType::regular) return nullptr;
    const auto settle = settings_.marker ? std::nullopt : std::optional(settings_.settle);
    return std::make_shared<LocalDelivery>(
        disk_, LocalDelivery::Facts{std::move(source), name, name, *info, settle});
  }

  // The subfolders that have ever been an archive or a quarantine. A run with other settings must
  // not take them for input. Each has a file of its own, whose name marks the format.
  std::set<std::string> outlets() {
    std::set<std::string> names;
    if (!disk_.stat(own_folder_)) return names;
    for (const FolderEntry& entry : disk_.list(own_folder_)) {
      if (entry.name.starts_with("outlet1-"))
        names.insert(disk_.read_all(own_folder_ + "/" + entry.name));
    }
    return names;
  }

  void remember_outlets() {
    for (const std::string& path : {settings_.archive.path, settings_.quarantine.path}) {
      if (!is_within(path, folder())) continue;
      const std::string name = relative_path(path, folder());
      const std::string record = own_folder_ + "/outlet1-" + content_hash(name);
      if (disk_.stat(record).value_or(FileInfo()).size == name.size()) continue;
      disk_.write_durably(record, name);
      disk_.sync_folder(own_folder_);
    }
  }

  void wait_for_lock(Log& log, const StopFlag& stop) {
    log.info(fmt::format("another run owns {}; waiting for it", folder()));
    for (const Stopwatch waiting; !lock_->try_lock(); stop.sleep_for(20ms)) {
      if (waiting.elapsed() < kLockWait) continue;
      throw Error(fmt::format("another run still owns {}, and will load its files; let it finish",
                              folder()));
    }
  }

  std::string free_path(const std::string& wanted, bool with_note) {
    for (int number = 1;; ++number) {
      std::string path = numbered_name(wanted, number, 255 - (with_note ? kNoteSuffix.size() : 0));
      if (reserved_.contains(path) || disk_.stat(path)) continue;
      if (with_note && !note_is_free(note_path(path))) continue;
      if (with_note) reserved_.insert(note_path(path));
      return *reserved_.insert(std::move(path)).first;
    }
  }

  // A note of ours whose file is gone, or never came, may be rewritten. So may one that a crash
  // cut short.
  bool note_is_free(const std::string& path) {
    if (reserved_.contains(path)) return false;
    const auto info = disk_.stat(path);
    if (!info) return true;
    if (info->type != FileType::regular) return false;
    std::string start(kNoteHeading.size(), '\0');
    start.resize(disk_.open(path, Open::read)->read_at(0, start));
    return kNoteHeading.starts_with(start);
  }

  void update_hold(const Departure& departure) {
    const std::string& name = departure.delivery->name();
    if (departure.note) {
      disk_.write_durably(hold_path(), fmt::format("millrace hold 1{0}{1}{0}{2}", '\0', name,
                                                   departure.destination));
    } else if (blocking_name() == name) {
      disk_.remove(hold_path());
    } else {
      return;
    }
    disk_.sync_folder(own_folder_);
  }

  // A marker leaves with the last file that it releases.
  void add_markers(std::vector<Move>& moves) {
    for (std::size_t i = 0, files = moves.size(); i < files; ++i) {
      for (const std::string& name : marker_names(moves[i].name, *settings_.marker)) {
        const auto info = disk_.stat(folder() + "/" + name);
        if (--marker_users_[name] > 0 || !info) continue;
        const std::string beside =
            parent_of(moves[i].destination) + "/" + std::string(file_name_of(name));
        moves.push_back({name, free_path(beside, false), *info, static_cast<int>(i)});
      }
    }
  }

  Disk& disk_;
  StagingSettings settings_;
  std::set<std::string> own_paths_;
  std::string own_folder_;
  Mover mover_;
  std::unique_ptr<File> lock_;
  std::unordered_set<std::string> reserved_;
  std::map<std::string, int> marker_users_;
};

}  // namespace

std::unique_ptr<Staging> open_local_staging(Disk& disk, const StagingSettings& settings,
                                            std::set<std::string> own_paths) {
  return std::make_unique<LocalStaging>(disk, settings, std::move(own_paths));
}

}  // namespace millrace
