// Surveys a delivery, and finds the objects in it whose keys are data.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/keyed/key_evidence.h"
#include "tasks/readers/layout/survey.h"

namespace millrace {

// An object that has turned out to be keyed by data. It names no node, so it outlasts a layout.
struct KeyedObject {
  // Its node in `layout`, or kNoNode.
  int find_in(const Layout& layout) const;
  const std::string& path() const { return steps.back().path; }

  std::vector<PathEntry> steps;  // from the root down to it
  KeyVerdict verdict;
};

// Sends a delivery's events to what `restart` returns, as DocumentParser::parse() does.
using ParseInto = std::function<void(const std::function<DocumentEvents&()>& restart)>;

struct KeyedSurvey {
  // Surveys on top of `known`, once more whenever an object proves to be keyed: its keys then no
  // longer count as paths, and the objects below them are seen together. `may_be_keyed` is asked
  // about each such object.
  //
  // Throws as a Survey does.
  KeyedSurvey(const Layout& known, const ParseInto& parse,
              const std::function<bool(const KeyedObject&)>& may_be_keyed);

  Layout layout;
  // If set, `layout` is of no use: `known` has nodes for some keys of this object. Fold them, or
  // rule the object out, and survey again.
  std::optional<KeyedObject> to_fold;
};

struct SurveyedAdditions {
  std::set<int> nodes;  // those that are new, or have a new predecessor or header line
  // Set if the layout's headers have had a say in how the delivery was read. It is a hash of the
  // values that were then met, and of their nodes.
  std::optional<std::size_t> reading;
};

// Surveys a delivery into `layout` itself, which spares the copies of it. Throws LayoutOutgrown if
// a known node changes in any other way, or an object may be keyed. After any exception, `layout`
// is of no use.
SurveyedAdditions survey_additions(Layout& layout, const ParseInto& parse);

// The children of `object` that `verdict` makes rows of.
std::vector<int> data_keys(const Layout& layout, int object, const KeyVerdict& verdict);

}  // namespace millrace
