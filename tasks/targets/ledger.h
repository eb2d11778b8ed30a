#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "tasks/interface/delivery.h"
#include "tasks/rows/effects.h"
#include "tasks/rows/row_counts.h"
#include "tasks/system/error.h"
#include "tasks/targets/lineage_log.h"
#include "tasks/targets/overwrite_log.h"

namespace millrace {

class SqlDialect;

// One delivery as one session loaded it: a row of `_millrace_files`.
struct Load {
  enum class Status {
    loaded,
    incomplete,  // a later session refused the file, so the name's next delivery replaces it
    replaced,    // its rows were removed
    unloaded,    // likewise, with nothing in their place
  };

  bool has_rows() const { return status == Status::loaded || status == Status::incomplete; }

  std::int64_t id = 0;  // the rows' `_file_id`; grows in the order that deliveries took effect
  std::int64_t source_id = 0;
  std::string name;
  std::string workflow;
  std::string session;
  std::string step;
  std::string pass;  // the token of the pass that loaded it
  std::uint64_t size = 0;
  std::string hash;
  RowCounts rows;
  Status status = Status::loaded;
  Effects effects;
  Provenance provenance;
};

// What a ledger says of itself when a transaction begins.
struct LedgerHeader {
  std::string id;  // the database's identity, which its copies share; empty if it has no ledger
  bool is_format_1 = false;           // only where the transaction just reads
  std::int64_t last_format_1_id = 0;  // the last load from before it was migrated
};

// For a ledger whose format is newer than `known`.
Error newer_ledger(const std::string& database, std::int64_t format, std::int64_t known);

std::string_view word_for(Load::Status status);
Load::Status load_status_from(std::string_view word);

// Which delivery each session has loaded. Every call needs the sink's transaction to be open.
//
// Where workers write side by side, what a look-up tells may be out of date by the commit. So each
// load names the step's previous load of the same name, and a unique key lets only one of two
// loads follow it. The other worker gets MustRetry.
class Ledger {
 public:
  using Filter = std::function<bool(const Load&)>;
  using PathTest = std::function<bool(const std::string& path)>;

  // Borrows the dialect.
  explicit Ledger(SqlDialect& dialect) : dialect_(dialect) {}

  const LedgerHeader& header() const;
  OverwriteLog overwrites() { return OverwriteLog(dialect_); }
  LineageLog lineage() { return LineageLog(dialect_); }

  // The number of this folder in the ledger, or 0.
  std::int64_t find_source(const Source& source);
  // The same, but a folder that has none gets `otherwise`, or a new one if that is 0.
  std::int64_t source_id(const Source& source, std::int64_t otherwise = 0);
  // True if every path by which this host has known the folder `is_gone`, and there was one.
  bool is_source_gone(std::int64_t source_id, const PathTest& is_gone);
  // Tells which deliveries will be asked about, so that they can be looked up together.
  void expect(std::span<const std::shared_ptr<const Delivery>> deliveries);
  // The newest load that `accept` takes, among those that still have their rows.
  std::optional<Load> latest_named(std::int64_t source_id, const std::string& name,
                                   const Filter& accept);
  // Newest first, whatever their status and folder.
  std::vector<Load> all_named(const std::string& name);
  std::optional<Load> find(std::int64_t id);
  std::set<std::int64_t> ids_from(std::int64_t id);
  // Oldest first. Only those whose name is wanted are read whole.
  void each_load(const std::function<bool(const std::string& name)>& is_wanted,
                 const std::function<void(Load load)>& visit);
  std::optional<Load> latest_hashed(std::int64_t source_id, const std::string& hash,
                                    const Filter& accept);
  // The same for an encrypted file, by the hash of its plain text.
  std::optional<Load> latest_decrypted(std::int64_t source_id, const std::string& hash,
                                       const Filter& accept);
  // The newest with this name among the loads of other folders, where the folder `is_gone`.
  std::optional<Load> latest_stranded(const std::string& name, const PathTest& is_gone,
                                      const Filter& accept);
  std::int64_t source_count();
  // An id for a load that is about to start.
  std::int64_t next_id();
  // No id up to this one will be given out from now on.
  void skip_ids_to(std::int64_t id);
  // Must follow latest_named() or all_named() for the same name, with no other name in between.
  // Replaces the load that has its id, if there is one.
  void record(const Load& load);
  // Changes what a recorded load wrote.
  void amend(std::int64_t id, const RowCounts& rows, const Effects& effects);
  void set_status(std::int64_t id, Load::Status status);
  // Stores the load's status, delivery and revision.
  void revise(const Load& load);
  // How many rows each load has in a table. Empty if there is no such table. One without lineage
  // counts by its key table, if it has one.
  std::map<std::int64_t, std::int64_t> count_rows(const std::string& table);
  // True also where that cannot be told.
  bool has_rows(const Load& load, const std::string& table);

  // A refused delivery keeps its place among the loads, so that a replay of it does not put its
  // values over those of files that came later. Returns the id that it would have had.
  std::int64_t keep_place(const Delivery& delivery, const std::string& hash,
                          const std::string& session);
  // That of the refusal of these bytes, or else of the name's latest; with the session.
  std::optional<std::pair<std::int64_t, std::string>> kept_place(std::int64_t source_id,
                                                                 const std::string& name,
                                                                 const std::string& hash);

  // Named values that commit with the rows, such as a sequence's last number.
  std::optional<std::string> stored_value(std::string_view kind, const std::string& name);
  // The same without the lock, which would keep workers from appending side by side.
  std::optional<std::string> peek_value(std::string_view kind, const std::string& name);
  std::map<std::string, std::string> stored_values(std::string_view kind);
  // Without a value, the name is removed.
  void store_value(std::string_view kind, const std::string& name,
                   const std::optional<std::string>& value);

 private:
  SqlDialect& dialect_;
  std::unordered_set<std::string> new_names_;  // those that expect() found no load of
  std::vector<Load> namesakes_;                // from the latest look-up by name, newest first
  bool has_hash_index_ = false;                // as far as is known since expect()
};

}  // namespace millrace
