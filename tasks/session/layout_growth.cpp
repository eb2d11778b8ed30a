#include "tasks/session/layout_growth.h"

#include <fmt/core.h>

#include "tasks/session/writing/savepoint.h"
#include "tasks/transforms/engine/stored_values.h"

namespace millrace {
namespace {

const PlannedStream* reader_stream(const Plan& plan, const std::string& name) {
  const auto found = std::ranges::find_if(plan.streams, [&](const PlannedStream& each) {
    return each.producer && plan.steps[*each.producer].reader != nullptr &&
           each.stream.name == name;
  });
  return found != plan.streams.end() ? &*found : nullptr;
}

// Drift moves such a table's values itself.
bool is_layouts_own(const Plan& plan, const PlannedTable& table) {
  const PlannedStep& writer = plan.producer_of(table.stream);
  return &plan.streams[writer.inputs[0]] == reader_stream(plan, table.spec.name);
}

// Says which link a table's earlier rows would lack. Empty if there is none.
std::string new_link(const Stream& before, const Stream& grown) {
  for (const Field& field : grown.fields) {
    if (field.links_to && !before.find(field.name))
      return fmt::format("its rows now lie inside those of {}", *field.links_to);
  }
  return "";
}

// Says why a column would get no more values, or other ones. Empty if it keeps its meaning.
std::string lost_meaning(const Field& column, const Stream& grown) {
  const auto has_its_values = [&](const Field& field) {
    return std::ranges::includes(field.origins, column.origins);
  };
  const auto namesake = grown.find(column.name);
  if (namesake && has_its_values(grown.fields[*namesake])) return "";
  const auto heir = std::ranges::find_if(grown.fields, has_its_values);
  if (!namesake || heir == grown.fields.end())
    return fmt::format("its column {} would get no more values", column.name);
  return fmt::format("two streams now have a field {}, so the matched one becomes {}", column.name,
                     heir->name);
}

}  // namespace

void grow_for_delivery(const RowSource& source, SessionState& state, Outcome& outcome) {
  std::vector<char> buffer;
  read_verified(*outcome.delivery, buffer, state.context->stop, outcome, [&](Content& content) {
    outcome.growth = source.grow(content, state.sink->catalogue());
  });
}

LayoutSurvey::LayoutSurvey(const Plan& declared, const JobsByReader& jobs, SessionState& state,
                           Foreknowledge& known) {
  Sink& sink = *state.sink;
  const auto present_sources = [&] {
    RowSources present;
    for (std::size_t step = 0; step < declared.steps.size(); ++step) {
      const ReadStep* reader = declared.steps[step].reader;
      if (reader != nullptr && !reader->is_query() && reader->has_automatic_layout())
        present[step] = reader->source(sink.catalogue(), {});
    }
    return present;
  };
  sources = sources_before = present_sources();
  for (const auto& [reader, job] : jobs) {
    if (!sources.contains(reader)) continue;
    for (const auto& delivery : job.deliveries) {
      Outcome outcome{.delivery = delivery};
      Savepoint before(sink);
      before.set(Guard::refusals);
      grow_for_delivery(*sources[reader], state, outcome);
      if (outcome.fate != Fate::untouched) {
        before.roll_back();
        known.failures[delivery.get()] = {outcome.fate, outcome.fault};
        continue;
      }
      sources = present_sources();
      // The next delivery may move these columns.
      if (!outcome.growth.changes.empty()) sink.change_tables(sources[reader]->tables());
      before.release();
      growth[delivery.get()] = std::move(outcome.growth);
    }
  }
  paths = sink.catalogue().paths();
}

void refuse_outdated_tables(const Plan& before, const Plan& after, const SessionState& state) {
  for (const PlannedTable& table : before.tables) {
    if (table.stream == before.rejects || is_layouts_own(before, table)) continue;
    const std::string& name = table.spec.name;
    // What has no values cannot go wrong, such as a column that only a quarantined file brought.
    const auto refuse = [&](const std::string& column, const std::string& change) {
      if (change.empty() || !highest_stored_value(state, name, column)) return;
      throw Error(fmt::format(
          "a file changes the layout, and the rows that steps have written to {0} cannot "
          "follow: {1}. Drop the table {0}, run again, and replay the earlier files; or "
          "move that file out of staging",
          name, change));
    };
    for (const PlannedTable& grown : after.tables) {
      if (grown.spec.name != name) continue;
      const Stream& was = before.streams[table.stream].stream;
      const Stream& now = after.streams[grown.stream].stream;
      for (const Field& column : was.fields) refuse(column.name, lost_meaning(column, now));
      refuse("_id", new_link(was, now));
    }
  }
}

}  // namespace millrace
