#include "tasks/readers/document_sources.h"
#include "tasks/readers/pinned/layout_file.h"
#include "tasks/session/sources/read_csv.h"

namespace millrace {
namespace {

// With `columns` it is read_csv for sheets. Without them, each sheet is an automatic table.
class ReadExcel final : public ReadCsv {
 public:
  ReadExcel() { csv_.parser.format = Format::excel; }

  std::vector<TableSpec> tables(const OtherColumnNames& others) const override {
    return is_automatic() ? std::vector<TableSpec>() : ReadCsv::tables(others);
  }

  std::unique_ptr<RowSource> source(Catalogue& catalogue,
                                    const KeptColumns& others) const override {
    return is_automatic() ? automatic_source(csv_.parser, layout_, catalogue)
                          : ReadCsv::source(catalogue, others);
  }

  bool keeps_other_columns() const override {
    return !is_automatic() && ReadCsv::keeps_other_columns();
  }

  std::vector<std::string> own_files() const override {
    return layout_.file ? std::vector{layout_.file->path} : std::vector<std::string>();
  }

 private:
  bool is_automatic() const { return csv_.columns.empty(); }

  void declare_own(Settings& settings) override {
    std::optional<std::string> root;
    std::optional<PathSetting> layout;
    ReadCsv::declare_own(settings);
    settings.optional("root", root,
                      "Without `columns`: one table for all sheets, with a column `sheet`.");
    settings.optional("drift", layout_.drift,
                      "Without `columns`: `freeze` quarantines a file that would change a table.");
    settings.optional("layout", layout,
                      "Without `columns`: a layout file, which pins names and types.");
    if (!settings.read_cleanly()) return;

    for (const std::string setting : {"root", "drift", "layout"}) {
      if (settings.given(setting) && !is_automatic())
        settings.reject(setting, "`" + setting + "` has no effect with `columns`");
    }
    if (csv_.expect && is_automatic()) settings.reject("expect", "`expect` needs `columns`");
    if (root) csv_.parser.use_one_root(*root);
    if (!layout) return;
    settings.attempt("layout", [&] {
      layout_.file = std::make_shared<LayoutFile>(LayoutFile::read(layout->path));
    });
  }

  LayoutSettings layout_;
};

}  // namespace

std::unique_ptr<Step> make_read_excel_step() {
  return std::make_unique<ReadExcel>();
}

}  // namespace millrace
