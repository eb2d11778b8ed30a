#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace millrace {

// Values that came from the environment. Wherever we show or store text, they give way to the
// `${env.NAME}` that brought them.
class Secrets {
 public:
  void add(std::string value, std::string placeholder);
  void add(const Secrets& others);
  std::string hide(std::string_view text) const {
    return swap(text, &Entry::first, &Entry::second);
  }
  std::string reveal(std::string_view text) const {
    return swap(text, &Entry::second, &Entry::first);
  }

 private:
  using Entry = std::pair<std::string, std::string>;  // the value and its placeholder

  std::string swap(std::string_view text, std::string Entry::*from, std::string Entry::*to) const;

  std::vector<Entry> entries_;
};

// A run's log. Thread-safe. Each message is one line, whatever file names and values it quotes.
class Log {
 public:
  enum class Console { none, warnings, everything };

  // `label` starts each line on the console, with the time, where several runs share it.
  Log(Console console, Secrets secrets, const std::string& label = "");
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  // From now on, every message also goes to this file. Call before other threads log.
  void add_file(const std::string& path);

  // Goes to the file only.
  void detail(std::string_view message);
  void info(std::string_view message);
  void warn(std::string_view message);
  void error(std::string_view message);

  const Secrets& secrets() const { return secrets_; }

 private:
  std::unique_ptr<spdlog::logger> logger_;
  Secrets secrets_;
};

}  // namespace millrace
