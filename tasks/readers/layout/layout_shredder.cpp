#include "tasks/readers/layout/layout_shredder.h"

#include <fmt/format.h>

#include <map>

#include "tasks/readers/csv/plain_columns.h"
#include "tasks/readers/layout/header_match.h"
#include "tasks/readers/layout/json_values.h"
#include "tasks/readers/layout/layout_walk.h"
#include "tasks/readers/reader.h"
#include "tasks/rows/value_parser.h"

namespace millrace {
namespace {

class LayoutShredder final : public Shredder, private LayoutWalk {
 public:
  LayoutShredder(const Layout& layout, const LayoutTables& tables)
      : LayoutWalk(layout), layout_(layout), tables_(tables) {
    for (int node = 0; node < layout.size(); ++node) has_mixed_ |= layout[node].entry.mixed;
  }

  DocumentEvents& into(RowBuffer& rows) override {
    rows_ = &rows;
    return *this;
  }

 private:
  struct Value {
    std::size_t offset = std::string::npos;  // into the row's text; npos for NULL
    std::uint32_t size = 0;
    StartTag::Type json_type = StartTag::Type::text;
  };
  struct OpenRow {
    bool is_null(std::size_t slot) const { return values[slot].offset == std::string::npos; }
    std::string_view text_of(std::size_t slot) const {
      return {text.data() + values[slot].offset, values[slot].size};
    }

    int node = kNoNode;
    int place = kNoNode;  // `node`, or the recurrence that it has come as
    const LayoutTables::Group* group = nullptr;
    RowLinks links;
    // For the rows that have this one as parent with others between: how many, by their `place`.
    std::map<int, std::int64_t> distant_children;
    bool holds_something = false;
    std::vector<Value> values;
    std::string text;
    std::optional<Fault> fault;  // of its first value that does not fit
  };

  bool needs_all_whitespace() const override { return has_mixed_; }
  bool needs_lines() const override { return rows_->needs_lines(); }

  void begin_document(const DocumentFacts& facts) override {
    LayoutWalk::begin_document(facts);
    open_ = 0;
  }

  // Most feeds have the same headers from file to file.
  std::optional<TableNames> name_table(const TableHead& head) override {
    if (head.sheet || !std::ranges::equal(head.headers, last_headers_)) {
      const HeaderMatch match = match_headers(layout_, head);
      if (!match.is_in(layout_)) throw LayoutOutgrown();
      last_names_ = match.names(layout_);
      last_headers_.assign(head.headers.begin(), head.headers.end());
      if (head.sheet) last_headers_.clear();  // its table depends on its name too
    }
    return last_names_;
  }

  // The first row has shown which node the table's rows are.
  const PlainColumns* plain_columns(const TableNames& names) override {
    const OpenRow& first = open_rows_[0];
    if (first.group->tables.size() != 1) return nullptr;
    plain_ = {.table = first.group->tables[0], .position = first.links.position};
    for (const ColumnSpec& column : tables_.specs[plain_.table].columns) {
      if (column.type.kind == Kind::any) return nullptr;
      plain_.columns.push_back({.parser = {column.type}});
    }
    for (std::size_t place = 0; place < names.columns.size(); ++place) {
      const int node = only_column(first.node, names.columns[place]);
      if (node == kNoNode || layout_[node].model != nullptr) return nullptr;
      plain_.columns[tables_.slots[static_cast<std::size_t>(node)]].place = place;
    }
    return &plain_;
  }

  bool takes_roots_apart() const override { return true; }

  int missing_node(const Child& /*child*/) override { throw LayoutOutgrown(); }
  void missing_table(int /*node*/) override { throw LayoutOutgrown(); }
  void missing_column(int /*node*/) override { throw LayoutOutgrown(); }
  void missing_mixed(int /*node*/) override { throw LayoutOutgrown(); }
  void missing_order(int /*earlier*/, int /*node*/, bool /*comes_again*/) override {
    throw LayoutOutgrown();
  }

  // A lone nil element counts as absent, as it does while its values are flattened into the
  // parent. Otherwise the rows would depend on when the element was first seen to repeat.
  void begin_row(const Row& row) override {
    if (row.after_dropped) {
      begin_row({row.node, kNoNode, 1, true, false, row.dropped_line, 0, row.dropped_order, 0});
      end_row();
    }
    if (open_ == open_rows_.size()) open_rows_.emplace_back();
    const std::int64_t parent_id = open_ > 0 ? open_rows_[open_ - 1].links.id : 0;
    OpenRow& opened = open_rows_[open_++];
    opened.node = row.node;
    opened.place = row.recurrence != kNoNode ? row.recurrence : row.node;
    opened.distant_children.clear();
    opened.group = &tables_.groups[static_cast<std::size_t>(row.node)];
    opened.links = {rows_->next_id(), parent_id, row.position, row.line};
    opened.holds_something = row.certain;
    opened.values.assign(opened.group->columns.size(), {});
    opened.text.clear();
    opened.fault.reset();
    if (row.recurrence != kNoNode) put(0, layout_.via(row.recurrence));
    if (row.order != 0) order(row.node, row.order);
  }

  void order(int node, std::int64_t place) override {
    const int column = layout_[node].order_node;
    if (column == kNoNode) throw LayoutOutgrown();
    put_number(open_rows_[open_ - 1], tables_.slots[static_cast<std::size_t>(column)], place);
  }

