// The XML Schemas of a feed: the checker for files, and what they say about repetition and types.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/rows/table_spec.h"

namespace millrace {

class SchemaValidator;
struct ContentModel;

struct Declaration {
  std::string name;
  std::string space;
  bool attribute = false;
  bool repeats = false;
  const ContentModel* content = nullptr;  // shared by all declarations of one type
};

struct ContentModel {
  std::vector<Declaration> children;
  std::optional<ColumnType> value;  // empty if the type allows no text

  const Declaration* find(std::string_view name, bool attribute) const;
};

class Schema {
 public:
  // Reads the files and those that they include or import. Throws Error if one is not a valid
  // schema or is named by a URL, or if two are for the same root element.
  explicit Schema(const std::vector<std::string>& paths);
  Schema(const Schema&) = delete;
  Schema& operator=(const Schema&) = delete;

  // Its children are the elements that can be a document's root.
  const ContentModel& document() const { return *document_; }
  const SchemaValidator& validator() const { return *validator_; }
  const std::vector<std::string>& files() const { return files_; }

 private:
  std::deque<ContentModel> models_;
  const ContentModel* document_ = nullptr;
  std::vector<std::string> files_;
  std::shared_ptr<const SchemaValidator> validator_;
};

}  // namespace millrace
