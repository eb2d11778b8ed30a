#include "orchestrator/pmcmd/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "orchestrator/daemon/protocol.h"
#include "tasks/system/text.h"

namespace millrace::pmcmd {
namespace {

struct Flag {
  std::string_view name;
  std::string_view short_name;
  std::string_view value = "NAME";  // what the usage calls it; empty if the flag takes none
};

constexpr std::string_view kConnectionFlags =
    "service domain timeout user uservar password passwordvar usersecuritydomain "
    "usersecuritydomainvar";

constexpr auto kFlags = std::to_array<Flag>({
    {"service", "sv"},
    {"domain", "d"},
    {"timeout", "t"},
    {"user", "u"},
    {"uservar", "uv"},
    {"password", "p"},
    {"passwordvar", "pv"},
    {"usersecuritydomain", "usd"},
    {"usersecuritydomainvar", "usdv"},
    {"folder", "f", "FOLDER"},
    {"workflow", "w", "WORKFLOW"},
    {"runinsname", "rin"},
    {"localparamfile", "lpf", "FILE"},
    {"osprofile", "o"},
    {"paramfile", "", "FILE"},
    {"wfrunid", "", "NUMBER"},
    {"startfrom", "", "TASK"},
    {"recovery", "", ""},
    {"norecovery", "", ""},
    {"wait", "", ""},
    {"nowait", "", ""},
    {"all", "", ""},
    {"running", "", ""},
    {"scheduled", "", ""},
});

constexpr std::string_view kOnRun = "folder runinsname wfrunid";
constexpr std::string_view kEndRun = "folder runinsname wfrunid wait nowait";
constexpr std::string_view kOnTask = "folder workflow runinsname wfrunid";
constexpr std::string_view kEndTask = "folder workflow runinsname wfrunid wait nowait";

constexpr auto kCommands = std::to_array<CommandSpec>({
    {"startworkflow", "start", Object::workflow,
     "folder startfrom recovery norecovery paramfile localparamfile osprofile wait nowait "
     "runinsname"},
    {"starttask", "start", Object::task,
     "folder workflow paramfile localparamfile osprofile recovery norecovery wait nowait "
     "runinsname"},
    {"recoverworkflow", "recover", Object::workflow,
     "folder paramfile localparamfile osprofile wait nowait runinsname wfrunid"},
    {"stopworkflow", "stop", Object::workflow, kEndRun},
    {"abortworkflow", "abort", Object::workflow, kEndRun},
    {"stoptask", "stop", Object::task, kEndTask},
    {"aborttask", "abort", Object::task, kEndTask},
    {"waitworkflow", "wait", Object::workflow, kOnRun},
    {"waittask", "wait", Object::task, kOnTask},
    {"scheduleworkflow", "schedule", Object::workflow, "folder"},
    {"unscheduleworkflow", "unschedule", Object::workflow, "folder"},
    {"getworkflowdetails", "details", Object::workflow, kOnRun},
    {"gettaskdetails", "details", Object::task, kOnTask},
    {"getsessionstatistics", "details", Object::task, kOnTask},
    {"getservicedetails", "service", Object::none, "all running scheduled"},
    {"getrunningsessionsdetails", "service", Object::none},
    {"getserviceproperties", "service", Object::none},
    {"pingservice", "ping", Object::none},
    {"connect", "ping", Object::none},
    {"disconnect", "", Object::none},
    {"setfolder", "", Object::folder},
    {"unsetfolder", "", Object::none},
    {"setwait", "", Object::none},
    {"setnowait", "", Object::none},
    {"showsettings", "", Object::none},
    {"version", "", Object::none},
    {"help", "", Object::none},
    {"exit", "", Object::none},
    {"quit", "", Object::none},
});

bool lists(std::string_view names, std::string_view name) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

std::string usage_of(const CommandSpec& spec) {
  std::string text(spec.name);
  for (const Flag& flag : kFlags) {
    if (!lists(spec.flags, flag.name)) continue;
    text += fmt::format(" [-{}{}{}]", flag.short_name.empty() ? flag.name : flag.short_name,
                        flag.value.empty() ? "" : " ", flag.value);
  }
  constexpr std::array<std::string_view, 4> kObjects{"", " WORKFLOW", " TASK", " FOLDER"};
  return text.append(kObjects.at(static_cast<std::size_t>(spec.object)));
}

[[noreturn]] void refuse(const CommandSpec& spec, std::string_view problem) {
  throw Refusal(Code::usage, fmt::format("{}\nUsage: pmcmd {}", problem, usage_of(spec)));
}

const CommandSpec& find_command(const std::string& word) {
  const std::string name = word == "--help" || word == "-h" ? "help" : lower(word);
  const auto* found = std::ranges::find(kCommands, name, &CommandSpec::name);
  if (found != kCommands.end()) return *found;
  std::vector<std::string> names;
  names.reserve(kCommands.size());
  for (const CommandSpec& spec : kCommands) names.emplace_back(spec.name);
  throw Refusal(Code::usage, fmt::format("there is no command {}; {}", in_quotes(word),
                                         suggestion(word, names)));
}

void check_whole(const Command& command) {
  const CommandSpec& spec = *command.spec;
  if (spec.object != Object::none && command.object.empty())
    refuse(spec, "the last argument is missing");
  if (spec.object == Object::task && !command.has("workflow"))
    refuse(spec, "-w must name the workflow");
  if (command.has("wait") && command.has("nowait")) refuse(spec, "give -wait or -nowait, not both");
  if (command.has("paramfile") && command.has("localparamfile"))
    refuse(spec, "give -paramfile or -lpf, not both");
  for (const std::string_view flag : {"timeout", "wfrunid"}) {
    const std::string value = command.value(flag);
    if (command.has(flag) && (!is_whole_number(value) || value.size() > 9)) {
      refuse(spec, fmt::format("-{} takes a whole number", flag));
    }
  }
}

}  // namespace

std::string Command::value(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found != flags.end() ? found->second : "";
}

Command parse_command(const std::vector<std::string>& words) {
  Command command{&find_command(words[0])};
  const CommandSpec& spec = *command.spec;
  for (std::size_t i = 1; i < words.size() && spec.name != "help"; ++i) {
    if (!words[i].starts_with('-')) {
      if (spec.object == Object::none || !command.object.empty())
        refuse(spec, fmt::format("argument {} is one too many", i + 1));
      command.object = words[i];
      continue;
    }
    const std::string name = lower(words[i].substr(1));
    const auto* flag = std::ranges::find_if(kFlags, [&](const Flag& each) {
      return !name.empty() && (each.name == name || each.short_name == name);
    });
    if (flag == kFlags.end())
      refuse(spec, fmt::format("argument {} is not a flag of pmcmd", i + 1));
    if (!lists(spec.flags, flag->name) && !lists(kConnectionFlags, flag->name)) {
      refuse(spec, fmt::format("{} has no -{}{}", spec.name, name,
                               name == "w" ? "; to wait, write -wait" : ""));
    }
    if (!flag->value.empty() && ++i == words.size())
      refuse(spec, fmt::format("-{} needs a value", name));
    command.flags[std::string(flag->name)] = flag->value.empty() ? "" : words[i];
  }
  check_whole(command);
  return command;
}

std::vector<std::string> split_line(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : line) {
    if (quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Refusal(Code::usage, "a quote on this line is not closed");
  return words;
}

std::string usage() {
  std::string text =
      "Usage: pmcmd COMMAND [FLAGS] [NAME], or no arguments to read commands from standard input.\n"
      "Every command takes -sv, -d, -t, -u, -uv, -p, -pv, -usd and -usdv.\n"
      "The manual's page on pmcmd says what each command does, and gives the return codes.\n\n";
  for (const CommandSpec& spec : kCommands) text += "  " + usage_of(spec) + "\n";
  return text;
}

}  // namespace millrace::pmcmd
