#include "tasks/transforms/engine/matching.h"

#include <fmt/core.h>

#include <thread>

#include "tasks/expression/cells.h"
#include "tasks/transforms/engine/formulas.h"

namespace millrace {
namespace {

std::shared_ptr<KeyedRows> empty_side(const SessionState& session) {
  return std::make_shared<KeyedRows>(session.memory, session.context->disk, session.context->stop);
}

}  // namespace

void SettingType<FieldPairs>::read(const SettingNode& node, FieldPairs& field,
                                   SettingsContext& context) {
  if (node.form == SettingNode::Form::map)
    return SettingType<std::vector<Named<PlacedText>>>::read(node, field.pairs, context);
  std::vector<PlacedText> names;
  SettingType<std::vector<PlacedText>>::read(node, names, context);
  for (const PlacedText& name : names) field.pairs.push_back({name.text, name, name.at});
}

void check_comparable(const Stream& ours, std::size_t our_field, const Stream& theirs,
                      std::size_t their_field, Position at) {
  const ColumnType our_type = ours.fields[our_field].read_type();
  const ColumnType their_type = theirs.fields[their_field].read_type();
  if (describe(expression::type_of(our_type.kind)) ==
      describe(expression::type_of(their_type.kind)))
    return;
  throw SettingError(
      at, fmt::format("{}.{} is {} and {}.{} is {}, so they would never match; give both one type",
                      ours.name, ours.fields[our_field].name, our_type.name(), theirs.name,
                      theirs.fields[their_field].name, their_type.name()));
}

std::shared_ptr<KeyedRows> reference_of(StepSite& site) {
  auto& references = site.session().references;
  const std::string name = lower(site.step().name);
  if (!references.contains(name)) references[name] = empty_side(site.session());
  return references.at(name);
}

MatchingOperator::MatchingOperator(StepSite& site, const FieldPairs& match,
                                   const std::optional<FieldPairs>& fields, bool ignores_case)
    : Operator(site) {
  const Stream& ours = site.input(0);
  const Stream& theirs = site.input(1);
  for (const Named<PlacedText>& entry : match.pairs) {
    if (match_ids(entry)) continue;
    const Pair pair{ours.index_of({entry.name, entry.at}), theirs.index_of(entry.value)};
    const ColumnType our_type = ours.fields[pair.ours].read_type();
    const ColumnType their_type = theirs.fields[pair.theirs].read_type();
    check_comparable(ours, pair.ours, theirs, pair.theirs, entry.at);
    matched_.push_back(pair);
    key_.add(pair.ours, our_type, {.ignores_case = ignores_case});
    side_key_.add(pair.theirs, their_type, {.ignores_case = ignores_case});
  }
  take_fields(fields);
  if (site.side_is_reference()) return;
  traits.state = "matches rows of two streams";
  traits.holds_rows = traits.mixes_files = true;
}

bool MatchingOperator::match_ids(const Named<PlacedText>& entry) {
  const bool are_children = equal_ignoring_case(entry.value.text, "_id");
  if (!are_children && !equal_ignoring_case(entry.name, "_id")) return false;
  const std::string& link = are_children ? entry.name : entry.value.text;
  const Stream& children = site_.input(are_children ? 0 : 1);
  KeyFields& child_key = are_children ? key_ : side_key_;
  if (const auto field = children.find(link); field && children.fields[*field].links_to) {
    child_key.add_link(*field);
    traits.linked_stream = *children.fields[*field].links_to;
  } else if (equal_ignoring_case(link, "_parent_id")) {
    child_key.add_id(&RowLinks::parent_id);
  } else {
    return false;
  }
  (are_children ? side_key_ : key_).add_id(&RowLinks::id);
  traits.child_input = are_children ? 0 : 1;
  return true;
}

void MatchingOperator::take_fields(const std::optional<FieldPairs>& fields) {
  const Stream& theirs = site_.input(1);
  Stream& output = pass_fields_on();
  if (fields) {
    for (const Named<PlacedText>& entry : fields->pairs) {
      taken_.push_back(theirs.index_of(entry.value));
      output.add(entry.name, theirs.fields[taken_.back()].type, entry.at);
      output.fields.back().read_as = theirs.fields[taken_.back()].read_as;
      output.fields.back().origins = theirs.fields[taken_.back()].origins;
    }
    return;
  }
  for (std::size_t field = 0; field < theirs.fields.size(); ++field) {
    if (std::ranges::count(matched_, field, &Pair::theirs) > 0 ||
        theirs.fields[field].is_placement())
      continue;
    Field added = theirs.fields[field];
    // A layout of files is held against the one before it. A service's is not, and a new field of
    // its records would take over the column that has had the matched values.
    if (const auto clash = output.find(added.name);
        clash && output.fields[*clash].is_undeclared && output.fields[*clash].may_widen()) {
      throw SettingError(site_.step().side_input()->at,
                         fmt::format("{} and {} both have a field {}; list those to add under "
                                     "`fields`, with names of their own",
                                     site_.input(0).name, theirs.name, in_quotes(added.name)));
    }
    while (output.find(added.name)) added.name.insert(0, theirs.name + "_");
    taken_.push_back(field);
    output.fields.push_back(std::move(added));
  }
  if (output.open_reader.empty()) output.open_reader = theirs.open_reader;
}

void MatchingOperator::merge_matched_fields() {
  merges_matched_ = true;
  for (const Pair& pair : matched_) {
    widen_read_as(outputs[0].fields[pair.ours], site_.input(1).fields[pair.theirs]);
    ColumnType& ours = outputs[0].fields[pair.ours].type;
    ours = covering(ours, site_.input(1).fields[pair.theirs].type).value_or(ColumnType{Kind::any});
  }
}

void MatchingOperator::begin() {
  out.clear();
  gatherer_.reset();
  gathered_ = {};
  if (!side_) side_ = site_.side_is_reference() ? reference_of(site_) : empty_side(site_.session());
  if (site_.side_is_reference()) return;
  side_->clear();
  held_.emplace(site_.session().context->disk);
}

void MatchingOperator::push(std::size_t input, const RowBatch& rows) {
  if (input == 0) return held_ ? held_->hold(0, rows) : match_or_hold(rows);
  keys_.make(side_key_, rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string_view key;
    if (attempt_row(site_, site_.input(1), rows, row, [&] { key = keys_.of(row); })) {
      side_->add(key, rows, row);
    } else {
      ++site_.count.added;
    }
  }
}

void MatchingOperator::finish() {
  if (held_) {
    side_->seal();
    held_->drain([&](std::size_t /*input*/, const RowBatch& rows) { match_or_hold(rows); });
  }
  if (!gatherer_) return;
  gatherer_->drain(*side_->spilled(), [&](const RowBatch& rows, MatchGatherer::Gathered gathered) {
    gathered_ = gathered;
    keys_.make(key_, rows);
    match(rows);
  });
  gathered_ = {};
  gatherer_.reset();
}

void MatchingOperator::match_or_hold(const RowBatch& rows) {
  keys_.make(key_, rows);
  if (side_->spilled() == nullptr) {
    side_->prefetch(keys_);
    return match(rows);
  }
  if (!gatherer_) {
    // The side no longer needs its share of the memory, but each reading thread may be here.
    const SessionState& session = site_.session();
    gatherer_.emplace(session.memory / std::max(1U, std::thread::hardware_concurrency()),
                      session.context->disk, session.context->stop);
  }
  gatherer_->hold(rows, keys_);
}

KeyedRows::Search MatchingOperator::search_for(std::size_t row) const {
  return {keys_.of(row), gathered_.empty() ? std::nullopt : gathered_[row]};
}

void MatchingOperator::combine(const RowLinks& links, const RowBatch* rows, std::size_t row,
                               const RowBatch* side_rows, std::size_t side_row) {
  if (rows != nullptr) {
    out.add_row(*rows, row);
    out.links(out.size() - 1) = links;
  } else {
    out.start_row(links);
    // As in SQL's USING, the matched fields have the values of whichever side is there.
    for (std::size_t field = 0; field < site_.input(0).fields.size(); ++field) {
      const auto pair = std::ranges::find(matched_, field, &Pair::ours);
      out.add(merges_matched_ && pair != matched_.end() ? side_rows->cell(side_row, pair->theirs)
                                                        : Cell{});
    }
  }
  for (const std::size_t field : taken_)
    side_rows != nullptr ? out.add(side_rows->cell(side_row, field)) : out.add_null();
  flush_if_full(0, out);
}

}  // namespace millrace
