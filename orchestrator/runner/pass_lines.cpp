#include "orchestrator/runner/pass_lines.h"

#include <algorithm>
#include <map>

#include "tasks/readers/input/content.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using Receipt = PassState::Receipt;

// Each session has its own copy of the setting.
struct ByName {
  bool operator()(const DatabaseSetting* a, const DatabaseSetting* b) const {
    return a->name < b->name;
  }
};
template <typename Item>
using ByDatabase = std::map<const DatabaseSetting*, std::vector<Item>, ByName>;

ManifestLine line_for(const Outcome& outcome, ManifestLine::Fate fate, const Receipt& receipt) {
  return {.fate = fate,
          .name = outcome.delivery->name(),
          .hash = outcome.hash,
          .size = outcome.delivery->size(),
          .session = receipt.session,
          .file_id = receipt.file_id,
          .provenance = receipt.provenance};
}

// Each with the database that it is about, or null.
std::vector<std::pair<ManifestLine, const DatabaseSetting*>> lines_of_file(
    const PassState::File& file, const std::string& token) {
  using LineFate = ManifestLine::Fate;
  const Outcome& outcome = file.outcome;
  const bool is_bad = outcome.fate == Fate::bad;
  std::vector<std::pair<ManifestLine, const DatabaseSetting*>> lines;
  for (const Receipt& receipt : file.receipts) {
    const LineFate fate = is_bad           ? LineFate::incomplete
                          : receipt.is_new ? LineFate::loaded
                                           : LineFate::duplicate;
    lines.emplace_back(line_for(outcome, fate, receipt), receipt.database.get());
    if (!receipt.hash.empty()) lines.back().first.hash = receipt.hash;
  }
  if (!lines.empty() && !is_bad) return lines;
  const LineFate fate = is_bad                            ? LineFate::quarantined
                        : outcome.fate == Fate::duplicate ? LineFate::duplicate
                                                          : LineFate::processed;
  ManifestLine line = line_for(outcome, fate, file.refusal);
  line.provenance.delivery = lines.empty()
                                 ? delivery_id(token, outcome.delivery->tag(), outcome.hash)
                                 : lines[0].first.provenance.delivery;
  lines.emplace_back(std::move(line),
                     file.refusal.file_id != 0 ? file.refusal.database.get() : nullptr);
  return lines;
}

}  // namespace

std::optional<std::vector<Receipt>> find_receipts(const Feed& feed, const Delivery& file,
                                                  const std::string& pass) {
  std::vector<Receipt> receipts;
  if (feed.databases().empty()) return receipts;
  Outcome read;
  std::vector<char> buffer;
  note_failure(read, [&] { read.hash = Content(file, buffer, feed.stop()).hash(file.size()); });
  for (const FeedDatabase& database : feed.databases()) {
    for (const TaskEntry* session : database.sessions) {
      std::optional<Load> load;
      feed.read(database.setting, [&](Sink& sink) {
        load = sink.ledger().latest_named(
            sink.ledger().find_source(file.source()), as_utf8(file.name()),
            [&](const Load& each) { return each.session == session->name; });
      });
      if (load && load->hash == read.hash) {
        receipts.push_back({load->session,
                            std::make_shared<const DatabaseSetting>(database.setting), load->id,
                            load->provenance, load->hash, load->pass == pass});
      } else if (!session->task->rules.when) {
        return std::nullopt;
      }
    }
  }
  return receipts.empty() ? std::nullopt : std::optional(receipts);
}

void settle_receipts(const Feed& feed, PassState& pass) {
  ByDatabase<Load> changes;
  for (PassState::File& file : pass.files()) {
    const bool is_bad = file.outcome.fate == Fate::bad;
    // Sessions that took the file in different passes have each made an id for it.
    const auto first = std::ranges::min_element(file.receipts, {}, &Receipt::is_new);
    for (Receipt& receipt : file.receipts) {
      if (!is_bad && receipt.provenance.delivery == first->provenance.delivery) continue;
      receipt.provenance.delivery = first->provenance.delivery;
      Load& load = changes[receipt.database.get()].emplace_back();
      load.id = receipt.file_id;
      load.status = is_bad ? Load::Status::incomplete : Load::Status::loaded;
      load.provenance = receipt.provenance;
    }
  }
  for (const auto& [database, loads] : changes) {
    feed.change(*database, [&loads = loads](Sink& sink) {
      for (const Load& load : loads) sink.ledger().revise(load);
    });
  }
}

std::vector<std::vector<ManifestLine>> lines_of_pass(const Feed& feed, LedgerWatch& watch,
                                                     PassState& pass) {
  std::vector<std::vector<ManifestLine>> lines(pass.files().size());
  ByDatabase<ManifestLine*> by_database;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!is_final(pass.files()[i].outcome.fate)) continue;
    auto own = lines_of_file(pass.files()[i], pass.token());
    lines[i].reserve(own.size());
    for (auto& [line, database] : own) {
      ManifestLine& kept = lines[i].emplace_back(std::move(line));
      if (database != nullptr) by_database[database].push_back(&kept);
    }
  }
  for (const auto& [database, own] : by_database) {
    const std::string id =
        watch.confirm(*database, **std::ranges::max_element(own, {}, recency_of));
    const std::string name = feed.name_of(*database);
    for (ManifestLine* line : own) {
      line->database = id;
      line->database_name = name;
    }
  }
  return lines;
}

}  // namespace millrace
