#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <set>

#include <array>

#include "orchestrator/cli/read_arguments.h"
#include "tasks/interface/local_delivery.h"
#include "tasks/readers/draft/csv_draft.h"
#include "tasks/readers/draft/mapping_draft.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// A folder stands for the files in it whose extension we know.
std::vector<std::string> sample_paths(const std::vector<std::string>& given, Disk& disk) {
  std::vector<std::string> paths;
  for (const std::string& sample : given) {
    const std::string path = real_path(sample);
    const auto info = disk.stat(path);
    if (!info) throw UsageError(fmt::format("error: there is no file {}", printable(sample)));
    if (info->type != FileType::folder) {
      paths.push_back(path);
      continue;
    }
    for (const FolderEntry& entry : disk.list(path)) {
      const bool known = std::ranges::any_of(
          known_file_patterns(),
          [&](const std::string& pattern) { return glob_matches(pattern, entry.name); });
      if (known && entry.type == FileType::regular && !entry.name.starts_with('.')) {
        paths.push_back(path + "/" + entry.name);
      }
    }
  }
  if (paths.empty())
    throw UsageError(
        fmt::format("error: {} has no XML, JSON or CSV file to go by; name files of other "
                    "extensions one by one",
                    printable(given[0])));
  std::ranges::sort(paths);
  return paths;
}

std::string patterns_for(const std::vector<std::string>& paths) {
  std::set<std::string> patterns;
  for (const std::string& path : paths) {
    const std::string_view name = file_name_of(path);
    const std::size_t dot =
        (packing_of(name) == Packing::gzip ? unpacked_name(name) : name).rfind('.');
    patterns.insert(yaml_text(dot == std::string_view::npos ? "*" : "*" + lower(name.substr(dot))));
  }
  const std::string listed = join({patterns.begin(), patterns.end()}, ", ");
  return patterns.size() == 1 ? listed : "[" + listed + "]";
}

std::string reader_options(const ReadArguments& read) {
  std::string text;
  const auto option = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("        {}: {}\n", name, value);
  };
  std::vector<std::string> members;
  for (const std::string& pattern : read.members) members.push_back(yaml_text(pattern));
  option("encoding", read.encoding.empty() ? "" : yaml_text(read.encoding));
  std::vector<std::string> schemas;
  for (const std::string& path : read.schemas) schemas.push_back(yaml_text(path));
  option("schema", schemas.size() > 1 ? "[" + join(schemas, ", ") + "]" : join(schemas, ""));
  option("dtd", read.dtd.empty() ? "" : yaml_text(read.dtd));
  option("members", members.empty() ? "" : "[" + join(members, ", ") + "]");
  option("delimiter", read.delimiter.empty() ? "" : yaml_text(read.delimiter));
  option("header_line", read.header_line > 0 ? std::to_string(read.header_line) : "");
  option("max_expansion", read.max_expansion > 0 ? std::to_string(read.max_expansion) : "");
  return text;
}

template <typename Draft>
void add_samples(Draft& draft, const std::vector<std::string>& paths,
                 const Invocation& invocation) {
  for (const std::string& path : paths) {
    const std::string name(file_name_of(path));
    const LocalDelivery sample(invocation.disk,
                               {std::make_shared<Source>(Source{parent_of(path)}), name, name,
                                invocation.disk.stat(path).value_or(FileInfo())});
    try {
      draft.add_sample(sample, invocation.stop);
    } catch (const BadData& bad) {
      throw Error(fmt::format("{}: {}. {}{}", shown_path(path), bad.fault.summary(),
                              bad.fault.remedy,
                              paths.size() > 1 ? " Or name only the other samples." : ""));
    }
  }
}

MappingDraft::Result draft_from(const std::vector<std::string>& paths, const ParserSettings& parser,
                                bool folds_recursion, const Invocation& invocation) {
  const auto csv_files = std::ranges::count(
      paths, Format::csv, [](const std::string& path) { return format_of(unpacked_name(path)); });
  if (csv_files == std::ssize(paths)) {
    CsvDraft draft(parser);
    add_samples(draft, paths, invocation);
    return {parser.record_name, Format::csv, draft.finish("        ")};
  }
  if (csv_files > 0)
    throw Error(
        "the samples mix CSV with other formats, and a mapping is for one; give them apart");
  MappingDraft draft(parser, folds_recursion);
  add_samples(draft, paths, invocation);
  return draft.is_ambiguous() ? draft_from(paths, parser, false, invocation)
                              : draft.finish("        ");
}

constexpr auto kReaders = std::to_array<std::string_view>({"read_xml", "read_json", "read_csv"});
constexpr std::string_view kRepeatRemark =
    "        # An element that no sample repeats is a column, so a file that repeats it is "
    "refused.\n";
constexpr std::string_view kWorkflow =
    R"(# A workflow fitted to {count}. Save it, then: millrace run FILE
# Relative paths start at this file's folder.
name: wf_{name}
staging:
  # Files arrive here, and move on to archive/ or quarantine/ inside it.
  path: {staging}
  match: {match}
tasks:
  - name: s_{name}
    type: session
    into: warehouse.db
    steps:
      - name: {step}
        type: {reader}
{options}        # The types are those that every sample fits; a later value that does not is an error.
{remark}        # Add `key: [column]` {where} to upsert its rows.
{mapping})";

}  // namespace

int init_command(const InitArguments& arguments, const Invocation& invocation) {
  const std::vector<std::string> paths = sample_paths(arguments.samples, invocation.disk);
  ParserSettings parser;
  try {
    parser = parser_settings(arguments.read);
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
  const MappingDraft::Result result = draft_from(paths, parser, true, invocation);
  const bool is_csv = result.format == Format::csv;
  const bool is_folder =
      arguments.samples.size() == 1 && paths[0] != real_path(arguments.samples[0]);
  invocation.out << fmt::format(
      kWorkflow, fmt::arg("count", counted(std::ssize(paths), "sample")),
      fmt::arg("name", result.name),
      fmt::arg("staging", yaml_text(is_folder ? arguments.samples[0] : "staging")),
      fmt::arg("match", patterns_for(paths)),
      fmt::arg("reader", kReaders.at(static_cast<std::size_t>(result.format))),
      fmt::arg("step", is_csv ? yaml_text(result.name) : "feed"),
      fmt::arg("where", is_csv ? "to the step" : "to a table"),
      fmt::arg("remark", is_csv ? "" : kRepeatRemark),
      fmt::arg("options", reader_options(arguments.read)), fmt::arg("mapping", result.yaml));
  return 0;
}

}  // namespace millrace
