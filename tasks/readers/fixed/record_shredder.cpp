#include "tasks/readers/fixed/record_shredder.h"

#include <fmt/core.h>

#include "tasks/readers/fixed/record_fit.h"

namespace millrace {
namespace {

// Such a number can be made of the bytes of spaces, so they do not show that it is unused.
bool has_only_binary(const FixedTable& table) {
  return !table.columns.empty() && std::ranges::all_of(table.columns, [](const FixedColumn& each) {
    return each.field.usage == FieldUsage::binary;
  });
}

bool may_have_implied_decimals(const FixedField& field) {
  return !field.implied_decimals && field.parser.type.scale > 0;
}

}  // namespace

RecordShredder::RecordShredder(const RecordLayout& layout, const CodePage& page, Framing framing,
                               bool counts_characters, RowBuffer& rows)
    : layout_(layout),
      page_(page),
      framing_(framing),
      counts_characters_(counts_characters),
      rows_(rows),
      decoder_(page, text_),
      label_(layout.type_field, decoder_),
      states_(layout.types.size()),
      has_skipped_(layout.skipped_labels.size()) {
  for (const ControlRecords& control : layout.controls) checks_.emplace_back(control, decoder_);
  for (const TableSpec& table : layout.tables) evidence_.emplace_back(table.columns.size());
}

void RecordShredder::take(const RawRecord& record) {
  record_ = record;
  if (is_empty_record()) return;
  text_.set(record.bytes, page_, counts_characters_);
  if (counts_characters_ && !text_.is_plain() && !is_utf8(record.bytes)) {
    throw BadData("the line is not valid UTF-8",
                  "Set `encoding` to the one that the sender uses, such as windows-1252 or IBM037.",
                  {record.number});
  }
  label_.read();
  for (std::size_t i = 0; i < has_skipped_.size(); ++i) {
    if (!label_.is(layout_.skipped_labels[i])) continue;
    has_skipped_[i] = true;
    return;
  }
  bool is_control = false;
  for (ControlCheck& check : checks_) is_control |= check.take_record(label_, record.number);
  const RecordType* type = find_type(is_control);
  if (type == nullptr) return;

  const RowLinks links = link(*type);
  moves_.resize(1);
  if (type->tables.size() == 1 && has_usual_length(*type)) return add_row(*type, 0, links, 0);
  std::optional<Fault> misfit = measure(*type);
  if (!misfit) return add_row(*type, 0, links, 0);
  for (ControlCheck& check : checks_) check.take_row(type->first_table, 0, moves_, record.number);
  reject(type->tables[0], links, 0, std::move(*misfit));
}

bool RecordShredder::is_empty_record() {
  const std::string_view bytes = record_.bytes;
  if (bytes.empty()) return true;
  if ((bytes[0] != page_.space() && bytes[0] != '\0') ||
      bytes.find_first_not_of(bytes[0]) != std::string_view::npos)
    return false;
  if (layout_.has_binary && has_only_binary(layout_.types[0].tables[0])) return false;
  if (bytes[0] == '\0') {
    throw BadData(
        Fault{.cause = "the record has only NUL bytes, where an upload may not have written yet",
              .remedy = "Have the file sent again.",
              .at = {record_.number},
              .ends_early = true});
  }
  has_blank_records_ |= bytes.size() >= layout_.longest;
  return true;
}

// Null for a header or trailer that no table takes.
const RecordType* RecordShredder::find_type(bool is_control) {
  const auto holds = [&](const RecordCondition& condition) {
    return std::ranges::count(condition.values, decoder_.text_of(condition.field)) > 0;
  };
  for (const RecordType& type : layout_.types) {
    if ((type.labels.empty() ? !is_control : label_.is_any(type.labels)) &&
        std::ranges::all_of(type.conditions, holds))
      return &type;
  }
  if (is_control) return nullptr;
  // Setting it aside as one row would give the records below it to the wrong parent.
  throw BadData(
      label_.has_field() ? fmt::format("no table takes this record, of type {} ({})",
                                       in_quotes(label_.text()), layout_.type_field->positions())
                         : "no table takes this record",
      "Give it a table with that `when` or `where`, or list its type under `skip_records`.",
      {record_.number});
}

RowLinks RecordShredder::link(const RecordType& type) {
  RowLinks links{.id = rows_.next_id(), .line = static_cast<std::uint32_t>(record_.number)};
  if (states_.size() == 1) return links;
  const auto index = static_cast<std::size_t>(&type - layout_.types.data());
  if (type.parent) {
    links.parent_id = states_[*type.parent].open_id;
    links.position = ++states_[index].position;
    if (links.parent_id == 0) {
      throw BadData(fmt::format("this record of {} has no record of {} above it", type.name(),
                                layout_.types[*type.parent].name()),
                    "Have the file sent again, or correct the table's `parent`.", {record_.number});
    }
  }
  states_[index].open_id = links.id;
  // What belonged to the record before is closed. Parents come first, so one pass reaches all.
  for (std::size_t later = index + 1; later < states_.size(); ++later) {
    const std::optional<std::size_t> parent = layout_.types[later].parent;
    if (parent && (*parent == index || states_[*parent].open_id == 0)) states_[later] = {};
  }
  return links;
}

bool RecordShredder::has_usual_length(const RecordType& type) const {
  return text_.size() == type.length + static_cast<std::size_t>(moves_.back()) &&
         (text_.is_plain() || layout_.has_said_unit ||
          (type.other_lengths.empty() && counts_characters_));
}

// Adds to `moves_`. Returns why the record does not fit its type, if it does not.
std::optional<Fault> RecordShredder::measure(const RecordType& type) {
  std::optional<Fault> fault;
  for (const FixedTable& table : type.tables) {
    if (!table.repetition || !table.repetition->counter) continue;
    const auto& [first, least, most, counter] = *table.repetition;
    const std::ptrdiff_t offset = moves_[counter->field.moved_by];
    count_.clear();
    count_.start_row({});
    const bool is_number = decoder_.add(counter->field, offset, count_) > Decoded::nothing;
    auto count = is_number ? static_cast<std::size_t>(count_.cell(0, 0).integer) : SIZE_MAX;
    if (count < least || count > most) {
      fault = column_fault(
          type.tables[0], *counter, offset,
          {fmt::format("{} is not a number of occurrences from {} to {}",
                       in_quotes(decoder_.text_of(counter->field, offset)), least, most),
           "Correct the value or the copybook."});
      count = most;
    }
    moves_.push_back(moves_.back() - static_cast<std::ptrdiff_t>((most - count) * first.width));
  }
  if (fault || has_usual_length(type) || framing_ == Framing::fixed) return fault;
  return RecordFit{layout_, type, page_, text_, moves_, record_.may_be_cut}.misfit();
}

void RecordShredder::add_row(const RecordType& type, std::size_t table, const RowLinks& links,
                             std::ptrdiff_t offset) {
  const FixedTable& own = type.tables[table];
  const std::size_t index = type.first_table + table;
  for (ControlCheck& check : checks_) check.take_row(index, offset, moves_, record_.number);
  RowBatch& batch = rows_.start_row(index, links);
  Evidence* evidence = evidence_[index].data();
  const FixedColumn* unfit = nullptr;
  Decoded decoded = Decoded::value;
  for (const FixedColumn& column : own.columns) {
    const std::ptrdiff_t moved = offset + moves_[column.field.moved_by];
    if (!column.is_required && column.field.start >= text_.size()) {
      batch.add_null();
      decoded = Decoded::nothing;
    } else {
      decoded = decoder_.add(column.field, moved, batch);
    }
    if (decoded == Decoded::failed || (decoded == Decoded::nothing && column.in_key)) {
      unfit = &column;
      break;
    }
    if (decoded > Decoded::value && evidence->of(decoded).line == 0)
      evidence->of(decoded) = {record_.number, std::string(decoder_.text_of(column.field, moved))};
    ++evidence;
  }
  if (unfit == nullptr) {
    rows_.finish_row(batch);
  } else {
    rows_.drop_row(batch);
    reject(own, links, offset,
           column_fault(own, *unfit, offset + moves_[unfit->field.moved_by],
                        decoded == Decoded::failed
                            ? decoder_.fault()
                            : Fault{"it has no value, and is in the key",
                                    "Supply the value, or take the column out of `key`."}));
  }
  for (const std::size_t child : own.children) add_occurrences(type, child, links.id, offset);
}

void RecordShredder::add_occurrences(const RecordType& type, std::size_t table,
                                     std::int64_t parent_id, std::ptrdiff_t offset) {
  const auto& [first, least, most, counter] = *type.tables[table].repetition;
  const auto width = static_cast<std::ptrdiff_t>(first.width);
  auto count = static_cast<std::ptrdiff_t>(most);
  if (counter) count += (moves_[first.moved_by + 1] - moves_[first.moved_by]) / width;
  const bool may_be_unused = !counter && !has_only_binary(type.tables[table]);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const std::ptrdiff_t at = offset + i * width;
    const std::string_view bytes = text_.slice(
        first.start + static_cast<std::size_t>(at + moves_[first.moved_by]), first.width);
    if (may_be_unused && bytes.empty()) return;
    if (may_be_unused && bytes.find_first_not_of(page_.space()) == std::string_view::npos) continue;
    add_row(type, table,
            {rows_.next_id(), parent_id, i + 1, static_cast<std::uint32_t>(record_.number)}, at);
  }
}

