#include "orchestrator/deliveries/ledger_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "orchestrator/deliveries/archive_search.h"
#include "orchestrator/deliveries/first_manifest.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using BlockKind = ManifestBlock::Kind;

bool is_in_ledger(const ManifestLine& line, Ledger& ledger) {
  const std::optional<Load> load = ledger.find(line.file_id);
  return load && load->provenance.delivery == line.provenance.delivery &&
         load->provenance.revision >= line.provenance.revision;
}

void refuse_lacking_database(const Feed& feed, const DeliveryRecord& record) {
  const auto first = std::ranges::find_if(record.deliveries, &PastDelivery::is_lacking);
  if (first == record.deliveries.end()) return;
  const std::size_t database = std::ranges::find_if(first->loads, &PastLoad::is_lacking)->database;
  feed.log().spare(first->name);
  throw Error(fmt::format(
      "database {} is older than the archive, as if restored from a backup: it differs in {}, the "
      "first being {}. `millrace rebuild` loads what it lacks, and with --accept-gap takes it as "
      "it is",
      shown_path(feed.databases()[database].setting.name),
      counted(std::ranges::count_if(record.deliveries, &PastDelivery::is_lacking), "file"),
      in_quotes(first->name)));
}

// A folder that was moved to another disk goes on as the one that it was.
void adopt_moved_folder(const Feed& feed, const DeliveryRecord& record) {
  for (std::size_t index = 0; index < record.databases.size(); ++index) {
    const std::int64_t source = record.databases[index].moved_source;
    if (source == 0) continue;
    feed.change(feed.databases()[index].setting, [&](Sink& sink) {
      const auto is_gone = [&](const std::string& path) { return feed.is_gone(path); };
      if (sink.ledger().is_source_gone(source, is_gone))
        sink.ledger().source_id(feed.staging().source(), source);
    });
  }
}

bool has_loaded_before(const Feed& feed) {
  bool knows_folder = false;
  for (const FeedDatabase& database : feed.databases()) {
    try {
      feed.read(database.setting, [&](Sink& sink) {
        knows_folder |= sink.ledger().find_source(feed.staging().source()) != 0;
      });
    } catch (const Error&) {
      continue;  // Its session reports that in its turn, and those before it can still load.
    }
  }
  return knows_folder;
}

// A pass that fails writes its block again, but a mend whose last sync has failed finds nothing
// left to do. Syncing again would not help, since the system may have dropped what it could not
// write.
void secure_mend(const Feed& feed, const ManifestBlock& ended) {
  for (const ManifestLine& line : ended.lines) {
    const std::string place = feed.place_of(line.place);
    if (line.fate != ManifestLine::Fate::processed || is_url(place) ||
        !feed.staging().size_at(place))
      continue;
    feed.home().disk().sync_folder(parent_of(place));
    const std::string source = parent_of(feed.settings().quarantine.path + "/" + line.name);
    if (!is_url(source) && feed.staging().has_folder(source))
      feed.home().disk().sync_folder(source);
  }
  feed.staging().manifest().append_together(std::array{ended, feed.new_block(BlockKind::ended)});
}

}  // namespace

// Goes back through the manifest to the latest pass that loaded something into this database.
bool LedgerWatch::has_latest_changes(const DatabaseSetting& database) {
  std::optional<ManifestLine>& latest = latest_[database.name];
  bool has_them = true;
  feed_.read(database, [&](Sink& sink) {
    Ledger& ledger = sink.ledger();
    bool has_ended = false;
    bool has_blocks = false;
    const std::string& id = ledger.header().id;
    feed_.staging().manifest().read_backwards([&](ManifestBlock& block) {
      // The blocks that were passed over may have been those of a database that carries on from it.
      has_them = std::ranges::none_of(block.successions, [&](const auto& succession) {
        return succession.first == id || succession.second == id;
      });
      if (!has_them || !feed_.is_its_folder(block)) return has_them;
      const bool is_own = block.workflow == feed_.workflow().name();
      has_blocks |= is_own;
      has_ended |= is_own && block.kind == BlockKind::ended;
      has_them = has_ended || block.kind != BlockKind::begun;
      std::vector<const ManifestLine*> lines;
      for (const ManifestLine& line : block.lines) {
        if (line.database == id && line.fate != ManifestLine::Fate::quarantined &&
            feed_.is_its_file(block.workflow, line.name))
          lines.push_back(&line);
      }
      if (!has_them || lines.empty()) return has_them;
      const ManifestLine* last = std::ranges::max(lines, {}, recency_of);
      has_blocks = true;
      has_them = is_in_ledger(*last, ledger) && ledger.find_source(feed_.staging().source()) != 0;
      if (!has_them || block.kind != BlockKind::pass || last->fate == ManifestLine::Fate::duplicate)
        return has_them;
      latest = *last;
      // Format 1 left no trace of when a load was taken out, so its latest load says too little.
      has_them = ledger.overwrites().covers(last->file_id);
      return false;
    });
    has_them &= has_blocks;
  });
  return has_them;
}

