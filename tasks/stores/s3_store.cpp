#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <pugixml.hpp>
#include <utility>

#include "tasks/stores/s3_client.h"
#include "tasks/stores/s3_upload.h"
#include "tasks/stores/stores.h"
#include "tasks/system/hash.h"
#include "tasks/system/limits.h"
#include "tasks/system/percent.h"

namespace millrace {
namespace {

// S3 has no folders: one is whatever stands before a slash in some key.
class S3Store final : public RemoteStore {
 public:
  S3Store(Disk& disk, const std::string& server, const StoreSettings& settings)
      : disk_(disk), server_(server), client_(server, settings) {}

  // A wrong bucket shows in a listing, whereas some stores would create it on the first write.
  bool has_folder(const std::string& folder) override {
    if (!knows_bucket_) list(folder + "/.millrace");
    return knows_bucket_ = true;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    std::string prefix = folder + (folder.ends_with('/') ? "" : "/");
    prefix.erase(0, server_.size() + 1);
    std::vector<FolderEntry> entries;
    for (std::string token;;) {
      const pugi::xml_document page = list_page(prefix, token, 1000);
      const pugi::xml_node result = page.child("ListBucketResult");
      add_entries(result, prefix, entries);
      if (!result.child("IsTruncated").text().as_bool()) return entries;
      const std::string next = result.child_value("NextContinuationToken");
      if (next.empty() || std::exchange(token, next) == next)
        throw Error(fmt::format(
            "the listing of {} does not advance; the store must support ListObjectsV2", folder));
    }
  }

  // HEAD needs the right to read the object, whereas a listing does not.
  std::optional<FileInfo> stat(const std::string& place) override {
    const StoreReply reply = client_.ask("HEAD", place, {});
    if (S3Client::is_refusal(reply)) return listed(place);
    return reply.status == 404 ? std::nullopt : std::optional(info_from(reply));
  }

  // An object may be refused for many reasons, such as its owner, its storage class or its
  // encryption key. If the store still lists it, then the store and the credentials are well.
  std::optional<Fetched> fetch(const std::string& place, const Sink& sink,
                               const StopFlag& stop) override {
    const StoreReply reply = client_.ask("GET", place, {.sink = sink, .stop = &stop});
    if (S3Client::is_refusal(reply)) {
      if (!listed(place)) return std::nullopt;
      throw FileUnreadable(
          fmt::format("cannot read {}: the store answered {}; check the object's permissions, "
                      "storage class and encryption key, and run again",
                      place, answer_of(reply)));
    }
    if (reply.status == 404) return std::nullopt;
    if (reply.tag.empty())
      throw Error(fmt::format(
          "{} has no ETag, so its versions cannot be told apart; check the endpoint", place));
    return Fetched{info_from(reply), reply.tag};
  }

  void write(const std::string& place, std::string_view bytes) override {
    put(place, {.bytes = bytes});
  }

  bool create(const std::string& place, const std::string& local_file) override {
    return put(place, {.headers = {kIfAbsent}, .file = disk_.open(local_file, Open::read).get()});
  }

  void remove(const std::string& place) override { client_.send("DELETE", place, {}); }

  // An object appears whole.
  bool is_known_closed(const std::string& /*place*/) override { return true; }

  bool can_rename() const override { return false; }
  void remove_version(const std::string& place, const std::string& tag) override {
    client_.send("DELETE", place, {.headers = {"If-Match: " + tag}});
  }

  Duration probe(const std::string& scratch) override {
    write(scratch, "a");
    const bool keeps = !put(scratch, {.headers = {kIfAbsent}, .bytes = "b"});
    remove_version(scratch, "\"00000000000000000000000000000000\"");
    const bool spares = stat(scratch).has_value();
    remove(scratch);
    if (keeps && spares) return {};
    throw Error(
        fmt::format("the store of {} ignores {}, so moving files there could destroy a delivery; "
                    "upgrade it, or use `millrace load --keep`",
                    server_, keeps ? "If-Match on DELETE" : "If-None-Match on PUT"));
  }

