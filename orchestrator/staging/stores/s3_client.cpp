#include "orchestrator/staging/stores/s3_client.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <pugixml.hpp>

#include "tasks/core/paths.h"
#include "tasks/core/text.h"

namespace millrace {
namespace {

// Signing it lets the store refuse an upload that was damaged on its way.
std::string payload_hash(const StoreRequest& request) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> digest(EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free);
  EVP_DigestInit_ex(digest.get(), EVP_sha256(), nullptr);
  const auto add = [&](std::string_view more) {
    EVP_DigestUpdate(digest.get(), more.data(), more.size());
  };
  if (request.bytes) add(*request.bytes);
  if (request.file != nullptr) read_blocks(*request.file, add);
  std::array<unsigned char, 32> bytes{};
  EVP_DigestFinal_ex(digest.get(), bytes.data(), nullptr);
  std::string hex;
  for (const unsigned char byte : bytes) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace

S3Client::S3Client(std::string server, const StoreSettings& settings)
    : server_(std::move(server)),
      key_id_(first_variable({"AWS_ACCESS_KEY_ID"})),
      secret_(first_variable({"AWS_SECRET_ACCESS_KEY"})),
      token_(first_variable({"AWS_SESSION_TOKEN"})),
      ca_file_(first_variable({"AWS_CA_BUNDLE"})),
      pool_(settings) {
  if (key_id_.empty() || secret_.empty()) {
    throw Error(fmt::format(
        "there are no credentials for {}; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        server_));
  }
  std::string region = settings.s3.region;
  if (region.empty()) region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = "us-east-1";
  if (!std::ranges::all_of(region, [](char c) { return is_letter(c) || is_digit(c) || c == '-'; }))
    throw Error(in_quotes(region) + " is not a region; write one such as eu-central-1");
  if (token_.find_first_of("\r\n") != std::string::npos)
    throw Error("AWS_SESSION_TOKEN has a line break; remove it");
  signature_ = fmt::format("aws:amz:{}:s3", region);

  std::string endpoint = settings.s3.endpoint;
  if (endpoint.empty()) endpoint = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  const std::string bucket = server_.substr(server_.find("://") + 3);
  if (!endpoint.empty()) {
    check_endpoint(endpoint);
    bucket_url_ = endpoint + (endpoint.ends_with('/') ? "" : "/") + bucket;
  } else if (bucket.find('.') == std::string::npos) {
    bucket_url_ = fmt::format("https://{}.s3.{}.amazonaws.com", bucket, region);
  } else {  // no certificate covers such a host name
    bucket_url_ = fmt::format("https://s3.{}.amazonaws.com/{}", region, bucket);
  }
}

StoreReply S3Client::send(const char* method, const std::string& place, StoreRequest request,
                          const std::string& query) {
  request.url = bucket_url_ + encoded_path(std::string_view(place).substr(server_.size())) +
                (query.empty() ? "" : "?") + query;
  request.has_no_body = std::string_view(method) == "HEAD";
  request.headers.push_back("x-amz-content-sha256: " + payload_hash(request));
  if (!token_.empty()) request.headers.push_back("x-amz-security-token: " + token_);
  request.configure = [&](CURL* curl) {
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Millrace");
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, signature_.c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, key_id_.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secret_.c_str());
    if (!ca_file_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file_.c_str());
    if (is_loopback_url(bucket_url_)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  };
  StoreReply reply = pool_.perform(request);
  const bool is_missing =
      reply.status == 404 && reply.body.find("NoSuchBucket") == std::string::npos;
  if (reply.code != CURLE_OK || (reply.status >= 300 && reply.status != 412 && !is_missing))
    fail(method, place, reply);
  return reply;
}

// The body may quote the request, and with it the session's token, so only its code is shown.
void S3Client::fail(const std::string& method, const std::string& place,
                    const StoreReply& reply) const {
  if (reply.code != CURLE_OK) {
    throw Error(fmt::format(
        "cannot reach {} at {}: {}; {}", server_, bucket_url_, reply.reason,
        reply.code == CURLE_PEER_FAILED_VERIFICATION
            ? "if the store has a private authority, name its certificate in AWS_CA_BUNDLE"
            : "check the endpoint, and run again"));
  }
  pugi::xml_document body;
  body.load_buffer(reply.body.data(), reply.body.size());
  const std::string code = body.child("Error").child_value("Code");
  std::string_view action = method == "PUT" ? "write" : "read";
  if (method == "DELETE") action = "remove";
  if (code == "AccessDenied" || code == "InvalidObjectState")
    throw DiskError(action, place, EACCES);
  std::string_view remedy = "run again once the store is well";
  if (reply.status < 500) remedy = "check the endpoint and `region`";
  if (reply.status == 403 || code == "ExpiredToken")
    remedy = "check the credentials and this machine's clock";
  if (code == "NoSuchBucket") remedy = "create the bucket, or correct its name";
  throw Error(fmt::format("cannot {} {}: the store answered {} {}; {}", action, place, reply.status,
                          printable(cut(code, 80)), remedy));
}

}  // namespace millrace
