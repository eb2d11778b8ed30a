#include "tasks/session/layout_growth.h"

#include <fmt/core.h>

#include <tuple>

#include "tasks/readers/layout/growth.h"
#include "tasks/session/growth_ahead.h"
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

// As far as a layout's growth can change a table.
bool has_same_shape(const TableSpec& a, const TableSpec& b) {
  const auto shape_of = [](const ColumnSpec& column) {
    return std::tie(column.name, column.type, column.read_as);
  };
  return a.continues == b.continues &&
         std::ranges::equal(a.columns, b.columns, {}, shape_of, shape_of);
}

}  // namespace

std::vector<TableSpec> changed_tables(std::vector<TableSpec> tables,
                                      const std::vector<TableSpec>& before) {
  std::map<std::string_view, const TableSpec*> by_name;
  for (const TableSpec& other : before) by_name[other.name] = &other;
  std::erase_if(tables, [&](const TableSpec& table) {
    const auto other = by_name.find(table.name);
    return other != by_name.end() && has_same_shape(table, *other->second);
  });
  return tables;
}

void grow_for_delivery(const LoadJob& job, const RowSources& sources, SessionState& state,
                       Outcome& outcome) {
  std::vector<char> buffer;
  read_verified(*outcome.delivery, buffer, state.context->stop, outcome, [&](Content& content) {
    Sink& sink = *state.sink;
    const std::shared_ptr<const Route> route = job.route(content, *state.context);
    for (const std::size_t reader : route->readers) {
      const ReadStep& step = job.routing->step(reader);
      if (!sources.contains(reader) || !step.has_automatic_layout()) continue;
      // This reader may move the columns that the one before has added.
      if (!outcome.growth.changes.empty())
        sink.change_tables(step.source(sink.catalogue(), {})->tables());
      route->narrow(content, reader);
      add_growth(outcome.growth, sources.at(reader)->grow(content, sink.catalogue()));
    }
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
  // The tables change at once, since the next delivery may move their columns.
  const auto follow_catalogue = [&](std::size_t reader) {
    const std::vector<TableSpec> before = sources[reader]->tables();
    sources = present_sources();
    const std::vector<TableSpec> tables = sources[reader]->tables();
    if (!changed_tables(tables, before).empty()) sink.change_tables(tables);
  };
  sources = sources_before = present_sources();
  for (const auto& [first_reader, job] : jobs) {
    const auto reader = std::ranges::find_if(
        job.readers(), [&](std::size_t each) { return sources.contains(each); });
    if (reader == job.readers().end()) continue;
    GrowthAhead ahead;
    for (std::size_t next = 0; next < job.deliveries.size();) {
      const std::shared_ptr<const Delivery>& delivery = job.deliveries[next++];
      Outcome outcome{.delivery = delivery};
      Savepoint before(sink);
      before.set(Guard::refusals);
      grow_for_delivery(job, sources, state, outcome);
      if (outcome.fate != Fate::untouched) {
        before.roll_back();
        known.failures[delivery.get()] = {outcome.fate, outcome.fault};
        continue;
      }
      follow_catalogue(*reader);
      before.release();
      growth[delivery.get()] = std::move(outcome.growth);

      GrowthAhead::Result more =
          ahead.grow(job, next, sources, state, GrowthAhead::Reach::whole_job);
      next += more.deliveries;
      if (!more.growth.empty()) follow_catalogue(*reader);
      growth.merge(more.growth);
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
