#include "tasks/http/replies/pager.h"

#include <fmt/core.h>

#include "tasks/http/client/url.h"
#include "tasks/http/replies/page_urls.h"
#include "tasks/readers/csv/csv_names.h"
#include "tasks/system/parsing.h"

namespace millrace {
namespace {

constexpr std::size_t kRemembered = 20'000;
constexpr std::size_t kOverlap = 5;
constexpr int kMostStepsBack = 20;
constexpr int kMostEmptyPages = 1000;
constexpr int kMostWalks = 5;
constexpr const char* kSetPaging = "set `paging`, which may be `none` if one page is all";

const Element* usual_member(const Element& root, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const Element* found = root.child(name); found != nullptr && found->is_value())
      return found;
  }
  return nullptr;
}

// A JSON:API link is a string, or an object that has it as href.
std::optional<std::string> json_api_next(const ReplyTree& tree) {
  const Element* links = tree.is_json_api() ? tree.root().child("links") : nullptr;
  const Element* next = links != nullptr ? links->child("next") : nullptr;
  if (next != nullptr && !next->is_value()) next = next->child("href");
  return next != nullptr ? std::optional(next->text) : std::nullopt;
}

}  // namespace

Pager::Pager(const std::optional<PagingSettings>& settings, const std::optional<ReplyPath>& records,
             HttpRequest first, KeyDigest key_digest)
    : settings_(settings ? &*settings : nullptr),
      records_path_(&records),
      first_(std::move(first)),
      key_digest_(std::move(key_digest)),
      is_by_position_(settings && settings->by == PagingBy::page) {
  start_walk();
}

void Pager::start_walk() {
  if (++walks_ > kMostWalks)
    throw Error(
        "records keep being deleted or moved during the walk, and this paging could then skip "
        "others; run again, or page by `key` or `offset`");
  request_ = first_;
  seen_keys_.begin_walk();
  received_ = items_ = pages_ = 0;
  envelope_total_.reset();
  lowest_total_ = last_total_ = std::nullopt;
  previous_.clear();
  if (settings_ == nullptr ||
      (settings_->by != PagingBy::page && settings_->by != PagingBy::offset))
    return;
  place_ = settings_->start.value_or(Quantity{}).value;
  ask_for(std::to_string(place_));
}

std::size_t Pager::digest_of(const Page& page, const Element& record) const {
  const bool has_key = settings_ != nullptr && settings_->by == PagingBy::offset && settings_->path;
  const auto key = has_key ? page.tree.value(record, *settings_->path) : std::nullopt;
  return key ? std::hash<std::string>()(*key) : record.digest();
}

void Pager::read_counts(Page& page) const {
  const Element& root = page.tree.root();
  const auto stated =
      [&](const std::optional<ReplyPath>& path,
          std::initializer_list<std::string_view> usual) -> std::optional<std::string> {
    if (path) {
      if (auto value = page.tree.value(root, *path)) return value;
      if (received_ == 0 && !page.records.empty())
        throw Error(fmt::format("the reply has nothing at {}; correct it under `paging`",
                                in_quotes(path->text)));
      return std::nullopt;
    }
    const bool is_envelope = page.records.empty() || page.records[0] != &root;
    const Element* found =
        is_envelope ? usual_member(page.tree.is_xml() ? root.children[0] : root, usual) : nullptr;
    return found != nullptr ? std::optional(found->text) : std::nullopt;
  };
  const std::optional<ReplyPath> none;
  const std::optional<ReplyPath>& total_path = settings_ != nullptr ? settings_->total : none;
  const std::string total =
      stated(total_path, {"total_count", "totalCount", "@total_count"}).value_or("");
  page.total = parse_number(trim(total));
  if (!page.total && total_path && !is_blank(total)) {
    throw Error(fmt::format(
        "the reply has {} at {}, which is no whole number; correct `total` under `paging`",
        in_quotes(total), in_quotes(total_path->text)));
  }
  const std::optional<ReplyPath>& more_path = settings_ != nullptr ? settings_->more : none;
  const std::optional<std::string> more = stated(more_path, {"has_more", "hasMore"});
  if (!more) return;
  page.more = is_blank(*more) ? std::optional(false) : truth_of(trim(*more));
  if (page.more.has_value() || !more_path) return;
  throw Error(fmt::format(
      "the reply has {} at {}, which is neither true nor false; correct `more` under `paging`",
      in_quotes(*more), in_quotes(more_path->text)));
}

