// History's answers about files. With a million on record, each must still use an index.
#include <fmt/core.h>

#include "orchestrator/state/history.h"
#include "orchestrator/state/name_search.h"
#include "tasks/databases/sqlite_database.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr const char* kContainsText = "instr(folded(name), ?3) > 0";

// The last term finds an archive by the `_file` of one of its members.
constexpr const char* kAnswersToName =
    "(lower(name) GLOB lower(?3) OR lower(name) GLOB '*/' || lower(?3) OR "
    "instr(lower(?3), lower(name) || '/') = 1)";

// The condition may use `name` as ?3, and `first` as ?9.
std::vector<FileRecord> select_files(sqlite::Database& state, const History::Filter& filter,
                                     std::string condition, const std::optional<std::string>& name,
                                     std::int64_t first = 0) {
  const bool by_runs = filter.workflow && !filter.fate && !filter.around && !name;
  if (filter.workflow) condition += " AND workflow = ?1";
  if (filter.run) condition += " AND run_id = ?2";
  if (filter.folder) condition += " AND folder = ?4";
  if (filter.fate)
    condition +=
        *filter.fate == "loaded" ? " AND fate = ?5" : " AND fate = ?5 AND fate <> 'loaded'";
  if (filter.around) condition += " AND recorded_at BETWEEN ?6 AND ?7";
  if (filter.before) condition += " AND f.id < ?8";
  const auto day_from_around = [&](int days) {
    return utc_timestamp(filter.around.value_or(Time()) + std::chrono::days(days));
  };
  std::vector<FileRecord> files;
  for (auto& row = state.query(
           fmt::format(
               "SELECT name, fate, size, hash, file_id, row_counts, location, f.error, run_id, "
               "workflow, recorded_at, excerpt, f.id, folder FROM {} ON r.id = run_id WHERE {} "
               "ORDER BY {} f.id DESC LIMIT ?10",
               by_runs ? "runs r CROSS JOIN files f" : "files f CROSS JOIN runs r", condition,
               by_runs ? "r.id DESC," : ""),
           filter.workflow, filter.run, name, filter.folder, filter.fate, day_from_around(-2),
           day_from_around(2), filter.before, first, filter.limit);
       row.next();) {
    files.push_back({.name = row.text(0),
                     .fate = row.text(1),
                     .size = static_cast<std::uint64_t>(row.integer(2)),
                     .hash = row.text(3),
                     .file_id = row.integer(4),
                     .rows = RowCounts::from_json(row.text(5)),
                     .location = row.text(6),
                     .error = row.text(7),
                     .excerpt = row.text(11),
                     .run_id = row.integer(8),
                     .workflow = row.text(9),
                     .recorded_at = row.text(10),
                     .folder = row.text(13),
                     .number = row.integer(12)});
  }
  return files;
}

// As select_files(), for a condition that only names with one of `parts` can meet.
std::vector<FileRecord> scan_names(sqlite::Database& state, History::Filter filter,
                                   const std::string& condition, const std::string& name,
                                   const std::vector<std::string>& parts) {
  // These have indexes that leave few names to look at.
  if (filter.run || (filter.fate && *filter.fate != "loaded"))
    return select_files(state, filter, condition, name);
  std::vector<FileRecord> files;
  visit_likely_records(
      state, parts, filter.before.value_or(INT64_MAX), [&](std::int64_t first, std::int64_t end) {
        filter.before = end;
        for (FileRecord& file :
             select_files(state, filter, condition + " AND f.id >= ?9", name, first)) {
          files.push_back(std::move(file));
          --filter.limit;
        }
        return filter.limit > 0;
      });
  return files;
}

// A name that meets kAnswersToName has the pattern's longest plain part, or else it is an archive's
// and ends before one of the pattern's slashes.
std::vector<std::string> parts_of_answers(std::string_view pattern) {
  const std::string text = folded_name(pattern);
  std::vector<std::string> parts{""};
  for (const std::string_view starless :
       split(std::string_view(text).substr(0, text.find('[')), '*')) {
    for (const std::string_view plain : split(starless, '?')) {
      if (plain.size() > parts[0].size()) parts[0] = plain;
    }
  }
  for (std::size_t slash = 0; (slash = text.find('/', slash + 1)) != std::string::npos;)
    parts.push_back("\n" + text.substr(0, slash) + "\n");
  return parts;
}

}  // namespace

std::vector<FileRecord> History::files(const Filter& filter) {
  if (filter.search) return search_files(filter);
  if (!filter.name) return select_files(*state_, filter, "1", std::nullopt);
  if (auto exact = select_files(*state_, filter, "name = ?3", filter.name);
      filter.is_exact || !exact.empty())
    return exact;
  const std::string pattern(trim(*filter.name));
  return scan_names(*state_, filter, kAnswersToName, pattern, parts_of_answers(pattern));
}

std::optional<FileRecord> History::quarantined_at(const std::string& location) {
  const std::vector<FileRecord> files = select_files(
      *state_, {.limit = 1},
      "f.id = (SELECT max(id) FROM files WHERE fate = 'quarantined' AND location = ?3)", location);
  return files.empty() ? std::nullopt : std::optional(files[0]);
}

std::vector<History::UnfinishedPass> History::unfinished_passes(const Filter& filter) {
  std::vector<UnfinishedPass> passes;
  for (auto& row = state_->query(
           "SELECT o.token, o.names, r.id, r.workflow, p.started_at, r.folder, (SELECT "
           "coalesce(max(id), 0) + 1 FROM files) FROM open_passes o CROSS JOIN passes p CROSS JOIN "
           "runs r ON r.id = p.run_id WHERE p.token = o.token AND p.ended_at IS NULL AND "
           "r.workflow "
           "= coalesce(?1, r.workflow) AND r.folder = coalesce(?2, r.folder) AND r.id = "
           "coalesce(?3, (SELECT max(run_id) FROM passes WHERE token = o.token AND ended_at IS "
           "NULL)) ORDER BY r.id DESC",
           filter.workflow, filter.folder, filter.run);
       row.next();) {
    UnfinishedPass& pass = passes.emplace_back(UnfinishedPass{.token = row.text(0),
                                                              .model = {.run_id = row.integer(2),
                                                                        .workflow = row.text(3),
                                                                        .recorded_at = row.text(4),
                                                                        .folder = row.text(5),
                                                                        .number = row.integer(6)}});
    const std::string names = row.text(1);
    for (const std::string_view name : split(names, '\0')) pass.names.push_back(as_utf8(name));
  }
  if (!filter.search && !filter.name) return passes;
  // SQLite judges these names too, so that they match exactly as those on record do.
  const std::string question =
      fmt::format("SELECT 1 FROM (SELECT ?1 AS name) WHERE {}",
                  filter.search ? kContainsText : fmt::format("name = ?3 OR {}", kAnswersToName));
  const std::string wanted =
      filter.search ? folded_name(*filter.search) : std::string(trim(*filter.name));
  for (UnfinishedPass& pass : passes) {
    std::erase_if(pass.names, [&](const std::string& name) {
      return !state_->integer(question, name, nullptr, wanted);
    });
  }
  return passes;
}

std::vector<FileRecord> History::search_files(const Filter& filter) {
  const std::string text = folded_name(*filter.search);
  return scan_names(*state_, filter, kContainsText, text, {text});
}

}  // namespace millrace
