// pmcmd's commands and flags.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::pmcmd {

enum class Object { none, workflow, task, folder };

struct CommandSpec {
  std::string_view name;
  std::string_view operation;  // of the daemon; empty if the command needs none
  Object object;               // what its last argument names
  std::string_view flags;      // long names, besides those for connecting
};

struct Command {
  const CommandSpec* spec = nullptr;
  std::map<std::string, std::string, std::less<>> flags;  // by long name, without the dash
  std::string object;

  bool has(std::string_view flag) const { return flags.contains(flag); }
  // Empty if it was not given.
  std::string value(std::string_view flag) const;
};

// Throws Refusal. Its message never quotes what could be a password.
Command parse_command(const std::vector<std::string>& words);

// Splits a line of the interactive mode at blanks outside quotes. Throws Refusal.
std::vector<std::string> split_line(std::string_view line);

std::string usage();

}  // namespace millrace::pmcmd
