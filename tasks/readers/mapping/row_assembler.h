#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tasks/readers/mapping/mapping.h"
#include "tasks/readers/row_buffer.h"
#include "tasks/rows/text_buffer.h"
#include "tasks/system/spool.h"

namespace millrace {

// What one column's path has found inside one element.
struct Slot {
  int matches = 0;
  bool open = false;  // its element has not ended yet
  bool nil = false;
  TextBuffer text;
  Position at;  // of the latest match
};

// One element at which the paths of a Mapping::Scope start.
struct OpenScope {
  explicit OpenScope(Disk& disk) : waiting(disk) {}

  const Mapping::Scope* scope = nullptr;
  std::size_t depth = 0;
  Position at;
  std::vector<Slot> slots;
  bool used = false;  // a row has taken values from it
  Spool waiting;      // rows inside it that need a value which may still come

  // If it is a row's own element:
  RowLinks links;
  std::vector<std::int64_t> child_rows;  // by table
};

// Turns filled slots into typed rows, and holds rows back until their last value is known.
class RowAssembler {
 public:
  RowAssembler(const Mapping& mapping, Disk& disk);

  void begin_document(RowBuffer& rows);
  // The scope stays where it is until its element ends.
  OpenScope& open(std::size_t scope, std::size_t depth, Position at);
  // The element at `depth` ends. Throws BadData.
  void close(std::size_t depth) {
    while (!open_.empty() && open_.back()->depth == depth) close_innermost();
  }
  bool has_open_scope() const { return !open_.empty(); }

 private:
  struct Value {
    std::string_view text;
    bool null = true;
    Position at;
  };
  struct Pool {
    std::vector<std::unique_ptr<OpenScope>> scopes;
    std::size_t used = 0;
  };

  void link(OpenScope& row);
  void close_innermost();
  void take_values(OpenScope& from);
  void pass_outwards(const OpenScope& from, const RowLinks& links, std::size_t row_depth);
  void hold(OpenScope& in, const RowLinks& links, std::size_t row_depth);
  void resume(OpenScope& from, std::string_view record);
  void settle_values(const Mapping::Table& table);
  void emit(std::size_t table, const RowLinks& links);
  void refuse_repeats(const OpenScope& scope) const;
  static bool lacks_key(const Mapping::Column& column, const Value& value);
  void reject(std::size_t table, const RowLinks& links, RowBatch& batch, const Value& unfit);
  Fault fault_of(std::size_t table, std::size_t column, const std::string& cause,
                 std::string remedy, Position at) const;

  const Mapping& mapping_;
  Disk& disk_;
  RowBuffer* rows_ = nullptr;
  std::vector<Pool> pools_;       // by scope; several are in use when elements nest
  std::vector<OpenScope*> open_;  // outermost first
  std::vector<Value> values_;     // of the row in hand, by column, and then by alternative
  std::string record_;
};

}  // namespace millrace
