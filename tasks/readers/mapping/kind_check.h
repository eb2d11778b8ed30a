#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/mapping/mapping.h"
#include "tasks/readers/mapping/stray_values.h"

namespace millrace {

// Tells a document of the feed that has no rows from a document of another kind, which would
// otherwise load as empty. One row and one column settle it, so events need only be passed on until
// then.
class KindCheck {
 public:
  // Borrows the mapping.
  explicit KindCheck(const Mapping& mapping);

  void begin_document(bool is_json);
  // The root has depth 1, and a parent without a name.
  void start(const StartTag& tag, std::size_t depth, const Name& parent);
  // The element that has just started has this step's name, whatever its predicates say.
  void match(const PathStep& step);
  // It matches this node.
  void arrive(const MatchNode& node);
  void text(std::string_view piece);
  void end();
  void see_row() { has_rows_ = true; }
  void see_column() { has_columns_ = true; }
  bool is_settled() const { return has_rows_ && has_columns_; }
  // Throws BadData if the document is of the wrong kind.
  void end_document() const;

 private:
  struct TableEvidence {
    // The element that its rows lie in is there, or one on the way to it is there and is empty.
    bool has_container = false;
    bool has_namesake = false;  // an element with children has the name of its rows
  };

  bool proves_kind(std::size_t table) const;
  [[noreturn]] void refuse_root() const;
  [[noreturn]] void refuse_content() const;

  const Mapping& mapping_;
  std::optional<StrayValues> strays_;  // if some table's `rows` names only the root above them
  bool is_json_ = false;
  bool has_rows_ = false;
  bool has_columns_ = false;
  bool has_values_ = false;
  bool is_recognised_ = false;
  bool root_has_children_ = false;
  std::string root_;
  std::vector<TableEvidence> tables_;
  std::vector<const MatchNode*>
      still_empty_;  // what the latest element matches, until it has content
};

}  // namespace millrace
