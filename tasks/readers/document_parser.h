#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/csv/csv_dialect.h"
#include "tasks/readers/events.h"
#include "tasks/readers/excel/sheet_settings.h"
#include "tasks/readers/input/expansion_budget.h"
#include "tasks/readers/input/file_kinds.h"
#include "tasks/readers/input/unpacker.h"
#include "tasks/readers/shredder.h"
#include "tasks/readers/xml/dtd.h"
#include "tasks/readers/xsd/schema.h"

namespace millrace {

class TableDocument;

struct ParserSettings {
  std::optional<Format> format;         // empty: by each document's extension, else XML
  std::optional<std::string> encoding;  // overrides what the documents declare
  std::shared_ptr<const Schema> schema;
  std::string record_name = "records";  // of the top table, for JSON and CSV
  bool has_one_root = false;            // unlike CSV files, and all sheets, go to that table too
  CsvDialect csv;                       // all but its syntax holds for sheets too
  SheetSettings sheets;
  std::vector<std::string> members;  // patterns; empty: by extension
  std::int64_t max_expansion = 200;
  bool are_options = false;  // they come from a command line, so remedies name its options

  // Puts all rows into the table `name`, and gives those of sheets a column that tells them apart.
  void use_one_root(const std::string& name);
  // With a `delimiter`, a document is CSV unless both its name and its start say otherwise.
  Format format_for(const Document& document) const;
  // True if `members` or else its extension chooses a member, whose name is without ".gz".
  bool wants_member(std::string_view name) const;
  std::shared_ptr<const Dtd> dtd;
};

// Turns a delivery into events: unpacks it, and gives each document to the right parser.
class DocumentParser {
 public:
  // With `make_shredder`, long documents may be read in pieces. It gives more shredders like the
  // one that gets the events.
  explicit DocumentParser(const ParserSettings& settings, MakeShredder make_shredder = {})
      : settings_(settings),
        make_shredder_(std::move(make_shredder)),
        unpacker_(settings.max_expansion) {}

  // `restart` must forget all events so far and say where the next ones go; it is called at the
  // start, and once more if the quick parser gives up. `rows`, if given, hears of members.
  void parse(Content& content, const std::function<DocumentEvents&()>& restart, RowBuffer* rows);

  // Only unpacks, and hands over each document that the settings ask for.
  void visit(Content& content, RowBuffer* rows, const std::function<void(const Document&)>& read);
  // For use within visit(): hands over the table of a CSV document, or those of a workbook.
  void read_tables(const Document& document, Format format, const KnownHeaders& known,
                   RowBuffer* rows, const std::function<void(TableDocument&)>& read);

 private:
  void parse_all(Content& content, DocumentEvents& events, RowBuffer* rows, bool carefully);
  void unpack(Content& content, RowBuffer* rows, const std::function<void(const Document&)>& read);
  void parse_xml(const Document& document, DocumentEvents& events, const RowBuffer* rows,
                 bool carefully) const;
  void parse_json(const Document& document, DocumentEvents& events, RowBuffer* rows) const;

  const ParserSettings& settings_;
  MakeShredder make_shredder_;
  Unpacker unpacker_;
  // Of the delivery in hand:
  std::optional<ExpansionBudget> workbook_budget_;
  const StopFlag* stop_ = nullptr;
};

}  // namespace millrace
