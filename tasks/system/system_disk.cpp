// Disk on Linux system calls. Boost.Filesystem has no exclusive rename, sync or inode number.
#include <dirent.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tasks/system/disk.h"
#include "tasks/system/scrambled_file.h"

namespace millrace {
namespace {

namespace fs = boost::filesystem;

Time time_of(const statx_timestamp& stamp) {
  return Time(std::chrono::seconds(stamp.tv_sec) + Duration(stamp.tv_nsec));
}

FileType type_of(unsigned mode) {
  if (S_ISREG(mode)) return FileType::regular;
  if (S_ISDIR(mode)) return FileType::folder;
  return S_ISLNK(mode) ? FileType::link : FileType::other;
}

std::optional<FileInfo> describe(int descriptor, const char* path, int flags) {
  struct statx found {};
  if (statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) {
    return std::nullopt;
  }
  return FileInfo{.type = type_of(found.stx_mode),
                  .inode = found.stx_ino,
                  .size = found.stx_size,
                  .modified = time_of(found.stx_mtime),
                  .changed = time_of(found.stx_ctime),
                  .born = (found.stx_mask & STATX_BTIME) != 0 ? time_of(found.stx_btime) : Time()};
}

class SystemFile final : public File {
 public:
  SystemFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {
    if (descriptor_ < 0) throw DiskError("open", path_, errno);
  }
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;
  ~SystemFile() override { close(descriptor_); }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor_, &buffer[done], buffer.size() - done,
                                                   static_cast<off_t>(offset + done)));
      if (got < 0) throw DiskError("read", path_, errno);
      if (got == 0) break;
      done += static_cast<std::size_t>(got);
    }
    return done;
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t put = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
      if (put < 0) throw DiskError("write", path_, errno);
      bytes.remove_prefix(static_cast<std::size_t>(put));
    }
  }

  void sync() override {
    // EINVAL: some network file systems have nothing to sync for a folder.
    if (fsync(descriptor_) != 0 && errno != EINVAL) throw DiskError("sync", path_, errno);
  }

  FileInfo info() override {
    const auto found = describe(descriptor_, "", AT_EMPTY_PATH);
    if (!found) throw DiskError("examine", path_, errno);
    return *found;
  }

  bool try_lock() override { return try_flock(LOCK_EX); }
  bool try_shared_lock() override { return try_flock(LOCK_SH); }
  bool try_flock(int kind) {
    if (flock(descriptor_, kind | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw DiskError("lock", path_, errno);
    return false;
  }

  bool has_writer() override { return try_read_lease() == EAGAIN && leases_work(); }
  bool is_known_closed() override { return try_read_lease() == 0 && leases_work(); }

  // Returns 0 or an errno, which is EAGAIN exactly when the file is open for writing.
  int try_read_lease() const {
    // A writer that opens the file meanwhile signals us; unlike SIGIO, this one is ignored.
    fcntl(descriptor_, F_SETSIG, SIGURG);
    if (fcntl(descriptor_, F_SETLEASE, F_RDLCK) != 0) return errno;
    fcntl(descriptor_, F_SETLEASE, F_UNLCK);
    return 0;
  }

  // A call that fails leaves the file more private than its model, so none of them is an error.
  void copy_access(const std::string& model) override {
    struct stat wanted {};
    if (lstat(model.c_str(), &wanted) != 0 || !S_ISREG(wanted.st_mode)) return;
    const bool same_group = fchown(descriptor_, static_cast<uid_t>(-1), wanted.st_gid) == 0;
    mode_t mode = wanted.st_mode & 0666U;
    if (!same_group) {
      // Our group is another, so it and all others get only what both have in the model.
      const mode_t common = mode & (mode >> 3U) & S_IRWXO;
      mode = (mode & S_IRWXU) | (common << 3U) | common;
    }
    if (!copy_access_list(model, same_group)) mode &= S_IRWXU;
    fchmod(descriptor_, mode | S_IRUSR);
    // Only root may give a file away.
    [[maybe_unused]] const int refused = fchown(descriptor_, wanted.st_uid, static_cast<gid_t>(-1));
  }

 private:
  // A POSIX ACL changes what the mode's bits for the group mean, and a new file inherits one from
  // its folder. Returns true if this file now has the model's, or neither has any.
  bool copy_access_list(const std::string& model, bool same_group) const {
    constexpr const char* kName = "system.posix_acl_access";
    const auto is_absent = [] { return errno == ENODATA || errno == ENOTSUP; };
    std::vector<char> list(XATTR_SIZE_MAX);
    const ssize_t size = lgetxattr(model.c_str(), kName, list.data(), list.size());
    if (size < 0) return is_absent() && (fremovexattr(descriptor_, kName) == 0 || is_absent());
    return same_group &&
           fsetxattr(descriptor_, kName, list.data(), static_cast<std::size_t>(size), 0) == 0;
  }

  // NFS and SMB give EAGAIN whenever the server has granted no delegation.
  bool leases_work() const {
    struct statfs system {};
    if (fstatfs(descriptor_, &system) != 0) return false;
    const auto kind = static_cast<std::uint32_t>(system.f_type);
    return kind != NFS_SUPER_MAGIC && kind != CIFS_SUPER_MAGIC && kind != SMB2_SUPER_MAGIC;
  }

  int descriptor_;
  std::string path_;
};

// Noting the time of access is a write for every file. Only its owner may go without.
int open_unnoticed(const std::string& path, int flags) {
  thread_local bool owns_files = true;
  if (owns_files) {
    const int descriptor = open(path.c_str(), flags | O_NOATIME);
    if (descriptor >= 0 || errno != EPERM) return descriptor;
    owns_files = false;
  }
  return open(path.c_str(), flags);
}

int open_descriptor(const std::string& path, Open mode) {
  constexpr int kAlways = O_CLOEXEC | O_NOFOLLOW;
  switch (mode) {
    case Open::read:
      return open_unnoticed(path, kAlways | O_RDONLY | O_NONBLOCK);
    case Open::replace:
      return open(path.c_str(), kAlways | O_WRONLY | O_CREAT | O_TRUNC, 0666);
    case Open::confidential:
      return open(path.c_str(), kAlways | O_WRONLY | O_CREAT | O_TRUNC, 0600);
    case Open::append:
      return open(path.c_str(), kAlways | O_WRONLY | O_APPEND);
    case Open::lock:
      return open(path.c_str(), kAlways | O_RDWR | O_CREAT, 0666);
    case Open::temporary:
      break;
  }
  std::string name = path + "/millrace-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

class SystemDisk final : public Disk {
 public:
  std::unique_ptr<File> open(const std::string& path, Open mode) override {
    std::unique_ptr<File> file = std::make_unique<SystemFile>(open_descriptor(path, mode), path);
    return mode == Open::temporary ? scrambled(std::move(file)) : std::move(file);
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    auto found = describe(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW);
    if (!found && errno != ENOENT && errno != ENOTDIR) throw DiskError("examine", path, errno);
    return found;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
    if (!stream) throw DiskError("list", folder, errno);
    std::vector<FolderEntry> entries;
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      if (entry->d_type != DT_UNKNOWN) {
        entries.push_back({std::string(name), type_of(DTTOIF(entry->d_type))});
      } else if (const auto found = stat(folder + "/" + entry->d_name)) {
        entries.push_back({std::string(name), found->type});
      }
    }
    if (errno != 0) throw DiskError("list", folder, errno);
    return entries;
  }

  void make_folder(const std::string& path) override {
    boost::system::error_code error;
    fs::create_directory(path, error);
    if (error) throw DiskError("create the folder", path, error.value());
  }

  Renamed rename(const std::string& from, const std::string& to) override {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
      return Renamed::done;
    }
    int code = errno;
    if (code == EINVAL) {  // NFS has no exclusive rename
      if (stat(to)) return Renamed::name_taken;
      boost::system::error_code error;
      fs::rename(from, to, error);
      if (!error) return Renamed::done;
      code = error.value();
    }
    if (code == EEXIST) return Renamed::name_taken;
    if (code == EXDEV) return Renamed::other_file_system;
    if (code == ENOENT && !stat(from)) return Renamed::source_missing;
    throw DiskError("move", from + " to " + to, code);
  }

  void replace(const std::string& from, const std::string& to) override {
    boost::system::error_code error;
    fs::rename(from, to, error);
    if (error) throw DiskError("move", from + " to " + to, error.value());
  }

  void remove(const std::string& path) override {
    boost::system::error_code error;
    fs::remove(path, error);
    if (error) throw DiskError("remove", path, error.value());
  }

  void sync_folder(const std::string& path) override {
    SystemFile(::open(path.c_str(), O_CLOEXEC | O_RDONLY | O_DIRECTORY), path).sync();
  }

  void copy_time(const std::string& from, const std::string& to) override {
    struct stat source {};
    if (::stat(from.c_str(), &source) != 0) throw DiskError("examine", from, errno);
    const std::array<timespec, 2> times{source.st_atim, source.st_mtim};
    utimensat(AT_FDCWD, to.c_str(), times.data(), 0);
  }

  void read_ahead(const std::string& path) override {
    const int descriptor = open_descriptor(path, Open::read);
    if (descriptor < 0) return;
    // Past the start, the kernel reads ahead by itself.
    posix_fadvise(descriptor, 0, off_t{128} * 1024, POSIX_FADV_WILLNEED);
    close(descriptor);
  }
};

}  // namespace

Disk& system_disk() {
  static SystemDisk disk;
  return disk;
}

}  // namespace millrace
