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
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return text.starts_with(entry.*from); });
    result += found != entries_.end() ? std::string_view((*found).*to) : text.substr(0, 1);
    text.remove_prefix(found != entries_.end() ? ((*found).*from).size() : 1);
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
