#include "orchestrator/import/site.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/import/export/repository.h"
#include "orchestrator/workflow/connections.h"
#include "orchestrator/workflow/definitions.h"
#include "orchestrator/workflow/scope.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace::importing {
namespace {

bool is_windows_path(std::string_view path) {
  return (path.size() > 1 && is_letter(path[0]) && path[1] == ':') || path.starts_with("//");
}

std::string with_slashes(std::string_view path) {
  path = trim(path);
  if (path.size() > 1 && path.starts_with('"') && path.ends_with('"'))
    path = path.substr(1, path.size() - 2);
  std::string result(path);
  std::ranges::replace(result, '\\', '/');
  while (result.size() > 1 && result.ends_with('/')) result.pop_back();
  return result;
}

// A file's name may have folders of its own, or be a whole path.
std::pair<std::string, std::string> folder_and_name(const std::string& folder,
                                                    const std::string& name) {
  std::string path = with_slashes(name);
  if (path.empty()) throw Refusal("the session names no file for it");
  if (!is_blank(folder) && !is_windows_path(path) && !path.starts_with('/'))
    path = with_slashes(folder) + "/" + path;
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return {"", path};
  return {path.substr(0, std::max<std::size_t>(slash, 1)), path.substr(slash + 1)};
}

std::string bare_connection(std::string_view written) {
  const std::string name = without_connection_kind(written);
  return identifier(name.substr(name.starts_with('$') ? 1 : 0));
}

}  // namespace

Site::Site(const Options& options, Element workflow)
    : options_(options),
      repository_(name_of(folder_of(workflow).parent())),
      is_worklet_(std::string_view(workflow.name()) == "WORKLET") {
  for (const Element variable : workflow.children("WORKFLOWVARIABLE")) {
    if (name_of(variable).starts_with("$$")) names_.take(name_of(variable).substr(2));
  }
}

std::string Site::parameter(const std::string& key, const std::string& value,
                            const std::string& meaning) {
  if (!parameters_.contains(key)) {
    const std::string name = names_.take(key);
    parameters_[key] = {name, value, meaning};
    if (value.empty()) findings.add(Topic::value, name, "it has no default. " + meaning);
  }
  return parameters_[key].name;
}

std::string Site::folder_setting(const std::string& folder, bool is_target) {
  const std::string& given = is_target ? options_.target_dir : options_.source_dir;
  if (given.empty() && !is_windows_path(folder))
    return setting(folder.empty() ? "$PMRootDir" : folder);
  return "${" +
         (is_target ? parameter("target_dir", plain_setting(given), "Where files are written.")
                    : parameter("source_dir", plain_setting(given), "Where files are read.")) +
         "}";
}

std::string Site::source_folder(const std::string& folder) {
  return folder_setting(with_slashes(folder), false);
}

std::string Site::file_setting(const std::string& folder, const std::string& name, bool is_target) {
  // Such a parameter has the whole path.
  if (folder.empty() && name.starts_with('$')) return setting(name);
  if (folder == "/dev" && name == "null") return "/dev/null";
  return folder_setting(folder, is_target) + "/" + setting(name);
}

std::string Site::source_file(const std::string& folder, const std::string& name) {
  auto [place, file] = folder_and_name(folder, name);
  if (const auto written = written_.find(lower(place + "/" + file)); written != written_.end())
    return written->second;
  const std::vector<std::string>& present = options_.source_files;
  if (std::ranges::count(present, file) == 0) {
    const auto alike = std::ranges::find(present, lower(file), lower);
    if (alike != present.end()) {
      findings.add(Topic::file, file,
                   fmt::format("it is read as {}, which the folder has", *alike));
      file = *alike;
    }
  }
  return file_setting(place, file, false);
}

std::string Site::target_file(const std::string& folder, const std::string& name) {
  const auto [place, file] = folder_and_name(folder, name);
  return being_written_[lower(place + "/" + file)] = file_setting(place, file, true);
}

void Site::end_pipeline() {
  written_.merge(being_written_);
}

std::string Site::other_file(const std::string& path) {
  const std::string slashed = with_slashes(path);
  return is_windows_path(slashed) ? source_file("", slashed) : setting(slashed);
}

std::string Site::likely_file(const std::string& definition) const {
  const auto found = std::ranges::find_if(options_.source_files, [&](const std::string& file) {
    return equal_ignoring_case(identifier(stem_of(file)), definition);
  });
  return found != options_.source_files.end() ? *found : definition + ".dat";
}

