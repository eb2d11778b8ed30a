// A step at work.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tasks/rows/row_batch.h"
#include "tasks/rows/step_counts.h"
#include "tasks/transforms/engine/session_state.h"
#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/engine/stream.h"

namespace millrace {

// An operator's surroundings.
class StepSite {
 public:
  virtual ~StepSite() = default;

  virtual const Transform& step() const = 0;
  virtual const Stream& input(std::size_t index) const = 0;
  // True if the side input was read beforehand, into session().references.
  virtual bool side_is_reference() const = 0;
  virtual SessionState& session() const = 0;

  virtual void emit(std::size_t output, const RowBatch& rows) = 0;
  // A row of `stream` has an error. Throws unless the session sets such rows aside.
  virtual void reject(const Stream& stream, const RowBatch& rows, std::size_t row,
                      const std::string& reason) = 0;
  // A row's `_file`.
  virtual const std::string& file_of(const RowLinks& links) const = 0;
  // For a row that stands for no single row of the input.
  virtual RowLinks new_links() const = 0;

  // The tables that get values of this origin, each with the column that has them.
  virtual std::vector<std::pair<std::string, std::string>> columns_of(
      const std::string& origin) const = 0;
  virtual bool has_step(const std::string& name) const = 0;

  StepCount count;  // `in`, `out` and `rejected` are counted for the operator
};

// A table that a step's output is written to.
struct TableRequest {
  std::vector<std::string> key;
  bool has_own_key = false;  // and not its reader's
  bool has_mode = false;
  bool replaces = false;
  bool by_action = false;
  std::optional<PlacedText> parent;
  std::optional<Lineage> lineage;
  // These two are as in TableSpec.
  bool takes_plain_actions = false;
  std::string was;
};

// What the session must know of an operator, to give it its place and its rows their ids.
struct OperatorTraits {
  enum class Identity {
    kept,        // each row comes from one input row, in order, and at most once in an output
    renumbered,  // each comes from one input row, and keeps its parent
    lost,
  };

  // Why its result depends on which rows it is given together. Empty if it does not.
  std::string state;
  std::string numbered_field;  // in which no two rows ever get the same value
  bool holds_rows = false;     // it may emit in finish()
  bool mixes_files = false;    // with `scope: run`, one file's share cannot be taken out again
  bool is_serial = false;      // it needs the files in order, or the sink
  bool drops_rows = false;     // an output may lack a row that has no error
  bool multiplies = false;     // it makes several rows of one, without a side input
  bool sums_up = false;        // each of its rows stands for a group
  bool sets_variables = false;
  bool changes_side = false;  // it changes its copy of the rows that it looks in
  bool is_check = false;      // its output takes the place of its input, under the same name
  bool only_warns = false;
  bool marks_rows = false;  // with a RowAction
  bool writes_files = false;
  bool appends_to_file = false;
  bool uses_network = false;
  Identity identity = Identity::kept;
  std::optional<TableRequest> table;
  Origins written;  // of the fields that it writes to a table or a file
  // If it matches rows with their parents: the input that has the children.
  std::optional<std::size_t> child_input;
  std::string linked_stream;  // the parents' stream, if a further link is matched
  // Further pairs of inputs that it matches by `_parent_id`: the children's, and the parents'.
  std::vector<std::pair<std::size_t, std::size_t>> nested_inputs;
};

class Operator {
 public:
  explicit Operator(StepSite& site) : site_(site) { site.step().outline(traits); }
  virtual ~Operator() = default;

  // A file or a run starts, as the scope says: all state is forgotten.
  virtual void begin() {}
  // By its end, every row must have been emitted, counted or held.
  virtual void push(std::size_t input, const RowBatch& rows) = 0;
  virtual void finish() {}
  // For state that lasts from file to file: undo() goes back to the latest keep().
  virtual void keep() {}
  virtual void undo() {}

  // Both are filled by the constructor.
  std::vector<Stream> outputs;
  OperatorTraits traits;

 protected:
  // Emits `rows` and clears them: always, or only once they are worth it.
  void flush(std::size_t output, RowBatch& rows) {
    if (rows.size() > 0) site_.emit(output, rows);
    rows.clear();
  }
  void flush_if_full(std::size_t output, RowBatch& rows) {
    if (rows.bytes() >= std::size_t{128} * 1024) flush(output, rows);
  }
  // Adds an output with the step's name and the first input's fields.
  Stream& pass_fields_on() {
    outputs.push_back(site_.input(0));
    outputs.back().name = site_.step().name;
    return outputs.back();
  }

  StepSite& site_;  // NOLINT(readability-identifier-naming): for the operators' own use
};

}  // namespace millrace
