#include "tasks/readers/excel/part_reader.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "tasks/readers/xml/piece_walk.h"
#include "tasks/readers/xml/quick_xml_parser.h"
#include "tasks/readers/xml/streaming_xml_parser.h"
#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

class TagVisitor final : public PartEvents {
 public:
  using Visit = std::function<void(std::string_view parent, const StartTag& tag)>;
  TagVisitor(const std::function<void()>& start_over, const Visit& visit)
      : start_over_(start_over), visit_(visit) {}

 private:
  void begin_document(const DocumentFacts& /*facts*/) override {
    open_ = {""};
    start_over_();
  }
  void start(const StartTag& tag) override {
    visit_(open_.back(), tag);
    open_.push_back(tag.name.local);
  }
  void text(std::string_view /*piece*/) override {}
  void end() override { open_.pop_back(); }

  const std::function<void()>& start_over_;
  const Visit& visit_;
  std::vector<std::string_view> open_;
};

}  // namespace

// Calls throw ReadCarefully for XML that is not plain.
class PartReader::Quick {
 public:
  explicit Quick(std::unique_ptr<ByteStream> bytes)
      : bytes_(std::move(bytes)), document_({}, bytes_.get(), kXmlPieceBytes, kXmlPiecesPerRead) {}

  bool advance(PartEvents& events) {
    if (!walk_) {
      if (!document_.starts_plain()) throw NotPlain();
      walk_.emplace(events, document_.opening());
    }
    if (pieces_.empty()) pieces_ = document_.next();
    if (pieces_.empty()) {
      walk_->finish();
      return false;
    }
    const PlainPiece& piece = std::exchange(pieces_, pieces_.subspan(1)).front();
    if (!tree_.parse(piece, walk_->place().open_tags, walk_->needs_all_whitespace()))
      throw NotPlain();
    walk_->report(piece, tree_);
    return true;
  }

 private:
  std::unique_ptr<ByteStream> bytes_;
  PlainXml document_;
  std::span<const PlainPiece> pieces_;  // that have been cut, and not reported
  PieceTree tree_;
  std::optional<PieceWalk> walk_;
};

// parse_xml_stream() returns only at the end. So it has a thread, which pauses whenever it needs
// more bytes. That thread and its owner take turns, and never run at once.
class PartReader::Careful final : private ByteStream {
 public:
  Careful(std::unique_ptr<ByteStream> bytes, PartEvents& events)
      : bytes_(std::move(bytes)), thread_([this, &events] { parse(events); }) {}
  Careful(const Careful&) = delete;
  Careful& operator=(const Careful&) = delete;
  ~Careful() override {
    is_abandoned_ = true;
    while (!has_ended_) let_run(Turn::parser);
    thread_.join();
  }

  bool advance() {
    if (has_ended_) return false;
    let_run(Turn::parser);
    if (thrown_) std::rethrow_exception(thrown_);
    return true;
  }

 private:
  enum class Turn { owner, parser };

  void parse(PartEvents& events) {
    wait_for(Turn::parser);
    try {
      parse_xml_stream(*this, events, {});
    } catch (...) {
      thrown_ = std::current_exception();
    }
    has_ended_ = true;
    give(Turn::owner);
  }

  std::size_t read(std::span<char> buffer) override {
    let_run(Turn::owner);
    if (is_abandoned_) throw Stopped();
    return bytes_->read(buffer);
  }

  void let_run(Turn other) {
    give(other);
    wait_for(other == Turn::owner ? Turn::parser : Turn::owner);
  }
  void give(Turn turn) {
    const std::lock_guard lock(mutex_);
    turn_ = turn;
    changed_.notify_one();
  }
  void wait_for(Turn turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == turn; });
  }

  std::unique_ptr<ByteStream> bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Turn turn_ = Turn::owner;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr thrown_;
  std::thread thread_;
};

PartReader::PartReader(WorkbookParts& parts, std::string name, PartEvents& events)
    : parts_(parts),
      name_(std::move(name)),
      events_(events),
      quick_(std::make_unique<Quick>(parts.open(name_))) {}

PartReader::~PartReader() = default;

bool PartReader::advance() {
  try {
    if (quick_ && quick_->advance(events_)) return true;
  } catch (const ReadCarefully&) {
    careful_ = std::make_unique<Careful>(parts_.open(name_), events_);
  }
  quick_.reset();
  try {
    return careful_ && careful_->advance();
  } catch (const BrokenArchive&) {
    throw;
  } catch (const Malformed& malformed) {
    throw damaged_workbook(fmt::format("{}, {}", printable(name_), malformed.fault.summary()));
  } catch (BadData& bad) {
    bad.fault.at = {};  // it is a place in the part, and would be taken for a row
    throw;
  }
}

void visit_tags(WorkbookParts& parts, const std::string& name,
                const std::function<void()>& start_over,
                const std::function<void(std::string_view parent, const StartTag& tag)>& visit) {
  TagVisitor visitor(start_over, visit);
  for (PartReader reader(parts, name, visitor); reader.advance();) {
  }
}

std::string_view attribute_of(const StartTag& tag, std::string_view local_name) {
  for (const Attribute& attribute : tag.attributes) {
    if (attribute.name.local == local_name) return attribute.value;
  }
  return {};
}

std::uint32_t index_from(std::string_view text) {
  text = trim(text);
  if (const auto index = parse_number<std::uint32_t>(text)) return *index;
  throw damaged_workbook(in_quotes(text) + " stands where an index should be");
}

}  // namespace millrace
