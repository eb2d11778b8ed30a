#include "tasks/readers/json/json_parser.h"

#include <boost/json/basic_parser_impl.hpp>
#include <deque>
#include <optional>
#include <utility>

#include "tasks/readers/held_back_fault.h"
#include "tasks/readers/json/json_faults.h"
#include "tasks/readers/json/json_pieces.h"
#include "tasks/readers/json/json_window.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

namespace json = boost::json;
using json::error_code;
using Form = StartTag::Form;
using Type = StartTag::Type;

// Boost.JSON has no positions, but the text that it reports points into our block.
class Cursor final : public Locator {
 public:
  void begin_block(std::string_view block) {
    counted_ = reached_ = block.data();
    end_ = block.data() + block.size();
  }
  // Must come before the block is overwritten.
  void finish_block() const { catch_up(); }
  void reach(const char* place) {
    if (lies_ahead(place)) reached_ = place;
  }
  // Goes to the last opening brace before `place`, unless it has come further already.
  void reach_brace_before(const char* place) {
    if (!lies_ahead(place)) return;
    const std::string_view between(reached_, place);
    if (const std::size_t brace = between.rfind('{'); brace != std::string_view::npos)
      reached_ += brace;
  }
  // For text that is passed over, and ends with a line.
  void skip_to(std::int64_t line) {
    if (line != position().line) at_ = {line, 1};
  }
  Position position() const override {
    if (pinned) return *pinned;
    catch_up();
    return at_;
  }
  bool at_line_start() const {
    catch_up();
    return !line_has_text_;
  }

  std::optional<Position> pinned;  // stands in for the place that has been reached

 private:
  bool lies_ahead(const char* place) const {
    return std::less<>()(reached_, place) && std::less_equal<>()(place, end_);
  }
  void catch_up() const {
    std::string_view text(std::exchange(counted_, reached_), reached_);
    // Only the last line needs a look at each byte.
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
      at_ = {at_.line + 1, 1};
      line_has_text_ = false;
      text.remove_prefix(end + 1);
    }
    std::int64_t characters = 0;
    bool has_text = line_has_text_;
    for (const char c : text) {
      characters += is_continuation_byte(c) ? 0 : 1;
      has_text = c != '\r' && (has_text || !is_space(c));
    }
    at_.column += characters;
    line_has_text_ = has_text;
  }

  const char* reached_ = nullptr;
  const char* end_ = nullptr;
  mutable const char* counted_ = nullptr;
  mutable Position at_{1, 1};
  mutable bool line_has_text_ = false;
};

// Boost.JSON's handler: turns values into elements.
class Translator {
 public:
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = kMaxValueBytes;
  static constexpr std::size_t max_string_size = kMaxValueBytes;

  Translator(DocumentEvents& events, Cursor& cursor, std::string_view root)
      : events_(events), cursor_(cursor), root_(root) {}

  const HeldBackFault& held_back() const { return held_back_; }
  // Whether the parser has stopped after a part of a key or value.
  bool is_inside_token() const { return in_key_ || in_value_; }
  // The parser has stopped at `place`. An object that has no key yet starts with the last brace.
  void note_open_brace(const char* place) {
    if (depth_ == 0 || top().is_list || top().started || top().brace) return;
    cursor_.reach_brace_before(place);
    top().brace = cursor_.position();
  }
  // The next null stands for this text.
  void replace_null(std::string_view text) { in_place_of_null_ = text; }

  static bool on_document_begin(error_code& /*error*/) { return true; }
  static bool on_document_end(error_code& /*error*/) { return true; }
  static bool on_comment_part(json::string_view /*text*/, error_code& /*error*/) { return true; }
  static bool on_comment(json::string_view /*text*/, error_code& /*error*/) { return true; }

  bool on_object_begin(error_code& /*error*/) {
    push(false);
    return true;
  }
  bool on_object_end(std::size_t size, error_code& /*error*/) {
    --depth_;
    if (size == 0) start(Type::object, true);
    return end();
  }

  bool on_array_begin(error_code& /*error*/) {
    if (depth_ == 0) {
      push(true).name = root_;
    } else if (top().is_list) {
      start(Type::object);
      push(true).name = "item";
    } else {
      const std::string& key = top().name;
      push(true).name = key;
    }
    return true;
  }
  bool on_array_end(std::size_t size, error_code& /*error*/) {
    if (--depth_ == 0) return true;
    if (top().is_list) return end();
    if (size > 0) return true;
    held_back_.attempt([&] { events_.start({.name = {top().name}, .form = Form::empty_list}); });
    return end();
  }

  bool on_key_part(json::string_view text, std::size_t size, error_code& /*error*/) {
    Level& object = top();
    if (!object.started) {
      // Only now is it known that the object is not empty.
      if (!object.brace) cursor_.reach_brace_before(text.data());
      cursor_.pinned = object.brace;
      --depth_;
      start(Type::object);
      ++depth_;
      cursor_.pinned.reset();
      object.started = true;
    }
    if (size == text.size()) object.name.clear();
    object.name.append(text.data(), text.size());
    cursor_.reach(text.data());
    in_key_ = true;
    return true;
  }
  bool on_key(json::string_view text, std::size_t size, error_code& error) {
    on_key_part(text, size, error);
    in_key_ = false;
    return true;
  }

