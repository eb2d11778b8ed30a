#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tasks/rows/table_spec.h"
#include "tasks/settings/setting_types.h"

namespace millrace {

// Names the places where values arise, each a reader's column or a step's field. A name does not
// change when a layout grows.
using Origins = std::set<std::string>;

struct Field : ColumnSpec {
  // True if its type is the one that holds the values seen so far, as for a REST column.
  bool may_widen() const { return read_as != Kind::any; }
  // True for a link or a place among siblings, which says where a row was and not what it holds.
  bool is_placement() const { return name.starts_with('_') && type.kind == Kind::integer; }

  Origins origins;             // whose values can be read in it
  bool is_undeclared = false;  // the data has brought it, and not the workflow
};

// Rows on their way from one step to others.
struct Stream {
  // Names ignore case, as they do in the database.
  std::optional<std::size_t> find(std::string_view field) const;
  // Throws SettingError if there is none, or it is a link, whose ids are not yet those of tables.
  std::size_t index_of(const PlacedText& field) const;
  // Those named, or else all but the placements.
  std::vector<std::size_t> indexes_of(const std::vector<PlacedText>& named) const;
  std::vector<std::string> field_names() const;
  Origins origins_of(const std::vector<std::size_t>& indexes) const;
  // Adds a field that the stream's step makes, or puts it in the place of the one of that name.
  // Returns its index.
  std::size_t put(Field field, Position at);
  // Adds such a field at the end. A column that a file has brought along gives up its name for it.
  void add(const std::string& field, const ColumnType& type, Position at);
  // For a field that is made without a look at the one whose place it would take. Throws
  // SettingError if the data has brought that one, since it may be newer than the workflow.
  void refuse_hiding(const std::string& field, Position at) const;

  std::string name;
  std::vector<Field> fields;
  // The reader that passes on columns which it does not declare. Steps cannot use those.
  std::string open_reader;
  // The reader's key, if it still tells the rows apart. The planner sets it.
  std::vector<std::string> key;
};

// The type that holds the values of both unchanged, if there is one.
std::optional<ColumnType> covering(const ColumnType& a, const ColumnType& b);
// For a field that gets the values of `other` too, before its type is widened.
void widen_read_as(ColumnSpec& field, const ColumnSpec& other);

}  // namespace millrace
