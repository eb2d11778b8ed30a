#include "tasks/core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "tasks/core/error.h"
#include "tasks/core/text.h"

namespace millrace {

namespace {

// The length of `c` at the start of `text`, as itself or as a URL, JSON or HTML would spell it.
std::size_t spelled_length(std::string_view text, char c) {
  const bool may_be_escaped =
      !is_letter(c) && !is_digit(c) && text.substr(0, 1).find_first_of("%\\&+") == 0;
  const auto code = static_cast<unsigned char>(c);
  if (may_be_escaped) {
    for (const std::string& spelling :
         {fmt::format("%{:02x}", code), fmt::format("\\u{:04x}", code), fmt::format("\\{}", c),
          fmt::format("&#x{:x};", code), fmt::format("&#{};", code),
          std::string(c == '&' ? "&amp;" : ""), std::string(c == ' ' ? "+" : "")}) {
      if (!spelling.empty() && equal_ignoring_case(text.substr(0, spelling.size()), spelling))
        return spelling.size();
    }
  }
  return text.starts_with(c) ? 1 : 0;
}

// 0 unless `text` starts with `value`. A server may quote a secret back in any spelling.
std::size_t matched_length(std::string_view text, std::string_view value) {
  if (text.starts_with(value)) return value.size();
  std::size_t length = 0;
  for (const char c : value) {
    const std::size_t more = spelled_length(text.substr(length), c);
    if (more == 0) return 0;
    length += more;
  }
  return length;
}

}  // namespace

void Secrets::add(std::string value, std::string placeholder) {
  // Hiding "1" or "EU" would garble every message and protect nothing.
  if (value.size() < 4 || std::ranges::count(entries_, std::pair(value, placeholder)) > 0) return;
  entries_.emplace_back(std::move(value), std::move(placeholder));
  std::ranges::sort(entries_, std::greater(), [](const auto& entry) { return entry.first.size(); });
}

void Secrets::add(const Secrets& others) {
  for (const auto& [value, placeholder] : others.entries_) add(value, placeholder);
}

std::string Secrets::swap(std::string_view text, std::string Entry::*from,
                          std::string Entry::*to) const {
  if (entries_.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    std::size_t length = 0;
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return (length = matched_length(text, entry.*from)) > 0;
    });
    result += found != entries_.end() ? std::string_view((*found).*to) : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

Log::Log(Console console, Secrets secrets, const std::string& label)
    : logger_(std::make_unique<spdlog::logger>(printable(label))), secrets_(std::move(secrets)) {
  logger_->set_level(spdlog::level::debug);
  logger_->flush_on(spdlog::level::info);
  if (console == Console::none) return;
  auto sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  // On a terminal, a message first wipes the progress line.
  sink->set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\033[K%l: %v" : "%l: %v");
  if (!label.empty()) sink->set_pattern("%Y-%m-%d %H:%M:%S %l: %n: %v");
  sink->set_level(console == Console::warnings ? spdlog::level::warn : spdlog::level::info);
  logger_->sinks().push_back(std::move(sink));
}

Log::~Log() = default;

void Log::add_file(const std::string& path) {
  try {
    auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(path);
    sink->set_pattern("%Y-%m-%d %H:%M:%S.%e %-7l %v");
    logger_->sinks().push_back(std::move(sink));
  } catch (const spdlog::spdlog_ex& error) {
    throw Error(std::string(error.what()) + "; choose a home folder that can be written to");
  }
}

void Log::detail(std::string_view message) {
  logger_->debug(printable(secrets_.hide(message)));
}

void Log::info(std::string_view message) {
  logger_->info(printable(secrets_.hide(message)));
}

void Log::warn(std::string_view message) {
  logger_->warn(printable(secrets_.hide(message)));
}

void Log::error(std::string_view message) {
  logger_->error(printable(secrets_.hide(message)));
}

}  // namespace millrace
