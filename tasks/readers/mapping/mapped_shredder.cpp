#include "tasks/readers/mapping/mapped_shredder.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "tasks/readers/mapping/candidates.h"
#include "tasks/readers/mapping/kind_check.h"
#include "tasks/readers/mapping/row_assembler.h"
#include "tasks/readers/mapping/xml_writer.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

constexpr std::size_t kMostLeftOutPaths = 200;

// Runs the mapping's MatchTree over the events, and copies what matches into slots.
class MappedShredder final : private DocumentEvents, public Shredder {
 public:
  MappedShredder(const Mapping& mapping, Disk& disk)
      : mapping_(mapping), assembler_(mapping, disk), candidates_(disk), kind_(mapping) {}

  DocumentEvents& into(RowBuffer& rows) override {
    rows_ = &rows;
    left_out_.clear();
    return *this;
  }

 private:
  struct State {
    const MatchNode* node;
    OpenScope* scope;      // whose slots the node fills; null on the way to rows
    std::size_t counters;  // where the node's [n] counters start
  };
  struct Capture {
    Slot* slot;
    bool as_xml;
    bool typed;
  };
  // An open element, and where its share of each stack starts.
  struct Frame {
    Name name;
    std::uint32_t states = 0;
    std::uint32_t counters = 0;
    std::uint32_t captures = 0;
    std::uint32_t bindings = 0;
    bool empty_list = false;
    std::size_t path_hash = 0;  // 0 until needed
  };

  bool needs_all_whitespace() const override { return met_mixed_content_; }
  bool needs_lines() const override { return rows_->needs_lines(); }

  // A path may count the roots, or take a value from one of them for the rows of all.
  bool takes_roots_apart() const override {
    return kind_.is_settled() && counters_.empty() && !assembler_.has_open_scope();
  }

  void begin_document(const DocumentFacts& facts) override {
    facts_ = facts;
    assembler_.begin_document(*rows_);
    frames_.assign(1, {.path_hash = 1});
    states_.clear();
    counters_.clear();
    captures_.clear();
    candidates_.clear();
    bindings_.clear();
    kind_.begin_document(facts.json);
    arrive(mapping_.start(), nullptr, {});
  }

  void start(const StartTag& tag) override {
    if (!captures_.empty()) capture_child(tag);
    if (!kind_.is_settled()) kind_.start(tag, frames_.size(), frames_.back().name);
    const std::size_t parent_states = frames_.back().states;
    const std::size_t own_states = states_.size();
    frames_.push_back(
        {tag.name, static_cast<std::uint32_t>(own_states),
         static_cast<std::uint32_t>(counters_.size()), static_cast<std::uint32_t>(captures_.size()),
         static_cast<std::uint32_t>(bindings_.size()), tag.form == StartTag::Form::empty_list});
    if (mapping_.keeps_xml()) remember_bindings(tag);
    if (taken_attributes_.size() < tag.attributes.size())
      taken_attributes_.resize(tag.attributes.size());
    ++tags_;

    for (std::size_t i = parent_states; i < own_states; ++i) {
      const State state = states_[i];
      if (state.node->is_deep) arrive(*state.node, state.scope, tag);
      if (const auto* edges = state.node->edges.find(tag.name.local)) follow(*edges, state, tag);
      follow(state.node->wildcard_edges, state, tag);
    }
    if (!tag.attributes.empty()) note_left_out_attributes(tag);
  }

  void leaf(const StartTag& tag, std::string_view value) override {
    if (!kind_.is_settled() || !fill_directly(tag, value)) match_leaf(tag, value);
  }

  [[gnu::noinline]] void match_leaf(const StartTag& tag, std::string_view value) {
    DocumentEvents::leaf(tag, value);
  }

