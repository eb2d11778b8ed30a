#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/document_parser.h"
#include "tasks/readers/draft/type_guess.h"
#include "tasks/readers/layout/layout.h"

namespace millrace {

// Writes out, as a mapping that can be edited, the tables that samples would get automatically.
class MappingDraft {
 public:
  // `parser` must give the format. With `folds_recursion`, an element that contains itself gets one
  // table for every depth.
  MappingDraft(const ParserSettings& parser, bool folds_recursion)
      : parser_(parser), folds_recursion_(folds_recursion), layout_({}, parser.schema.get()) {}

  // Finds the JSON objects whose keys are data. Call it before add_sample(), which reports the
  // faults that this passes over.
  void find_keyed_objects(const std::vector<const Delivery*>& samples, const StopFlag& stop);
  // Throws BadData.
  void add_sample(const Delivery& sample, const StopFlag& stop);

  // Whether the // of a folded table would also match elements that belong elsewhere.
  bool is_ambiguous() const;

  struct Result {
    std::string name;  // of the first table
    std::string yaml;  // the `namespaces` and `tables` settings
  };
  // Throws Error if the samples hold no record.
  Result finish(const std::string& indent);

 private:
  void parse(const Delivery& sample, const StopFlag& stop, DocumentEvents& events) const;
  bool is_json() const;
  bool is_key(int node) const;
  std::string any_key_step(int node) const;
  std::string step(int node);
  std::string rows_path(int node);
  std::string column_path(int node, int owner);
  std::string column_yaml(int node, int owner);
  std::string table_yaml(int owner, const std::string& indent);

  const ParserSettings& parser_;
  bool folds_recursion_;
  Layout layout_;
  std::map<int, TypeGuess> guesses_;
  std::set<int> empty_objects_;  // the nodes that have been a JSON object with no value in it
  std::map<int, std::string> uris_;
  std::map<std::string, std::string> prefixes_;  // by URI
};

}  // namespace millrace
