#pragma once

#include "tasks/targets/catalogue.h"
#include "tasks/targets/postgres/row_ids.h"

namespace millrace::postgres {

class PostgresCatalogue final : public Catalogue {
 public:
  PostgresCatalogue(Transaction& transaction, RowIds& ids) : transaction_(transaction), ids_(ids) {}

  std::vector<PathEntry> paths() override;
  void store(int index, const PathEntry& entry) override;
  void record_change(const std::string& file, const std::string& path,
                     const std::string& change) override;
  std::int64_t promote(const Promotion& promotion) override;
  std::vector<std::string> taken_names() override;
  std::size_t column_limit() const override;

 private:
  Transaction& transaction_;
  RowIds& ids_;
};

}  // namespace millrace::postgres
