#pragma once

#include <string>

#include "orchestrator/staging/stores/curl_pool.h"
#include "orchestrator/staging/stores/store_settings.h"

namespace millrace {

// Signs and sends the requests for one bucket. Thread-safe.
class S3Client {
 public:
  // `server` is s3://BUCKET. Throws Error if the environment has no credentials.
  S3Client(std::string server, const StoreSettings& settings);

  // `query` is encoded and sorted, since libcurl signs it as it stands. Throws Error unless the
  // reply is good, or says that the object is missing (404) or a condition failed (412).
  StoreReply send(const char* method, const std::string& place, StoreRequest request,
                  const std::string& query = "");

 private:
  [[noreturn]] void fail(const std::string& method, const std::string& place,
                         const StoreReply& reply) const;

  std::string server_;
  std::string bucket_url_;
  std::string signature_;
  std::string key_id_;
  std::string secret_;
  std::string token_;
  std::string ca_file_;
  CurlPool pool_;
};

}  // namespace millrace
