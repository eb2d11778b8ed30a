#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Looks through an XML document without rows for values that an empty file of the feed would not
// have. Such a file may have single values directly in its root, whatever the mapping names, and
// parts that by their names describe the file, such as a header or a balance.
class StrayValues {
 public:
  // Rows may lie at any depth, and so may those parts.
  void allow_wrappers() { allows_wrappers_ = true; }

  void begin_document();
  void start(std::string_view name, bool has_attributes);
  // The mapping names the element that has just started.
  void know();
  // The open element has text that is not blank.
  void text();
  void end();

  // The name of the first child of the root that holds such a value. Empty if none does.
  const std::string& first() const { return first_; }

 private:
  struct Open {
    std::string_view name;
    bool is_expected = false;  // with all that lies in it
    bool repeats = false;      // the element before it has its name
    bool has_attributes = false;
    bool has_text = false;
  };

  // Of the innermost open element.
  bool has_stray_value() const;

  bool allows_wrappers_ = false;
  std::vector<Open> open_;
  std::string last_sibling_;
  std::string first_;
};

}  // namespace millrace