void Pager::take(const HttpReply& reply, const ReplyTree& tree, Elements& records) {
  const PagingBy by = settings_ != nullptr ? settings_->by : PagingBy::link;
  if (by == PagingBy::none) {
    request_.reset();
    return;
  }
  Page page{reply, tree, records};
  for (const Element* record : records) page.digests.push_back(digest_of(page, *record));
  read_counts(page);
  if (page.total) lowest_total_ = std::min(lowest_total_.value_or(*page.total), *page.total);
  received_ += std::ssize(records);
  empty_pages_ = records.empty() ? empty_pages_ + 1 : 0;
  if (empty_pages_ > kMostEmptyPages)
    throw Error("paging does not advance, since 1,000 pages in a row were empty; check `paging`");

  const Envelope envelope = take_envelope(page);
  bool goes_on = false;
  if (by == PagingBy::offset || by == PagingBy::key) {
    goes_on = by == PagingBy::key ? next_key(page) : next_offset(page);
    items_ -= std::ssize(page.digests) - std::ssize(records);  // these pages overlap
  } else {
    goes_on = next_blindly(page, envelope, by) || walks_again_for_moved_records();
  }
  if (goes_on) return;
  request_.reset();
  if (const auto sign = stated_sign_of_more(page, by)) {
    throw Error(fmt::format("{}; {}", *sign,
                            settings_ != nullptr ? "run again, or check `paging`" : kSetPaging));
  }
  if (const auto sign = sign_of_more(page, envelope, by)) {
    throw Error(fmt::format("{}; {}", *sign,
                            settings_ != nullptr
                                ? "run again, or check `paging`; if that value means "
                                  "something else, name it under `ignore` there"
                                : kSetPaging));
  }
}

Envelope Pager::take_envelope(const Page& page) {
  Envelope envelope = read_envelope(
      page.reply, page.tree, *records_path_,
      settings_ != nullptr ? std::span(settings_->ignore) : std::span<const std::string>());
  ++pages_;
  items_ += envelope.items;
  if (envelope.total && (!envelope_total_ || envelope.total->value < envelope_total_->value))
    envelope_total_ = envelope.total;
  return envelope;
}

std::optional<std::string> Pager::stated_sign_of_more(const Page& page, PagingBy by) const {
  if (page.more == true)
    return fmt::format("the service has more records than the {} it gave", grouped(received_));
  if (by >= PagingBy::offset || !lowest_total_ || *lowest_total_ <= received_) return std::nullopt;
  return fmt::format("the service has {}, more records than the {} it gave",
                     grouped(*lowest_total_), grouped(received_));
}

std::optional<std::string> Pager::sign_of_more(const Page& page, const Envelope& envelope,
                                               PagingBy by) const {
  // The workflow's own `total` and `more` outrank what names suggest.
  const bool has_total = settings_ != nullptr && settings_->total;
  const bool has_more = settings_ != nullptr && settings_->more;
  if (!has_total && envelope_total_ && envelope_total_->value > items_) {
    return fmt::format("the reply counts {} records at {}, and {} came",
                       grouped(envelope_total_->value), in_quotes(envelope_total_->place),
                       grouped(items_));
  }
  if (has_more || (has_total && by >= PagingBy::page)) return std::nullopt;
  if (envelope.pages && envelope.pages->value > pages_) {
    return fmt::format("the reply counts {} pages at {}, and {} came",
                       grouped(envelope.pages->value), in_quotes(envelope.pages->place),
                       grouped(pages_));
  }
  if (envelope.more)
    return fmt::format("the reply says at {} that more follow", in_quotes(*envelope.more));
  // Some services link onwards from every page that has records, so where we count pages or
  // records ourselves, only the link on an empty page is news.
  if (envelope.next && (by < PagingBy::page || page.digests.empty()))
    return fmt::format("the reply points to a next page at {}", in_quotes(*envelope.next));
  // A bare count that is no higher than one page's items may be that page's.
  const bool counts_all = has_total || (envelope.total && envelope.total->value > envelope.items);
  // Our own offsets and keys need not be those that the service puts into its links.
  if (envelope.last && by < PagingBy::offset && !counts_all)
    return fmt::format("the reply points to a later page at {}", in_quotes(*envelope.last));

  // Weaker signs count only while nothing has shown that this paging is the service's.
  const bool knows_path =
      settings_ != nullptr && settings_->path && !settings_->path->steps.empty() &&
      page.tree.root().child(settings_->path->steps[0].name.local.value_or("")) != nullptr;
  if (pages_ > 1 || by >= PagingBy::page || knows_path) return std::nullopt;
  if (envelope.cursor)
    return fmt::format("the reply may point to a next page at {}", in_quotes(*envelope.cursor));
  if (envelope.full && settings_ == nullptr)
    return fmt::format("the page is as full as {} allows, so more may follow",
                       in_quotes(*envelope.full));
  return std::nullopt;
}

