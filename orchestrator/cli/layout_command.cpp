#include <fmt/core.h>

#include <ostream>

#include "orchestrator/cli/file_output.h"
#include "orchestrator/cli/named_databases.h"
#include "orchestrator/state/record_json.h"
#include "tasks/readers/pinned/pinning.h"
#include "tasks/system/paths.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {
namespace {

int print_layout(const DatabaseSetting& database, const Invocation& invocation) {
  SinkPool sinks(invocation.stop, SinkPool::Mode::reading);
  const auto sink = sinks.open(database);
  sink->begin(invocation.stop, Access::reading);
  std::vector<PathEntry> entries;
  if (!sink->ledger().header().id.empty()) entries = sink->catalogue().paths();
  sink->rollback();
  if (entries.empty()) {
    throw Error(fmt::format("{} has no automatic tables; load sample files into it first",
                            shown_path(database.name)));
  }
  const std::string text = layout_file_text(entries);
  print_file(invocation.json ? json_line(boost::json::object{{"layout", text}}) : text,
             invocation.out);
  return 0;
}

Growth apply_layout(const LayoutFile& file, const DatabaseSetting& database, const StopFlag& stop) {
  SinkPool sinks(stop, SinkPool::Mode::real);
  const auto sink = sinks.open(database);
  Growth growth;
  change_database(*sink, stop, [&] { growth = pin_layout(file, nullptr, sink->catalogue()); });
  return growth;
}

}  // namespace

int layout_command(const RunArguments& arguments, const std::string& file_to_apply,
                   const Invocation& invocation) {
  const DatabaseSetting database = only_database_of(arguments, invocation.disk);
  if (file_to_apply.empty()) return print_layout(database, invocation);

  LayoutFile file;
  try {
    file = LayoutFile::read(real_path(file_to_apply));
  } catch (const Error& error) {
    throw UsageError(fmt::format("error: {}", error.what()));
  }
  file.may_pass_names_on = true;
  boost::json::array list;
  std::string text;
  for (const LayoutChange& change : apply_layout(file, database, invocation.stop).changes) {
    list.push_back({{"path", json_text(change.path)}, {"change", json_text(change.description)}});
    text += printable(fmt::format("{}: {}", change.path, change.description)) + "\n";
  }
  if (invocation.json) {
    invocation.out << json_line(list);
  } else if (!invocation.quiet) {
    invocation.out << (text.empty() ? "The database already has this layout.\n" : text);
  }
  return 0;
}

}  // namespace millrace
