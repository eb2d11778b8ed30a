#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "orchestrator/cli/file_output.h"
#include "orchestrator/cli/pgp_arguments.h"
#include "orchestrator/cli/read_arguments.h"
#include "orchestrator/cli/sample_files.h"
#include "tasks/readers/draft/feed_draft.h"
#include "tasks/readers/draft/yaml_text.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kMostRemarks = 20;
constexpr auto kReaders =
    std::to_array<std::string_view>({"read_xml", "read_json", "read_csv", "read_excel"});
constexpr auto kFormatNames = std::to_array<std::string_view>({"XML", "JSON", "CSV", "Excel"});
const std::string kStepIndent(8, ' ');

constexpr std::string_view kWorkflow =
    R"(# A workflow fitted to {count}. Save it, then: millrace run FILE
# Relative paths start at this file's folder.
{archive_remark}{remarks}name: wf_{name}
staging:
  # Files arrive here, and move on to archive/ or quarantine/ inside it.
  path: {staging}
{staging_options}  match: {match}
tasks:
{sessions})";

constexpr std::string_view kSession = R"(  - name: {session}
    type: session
    into: {into}
    steps:
      - name: {step}
        type: {reader}
{options}        # The types are those that every sample fits; a later value that does not is an error.
{remark}        # Add `key: [column]` {where} to upsert its rows.
{mapping})";

constexpr std::string_view kArchiveRemark =
    "# To load what is in the archive already: millrace rebuild FILE\n";
constexpr std::string_view kRepeatRemark =
    "        # An element that no sample repeats is a column, so a file that repeats it is "
    "refused.\n";

bool reads_one_table(const ReaderDraft& reader) {
  return reader.format == Format::csv || reader.format == Format::excel;
}

// The options that were given, as far as this reader has such settings.
std::string reader_options(const ReadArguments& read, const ReaderDraft& reader) {
  std::string text;
  const auto option = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("{}{}: {}\n", kStepIndent, name, yaml_text(value));
  };
  const auto list_option = [&](std::string_view name, const std::vector<std::string>& values) {
    if (!values.empty()) text += fmt::format("{}{}: {}\n", kStepIndent, name, yaml_texts(values));
  };
  if (reader.format == Format::excel) {
    list_option("sheet",
                read.sheets.empty() || read.root.empty() ? reader.sheets.names : read.sheets);
    if (reader.sheets.others)
      text += fmt::format("{}other_sheets: {}\n", kStepIndent, yaml_texts(*reader.sheets.others));
    option("sheet_column", reader.sheets.names.size() > 1 ? reader.sheets.column : "");
  } else {
    option("encoding", read.encoding);
  }
  list_option("members", reader.members);
  option("max_expansion", read.max_expansion > 0 ? std::to_string(read.max_expansion) : "");
  if (reader.format == Format::xml) {
    list_option("schema", read.schemas);
    option("dtd", read.dtd);
  }
  if (!reads_one_table(reader)) return text;
  for (const CsvOption& each : csv_options()) {
    if (each.only_for.value_or(reader.format) != reader.format) continue;
    if (each.value_name != nullptr) {
      option(each.setting, read.*each.text);
    } else if (!(read.*each.text).empty()) {
      text += fmt::format("{}{}: false\n", kStepIndent, each.setting);
    }
  }
  list_option("nulls", read.nulls);
  return text;
}

std::string session_yaml(const ReadArguments& read, const ReaderDraft& reader,
                         const std::string& into) {
  const bool is_table = reads_one_table(reader);
  return fmt::format(
      kSession, fmt::arg("session", yaml_text("s_" + reader.name)), fmt::arg("into", into),
      fmt::arg("step", is_table ? yaml_text(reader.name) : "feed"),
      fmt::arg("reader", kReaders.at(static_cast<std::size_t>(reader.format))),
      fmt::arg("options", reader_options(read, reader)),
      fmt::arg("remark", reader.format == Format::xml ? kRepeatRemark : ""),
      fmt::arg("where", is_table ? "to the step" : "to a table"), fmt::arg("mapping", reader.yaml));
}