// Such pages do not overlap. If the count fell between two, some records may have been skipped, so
// the walk starts again and gives only what is new.
bool Pager::next_blindly(Page& page, const Envelope& envelope, PagingBy by) {
  if (!page.digests.empty() && page.digests == previous_) refuse_standstill();
  std::optional<std::int64_t> total = page.total;
  if (pages_ == 1 || is_by_position_) {
    if (!total && envelope.total && envelope.total->value > envelope.items)
      total = envelope.total->value;
    if (key_digest_) {
      for (const Element* record : page.records) seen_keys_.add(key_digest_(*record));
    }
  }
  const std::int64_t change = total && last_total_ ? *total - *last_total_ : 0;
  const bool counts_the_rest = change == -std::ssize(previous_);
  last_total_ = total;
  previous_ = page.digests;
  has_shifted_ |= change != 0 && !counts_the_rest;
  if (has_shifted_)
    std::erase_if(page.records,
                  [&](const Element* record) { return recent_.contains(record->digest()); });
  for (const Element* record : page.records) remember(record->digest());
  if (change < 0 && !counts_the_rest) {
    start_walk();
    return true;
  }
  if (by == PagingBy::page) return next_number(page);
  return by == PagingBy::token ? follow_token(page) : follow_url(page);
}

bool Pager::walks_again_for_moved_records() {
  if (seen_keys_.needs_another_walk()) {
    has_shifted_ = true;
    start_walk();
    return true;
  }
  // Repeats make up the count, and so would hide that as many other records never came.
  const std::int64_t total = lowest_total_.value_or(envelope_total_ ? envelope_total_->value : 0);
  if (!seen_keys_.has_repeats() || received_ != items_ || seen_keys_.count() >= total) return false;
  throw Error(fmt::format(
      "the service has {} records, but its pages repeat some and have only {} different keys; have "
      "it sort them by their key, or correct `key`",
      grouped(total), grouped(seen_keys_.count())));
}

// The last page may well lack it, so a misspelt path shows only by a key that is nearly it.
std::optional<std::string> Pager::value_for_next(const Page& page) const {
  const ReplyPath& path = *settings_->path;
  if (auto value = page.tree.value(page.tree.root(), path); value || path.steps.empty())
    return value;
  const std::string wanted = path.steps.back().name.local.value_or("");
  for (const Element* parent :
       page.tree.select(page.tree.root(), std::span(path.steps).first(path.steps.size() - 1))) {
    for (const Element& child : parent->children) {
      if (child.name == wanted || header_key(child.name) != header_key(wanted)) continue;
      throw Error(fmt::format("the reply has nothing at {}; did you mean {}, under `paging`",
                              in_quotes(path.text), in_quotes(child.name)));
    }
  }
  return std::nullopt;
}

bool Pager::follow_url(const Page& page) {
  std::optional<std::string> next;
  if (settings_ != nullptr && settings_->path) {
    next = value_for_next(page);
  } else {
    next = link_in(page.reply.header("link"), "next");
    if (!next) next = json_api_next(page.tree);
  }
  if (!next || next->empty()) return false;
  const std::string url = resolve_url(page.reply.url, *next);
  // A service behind a proxy may name itself with http://, which would lose the credentials.
  if (request_->url.starts_with("https:") && !url.starts_with("https:"))
    throw Error("the link to the next page is unencrypted; use another `paging`");
  request_->url = url;
  is_by_position_ |= asks_by_position(url);
  require_new_request();
  return true;
}

bool Pager::follow_token(const Page& page) {
  const auto token = value_for_next(page);
  if (!token || token->empty() || page.more == false) return false;
  ask_for(*token);
  require_new_request();
  return true;
}

