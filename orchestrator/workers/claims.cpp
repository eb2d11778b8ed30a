#include "orchestrator/workers/claims.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tasks/system/paths.h"
#include "tasks/system/percent.h"
#include "tasks/system/text.h"
#include "tasks/targets/postgres/locks.h"

namespace millrace::postgres {
namespace {

constexpr std::array<std::string_view, 3> kStateWords{"claimed", "loaded", "done"};

}  // namespace

Claims::Claims(Lifeline& lifeline, std::string location)
    : lifeline_(lifeline),
      location_(std::move(location)),
      key_(lock_key(lifeline.schema() + " " + location_)) {}

bool Claims::try_to_join(bool alone) {
  return lifeline_
      .query(fmt::format("SELECT pg_try_advisory_lock{}($1, $2)", alone ? "" : "_shared"),
             {kOwnerLock, key_})
      .truth();
}

std::int64_t Claims::workers() {
  return lifeline_
      .query("SELECT count(*) FROM pg_locks WHERE classid = $1 AND objid = $2", {kOwnerLock, key_})
      .integer();
}

// If `action` throws, the run fails, and the lock ends with the lifeline.
void Claims::while_dealing(const StopFlag& stop, const std::function<void()>& action) {
  while (!lifeline_.query("SELECT pg_try_advisory_lock($1, $2)", {kDealLock, key_}).truth())
    stop.sleep_for(std::chrono::milliseconds(3));
  action();
  lifeline_.query("SELECT pg_advisory_unlock($1, $2)", {kDealLock, key_});
}

void Claims::sweep(bool in_turn, const std::function<void()>& tidy_up) {
  const Result lost = lifeline_.query(
      "SELECT array_agg(ticket), min(ticket) FILTER (WHERE state = 'claimed') FROM "
      "_millrace_claims WHERE place = $1 AND state <> 'done' AND " +
          Lifeline::is_gone_sql("worker"),
      {location_});
  if (!lost.is_null() || afresh_) tidy_up();
  if (lost.is_null()) return;
  lifeline_.query(
      "DELETE FROM _millrace_claims WHERE place = $1 AND (ticket = ANY ($2) OR ($3 AND state = "
      "'claimed' AND ticket > $4))",
      {location_, lost.text(), in_turn, unless_empty(lost.text(0, 1))});
}

void Claims::forget_done() {
  afresh_ = true;
  lifeline_.query(
      "DELETE FROM _millrace_claims WHERE place = $1 AND state = 'done' AND since < now() - "
      "interval '10 minutes'",
      {location_});
}

std::vector<Claim> Claims::news(const std::vector<std::int64_t>& open) {
  Array tickets;
  for (const std::int64_t ticket : open) tickets.add(ticket);
  const bool afresh = std::exchange(afresh_, false);
  const Result rows =
      afresh ? lifeline_.query(
                   "SELECT ticket, state, CASE WHEN state <> 'done' THEN names END FROM "
                   "_millrace_claims WHERE place = $1 AND (state <> 'done' OR ticket = (SELECT "
                   "max(ticket) FROM _millrace_claims WHERE place = $1))",
                   {location_})
             : lifeline_.query(
                   "SELECT ticket, state, CASE WHEN ticket > $2 THEN names END FROM "
                   "_millrace_claims WHERE place = $1 AND (ticket > $2 OR ticket = ANY ($3))",
                   {location_, last_ticket_, tickets});
  std::vector<Claim> claims;
  for (int row = 0; row < rows.size(); ++row) {
    const auto state = std::ranges::find(kStateWords, rows.view(row, 1)) - kStateWords.begin();
    Claim& claim = claims.emplace_back(Claim{rows.integer(row), static_cast<Claim::State>(state)});
    last_ticket_ = std::max(last_ticket_, claim.ticket);
    for (const std::string_view name : split(rows.view(row, 2), ' ')) {
      if (!name.empty()) claim.names.push_back(percent_decoded(name));
    }
  }
  return claims;
}

// A name can have any bytes, so it is stored as in a URL.
std::int64_t Claims::add(std::span<const std::string> names) {
  std::string spelled;
  for (const std::string& name : names) spelled.append(percent_encoded(name)) += ' ';
  return lifeline_
      .query(
          "INSERT INTO _millrace_claims (place, worker, host, state, names) VALUES ($1, $2, $3, "
          "'claimed', $4) RETURNING ticket",
          {location_, lifeline_.fence().worker, host_name(), spelled})
      .integer();
}

void Claims::set_state(std::int64_t ticket, Claim::State state) {
  lifeline_.query("UPDATE _millrace_claims SET state = $1, since = now() WHERE ticket = $2",
                  {kStateWords.at(static_cast<std::size_t>(state)), ticket});
}

}  // namespace millrace::postgres
