#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/rows/step_counts.h"

namespace millrace {

// What an encrypted file holds. Unlike its bytes, this is the same each time that it is encrypted.
struct PlainDigest {
  std::string hash;  // empty if the file is not encrypted
  std::uint64_t size = 0;
};

// What loading a file did besides writing rows. The ledger keeps it for a run that resumes.
struct Effects {
  StepCounts steps;
  std::map<std::string, std::optional<std::string>> variables;  // those that were set
  PlainDigest plain;
  // The tables, in lower case, that got rows without lineage. Each has the edition of the key table
  // that knows those rows, or "" if no key makes it safe to take them out.
  std::map<std::string, std::string> without_lineage;

  void add(const Effects& later);
  // Empty if there are none.
  std::string to_json() const;
  static Effects from_json(std::string_view json);
};

}  // namespace millrace