  // For a column of ours, which alone makes no row.
  static void put_number(OpenRow& row, std::size_t slot, std::int64_t number) {
    const fmt::format_int digits(number);
    row.values[slot] = {row.text.size(), static_cast<std::uint32_t>(digits.size())};
    row.text.append(digits.data(), digits.size());
  }

  // For a row that has just ended, and has got tables between itself and its parent.
  void link_past_nearest(OpenRow& row, const LayoutTables::Links& links) {
    const auto enclosing = [&](int node) -> OpenRow& {
      std::size_t depth = open_ - 1;
      while (open_rows_[depth].node != node) --depth;
      return open_rows_[depth];
    };
    OpenRow& parent = enclosing(links.parent);
    row.links.parent_id = parent.links.id;
    row.links.position = ++parent.distant_children[row.place];
    for (const auto& [slot, target] : links.further)
      put_number(row, slot, enclosing(target).links.id);
  }

  void value(int node, std::optional<std::string_view> text) override {
    OpenRow& row = open_rows_[open_ - 1];
    const std::size_t slot = tables_.slots[static_cast<std::size_t>(node)];
    if (!text) {
      row.values[slot] = {};
      return;
    }
    put(slot, *text);
    const ColumnType& type = layout_[node].entry.type;
    if (type.kind == Kind::text || type.kind == Kind::any || row.fault) return;
    // A value is checked now if the parser still knows its line, or if a part of the row could be
    // added to another table before it is reached. Otherwise adding it is check enough.
    if (facts().locator == nullptr && row.group->tables.size() == 1) return;
    trial_.clear();
    if (!ValueParser{type}.add(*text, trial_)) note_fault(row, slot);
  }

  void put(std::size_t slot, std::string_view text) {
    OpenRow& row = open_rows_[open_ - 1];
    row.values[slot] = {row.text.size(), static_cast<std::uint32_t>(text.size()), json_type()};
    row.text.append(text);
    row.holds_something = true;
  }

  void present() override { open_rows_[open_ - 1].holds_something = true; }

  bool end_row() override {
    OpenRow& row = open_rows_[--open_];
    if (!row.holds_something) return false;
    if (open_ > 0) present();
    const LayoutTables::Links& links = tables_.links[static_cast<std::size_t>(row.place)];
    if (!links.further.empty()) link_past_nearest(row, links);
    if (row.fault || !emit(row)) reject(row);
    return true;
  }

  // Returns false, with the row's fault set, if a value does not fit.
  bool emit(OpenRow& row) {
    std::size_t slot = 0;
    for (const std::size_t table : row.group->tables) {
      const std::vector<ColumnSpec>& columns = tables_.specs[table].columns;
      RowBatch& batch = rows_->start_row(table, row.links);
      for (const ColumnSpec& column : columns) {
        if (!add(row, slot, column.type, batch)) {
          rows_->drop_row(batch);
          note_fault(row, slot);
          return false;
        }
        ++slot;
      }
      rows_->finish_row(batch);
    }
    return true;
  }

  static bool add(const OpenRow& row, std::size_t slot, const ColumnType& type, RowBatch& batch) {
    if (row.is_null(slot)) {
      batch.add_null();
    } else if (type.kind == Kind::text) {
      batch.add_text(row.text_of(slot));
    } else if (type.kind == Kind::any) {
      add_json_value(row.values[slot].json_type, row.text_of(slot), batch);
    } else {
      return ValueParser{type}.add(row.text_of(slot), batch);
    }
    return true;
  }

  [[gnu::noinline]] void note_fault(OpenRow& row, std::size_t slot) const {
    const PathEntry& entry = layout_[row.group->columns[slot]].entry;
    row.fault =
        Fault{fmt::format("column {}.{}: {}", entry.table, entry.column,
                          ValueParser{entry.type}.cause(row.text_of(slot))),
              "The column has its type from a schema or a layout file. Correct the value, or give "
              "the column another `type` with `millrace layout` and replay this file.",
              facts().position()};
  }

  [[gnu::noinline]] void reject(const OpenRow& row) {
    std::vector<RawValue> values;
    std::size_t next = 0;
    for (const std::size_t table : row.group->tables) {
      for (const ColumnSpec& column : tables_.specs[table].columns) {
        const std::size_t slot = next++;
        if (column.links_to) continue;
        values.push_back(
            {column.name, row.is_null(slot) ? std::nullopt : std::optional(row.text_of(slot))});
      }
    }
    try {
      rows_->reject(row.links, *row.fault, values);
    } catch (const BadData&) {
      // A file that fails does so for its first fault, which a row around this one may have.
      for (const OpenRow& outer : std::span(open_rows_).first(open_)) {
        if (outer.fault) throw BadData(*outer.fault);
      }
      throw;
    }
  }

  const Layout& layout_;
  const LayoutTables& tables_;
  RowBuffer* rows_ = nullptr;
  bool has_mixed_ = false;
  std::vector<OpenRow> open_rows_;  // never shrinks, to keep the buffers
  std::size_t open_ = 0;
  RowBatch trial_;
  std::vector<std::string> last_headers_;
  TableNames last_names_;
  PlainColumns plain_;
};

}  // namespace

std::unique_ptr<Shredder> make_layout_shredder(const Layout& layout, const LayoutTables& tables) {
  return std::make_unique<LayoutShredder>(layout, tables);
}

}  // namespace millrace
