#include "orchestrator/deliveries/first_manifest.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "orchestrator/deliveries/archive_search.h"
#include "orchestrator/state/history.h"
#include "orchestrator/workflow/shaping_values.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// Sessions that took one arrival in different passes have made different ids for it. The nth load
// of some bytes under a name is the same delivery in each session.
void join_deliveries(const Feed& feed, DeliveryRecord& record) {
  std::map<std::pair<std::string, std::string>, std::vector<PastDelivery*>> twins;
  std::map<std::size_t, std::vector<Load>> changed;
  for (PastDelivery& delivery : record.deliveries) {
    const auto is_in_other_sessions = [&](const PastDelivery* other) {
      return std::ranges::none_of(delivery.loads, [&](const PastLoad& load) {
        return std::ranges::count(other->loads, load.session, &PastLoad::session) > 0;
      });
    };
    const auto is_present = [&](const PastLoad& load) {
      return std::ranges::count(feed.databases()[load.database].sessions, load.session,
                                &TaskEntry::name) > 0;
    };
    if (delivery.loads.empty() || !std::ranges::all_of(delivery.loads, is_present)) continue;
    std::vector<PastDelivery*>& earlier = twins[{delivery.name, delivery.hash}];
    const auto first = std::ranges::find_if(earlier, is_in_other_sessions);
    if (first == earlier.end()) {
      earlier.push_back(&delivery);
      continue;
    }
    for (PastLoad& load : std::exchange(delivery.loads, {})) {
      if (!load.stored) continue;
      load.stored->provenance.delivery = (*first)->id;
      changed[load.database].push_back(*load.stored);
      (*first)->loads.push_back(std::move(load));
    }
  }
  for (const auto& [database, loads] : changed) {
    feed.change(feed.databases()[database].setting, [&loads = loads](Sink& sink) {
      for (const Load& load : loads) sink.ledger().revise(load);
    });
  }
}

