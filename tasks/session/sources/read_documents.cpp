#include "tasks/session/sources/read_documents.h"

#include "tasks/readers/document_sources.h"
#include "tasks/readers/mapping/mapping.h"
#include "tasks/readers/pinned/layout_file.h"

namespace millrace {
namespace {

class ReadDocuments final : public ReadStep {
 public:
  explicit ReadDocuments(ParserSettings parser, LayoutSettings layout = {})
      : parser_(std::move(parser)), layout_(std::move(layout)) {}

  std::vector<TableSpec> tables(const OtherColumnNames& /*others*/) const override {
    return mapping_ ? mapping_->specs() : std::vector<TableSpec>();
  }

  std::unique_ptr<RowSource> source(Catalogue& catalogue,
                                    const KeptColumns& /*others*/) const override {
    return mapping_ ? mapped_source(parser_, *mapping_)
                    : automatic_source(parser_, layout_, catalogue);
  }

  const ParserSettings& parser() const override { return parser_; }

  std::vector<std::string> own_files() const override {
    auto files = parser_.schema ? parser_.schema->files() : std::vector<std::string>();
    if (parser_.dtd) files.push_back(parser_.dtd->path());
    if (layout_.file) files.push_back(layout_.file->path);
    return files;
  }

 private:
  void declare_own(Settings& settings) override {
    MappingSettings mapping;
    std::vector<PathSetting> schemas;
    std::optional<PathSetting> layout;
    std::optional<PathSetting> dtd;
    input.declare(settings);
    settings.optional("tables", mapping.tables,
                      "The mapping, by table name. Without it, tables are laid out automatically.");
    if (parser_.format == Format::xml) {
      settings.optional("namespaces", mapping.namespaces,
                        "Prefixes for the mapping's paths, each with its namespace URI.");
      settings.optional("schema", schemas,
                        "An XSD to validate each file against, or one for each namespace. Without "
                        "`tables`, they also give repetition and types.");
      settings.optional("dtd", dtd, "A local DTD, for the entities that the files do not declare.");
    } else {
      settings.optional("root", parser_.record_name, "Without `tables`: the top table's name.");
    }
    settings.optional("drift", layout_.drift,
                      "Without `tables`: `add` quarantines a file that would move a column, and "
                      "`freeze` one that would change anything.");
    settings.optional("layout", layout,
                      "Without `tables`: a layout file, which pins names, types and links.");
    declare_packing(parser_, settings);
    if (!settings.reading()) return;

    std::vector<std::string> paths;
    paths.reserve(schemas.size());
    for (const PathSetting& schema : schemas) paths.push_back(schema.path);
    if (!paths.empty())
      settings.attempt("schema", [&] { parser_.schema = std::make_shared<Schema>(paths); });
    if (layout) {
      settings.attempt("layout", [&] {
        layout_.file = std::make_shared<LayoutFile>(LayoutFile::read(layout->path));
      });
    }
    if (dtd) settings.attempt("dtd", [&] { parser_.dtd = std::make_shared<Dtd>(dtd->path); });
    if (settings.given("tables")) compile(mapping, settings);
  }

  void compile(const MappingSettings& mapping, Settings& settings) {
    if (mapping.tables.empty() && settings.read_cleanly()) {
      settings.reject("tables", "`tables` is empty; leave it out to have tables made for you");
    }
    for (const std::string setting : {"drift", "layout"}) {
      if (!settings.given(setting)) continue;
      settings.reject(
          setting,
          "`" + setting + "` has no effect with `tables`, which never change by themselves");
    }
    mapping_ = std::make_unique<Mapping>(mapping, *parser_.format, settings);
  }

  ParserSettings parser_;
  LayoutSettings layout_;
  std::unique_ptr<const Mapping> mapping_;
};

}  // namespace

std::unique_ptr<Step> make_read_xml_step() {
  return std::make_unique<ReadDocuments>(ParserSettings{.format = Format::xml});
}

std::unique_ptr<Step> make_read_json_step() {
  return std::make_unique<ReadDocuments>(ParserSettings{.format = Format::json});
}

std::unique_ptr<Step> make_read_anything(ParserSettings parser, LayoutSettings layout) {
  auto step = std::make_unique<ReadDocuments>(std::move(parser), std::move(layout));
  step->name = "read";
  return step;
}

}  // namespace millrace
