#include "tasks/readers/fixed/fixed_reader.h"
#include "tasks/readers/fixed/layout_builder.h"
#include "tasks/session/read_step.h"

namespace millrace {
namespace {

class ReadFixed final : public ReadStep {
 public:
  std::vector<TableSpec> tables(const OtherColumnNames& /*others*/) const override {
    return layout_.tables;
  }

  std::unique_ptr<RowSource> source(Catalogue& /*catalogue*/,
                                    const KeptColumns& /*others*/) const override {
    return fixed_source(parser_, layout_);
  }

  const ParserSettings& parser() const override { return parser_; }
  std::vector<std::string> own_files() const override { return own_files_; }

 private:
  void declare_own(Settings& settings) override {
    FixedSettings fixed;
    input.declare(settings);
    fixed.declare(settings);
    declare_packing(parser_, settings);
    if (!settings.read_cleanly()) return;
    if (parser_.members.empty()) parser_.members = {"*"};  // the format has no extension
    if (fixed.copybook) own_files_ = {fixed.copybook->path};
    layout_ = build_layout(fixed, name, parser_.encoding, settings);
  }

  ParserSettings parser_;
  RecordLayout layout_;
  std::vector<std::string> own_files_;
};

}  // namespace

std::unique_ptr<Step> make_read_fixed_step() {
  return std::make_unique<ReadFixed>();
}

}  // namespace millrace
