#include "tasks/readers/csv/twin_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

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
using PlacesByName = std::map<std::string, Places>;

PlacesByName places_by_name(const HeaderLine& line) {
  PlacesByName places;
  for (std::size_t place = 0; place < line.size(); ++place)
    places[column_name(line[place])].push_back(place);
  places.erase("");
  return places;
}

PlacesByName twins_in(const HeaderLine& line) {
  PlacesByName twins = places_by_name(line);
  std::erase_if(twins, [](const auto& each) { return each.second.size() < 2; });
  return twins;
}

bool is_lookalike(const std::string& name, const PlacesByName& all) {
  const std::size_t stem = name.find_last_not_of("0123456789");
  return stem < name.size() - 1 && name[stem] == '_' && all.contains(name.substr(0, stem));
}

std::set<std::string> lookalikes_in(const HeaderLine& line) {
  const PlacesByName places = places_by_name(line);
  std::set<std::string> lookalikes;
  for (const auto& [name, unused] : places) {
    if (is_lookalike(name, places)) lookalikes.insert(name);
  }
  return lookalikes;
}

// By the name of its column.
std::map<std::string, std::string> headers_of(const HeaderLine& line) {
  const std::vector<std::string> names = numbered_names(line);
  std::map<std::string, std::string> headers;
  for (std::size_t place = 0; place < line.size(); ++place) headers[names[place]] = line[place];
  return headers;
}

// A column that would hold a twin of one line and a lookalike of another.
struct Clash {
  std::string column;
  std::string header;
  std::string earlier_header;
};

std::optional<Clash> clash_with(const std::vector<HeaderLine>& remembered, const HeaderLine& line) {
  const std::map<std::string, std::string> ours = headers_of(line);
  const std::set<std::string> our_lookalikes = lookalikes_in(line);
  for (const HeaderLine& earlier : remembered) {
    const std::map<std::string, std::string> theirs = headers_of(earlier);
    std::set<std::string> columns = lookalikes_in(earlier);
    columns.insert(our_lookalikes.begin(), our_lookalikes.end());
    for (const std::string& column : columns) {
      if (ours.contains(column) && theirs.contains(column) &&
          column_name(ours.at(column)) != column_name(theirs.at(column)))
        return Clash{column, ours.at(column), theirs.at(column)};
    }
  }
  return std::nullopt;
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

bool has_new_lookalike(const HeaderLine& line, const std::vector<HeaderLine>& remembered) {
  std::set<std::string> known;
  for (const HeaderLine& earlier : remembered) known.merge(lookalikes_in(earlier));
  return !std::ranges::includes(known, lookalikes_in(line));
}

// True if it has a new lookalike or number of some twins, and a file with it will not be refused.
bool is_worth_remembering(const HeaderLine& line, const std::vector<HeaderLine>& remembered) {
  const PlacesByName all = twins_in(line);
  const auto is_new = [&](const auto& twins) {
    return std::ranges::none_of(remembered, [&](const HeaderLine& earlier) {
      return twins_in(earlier)[twins.first].size() == twins.second.size();
    });
  };
  const auto can_be_numbered = [&](const auto& twins) {
    return numbers_of(twins.first, line, remembered).has_value();
  };
  if (std::ranges::none_of(all, is_new) && !has_new_lookalike(line, remembered)) return false;
  return !clash_with(remembered, line) && std::ranges::all_of(all, can_be_numbered);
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

// The lines with twins or lookalikes that `load` has put into the automatic table of that name.
std::vector<HeaderLine> lines_of_table(const std::string& table, Catalogue& catalogue) {
  const std::vector<PathEntry> paths = catalogue.paths();
  const auto root = std::ranges::find(paths, table, &PathEntry::rows_table);
  if (root == paths.end()) return {};
  std::vector<HeaderLine> lines;
  for (const std::vector<int>& columns : root->header_lines) {
    HeaderLine line;
    for (const int column : columns) line.push_back(paths[static_cast<std::size_t>(column)].header);
    if (has_twins_or_lookalikes(line)) lines.push_back(std::move(line));
  }
  return lines;
}

// The step may have had another name before, or may go on where `load` has left off.
std::vector<HeaderLine> inherited_lines(const HeaderLine& first, const std::string& step,
                                        const LinesByStep& stored, Catalogue& catalogue) {
  for (const auto& [other, lines] : stored) {
    if (std::ranges::any_of(lines, [&](const HeaderLine& each) { return is_like(first, each); }))
      return lines;
  }
  return lines_of_table(step, catalogue);
}

}  // namespace

bool has_twins_or_lookalikes(const HeaderLine& line) {
  const PlacesByName all = places_by_name(line);
  return std::ranges::any_of(all, [&](const auto& each) {
    return each.second.size() > 1 || is_lookalike(each.first, all);
  });
}

std::vector<std::string> numbered_names(std::span<const std::string> headers) {
  std::vector<std::string> names(headers.size());
  std::ranges::transform(headers, names.begin(), column_name);
  const std::multiset<std::string> all(names.begin(), names.end());
  std::map<std::string, int> numbers;
  for (std::string& name : names) {
    if (!name.empty() && all.count(name) > 1) name = fmt::format("{}_{}", name, ++numbers[name]);
  }
  return column_names(names);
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
  if (const std::optional<Clash> clash = clash_with(remembered, line)) {
    throw BadData(
        fmt::format(
            "the header {} would go into the column {}, which an earlier file has filled from {}",
            in_quotes(clash->header), clash->column, in_quotes(clash->earlier_header)),
        "Give the repeated or numbered headers names of their own, or spell them as that file "
        "does.",
        at);
  }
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
