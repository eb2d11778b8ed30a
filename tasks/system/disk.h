// Every file operation that the guarantees rest on goes through Disk, so that tests can fail any
// of them, or crash there.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/system/clock.h"
#include "tasks/system/error.h"

namespace millrace {

// A failed system call. The message names the action, the path and, where one is usual, a remedy.
class DiskError : public Error {
 public:
  DiskError(std::string_view action, std::string_view path, int error_number);
  int code;  // errno
};

enum class FileType { regular, folder, link, other };

struct FileInfo {
  FileType type = FileType::other;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  Time modified;
  Time changed;  // ctime: no writer can set it back, but a rename moves it on
  Time born;     // zero where the file system does not record it

  // True for one file before and after a rename, if nobody wrote to it.
  bool same_content(const FileInfo& other) const {
    return inode == other.inode && size == other.size && modified == other.modified;
  }
  bool same_version(const FileInfo& other) const {
    return same_content(other) && changed == other.changed;
  }
  std::string stamp() const {
    return std::to_string(inode) + " " + std::to_string(size) + " " +
           std::to_string(changed.time_since_epoch().count());
  }
};

struct FolderEntry {
  std::string name;
  FileType type;
  // Where a listing tells them; otherwise zero.
  std::uint64_t size = 0;
  Time modified;
};

// An open file, closed on destruction. Every call throws DiskError on failure.
class File {
 public:
  virtual ~File() = default;
  // Fills `buffer`, unless the file ends first.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> buffer) = 0;
  virtual void append(std::string_view bytes) = 0;
  virtual void sync() = 0;
  virtual FileInfo info() = 0;
  // Takes an exclusive lock that lasts until this file is closed or the process ends.
  virtual bool try_lock() = 0;
  // The same, beside others who share it.
  virtual bool try_shared_lock() = 0;
  // True if some process is known to have the file open for writing.
  virtual bool has_writer() = 0;
  // True if it is known that none has. Of another account's file, or one on a share, neither is.
  virtual bool is_known_closed() = 0;
  // Gives this file the owner, group and permissions of the file at `model`, but for the right to
  // execute. Where only a part can be given, or `model` is gone, fewer accounts get access, never
  // more.
  virtual void copy_access(const std::string& model) = 0;
};

enum class Open {
  read,          // never follows a link in the last component, never blocks on a pipe
  replace,       // creates or empties
  confidential,  // the same, but a file that it creates is for this account alone
  append,        // writes at the end of a file that is there
  lock,          // creates if absent and keeps the content
  temporary,     // a nameless, encrypted file in the folder that `path` names
};

enum class Renamed { done, source_missing, name_taken, other_file_system };

// Thread-safe. Every call throws DiskError on a failure that its result cannot express.
class Disk {
 public:
  virtual ~Disk() = default;
  virtual std::unique_ptr<File> open(const std::string& path, Open mode) = 0;
  // Describes a link itself, not what it points to. Empty if nothing is there.
  virtual std::optional<FileInfo> stat(const std::string& path) = 0;
  virtual std::vector<FolderEntry> list(const std::string& folder) = 0;
  // Does nothing if the folder is there already. Its parent must exist.
  virtual void make_folder(const std::string& path) = 0;
  // Never replaces `to`.
  virtual Renamed rename(const std::string& from, const std::string& to) = 0;
  // Renames over `to`, in one step: there is no moment at which that name is missing.
  virtual void replace(const std::string& from, const std::string& to) = 0;
  // Does nothing if the file is absent.
  virtual void remove(const std::string& path) = 0;
  // Makes the creations, renames and removals in a folder durable.
  virtual void sync_folder(const std::string& path) = 0;
  // Gives `to` the modification time of `from`, where its file system can.
  virtual void copy_time(const std::string& from, const std::string& to) = 0;
  // A hint to fetch the start of a file from the device, without waiting. Never fails.
  virtual void read_ahead(const std::string& /*path*/) {}

  // Creates the folder and its missing parents, durably.
  void make_folders(const std::string& path);
  std::string read_all(const std::string& path);
  // Writes and syncs the content. The name is durable after sync_folder.
  void write_durably(const std::string& path, std::string_view bytes);
  // The same for text that quotes the file at `model`. At no moment can more accounts read it.
  void write_durably_like(const std::string& path, std::string_view bytes,
                          const std::string& model);
};

Disk& system_disk();

}  // namespace millrace