  // Most leaves give one column their text, and at most one other their only attribute.
  [[gnu::always_inline]] bool fill_directly(const StartTag& tag, std::string_view value) {
    if (!captures_.empty() || tag.attributes.size() > 1 || value.size() > kMaxValueBytes)
      return false;
    const State match = only_match_for(tag.name);
    if (match.node == nullptr) return false;
    Slot& slot = match.scope->slots[match.node->elements[0].slot];
    if (slot.matches > 0) return false;
    if (!tag.attributes.empty()) {
      const auto& wanted = match.node->attributes;
      if (wanted.size() != 1 || !wanted[0].name.matches(tag.attributes[0].name)) return false;
      Slot& beside = match.scope->slots[wanted[0].slot];
      if (claim(beside)) beside.text += tag.attributes[0].value;
    }
    claim(slot);
    slot.nil = tag.nil;
    slot.text += value;
    return true;
  }

  // Where a child of this name leads, if the mapping only takes values from it, by one path.
  [[gnu::always_inline]] State only_match_for(const Name& name) const {
    State match{};
    if (&frames_.back() == frames_.data()) return match;
    for (auto at = states_.begin() + frames_.back().states; at != states_.end(); ++at) {
      const State& state = *at;
      if (state.node->is_deep || !state.node->wildcard_edges.empty()) return {};
      const auto* edges = state.node->edges.find(name.local);
      if (edges == nullptr) continue;
      const MatchNode::Edge& edge = edges->front();
      if (match.node != nullptr || !edge.only_takes_values ||
          !edge.step.name.allows_space(name.space))
        return {};
      match = {edge.to, state.scope};
    }
    return match;
  }

  void follow(const std::vector<MatchNode::Edge>& edges, const State& from, const StartTag& tag) {
    for (const MatchNode::Edge& edge : edges) {
      if (!edge.step.name.allows_space(tag.name.space)) continue;
      if (!kind_.is_settled()) kind_.match(edge.step);
      if (!passes(edge, from, tag)) continue;
      OpenScope* scope = from.scope;
      if (edge.looks_inside) [[unlikely]]
        scope = &candidates_.open(edge, *scope, frames_.size() - 1, from.counters + edge.counter);
      arrive(*edge.to, scope, tag);
    }
  }

  // As far as the start tag decides. `candidates_` has the rest.
  bool passes(const MatchNode::Edge& edge, const State& from, const StartTag& tag) {
    for (const Predicate& predicate : edge.step.predicates) {
      const bool counts_later =
          edge.looks_inside && predicate.position > 0 && &predicate == &edge.step.predicates.back();
      if (predicate.looks_inside() || counts_later) continue;
      if (predicate.excludes_name) {
        if (tag.name.local == predicate.value) return false;
        continue;
      }
      if (predicate.position > 0) {
        if (++counters_[from.counters + edge.counter] != predicate.position) return false;
        continue;
      }
      const auto found = std::ranges::find_if(tag.attributes, [&](const Attribute& attribute) {
        return predicate.attribute.matches(attribute.name) && attribute.value == predicate.value;
      });
      if (found == tag.attributes.end()) return false;
      taken_attributes_[static_cast<std::size_t>(found - tag.attributes.begin())] = tags_;
    }
    return true;
  }

  void arrive(const MatchNode& node, OpenScope* scope, const StartTag& tag) {
    if (!kind_.is_settled()) kind_.arrive(node);
    if (frames_.back().empty_list) return;
    if (node.is_deep && is_active(node, scope)) return;
    if (node.leads_on()) {
      states_.push_back({&node, scope, counters_.size()});
      if (node.counters > 0) counters_.resize(counters_.size() + node.counters);
    }
    if (node.deep != nullptr) arrive(*node.deep, scope, tag);
    for (const std::size_t index : node.scopes) {
      // Like `"lines": []`, JSON's `"lines": null` means that there are none. But a key that is
      // itself a value makes a row.
      if (facts_.json && tag.nil && tag.form == StartTag::Form::single &&
          !mapping_.scopes()[index].takes_keys)
        continue;
      OpenScope& opened = assembler_.open(
          index, frames_.size() - 1, frames_.size() > 1 ? facts_.start_of(tag) : facts_.position());
      if (opened.scope->ups == 0) kind_.see_row();
      arrive(*opened.scope->columns_root, &opened, tag);
    }
    for (const auto& wanted : node.attributes) capture_attribute(wanted, *scope, tag);
    for (const auto& wanted : node.elements) capture_element(wanted, *scope, tag);
    for (const std::size_t slot : node.names) capture_name(scope->slots[slot], tag);
    for (const MatchNode::Test& test : node.tests) capture_tested(test, *scope, tag);
  }

