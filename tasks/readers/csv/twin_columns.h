// Headers of one file that give the same name are twins, and their columns are numbered. A step
// remembers the first header line with each number of them. In a later file, each twin gets the
// number of the one that it is in those lines, just as an automatic table would tell them apart.
//
// "Amount 2" beside "Amount" is a lookalike: it has the name that a twin would get. A step
// remembers those too, so that a column never holds a twin of one file and a lookalike of another.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tasks/system/error.h"

namespace millrace {

class Catalogue;

using HeaderLine = std::vector<std::string>;

bool has_twins_or_lookalikes(const HeaderLine& line);

// A distinct name for each header, with twins numbered from 1, from left to right.
std::vector<std::string> numbered_names(std::span<const std::string> headers);

// The lines that the step remembers. Those of `seen` that have new twins or lookalikes are added
// first.
std::vector<HeaderLine> remembered_lines(const std::vector<HeaderLine>& seen,
                                         const std::string& step, Catalogue& catalogue);

// `names` has one for each header of `line`, with twins numbered from left to right, and is
// reordered. A declared column has an empty name there. Throws BadData in a case of doubt, and if a
// declared twin has moved, since it stands for a position.
void number_twins_as_before(const std::vector<HeaderLine>& remembered, const HeaderLine& line,
                            Position at, std::vector<std::string>& names);

}  // namespace millrace
