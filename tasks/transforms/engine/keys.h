// Keys are bytes that compare as the values in them do, so one comparison serves every type, in
// memory and in SQLite. Equal numbers give equal keys whatever their types, and so do
// equal instants whatever their offsets.
#pragma once

#include <string>
#include <vector>

#include "tasks/expression/value.h"
#include "tasks/rows/row_batch.h"

namespace millrace {

enum class NullRank { high, low };
inline std::vector<std::string> names_of(NullRank /*tag*/) {
  return {"high", "low"};
}

struct KeyOrder {
  bool descending = false;
  bool nulls_low = false;
  bool ignores_case = false;
};

void append_key(std::string& key, const expression::Value& value, const KeyOrder& order = {});

// Some fields of a stream, as one key.
class KeyFields {
 public:
  void add(std::size_t field, const ColumnType& type, const KeyOrder& order = {});
  // For an id of the row's, which counts only within its file.
  void add_id(std::int64_t RowLinks::*id) { id_ = id; }
  // Likewise for the id in a further link.
  void add_link(std::size_t field) { link_ = field; }

  // Valid until the next call. Throws Error for a row error.
  const std::string& of(const RowBatch& rows, std::size_t row);
  // The same, but written over `room` from `at` on, which it enlarges as needed. Returns its end.
  std::size_t write(const RowBatch& rows, std::size_t row, std::string& room, std::size_t at);
  // Whether the latest key had a NULL in it.
  bool had_null() const { return had_null_; }

 private:
  struct Part {
    std::size_t field;
    expression::Type type;
    KeyOrder order;
  };

  std::vector<Part> parts_;
  std::int64_t RowLinks::*id_ = nullptr;
  std::optional<std::size_t> link_;
  std::string key_;
  std::string room_;
  bool had_null_ = false;
};

}  // namespace millrace
