#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

#include "tasks/interface/delivery.h"
#include "tasks/stores/connection_pool.h"
#include "tasks/stores/sftp_connection.h"
#include "tasks/stores/stores.h"

namespace millrace {
namespace {

// The permissions for what is made from a local file. The owner may always write, because an upload
// that breaks off is tried again.
mode_t mode_like(const std::string& model) {
  struct stat found {};
  if (lstat(model.c_str(), &found) != 0 || !S_ISREG(found.st_mode)) return kOwnerOnly;
  return (found.st_mode & kReadAndWrite) | kOwnerOnly;
}

SftpConnection::Content content_from(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::span<char> buffer) {
    return bytes.copy(buffer.data(), buffer.size(), offset);
  };
}

class SftpStore final : public RemoteStore {
 public:
  SftpStore(Disk& disk, std::string server, const StoreSettings& settings)
      : disk_(disk),
        server_(std::move(server)),
        account_(server_, settings.sftp),
        run_stop_(settings.stop),
        pool_(settings.connections.value) {}

  // With the slash, a server finds only a folder, even if it tells no types.
  bool has_folder(const std::string& folder) override {
    return examine(folder + "/", SftpConnection::Links::follow).has_value();
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    std::vector<FolderEntry> entries;
    check("list", folder,
          send([&](SftpConnection& sftp) { return sftp.list(path_of(folder), entries); }));
    std::erase_if(entries, [](const FolderEntry& entry) {
      return entry.name == "." || entry.name == ".." || entry.name.find('/') != std::string::npos;
    });
    return entries;
  }

  std::optional<FileInfo> stat(const std::string& place) override {
    return examine(place, SftpConnection::Links::describe);
  }

  std::optional<Fetched> fetch(const std::string& place, const Sink& sink,
                               const StopFlag& stop) override {
    const std::optional<FileInfo> before = stat(place);
    if (!before || before->type != FileType::regular) return std::nullopt;
    const SftpStatus status = download(place, before->size, sink, stop);
    const std::optional<SftpFileInfo> after = examine(place, SftpConnection::Links::describe);
    if (!after) return std::nullopt;
    if (!after->same_content(*before)) throw DeliveryChanged();
    if (status.code == Code::denied) throw FileUnreadable(DiskError("read", place, EACCES).what());
    if (!status.ok()) throw FileUnreadable(refusal("read", place, status));
    return Fetched{.info = static_cast<const FileInfo&>(*after), .mode = after->mode};
  }

  void write(const std::string& place, std::string_view bytes) override {
    upload(place, 0644, content_from(bytes));
  }

  void write_like(const std::string& place, std::string_view bytes,
                  const std::string& model) override {
    // An earlier file of this name would keep its own permissions.
    remove(place);
    upload(place, mode_like(model), content_from(bytes));
  }

  bool create(const std::string& place, const std::string& local_file) override {
    const std::string partial = folder_of(place) + "/.millrace-" + unique_word() + ".part";
    const std::unique_ptr<File> file = disk_.open(local_file, Open::read);
    upload(partial, mode_like(local_file), [&](std::uint64_t offset, std::span<char> buffer) {
      return file->read_at(offset, buffer);
    });
    if (rename(partial, place) == Renamed::done) return true;
    remove(partial);
    return false;
  }

  void remove(const std::string& place) override {
    const SftpStatus status =
        send([&](SftpConnection& sftp) { return sftp.remove(path_of(place)); });
    if (!status.ok() && stat(place)) check("remove", place, status);
  }

  // The protocol has one code for most failures, so the cause is found by looking.
  Renamed rename(const std::string& from, const std::string& to) override {
    const Request request = [&](SftpConnection& sftp) {
      return sftp.rename(path_of(from), path_of(to));
    };
    if (send(request).ok()) return Renamed::done;
    if (!stat(from)) return Renamed::source_missing;
    if (stat(to)) return Renamed::name_taken;
    make_folders(folder_of(to));
    const SftpStatus status = send(request);
    if (status.ok()) return Renamed::done;
    if (!stat(from)) return Renamed::source_missing;
    if (folder_of(from) == folder_of(to) || status.code == Code::denied)
      check("move", from + " to " + to, status);
    return Renamed::other_file_system;
  }

  // OpenSSH's plain rename is a link and an unlink, and a file that arrives between them is lost.
  // The request is not sent again, since a second one could replace what the first has moved.
  Renamed take_away(const std::string& from, const std::string& to) override {
    bool was_sent = false;
    const Request request = [&](SftpConnection& sftp) {
      return std::exchange(was_sent, true) ? sftp.rename(path_of(from), path_of(to))
                                           : sftp.rename_at_once(path_of(from), path_of(to));
    };
    return send(request).ok() ? Renamed::done : rename(from, to);
  }

  Duration probe(const std::string& scratch) override {
    write(scratch + "-a", "a");
    write(scratch + "-b", "b");
    const Time asked_at = now();
    const Time written = stat(scratch + "-b").value_or(FileInfo{.modified = asked_at}).modified;
    const bool keeps = rename(scratch + "-a", scratch + "-b") == Renamed::name_taken;
    remove(scratch + "-a");
    remove(scratch + "-b");
    // File times are cut to seconds, so a smaller difference says nothing.
    if (keeps)
      return std::chrono::abs(written - asked_at) > std::chrono::seconds(2) ? written - asked_at
                                                                            : Duration();
    throw Error(fmt::format(
        "{} lets a rename replace a file, so moving files there could destroy a delivery; use "
        "`millrace load --keep`, or fetch the files into a local folder first",
        server_));
  }

