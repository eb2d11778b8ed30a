#pragma once

#include "tasks/readers/csv/csv_settings.h"
#include "tasks/session/read_step.h"

namespace millrace {

// Reads the tables that documents have into one stream, which has the step's name.
class ReadCsv : public ReadStep {
 public:
  std::vector<TableSpec> tables(const OtherColumnNames& others) const override;
  std::unique_ptr<RowSource> source(Catalogue& catalogue, const KeptColumns& others) const override;
  const ParserSettings& parser() const override { return csv_.parser; }
  bool keeps_other_columns() const override { return csv_.others == OtherColumns::keep; }
  KeptColumns other_columns(Content& content) const override;

 protected:
  void declare_own(Settings& settings) override;

  CsvSettings csv_;
};

}  // namespace millrace
