#include "orchestrator/staging/stores/curl_pool.h"

#include <array>
#include <cstdlib>
#include <exception>
#include <random>

#include "tasks/core/percent.h"
#include "tasks/core/text.h"

namespace millrace {
namespace {

constexpr int kAttempts = 4;

using CurlList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

CurlList curl_list(const std::vector<std::string>& lines) {
  CurlList list(nullptr, curl_slist_free_all);
  for (const std::string& line : lines) list.reset(curl_slist_append(list.release(), line.c_str()));
  return list;
}

bool may_pass(const StoreReply& reply) {
  switch (reply.code) {
    case CURLE_OK:
      return reply.status >= 500 || reply.status == 429 || reply.status == 409;
    case CURLE_COULDNT_CONNECT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_SSH:
    case CURLE_FAILED_INIT:  // an SSH server that has too many new connections hangs up
      return true;
    default:
      return false;
  }
}

class Attempt {
 public:
  Attempt(CURL* curl, const StoreRequest& request, const StopFlag* stop)
      : curl_(curl), request_(request), stop_(stop) {}

  StoreReply run(bool afresh) {
    const CurlList headers = curl_list(request_.headers);
    const CurlList commands = curl_list(request_.commands);
    std::array<char, CURL_ERROR_SIZE> reason{};
    curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, reason.data());
    curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl_, CURLOPT_QUOTE, commands.get());
    curl_easy_setopt(curl_, CURLOPT_FRESH_CONNECT, afresh ? 1L : 0L);
    configure();
    reply_.code = curl_easy_perform(curl_);
    reply_.reason = reason[0] != 0 ? reason.data() : curl_easy_strerror(reply_.code);
    read_facts();
    curl_easy_reset(curl_);
    if (failure_) std::rethrow_exception(failure_);
    if (reply_.code == CURLE_ABORTED_BY_CALLBACK) throw Stopped();
    return std::move(reply_);
  }

  bool has_delivered = false;

 private:
  void configure() {
    curl_easy_setopt(curl_, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(curl_, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl_, CURLOPT_FILETIME, 1L);
    curl_easy_setopt(curl_, CURLOPT_NOBODY, request_.has_no_body ? 1L : 0L);
    curl_easy_setopt(curl_, CURLOPT_CONNECTTIMEOUT, 15L);
    curl_easy_setopt(curl_, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl_, CURLOPT_LOW_SPEED_TIME, 60L);
    curl_easy_setopt(curl_, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl_, CURLOPT_TCP_KEEPIDLE, 15L);
    curl_easy_setopt(curl_, CURLOPT_TCP_KEEPINTVL, 5L);
    curl_easy_setopt(curl_, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl_, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(curl_, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl_, CURLOPT_XFERINFOFUNCTION, is_stopped);
    curl_easy_setopt(curl_, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(curl_, CURLOPT_NOPROGRESS, 0L);
    if (request_.bytes || request_.file != nullptr) {
      const auto size = request_.bytes ? request_.bytes->size() : request_.file->info().size;
      curl_easy_setopt(curl_, CURLOPT_UPLOAD, 1L);
      curl_easy_setopt(curl_, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(size));
      curl_easy_setopt(curl_, CURLOPT_READFUNCTION, give);
      curl_easy_setopt(curl_, CURLOPT_READDATA, this);
    }
    request_.configure(curl_);
  }

  void read_facts() {
    curl_off_t size = 0;
    curl_off_t seconds = -1;
    curl_header* tag = nullptr;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &reply_.status);
    curl_easy_getinfo(curl_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    curl_easy_getinfo(curl_, CURLINFO_FILETIME_T, &seconds);
    reply_.size = static_cast<std::uint64_t>(std::max<curl_off_t>(size, 0));
    if (seconds >= 0 && seconds < curl_off_t{1} << 33U)
      reply_.modified = Time(std::chrono::seconds(seconds));
    if (curl_easy_header(curl_, "ETag", 0, CURLH_HEADER, -1, &tag) == CURLHE_OK)
      reply_.tag = tag->value;
  }

  // No exception may pass through libcurl.
  template <typename Action>
  std::size_t guarded(std::size_t on_failure, const Action& action) {
    try {
      return action();
    } catch (...) {
      failure_ = std::current_exception();
      return on_failure;
    }
  }

  static std::size_t take(char* bytes, std::size_t /*size*/, std::size_t count, void* attempt) {
    auto& self = *static_cast<Attempt*>(attempt);
    long status = 0;
    curl_easy_getinfo(self.curl_, CURLINFO_RESPONSE_CODE, &status);
    return self.guarded(0, [&] {
      if (status < 300 && self.request_.sink) {
        self.has_delivered = true;
        self.request_.sink({bytes, count});
      } else if (self.reply_.body.size() < 10'000) {
        self.reply_.body.append(bytes, count);
      }
      return count;
    });
  }

  static std::size_t give(char* room, std::size_t /*size*/, std::size_t count, void* attempt) {
    auto& self = *static_cast<Attempt*>(attempt);
    return self.guarded(CURL_READFUNC_ABORT, [&] {
      const StoreRequest& request = self.request_;
      const std::size_t got = request.bytes ? request.bytes->copy(room, count, self.sent_)
                                            : request.file->read_at(self.sent_, {room, count});
      self.sent_ += got;
      return got;
    });
  }

  static int is_stopped(void* attempt, curl_off_t /*to_get*/, curl_off_t /*got*/,
                        curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    const auto& self = *static_cast<Attempt*>(attempt);
    const StopFlag* stop =
        self.running_.elapsed() > std::chrono::seconds(3) && self.stop_ != nullptr
            ? self.stop_
            : self.request_.stop;
    return StopFlag(stop).requested() ? 1 : 0;
  }

  CURL* curl_;
  const StoreRequest& request_;
  const StopFlag* stop_;
  Stopwatch running_;
  StoreReply reply_;
  std::uint64_t sent_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

CurlPool::CurlPool(const StoreSettings& settings)
    : unopened_(settings.connections.value), stop_(settings.stop) {
  // Left to curl_easy_init, it would not be safe among threads.
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
}

std::shared_ptr<CURL> CurlPool::borrow() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return !idle_.empty() || unopened_ > 0; });
  if (idle_.empty()) {
    --unopened_;
    idle_.emplace_back(curl_easy_init(), curl_easy_cleanup);
  }
  CURL* handle = idle_.back().release();
  idle_.pop_back();
  return {handle, [this](CURL* used) {
            const std::lock_guard returning(mutex_);
            idle_.emplace_back(used, curl_easy_cleanup);
            returned_.notify_one();
          }};
}

StoreReply CurlPool::perform(const StoreRequest& request) {
  const std::shared_ptr<CURL> handle = borrow();
  for (int number = 1;; ++number) {
    Attempt attempt(handle.get(), request, stop_);
    StoreReply reply = attempt.run(number > 1);
    if (!may_pass(reply) || attempt.has_delivered || number == kAttempts) return reply;
    StopFlag(request.stop)
        .sleep_for(std::chrono::milliseconds((50 + std::random_device()() % 50) * number * number));
  }
}

std::string encoded_path(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) parts.push_back(percent_encoded(part));
  return join(parts, "/");
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != 0) return value;
  }
  return "";
}

}  // namespace millrace