  bool on_string_part(json::string_view text, std::size_t /*size*/, error_code& /*error*/) {
    return piece(text);
  }
  bool on_string(json::string_view text, std::size_t /*size*/, error_code& /*error*/) {
    return last_piece(text);
  }
  bool on_number_part(json::string_view text, error_code& /*error*/) {
    return piece(text, Type::number);
  }
  bool on_int64(std::int64_t /*value*/, json::string_view text, error_code& /*error*/) {
    return last_piece(text, Type::number);
  }
  bool on_uint64(std::uint64_t /*value*/, json::string_view text, error_code& /*error*/) {
    return last_piece(text, Type::number);
  }
  bool on_double(double /*value*/, json::string_view text, error_code& /*error*/) {
    return last_piece(text, Type::number);
  }
  bool on_bool(bool value, error_code& /*error*/) {
    return last_piece(value ? "true" : "false", Type::boolean);
  }
  bool on_null(error_code& /*error*/) {
    if (!in_place_of_null_.empty()) return last_piece(std::exchange(in_place_of_null_, {}));
    require_container();
    start(Type::null, true);
    return end();
  }

 private:
  struct Level {
    bool is_list = false;
    bool started = false;           // an object's own start tag has been sent
    std::string name;               // what the next value here is called
    std::optional<Position> brace;  // only if the object's first key is in a later stretch
  };

  Level& top() { return levels_[depth_ - 1]; }
  Level& push(bool is_list) {
    if (depth_++ == levels_.size()) levels_.emplace_back();
    top().is_list = is_list;
    top().started = false;
    top().brace.reset();
    return top();
  }

  void start(Type type, bool nil = false) {
    const bool listed = depth_ > 1 && top().is_list;
    held_back_.attempt([&] {
      events_.start({.name = {depth_ == 0 ? root_ : std::string_view(top().name)},
                     .nil = nil,
                     .form = listed ? Form::list_item : Form::single,
                     .type = type});
    });
  }
  bool end() {
    held_back_.attempt([&] { events_.end(); });
    return true;
  }

  void require_container() const {
    if (depth_ > 0) return;
    throw Malformed("a JSON record must be an object or a list, not a single value",
                    "Keep such files out with `match`.", cursor_.position());
  }
  bool piece(json::string_view text, Type type = Type::text) {
    cursor_.reach(text.data());
    require_container();
    if (!std::exchange(in_value_, true)) start(type);
    held_back_.attempt([&] { events_.text({text.data(), text.size()}); });
    return true;
  }
  bool last_piece(json::string_view text, Type type = Type::text) {
    piece(text, type);
    in_value_ = false;
    return end();
  }

  DocumentEvents& events_;
  Cursor& cursor_;
  std::string_view root_;
  std::deque<Level> levels_;  // never shrinks, so that names stay where events saw them
  std::size_t depth_ = 0;
  bool in_key_ = false;
  bool in_value_ = false;
  std::string_view in_place_of_null_;
  HeldBackFault held_back_;
};

// Gives the parser the next stretch of the window. Returns false if it stopped short without an
// error, which it does at the start of another top-level value.
//
// Boost.JSON 1.81 does not know NaN and Infinity. So a stretch ends before each, where the parser
// shows whether it is inside a string. If not, it reads a null in the word's place.
bool parse_stretch(json::basic_parser<Translator>& parser, JsonWindow& window, Cursor& cursor) {
  const std::string_view word = parser.handler().is_inside_token() ? "" : window.word_here();
  const std::string_view stretch = word.empty() ? window.up_to_next_word() : "null";
  parser.handler().replace_null(word);
  error_code error;
  const std::size_t taken = parser.write_some(true, stretch.data(), stretch.size(), error);
  const bool took_all = taken == stretch.size();
  window.advance(took_all && !word.empty() ? word.size() : taken);
  parser.handler().note_open_brace(window.ahead().data());
  cursor.reach(window.ahead().data());
  if (error) refuse_json(error, window.behind(), window.ahead(), cursor.position());
  return took_all;
}

// The parser must be about to start a top-level value.
void hand_over(PieceStream& pieces, const JsonOptions& options,
               json::basic_parser<Translator>& parser, JsonWindow& window, Cursor& cursor) {
  cursor.skip_to(pieces.hand_over(window.ahead(), cursor.position().line, json_pieces(options),
                                  *options.rows));
  window.drop_rest();
  // The pieces may have taken the last value. After an empty list, which gives no events, the
  // parser does not miss one.
  constexpr std::string_view kEmptyList = "[]";
  error_code error;
  parser.write_some(true, kEmptyList.data(), kEmptyList.size(), error);
}

}  // namespace

void parse_json_stream(ByteStream& bytes, DocumentEvents& events, const JsonOptions& options) {
  Cursor cursor;
  json::parse_options limits;
  limits.max_depth = kMaxNesting;
  json::basic_parser<Translator> parser(limits, events, cursor, options.root);
  events.begin_document({.locator = &cursor, .json = true});

  PieceStream pieces(bytes);
  JsonWindow window(pieces);
  bool has_text = false;
  bool has_lines = false;
  while (window.next_block()) {
    has_text |= !is_blank(window.ahead());
    cursor.begin_block(window.ahead());
    while (window.has_more_in_block()) {
      if (parse_stretch(parser, window, cursor)) continue;
      if (!cursor.at_line_start()) refuse_same_line(window.ahead(), cursor.position());
      if (!std::exchange(has_lines, true)) options.on_lines();
      parser.reset();
      if (pieces.is_due(cursor.position().line) && options.make_shredder &&
          events.takes_roots_apart() && !parser.handler().held_back().has_fault())
        hand_over(pieces, options, parser, window, cursor);
    }
    cursor.finish_block();
  }
  error_code error;
  parser.write_some(false, window.ahead().data(), 0, error);
  if (error) refuse_early_end(has_text, cursor.position());
  const bool has_line_end = cursor.at_line_start();
  if (!has_lines && cursor.position().line <= (has_line_end ? 2 : 1))
    options.on_one_line(has_line_end);
  parser.handler().held_back().rethrow();
  events.end_document();
}

}  // namespace millrace
