#include "tasks/session/sources/read_documents.h"

#include "tasks/readers/document_sources.h"
#include "tasks/readers/mapping/mapping.h"

namespace millrace {
namespace {

class ReadDocuments final : public ReadStep {
 public:
  explicit ReadDocuments(ParserSettings parser, Drift drift = Drift::evolve)
      : parser_(std::move(parser)), drift_(drift) {}

  std::vector<TableSpec> tables(const OtherColumnNames& /*others*/) const override {
    return mapping_ ? mapping_->specs() : std::vector<TableSpec>();
  }

  std::unique_ptr<RowSource> source(Catalogue& catalogue,
                                    const OtherColumnNames& /*others*/) const override {
    return mapping_ ? mapped_source(parser_, *mapping_)
                    : automatic_source(parser_, drift_, catalogue);
  }

  std::vector<std::string> own_files() const override {
    auto files = parser_.schema ? parser_.schema->files() : std::vector<std::string>();
    if (parser_.dtd) files.push_back(parser_.dtd->path());
    return files;
  }

 private:
  void declare_own(Settings& settings) override {
    MappingSettings mapping;
    std::optional<PathSetting> schema;
    std::optional<PathSetting> dtd;
    input.declare(settings);
    settings.optional("tables", mapping.tables,
                      "The mapping, by table name. Without it, tables are laid out automatically.");
    if (parser_.format == Format::xml) {
      settings.optional("namespaces", mapping.namespaces,
                        "Prefixes for the mapping's paths, each with its namespace URI.");
      settings.optional("schema", schema,
                        "An XSD to validate each file against. Without `tables`, it also gives "
                        "repetition and types.");
      settings.optional("dtd", dtd, "A local DTD, for the entities that the files do not declare.");
    } else {
      settings.optional("root", parser_.record_name, "Without `tables`: the top table's name.");
    }
    settings.optional("drift", drift_,
                      "Without `tables`: `add` quarantines a file that would move a column, and "
                      "`freeze` one that would change anything.");
    declare_packing(parser_, settings);
    if (!settings.reading()) return;

    if (schema) {
      settings.attempt("schema", [&] { parser_.schema = std::make_shared<Schema>(schema->path); });
    }
    if (dtd) settings.attempt("dtd", [&] { parser_.dtd = std::make_shared<Dtd>(dtd->path); });
    if (settings.given("tables")) compile(mapping, settings);
  }

  void compile(const MappingSettings& mapping, Settings& settings) {
    if (mapping.tables.empty() && settings.read_cleanly()) {
      settings.reject("tables", "`tables` is empty; leave it out to have tables made for you");
    }
    if (settings.given("drift")) {
      settings.reject("drift",
                      "`drift` has no effect with `tables`, which never change by themselves");
    }
    mapping_ = std::make_unique<Mapping>(mapping, *parser_.format, settings);
  }

  ParserSettings parser_;
  Drift drift_;
  std::unique_ptr<const Mapping> mapping_;
};

}  // namespace

std::unique_ptr<Step> make_read_xml_step() {
  return std::make_unique<ReadDocuments>(ParserSettings{.format = Format::xml});
}

std::unique_ptr<Step> make_read_json_step() {
  return std::make_unique<ReadDocuments>(ParserSettings{.format = Format::json});
}

std::unique_ptr<Step> make_read_anything(ParserSettings parser, Drift drift) {
  auto step = std::make_unique<ReadDocuments>(std::move(parser), drift);
  step->name = "read";
  return step;
}

}  // namespace millrace
