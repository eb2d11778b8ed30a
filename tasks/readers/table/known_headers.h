#pragma once

#include <string>
#include <unordered_set>
#include <vector>

namespace millrace {

// The headers that a file is expected to have.
class KnownHeaders {
 public:
  enum class Source { declared, earlier_files };

  KnownHeaders() = default;
  KnownHeaders(Source source, std::vector<std::string> headers);

  void add(std::string header);

  bool are_declared() const { return source_ == Source::declared; }
  const std::vector<std::string>& headers() const { return headers_; }
  // How many different ones there are.
  std::size_t size() const { return keys_.size(); }
  // How many of them a row has.
  std::size_t count_in(const std::vector<std::string>& cells) const;

 private:
  Source source_ = Source::earlier_files;
  std::vector<std::string> headers_;
  std::unordered_set<std::string> keys_;
};

}  // namespace millrace
