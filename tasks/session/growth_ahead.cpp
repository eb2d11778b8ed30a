#include "tasks/session/growth_ahead.h"

#include <algorithm>

#include "tasks/session/writing/savepoint.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

// Nothing is committed until all these deliveries have loaded.
constexpr std::uint64_t kMostBytesAhead = 16 * kMiB;
// To survey so much in vain costs about as much as one new plan for a large layout.
constexpr std::uint64_t kMostBytesWithoutNews = 2 * kMiB;
// Opening a file costs about as much as surveying so much of it.
constexpr std::uint64_t kBytesForOpening = std::uint64_t{8} * 1024;

// Returns false if the delivery ends the series.
bool add_delivery(const LoadJob& job, const Delivery& delivery, const TaskContext& context,
                  LayoutExtension& extension, GrowthAhead::Result& result) try {
  std::vector<char> buffer;
  Outcome failure;
  note_failure(failure, [&] {
    Content content(delivery, buffer, context.stop);
    const std::shared_ptr<const Route> route = job.route(content, context);
    if (route->readers.empty()) return;
    route->narrow(content, job.first_reader());
    if (auto growth = extension.add(content)) result.growth[&delivery] = std::move(*growth);
  });
  return failure.fate == Fate::untouched;
} catch (const LayoutOutgrown&) {
  return false;
}

GrowthAhead::Result add_deliveries(const LoadJob& job, std::size_t first,
                                   const TaskContext& context, GrowthAhead::Reach reach,
                                   LayoutExtension& extension) {
  GrowthAhead::Result result;
  std::uint64_t bytes = 0;
  std::uint64_t bytes_at_last_news = 0;
  for (const auto& delivery : std::span(job.deliveries).subspan(first)) {
    context.stop.check();
    bytes += delivery->size() + kBytesForOpening;
    const bool is_too_far =
        reach == GrowthAhead::Reach::one_transaction &&
        (bytes > kMostBytesAhead || bytes - bytes_at_last_news > kMostBytesWithoutNews);
    if (is_too_far || !add_delivery(job, *delivery, context, extension, result)) break;
    ++result.deliveries;
    if (result.growth.contains(delivery.get())) bytes_at_last_news = bytes;
  }
  return result;
}

}  // namespace

GrowthAhead::Result GrowthAhead::grow(const LoadJob& job, std::size_t first,
                                      const RowSources& sources, SessionState& state, Reach reach) {
  // Of several readers, each would have to see what the others add.
  if (tries_left_ == 0 || job.readers().size() != 1 || first == job.deliveries.size()) return {};
  Sink& sink = *state.sink;
  const auto extension = sources.at(job.first_reader())->extend(sink.catalogue());
  if (!extension) return {};
  Result result = add_deliveries(job, first, *state.context, reach, *extension);
  tries_left_ = result.deliveries > 0 ? kFruitlessTries : tries_left_ - 1;

  Savepoint before(sink);
  before.set(Guard::refusals);
  try {
    extension->save();
  } catch (const BadData&) {
    // Only growing for one delivery at a time can tell which of them is to blame.
    before.roll_back();
    give_up();
    return {};
  } catch (const Stopped&) {
    before.roll_back();
    throw;
  }
  before.release();
  return result;
}

}  // namespace millrace
