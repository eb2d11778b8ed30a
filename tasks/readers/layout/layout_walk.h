#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tasks/readers/events.h"
#include "tasks/readers/layout/layout.h"

namespace millrace {

// Follows a document through a layout. The survey and the shredder both derive from this, so
// they cannot disagree on which node an element is.
//
// A node depends on the element's path alone, never on what came earlier, and that makes the
// final tables and their values independent of the order of arrival.
class LayoutWalk : public DocumentEvents {
 public:
  void begin_document(const DocumentFacts& facts) override;
  void start(const StartTag& tag) final;
  void text(std::string_view piece) final;
  void end() final;
  void leaf(const StartTag& tag, std::string_view content) final;
  void end_document() override {}
  const KnownHeaders& known_headers() override { return layout_.headers().known(); }

 protected:
  explicit LayoutWalk(const Layout& layout)
      : layout_(layout), keeps_json_types_(layout.policy().keeps_json_types()) {}

  struct Child {
    int parent;
    std::string_view name;
    std::string_view space;  // as PathEntry has it
    std::string_view uri;
    bool attribute;
    bool container;  // it has attributes or children, and so may be a recurrence
  };
  struct Row {
    int node;
    int recurrence;  // the node at which `node` recurs, or kNoNode
    std::int64_t position;
    bool certain;        // it is a row even if it holds no value
    bool after_dropped;  // the sibling before it held no value, and was dropped for the time being
    std::uint32_t line;  // of its start tag; 0 unless needs_lines()
    std::uint32_t dropped_line;  // likewise for that sibling
    std::int64_t order;          // its place among all its siblings; 0 unless that is stored
    std::int64_t dropped_order;
  };

  // The layout lacks something. These either add it or throw.
  virtual int missing_node(const Child& child) = 0;
  virtual void missing_table(int node) = 0;
  virtual void missing_column(int node) = 0;
  virtual void missing_mixed(int node) = 0;
  // `node` comes right after its sibling `earlier`, which is news. If `comes_again`, it has come
  // before that sibling too.
  virtual void missing_order(int earlier, int node, bool comes_again) = 0;

  virtual void begin_row(const Row& row) = 0;
  // `text` is empty for NULL.
  virtual void value(int node, std::optional<std::string_view> text) = 0;
  // The place among all its siblings of an element that is no row.
  virtual void order(int /*node*/, std::int64_t /*place*/) {}
  // An element that a schema allows no text is present, though empty.
  virtual void present() {}
  // Returns false if the row was dropped.
  virtual bool end_row() = 0;

  // The child of `parent` with this name, if that is nothing but a column. Else kNoNode.
  int only_column(int parent, std::string_view name) const;

  const DocumentFacts& facts() const { return facts_; }
  bool keeps_json_types() const { return keeps_json_types_; }
  // During value(): the type that the value has in JSON.
  StartTag::Type json_type() const { return frames_[depth_].type; }

 private:
  enum class Role { attribute, element, list_item };
  struct Namespace {
    std::string family;
    std::string exact;
  };
  struct Seen {
    std::int64_t count = 0;
    const Namespace* space = nullptr;
    bool dropped = false;
    std::uint32_t dropped_line = 0;
    std::int64_t dropped_order = 0;
  };
  struct Frame {
    Name name;
    const Namespace* space = nullptr;
    const std::string* family = nullptr;  // inherited where the element has no namespace
    int node = kNoNode;                   // unknown until it is clear whether it has children
    std::size_t sibling_index = 0;
    int last_child = kNoNode;
    std::int64_t children = 0;  // so far
    std::int64_t order = 0;     // as Row has it
    std::size_t text_start = 0;
    std::uint32_t line = 0;
    StartTag::Type type = StartTag::Type::text;
    bool is_row = false;
    bool listed = false;
    bool nil = false;
    bool has_attributes = false;
    bool has_children = false;
    bool has_text = false;
    bool collects = false;   // it keeps its descendants' text
    std::vector<Seen> seen;  // by sibling index of its children
  };

  const Namespace* namespace_of(std::string_view uri);
  void note_child(Frame& parent);
  int known_column(const Frame& parent, const StartTag& tag) const;
  bool is_data_key(const StartTag& tag) const;
  void enter_key(const StartTag& tag);
  void enter(std::size_t depth, bool container);
  void enter_node(std::size_t depth, int found);
  std::int64_t follow_order(Frame& parent, int node, bool comes_again);
  void note_empty_list(const Name& name);
  int find(Frame& parent, const Name& name, const Namespace* space, Role role, bool container);
  int pick(const std::vector<int>& namesakes, const Child& child) const;
  Seen& seen(Frame& parent, int node);
  void store(int node, std::optional<std::string_view> text);
  void finish_value(const Frame& frame);

  const Layout& layout_;
  bool keeps_json_types_;
  bool needs_lines_ = false;
  DocumentFacts facts_;
  std::vector<Frame> frames_;  // never shrinks; the first stands for the document
  std::size_t depth_ = 0;
  bool in_empty_list_ = false;

  std::string text_;
  int collectors_ = 0;
  std::size_t overflowed_depth_ = 0;  // collectors up to this depth lost text to the size limit
  std::unordered_map<std::string, Namespace> namespaces_;
  std::string uri_;
};

}  // namespace millrace
