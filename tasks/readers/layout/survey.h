#pragma once

#include <functional>

#include "tasks/readers/layout/layout_walk.h"

namespace millrace {

// Reads documents for their shape alone, and marks in a layout what they need. It names nothing:
// see growth.h.
class Survey final : public LayoutWalk {
 public:
  struct Observer {
    std::function<void(int node, std::string_view uri)> on_node;
    // Comes before on_value(), and for a null too.
    std::function<void(int node, StartTag::Type type)> on_type;
    std::function<void(int node, std::string_view text)> on_value;
    std::function<void(int object)> on_new_key;  // in JSON
    // Comes before a node changes in a way that bears on rows.
    std::function<void(int node)> on_reshape;
    // A node has got a new predecessor or a new header line, which changes no earlier row.
    std::function<void(int node)> on_new_order;
    // A CSV document or a workbook begins, whose reading depends on all of the layout's headers.
    std::function<void()> on_headers_consulted;
  };

  // Without `folds_recursion`, an element inside its namesake gets nodes of its own.
  explicit Survey(Layout& layout, Observer observer = {}, bool folds_recursion = true)
      : LayoutWalk(layout),
        layout_(layout),
        observer_(std::move(observer)),
        folds_recursion_(folds_recursion) {}

  bool needs_all_whitespace() const override { return false; }
  bool needs_all_rows() const override { return false; }
  const KnownHeaders& known_headers() override;
  std::optional<TableNames> name_table(const TableHead& head) override;

 private:
  int missing_node(const Child& child) override;
  void missing_table(int node) override { reshape(node).repeats = true; }
  void missing_column(int node) override { reshape(node).has_value = true; }
  void missing_mixed(int node) override { reshape(node).entry.mixed = true; }
  void missing_order(int earlier, int node, bool comes_again) override;
  void begin_row(const Row& /*row*/) override {}
  void value(int node, std::optional<std::string_view> text) override;
  bool end_row() override { return true; }

  LayoutNode& reshape(int node);
  int add(const Child& child, int same_as, const std::string& header = "");
  int recurring_ancestor(const Child& child) const;
  void add_declared(int node, std::string_view family, int& room);

  Layout& layout_;
  Observer observer_;
  bool folds_recursion_;
};

}  // namespace millrace
