#include "tasks/http/web_service/web_service.h"
#include "tasks/session/sources/sources.h"
#include "tasks/transforms/transforms.h"

namespace millrace {

template <>
const std::vector<Alternative<Step>>& alternatives<Step>() {
  static const std::vector<Alternative<Step>> kSteps{
      {"read_xml", "Reads XML documents into tables.", make_read_xml},
      {"read_json", "Reads JSON and JSON Lines into tables.", make_read_json},
      {"read_csv", "Reads delimited text.", make_read_csv},
      {"read_sql", "Reads the result of a query.", make_read_sql},
      {"read_rest", "Extracts the records of a REST API into tables, whole or by delta.",
       make_read_rest},
      {"expression", "Computes fields.", make_expression_step},
      {"filter", "Keeps the rows that meet a condition.", make_filter},
      {"router", "Sends rows to the groups whose conditions they meet.", make_router},
      {"lookup", "Adds fields from the matching row of another stream.", make_lookup},
      {"joiner", "Joins two streams on equal fields.", make_joiner},
      {"aggregator", "Gives one row for each group.", make_aggregator},
      {"sorter", "Sorts rows, or drops repeated ones.", make_sorter},
      {"union", "Puts streams one after another.", make_union},
      {"sequence", "Numbers rows, across files and runs.", make_sequence},
      {"web_service", "Adds fields from a web service, with many rows to a request.",
       make_web_service},
      {"write_table", "Writes rows to a table.", make_write_table},
      {"write_csv", "Writes rows to a CSV file.", make_write_csv},
  };
  return kSteps;
}

}  // namespace millrace
