#include "orchestrator/cli/known_files.h"

#include <algorithm>
#include <array>
#include <map>
#include <ostream>
#include <set>

#include "orchestrator/cli/named_databases.h"
#include "orchestrator/cli/start_values.h"
#include "orchestrator/deliveries/archive_search.h"
#include "orchestrator/deliveries/ledger_files.h"
#include "orchestrator/runner/owned_feed.h"
#include "orchestrator/state/shared_files.h"
#include "orchestrator/workflow/workflow_file.h"
#include "tasks/system/paths.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {
namespace {

using RecordKey = std::tuple<std::string, std::string, std::int64_t>;

// A ledger has no text from a file, but the home of the worker that refused it does. Two homes on
// one host number their runs alike, so the rest must agree too.
void add_cause(const FileRecord& own, FileRecord& shared) {
  if (own.fate != shared.fate || own.location != shared.location || own.size != shared.size ||
      own.error.empty() || shared.error.empty())
    return;
  shared.error = own.error;
  shared.excerpt = own.excerpt;
}

void ask_each(const std::vector<std::string>& remembered, const RunArguments& from,
              const Invocation& invocation,
              const std::function<void(const DatabaseSetting&)>& ask) {
  if (!from.files.empty()) {
    std::ranges::for_each(databases_of(from, invocation.disk), ask);
    return;
  }
  for (const std::string& name : remembered) {
    try {
      ask(remembered_database(name));
    } catch (const Error& error) {
      invocation.err << "warning: a ledger was left out; try --from: " << printable(error.what())
                     << '\n';
    }
  }
}

// The history may have been pruned or lost, or the archive moved, and the workflow still knows its
// archive.
std::string search_archive(const Load& load, const RunArguments& from, const Home& home,
                           const StopFlag& stop) {
  if (from.files.empty() || !is_workflow_file(from.files[0])) return "";
  const Workflow workflow = WorkflowFile(from.files[0]).check(start_values(from));
  if (!workflow.staging) return "";
  const std::unique_ptr<Staging> staging = open_staging(workflow, home, true);
  SinkPool sinks(stop, SinkPool::Mode::reading);
  Log log(Log::Console::none, workflow.secrets);
  const Feed feed(workflow, *staging, sinks, home, log, stop);
  DeliveryRecord record =
      read_record(feed, {.is_wanted = [&](const std::string& name) { return name == load.name; }});
  for (PastDelivery& delivery : record.deliveries) {
    if (delivery.hash != load.hash ||
        std::ranges::count(delivery.loads, load.id, &PastLoad::file_id) == 0)
      continue;
    locate(feed, record, std::array{&delivery});
    return delivery.place;
  }
  return "";
}

}  // namespace

std::vector<FileRecord> known_files(const History::Filter& filter, const RunArguments& from,
                                    const Invocation& invocation) {
  const Home home(invocation.disk, invocation.home);
  std::vector<FileRecord> files;
  std::multimap<RecordKey, std::size_t> by_run;  // leads to a place in `files`
  std::set<RecordKey> by_load;
  bool asks_home = from.files.empty();
  ask_each(filter.run ? std::vector<std::string>() : remembered_ledgers(home), from, invocation,
           [&](const DatabaseSetting& database) {
             asks_home |= !database.is_postgres();
             if (!database.is_postgres()) return;
             for (FileRecord& file : shared_files(database, filter)) {
               if (file.host == host_name())
                 by_run.emplace(RecordKey{file.name, file.workflow, file.run_id}, files.size());
               if (file.host.empty()) by_load.emplace(file.name, file.hash, file.file_id);
               files.push_back(std::move(file));
             }
           });
  for (FileRecord& own : History(home).files(filter)) {
    const auto [first, last] = by_run.equal_range({own.name, own.workflow, own.run_id});
    for (auto each = first; each != last; ++each) add_cause(own, files[each->second]);
    if (asks_home && first == last && !by_load.contains({own.name, own.hash, own.file_id}))
      files.push_back(std::move(own));
  }
  std::ranges::stable_sort(files, std::greater(), &FileRecord::recorded_at);
  files.resize(std::min(files.size(), static_cast<std::size_t>(filter.limit)));
  const LedgerAccess access{home, invocation.stop};
  correct_by_ledgers(files, access);
  if (from.files.empty()) add_from_ledgers(files, filter, access);
  return files;
}

std::vector<RowLineage> sources_of_rows(std::int64_t file_id, const RunArguments& from,
                                        const Invocation& invocation) {
  const Home home(invocation.disk, invocation.home);
  std::vector<RowLineage> sources;
  SinkPool sinks(invocation.stop, SinkPool::Mode::reading);
  ask_each(History(home).databases(), from, invocation, [&](const DatabaseSetting& database) {
    const auto sink = sinks.open(database);
    sink->begin(invocation.stop, Access::reading);
    if (sink->ledger().header().id.empty())
      throw Error(database.name + " has no ledger; name a database that Millrace has loaded");
    const std::optional<Load> load = sink->ledger().find(file_id);
    if (!load) return;
    const History::Filter filter{.name = load->name, .limit = 1'000'000};
    std::vector<FileRecord> records = History(home).files(filter);
    if (database.is_postgres()) {
      const std::vector<FileRecord> shared = shared_files(database, filter);
      records.insert(records.begin(), shared.begin(), shared.end());
    }
    std::erase_if(records, [&](const FileRecord& file) {
      return file.name != load->name || file.hash != load->hash || file.location.empty() ||
             file.fate == "waiting";
    });
    auto found = std::ranges::find_if(records, [&](const FileRecord& file) {
      return file.file_id == file_id && file.fate != "duplicate";
    });
    if (found == records.end()) found = records.begin();
    FileRecord file =
        found != records.end()
            ? *found
            : FileRecord{.name = load->name, .hash = load->hash, .workflow = load->workflow};
    if (file.location.empty() || (file.location.starts_with('/') && file.host.empty() &&
                                  !invocation.disk.stat(file.location)))
      file.location = search_archive(*load, from, home, invocation.stop);
    file.fate = word_for(load->status);
    file.file_id = file_id;
    sources.push_back({database.name, std::move(file)});
  });
  return sources;
}

}  // namespace millrace
