#include "tasks/transforms/engine/record_sorter.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <limits>
#include <utility>

#include "tasks/transforms/engine/sorted_order.h"

namespace millrace {
namespace {

// Each run holds a file and a block of memory, so this many of one size are merged at once.
constexpr std::size_t kMostRuns = 64;
constexpr std::size_t kRunBlockBytes = kMiB / 32;

// Gives records in the order of their keys. Each is valid until the next call.
using SortedRecords = std::function<std::optional<Record>()>;

SortedRecords sorted_records(Spool& run) {
  return [&run]() -> std::optional<Record> {
    const auto packed = run.pop();
    if (!packed) return std::nullopt;
    return unpack_record(packed->data());
  };
}

SortedRecords sorted_records(const RecordBuffer& records) {
  return [&records, order = SortedOrder(records),
          upcoming = std::span<const std::uint32_t>()]() mutable -> std::optional<Record> {
    if (upcoming.empty()) upcoming = order.next();
    if (upcoming.empty()) return std::nullopt;
    records.prefetch(upcoming);
    return records[std::exchange(upcoming, upcoming.subspan(1)).front()];
  };
}

// Of records with equal keys, that of the earlier source comes first.
void merge_sources(std::vector<SortedRecords>& sources, const StopFlag& stop,
                   const RecordSorter::Take& take) {
  struct Head {
    void set(const Record& next) {
      record = next;
      std::array<unsigned char, sizeof start> bytes{};
      std::ranges::copy(next.key.substr(0, bytes.size()), bytes.begin());
      start = boost::endian::load_big_u64(bytes.data());
    }

    std::size_t source;
    Record record;
    std::uint64_t start;  // the key's first bytes, which settle most comparisons
  };
  const auto comes_later = [](const Head& a, const Head& b) {
    if (a.start != b.start) return a.start > b.start;
    const int by_key = a.record.key.compare(b.record.key);
    return by_key != 0 ? by_key > 0 : a.source > b.source;
  };
  std::vector<Head> heads;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    if (const std::optional<Record> record = sources[source]())
      heads.emplace_back(Head{source}).set(*record);
  }
  std::ranges::make_heap(heads, comes_later);
  while (!heads.empty()) {
    std::ranges::pop_heap(heads, comes_later);
    // A source goes on for as long as it has the first record, which spares the heap.
    Head& first = heads.back();
    std::optional<Record> record;
    do {
      stop.check();
      take(first.record);
      record = sources[first.source]();
      if (record) first.set(*record);
    } while (record && (heads.size() == 1 || !comes_later(first, heads.front())));
    if (record) {
      std::ranges::push_heap(heads, comes_later);
    } else {
      heads.pop_back();
    }
  }
}

}  // namespace

void RecordSorter::add(std::string_view key, std::string_view value) {
  records_.add({key, value});
  if (records_.bytes() <= budget_ && records_.size() < std::numeric_limits<std::uint32_t>::max())
    return;
  merge_into_run(0);
  while (runs_.size() >= kMostRuns && runs_[runs_.size() - kMostRuns].merges == runs_.back().merges)
    merge_into_run(kMostRuns);
}

void RecordSorter::drain(const Take& take) {
  merge(runs_.size(), take);
}

void RecordSorter::merge(std::size_t runs, const Take& take) {
  std::vector<SortedRecords> sources;
  for (std::size_t run = runs_.size() - runs; run < runs_.size(); ++run)
    sources.push_back(sorted_records(runs_[run].records));
  sources.push_back(sorted_records(records_));
  merge_sources(sources, stop_, take);
  records_.clear();
  while (runs-- > 0) runs_.pop_back();
}

void RecordSorter::merge_into_run(std::size_t runs) {
  Run merged{Spool(disk_, kRunBlockBytes), runs > 0 ? runs_.back().merges + 1 : 0};
  std::string packed;
  merge(runs, [&](const Record& record) {
    packed.clear();
    pack_record(packed, record);
    merged.records.push(packed);
  });
  runs_.push_back(std::move(merged));
}

}  // namespace millrace
