#include "tasks/http/rest/spooled_rows.h"

#include <fmt/core.h>

#include "tasks/http/rest/rest_tables.h"
#include "tasks/system/clock.h"
#include "tasks/system/spool.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

class SpooledRows final : public RowSource {
 public:
  SpooledRows(std::vector<TableSpec> tables, std::set<std::size_t> delta_tables,
              std::int64_t run_id, std::int64_t last_id)
      : tables_(std::move(tables)),
        delta_tables_(std::move(delta_tables)),
        run_id_(run_id),
        last_id_(last_id) {
    for (TableSpec& table : tables_) {
      table.columns.push_back({"_run_id", {Kind::integer}});
      table.columns.push_back({"_loaded_at", {Kind::timestamp}});
    }
  }

  std::vector<TableSpec> tables() const override { return tables_; }
  bool is_delta(std::size_t table) const override { return delta_tables_.contains(table); }
  std::unique_ptr<Reader> make_reader(Disk& /*disk*/) const override {
    return std::make_unique<Unpacking>(*this);
  }

 private:
  class Unpacking final : public Reader {
   public:
    explicit Unpacking(const SpooledRows& source) : source_(source) {}

    void read(Content& content, RowBuffer& rows) override {
      rows.reserve_ids(source_.last_id_);
      SpooledRecords records(content);
      while (auto record = records.next()) {
        while (!record->empty()) {
          const auto table = unpack<std::size_t>(*record);
          const auto size = unpack<std::size_t>(*record);
          row_.clear();
          row_.unpack_row(record->substr(0, size));
          record->remove_prefix(size);
          if (const auto gap = gap_in_key(source_.tables_[table], row_)) {
            reject(source_.tables_[table], *gap, rows);
            continue;
          }
          for (std::size_t column = row_.width() + 2;
               column < source_.tables_[table].columns.size(); ++column)
            row_.add_null();
          row_.add_integer(source_.run_id_);
          row_.add_text(source_.loaded_at_);
          rows.add_rows(table, row_);
        }
      }
    }

   private:
    void reject(const TableSpec& table, std::size_t gap, RowBuffer& rows) const {
      std::vector<std::string> names;
      for (std::size_t column = 0; column < row_.width(); ++column)
        names.push_back(table.columns[column].name);
      rows.reject(
          row_.links(0),
          {fmt::format("a record of {} has no value for its key {}", table.name,
                       in_quotes(names[gap])),
           "Name a key that every record has, or set such records aside with `on_error: reject`."},
          RowValues(names, row_, 0).all());
    }

    const SpooledRows& source_;
    RowBatch row_;
  };

  std::vector<TableSpec> tables_;
  std::set<std::size_t> delta_tables_;
  std::int64_t run_id_;
  std::int64_t last_id_;
  std::string loaded_at_ = utc_timestamp(now());
};

}  // namespace

void RowSpooler::add(std::size_t table, const RowBatch& row) {
  packed_.clear();
  row.pack_row(0, packed_);
  pack(record_, table);
  pack(record_, packed_.size());
  record_ += packed_;
  if (record_.size() >= kMiB / 4) flush();
}

void RowSpooler::flush() {
  delivery_.add(record_);
  record_.clear();
}

std::unique_ptr<RowSource> spooled_rows(std::vector<TableSpec> tables,
                                        std::set<std::size_t> delta_tables, std::int64_t run_id,
                                        std::int64_t last_id) {
  return std::make_unique<SpooledRows>(std::move(tables), std::move(delta_tables), run_id, last_id);
}

}  // namespace millrace
