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
  std::string hide(std::string_view text) const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

// A run's log. Thread-safe. Each message is one line, whatever file names and values it quotes.
class Log {
 public:
  enum class Console { none, warnings, everything };

  Log(Console console, Secrets secrets);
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
