#include "tasks/readers/document_sources.h"

#include "tasks/readers/automatic_growth.h"
#include "tasks/readers/layout/layout_shredder.h"
#include "tasks/readers/layout_extension.h"
#include "tasks/readers/mapping/mapped_shredder.h"
#include "tasks/readers/pinned/pinning.h"

namespace millrace {
namespace {

class DocumentReader final : public Reader {
 public:
  DocumentReader(const ParserSettings& settings, const MakeShredder& make_shredder)
      : parser_(settings, make_shredder), shredder_(make_shredder()) {}

  void read(Content& content, RowBuffer& rows) override {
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

class MappedSource final : public RowSource {
 public:
  MappedSource(const ParserSettings& parser, const Mapping& mapping)
      : parser_(parser), mapping_(mapping) {}

  std::vector<TableSpec> tables() const override { return mapping_.specs(); }
  std::unique_ptr<Reader> make_reader(Disk& disk) const override {
    return std::make_unique<DocumentReader>(
        parser_, [this, &disk] { return make_mapped_shredder(mapping_, disk); });
  }

 private:
  const ParserSettings& parser_;
  const Mapping& mapping_;
};

// Has each delivery ask for growth, which begins by applying the layout file.
class UnpinnedReader final : public Reader {
 public:
  void read(Content& /*content*/, RowBuffer& /*rows*/) override { throw LayoutOutgrown(); }
};

class AutomaticSource final : public RowSource {
 public:
  AutomaticSource(const ParserSettings& parser, LayoutSettings settings, Catalogue& catalogue)
      : parser_(parser),
        settings_(std::move(settings)),
        layout_(catalogue.paths(), parser.schema.get()),
        tables_(layout_) {
    if (settings_.file && is_superseded(*settings_.file, catalogue)) settings_.file.reset();
    awaits_pinning_ = settings_.file && !is_pinned(*settings_.file, layout_, catalogue);
  }

  std::vector<TableSpec> tables() const override { return tables_.specs; }
  std::unique_ptr<Reader> make_reader(Disk& /*disk*/) const override {
    if (awaits_pinning_) return std::make_unique<UnpinnedReader>();
    return std::make_unique<DocumentReader>(
        parser_, [this] { return make_layout_shredder(layout_, tables_); });
  }

  Growth grow(Content& content, Catalogue& catalogue) const override {
    return grow_to_fit(content, parser_, settings_, catalogue);
  }
  std::unique_ptr<LayoutExtension> extend(Catalogue& catalogue) const override {
    return awaits_pinning_ ? nullptr : make_layout_extension(parser_, settings_, catalogue);
  }

 private:
  const ParserSettings& parser_;
  LayoutSettings settings_;
  Layout layout_;
  LayoutTables tables_;
  bool awaits_pinning_ = false;
};

}  // namespace

std::unique_ptr<RowSource> mapped_source(const ParserSettings& parser, const Mapping& mapping) {
  return std::make_unique<MappedSource>(parser, mapping);
}

std::unique_ptr<RowSource> automatic_source(const ParserSettings& parser,
                                            const LayoutSettings& settings, Catalogue& catalogue) {
  return std::make_unique<AutomaticSource>(parser, settings, catalogue);
}

}  // namespace millrace
