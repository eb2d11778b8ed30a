#include "tasks/readers/document_plans.h"

#include "tasks/readers/layout/layout_shredder.h"
#include "tasks/readers/layout/survey.h"
#include "tasks/readers/mapping/mapped_shredder.h"

namespace millrace {
namespace {

class DocumentReader final : public Reader {
 public:
  DocumentReader(const ParserSettings& settings, std::unique_ptr<Shredder> shredder)
      : parser_(settings), shredder_(std::move(shredder)) {}

  void read(Content& content, RowSink& rows) override {
    parser_.parse(
        content,
        [&]() -> DocumentEvents& {
          rows.rewind();
          return shredder_->into(rows);
        },
        &rows);
  }

 private:
  DocumentParser parser_;
  std::unique_ptr<Shredder> shredder_;
};

class MappedPlan final : public ReadPlan {
 public:
  MappedPlan(const ParserSettings& parser, const Mapping& mapping)
      : parser_(parser), mapping_(mapping) {}

  std::vector<TableSpec> tables() const override { return mapping_.specs(); }
  std::unique_ptr<Reader> make_reader(Disk& disk) const override {
    return std::make_unique<DocumentReader>(parser_, make_mapped_shredder(mapping_, disk));
  }

 private:
  const ParserSettings& parser_;
  const Mapping& mapping_;
};

class AutomaticPlan final : public ReadPlan {
 public:
  AutomaticPlan(const ParserSettings& parser, Drift drift, std::vector<PathEntry> entries)
      : parser_(parser),
        drift_(drift),
        entries_(std::move(entries)),
        layout_(entries_, parser.schema.get()),
        tables_(layout_) {}

  std::vector<TableSpec> tables() const override { return tables_.specs; }
  std::unique_ptr<Reader> make_reader(Disk& /*disk*/) const override {
    return std::make_unique<DocumentReader>(parser_, make_layout_shredder(layout_, tables_));
  }

  // The whole delivery is surveyed first, so the layout changes once however late the news comes.
  Growth grow(Content& content, Catalogue& catalogue) const override {
    Layout grown = layout_;
    Survey survey(grown);
    DocumentParser(parser_).parse(
        content,
        [&]() -> DocumentEvents& {
          grown = layout_;
          return survey;
        },
        nullptr);
    return grow_layout(grown, entries_, drift_, content.delivery().tag(), catalogue);
  }

 private:
  const ParserSettings& parser_;
  Drift drift_;
  std::vector<PathEntry> entries_;
  Layout layout_;
  LayoutTables tables_;
};

}  // namespace

std::unique_ptr<ReadPlan> plan_mapped(const ParserSettings& parser, const Mapping& mapping) {
  return std::make_unique<MappedPlan>(parser, mapping);
}

std::unique_ptr<ReadPlan> plan_automatic(const ParserSettings& parser, Drift drift,
                                         Catalogue& catalogue) {
  return std::make_unique<AutomaticPlan>(parser, drift, catalogue.paths());
}

}  // namespace millrace
