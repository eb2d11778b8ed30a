// The manual page and the shell's completion, made from the commands' own declarations.
#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name
class App;
}

namespace millrace {

std::string manual_page(const CLI::App& program);
std::string bash_completion(const CLI::App& program);

}  // namespace millrace
