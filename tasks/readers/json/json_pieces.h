#pragma once

#include "tasks/readers/json/json_parser.h"
#include "tasks/readers/pieces/piece_stream.h"

namespace millrace {

// Reads each piece of JSON Lines as a document of its own. Borrows `options`.
PieceFormat json_pieces(const JsonOptions& options);

}  // namespace millrace