bool Pager::next_number(const Page& page) {
  const bool goes_on =
      page.more.value_or(!page.digests.empty() && (!page.total || received_ < *page.total));

  ask_for(std::to_string(++place_));
  return goes_on;
}

// Each page starts a little before the end of the last. If it does not start with a record that
// was seen, rows have moved up, and some may have passed the seam.
bool Pager::next_offset(Page& page) {
  const std::int64_t first = settings_->start.value_or(Quantity{}).value;
  const std::vector<std::size_t>& digests = page.digests;
  if (place_ > first && overlap_ > 0 && (digests.empty() || !recent_.contains(digests[0]))) {
    step_back(page);
    return true;
  }
  const std::int64_t end = place_ + std::ssize(digests);
  const bool is_exact =
      overlap_ > 0 && digests.size() >= overlap_ &&
      std::ranges::equal(std::span(digests).first(overlap_), std::span(previous_).last(overlap_));
  if (!is_exact && steps_back_ == 0 && !digests.empty() && digests == previous_)
    refuse_standstill();
  Elements fresh;
  for (std::size_t i = 0; i < digests.size(); ++i) {
    if (is_exact ? i >= overlap_ : !recent_.contains(digests[i])) fresh.push_back(page.records[i]);
  }
  for (const Element* record : fresh) remember(digest_of(page, *record));
  if (!fresh.empty() && end > furthest_) steps_back_ = 0;
  furthest_ = std::max(furthest_, end);
  page.records = std::move(fresh);

  const bool is_short = digests.size() <= overlap_ && page.records.empty();
  if (page.total ? end - first >= *page.total : page.more == false || is_short) return false;
  if (is_short)
    throw Error(fmt::format(
        "the service has {} records, and gave none after {}; run again, or check `paging`",
        grouped(*page.total), grouped(end - first)));
  overlap_ = std::min(kOverlap, digests.size() / 2);
  place_ = end - static_cast<std::int64_t>(overlap_);
  previous_ = digests;
  ask_for(std::to_string(place_));
  return true;
}

void Pager::step_back(Page& page) {
  if (++steps_back_ > kMostStepsBack) {
    throw Error(
        "pages do not overlap as they should; if a field differs in every reply, give the records' "
        "key as `path` under `paging`, and otherwise sort them by a value that never changes");
  }
  page.records.clear();
  place_ = std::max(place_ - std::ssize(previous_), settings_->start.value_or(Quantity{}).value);
  ask_for(std::to_string(place_));
}

// The bound may be inclusive or not, so the last key may come again. No other may.
bool Pager::next_key(Page& page) {
  const auto count = std::ssize(page.records);
  const std::string bound = last_key_;
  std::erase_if(page.records, [&](const Element* record) {
    const auto key = page.tree.value(*record, *settings_->path);
    if (!key)
      throw Error(fmt::format("a record has nothing at {}; correct `path` under `paging`",
                              in_quotes(settings_->path->text)));
    if (*key == bound && last_key_ == bound && record == page.records[0]) return true;
    if (recent_.contains(std::hash<std::string>()(*key))) refuse_standstill();
    remember(std::hash<std::string>()(last_key_ = *key));
    return false;
  });
  if (page.records.empty() && count > 0 && page.total > count &&
      settings_->format.find('=') != std::string::npos)
    refuse_standstill();
  ask_for(last_key_);
  return !page.records.empty() && page.more != false && (!page.total || *page.total > count);
}

void Pager::ask_for(const std::string& value) {
  set_parameter(request_->url, settings_->parameter, formatted(settings_->format, value));
}

void Pager::require_new_request() {
  const std::size_t digest =
      std::hash<std::string>()(request_->url) + static_cast<std::size_t>(walks_);
  if (recent_.contains(digest)) refuse_standstill();
  remember(digest);
}

void Pager::remember(std::size_t digest) {
  recent_.insert(recent_order_.emplace_back(digest));
  if (recent_order_.size() <= kRemembered) return;
  recent_.erase(recent_.find(recent_order_.front()));
  recent_order_.pop_front();
}

void Pager::refuse_standstill() const {
  const bool by_key = settings_ != nullptr && settings_->by == PagingBy::key;
  throw Error(
      fmt::format("paging does not advance, since a page repeats an earlier one; check `paging`{}",
                  by_key ? ", and that the records are sorted by a key that no two share"
                         : " and the name of its parameter"));
}

}  // namespace millrace
