#include "tasks/readers/automatic_growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tasks/readers/keyed/key_folding.h"
#include "tasks/readers/keyed/keyed_survey.h"
#include "tasks/readers/layout/namespaces.h"
#include "tasks/readers/pinned/pinning.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

// Release 0.1.0 gave every key a column, and its tables keep them. They lack this note.
std::string folding_note(const PathEntry& root) {
  return "folds keys " + root.path;
}

class Fitting {
 public:
  Fitting(Content& content, const ParserSettings& parser, const LayoutSettings& settings,
          Catalogue& catalogue)
      : content_(content), parser_(parser), settings_(settings), catalogue_(catalogue) {}

  Growth run() {
    if (settings_.file) growth_ = pin_layout(*settings_.file, parser_.schema.get(), catalogue_);
    for (;;) {
      const std::vector<PathEntry> entries = catalogue_.paths();
      const Layout known(entries, parser_.schema.get());
      KeyedSurvey survey(
          known,
          [&](const auto& restart) { DocumentParser(parser_).parse(content_, restart, nullptr); },
          [&](const KeyedObject& object) { return may_be_keyed(object, known); });
      if (survey.to_fold) {
        fold(*survey.to_fold, known);
        continue;
      }
      if (settings_.file) refuse_unpinned_repeats(*settings_.file, survey.layout);
      add_growth(growth_, grow_layout(survey.layout, entries, settings_.drift, tag(), catalogue_));
      note_new_roots(survey.layout, known.size(), catalogue_);
      return std::move(growth_);
    }
  }

 private:
  std::string tag() const { return content_.delivery().tag(); }

  bool may_be_keyed(const KeyedObject& object, const Layout& known) {
    const int node = object.find_in(known);
    if (node == kNoNode) return true;
    if (unfoldable_.contains(object.path())) return false;
    if (settings_.file) {
      const std::vector<int> pinned = pinned_nodes(*settings_.file, known);
      const auto found = std::ranges::find(pinned, node);
      if (found != pinned.end() && settings_.file->paths[found - pinned.begin()].has_fields)
        return false;
    }
    return data_keys(known, node, object.verdict).empty() ||
           !catalogue_.edits().note(folding_note(object.steps[0])).empty();
  }

  void fold(const KeyedObject& object, const Layout& known) {
    const int node = object.find_in(known);
    if (settings_.drift != Drift::evolve) {
      throw BadData(
          fmt::format("the keys of {} are data, so its values would move to a new table, and drift "
                      "is '{}'",
                      object.path(), names_of(settings_.drift)[static_cast<int>(settings_.drift)]),
          "If the change is wanted, load this file once with `drift: evolve` (--drift evolve).");
    }
    const std::optional<Growth> folded = fold_keys(
        known, node, data_keys(known, node, object.verdict), object.verdict, tag(), catalogue_);
    if (folded) {
      add_growth(growth_, *folded);
    } else {
      unfoldable_.insert(object.path());
    }
  }

  Content& content_;
  const ParserSettings& parser_;
  const LayoutSettings& settings_;
  Catalogue& catalogue_;
  Growth growth_;
  std::set<std::string> unfoldable_;  // objects, by path
};

}  // namespace

Growth grow_to_fit(Content& content, const ParserSettings& parser, const LayoutSettings& settings,
                   Catalogue& catalogue) {
  return Fitting(content, parser, settings, catalogue).run();
}

void note_new_roots(const Layout& grown, int known, Catalogue& catalogue) {
  for (const int root : grown[kNoNode].children) {
    const PathEntry& entry = grown[root].entry;
    if (root >= known && entry.space == kJsonSpace && entry.header_lines.empty())
      catalogue.edits().set_note(folding_note(entry), "yes");
  }
}

}  // namespace millrace
