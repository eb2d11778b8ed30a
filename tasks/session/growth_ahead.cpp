#include "tasks/session/growth_ahead.h"

#include <algorithm>
#include <functional>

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

// Gives `survey` what the job's reader would get of the delivery. Returns false if that fails, or
// needs more than additions.
bool try_survey(const LoadJob& job, const Delivery& delivery, const TaskContext& context,
                const std::function<void(Content&)>& survey) try {
  std::vector<char> buffer;
  Outcome failure;
  note_failure(failure, [&] {
    Content content(delivery, buffer, context.stop);
    const std::shared_ptr<const Route> route = job.route(content, context);
    if (route->readers.empty()) return;
    route->narrow(content, job.first_reader());
    survey(content);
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
    const auto add = [&](Content& content) {
      if (auto growth = extension.add(content)) result.growth[delivery.get()] = std::move(*growth);
    };
    if (is_too_far || !try_survey(job, *delivery, context, add)) break;
    ++result.deliveries;
    if (result.growth.contains(delivery.get())) bytes_at_last_news = bytes;
  }
  return result;
}

bool are_read_as_before(const LoadJob& job, std::size_t first, std::size_t count,
                        const TaskContext& context, LayoutExtension& extension) {
  const auto is_unchanged = [&](const std::shared_ptr<const Delivery>& delivery) {
    if (!extension.may_be_read_otherwise(*delivery)) return true;
    context.stop.check();
    bool is_alike = false;
    const auto check = [&](Content& content) { is_alike = extension.is_read_as_before(content); };
    return try_survey(job, *delivery, context, check) && is_alike;
  };
  return std::ranges::all_of(std::span(job.deliveries).subspan(first, count), is_unchanged);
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
  if (!are_read_as_before(job, first, result.deliveries, *state.context, *extension)) {
    give_up();
    return {};
  }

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
