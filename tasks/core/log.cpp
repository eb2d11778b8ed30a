#include "tasks/core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>

#include "tasks/core/error.h"
#include "tasks/core/text.h"

namespace millrace {

void Secrets::add(std::string value, std::string placeholder) {
  // Hiding "1" or "EU" would garble every message and protect nothing.
  if (value.size() < 4) return;
  entries_.emplace_back(std::move(value), std::move(placeholder));
  std::ranges::sort(entries_, std::greater(), [](const auto& entry) { return entry.first.size(); });
}

std::string Secrets::hide(std::string_view text) const {
  if (entries_.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto secret = std::ranges::find_if(
        entries_, [&](const auto& entry) { return text.starts_with(entry.first); });
    result += secret != entries_.end() ? std::string_view(secret->second) : text.substr(0, 1);
    text.remove_prefix(secret != entries_.end() ? secret->first.size() : 1);
  }
  return result;
}

Log::Log(Console console, Secrets secrets)
    : logger_(std::make_unique<spdlog::logger>("run")), secrets_(std::move(secrets)) {
  logger_->set_level(spdlog::level::debug);
  logger_->flush_on(spdlog::level::info);
  if (console == Console::none) return;
  auto sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  // On a terminal, a message first wipes the progress line.
  sink->set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\033[K%l: %v" : "%l: %v");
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
