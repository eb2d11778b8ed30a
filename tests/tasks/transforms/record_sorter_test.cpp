#include "tasks/transforms/engine/record_sorter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tasks/system/limits.h"

namespace millrace::testing {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Many keys are equal, share a long start, or differ only in the zeros that they end with.
Pairs random_pairs(unsigned seed, std::size_t count, std::size_t value_bytes) {
  std::mt19937 random(seed);
  const std::string_view bytes("\0a\x7F\xFF", 4);
  Pairs pairs;
  while (pairs.size() < count) {
    std::string key(random() % 26, '\0');
    for (std::size_t left = random() % 4; left > 0; --left) key += bytes[random() % bytes.size()];
    pairs.emplace_back(key, std::to_string(pairs.size()) + std::string(value_bytes, 'v'));
  }
  return pairs;
}

void expect_stable_sort(RecordSorter& sorter, Pairs pairs) {
  for (const auto& [key, value] : pairs) sorter.add(key, value);
  Pairs sorted;
  sorter.drain([&](const Record& record) { sorted.emplace_back(record.key, record.value); });
  std::ranges::stable_sort(pairs, {}, &Pairs::value_type::first);
  EXPECT_TRUE(sorted == pairs);
  EXPECT_TRUE(sorter.empty());
}

TEST(RecordSorter, GivesTheSameOrderWithAnyMemory) {
  const StopFlag stop;
  for (const std::size_t budget : {std::size_t{0}, std::size_t{500}, kMiB / 64, kMiB}) {
    RecordSorter sorter(budget, system_disk(), stop);
    for (const unsigned count : {0U, 1U, 63U, 64U, 65U, 4096U, 5000U}) {
      SCOPED_TRACE(std::to_string(count) + " records in " + std::to_string(budget));
      expect_stable_sort(sorter, random_pairs(count, count, 0));
    }
  }
}

TEST(RecordSorter, MergesRunsThatAreOnDisk) {
  const StopFlag stop;
  RecordSorter sorter(kMiB / 2, system_disk(), stop);
  expect_stable_sort(sorter, random_pairs(1, 10'000, 1000));
  expect_stable_sort(sorter, random_pairs(2, 5, 2 * kMiB));
}

}  // namespace
}  // namespace millrace::testing
