#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tasks/readers/input/content.h"

namespace millrace {

// Finds the documents in a delivery: itself, its gzip content, or the members of its archive.
class Unpacker {
 public:
  struct Visitor {
    std::function<bool(std::string_view name)> wants_member;
    std::function<void(const std::string& name)> begin_member;
    std::function<void(const std::string& name)> skip_member;
    std::function<void(const Document&)> read;
  };

  // Unpacking may give `max_expansion` times the delivery's size, or 64 MiB if that is more.
  explicit Unpacker(std::int64_t max_expansion) : max_expansion_(max_expansion) {}

  // A BadData from here names the member, and tells whether more bytes could mend the delivery.
  void visit(Content& content, const Visitor& visitor);

 private:
  class Budget;
  void visit_members(class ArchiveReader& archive, Budget& budget, const Visitor& visitor);
  void read_sealed(std::string_view name, ByteStream& bytes, const Visitor& visitor);

  std::int64_t max_expansion_;
  std::vector<char> buffer_;
};

}  // namespace millrace