  bool is_active(const MatchNode& node, const OpenScope* scope) const {
    return std::any_of(states_.begin() + frames_.back().states, states_.end(),
                       [&](const State& s) { return s.node == &node && s.scope == scope; });
  }

  // True for a slot's first match, which is the only one worth keeping.
  [[gnu::always_inline]] bool claim(Slot& slot) const {
    if (slot.matches > 1) return false;
    slot.at = facts_.position();
    if (++slot.matches > 1) return false;
    slot.text.clear();
    slot.open = slot.nil = false;
    return true;
  }

  void capture_attribute(const MatchNode::AttributeCapture& wanted, OpenScope& scope,
                         const StartTag& tag) {
    for (std::size_t i = 0; i < tag.attributes.size(); ++i) {
      if (!wanted.name.matches(tag.attributes[i].name)) continue;
      taken_attributes_[i] = tags_;
      kind_.see_column();
      Slot& slot = scope.slots[wanted.slot];
      if (claim(slot)) slot.text += tag.attributes[i].value;
    }
  }

  [[gnu::noinline]] void capture_name(Slot& slot, const StartTag& tag) {
    // The document has no name, and that of a JSON record is made up.
    if (frames_.size() <= (facts_.json ? 2 : 1)) return;
    // Any file has names, so they only show it to be of the feed if nothing else could.
    if (mapping_.takes_only_names()) kind_.see_column();
    if (claim(slot)) slot.text += tag.name.local;
  }

  [[gnu::noinline]] void capture_element(const MatchNode::ElementCapture& wanted, OpenScope& scope,
                                         const StartTag& tag) {
    Slot& slot = scope.slots[wanted.slot];
    if (wanted.skips_objects && tag.type == StartTag::Type::object) return;
    if (frames_.size() == 1 || !claim(slot)) return;
    kind_.see_column();
    slot.nil = tag.nil;
    const bool as_xml = wanted.kind == Kind::xml;
    if (as_xml && tag.nil) return;
    slot.open = true;
    captures_.push_back({&slot, as_xml, !as_xml && wanted.kind != Kind::text});
    if (!as_xml) return;
    std::vector<NamespaceDeclaration> in_scope;
    in_scope.reserve(bindings_.size());
    for (const auto& [prefix, uri] : bindings_) in_scope.push_back({prefix, uri});
    xml_writer::start(slot.text, tag, in_scope);
  }

  [[gnu::noinline]] void capture_tested(const MatchNode::Test& test, OpenScope& scope,
                                        const StartTag& tag) {
    if (tag.type == StartTag::Type::object) return;
    if (Slot* slot = Candidates::test(test, scope, tag, frames_.size() - 1))
      captures_.push_back({slot, false, false});
  }

  [[gnu::noinline]] void capture_child(const StartTag& tag) {
    if (facts_.json) {
      throw BadData(
          fmt::format("a column's path leads to {}, which is an object, not a value",
                      current_path()),
          "Extend the path to one of its keys, or end it with /text() to pass over objects.",
          facts_.position());
    }
    if (std::ranges::any_of(captures_, &Capture::typed)) {
      throw BadData(
          fmt::format("a typed column's path leads to {}, which holds elements, not one value",
                      current_path()),
          "Extend the path to one of them.", facts_.position());
    }
    if (!facts_.all_whitespace) {
      met_mixed_content_ = true;
      throw ReadCarefully();
    }
    for (const Capture& capture : captures_) {
      if (capture.as_xml) xml_writer::start(capture.slot->text, tag, tag.declarations);
      check_size(*capture.slot);
    }
  }

  [[gnu::noinline]] void remember_bindings(const StartTag& tag) {
    for (const auto& declared : tag.declarations)
      bindings_.emplace_back(declared.prefix, declared.uri);
  }

