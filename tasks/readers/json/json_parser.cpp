#include "tasks/readers/json/json_parser.h"

#include <fmt/core.h>

#include <boost/json/basic_parser_impl.hpp>
#include <deque>
#include <utility>
#include <vector>

#include "tasks/readers/held_back_fault.h"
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
  void finish_block() {
    reached_ = end_;
    catch_up();
  }
  void reach(const char* place) {
    if (std::less<>()(reached_, place) && std::less_equal<>()(place, end_)) reached_ = place;
  }
  Position position() const override {
    catch_up();
    return at_;
  }
  bool at_line_start() const {
    catch_up();
    return !line_has_text_;
  }

 private:
  void catch_up() const {
    for (; counted_ != reached_; ++counted_) {
      if (*counted_ == '\n') {
        at_ = {at_.line + 1, 1};
        line_has_text_ = false;
      } else {
        at_.column += is_continuation_byte(*counted_) ? 0 : 1;
        line_has_text_ = *counted_ != '\r' && (line_has_text_ || !is_space(*counted_));
      }
    }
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

  void rethrow_held_back() const { held_back_.rethrow(); }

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
      --depth_;
      start(Type::object);
      ++depth_;
      object.started = true;
    }
    if (size == text.size()) object.name.clear();
    object.name.append(text.data(), text.size());
    cursor_.reach(text.data());
    return true;
  }
  bool on_key(json::string_view text, std::size_t size, error_code& error) {
    return on_key_part(text, size, error);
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
    require_container();
    start(Type::null, true);
    return end();
  }

 private:
  struct Level {
    bool is_list = false;
    bool started = false;  // an object's own start tag has been sent
    std::string name;      // what the next value here is called
  };

  Level& top() { return levels_[depth_ - 1]; }
  Level& push(bool is_list) {
    if (depth_++ == levels_.size()) levels_.emplace_back();
    top().is_list = is_list;
    top().started = false;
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
  bool in_value_ = false;
  HeldBackFault held_back_;
};

[[noreturn]] void refuse(const error_code& error, std::string_view rest, Position at) {
  if (error == json::error::too_deep) throw OverLimit::nesting(at);
  if (error == json::error::string_too_large || error == json::error::key_too_large) {
    throw OverLimit::value(at);
  }
  const std::string_view near = cut(rest.substr(0, rest.find('\n')), 20);
  if (!is_utf8(near)) {
    throw Malformed(fmt::format("the bytes at {} are not UTF-8", in_quotes(near)),
                    "Set `encoding:` (--encoding) to the one that the sender uses.", at);
  }
  if (error == json::error::illegal_leading_surrogate ||
      error == json::error::illegal_trailing_surrogate) {
    throw Malformed("a \\u escape is only half of a character",
                    "Have the sender write both halves.", at);
  }
  throw Malformed(fmt::format("the JSON is not valid at {}: {}", in_quotes(near), error.message()),
                  "Correct the file there. JSON has no comments, trailing commas, single quotes "
                  "or NaN.",
                  at);
}

Malformed early_end(bool has_text, Position at) {
  return Malformed(
      Fault{.cause = has_text ? "the file ends before the JSON value does" : "the file is empty",
            .remedy = "The transfer was cut off: have the whole file sent again.",
            .at = at,
            .ends_early = true});
}

}  // namespace

void parse_json_stream(ByteStream& bytes, DocumentEvents& events, const JsonOptions& options) {
  Cursor cursor;
  json::parse_options limits;
  limits.max_depth = kMaxNesting;
  json::basic_parser<Translator> parser(limits, events, cursor, options.root);
  events.begin_document({.locator = &cursor, .json = true});

  std::vector<char> block(1U << 16U);
  error_code error;
  bool has_text = false;
  bool has_lines = false;
  for (bool first = true;; first = false) {
    std::string_view rest(block.data(), bytes.fill(block));
    if (rest.empty()) break;
    if (first && rest.starts_with(kUtf8Mark)) rest.remove_prefix(kUtf8Mark.size());
    has_text |= !is_blank(rest);
    cursor.begin_block(rest);
    while (!rest.empty()) {
      rest.remove_prefix(parser.write_some(true, rest.data(), rest.size(), error));
      cursor.reach(rest.data());
      if (error) refuse(error, rest, cursor.position());
      if (rest.empty()) break;  // else it stopped at the start of another value
      if (!cursor.at_line_start()) {
        throw Malformed("more follows the JSON value on the same line",
                        "Put each record on a line of its own, or all of them in one list.",
                        cursor.position());
      }
      if (!std::exchange(has_lines, true)) options.on_lines();
      parser.reset();
    }
    cursor.finish_block();
  }
  parser.write_some(false, block.data(), 0, error);
  if (error) throw early_end(has_text, cursor.position());
  const bool has_line_end = cursor.at_line_start();
  if (!has_lines && cursor.position().line <= (has_line_end ? 2 : 1))
    options.on_one_line(has_line_end);
  parser.handler().rethrow_held_back();
  events.end_document();
}

}  // namespace millrace
