#include "orchestrator/monitor/database_reports.h"

#include <algorithm>
#include <boost/json/parse.hpp>

#include "orchestrator/deliveries/ledger_files.h"
#include "orchestrator/monitor/session_outline.h"
#include "orchestrator/state/record_json.h"

namespace millrace {
namespace {

namespace json = boost::json;

// Has `add` fill in the report, or else says in it why the database cannot be read.
template <typename Action>
void consult(const Workflow& workflow, const std::string& database, json::object& report,
             const Action& add) {
  report["database"] = json_text(database);
  report["problem"] = nullptr;
  try {
    DatabaseFacts facts(remembered_database(database, &workflow));
    add(facts);
  } catch (const Error& error) {
    report["problem"] = json_text(workflow.secrets.hide(error.what()));
  } catch (const Stopped&) {
    report["problem"] = "the database did not answer in time";
  }
}

// Counting is given up once the answer would be slow.
void add_table_facts(json::object& report, DatabaseFacts& database) {
  const Stopwatch spent;
  for (const LayoutEntry& each : database.layout_changes(200)) {
    report["changes"].as_array().push_back({{"at", each.changed_at},
                                            {"file", json_text(each.file)},
                                            {"path", json_text(each.path)},
                                            {"change", json_text(each.change)}});
  }
  for (json::value& each : report["tables"].as_array()) {
    json::object& table = each.as_object();
    const TableFacts facts = database.table(std::string(table["name"].as_string()),
                                            spent.elapsed() < std::chrono::milliseconds(100));
    table["columns"] = json::array(facts.columns.begin(), facts.columns.end());
    table["types"] = json::array(facts.types.begin(), facts.types.end());
    if (facts.rows) table["rows"] = std::min(*facts.rows, TableFacts::kMostCounted);
    table["has_more_rows"] = facts.rows > TableFacts::kMostCounted;
  }
}

// Each is a database and a table. The history knows the databases that runs have chosen. A server's
// may also have been loaded by other workers alone, so there the workflow's own setting counts too.
std::set<std::pair<std::string, std::string>> places_of_rejects(const Workflow& workflow,
                                                                History& history) {
  const std::vector<TableRecord> loaded = history.tables(workflow.folder(), workflow.name());
  std::set<std::pair<std::string, std::string>> places;
  for (const auto& [name, into] : rejects_tables(workflow)) {
    for (const TableRecord& table : loaded) {
      if (table.name == name) places.emplace(table.database, name);
    }
    if (!into.is_file() && into.name.find(kNotKnownYet) == std::string::npos)
      places.emplace(as_utf8(workflow.secrets.hide(into.name)), name);
  }
  return places;
}

json::object rejected_row_report(const RejectedRow& row) {
  boost::system::error_code error;
  json::value data = json::parse(row.data, error);
  return {{"id", row.id},
          {"file", json_text(row.file)},
          {"line", row.line != 0 ? json::value(row.line) : json::value()},
          {"step", json_text(row.step)},
          {"reason", json_text(row.reason)},
          {"data", data.is_object() ? std::move(data) : json::object()}};
}

}  // namespace

json::array tables_report(const Workflow& workflow, History& history) {
  std::map<std::string, json::array> tables;
  for (const TableRecord& table : history.tables(workflow.folder(), workflow.name())) {
    tables[table.database].push_back({{"name", json_text(table.name)},
                                      {"parent", json_text(table.parent)},
                                      {"first_loaded_at", table.first_loaded_at},
                                      {"columns", json::array()},
                                      {"types", json::array()},
                                      {"rows", nullptr},
                                      {"has_more_rows", false}});
  }
  json::array databases;
  for (auto& [name, list] : tables) {
    json::object report{{"tables", std::move(list)}, {"changes", json::array()}};
    consult(workflow, name, report, [&](DatabaseFacts& facts) { add_table_facts(report, facts); });
    databases.push_back(std::move(report));
  }
  return databases;
}

json::array rejects_report(const Workflow& workflow, History& history, const RejectsQuery& query) {
  json::array reports;
  for (const auto& place : places_of_rejects(workflow, history)) {
    json::object report{{"table", json_text(place.second)}, {"rows", json::array()}};
    consult(workflow, place.first, report, [&](DatabaseFacts& facts) {
      for (const RejectedRow& row : facts.rejected_rows(place.second, workflow.name(), query))
        report["rows"].as_array().push_back(rejected_row_report(row));
    });
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace millrace