  // The ticket is the hidden file's name.
  std::string upload_unseen(const Upload& file, File& content, const StopFlag& stop) override {
    upload(hidden_place(file), 0644, [&](std::uint64_t offset, std::span<char> buffer) {
      stop.check();
      return content.read_at(offset, buffer);
    });
    return file.hidden_name;
  }

  bool is_waiting(const Upload& file) override { return stat(hidden_place(file)).has_value(); }

  Renamed reveal(const Upload& file, bool replaces) override {
    const std::string hidden = hidden_place(file);
    // Some servers let a rename replace a file, so it cannot be left to refuse.
    if (!replaces && !stat(file.place)) return rename(hidden, file.place);
    if (!replaces) return is_waiting(file) ? Renamed::name_taken : Renamed::source_missing;
    if (const Renamed result = take_away(hidden, file.place); result != Renamed::name_taken)
      return result;
    remove(file.place);
    return rename(hidden, file.place);
  }

  void abandon(const Upload& file) override { remove(hidden_place(file)); }

 private:
  using Code = SftpStatus::Code;
  using Request = std::function<SftpStatus(SftpConnection&)>;

  static std::string folder_of(const std::string& place) {
    return place.substr(0, place.rfind('/'));
  }

  static std::string hidden_place(const Upload& file) {
    return folder_of(file.place) + "/" + file.hidden_name;
  }

  static std::string refusal(std::string_view action, const std::string& place,
                             const SftpStatus& status) {
    return fmt::format("cannot {} {}: {}; check the server, and run again", action, place,
                       status.reason);
  }

  static void check(std::string_view action, const std::string& place, const SftpStatus& status) {
    if (status.code == Code::missing) throw DiskError(action, place, ENOENT);
    if (status.code == Code::denied) throw DiskError(action, place, EACCES);
    if (!status.ok()) throw Error(refusal(action, place, status));
  }

  // The server starts a relative path at the account's home.
  std::string path_of(const std::string& place) const {
    const std::string path = place.substr(server_.size());
    if (path == "/~" || path == "/~/") return ".";
    if (path.starts_with("/~/")) return path.substr(3);
    return path.empty() ? "/" : path;
  }

  std::optional<SftpFileInfo> examine(const std::string& place, SftpConnection::Links links) {
    SftpFileInfo info;
    const SftpStatus status =
        send([&](SftpConnection& sftp) { return sftp.stat(path_of(place), links, info); });
    if (status.code == Code::missing) return std::nullopt;
    check("examine", place, status);
    return info;
  }

  SftpStatus download(const std::string& place, std::uint64_t size, const Sink& sink,
                      const StopFlag& stop) {
    const auto unreadable = [&](const ConnectionFailed& failure) {
      return Error(fmt::format("cannot read {}: {}", place, failure.what()));
    };
    bool has_delivered = false;
    const Request request = [&](SftpConnection& sftp) {
      try {
        return sftp.read(path_of(place), size, [&](std::string_view bytes) {
          stop.check();
          has_delivered = true;
          sink(bytes);
        });
      } catch (const ConnectionFailed& failure) {
        // Another attempt would give the sink the same bytes again.
        if (has_delivered) throw unreadable(failure);
        throw;
      }
    };
    try {
      return send(request, &stop);
    } catch (const ConnectionFailed& failure) {
      throw unreadable(failure);
    }
  }

  void upload(const std::string& place, mode_t mode, const SftpConnection::Content& content) {
    const Request request = [&](SftpConnection& sftp) {
      return sftp.write(path_of(place), mode, content);
    };
    SftpStatus status = send(request);
    if (status.code == Code::missing) {
      make_folders(folder_of(place));
      status = send(request);
    }
    check("write", place, status);
  }

  void make_folders(const std::string& folder) {
    if (folder.size() <= server_.size() || has_folder(folder)) return;
    make_folders(folder_of(folder));
    const SftpStatus status =
        send([&](SftpConnection& sftp) { return sftp.make_folder(path_of(folder)); });
    if (!status.ok() && !has_folder(folder)) check("create the folder", folder, status);
  }

  // If the connection fails, the request is repeated on a new one.
  SftpStatus send(const Request& request, const StopFlag* own_stop = nullptr) {
    const auto turn = pool_.borrow();
    std::unique_ptr<SftpConnection>& connection = *turn;
    for (int attempt = 1;; ++attempt) {
      const RequestStop stop(own_stop, run_stop_);
      try {
        if (connection && connection->socket().is_cut()) connection.reset();
        if (!connection) connection = std::make_unique<SftpConnection>(account_, stop);
        connection->socket().watch(stop, kSilenceTimeout);
        SftpStatus status = request(*connection);
        connection->socket().end_watch();
        return status;
      } catch (const ConnectionFailed&) {
        connection.reset();
        if (attempt == kMostAttempts) throw;
      } catch (...) {
        connection.reset();
        throw;
      }
      pause_after_attempt(attempt, own_stop);
    }
  }

  Disk& disk_;
  std::string server_;
  SshAccount account_;
  const StopFlag* run_stop_;
  ConnectionPool<std::unique_ptr<SftpConnection>> pool_;
};

}  // namespace

std::unique_ptr<RemoteStore> open_sftp_store(Disk& disk, const std::string& server,
                                             const StoreSettings& settings) {
  return std::make_unique<SftpStore>(disk, server, settings);
}

}  // namespace millrace
