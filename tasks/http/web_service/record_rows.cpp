#include "tasks/http/web_service/record_rows.h"

#include <fmt/core.h>

namespace millrace {
namespace {

// `trail` has the record, and then the item that each step of `each` has come to. A field's path
// follows it for as long as the two agree.
void add_row(const CallSettings& settings, const ReplyTree& tree, const Elements& trail,
             RowBatch& rows) {
  rows.start_row({});
  for (const Named<ReplyField>& field : settings.fields) {
    const ReplyPath& path = field.value.path;
    std::size_t shared = 0;
    while (settings.each && shared < std::min(path.steps.size(), settings.each->steps.size()) &&
           path.steps[shared].name == settings.each->steps[shared].name &&
           (path.steps[shared].predicates.empty() ||
            path.steps[shared] == settings.each->steps[shared])) {
      ++shared;
    }
    const auto text =
        shared < trail.size() ? tree.value(*trail[shared], path, shared) : std::nullopt;
    if (!text) {
      rows.add_null();
    } else if (!field.value.parser.add(*text, rows)) {
      throw Error(fmt::format("field {}: {}. {}", field.name, field.value.parser.cause(*text),
                              field.value.parser.remedy(*text)));
    }
  }
}

// A record without items still gives a row.
void add_rows_below(const CallSettings& settings, const ReplyTree& tree, Elements& trail,
                    RowBatch& rows) {
  const bool goes_deeper = settings.each && trail.size() <= settings.each->steps.size();
  const Elements items =
      goes_deeper
          ? tree.select(*trail.back(), std::span(settings.each->steps).subspan(trail.size() - 1, 1))
          : Elements();
  if (items.empty()) return add_row(settings, tree, trail, rows);
  for (const Element* item : items) {
    trail.push_back(item);
    add_rows_below(settings, tree, trail, rows);
    trail.pop_back();
  }
}

}  // namespace

void add_record_rows(const CallSettings& settings, const ReplyTree& tree, const Element& record,
                     RowBatch& rows) {
  Elements trail{&record};
  add_rows_below(settings, tree, trail, rows);
}

}  // namespace millrace
