#include "tasks/readers/csv/twin_columns.h"

#include <algorithm>
#include <map>
#include <span>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/layout/header_match.h"
#include "tasks/readers/layout/survey.h"
#include "tasks/system/percent.h"
#include "tasks/system/text.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

// The note has a line of text for each header line: the step's name and then the headers, each
// percent-encoded, with blanks between. The 1 is the version of that format.
constexpr const char* kTwinsNote = "twins 1";

using Places = std::vector<std::size_t>;

// By the name that they share.
std::map<std::string, Places> twins_in(const HeaderLine& line) {
  std::map<std::string, Places> twins;
  for (std::size_t place = 0; place < line.size(); ++place)
    twins[column_name(line[place])].push_back(place);
  std::erase_if(twins,
                [](const auto& each) { return each.first.empty() || each.second.size() < 2; });
  return twins;
}

// The first of the lines that has just so many twins of that name, or null.
const HeaderLine* line_with(const std::vector<HeaderLine>& lines, const std::string& name,
                            std::size_t count) {
  const auto found = std::ranges::find_if(
      lines, [&](const HeaderLine& line) { return twins_in(line)[name].size() == count; });
  return found != lines.end() ? &*found : nullptr;
}

// True if `other` has as many of each of the line's twins, and most of its names.
bool is_like(const HeaderLine& line, const HeaderLine& other) {
  const std::vector<std::string> theirs = column_names(other);
  const auto shared = std::ranges::count_if(column_names(line), [&](const std::string& name) {
    return std::ranges::count(theirs, name) > 0;
  });
  return 2 * shared > std::ssize(line) &&
         std::ranges::all_of(twins_in(line), [&](const auto& twins) {
           return twins_in(other)[twins.first].size() == twins.second.size();
         });
}

// For each header of `line`, its place in `earlier`, or the size of that if it is new.
Places places_in(const HeaderLine& earlier, const HeaderLine& line, Position at) try {
  Layout layout({}, nullptr);
  Survey(layout).name_table({.headers = earlier, .root = "t", .root_is_fixed = true});
  const HeaderMatch match =
      match_headers(layout, {.headers = line, .at = at, .root = "t", .root_is_fixed = true});
  const std::vector<int>& columns = layout[match.root].children;
  Places places;
  for (const int column : match.columns)
    places.push_back(
        static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin()));
  return places;
} catch (const BadData&) {
  throw BadData(
      "headers come more than once, and nothing tells which is which of an earlier file's",
      "Give those headers names of their own.", at);
}

}  // namespace

bool has_twins(const HeaderLine& line) {
  return !twins_in(line).empty();
}

std::vector<HeaderLine> remembered_lines(const std::vector<HeaderLine>& seen,
                                         const std::string& step, Catalogue& catalogue) {
  if (seen.empty()) return {};
  const std::string stored = catalogue.edits().note(kTwinsNote);
  std::vector<HeaderLine> own;
  std::vector<HeaderLine> others;
  for (const std::string_view text : split(stored, '\n')) {
    if (text.empty()) continue;
    const std::vector<std::string_view> fields = split(text, ' ');
    HeaderLine& line = (percent_decoded(fields[0]) == step ? own : others).emplace_back();
    for (const std::string_view header : std::span(fields).subspan(1))
      line.push_back(percent_decoded(header));
  }
  std::string note = stored;
  for (const HeaderLine& line : seen) {
    const auto is_known = [&](const auto& twins) {
      return line_with(own, twins.first, twins.second.size()) != nullptr;
    };
    if (std::ranges::all_of(twins_in(line), is_known)) continue;
    // The step may have had another name before.
    const auto inherited =
        std::ranges::find_if(others, [&](const HeaderLine& other) { return is_like(line, other); });
    note += percent_encoded(step);
    for (const std::string& header :
         own.emplace_back(inherited != others.end() ? *inherited : line))
      note += " " + percent_encoded(header);
    note += '\n';
  }
  if (note != stored) catalogue.edits().set_note(kTwinsNote, note);
  return own;
}

void number_twins_as_before(const std::vector<HeaderLine>& remembered, const HeaderLine& line,
                            Position at, std::vector<std::string>& names) {
  if (remembered.empty()) return;
  for (const auto& [name, places] : twins_in(line)) {
    const HeaderLine* earlier = line_with(remembered, name, places.size());
    const auto has_no_name = [&](std::size_t place) { return names[place].empty(); };
    if (earlier == nullptr || *earlier == line || std::ranges::any_of(places, has_no_name))
      continue;

    const Places matched = places_in(*earlier, line, at);
    const Places earlier_places = twins_in(*earlier)[name];
    // A twin that is none of the earlier ones takes a number that is left over.
    Places unmatched;
    std::ranges::copy_if(places, std::back_inserter(unmatched), [&](std::size_t place) {
      return std::ranges::count(earlier_places, matched[place]) == 0;
    });
    const std::vector<std::string> by_position = names;
    auto next_unmatched = unmatched.begin();
    for (std::size_t number = 0; number < places.size(); ++number) {
      const auto own = std::ranges::find_if(
          places, [&](std::size_t place) { return matched[place] == earlier_places[number]; });
      names[own != places.end() ? *own : *next_unmatched++] = by_position[places[number]];
    }
  }
}

}  // namespace millrace