void RecordShredder::check_spellings(const FixedTable& table, const FixedColumn& column,
                                     Evidence& seen) const {
  const Evidence::Sample& unmarked = seen.of(Decoded::unmarked);
  if (may_have_implied_decimals(column.field) && unmarked.line > 0 &&
      seen.of(Decoded::marked).line == 0) {
    throw BadData(column_fault(
        table, column, 0,
        {fmt::format("no value has a decimal mark, so {} may be a whole number or have implied "
                     "decimals",
                     in_quotes(unmarked.text)),
         fmt::format("Give the column `implied_decimals: {}`, or `implied_decimals: 0`.",
                     column.field.parser.type.scale),
         {unmarked.line}}));
  }
  // The last position is for a digit or for a sign, but not for both.
  const Evidence::Sample& spaced = seen.of(Decoded::spaced);
  if (spaced.line == 0 || seen.of(Decoded::flush).line == 0) return;
  throw BadData(column_fault(
      table, column, 0,
      {fmt::format("{} ends one place before the number on line {} does, though its decimals are "
                   "implied",
                   in_quotes(spaced.text), seen.of(Decoded::flush).line),
       "One of them may be shifted. If it is meant so, give the column `align: left`.",
       {spaced.line}}));
}

Fault RecordShredder::column_fault(const FixedTable& table, const FixedColumn& column,
                                   std::ptrdiff_t offset, Fault fault) const {
  fault.cause =
      fmt::format("column {}{} ({}): {}", layout_.tables.size() > 1 ? table.name + "." : "",
                  column.name, column.field.positions(offset), fault.cause);
  return fault;
}

