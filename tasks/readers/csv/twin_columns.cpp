#include "tasks/readers/csv/twin_columns.h"

#include <fmt/core.h>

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
using LinesByStep = std::map<std::string, std::vector<HeaderLine>>;

// By the name that they share.
std::map<std::string, Places> twins_in(const HeaderLine& line) {
  std::map<std::string, Places> twins;
  for (std::size_t place = 0; place < line.size(); ++place)
    twins[column_name(line[place])].push_back(place);
  std::erase_if(twins,
                [](const auto& each) { return each.first.empty() || each.second.size() < 2; });
  return twins;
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

// For each twin of that name in `line`, from the left, its number from 0. Nothing in a case of
// doubt, or if there is a gap among the numbers, which the file's own names could not express.
std::optional<Places> numbers_of(const std::string& name, const HeaderLine& line,
                                 const std::vector<HeaderLine>& remembered) try {
  Layout layout({}, nullptr);
  std::vector<int> numbered;  // the layout's columns for these twins
  const auto add = [&](const HeaderLine& headers, const Places& places) {
    const TableHead head{.headers = headers, .root = "t", .root_is_fixed = true};
    Survey(layout).name_table(head);
    const std::vector<int> columns = match_headers(layout, head).columns;
    Places numbers;
    for (const std::size_t place : places) {
      const auto known = std::ranges::find(numbered, columns[place]);
      numbers.push_back(static_cast<std::size_t>(known - numbered.begin()));
      if (known == numbered.end()) numbered.push_back(columns[place]);
    }
    return numbers;
  };
  for (const HeaderLine& earlier : remembered) {
    if (const Places places = twins_in(earlier)[name]; !places.empty()) add(earlier, places);
  }
  const Places numbers = add(line, twins_in(line)[name]);
  return std::ranges::max(numbers) < numbers.size() ? std::optional(numbers) : std::nullopt;
} catch (const BadData&) {
  return std::nullopt;
}

// True if it has a new number of some twins, and a file with it will not be refused.
bool is_worth_remembering(const HeaderLine& line, const std::vector<HeaderLine>& remembered) {
  const std::map<std::string, Places> all = twins_in(line);
  const auto is_new = [&](const auto& twins) {
    return std::ranges::none_of(remembered, [&](const HeaderLine& earlier) {
      return twins_in(earlier)[twins.first].size() == twins.second.size();
    });
  };
  return std::ranges::any_of(all, is_new) && std::ranges::all_of(all, [&](const auto& twins) {
           return numbers_of(twins.first, line, remembered).has_value();
         });
}

LinesByStep lines_in(const std::string& note) {
  LinesByStep lines;
  for (const std::string_view text : split(note, '\n')) {
    if (text.empty()) continue;
    const std::vector<std::string_view> fields = split(text, ' ');
    HeaderLine& line = lines[percent_decoded(fields[0])].emplace_back();
    for (const std::string_view header : std::span(fields).subspan(1))
      line.push_back(percent_decoded(header));
  }
  return lines;
}

std::string note_for(const std::string& step, std::span<const HeaderLine> lines) {
  std::string note;
  for (const HeaderLine& line : lines) {
    note += percent_encoded(step);
    for (const std::string& header : line) note += " " + percent_encoded(header);
    note += '\n';
  }
  return note;
}

// The lines with twins that `load` has put into the automatic table of that name.
std::vector<HeaderLine> lines_of_table(const std::string& table, Catalogue& catalogue) {
  const std::vector<PathEntry> paths = catalogue.paths();
  const auto root = std::ranges::find(paths, table, &PathEntry::rows_table);
  if (root == paths.end()) return {};
  std::vector<HeaderLine> lines;
  for (const std::vector<int>& columns : root->header_lines) {
    HeaderLine line;
    for (const int column : columns) line.push_back(paths[static_cast<std::size_t>(column)].header);
    if (has_twins(line)) lines.push_back(std::move(line));
  }
  return lines;
}

// The step may have had another name before, or may go on where `load` has left off.
std::vector<HeaderLine> inherited_lines(const HeaderLine& first, const std::string& step,
                                        const LinesByStep& stored, Catalogue& catalogue) {
  for (const auto& [other, lines] : stored) {
    if (std::ranges::any_of(lines, [&](const HeaderLine& line) { return is_like(first, line); }))
      return lines;
  }
  return lines_of_table(step, catalogue);
}

}  // namespace

bool has_twins(const HeaderLine& line) {
  return !twins_in(line).empty();
}

std::vector<HeaderLine> remembered_lines(const std::vector<HeaderLine>& seen,
                                         const std::string& step, Catalogue& catalogue) {
  if (seen.empty()) return {};
  const std::string note = catalogue.edits().note(kTwinsNote);
  LinesByStep stored = lines_in(note);
  std::vector<HeaderLine> own = stored[step];
  const std::size_t noted = own.size();
  if (own.empty()) own = inherited_lines(seen[0], step, stored, catalogue);
  for (const HeaderLine& line : seen) {
    if (is_worth_remembering(line, own)) own.push_back(line);
  }
  if (own.size() > noted)
    catalogue.edits().set_note(kTwinsNote, note + note_for(step, std::span(own).subspan(noted)));
  return own;
}

void number_twins_as_before(const std::vector<HeaderLine>& remembered, const HeaderLine& line,
                            Position at, std::vector<std::string>& names) {
  if (remembered.empty() || remembered[0] == line) return;
  const std::vector<std::string> by_position = names;
  for (const auto& [name, places] : twins_in(line)) {
    const std::string header = in_quotes(line[places[0]]);
    const std::optional<Places> numbers = numbers_of(name, line, remembered);
    if (!numbers) {
      throw BadData(fmt::format("the header {} comes {} times, and cannot be matched with the "
                                "numbered columns that it has had in earlier files",
                                header, places.size()),
                    "Give those headers names of their own.", at);
    }
    for (std::size_t index = 0; index < places.size(); ++index) {
      if ((*numbers)[index] != index && by_position[places[index]].empty()) {
        throw BadData(fmt::format("the columns with the header {} have changed places, and "
                                  "`columns` knows them by their places",
                                  header),
                      "Give those headers names of their own, or take them out of `columns`.", at);
      }
      names[places[index]] = by_position[places[(*numbers)[index]]];
    }
  }
}

}  // namespace millrace