  std::string upload_unseen(const Upload& upload, File& content, const StopFlag& stop) override {
    has_folder(upload.place.substr(0, upload.place.rfind('/')));
    return s3_upload::upload_unseen(client_, upload, content, stop);
  }
  bool is_waiting(const Upload& upload) override { return s3_upload::is_waiting(client_, upload); }
  Renamed reveal(const Upload& upload, bool replaces) override {
    return s3_upload::reveal(client_, upload, replaces);
  }
  void abandon(const Upload& upload) override { s3_upload::abandon(client_, upload); }

 private:
  static constexpr const char* kIfAbsent = "If-None-Match: *";

  static FileInfo info_from(const StoreReply& reply) {
    return {.type = FileType::regular,
            .inode = std::stoull(content_hash(reply.tag).substr(0, 15), nullptr, 16),
            .size = reply.size,
            .modified = reply.modified.value_or(Time())};
  }

  // Keys are listed in order, so an object comes first among those that start with its key.
  std::optional<FileInfo> listed(const std::string& place) {
    const std::string key = place.substr(server_.size() + 1);
    const pugi::xml_document page = list_page(key, "", 1);
    const pugi::xml_node result = page.child("ListBucketResult");
    const pugi::xml_node object = result.child("Contents");
    if (listed_key(result, object.child_value("Key")) != key) return std::nullopt;
    return info_from({.size = object.child("Size").text().as_ullong(),
                      .modified = listed_time(object),
                      .tag = object.child_value("ETag")});
  }

  bool put(const std::string& place, const StoreRequest& request) {
    const long status = client_.send("PUT", place, request).status;
    if (status == 404)
      throw Error(fmt::format("cannot write {}; check the endpoint and the bucket", place));
    return status != 412;
  }

  pugi::xml_document list_page(const std::string& prefix, const std::string& token, int most_keys) {
    std::string body;
    client_.send(
        "GET", server_ + "/",
        {.sink =
             [&](std::string_view bytes) {
               if (body.append(bytes).size() > 32 * kMiB)
                 throw Error(
                     fmt::format("a page of {} is larger than the limit of 32 MiB", server_));
             }},
        fmt::format("{}delimiter=%2F&encoding-type=url&list-type=2&max-keys={}&prefix={}",
                    token.empty() ? "" : "continuation-token=" + percent_encoded(token) + "&",
                    most_keys, percent_encoded(prefix)));
    pugi::xml_document page;
    if (!page.load_buffer(body.data(), body.size()) || page.child("ListBucketResult").empty())
      throw Error(
          fmt::format("what came for {} is not an S3 listing; check the endpoint", server_));
    return page;
  }

  static std::string listed_key(pugi::xml_node page, std::string written) {
    if (std::string_view(page.child_value("EncodingType")) != "url") return written;
    std::ranges::replace(written, '+', ' ');
    return percent_decoded(written);
  }

  static Time listed_time(pugi::xml_node object) {
    const std::string time = object.child_value("LastModified");
    return time.size() >= 19 ? parse_utc_timestamp(time.substr(0, 19) + ".000Z") : Time();
  }

  static void add_entries(pugi::xml_node page, const std::string& prefix,
                          std::vector<FolderEntry>& entries) {
    const auto name_from = [&](const char* written) {
      const std::string key = listed_key(page, written);
      return key.starts_with(prefix) ? key.substr(prefix.size()) : "";
    };
    for (const pugi::xml_node object : page.children("Contents")) {
      std::string name = name_from(object.child_value("Key"));
      if (name.empty() || name.find('/') != std::string::npos)
        continue;  // a console's mark of a folder
      entries.push_back({std::move(name), FileType::regular,
                         object.child("Size").text().as_ullong(), listed_time(object)});
    }
    for (const pugi::xml_node folder : page.children("CommonPrefixes")) {
      const std::string name = name_from(folder.child_value("Prefix"));
      if (!name.empty()) entries.push_back({name.substr(0, name.size() - 1), FileType::folder});
    }
  }

  Disk& disk_;
  std::string server_;
  S3Client client_;
  std::atomic<bool> knows_bucket_ = false;
};

}  // namespace

std::unique_ptr<RemoteStore> open_s3_store(Disk& disk, const std::string& server,
                                           const StoreSettings& settings) {
  return std::make_unique<S3Store>(disk, server, settings);
}

}  // namespace millrace
