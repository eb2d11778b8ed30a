#include "tasks/session/plan/plan.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

ColumnType type_for_both(const ColumnType& one, const ColumnType& other) {
  return covering(one, other).value_or(one);
}

}  // namespace

const PlannedStep* Plan::find(const std::function<bool(const PlannedStep&)>& is) const {
  const auto found =
      std::ranges::find_if(steps, [&](const PlannedStep& step) { return step.driven && is(step); });
  return found != steps.end() ? &*found : nullptr;
}

bool Plan::has(bool OperatorTraits::*trait) const {
  return find([&](const PlannedStep& step) { return step.traits.*trait; }) != nullptr;
}

std::size_t Plan::after_checks(std::size_t stream) const {
  while (streams[stream].checked) stream = *streams[stream].checked;
  return stream;
}

std::size_t Plan::count_readers(const PlannedStep& step,
                                const std::function<bool(const ReadStep&)>& is) const {
  return std::ranges::count_if(step.readers,
                               [&](std::size_t index) { return is(*steps[index].reader); });
}

std::set<const Routing*> Plan::routings_of(const PlannedStep& step) const {
  std::set<const Routing*> routings;
  for (const std::size_t reader : step.readers) routings.insert(steps[reader].routing.get());
  return routings;
}

bool Plan::share_deliveries(const PlannedStep& one, const PlannedStep& other) const {
  const std::set<const Routing*> routings = routings_of(one);
  return std::ranges::find_first_of(routings, routings_of(other)) != routings.end();
}

bool Plan::drives(const StepSet& some) const {
  return std::ranges::any_of(some, [&](std::size_t index) { return steps[index].driven; });
}

std::vector<TableSpec> Plan::table_specs() const {
  std::vector<TableSpec> specs;
  specs.reserve(tables.size());
  for (const PlannedTable& table : tables) specs.push_back(table.spec);
  return specs;
}

std::vector<TableSpec> Plan::stored_tables() const {
  std::vector<TableSpec> specs;
  for (const PlannedTable& table : tables) {
    const auto known =
        table.is_shared ? std::ranges::find(specs, table.spec.name, &TableSpec::name) : specs.end();
    if (known == specs.end()) {
      specs.push_back(table.spec);
    } else {
      known->merge(table.spec, type_for_both);
    }
  }
  return specs;
}

bool Plan::writes_in_order() const {
  return std::ranges::any_of(
      tables, [](const PlannedTable& table) { return table.is_shared || !table.spec.has_lineage; });
}

std::set<std::string> Plan::tables_where(
    const std::function<bool(const PlannedTable&, bool)>& is) const {
  std::set<std::string> taken;
  const auto is_taken = [&](const std::string& name) { return taken.contains(lower(name)); };
  for (bool grew = true; std::exchange(grew, false);) {
    for (const PlannedTable& table : tables) {
      if (is(table, std::ranges::any_of(table.spec.parents, is_taken)))
        grew |= taken.insert(lower(table.spec.name)).second;
    }
  }
  return taken;
}

bool Plan::has_operators() const {
  return std::ranges::any_of(steps, [](const PlannedStep& step) { return step.reader == nullptr; });
}

bool Plan::surveys_first() const {
  const auto declared_end = steps.begin() + std::ssize(settings->steps);
  return std::any_of(steps.begin(), declared_end,
                     [](const PlannedStep& step) { return step.reader == nullptr; }) &&
         std::any_of(steps.begin(), declared_end, [](const PlannedStep& step) {
           return step.reader != nullptr && !step.reader->is_query() &&
                  step.reader->has_automatic_layout();
         });
}

bool Plan::uses_network() const {
  return find([](const PlannedStep& step) {
           return step.reader != nullptr ? step.reader->uses_network() : step.traits.uses_network;
         }) != nullptr;
}

bool Plan::reads_back(const std::string& table) const {
  return std::ranges::any_of(steps, [&](const PlannedStep& step) {
    return step.reader != nullptr && step.reader->queries(settings->into) &&
           step.reader->names_table(table);
  });
}

bool Plan::queries_own_database() const {
  return std::ranges::any_of(steps, [&](const PlannedStep& step) {
    return step.reader != nullptr && step.reader->queries(settings->into);
  });
}

bool Plan::replaces_tables() const {
  return find([](const PlannedStep& step) {
           return step.traits.table && step.traits.table->replaces;
         }) != nullptr;
}

bool Plan::may_set_variables() const {
  return is_provisional || has(&OperatorTraits::sets_variables);
}

bool Plan::spans_run() const {
  return takes_turns() || std::ranges::any_of(steps, [](const PlannedStep& step) {
           return step.step().scope == StateScope::run;
         });
}

bool Plan::needs_one_transaction() const {
  return settings->has_sql() || spans_run() || replaces_tables() ||
         has(&OperatorTraits::writes_files) || may_set_variables() || queries_own_database() ||
         surveys_first();
}

bool Plan::only_appends() const {
  const auto is_appended = [](const PlannedTable& table) { return table.spec.key.empty(); };
  const auto depends_on_order = [](const PlannedStep& step) {
    return step.phase != Phase::parallel || (step.reader != nullptr && step.reader->scope);
  };
  return !needs_one_transaction() && !settings->routes_rows() &&
         std::ranges::all_of(tables, is_appended) && std::ranges::none_of(steps, depends_on_order);
}

std::string Plan::lasting_effect() const {
  if (settings->has_sql()) return "has SQL, whose effects cannot be taken back";
  if (settings->routes_rows()) return "has a table that routes its rows elsewhere";
  if (replaces_tables()) return "empties a table for each run";
  for (const PlannedStep& step : steps) {
    if (step.writes_by_action()) return "writes rows by their action, which cannot be taken back";
    if (step.mixes_run()) return "combines the files of a run";
    if (step.traits.uses_network) return "calls a web service";
    if (step.traits.writes_files) return "writes a file";
  }
  for (const PlannedTable& table : tables) {
    if (table.stream != rejects && table.spec.key.empty() &&
        count_readers(producer_of(table.stream), &ReadStep::is_query) > 0)
      return "adds the rows of a query each time";
  }
  return "";
}

}  // namespace millrace
