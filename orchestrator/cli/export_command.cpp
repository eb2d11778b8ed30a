#include <fmt/core.h>

#include <ostream>

#include "orchestrator/cli/named_databases.h"
#include "orchestrator/cli/text_table.h"
#include "orchestrator/state/record_json.h"
#include "tasks/parquet/export/export.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

ExportRequest export_request(const DatabaseSetting& database, const ExportArguments& arguments) {
  try {
    const std::string duckdb = arguments.duckdb.empty() ? "" : real_path(arguments.duckdb);
    return {.database = database,
            .to = SettingType<ExportPlace>::parse(arguments.to, {.folder = "."}),
            .tables = arguments.tables,
            .as_text = arguments.as_text,
            .as_text_setting = "--as-text",
            .duckdb = DuckDb::find(duckdb, "--duckdb")};
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
}

boost::json::object export_json(const ExportResult& result) {
  boost::json::array tables;
  for (const ExportedTable& table : result.tables) {
    tables.push_back({{"table", json_text(table.name)},
                      {"folder", json_text(shown_path(table.folder))},
                      {"rows", table.rows},
                      {"files", table.files},
                      {"files_written", table.files_written.size()},
                      {"changed", table.has_changed}});
  }
  boost::json::array removed;
  for (const std::string& folder : result.removed) removed.push_back(json_text(shown_path(folder)));
  return {{"tables", std::move(tables)}, {"removed", std::move(removed)}};
}

std::string export_text(const ExportResult& result, const std::string& to) {
  std::vector<std::vector<std::string>> rows{{"table", "rows", "files", "written"}};
  std::int64_t changed = 0;
  for (const ExportedTable& table : result.tables) {
    changed += table.has_changed ? 1 : 0;
    rows.push_back({printable(table.name), grouped(table.rows), grouped(table.files),
                    grouped(std::ssize(table.files_written))});
  }
  std::string text = fmt::format("{} has {}, of which {} changed\n", printable(shown_path(to)),
                                 counted(std::ssize(result.tables), "table"), grouped(changed));
  if (!result.tables.empty()) text += text_table(rows, "lrrr", "  ");
  for (const std::string& folder : result.removed)
    text += fmt::format("Removed {}, since its table is gone.\n", printable(shown_path(folder)));
  return text;
}

}  // namespace

int export_command(const RunArguments& source, const ExportArguments& arguments,
                   const Invocation& invocation) {
  const DatabaseSetting database = only_database_of(source, invocation.disk);
  const ExportRequest request = export_request(database, arguments);
  const ExportResult result = export_tables(request, invocation.disk, invocation.stop);
  for (const std::string& warning : result.warnings)
    invocation.err << "warning: " << printable(warning) << '\n';
  if (invocation.json) {
    invocation.out << json_line(export_json(result));
  } else if (!invocation.quiet) {
    invocation.out << export_text(result, request.to.path);
  }
  return 0;
}

}  // namespace millrace
