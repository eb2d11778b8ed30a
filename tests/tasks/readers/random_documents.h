// Seeded random documents, as trees and as text.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tasks/readers/input/file_kinds.h"

namespace millrace::testing {

// `usual` times the environment's MILLRACE_TEST_SCALE, for a longer search by hand.
unsigned scaled(unsigned usual);

// Gives the same numbers on every platform, which the standard distributions do not.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

struct Element {
  std::string name;
  std::string space;  // empty: that of its parent
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;  // before the first child
  std::vector<Element> children;
  std::string tail;  // after its end tag
  bool nil = false;
};

// Uses few names, so that documents overlap and elements repeat and recur. No two values that are
// not blank are equal.
Element random_tree(Dice& dice, Format format);

// These pick among the spellings that mean the same.
std::string as_xml(const Element& root, Dice& dice);
std::string as_json(const Element& root, Dice& dice);

}  // namespace millrace::testing
