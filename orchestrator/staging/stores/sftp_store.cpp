#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <cerrno>

#include "orchestrator/staging/stores/curl_pool.h"
#include "orchestrator/staging/stores/stores.h"
#include "tasks/core/delivery.h"
#include "tasks/core/paths.h"
#include "tasks/core/percent.h"
#include "tasks/core/text.h"

namespace millrace {
namespace {

// Of a listing, libcurl passes on only the line that the server has written in the manner of ls -l.
std::optional<FolderEntry> entry_from(std::string_view line) {
  static const RE2 kLine(
      R"((?s)(.)\S* .*? (\d+) +(?:\S+ +\d\d? +(?:\d?\d:\d\d(?::\d\d \d{4})?|\d{4})|\d{4}-\d\d-\d\d \d\d:\d\d) (.*)\n)",
      RE2::Latin1);
  char type = 0;
  FolderEntry entry;
  if (!RE2::FullMatch({line.data(), line.size()}, kLine, &type, &entry.size, &entry.name))
    return std::nullopt;
  entry.type = type == '-' ? FileType::regular : FileType::other;
  if (type == 'd') entry.type = FileType::folder;
  if (type == 'l') {
    entry.type = FileType::link;
    entry.name = entry.name.substr(0, entry.name.find(" -> "));
  }
  return entry;
}

class SftpStore final : public Store {
 public:
  SftpStore(Disk& disk, std::string server, const StoreSettings& settings)
      : disk_(disk), server_(std::move(server)), settings_(settings.sftp), pool_(settings) {
    const std::string own = first_variable({"HOME"}) + "/.ssh/";
    for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
      if (settings_.key.path.empty() && access((own + name).c_str(), R_OK) == 0)
        settings_.key.path = own + name;
    }
    if (!settings_.key.path.empty() && access(settings_.key.path.c_str(), R_OK) != 0)
      throw DiskError("read the key", settings_.key.path, errno);
    if (settings_.known_hosts.path.empty()) settings_.known_hosts.path = own + "known_hosts";
    if (settings_.password.empty()) settings_.password = first_variable({"MILLRACE_SFTP_PASSWORD"});
    const std::string name = server_.substr(server_.find("://") + 3);
    const std::size_t at = name.rfind('@');
    host_ = name.substr(at + 1);
    user_ = at != std::string::npos ? percent_decoded(name.substr(0, at))
                                    : first_variable({"USER", "LOGNAME"});
    if (user_.empty())
      throw Error(fmt::format("{} names no account; write sftp://USER@{}", server_, host_));
  }

  bool has_folder(const std::string& folder) override {
    return send("examine", folder + "/", {.has_no_body = true}).modified.has_value();
  }

  // libcurl hands over one entry at a time, so a name may have line breaks.
  std::vector<FolderEntry> list(const std::string& folder) override {
    std::vector<FolderEntry> entries;
    const auto add = [&](std::string_view line) {
      std::optional<FolderEntry> entry = entry_from(line);
      if (!entry) {
        throw Error(
            fmt::format("{} lists a file as {}, which cannot be read; mount the folder instead",
                        server_, in_quotes(line)));
      }
      if (entry->name != "." && entry->name != ".." && entry->name.find('/') == std::string::npos)
        entries.push_back(std::move(*entry));
    };
    if (send("list", folder + "/", {.sink = add}).code != CURLE_OK)
      throw DiskError("list", folder, ENOENT);
    return entries;
  }

  std::optional<FileInfo> stat(const std::string& place) override {
    const StoreReply reply = perform(place, {.has_no_body = true});
    if (reply.code != CURLE_REMOTE_ACCESS_DENIED || !reply.modified) check("examine", place, reply);
    if (reply.code == CURLE_REMOTE_FILE_NOT_FOUND) return std::nullopt;
    return FileInfo{
        .type = FileType::regular, .size = reply.size, .modified = reply.modified.value_or(Time())};
  }

  std::optional<Fetched> fetch(const std::string& place, const Sink& sink,
                               const StopFlag& stop) override {
    std::uint64_t size = 0;
    const auto count = [&](std::string_view bytes) {
      size += bytes.size();
      sink(bytes);
    };
    const StoreReply reply = perform(place, {.sink = count, .stop = &stop});
    if (reply.code == CURLE_PARTIAL_FILE) throw DeliveryChanged();
    check("read", place, reply);
    if (reply.code != CURLE_OK) return std::nullopt;
    const std::optional<FileInfo> after = stat(place);
    if (!after) return std::nullopt;
    if (after->size != size || after->modified != reply.modified.value_or(Time()))
      throw DeliveryChanged();
    return Fetched{*after};
  }

  void write(const std::string& place, std::string_view bytes) override {
    upload(place, {.bytes = bytes});
  }

  bool create(const std::string& place, const std::string& local_file) override {
    const std::string partial = folder_of(place) + "/.millrace-" + unique_word() + ".part";
    upload(partial, {.file = disk_.open(local_file, Open::read).get()});
    if (rename(partial, place) == Renamed::done) return true;
    remove(partial);
    return false;
  }

