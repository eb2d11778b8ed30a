#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/targets/sink.h"

namespace millrace::conformance {

using Value = std::optional<std::string>;  // as a file would spell it; nothing for NULL
struct Row {
  std::vector<Value> values;
  RowLinks links;  // but for its id: the rows of a file are numbered from 1
};

// A promise does not hold.
class Breach : public Error {
 public:
  using Error::Error;
};

// What the probe's checks work with: a sink, and scratch tables in it. Each check starts without a
// transaction.
class Bench {
 public:
  using Opener = std::function<std::shared_ptr<Sink>()>;

  // Borrows its arguments.
  Bench(const Opener& open, const StopFlag& stop);

  Sink& sink() { return *sink_; }
  const StopFlag& stop() const { return stop_; }
  std::shared_ptr<Sink> other_sink() const { return open_(); }
  void begin() { sink_->begin(stop_); }
  // Closes the connection as it is, and opens another.
  void cut_off();
  // Also those that a probe has left more than an hour ago.
  void drop_tables();

  // One of this probe's own.
  std::string name(std::string_view word) const { return prefix_ + std::string(word); }
  // Each column is a name, a blank, and a type as workflows spell it.
  TableSpec table(std::string_view word, const std::vector<std::string>& columns) const;
  bool has_table(const TableSpec& table);

  // Makes or changes the tables, and writes the rows of each as one file.
  Written load(std::int64_t file_id, const std::vector<TableSpec>& tables,
               const std::vector<std::vector<Row>>& rows);
  // The answer's rows with blanks between them, and bars between their values. In `sql`, {} stands
  // for the table.
  std::string ask(const TableSpec& table, std::string_view sql);
  // The same for `SELECT columns` in the order of `_id`.
  std::string select(const TableSpec& table, std::string_view columns);
  // Those of its columns that are not ours, with blanks between them. They are sorted, since some
  // databases convert a column in its place, and others add a new one at the end.
  std::string columns_of(const TableSpec& table);

  // What the database refuses in order to keep the promise in hand.
  std::vector<std::string> refusals;

 private:
  const Opener& open_;
  const StopFlag& stop_;
  std::string prefix_;
  std::shared_ptr<Sink> sink_;
};

// Throws Breach unless the two are equal.
void expect(std::string_view what, const std::string& found, const std::string& wanted);

}  // namespace millrace::conformance
