#include "tasks/readers/layout_extension.h"

#include <map>
#include <set>
#include <utility>

#include "tasks/readers/automatic_growth.h"
#include "tasks/readers/keyed/keyed_survey.h"
#include "tasks/readers/pinned/pinning.h"
#include "tasks/targets/table_edits.h"

namespace millrace {
namespace {

// A walk chooses among namesakes, and tells a data key from a field, by the children that a node
// has. So such a new child of a known node could change the way that an earlier delivery takes.
bool may_divert_others(const Layout& layout, int node, int known) {
  const PathEntry& entry = layout[node].entry;
  const LayoutNode& parent = layout[entry.parent];
  return entry.parent < known && (parent.has_namesake_above || parent.any_key != kNoNode ||
                                  parent.children_by_name.find(entry.name)->size() > 1);
}

class AutomaticExtension final : public LayoutExtension {
 public:
  AutomaticExtension(const ParserSettings& parser, const LayoutSettings& settings,
                     Catalogue& catalogue)
      : schema_(parser.schema.get()),
        parser_(parser),
        settings_(settings),
        catalogue_(catalogue),
        entries_(catalogue.paths()),
        stored_(static_cast<int>(entries_.size())),
        layout_(entries_, schema_),
        additions_(layout_, settings.drift, catalogue) {}

  std::optional<Growth> add(Content& content) override {
    const int known = layout_.size();
    auto [touched, reading] = survey(content);
    if (reading)
      readings_[&content.delivery()] = {*reading, additions_made_ + (touched.empty() ? 0 : 1)};
    if (touched.empty()) return std::nullopt;
    for (int node = known; node < layout_.size(); ++node) {
      if (may_divert_others(layout_, node, known)) throw LayoutOutgrown();
    }
    if (settings_.file) refuse_unpinned_repeats(*settings_.file, layout_);
    Growth growth = additions_.name_from(known);

    for (int node = known; node < layout_.size(); ++node) {
      touched.insert(node);
      if (layout_[node].is_table()) new_tables_[node] = layout_.size();
    }
    entries_.resize(static_cast<std::size_t>(layout_.size()));
    for (const int node : touched) entries_[static_cast<std::size_t>(node)] = layout_[node].entry;
    unsaved_.merge(touched);
    for (const LayoutChange& change : growth.changes)
      changes_.emplace_back(content.delivery().tag(), change);
    ++additions_made_;
    return growth;
  }

  bool may_be_read_otherwise(const Delivery& delivery) const override {
    const auto found = readings_.find(&delivery);
    return found != readings_.end() && found->second.additions < additions_made_;
  }

  bool is_read_as_before(Content& content) override {
    if (!std::exchange(is_rechecking_, true)) layout_ = Layout(entries_, schema_);
    const SurveyedAdditions again = survey(content);
    return again.nodes.empty() && again.reading == readings_.at(&content.delivery()).hash;
  }

  void save() override {
    if (unsaved_.empty()) return;
    const Layout grown(entries_, schema_);
    const LayoutTables tables(grown);
    catalogue_.guard_views([&] {
      create_tables_as_first_named(tables);
      return tables.specs;
    });
    for (const int node : unsaved_) catalogue_.store(node, grown[node].entry);
    for (const auto& [file, change] : changes_)
      catalogue_.record_change(file, change.path, change.description);
    note_new_roots(grown, stored_, catalogue_);
  }

 private:
  struct Reading {
    std::size_t hash = 0;
    int additions = 0;  // that the layout of the delivery's own turn has
  };

  SurveyedAdditions survey(Content& content) {
    SurveyedAdditions found = survey_additions(
        layout_, [&](const auto& restart) { parser_.parse(content, restart, nullptr); });
    content.verify();
    return found;
  }

  // The columns that a table is created with come before `_file`, and later ones after it. Where no
  // new table has later ones, the session can create them all as usual.
  void create_tables_as_first_named(const LayoutTables& tables) {
    std::vector<TableSpec> specs;
    bool has_later_columns = false;
    for (const auto& [owner, end] : new_tables_) {
      const LayoutTables::Group& group = tables.groups[static_cast<std::size_t>(owner)];
      TableSpec& spec = specs.emplace_back(tables.specs[group.tables[0]]);
      for (; !spec.columns.empty() && group.columns[spec.columns.size() - 1] >= end;
           spec.columns.pop_back())
        has_later_columns = true;
    }
    if (has_later_columns) catalogue_.edits().ensure(specs);
  }

  const Schema* schema_;
  DocumentParser parser_;
  const LayoutSettings& settings_;
  Catalogue& catalogue_;
  // These leave out the marks that a delivery has made in `layout_` before it was turned down.
  std::vector<PathEntry> entries_;
  int stored_;  // how many of them the catalogue has
  Layout layout_;
  Additions additions_;
  // The node of each, with the size of the layout after the delivery that has brought it.
  std::map<int, int> new_tables_;
  std::set<int> unsaved_;                                      // nodes
  std::vector<std::pair<std::string, LayoutChange>> changes_;  // each with its file
  int additions_made_ = 0;                                     // counted by deliveries
  std::map<const Delivery*, Reading> readings_;
  bool is_rechecking_ = false;
};

}  // namespace

std::unique_ptr<LayoutExtension> make_layout_extension(const ParserSettings& parser,
                                                       const LayoutSettings& settings,
                                                       Catalogue& catalogue) {
  return std::make_unique<AutomaticExtension>(parser, settings, catalogue);
}

}  // namespace millrace
