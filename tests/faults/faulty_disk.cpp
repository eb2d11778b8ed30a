#include "tests/faults/faulty_disk.h"

#include "tasks/system/paths.h"

namespace millrace::testing {
namespace {

// Throws if a trap fails the call. Otherwise the call has the hardware while the result lives.
[[nodiscard]] std::unique_lock<std::mutex> enter(Hardware& hardware, std::string_view verb,
                                                 const std::string& path) {
  std::unique_lock lock(hardware.traps.mutex);
  if (const int error = hardware.traps.admit({Layer::disk, verb, path})) {
    throw DiskError(verb, path, error);
  }
  return lock;
}

// Staging sleeps a clock tick before it reads a file that has only just changed. Over thousands of
// runs that would be most of the time.
FileInfo aged(FileInfo info) {
  info.changed -= std::chrono::minutes(1);
  return info;
}

class FaultyFile final : public File {
 public:
  FaultyFile(Hardware& hardware, std::string path, Open mode)
      : hardware_(hardware), path_(std::move(path)), real_(system_disk().open(path_, mode)) {
    const bool empties = mode == Open::replace || mode == Open::confidential;
    if (empties || mode == Open::lock || mode == Open::append)
      id_ = hardware.durability.opened(path_);
    if (id_ && empties) hardware.durability.truncated(*id_, 0);
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) override {
    const auto lock = enter(hardware_, "read", path_);
    return real_->read_at(offset, buffer);
  }

  void append(std::string_view bytes) override {
    const auto lock = enter(hardware_, "write", path_);
    if (id_) hardware_.durability.wrote(*id_, real_->info().size, bytes);
    real_->append(bytes);
  }

  void sync() override {
    const auto lock = enter(hardware_, "sync", path_);
    if (id_ && hardware_.honours({Layer::disk, "sync", path_})) hardware_.durability.synced(*id_);
  }

  FileInfo info() override {
    const auto lock = enter(hardware_, "info", path_);
    return aged(real_->info());
  }

  bool try_lock() override {
    const auto lock = enter(hardware_, "lock", path_);
    return real_->try_lock();
  }

  bool try_shared_lock() override {
    const auto lock = enter(hardware_, "lock", path_);
    return real_->try_shared_lock();
  }

  bool has_writer() override {
    const auto lock = enter(hardware_, "has_writer", path_);
    return real_->has_writer();
  }

  bool is_known_closed() override {
    const auto lock = enter(hardware_, "has_writer", path_);
    return real_->is_known_closed();
  }

  void copy_access(const std::string& model) override {
    const auto lock = enter(hardware_, "copy_access", path_);
    real_->copy_access(model);
  }

 private:
  Hardware& hardware_;
  std::string path_;
  std::unique_ptr<File> real_;
  std::optional<Durability::FileId> id_;
};

class FaultyDisk final : public Disk {
 public:
  FaultyDisk(Hardware& hardware, std::string other_mount)
      : hardware_(hardware), other_mount_(std::move(other_mount)) {}

  std::unique_ptr<File> open(const std::string& path, Open mode) override {
    const auto lock = enter(hardware_, mode == Open::read ? "open" : "create", path);
    return std::make_unique<FaultyFile>(hardware_, path, mode);
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    const auto lock = enter(hardware_, "stat", path);
    const auto info = system_disk().stat(path);
    return info ? std::optional(aged(*info)) : std::nullopt;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const auto lock = enter(hardware_, "list", folder);
    return system_disk().list(folder);
  }

  void make_folder(const std::string& path) override {
    const auto lock = enter(hardware_, "make_folder", path);
    system_disk().make_folder(path);
    hardware_.durability.made_folder(path);
  }

  Renamed rename(const std::string& from, const std::string& to) override {
    const auto lock = enter(hardware_, "rename", from + " to " + to);
    if (is_within(from, other_mount_) != is_within(to, other_mount_)) {
      return Renamed::other_file_system;
    }
    const Renamed result = system_disk().rename(from, to);
    if (result == Renamed::done) hardware_.durability.renamed(from, to);
    return result;
  }

  void replace(const std::string& from, const std::string& to) override {
    const auto lock = enter(hardware_, "rename", from + " to " + to);
    system_disk().replace(from, to);
    hardware_.durability.renamed(from, to);
  }

  void remove(const std::string& path) override {
    const auto lock = enter(hardware_, "remove", path);
    system_disk().remove(path);
    hardware_.durability.removed(path);
  }

  void sync_folder(const std::string& path) override {
    const auto lock = enter(hardware_, "sync_folder", path);
    if (!system_disk().stat(path)) throw DiskError("open", path, ENOENT);
    if (hardware_.honours({Layer::disk, "sync_folder", path})) {
      hardware_.durability.synced_folder(path);
    }
  }

  void copy_time(const std::string& from, const std::string& to) override {
    const auto lock = enter(hardware_, "copy_time", to);
    system_disk().copy_time(from, to);
  }

 private:
  Hardware& hardware_;
  std::string other_mount_;
};

}  // namespace

std::unique_ptr<Disk> make_faulty_disk(Hardware& hardware, std::string other_mount) {
  return std::make_unique<FaultyDisk>(hardware, std::move(other_mount));
}

}  // namespace millrace::testing
