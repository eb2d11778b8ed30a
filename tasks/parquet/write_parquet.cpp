#include <fmt/core.h>

#include "tasks/interface/task.h"
#include "tasks/outputs/write_file.h"
#include "tasks/parquet/duckdb.h"
#include "tasks/parquet/duckdb_rows.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

// A query over several files may round all to the first one's decimals, so each gets plenty.
constexpr std::size_t kUsualDecimals = 18;

// The rows wait in a temporary file until all are there, and have shown which types they need.
class ParquetWriting final : public FileWriting {
 public:
  ParquetWriting(StepSite& site, const WriteFile& step, const DuckDb& duckdb)
      : FileWriting(site, step), duckdb_(duckdb), fields_(site.input(0).indexes_of(step.fields())) {
    traits.written = site.input(0).origins_of(fields_);
    for (const std::size_t index : fields_) {
      const Field& field = site.input(0).fields[index];
      columns_.push_back(
          {.name = field.name, .type = field.read_type(), .least_decimals = kUsualDecimals});
    }
  }

 private:
  void begin_file() override {
    rows_.emplace(columns_);
    conversion_.emplace(site_.step().name, NamelessFile::Kept::on_disk);
  }

  void add_rows(std::size_t /*input*/, const RowBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) add_row(rows, row);
    if (rows_->text().size() >= kMiB / 4) set_rows_aside();
  }

  void add_row(const RowBatch& rows, std::size_t row) {
    for (const std::size_t field : fields_) {
      const Cell cell = rows.cell(row, field);
      if (rows_->add(cell)) continue;
      const std::string reason =
          fmt::format("field {}: {}", rows_->next_column().name, rows_->misfit(cell_text(cell)));
      rows_->drop_row();
      return site_.reject(site_.input(0), rows, row, reason);
    }
    rows_->end_row();
    ++conversion_->rows;
  }

  void set_rows_aside() {
    conversion_->input.append(rows_->text());
    rows_->clear();
  }

  void end_file() override {
    const TaskContext& context = *site_.session().context;
    check_column_names(conversion_->owner, columns_);
    set_rows_aside();
    conversion_->schema = rows_->schema();
    conversion_->longest_row = rows_->longest_row();
    for (const ParquetField& field : conversion_->schema) {
      if (field.lacks_type) context.log.warn(too_many_digits(conversion_->owner, field));
    }
    const Conversion* waiting = &*conversion_;
    duckdb_.convert(
        {waiting, 1}, [&] { return std::exchange(waiting, nullptr); }, context.stop);
    conversion_->output.read([&](std::string_view bytes) { write(bytes); });
    conversion_.reset();
  }

  const DuckDb& duckdb_;
  std::vector<std::size_t> fields_;
  std::vector<ParquetColumn> columns_;
  std::optional<DuckDbRows> rows_;
  std::optional<Conversion> conversion_;
};

class WriteParquet final : public WriteFile {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<ParquetWriting>(site, *this, duckdb_);
  }

 private:
  void declare_format(Settings& settings) override {
    declare_fields(settings);
    duckdb_.declare(settings);
    if (settings.read_cleanly()) check_name_fits(settings, "Parquet", ".parquet");
  }

  DuckDb duckdb_;
};

}  // namespace

std::unique_ptr<Step> make_write_parquet_step() {
  return std::make_unique<WriteParquet>();
}

}  // namespace millrace
