#pragma once

#include "tasks/readers/csv/csv_rows.h"
#include "tasks/readers/pieces/piece_stream.h"
#include "tasks/readers/table/table_body.h"

namespace millrace {

// Hands the rest of a table over to `pieces`, from which `text` reads, and brings `text` and `body`
// to where the pieces have stopped. The body must be skimming.
void read_csv_pieces(PieceStream& pieces, CsvRows& text, TableBody& body,
                     const PlainColumns& columns, RowBuffer& rows);

}  // namespace millrace