  void text(std::string_view piece) override {
    if (!kind_.is_settled()) kind_.text(piece);
    if (captures_.empty()) {
      if (!is_blank(piece)) note_left_out({});
      return;
    }
    for (const Capture& capture : captures_) {
      if (capture.as_xml) {
        xml_writer::text(capture.slot->text, piece);
      } else {
        capture.slot->text += piece;
      }
      check_size(*capture.slot);
    }
  }

  void markup(std::string_view open, std::string_view body, std::string_view close) override {
    for (const Capture& capture : captures_) {
      if (!capture.as_xml) continue;
      for (const std::string_view piece : {open, body, close}) capture.slot->text += piece;
      check_size(*capture.slot);
    }
  }

  static void check_size(const Slot& slot) {
    if (slot.text.size() > kMaxValueBytes) throw OverLimit::value(slot.at);
  }

  void end() override {
    if (!kind_.is_settled()) kind_.end();
    const Frame& frame = frames_.back();
    if (mapping_.keeps_xml()) {
      for (const Capture& capture : captures_) {
        if (capture.as_xml) xml_writer::end(capture.slot->text, frame.name);
      }
      bindings_.resize(frame.bindings);
    }
    for (; captures_.size() > frame.captures; captures_.pop_back()) {
      captures_.back().slot->open = false;
    }
    if (!candidates_.empty()) [[unlikely]]
      candidates_.close(frames_.size() - 1, counters_);
    assembler_.close(frames_.size() - 1);
    states_.erase(states_.begin() + frame.states, states_.end());
    counters_.erase(counters_.begin() + frame.counters, counters_.end());
    frames_.pop_back();
  }

  void end_document() override {
    assembler_.close(0);
    kind_.end_document();
  }

  void note_left_out_attributes(const StartTag& tag) {
    if (std::ranges::any_of(captures_, &Capture::as_xml)) return;
    for (std::size_t i = 0; i < tag.attributes.size(); ++i) {
      const Name& name = tag.attributes[i].name;
      if (taken_attributes_[i] != tags_ && name.space != kXsiNamespace) note_left_out(name.local);
    }
  }

  // Hashes, because a mapping may leave out millions of values on a few paths.
  [[gnu::noinline]] void note_left_out(std::string_view attribute) {
    if (left_out_.size() >= kMostLeftOutPaths) return;
    const std::size_t hash =
        path_hash(frames_.size() - 1) ^ std::hash<std::string_view>()(attribute);
    if (!left_out_.insert(hash).second) return;
    rows_->left_out(current_path() + (attribute.empty() ? "" : "/@") + std::string(attribute));
  }

  std::size_t path_hash(std::size_t depth) {
    Frame& frame = frames_[depth];
    if (frame.path_hash == 0) {
      frame.path_hash = path_hash(depth - 1) * 31 + std::hash<std::string_view>()(frame.name.local);
    }
    return frame.path_hash;
  }

  std::string current_path() const {
    std::string path;
    for (std::size_t depth = facts_.json ? 2 : 1; depth < frames_.size(); ++depth) {
      path += "/" + spell_step(frames_[depth].name.local);
    }
    return path.empty() ? "/" : path;
  }

  const Mapping& mapping_;
  RowAssembler assembler_;
  Candidates candidates_;
  KindCheck kind_;
  RowBuffer* rows_ = nullptr;
  DocumentFacts facts_;

  std::vector<Frame> frames_;  // the first stands for the document
  std::vector<State> states_;
  std::vector<std::int64_t> counters_;
  std::vector<Capture> captures_;
  std::vector<std::pair<std::string, std::string>> bindings_;
  std::uint64_t tags_ = 0;
  std::vector<std::uint64_t> taken_attributes_;  // by position: `tags_` when it was last taken

  bool met_mixed_content_ = false;  // once in a feed, likely again
  std::unordered_set<std::size_t> left_out_;
};

}  // namespace

std::unique_ptr<Shredder> make_mapped_shredder(const Mapping& mapping, Disk& disk) {
  return std::make_unique<MappedShredder>(mapping, disk);
}

}  // namespace millrace
