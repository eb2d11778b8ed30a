// The names that release 0.1.0 gave to headers, by which its columns are found again.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace millrace {

// Databases of format 1 have names without most signs and vowel signs. A header kept its signs
// there only beside another that had the same words.
struct Format1Name {
  std::string words;
  std::string with_signs;
  std::string given;  // one of those, perhaps with a number: its name beside the other headers
};
std::vector<Format1Name> format_1_names(std::span<const std::string> headers);

}  // namespace millrace
