#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tasks/system/disk.h"

namespace millrace {

// Records that must wait, first in, first out: in memory while they are few, then on disk.
class Spool {
 public:
  explicit Spool(Disk& disk) : disk_(disk) {}

  bool empty() const { return memory_.empty() && !file_; }
  void push(std::string_view record);
  // Hands over every record and leaves the spool empty. `take` must not push to this spool.
  void drain(const std::function<void(std::string_view)>& take);
  void clear();

 private:
  Disk& disk_;
  std::string memory_;          // the newest records, each behind its length
  std::unique_ptr<File> file_;  // earlier fillings of memory_, each behind its length
};

// Appends a trivially copyable value's bytes to a record.
template <typename T>
void pack(std::string& record, const T& value) {
  record.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Takes a value that pack() wrote off the front of a record.
template <typename T>
T unpack(std::string_view& record) {
  T value{};
  record.remove_prefix(record.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

}  // namespace millrace
