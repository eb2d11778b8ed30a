#include "tasks/readers/mapping/kind_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kKeepOut = "Keep such files out with `match`, or add a table for them.";

// A path with a predicate passes over some elements of its name on purpose.
bool takes_all_named(const Path& rows, const Name& name) {
  const NameTest& last = rows.steps.back().name;
  return last.local && last.matches(name) &&
         std::ranges::all_of(rows.steps,
                             [](const PathStep& step) { return step.predicates.empty(); });
}

// As /Document/Ntry and /Document//Ntry do. Many kinds of file may share such a root, unless the
// path also gives its namespace or a predicate.
bool names_only_root(const Path& rows) {
  const PathStep& root = rows.steps.front();
  if (rows.steps.size() < 2 || root.any_depth || !root.name.local || !root.predicates.empty() ||
      !root.name.space.value_or("").empty())
    return false;
  return std::all_of(rows.steps.begin() + 1, rows.steps.end() - 1,
                     [](const PathStep& step) { return !step.name.local; });
}

}  // namespace

KindCheck::KindCheck(const Mapping& mapping) : mapping_(mapping) {
  for (std::size_t table = 0; table < mapping.tables().size(); ++table) {
    const Path& rows = mapping.rows_of(table);
    if (!names_only_root(rows)) continue;
    if (!strays_) strays_.emplace();
    if (rows.steps.size() > 2 || rows.steps.back().any_depth) strays_->allow_wrappers();
  }
}

void KindCheck::begin_document(bool is_json) {
  is_json_ = is_json;
  has_rows_ = has_columns_ = has_values_ = is_recognised_ = root_has_children_ = false;
  tables_.assign(mapping_.tables().size(), {});
  if (strays_) strays_->begin_document();
  still_empty_.clear();
}

void KindCheck::start(const StartTag& tag, std::size_t depth, const Name& parent) {
  still_empty_.clear();
  const bool has_attributes = std::ranges::any_of(tag.attributes, [](const Attribute& attribute) {
    return attribute.name.space != kXsiNamespace && !is_blank(attribute.value);
  });
  has_values_ |= has_attributes;
  if (strays_) strays_->start(tag.name.local, has_attributes);
  if (depth == 1) {
    root_ = tag.name.local;
    return;
  }
  root_has_children_ = true;
  if (depth == 2) return;  // the root is no namesake: JSON's has a name that is made up
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    const Path& rows = mapping_.rows_of(table);
    tables_[table].has_namesake |=
        takes_all_named(rows, parent) || (has_attributes && takes_all_named(rows, tag.name));
  }
}

void KindCheck::match(const PathStep& step) {
  if (strays_ && (step.name.local || !step.predicates.empty())) strays_->know();
}

void KindCheck::arrive(const MatchNode& node) {
  is_recognised_ |= node.recognises;
  for (const std::size_t table : node.contains_rows_of) tables_[table].has_container = true;
  still_empty_.push_back(&node);
}

void KindCheck::text(std::string_view piece) {
  if (is_blank(piece)) return;
  has_values_ = true;
  if (strays_) strays_->text();
  still_empty_.clear();
}

void KindCheck::end() {
  if (strays_) strays_->end();
  for (const MatchNode* node : still_empty_) {
    for (const std::size_t table : node->leads_to_rows_of) tables_[table].has_container = true;
  }
  still_empty_.clear();
}

void KindCheck::end_document() const {
  // A table for the root gives any document a row, but only one of the feed fills a column.
  if (is_settled()) return;
  // With nothing to go by but the rows, an empty document is the only one that may have none.
  if ((is_json_ || mapping_.takes_any_root()) && !root_has_children_) return;
  if (!is_recognised_) refuse_root();
  if (!has_values_) return;

  // Where one table's rows lie directly in the root, its container proves little. Another table's
  // rows in a place of their own then show the difference.
  const bool has_misplaced_rows = std::ranges::any_of(tables_, [](const TableEvidence& table) {
    return table.has_namesake && !table.has_container;
  });
  if (has_misplaced_rows) refuse_content();
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (proves_kind(table)) return;
  }
  refuse_content();
}

bool KindCheck::proves_kind(std::size_t table) const {
  if (!tables_[table].has_container) return false;
  if (!strays_ || !names_only_root(mapping_.rows_of(table))) return true;
  return strays_->first().empty() && (has_rows_ || !tables_[table].has_namesake);
}

void KindCheck::refuse_content() const {
  std::vector<std::string> paths;
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (!tables_[table].has_container) paths.push_back(mapping_.row_paths()[table]);
  }
  const std::string all_paths = join(mapping_.row_paths(), " or ");
  std::string cause;
  if (has_rows_) {
    cause = "it has values, but none that a column's path leads to";
  } else if (!paths.empty()) {
    cause =
        fmt::format("it has values, but not the element that {} would lie in", join(paths, " or "));
  } else if (strays_ && !strays_->first().empty()) {
    cause =
        fmt::format("it has nothing at {}, and has values in <{}>, which the mapping does not know",
                    all_paths, strays_->first());
  } else {
    cause = fmt::format("it has nothing at {}, and has elements of that name elsewhere", all_paths);
  }
  throw BadData(
      "wrong kind of file: " + cause,
      fmt::format("{} If this is a file of the feed with no rows, add a table for an element "
                  "that it has.",
                  kKeepOut),
      {1, 1});
}

void KindCheck::refuse_root() const {
  const std::string paths = join(mapping_.row_paths(), ", ");
  std::string remedy(kKeepOut);
  if (mapping_.takes_any_root())
    remedy += " If this is a file of the feed with no rows, start `rows` with the root's name.";
  throw BadData(
      is_json_ ? fmt::format("wrong kind of file: it has nothing at {}", paths)
               : fmt::format("wrong kind of file: its root is <{}>, and nothing in it matches {}",
                             root_, paths),
      remedy, {1, 1});
}

}  // namespace millrace
