#include "tasks/targets/postgres/postgres_row_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "tasks/core/text.h"
#include "tasks/targets/postgres/table_writer.h"

namespace millrace::postgres {
namespace {

constexpr const char* kScratchTables = R"(
CREATE TEMP TABLE IF NOT EXISTS _millrace_upserted (
  offered_id bigint, kept_id bigint, removed boolean) ON COMMIT DELETE ROWS;
CREATE TEMP TABLE IF NOT EXISTS _millrace_bereft (id bigint, depth integer) ON COMMIT DELETE ROWS)";

// The rows whose children go: each that was upserted, and each that the file itself overwrote or
// removed.
constexpr const char* kFindBereft = R"(
WITH ranked AS (
  SELECT *, offered_id < max(offered_id) OVER (PARTITION BY kept_id) AS superseded
  FROM pg_temp._millrace_upserted)
INSERT INTO pg_temp._millrace_bereft
SELECT kept_id, 0 FROM ranked UNION SELECT offered_id, 0 FROM ranked WHERE superseded OR removed)";

class PostgresRowWriter final : public RowWriter {
 public:
  PostgresRowWriter(Transaction& transaction, RowIds& ids, std::vector<TableSpec> tables)
      : transaction_(transaction), ids_(ids), tables_(std::move(tables)) {
    Array oids;
    bool upserts_parents = false;
    for (const TableSpec& table : tables_) {
      oids.add(writers_.emplace_back(transaction, ids, table, writers_.size()).table().oid);
      upserts_parents |= !table.key.empty() && has_children(table);
    }
    if (upserts_parents) transaction.execute(kScratchTables);
    deferred_ = join(transaction
                         .query("SELECT DISTINCT connamespace::regnamespace || '.' || "
                                "quote_ident(conname) FROM pg_constraint WHERE condeferred AND "
                                "conrelid = ANY ($1)",
                                {oids})
                         .texts(),
                     ", ");
  }

  void begin_file(const FilePlace& file, const std::string& /*tag*/) override {
    file_ = {.file_id = file.file_id, .id_base = ids_.last(), .yields_after = file.yields_after};
    written_ = {};
    counts_.assign(tables_.size(), 0);
  }

  void write(std::size_t table, const RowBatch& rows, const std::string& tag) override {
    if (rows.size() == 0) return;
    for (std::size_t row = 0; row < rows.size(); ++row)
      ids_.use_up_to(file_.id_base + std::max(rows.links(row).id, rows.links(row).parent_id));
    file_.name = tag;
    Overwrites overwrites;
    const std::vector<Upserted> upserted = writers_[table].write(rows, file_, overwrites);
    if (!upserted.empty() && has_children(tables_[table])) note_for_children(upserted);
    written_.overwrites.add(overwrites);
    counts_[table] += static_cast<std::int64_t>(rows.size());
  }

  Written end_file() override {
    try {
      if (std::exchange(has_upserted_parents_, false)) replace_children();
      // Left to the commit, they could not be laid at one file's door.
      if (!deferred_.empty()) {
        transaction_.execute(
            fmt::format("SET CONSTRAINTS {0} IMMEDIATE; SET CONSTRAINTS {0} DEFERRED", deferred_));
      }
    } catch (const Failure& failure) {
      if (!failure.blames_values()) throw;
      throw Refused("the database refused the file's rows: " + failure.reason,
                    "Correct the file, or change that rule of the table.");
    }
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (counts_[table] > 0) written_.rows.add(tables_[table].name, counts_[table]);
    }
    return std::move(written_);
  }

  RowCounts remove(const Load& load) override {
    transaction_.be_alone();
    RowCounts removed;
    // Children first, in case the user has tied them to their parents.
    for (std::size_t table = tables_.size(); table-- > 0;) {
      if (!tables_[table].outlives_files) remove_from(writers_[table].table(), load, removed);
    }
    for (const auto& entry : load.rows.entries()) {
      if (std::ranges::count(tables_, entry.table, &TableSpec::name) > 0) continue;
      if (const auto table = find_table(transaction_, entry.table))
        remove_from(*table, load, removed);
    }
    return removed;
  }

 private:
  bool has_children(const TableSpec& table) const {
    return std::ranges::any_of(tables_, [&](const TableSpec& other) {
      return std::ranges::count(other.parents, table.name) > 0;
    });
  }

  void remove_from(const Table& table, const Load& load, RowCounts& removed) {
    ensure_index(transaction_, table, "_file_id");
    const std::string sql = fmt::format("DELETE FROM {} WHERE _file_id = $1", table.sql_name);
    if (const std::int64_t rows = transaction_.query(sql, {load.id}).changes())
      removed.add(table.stored_name, rows);
  }

  void note_for_children(const std::vector<Upserted>& upserted) {
    static const std::string kSql = "COPY pg_temp._millrace_upserted FROM STDIN";
    std::string& rows = transaction_.copy(kSql, "_millrace_upserted", 0).rows;
    for (const Upserted& row : upserted)
      rows += fmt::format("{}\t{}\t{}\n", row.offered_id, row.kept_id, row.removed);
    transaction_.added();
    has_upserted_parents_ = true;
  }

  // New children move to their parent's old id before grandchildren go, so that those of a row
  // that was upserted and then orphaned go too.
  void replace_children() {
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (!tables_[table].parents.empty())
        ensure_index(transaction_, writers_[table].table(), "_parent_id");
    }
    transaction_.execute(kFindBereft);
    bool has_deeper = remove_children(0);
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (tables_[table].parents.empty()) continue;
      transaction_.execute(
          fmt::format("UPDATE {} t SET _parent_id = u.kept_id FROM pg_temp._millrace_upserted u "
                      "WHERE t._parent_id = u.offered_id",
                      writers_[table].table().sql_name));
    }
    for (int depth = 1; has_deeper; ++depth) has_deeper = remove_children(depth);
    transaction_.execute(
        "DELETE FROM pg_temp._millrace_upserted; DELETE FROM pg_temp._millrace_bereft");
  }

  // Returns true if any of them may have children of their own.
  bool remove_children(int depth) {
    bool has_deeper = false;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (tables_[table].parents.empty()) continue;
      const std::string sql = fmt::format(
          "WITH gone AS (DELETE FROM {} t USING pg_temp._millrace_bereft b WHERE t._parent_id = "
          "b.id AND b.depth = {} RETURNING t._id) INSERT INTO pg_temp._millrace_bereft "
          "SELECT _id, {} FROM gone WHERE {}",
          writers_[table].table().sql_name, depth, depth + 1, has_children(tables_[table]));
      has_deeper |= transaction_.execute(sql).changes() > 0;
    }
    return has_deeper;
  }

  Transaction& transaction_;
  RowIds& ids_;
  std::vector<TableSpec> tables_;
  std::deque<TableWriter> writers_;
  std::string deferred_;  // the user's constraints that wait for the commit
  bool has_upserted_parents_ = false;
  FileTag file_;
  Written written_;
  std::vector<std::int64_t> counts_;  // by table
};

}  // namespace

std::unique_ptr<RowWriter> prepare_row_writer(Transaction& transaction, RowIds& ids,
                                              std::vector<TableSpec> tables) {
  return std::make_unique<PostgresRowWriter>(transaction, ids, std::move(tables));
}

}  // namespace millrace::postgres
