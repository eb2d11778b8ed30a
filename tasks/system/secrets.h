#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Values that came from the environment. Wherever we show or store text, they give way to the
// `${env.NAME}` that brought them, except inside a name that is known to come from elsewhere.
class Secrets {
 public:
  Secrets();
  // A copy shares the spared names with its original, also those that come later.
  Secrets(const Secrets&) = default;
  Secrets& operator=(const Secrets&) = default;
  ~Secrets() = default;

  // A `placeholder` that is no `${...}` does not say where the value can be had again. Such a value
  // is hidden in what is shown, but not by hide_everywhere().
  void add(std::string value, std::string placeholder);
  void add(const Secrets& others);
  // Tells that `name` did not come from the environment. Wherever it stands whole, it then stays as
  // it is: products.csv does, although STAGE is prod. A name that is nothing but a secret cannot be
  // told from it, and is still hidden. Other threads may hide text meanwhile.
  void spare(std::string_view name);

  bool empty() const { return entries_.empty(); }
  std::string hide(std::string_view text) const;
  // Spares nothing, so the result does not depend on what a run has met. For keys and stored
  // values.
  std::string hide_everywhere(std::string_view text) const;
  std::string reveal(std::string_view text) const;

 private:
  struct Entry {
    std::string value;
    std::string placeholder;
    bool operator==(const Entry&) const = default;
  };
  class SparedNames;
  enum class Purpose { showing, storing, revealing };

  std::string swap(std::string_view text, Purpose purpose) const;

  std::vector<Entry> entries_;  // the longest value first
  std::shared_ptr<SparedNames> spared_;
};

// True if a value from the environment seems to have been hidden in `text`.
bool has_placeholder(std::string_view text);

}  // namespace millrace
