#include "tasks/readers/mapping/stray_values.h"

#include <algorithm>

#include "tasks/readers/layout/naming.h"

namespace millrace {
namespace {

// The last word of a name says what the thing is, as in `FileHeader` and `GrpHdr`. A word that is
// missing here costs a quarantine, and one too many would cost rows.
bool describes_file(std::string_view name, bool repeats) {
  constexpr std::string_view kSingleParts =
      " header head hdr meta metadata trailer footer summary summry total totals control"
      " pagination pgntn account acct sender receiver period id nb date dt time tm timestamp"
      " version ";
  // A statement has an opening and a closing one. Anything else that repeats is a list of records.
  constexpr std::string_view kBalances = " balance balances bal ";
  const std::string words = snake_case(name);
  const std::string last = " " + words.substr(words.rfind('_') + 1) + " ";
  return kBalances.find(last) != std::string_view::npos ||
         (!repeats && kSingleParts.find(last) != std::string_view::npos);
}

}  // namespace

void StrayValues::begin_document() {
  open_.clear();
  last_sibling_.clear();
  first_.clear();
}

void StrayValues::start(std::string_view name, bool has_attributes) {
  open_.push_back({.name = name,
                   .is_expected = !open_.empty() && open_.back().is_expected,
                   .repeats = name == last_sibling_,
                   .has_attributes = has_attributes});
  last_sibling_.clear();
}

void StrayValues::know() {
  if (open_.size() > 1) open_.back().is_expected = true;
}

void StrayValues::text() {
  open_.back().has_text = true;
}

void StrayValues::end() {
  if (first_.empty() && has_stray_value()) first_ = open_[1].name;
  last_sibling_ = open_.back().name;
  open_.pop_back();
}

bool StrayValues::has_stray_value() const {
  const Open& element = open_.back();
  if (open_.size() < 2 || element.is_expected || (!element.has_text && !element.has_attributes))
    return false;
  if (open_.size() == 2 && !element.has_attributes && !element.repeats) return false;
  return std::none_of(open_.begin() + 1, allows_wrappers_ ? open_.end() : open_.begin() + 2,
                      [](const Open& part) { return describes_file(part.name, part.repeats); });
}

}  // namespace millrace
