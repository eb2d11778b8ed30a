#pragma once

#include <array>

#include "tasks/readers/fixed/control_check.h"
#include "tasks/readers/row_buffer.h"

namespace millrace {

// Turns the records of one document into rows. Calls throw BadData.
class RecordShredder {
 public:
  // Borrows its arguments. `page` is that of the records as they are given.
  RecordShredder(const RecordLayout& layout, const CodePage& page, Framing framing,
                 bool counts_characters, RowBuffer& rows);
  // For a piece of the same document.
  RecordShredder(const RecordShredder& whole, RowBuffer& rows)
      : RecordShredder(whole.layout_, whole.page_, whole.framing_, whole.counts_characters_, rows) {
  }
  RecordShredder(const RecordShredder&) = delete;
  RecordShredder& operator=(const RecordShredder&) = delete;

  void take(const RawRecord& record);
  void finish();

  // True if no record depends on another, as it does on a parent or for a control total.
  bool takes_records_apart() const;
  // Learns what finish() must know of a piece that another shredder has taken.
  void learn_from(const RecordShredder& piece, std::int64_t records_before);

 private:
  // The first number of each spelling that a column has had.
  struct Evidence {
    struct Sample {
      std::int64_t line = 0;  // 0 if there was none
      std::string text;
    };
    Sample& of(Decoded spelling) { return samples[static_cast<std::size_t>(spelling)]; }
    void add(const Evidence& later, std::int64_t lines_before);

    std::array<Sample, static_cast<std::size_t>(Decoded::spaced) + 1> samples;
  };
  struct TypeState {
    std::int64_t open_id = 0;   // of the latest record, while later ones can belong to it
    std::int64_t position = 0;  // of that record among its parent's
  };

  bool is_empty_record();
  const RecordType* find_type(bool is_control);
  RowLinks link(const RecordType& type);
  bool has_usual_length(const RecordType& type) const;
  std::optional<Fault> measure(const RecordType& type);
  void add_row(const RecordType& type, std::size_t table, const RowLinks& links,
               std::ptrdiff_t offset);
  void add_occurrences(const RecordType& type, std::size_t table, std::int64_t parent_id,
                       std::ptrdiff_t offset);
  void check_spellings(const FixedTable& table, const FixedColumn& column, Evidence& seen) const;
  Fault column_fault(const FixedTable& table, const FixedColumn& column, std::ptrdiff_t offset,
                     Fault fault) const;
  void reject(const FixedTable& table, const RowLinks& links, std::ptrdiff_t offset, Fault fault);

  const RecordLayout& layout_;
  const CodePage& page_;
  Framing framing_;
  bool counts_characters_;
  RowBuffer& rows_;
  RawRecord record_;
  RecordText text_;
  FieldDecoder decoder_;
  RecordLabel label_;
  std::vector<ControlCheck> checks_;
  std::vector<TypeState> states_;                // by type
  std::vector<std::vector<Evidence>> evidence_;  // by table and column
  std::vector<std::ptrdiff_t> moves_;            // as in RecordFit
  RowBatch count_;
  bool has_blank_records_ = false;
  std::vector<bool> has_skipped_;  // by skipped label
};

}  // namespace millrace
