#pragma once

#include "tasks/readers/fixed/record_shredder.h"
#include "tasks/readers/fixed/record_stream.h"
#include "tasks/readers/pieces/piece_stream.h"

namespace millrace {

// Hands the records after number `last` over to `pieces`, from which `records` reads, and brings
// `records` and `shredder` to where the pieces have stopped. The records must have a
// piece_unit(), and the shredder must take them apart.
void read_record_pieces(PieceStream& pieces, RecordStream& records, RecordShredder& shredder,
                        std::int64_t last, RowBuffer& rows);

}  // namespace millrace
