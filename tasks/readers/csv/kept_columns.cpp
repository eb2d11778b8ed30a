#include "tasks/readers/csv/kept_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/csv/format_1_names.h"
#include "tasks/system/text.h"
#include "tasks/targets/catalogue.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

std::string old_name(const std::string& choice) {
  return choice.substr(choice.find('/') + 1);
}

std::string choice_of(const std::string& present, const std::string& old) {
  return present == old ? present : present + "/" + old;
}

// The header that a choice stands for. The first of twins goes on where a single one has been.
std::string header_of(const std::string& choice) {
  return present_name(choice) == old_name(choice) + "_1" ? old_name(choice) : present_name(choice);
}

// Which header each column of a table of format 1 stands for.
class OldColumns {
 public:
  OldColumns(const std::string& step, Catalogue& catalogue)
      : step_(step), catalogue_(catalogue), stored_(catalogue.format_1_columns(step)) {
    if (stored_.empty()) return;
    note_ = catalogue.edits().note(note_name());
    for (const std::string_view line : split(note_, '\n')) {
      const std::string choice(line);
      if (!choice.empty()) headers_[old_name(choice)] = present_name(choice);
    }
  }

  std::string column_for(const std::string& choice, const std::vector<std::string>& all) {
    if (stored_.empty()) return present_name(choice);
    const std::string old = old_name(choice);
    if (present_name(choice) == old) {
      check_plain_header(old, all);
    } else if (!takes_old_column(choice) || std::ranges::count(all, old, present_name) > 0) {
      return present_name(choice);
    }
    const std::string& holder = headers_.try_emplace(old, header_of(choice)).first->second;
    return holder == header_of(choice) ? old : present_name(choice);
  }

  void store() {
    std::string note;
    for (const auto& [column, header] : headers_) note += choice_of(header, column) + "\n";
    if (note != note_) catalogue_.edits().set_note(note_name(), note);
  }

 private:
  std::string note_name() const { return "headers of " + step_; }

  bool takes_old_column(const std::string& choice) const {
    const std::string old = old_name(choice);
    const bool is_new_twin = header_of(choice) == old && !stored_.contains(old + "_2");
    return stored_.contains(old) && !stored_.contains(present_name(choice)) && !is_new_twin;
  }

  // A header without signs has no other name to take.
  void check_plain_header(const std::string& column, const std::vector<std::string>& all) const {
    std::string rival;
    if (const auto known = headers_.find(column); known != headers_.end()) {
      rival = known->second;
    } else if (stored_.contains(column)) {
      for (const std::string& other : all) {
        const std::vector<std::string> old{old_name(other)};
        if (!stored_.contains(present_name(other)) && header_of(other) != column &&
            (old[0] == column || !stored_.contains(old[0])) &&
            format_1_names(old)[0].words == column)
          rival = header_of(other);
      }
    }
    if (rival.empty() || rival == column) return;
    throw Error(fmt::format(
        "step {0} has the headers {1} and {2}, which release 0.1.0 both put into column {1}; write "
        "`columns: {{{1}: {{header: HEADER, required: false}}}}` with the header that the column "
        "stands for, as the files spell it, and `other_columns: keep`",
        step_, column, rival));
  }

  const std::string& step_;
  Catalogue& catalogue_;
  std::set<std::string> stored_;
  std::string note_;
  std::map<std::string, std::string> headers_;  // by column
};

}  // namespace

void KeptColumns::add(const KeptColumns& more) {
  const auto add_new = [](const auto& from, auto& to) {
    for (const auto& item : from) {
      if (std::ranges::count(to, item) == 0) to.push_back(item);
    }
  };
  add_new(more.names, names);
  add_new(more.lines_with_twins, lines_with_twins);
}

std::vector<std::string> KeptColumns::names_in_order(
    const std::vector<HeaderLine>& remembered) const try {
  if (lines_with_twins.empty()) return names;
  // Declared columns are not among the names, and their twins keep their places.
  std::vector<std::string> by_position = kept_column_choices(lines_with_twins[0]);
  for (std::string& name : by_position) {
    if (std::ranges::count(names, name) == 0) name.clear();
  }
  std::vector<std::string> by_meaning = by_position;
  number_twins_as_before(remembered, lines_with_twins[0], {}, by_meaning);
  std::vector<std::string> ordered = names;
  for (std::string& name : ordered) {
    const auto found = std::ranges::find(by_position, name);
    if (found != by_position.end())
      name = by_meaning[static_cast<std::size_t>(found - by_position.begin())];
  }
  return ordered;
} catch (const BadData&) {
  return names;  // The reader refuses that file.
}

// A name of today never has a slash.
std::string present_name(const std::string& choice) {
  return choice.substr(0, choice.find('/'));
}

std::vector<std::string> kept_column_choices(std::span<const std::string> headers) {
  std::vector<std::string> names = numbered_names(headers);
  const std::vector<Format1Name> old = format_1_names(headers);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = choice_of(names[i], old[i].given);
  return names;
}

std::vector<std::string> choose_kept_columns(const std::vector<std::string>& choices,
                                             const std::string& step, Catalogue& catalogue) {
  if (choices.empty()) return {};
  OldColumns old(step, catalogue);
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const std::string& choice : choices) names.push_back(old.column_for(choice, choices));
  old.store();
  // Several choices may stand for one column.
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

std::size_t find_kept_column(const std::vector<ColumnSpec>& columns, const std::string& choice) {
  auto found = std::ranges::find(columns, present_name(choice), &ColumnSpec::name);
  if (found == columns.end())
    found = std::ranges::find(columns, old_name(choice), &ColumnSpec::name);
  return static_cast<std::size_t>(found - columns.begin());
}

std::string beside_declared(const std::string& choice, const std::vector<std::string>& declared) {
  const auto beside = [&](std::string name) {
    const auto is_it = [&](const std::string& other) { return equal_ignoring_case(other, name); };
    while (std::ranges::any_of(declared, is_it) || name.starts_with("sqlite_"))
      name.insert(0, "other_");
    return name;
  };
  return choice_of(beside(present_name(choice)), beside(old_name(choice)));
}

}  // namespace millrace
