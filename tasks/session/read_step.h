// The steps that rows come from.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tasks/interface/decryption_settings.h"
#include "tasks/interface/redelivery.h"
#include "tasks/interface/task.h"
#include "tasks/readers/csv/kept_columns.h"
#include "tasks/readers/document_parser.h"
#include "tasks/readers/reader.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {

class Queryable;
struct Written;
class Ledger;

// A script that prints a list of files.
struct ListCommand {
  static constexpr std::string_view kTitle = "list_command";
  static constexpr std::string_view kShortForm = "shell";
  void declare(Settings& settings);

  Verbatim shell;
  PathSetting directory;
};

// Which deliveries a step reads: one file, a list, or else the pass's files.
struct InputSettings {
  void declare(Settings& settings);
  bool names_files() const { return file || list || list_command; }

  std::optional<PathSetting> file;
  std::optional<PathSetting> list;
  std::optional<ListCommand> list_command;
  std::vector<std::string> match;  // patterns; see Routing
  std::optional<Duplicates> duplicates;
  std::optional<Redelivery> redelivery;
  std::optional<DecryptionSettings> pgp;
};

// Declares the settings for how files are packed and encoded.
void declare_packing(ParserSettings& parser, Settings& settings);
// Throws Error if iconv does not know the encoding.
void check_encoding(const std::string& encoding);

// Columns that a step passes on without declaring them.
using OtherColumnNames = std::vector<std::string>;

// What a delta load keeps in the database beside its rows. Calls come inside their transaction.
class DeltaState {
 public:
  virtual ~DeltaState() = default;
  // True if the answer has every row of this table of its source, so that any other is gone.
  virtual bool is_whole(std::size_t table) const = 0;
  // Counts the `removed` rows of such a table. Throws Error if they are too many to be believed.
  virtual void count_removal(const TableSpec& table, std::int64_t removed,
                             Written& written) const = 0;
  // Says which tables, in lower case, keep the rows of a table of its source. Throws Error if one
  // of them has missed earlier rows.
  virtual void note_targets(Ledger& ledger, std::size_t table,
                            const std::set<std::string>& targets) const = 0;
  // Throws Error if another run has saved its own since the query began.
  virtual void save(Ledger& ledger) const = 0;
};

class ReadStep : public Step {
 public:
  // The result of a query, as a delivery.
  struct Answer {
    std::shared_ptr<const Delivery> delivery;
    std::set<std::string> own_tables_read;    // of the session's database, in lower case
    std::shared_ptr<const RowSource> source;  // if its tables are known only now
    std::shared_ptr<const DeltaState> delta;
  };

  // Empty if they are laid out automatically.
  virtual std::vector<TableSpec> tables(const OtherColumnNames& others) const = 0;
  // It borrows this step. An automatic layout is read from `catalogue`, and so needs the sink's
  // transaction. Null if the source comes with the answer.
  virtual std::unique_ptr<RowSource> source(Catalogue& catalogue,
                                            const KeptColumns& others) const = 0;

  // How it unpacks and decodes files. A query has the defaults.
  virtual const ParserSettings& parser() const;

  virtual bool keeps_other_columns() const { return false; }
  // Throws as a Reader does.
  virtual KeptColumns other_columns(Content& /*content*/) const { return {}; }

  // A query has no `input`. `own` is the session's database, at the location `into`; or null.
  virtual bool is_query() const { return false; }
  // Those that can keep a query from giving a run the rows of the run before.
  virtual std::vector<std::string> variables() const { return {}; }
  virtual bool uses_network() const { return false; }
  virtual bool queries(const DatabaseSetting& /*into*/) const { return false; }
  virtual bool names_table(const std::string& /*table*/) const { return false; }
  virtual Answer ask(const TaskContext& /*context*/, const DatabaseSetting& /*into*/,
                     Queryable* /*own*/) const {
    return {};
  }

  bool has_automatic_layout() const { return tables({}).empty(); }
  bool reads_pass() const { return !is_query() && !input.names_files(); }
  bool reads_one_document() const;

  InputSettings input;
};

}  // namespace millrace