class FirstManifest {
 public:
  FirstManifest(const Feed& feed, DeliveryRecord& record) : feed_(feed), record_(record) {
    History history(feed.home());
    const History::Filter all{.workflow = feed.workflow().name(),
                              .folder = feed.workflow().folder(),
                              .limit = 1'000'000'000};
    for (RunRecord& run : history.runs(all)) runs_[run.id] = std::move(run);
    files_ = history.files(all);
    // Newest first, so that the first load of a file has the last word.
    for (FileRecord& file : files_) {
      file.location = feed.log().secrets().reveal(file.location);
      if (file.fate == "loaded") by_load_[{file.name, file.hash, file.file_id}] = &file;
      if (file.fate == "quarantined" || file.fate == "processed")
        by_place_.emplace(file.location, &file);
    }
  }

  std::vector<ManifestBlock> run() {
    std::vector<PastDelivery*> loaded;
    for (PastDelivery& delivery : record_.deliveries) {
      if (!delivery.loads.empty()) loaded.push_back(&delivery);
    }
    // The archive may have been another folder.
    std::vector<std::string> hints;
    for (const auto& [load, file] : by_load_) {
      const bool is_elsewhere = !is_within(file->location, feed_.settings().archive.path);
      if (is_elsewhere && file->location.starts_with('/')) hints.push_back(file->location);
    }
    locate(feed_, record_, loaded, hints);
    std::set<std::string> taken;
    for (const PastDelivery* delivery : loaded) taken.insert(delivery->place);

    add_unloaded_files(feed_.settings().quarantine.path, ManifestLine::Fate::quarantined, taken);
    if (std::ranges::none_of(feed_.workflow().tasks, &TaskEntry::loads_pass))
      add_unloaded_files(feed_.settings().archive.path, ManifestLine::Fate::processed, taken);
    for (const PastDelivery* delivery : loaded) add_loads(*delivery);
    return std::move(blocks_);
  }

 private:
  void add_loads(const PastDelivery& delivery) {
    const FileRecord* past = nullptr;
    for (const PastLoad& load : delivery.loads) {
      const auto found = by_load_.find({delivery.name, delivery.hash, load.file_id()});
      if (found != by_load_.end()) past = found->second;
    }
    // The ledger spells a name that is not UTF-8 otherwise.
    const std::string stored = unnumbered_name(std::string(file_name_of(delivery.place)));
    for (const PastLoad& load : delivery.loads) {
      ManifestLine line = line_of(feed_, record_, delivery, load);
      if (as_utf8(stored) == line.name) line.name = stored;
      add(std::move(line), past, day_of(feed_, delivery.place),
          load.stored ? load.stored->pass : "");
    }
  }

  void add_unloaded_files(const std::string& folder, ManifestLine::Fate fate,
                          const std::set<std::string>& taken) {
    for (const std::string& place : feed_.staging().files_in(folder)) {
      const std::string spelled = feed_.spelled(place);
      if (taken.contains(place) || record_.listed_places.contains(spelled)) continue;
      const auto found = by_place_.find(place);
      const FileRecord* past = found != by_place_.end() ? found->second : nullptr;
      const std::string day = day_of(feed_, place);
      const std::string stored = name_below(place, folder).substr(day.empty() ? 0 : day.size() + 1);
      const bool is_numbered =
          past != nullptr ? past->name != as_utf8(stored) : was_numbered(place);
      ManifestLine line{.fate = fate,
                        .name = is_numbered ? unnumbered_name(stored) : stored,
                        .place = spelled,
                        .hash = past != nullptr ? past->hash : "",
                        .size = feed_.staging().size_at(place).value_or(0)};
      if (!feed_.settings().matches(line.name)) continue;
      line.provenance.delivery = delivery_id(spelled, line.name, "");
      if (fate == ManifestLine::Fate::quarantined) add_kept_place(line);
      add(std::move(line), past, day, "");
    }
  }

  // A note names the file as it came.
  bool was_numbered(const std::string& place) const {
    const std::string note = place + std::string(kNoteSuffix);
    if (unnumbered_name(place) == place) return false;
    if (!feed_.staging().size_at(note)) return true;
    const auto file = feed_.staging().recall("note", note, {}, false);
    std::string text(std::min<std::uint64_t>(file->size(), 4096), '\0');
    file->open()->read_at(0, text);
    return text.find(printable(file_name_of(place)) + "\n") == std::string::npos;
  }

  void add_kept_place(ManifestLine& line) const {
    for (const FeedDatabase& database : feed_.databases()) {
      feed_.read(database.setting, [&](Sink& sink) {
        Ledger& ledger = sink.ledger();
        const auto kept =
            ledger.kept_place(ledger.find_source(feed_.staging().source()), line.name, line.hash);
        if (!kept || line.file_id != 0) return;
        std::tie(line.file_id, line.session) = *kept;
        line.database = ledger.header().id;
        line.database_name = database.name;
      });
    }
  }

  // The history only says whether a run was given any values.
  const std::string& parameters_of(const RunRecord& run, const std::string& session) {
    static const std::string kForgotten(kForgottenParameters);
    const Workflow& workflow = feed_.workflow();
    if (run.had_overrides || run.parameter_hash != workflow.parameter_hash) return kForgotten;
    const auto [known, is_new] = usual_values_.emplace(session, "");
    const auto entry = std::ranges::find(workflow.tasks, session, &TaskEntry::name);
    if (is_new && entry != workflow.tasks.end()) {
      Definitions usual = workflow.definitions;
      usual.overrides.clear();
      known->second = shaping_values(workflow, *entry, Scope(usual, *entry, nullptr, nullptr));
    }
    return known->second;
  }

  // Files that were loaded together stay in one block.
  void add(ManifestLine line, const FileRecord* past, std::string day, const std::string& pass) {
    ManifestBlock block = feed_.new_block(ManifestBlock::Kind::pass);
    block.day = std::move(day);
    block.series = pass;
    if (past != nullptr) {
      const RunRecord& run = runs_[past->run_id];
      block.run = run.id;
      block.series = block.run_started_at = run.started_at;
      if (block.day.empty()) block.day = local_date(parse_utc_timestamp(past->recorded_at));
      if (line.provenance.parameters.empty())
        line.provenance.parameters = parameters_of(run, line.session);
    }
    // Nothing tells a load's values without the history, which never had the options of `load`.
    if ((past == nullptr || feed_.workflow().path.empty()) && line.provenance.parameters.empty())
      line.provenance.parameters = kForgottenParameters;
    const auto key = [](const ManifestBlock& each) {
      return std::tie(each.run, each.series, each.day);
    };
    if (blocks_.empty() || key(blocks_.back()) != key(block)) blocks_.push_back(std::move(block));
    blocks_.back().lines.push_back(std::move(line));
  }

  const Feed& feed_;
  DeliveryRecord& record_;
  std::map<std::int64_t, RunRecord> runs_;
  std::vector<FileRecord> files_;
  std::map<std::tuple<std::string, std::string, std::int64_t>, const FileRecord*> by_load_;
  std::map<std::string, const FileRecord*> by_place_;
  std::map<std::string, std::string> usual_values_;  // by session
  std::vector<ManifestBlock> blocks_;
};

}  // namespace

std::vector<ManifestBlock> first_manifest(const Feed& feed, DeliveryRecord& record) {
  join_deliveries(feed, record);
  return FirstManifest(feed, record).run();
}

}  // namespace millrace
