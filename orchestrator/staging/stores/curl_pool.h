#pragma once

#include <curl/curl.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "orchestrator/staging/stores/store.h"
#include "orchestrator/staging/stores/store_settings.h"

namespace millrace {

// One request to a store. It may be sent more than once, until `sink` has been given a byte.
struct StoreRequest {
  std::string url;
  std::function<void(CURL*)> configure;
  std::vector<std::string> headers;
  std::vector<std::string> commands;  // of SFTP, run first
  bool has_no_body = false;           // the reply's is not wanted
  Store::Sink sink;                   // for the body of a good reply
  const StopFlag* stop = nullptr;

  // One of these makes it an upload.
  std::optional<std::string_view> bytes;
  File* file = nullptr;
};

struct StoreReply {
  CURLcode code = CURLE_OK;
  long status = 0;     // of HTTP
  std::string reason;  // libcurl's
  std::string body;    // of a reply that is not good
  std::uint64_t size = 0;
  std::optional<Time> modified;
  std::string tag;
};

// A few connections to one server, which threads share.
class CurlPool {
 public:
  explicit CurlPool(const StoreSettings& settings);

  // Tries again a few times if the server is busy or the connection breaks. Throws Stopped, and
  // what the sink throws.
  StoreReply perform(const StoreRequest& request);

 private:
  using Handle = std::unique_ptr<CURL, void (*)(CURL*)>;

  std::shared_ptr<CURL> borrow();

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<Handle> idle_;
  std::int64_t unopened_;
  const StopFlag* stop_;
};

// Each part between slashes is percent-encoded.
std::string encoded_path(std::string_view path);
// The first of these environment variables that is set and not empty; else "".
std::string first_variable(std::initializer_list<const char*> names);

}  // namespace millrace