// What no column has may be private, so it stays out of the rejects too.
void RecordShredder::reject(const FixedTable& table, const RowLinks& links, std::ptrdiff_t offset,
                            Fault fault) {
  std::vector<std::string> texts;
  texts.reserve(table.columns.size());
  std::vector<RawValue> values;
  for (const FixedColumn& column : table.columns) {
    texts.emplace_back(decoder_.text_of(column.field, offset + moves_[column.field.moved_by]));
    values.push_back({column.name, texts.back()});
  }
  fault.at = {record_.number};
  rows_.reject(links, std::move(fault), values);
}

bool RecordShredder::takes_records_apart() const {
  return checks_.empty() && std::ranges::none_of(layout_.types, [](const RecordType& type) {
           return type.parent.has_value();
         });
}

void RecordShredder::learn_from(const RecordShredder& piece, std::int64_t records_before) {
  for (std::size_t table = 0; table < evidence_.size(); ++table) {
    for (std::size_t column = 0; column < evidence_[table].size(); ++column)
      evidence_[table][column].add(piece.evidence_[table][column], records_before);
  }
  has_blank_records_ |= piece.has_blank_records_;
  for (std::size_t i = 0; i < has_skipped_.size(); ++i)
    has_skipped_[i] = has_skipped_[i] || piece.has_skipped_[i];
}

void RecordShredder::Evidence::add(const Evidence& later, std::int64_t lines_before) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = later.samples.at(i);
    if (samples.at(i).line == 0 && sample.line > 0)
      samples.at(i) = {lines_before + sample.line, sample.text};
  }
}

void RecordShredder::finish() {
  for (const RecordType& type : layout_.types) {
    for (std::size_t table = 0; table < type.tables.size(); ++table) {
      const FixedTable& own = type.tables[table];
      for (std::size_t column = 0; column < own.columns.size(); ++column)
        check_spellings(own, own.columns[column], evidence_[type.first_table + table][column]);
    }
  }
  for (ControlCheck& check : checks_) check.finish();
  if (has_blank_records_) rows_.left_out("records that have only spaces");
  for (std::size_t i = 0; i < has_skipped_.size(); ++i) {
    if (has_skipped_[i]) rows_.left_out("records " + in_quotes(layout_.skipped_labels[i]));
  }
}

}  // namespace millrace
