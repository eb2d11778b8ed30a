#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "tasks/targets/odbc/dictionary.h"
#include "tasks/targets/odbc/transaction.h"

namespace millrace::odbc {

// The user's tables as the transaction has left them, and its changes to them.
class Tables final : public TableDialect {
 public:
  // Borrows the transaction.
  explicit Tables(Transaction& transaction) : transaction_(transaction) {}

  // Valid until a table is changed. Throws Error if there is none.
  const Table& describe(const std::string& name);
  // Grows whenever a description may have become outdated.
  std::int64_t version() const { return transaction_.tables_version() + changes_; }

  std::string quote(std::string_view name) const override;
  std::string stored_name(std::string_view name) const override { return link_.stored_name(name); }
  std::string type_name(const ColumnType& type) const override;
  std::string own_name(const std::string& name) const override;
  std::optional<StoredTable> find(const std::string& name) override { return look_up(name); }
  std::string obstacle(const std::string& name) override;
  Columns columns(const StoredTable& table) override;
  Keys keys(const StoredTable& table, const std::string& ours) override;
  std::vector<std::string> deferred_constraints(const StoredTable& table) override;
  std::vector<std::string> taken_names() override;
  bool is_of_our_making(const StoredTable& table) override;

  // These are in table_changes.cpp.
  void create(const TableSpec& spec) override;
  void create_own(SqlDialect& dialect, const std::string& name,
                  const std::string& columns) override;
  void add_columns(const StoredTable& table, const std::vector<ColumnSpec>& columns) override;
  void create_key(SqlDialect& dialect, const StoredTable& table, const std::string& index,
                  const std::vector<std::string>& columns) override;
  void fit_for_key(const TableSpec& spec) override;
  void drop_key(const StoredTable& table, const std::string& index) override;
  void rename(const StoredTable& table, const std::string& name) override;
  void rename_column(const StoredTable& table, const std::string& from,
                     const std::string& to) override;
  void ensure_index(const StoredTable& table, std::string_view column) override;
  void drop_moved_columns(const Promotion& promotion) override;
  // Gives a column that follows its values another kind. `key_texts` is as for full_type().
  void retype(const Table& table, const Column& column, Kind kind, std::size_t key_texts);

 private:
  const std::optional<Table>& look_up(const std::string& name);
  std::optional<Table> find_in(const std::string& schema, const std::string& name);
  const std::vector<std::string>& names_in(const std::string& schema);
  void forget_if_outdated();
  // Call it once a table has been changed.
  void forget(const std::string& name);
  std::vector<Repair>::iterator pending_drop(const std::string& table, const std::string& column);

  // `key_texts` is the number of texts in the key if the column is one of them, or else 0.
  std::string full_type(const ColumnType& type, std::size_t key_texts, bool follows_values) const;
  void add_comments(const std::string& schema, const std::string& table,
                    const std::vector<ColumnSpec>& columns,
                    std::vector<std::string>& statements) const;
  void create_in(const std::string& schema, const std::string& name, const std::string& definitions,
                 const std::vector<ColumnSpec>& columns);
  bool is_too_long_for_key(const Column& column) const;
  std::string making_key(const Table& table, const std::string& index,
                         const std::vector<std::string>& columns) const;
  // `before` follows its present type in the statement that undoes this.
  void alter_type(const Table& table, const Column& column, const std::string& type,
                  const std::string& before);
  std::string dropping_index(const Table& table, const std::string& index) const;
  bool keep_dropped_column(const Table& table, const ColumnSpec& column);
  void move_table(const std::string& schema, const std::string& from, const std::string& to);
  std::string dependent(const Table& table, const std::string& column);
  void require_free_to_rename(const Table& table, const std::string& column);

  Transaction& transaction_;
  Link& link_ = transaction_.link();
  std::map<std::string, std::vector<std::string>> names_;  // by schema
  std::map<std::string, std::optional<Table>> known_;      // by name in lower case
  std::set<std::pair<std::string, std::string>> indexed_;
  std::set<std::string> not_ours_to_index_;
  std::int64_t known_at_ = 0;
  std::int64_t changes_ = 0;
};

// As Tables::retype() takes it.
std::size_t key_texts_with(const TableSpec& spec, std::size_t column);

}  // namespace millrace::odbc