  void remove(const std::string& place) override {
    const StoreReply reply = command("rm " + argument(place));
    if (reply.code != CURLE_OK && stat(place)) check("remove", place, reply);
  }

  // The protocol has one code for most failures, so the cause is found by looking.
  Renamed rename(const std::string& from, const std::string& to) override {
    const std::string line = fmt::format("rename {} {}", argument(from), argument(to));
    if (command(line).code == CURLE_OK) return Renamed::done;
    if (!stat(from)) return Renamed::source_missing;
    if (stat(to)) return Renamed::name_taken;
    make_folders(folder_of(to));
    const StoreReply reply = command(line);
    if (reply.code == CURLE_OK) return Renamed::done;
    if (!stat(from)) return Renamed::source_missing;
    if (parent_of(from) == parent_of(to) || reply.reason.find("ermission") != std::string::npos)
      check("move", from + " to " + to, reply);
    return Renamed::other_file_system;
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

 private:
  static std::string folder_of(const std::string& place) {
    return place.substr(0, place.rfind('/'));
  }

  // The server starts a relative path at the account's home.
  std::string argument(const std::string& place) const {
    std::string_view path = std::string_view(place).substr(server_.size());
    if (path.starts_with("/~/")) path.remove_prefix(3);
    std::string quoted = "\"";
    for (const char c : path) quoted.append(c == '"' || c == '\\' ? "\\" : "") += c;
    return quoted + '"';
  }

  void make_folders(const std::string& folder) {
    if (folder.size() <= server_.size() || has_folder(folder)) return;
    make_folders(folder_of(folder));
    const StoreReply reply = command("mkdir " + argument(folder));
    if (reply.code != CURLE_OK && !has_folder(folder)) check("create the folder", folder, reply);
  }

  void upload(const std::string& place, const StoreRequest& request) {
    if (send("write", place, request).code == CURLE_OK) return;
    make_folders(folder_of(place));
    if (send("write", place, request).code != CURLE_OK) throw DiskError("write", place, ENOENT);
  }

  StoreReply command(const std::string& line) {
    StoreReply reply = perform(server_ + "/", {.commands = {line}, .has_no_body = true});
    if (reply.code != CURLE_QUOTE_ERROR) check("reach", server_, reply);
    return reply;
  }

  StoreReply send(std::string_view action, const std::string& place, const StoreRequest& request) {
    StoreReply reply = perform(place, request);
    check(action, place, reply);
    return reply;
  }

  StoreReply perform(const std::string& place, StoreRequest request) {
    request.url = "sftp://" + host_ + encoded_path(std::string_view(place).substr(server_.size()));
    request.configure = [this](CURL* curl) {
      curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "sftp");
      curl_easy_setopt(curl, CURLOPT_PROXY, "");
      curl_easy_setopt(curl, CURLOPT_SSH_KNOWNHOSTS, settings_.known_hosts.path.c_str());
      curl_easy_setopt(curl, CURLOPT_USERNAME, user_.c_str());
      curl_easy_setopt(curl, CURLOPT_PASSWORD, settings_.password.c_str());
      long ways = CURLSSH_AUTH_AGENT;
      if (!settings_.password.empty()) ways |= CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD;
      if (!settings_.key.path.empty()) ways |= CURLSSH_AUTH_PUBLICKEY;
      curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES, ways);
      curl_easy_setopt(curl, CURLOPT_SSH_PRIVATE_KEYFILE, settings_.key.path.c_str());
      curl_easy_setopt(curl, CURLOPT_KEYPASSWD, settings_.key_password.c_str());
    };
    return pool_.perform(request);
  }

  // A file that is not there is for the caller to judge.
  void check(std::string_view action, const std::string& place, const StoreReply& reply) const {
    if (reply.code == CURLE_OK || reply.code == CURLE_REMOTE_FILE_NOT_FOUND) return;
    if (reply.code == CURLE_REMOTE_ACCESS_DENIED) throw DiskError(action, place, EACCES);
    if (reply.code == CURLE_PEER_FAILED_VERIFICATION) {
      throw Error(fmt::format(
          "the host key of {} is not the one in {}, or is not there; ask its owner for the key, "
          "compare it with what ssh-keyscan shows, and add that line",
          host_, settings_.known_hosts.path));
    }
    if (reply.code == CURLE_LOGIN_DENIED) {
      throw Error(fmt::format(
          "{} did not accept {}; give the account's key or password. If the key is RSA, which "
          "newer servers refuse from this client, make an Ed25519 one",
          host_,
          settings_.key.path.empty() ? user_ : user_ + " with the key " + settings_.key.path));
    }
    throw Error(fmt::format("cannot {} {}: {}; check the server, and run again", action, place,
                            reply.reason));
  }

  Disk& disk_;
  std::string server_;
  std::string host_;  // with the port
  std::string user_;
  SftpSettings settings_;
  CurlPool pool_;
};

}  // namespace

std::unique_ptr<Store> open_sftp_store(Disk& disk, const std::string& server,
                                       const StoreSettings& settings) {
  return std::make_unique<SftpStore>(disk, server, settings);
}

}  // namespace millrace
