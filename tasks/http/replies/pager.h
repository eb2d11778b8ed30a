#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_set>

#include "tasks/http/replies/envelope.h"
#include "tasks/http/replies/paging_settings.h"
#include "tasks/http/replies/seen_keys.h"

namespace millrace {

// Walks the pages of one list. Without settings it follows a Link header or JSON:API's next link.
// Unless the paging is `none`, it refuses to end at a reply that says there is more.
class Pager {
 public:
  using KeyDigest = std::function<std::size_t(const Element& record)>;

  // Borrows the settings, and the path to each reply's records. `key_digest` lets it notice records
  // that change places. It is for a caller who can take a record twice.
  Pager(const std::optional<PagingSettings>& settings, const std::optional<ReplyPath>& records,
        HttpRequest first, KeyDigest key_digest = {});

  // For the next page; empty after the last.
  const std::optional<HttpRequest>& request() const { return request_; }
  // Takes the reply to request(), and removes the records that an earlier page has given. Throws
  // Error if the walk does not advance, or has lost records.
  void take(const HttpReply& reply, const ReplyTree& tree, Elements& records);

 private:
  struct Page {
    const HttpReply& reply;
    const ReplyTree& tree;
    Elements& records;
    std::vector<std::size_t> digests;
    std::optional<std::int64_t> total;
    std::optional<bool> more;
  };

  std::size_t digest_of(const Page& page, const Element& record) const;
  bool next_blindly(Page& page, const Envelope& envelope, PagingBy by);
  bool walks_again_for_moved_records();
  void start_walk();
  std::optional<std::string> value_for_next(const Page& page) const;
  void read_counts(Page& page) const;
  Envelope take_envelope(const Page& page);
  // Why the last page seems not to be the last: by `total` and `more`, and by the rest of the
  // envelope.
  std::optional<std::string> stated_sign_of_more(const Page& page, PagingBy by) const;
  std::optional<std::string> sign_of_more(const Page& page, const Envelope& envelope,
                                          PagingBy by) const;
  // Each returns true if there is a further page, and has then prepared its request.
  bool follow_url(const Page& page);
  bool follow_token(const Page& page);
  bool next_number(const Page& page);
  bool next_offset(Page& page);
  bool next_key(Page& page);
  void step_back(Page& page);
  void ask_for(const std::string& value);
  void require_new_request();
  void remember(std::size_t digest);
  [[noreturn]] void refuse_standstill() const;

  const PagingSettings* settings_;
  const std::optional<ReplyPath>* records_path_;
  HttpRequest first_;
  KeyDigest key_digest_;
  SeenKeys seen_keys_;
  bool is_by_position_ = false;  // pages are asked for by number, or their links have one
  std::optional<HttpRequest> request_;
  std::int64_t place_ = 0;  // the page or offset that was asked for
  std::int64_t received_ = 0;
  std::optional<std::int64_t> lowest_total_;
  std::int64_t pages_ = 0;
  std::int64_t items_ = 0;                          // as envelopes count them
  std::optional<Envelope::Number> envelope_total_;  // the lowest of any page
  std::vector<std::size_t> previous_;               // the digests of the page before
  std::size_t overlap_ = 0;
  int steps_back_ = 0;
  std::int64_t furthest_ = 0;  // offset
  int empty_pages_ = 0;        // in a row
  int walks_ = 0;
  std::optional<std::int64_t> last_total_;
  bool has_shifted_ = false;
  std::string last_key_;
  // Digests of the latest records, keys or requests.
  std::deque<std::size_t> recent_order_;
  std::unordered_multiset<std::size_t> recent_;
};

}  // namespace millrace