std::string Site::line_end() {
  if (options_.line_end.empty()) {
    findings.add(Topic::value, "line_end",
                 "it is lf, as on Unix; give --line-end crlf if PowerCenter runs on Windows");
  }
  return "${" +
         parameter("line_end", options_.line_end.empty() ? "lf" : options_.line_end,
                   "PowerCenter writes crlf on Windows, and lf elsewhere.") +
         "}";
}

Yaml Site::mail_settings() {
  const std::string server = parameter("mail_server", "smtp://localhost", "Who takes the mail.");
  const std::string sender = parameter("mail_from", "millrace@localhost", "Its sender.");
  findings.add(Topic::mail, server, fmt::format("it is this machine; set it, and {}", sender));
  return Yaml().set("server", "${" + server + "}").set("from", "${" + sender + "}");
}

std::optional<std::string> Site::given_database(const std::string& name) const {
  std::optional<std::string> found;
  for (const auto& [given, database] : options_.connections) {
    if (given != "*" && equal_ignoring_case(bare_connection(given), bare_connection(name)))
      return database;
    if (given == "*") found = database;
  }
  return found;
}

std::string Site::database_of(const std::string& name) const {
  return given_database(name).value_or(lower(bare_connection(name)));
}

bool Site::is_sqlite(const std::string& name) const {
  return given_database(name).value_or("").starts_with('/');
}

std::string Site::connection(const std::string& name) {
  std::string bare = bare_connection(name);
  for (const Yaml& known : connections_.children()) {
    if (equal_ignoring_case(known.key(), bare)) bare = known.key();
  }
  const std::optional<std::string> given = given_database(name);
  if (given) connections_.set(bare, *given);
  if (!name.starts_with('$')) {
    if (!given)
      connections_.set(bare,
                       "${" + parameter("db_" + bare, "", "The database of " + bare + ".") + "}");
    return bare;
  }
  // The parameter file may name any connection.
  for (const auto& each : options_.connections) {
    if (each.first != "*") connection(bare_connection(each.first));
  }
  findings.add(Topic::value, name,
               "the connection that a parameter file names for it must be under `connections`");
  return "$" + bare;
}

std::optional<std::string> Site::parameter_for(std::string_view name) {
  const std::string key = lower(name);
  if (key == "$pmrepositoryservicename")
    return parameter("repository", plain_setting(repository_.empty() ? "unknown" : repository_),
                     "For $PMRepositoryServiceName.");
  if (key == "$pmworkflowname" && is_worklet_)
    return parameter("workflow_name", "$PMWorkflowName", "A worklet gets this from its workflow.");
  const bool is_target = key == "$pmtargetfiledir";
  const bool is_source = key == "$pmsourcefiledir" || key == "$pmlookupfiledir";
  if ((!is_target || options_.target_dir.empty()) && (!is_source || options_.source_dir.empty()))
    return std::nullopt;
  folder_setting("", is_target);
  return parameters_.at(is_target ? "target_dir" : "source_dir").name;
}

std::string Site::setting(std::string_view text, const Renaming& own) {
  return rewrite_setting(text, [&](std::string_view name) -> std::optional<std::string> {
    if (auto renamed = own ? own(name) : std::nullopt) return renamed;
    if (const auto ours = parameter_for(name)) return "${" + *ours + "}";
    if (!name.starts_with("$$") && is_session_parameter(name))
      findings.add(Topic::value, std::string(name), "From the parameter file, or from -p");
    return std::nullopt;
  });
}

std::string Site::command(std::string_view text, const std::string& mapping) {
  return rewrite_command(text, [&](std::string_view name) -> std::optional<std::string> {
    if (const auto ours = parameter_for(name)) return environment_name(*ours);
    if (name.starts_with("$$") && name.back() != '$') return environment_name(name);
    if (equal_ignoring_case(name, "$PMMappingName") && !mapping.empty())
      return environment_name(
          parameter("name_of_" + mapping, identifier(mapping), "For $PMMappingName."));
    if (is_session_parameter(name)) {
      setting(name);
    } else if (!name.starts_with("$PM")) {
      return std::nullopt;
    }
    return std::string(name.substr(1));
  });
}

Yaml Site::share_with(const Site& worklet) {
  Yaml passed;
  for (const auto& [key, own] : worklet.parameters_)
    passed.set(own.name, "${" + parameter(key, own.value, own.meaning) + "}");
  return passed;
}

Yaml Site::declarations() const {
  Yaml declared;
  for (const auto& [key, own] : parameters_)
    declared.set(own.name,
                 (own.value.empty() ? Yaml::nothing() : Yaml(own.value)).comment(own.meaning));
  return Yaml()
      .set_unless_empty("parameters", declared)
      .set_unless_empty("connections", connections_);
}

}  // namespace millrace::importing
