#include "orchestrator/monitor/monitor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "orchestrator/monitor/api.h"
#include "orchestrator/monitor/metrics.h"
#include "orchestrator/monitor/shared_output.h"

namespace millrace {
namespace {

struct PageFile {
  std::string_view path;
  std::string_view text;
};

constexpr std::array kPageFiles{
#include "page_files.inc"
};

std::optional<WebReply> page_file(const std::string& path) {
  const auto* file =
      std::ranges::find(kPageFiles, path == "/" ? "/index.html" : path, &PageFile::path);
  if (file == kPageFiles.end()) return std::nullopt;
  const std::string_view kind = file->path.substr(file->path.find('.') + 1);
  return WebReply{.type = fmt::format("text/{}", kind == "js" ? "javascript" : kind),
                  .body = std::string(file->text)};
}

// The file is private from its first moment.
std::string token_of(const Home& home) {
  const std::string path = home.path() + "/token";
  const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file.is_open() || fchmod(file.get(), 0600) != 0) throw DiskError("create", path, errno);
  std::string token(trim(home.disk().read_all(path)));
  if (token.empty()) {
    std::array<unsigned char, 24> bytes{};
    if (RAND_bytes(bytes.data(), bytes.size()) != 1)
      throw Error("there is no randomness for a token");
    for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
    home.disk().write_durably(path, token + "\n");
  }
  if (token.size() >= 20 && std::ranges::all_of(token, [](char c) {
        return is_letter(c) || is_digit(c) || c == '-' || c == '_';
      }))
    return token;
  throw Error(fmt::format(
      "{} must have at least 20 letters and digits; remove it to get a new token", path));
}

class Monitor {
 public:
  Monitor(const WebPort& port, const DaemonParts& daemon)
      : daemon_(daemon),
        token_(token_of(daemon.host.environment.home)),
        overview_(daemon),
        server_(port, [this](const WebRequest& request) { return answer(request); }) {}

  const std::string& token() const { return token_; }

 private:
  WebReply answer(const WebRequest& request) {
    const std::string path = "/" + join(request.path, "/");
    if (request.method == "GET") {
      if (auto file = page_file(path)) return *file;
      if (path == "/healthz" && daemon_.host.stop.requested())
        throw WebError(503, "the daemon is shutting down");
      if (path == "/healthz") return {.type = "text/plain", .body = "ok\n"};
    }
    if (path != "/metrics" && !path.starts_with("/api/"))
      throw WebError(404, "there is nothing here; the API is under /api/");
    admit(request);
    if (path != "/metrics") return answer_api(request, daemon_, overview_);
    return {.type = "text/plain; version=0.0.4",
            .body = spell_metrics(overview_.survey(), daemon_.totals)};
  }

  // The token is never a cookie, so no browser sends it for another site's page.
  void admit(const WebRequest& request) const {
    const std::string site = request.header("sec-fetch-site");
    const std::string origin = request.header("origin");
    const bool is_foreign =
        site.empty() ? !origin.empty() && !origin.ends_with("://" + request.header("host"))
                     : site != "same-origin" && site != "none";
    if (is_foreign) throw WebError(403, "other sites' pages may not call this API");
    const std::string given = request.header("authorization");
    if (given.size() == token_.size() + 7 && lower(given.substr(0, 7)) == "bearer " &&
        CRYPTO_memcmp(&given[7], token_.data(), token_.size()) == 0)
      return;
    throw WebError(401,
                   "send the token from the daemon's home folder as: Authorization: Bearer TOKEN");
  }

  DaemonParts daemon_;
  std::string token_;
  Overview overview_;
  WebServer server_;  // last, so that it ends first
};

}  // namespace

std::shared_ptr<void> start_monitor(const WebPort& port, const DaemonParts& daemon,
                                    std::ostream& out) {
  auto monitor = std::make_shared<Monitor>(port, daemon);
  const std::string token =
      others_can_read(STDOUT_FILENO)
          ? fmt::format("TOKEN (it is in {}/token)", daemon.host.environment.home.path())
          : monitor->token();
  out << fmt::format("Monitor: {}/#token={}\n", port.url(), token) << std::flush;
  return monitor;
}

}  // namespace millrace
