#include "tasks/readers/flat/flat_reader.h"
#include "tasks/session/read_step.h"
#include "tasks/session/sources/one_table_source.h"

namespace millrace {
namespace {

class ReadFlat final : public ReadStep {
 public:
  std::vector<TableSpec> tables(const OtherColumnNames& /*others*/) const override {
    return {{.name = name, .columns = flat_.stream_columns()}};
  }

  std::unique_ptr<RowSource> source(Catalogue& /*catalogue*/,
                                    const KeptColumns& others) const override {
    return std::make_unique<OneTableSource>(tables(others.names)[0],
                                            [this](const std::vector<ColumnSpec>& /*columns*/) {
                                              return make_flat_reader(parser_, flat_);
                                            });
  }

  const ParserSettings& parser() const override { return parser_; }

 private:
  void declare_own(Settings& settings) override {
    input.declare(settings);
    flat_.declare(settings);
  }

  ParserSettings parser_{.members = {"*"}};  // the format has no extension
  FlatSourceSettings flat_;
};

}  // namespace

std::unique_ptr<Step> make_read_flat_step() {
  return std::make_unique<ReadFlat>();
}

}  // namespace millrace
