#include "tasks/outputs/xml/nested_rows.h"

#include <fmt/core.h>

namespace millrace {

NestedRows::NestedRows(StepSite& site, const XmlTemplate& layout, OperatorTraits& traits)
    : site_(site), layout_(layout), tables_(layout.tables().size()) {
  for (std::size_t index = 1; index < tables_.size(); ++index) {
    const XmlTemplate::Table& declared = layout.tables()[index];
    const XmlTemplate::Table& parent = layout.tables()[declared.parent];
    const std::optional<FieldPairs>& match = declared.declared->value.match;
    Table& table = tables_[index];
    // The root has one row, which all rows right below it belong to.
    table.is_matched = match || parent.path.size() > 1;
    if (!table.is_matched) continue;
    const auto siblings_before =
        std::ranges::find(parent.children, index) - parent.children.begin();
    table.key_in_parent =
        stream_of(declared.parent).fields.size() + 1 + static_cast<std::size_t>(siblings_before);
    if (match) {
      match_fields(index, *match);
    } else {
      table.to_parent.add_id(&RowLinks::parent_id);
      table.of_parent.add_id(&RowLinks::id);
      traits.nested_inputs.emplace_back(index - 1, declared.parent - 1);
    }
  }
}

void NestedRows::match_fields(std::size_t table, const FieldPairs& match) {
  const Stream& ours = stream_of(table);
  const Stream& theirs = stream_of(layout_.tables()[table].parent);
  for (const Named<PlacedText>& pair : match.pairs) {
    const std::size_t our_field = ours.index_of({pair.name, pair.at});
    const std::size_t their_field = theirs.index_of(pair.value);
    check_comparable(ours, our_field, theirs, their_field, pair.at);
    tables_[table].to_parent.add(our_field, ours.fields[our_field].read_type());
    tables_[table].of_parent.add(their_field, theirs.fields[their_field].read_type());
  }
}

void NestedRows::clear() {
  const SessionState& session = site_.session();
  for (Table& table : tables_) {
    table.held = std::make_unique<KeyedRows>(session.memory / tables_.size(), session.context->disk,
                                             session.context->stop);
  }
}

void NestedRows::add(const NestedRow& row) {
  room_.clear();
  room_.add_row(*row.rows, row.index);
  room_.add_integer(row.rows->links(row.index).id);
  for (const std::size_t child : layout_.tables()[row.table].children) {
    KeyFields& fields = tables_[child].of_parent;
    const std::string& key = fields.of(*row.rows, row.index);
    // NULL is equal to nothing.
    if (fields.had_null()) {
      room_.add_null();
    } else {
      room_.add_text(key);
    }
  }
  Table& table = tables_[row.table];
  table.held->add(table.to_parent.of(*row.rows, row.index), room_, 0);
}

void NestedRows::seal() {
  for (Table& table : tables_) {
    table.held->seal();
    table.has_parent.assign(table.held->size(), false);
  }
  for (std::size_t index = 1; index < tables_.size(); ++index) {
    const XmlTemplate::Table& declared = layout_.tables()[index];
    if (declared.path.size() > 1 || tables_[index].held->size() == 1) continue;
    throw UnfitRows(fmt::format(
        "{} has {}, but a file has one root; give its `rows` an element inside the root",
        declared.declared->name,
        counted(static_cast<std::int64_t>(tables_[index].held->size()), "row")));
  }
  note_children({});
  for (std::size_t index = 1; index < tables_.size(); ++index) reject_orphans(index);
}

void NestedRows::note_children(const NestedRow& row) {
  for (const std::size_t table : layout_.tables()[row.table].children) {
    each_below(row, table, [&](const NestedRow& child) {
      auto has_parent =
          tables_[table]
              .has_parent[static_cast<std::size_t>(child.rows->links(child.index).id - 1)];
      if (has_parent) {
        throw UnfitRows(fmt::format(
            "a row of {} belongs to several rows of {}, and would be written twice; `match` them "
            "by fields that tell those apart",
            layout_.tables()[table].declared->name, layout_.tables()[row.table].declared->name));
      }
      has_parent = true;
      note_children(child);
    });
  }
}

void NestedRows::reject_orphans(std::size_t table) {
  const std::vector<bool>& has_parent = tables_[table].has_parent;
  if (std::find(has_parent.begin(), has_parent.end(), false) == has_parent.end()) return;
  const XmlTemplate::Table& declared = layout_.tables()[table];
  const std::string reason =
      fmt::format("this row of {} has no parent among the rows of {} that are written",
                  declared.declared->name, layout_.tables()[declared.parent].declared->name);
  RowBatch rows;
  for (KeyedRows::Search search; tables_[table].held->fetch(search, rows);) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (has_parent[static_cast<std::size_t>(rows.links(row).id - 1)]) continue;
      rows.links(row).id = rows.cell(row, stream_of(table).fields.size()).integer;
      --site_.count.out;
      site_.reject(stream_of(table), rows, row, reason);
    }
  }
}

void NestedRows::each_below(const NestedRow& row, std::size_t table, const Visit& visit) {
  if (const std::size_t parent = layout_.tables()[table].parent; parent != row.table)
    return each_below(row, parent,
                      [&](const NestedRow& between) { each_below(between, table, visit); });
  KeyedRows::Search search;
  if (tables_[table].is_matched) {
    const Cell key = row.rows->cell(row.index, tables_[table].key_in_parent);
    if (key.is_null()) return;
    search.key = key.text;
  }
  for (RowBatch rows; tables_[table].held->fetch(search, rows);) {
    site_.session().context->stop.check();
    for (std::size_t index = 0; index < rows.size(); ++index) visit({table, &rows, index});
  }
}

}  // namespace millrace
