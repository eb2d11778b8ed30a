#include "tasks/readers/xml/xml_takeover.h"

namespace millrace {
namespace {

// libxml2 reads the start tags of the open elements, and then the piece from its start. This passes
// its events on from the first start tag that the walk has not reported.
class LaterEvents final : public DocumentEvents {
 public:
  LaterEvents(PieceWalk& walk, DocumentEvents& events)
      : walk_(walk), events_(events), starts_to_skip_(walk.place().depth + walk.place().starts) {}

  bool needs_all_whitespace() const override { return true; }
  bool needs_lines() const override { return events_.needs_lines(); }
  void begin_document(const DocumentFacts& facts) override { facts_ = facts; }
  void start(const StartTag& tag) override {
    if (passes(tag)) events_.start(tag);
  }
  void leaf(const StartTag& tag, std::string_view value) override {
    if (passes(tag)) events_.leaf(tag, value);
  }
  void text(std::string_view piece) override {
    if (is_passing_) events_.text(piece);
  }
  void markup(std::string_view open, std::string_view body, std::string_view close) override {
    if (is_passing_) events_.markup(open, body, close);
  }
  void end() override {
    if (is_passing_) events_.end();
  }
  void end_document() override { events_.end_document(); }

 private:
  bool passes(const StartTag& tag) {
    is_passing_ = is_passing_ || starts_to_skip_-- == 0;
    walk_.set_line(walk_.place().line - 1 + facts_.start_of(tag).line);
    return is_passing_;
  }

  PieceWalk& walk_;
  DocumentEvents& events_;
  DocumentFacts facts_;
  std::size_t starts_to_skip_;
  bool is_passing_ = false;
};

}  // namespace

void take_over_from(PieceWalk& walk, ByteStream& unread, DocumentEvents& events, const Dtd* dtd) {
  MemoryStream bytes(walk.place().full_tags, &unread);
  LaterEvents later(walk, events);
  parse_xml_stream(bytes, later, {.decoded = true, .dtd = dtd});
}

}  // namespace millrace
