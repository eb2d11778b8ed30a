// What is known of a delivery when it is loaded again, from the archive or the quarantine.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace millrace {

// Which delivery a load is of, and how it came about. The ledger and the manifest both keep it.
struct Provenance {
  // The id of the first delivery of a name, which all that correct it share.
  const std::string& series() const { return replaces.empty() ? delivery : replaces; }

  std::string delivery;    // the id of one arrival, which is the same in every session
  std::string replaces;    // the first delivery of the series that it corrects; or empty
  std::string parameters;  // the values that shaped its rows, as JSON; or empty
  // Grows whenever the load is replayed or taken out, so that an older database is told by it.
  std::int64_t revision = 1;
};

// The id of the arrival that a pass has taken. Ledgers rely on it, so it is part of their format.
std::string delivery_id(const std::string& pass, const std::string& name, const std::string& hash);

struct Recall {
  enum class Purpose {
    replay,   // in place of its rows; the file may have been mended
    rebuild,  // unless the session has it already
    repeat,   // as it was, so that the rows that a later file had overwritten come back
  };
  // Where a session had it, or would have had it.
  struct Place {
    std::int64_t file_id = 0;
    Provenance provenance;
  };

  Purpose purpose = Purpose::replay;
  std::string delivery;
  std::string hash;                     // as it was loaded or refused; empty if that is not known
  std::map<std::string, Place> places;  // by session
  bool is_incomplete = false;  // some session refused it, so only those in `places` have it
};

}  // namespace millrace
