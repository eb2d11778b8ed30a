#pragma once

namespace millrace {

// True if what is written to the descriptor is kept where other accounts may read it: in systemd's
// journal, or in a file that they can reach.
bool others_can_read(int descriptor);

}  // namespace millrace