std::string staging_options(const SampleFiles& files) {
  std::string text = files.is_recursive ? "  recursive: true\n" : "";
  if (!files.archive.empty()) text += "  archive: " + yaml_text(files.archive) + "\n";
  return text;
}

bool has_archived_samples(const FeedDraft& draft) {
  return std::ranges::any_of(draft.samples, &Sample::is_archived);
}

// The tables of an earlier load have the same names, with other types and the same rows.
std::string database_for(const FeedDraft& draft, Disk& disk) {
  const bool follows_a_load = has_archived_samples(draft) && disk.stat(real_path("warehouse.db"));
  return follows_a_load ? "typed.db  # warehouse.db may have these tables already" : "warehouse.db";
}

std::string describe_unreadable(const UnreadableSample& sample) {
  return std::string(trim(fmt::format("{}: {}. {}", shown_path(sample.path), sample.fault.summary(),
                                      sample.fault.remedy)));
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string describe_other_feed(const OtherFeed& other, const FeedDraft& draft) {
  const DocumentKind& kind = other.kinds[0];
  std::string content(kFormatNames.at(static_cast<std::size_t>(kind.format)));
  if (kind.format == draft.readers[0].format) content += " with other columns";
  if (other.kinds.size() > 1 || draft.readers.size() > 1) content = "other documents";

  std::string options;
  for (const std::string& pattern : other.match) options += " --match " + shell_word(pattern);
  // Two workflows must not both call their table `records`.
  if (other.kinds.size() == 1 && kind.format != Format::xml)
    options += " --root " + table_name_for(kind);
  const std::int64_t more = std::ssize(other.names) - 1;
  return fmt::format("{}{}: {}. For a second workflow, give init{}", other.names[0],
                     more > 0 ? " and " + grouped(more) + " more" : "", content, options);
}

// They are comments on stderr too, so that the draft stays valid where both streams go to one file.
std::string remarks_on_other_samples(const FeedDraft& draft) {
  std::vector<std::string> remarks;
  for (const OtherFeed& other : draft.others) remarks.push_back(describe_other_feed(other, draft));
  std::ranges::transform(draft.unreadable, std::back_inserter(remarks), describe_unreadable);
  std::string text;
  for (std::size_t i = 0; i < std::min(remarks.size(), kMostRemarks); ++i)
    text += "# Left out: " + printable(remarks[i]) + "\n";
  if (remarks.size() > kMostRemarks)
    text += fmt::format("# Left out: {} more.\n", remarks.size() - kMostRemarks);
  return text;
}

}  // namespace

int init_command(const InitArguments& arguments, const Invocation& invocation) {
  const SampleFiles files = find_sample_files(arguments, invocation.disk);
  ParserSettings parser;
  try {
    parser = parser_settings(arguments.read);
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
  const FeedDraft draft =
      draft_feed(files.samples, files.unmatched, parser, kStepIndent, invocation.stop);
  if (draft.readers.empty()) {
    const std::string first = describe_unreadable(draft.unreadable[0]);
    throw Error(draft.unreadable.size() > 1 ? "no sample can be read. " + first : first);
  }

  std::string sessions;
  for (const ReaderDraft& reader : draft.readers)
    sessions += session_yaml(arguments.read, reader, database_for(draft, invocation.disk));
  const bool keeps_match = !arguments.match.empty() && draft.others.empty();
  const std::string remarks = remarks_on_other_samples(draft);
  const std::string workflow =
      fmt::format(kWorkflow, fmt::arg("count", counted(std::ssize(draft.samples), "sample")),
                  fmt::arg("archive_remark", has_archived_samples(draft) ? kArchiveRemark : ""),
                  fmt::arg("remarks", remarks), fmt::arg("name", draft.readers[0].name),
                  fmt::arg("staging", yaml_text(files.staging)),
                  fmt::arg("staging_options", staging_options(files) + pgp_yaml(arguments.pgp)),
                  fmt::arg("match", yaml_texts(keeps_match ? arguments.match : draft.match)),
                  fmt::arg("sessions", sessions));
  print_file(workflow, invocation.out);
  invocation.err << remarks;
  return 0;
}

}  // namespace millrace