void LedgerWatch::check(bool is_trial) {
  const StagingSettings& settings = feed_.settings();
  if (!feed_.staging().has_folder(settings.archive.path) &&
      !feed_.staging().has_folder(settings.quarantine.path)) {
    // The archive may have been another folder, and the new manifest must know what went there.
    if (!has_loaded_before(feed_)) return;
  }
  bool is_sure = false;
  std::optional<ManifestBlock> newest;
  feed_.staging().manifest().read_backwards([&](ManifestBlock& block) {
    is_sure = feed_.is_its_folder(block);
    if (is_sure) newest = std::move(block);
    return !is_sure;
  });
  if (newest && newest->kind == BlockKind::ended && !newest->lines.empty())
    secure_mend(feed_, *newest);
  for (const FeedDatabase& database : feed_.databases())
    is_sure &= has_latest_changes(database.setting);
  if (is_sure) return;
  DeliveryRecord record = read_record(feed_);
  refuse_lacking_database(feed_, record);
  adopt_moved_folder(feed_, record);
  if (!is_trial) update_manifest(feed_, record);
}

std::string LedgerWatch::confirm(const DatabaseSetting& database, const ManifestLine& latest) {
  std::optional<ManifestLine>& before = latest_[database.name];
  std::string id;
  feed_.read(database, [&](Sink& sink) {
    Ledger& ledger = sink.ledger();
    const bool is_refusal = latest.fate == ManifestLine::Fate::quarantined;
    if ((!before || is_in_ledger(*before, ledger)) && (is_refusal || is_in_ledger(latest, ledger)))
      id = ledger.header().id;
    if (!is_refusal && (!before || before->file_id < latest.file_id)) before = latest;
  });
  if (!id.empty()) return id;
  throw Error(
      fmt::format("database {} has lost loads during the run, as if restored from a backup; "
                  "`millrace rebuild` loads what it lacks from the archive",
                  shown_path(database.name)));
}

std::vector<ManifestLine> unlisted_lines(const Feed& feed, const DeliveryRecord& record) {
  std::vector<ManifestLine> lines;
  for (const PastDelivery& delivery : record.deliveries) {
    for (const PastLoad& load : delivery.loads) {
      if (load.is_unlisted()) lines.push_back(line_of(feed, record, delivery, load));
    }
  }
  return lines;
}

void update_manifest(const Feed& feed, DeliveryRecord& record) {
  std::vector<PastDelivery*> unlisted;
  for (PastDelivery& delivery : record.deliveries) {
    if (std::ranges::any_of(delivery.loads, &PastLoad::is_unlisted)) unlisted.push_back(&delivery);
  }
  // A run that was killed inside its commit can leave loads that are visible but not durable.
  for (std::size_t index = 0; !unlisted.empty() && index < record.databases.size(); ++index) {
    if (record.databases[index].has_loads)
      feed.change(feed.databases()[index].setting, [](Sink& /*sink*/) {});
  }
  ManifestBlock ended = feed.new_block(BlockKind::ended);
  if (!record.has_manifest) {
    std::vector<ManifestBlock> blocks = first_manifest(feed, record);
    blocks.push_back(std::move(ended));
    return feed.staging().manifest().append_together(blocks);
  }
  locate(feed, record, unlisted);
  ended.lines = unlisted_lines(feed, record);
  if (record.is_mending || !ended.lines.empty()) feed.staging().manifest().append(ended);
}

}  // namespace millrace
