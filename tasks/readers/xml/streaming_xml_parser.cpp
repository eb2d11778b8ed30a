#include "tasks/readers/xml/streaming_xml_parser.h"

#include <fmt/core.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#include <algorithm>
#include <new>
#include <set>
#include <utility>
#include <vector>

#include "tasks/readers/held_back_fault.h"
#include "tasks/readers/xml/dtd.h"
#include "tasks/readers/xml/leaf_finder.h"
#include "tasks/readers/xml/libxml.h"
#include "tasks/readers/xml/xml_faults.h"
#include "tasks/readers/xml/xml_opening.h"
#include "tasks/readers/xsd/validation.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// libxml2's own bounds would refuse a value of 10 MB, so they are lifted and ours apply.
constexpr int kOptions = XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE;
constexpr std::uint64_t kEntityExpansion = 10;

// One parse. libxml2 is C and cannot be unwound through: a callback that fails keeps its
// exception, and from then on the input ends and no entity exists, so the parser soon returns.
class Parse final : public Locator {
 public:
  Parse(ByteStream& bytes, DocumentEvents& events, const XmlOptions& options)
      : bytes_(bytes),
        events_(events),
        leaves_(events),
        options_(options),
        needs_lines_(events.needs_lines()),
        block_(1U << 16U) {}

  void run() {
    const XmlOpening opening = read_xml_opening(bytes_, block_);
    unread_ = opening.bytes;
    if (auto fault = fault_in_opening(unread_.substr(0, 256), options_.decoded)) {
      fault->at = opening.at;
      throw BadData(std::move(*fault));
    }
    xmlSAXHandler handler = make_handler();
    const LibxmlErrors errors(this, on_error);
    context_.reset(
        xmlCreateIOParserCtxt(&handler, this, on_read, nullptr, this, XML_CHAR_ENCODING_NONE));
    if (!context_) throw std::bad_alloc();
    xmlCtxtUseOptions(context_.get(), kOptions | (options_.decoded ? XML_PARSE_IGNORE_ENC : 0));
    context_->input->line = static_cast<int>(opening.at.line);
    context_->input->col = static_cast<int>(opening.at.column);

    events_.begin_document({.locator = this});
    xmlParseDocument(context_.get());
    // libxml2 takes a NUL byte after the root for the end of the file.
    if (!unparsed().empty() || undecodable_) malformed(XML_ERR_DOCUMENT_END, "");

    if (thrown_) std::rethrow_exception(thrown_);
    if (malformed_) throw Malformed(finished_fault());
    held_back_.rethrow();
    events_.end_document();
  }

  Position position() const override {
    if (const Position* held = leaves_.place_of_held_tag()) return *held;
    // Inside an entity, the place that helps is still the one in the file.
    const xmlParserInput* input = context_->inputTab[0];
    return {input->line, input->col};
  }

 private:
  static Parse& self(void* data) { return *static_cast<Parse*>(data); }
  bool failed() const { return thrown_ || malformed_; }

  template <typename Action>
  void guarded(Action action) {
    if (failed()) return;
    try {
      action();
    } catch (...) {
      thrown_ = std::current_exception();
    }
  }

  template <typename Action>
  void report(Action action) {
    bytes_since_event_ = 0;
    guarded([&] { held_back_.attempt(action); });
  }

  std::string_view unparsed() const {
    const xmlParserInput* input = context_->inputTab[0];
    return input->cur < input->end ? view(input->cur, input->end) : std::string_view();
  }

  void malformed(int code, std::string_view message, int number = 0) {
    if (failed()) return;
    const std::string_view rest = unparsed();
    // The US-ASCII decoder stops without an error. Three bytes may be a character that is cut off.
    const xmlParserInputBuffer* source = context_->inputTab[0]->buf;
    undecodable_ |= rest.empty() && source != nullptr && xmlBufUse(source->raw) > 3;
    malformed_ = explain_xml_error(
        {.code = undecodable_ ? XML_I18N_CONV_FAILED : code,
         .message = message,
         .number = number,
         .rest = rest,
         .encoding = source != nullptr && source->encoder != nullptr ? source->encoder->name : "",
         .has_root = has_root_});
    malformed_->at = position();
    malformed_->ends_early = !undecodable_ && may_be_cut_off(code, rest);
    if (open_.empty()) return;
    const OpenElement& innermost = open_.back();
    unclosed_ =
        fmt::format("<{}{}{}> from line {} is not closed", view(innermost.prefix),
                    innermost.prefix != nullptr ? ":" : "", view(innermost.local), innermost.line);
  }

  // A document ends early exactly when no tag closes after the first error.
  Fault finished_fault() {
    Fault& fault = *malformed_;
    while (fault.ends_early && refill()) {
      fault.ends_early = std::exchange(unread_, {}).find('>') == std::string_view::npos;
    }
    if (fault.ends_early && !fault.cause.starts_with("there is a NUL")) {
      fault.cause = read_ == 0 ? "the file is empty" : "the file ends before the document does";
      fault.remedy = "The transfer was cut off: have the whole file sent again.";
      if (!unclosed_.empty()) {
        fault.cause += ": " + unclosed_;
        fault.remedy =
            "If the transfer was cut off, have the whole file sent again. If it was not, the "
            "sender left out an end tag.";
      }
    }
    return fault;
  }

  bool refill() {
    if (unread_.empty()) unread_ = {block_.data(), bytes_.read(block_)};
    return !unread_.empty();
  }

  static int on_read(void* data, char* buffer, int room) {
    Parse& parse = self(data);
    std::size_t size = 0;
    parse.guarded([&] {
      if (parse.bytes_since_event_ > kMaxValueBytes + kMiB) throw OverLimit::value();
      if (!parse.refill()) return;
      size = parse.unread_.copy(buffer, static_cast<std::size_t>(room));
      parse.unread_.remove_prefix(size);
      parse.read_ += size;
      parse.bytes_since_event_ += size;
    });
    return static_cast<int>(size);
  }

  static void on_error(void* data, xmlError* error) {
    Parse& parse = self(data);
    // A namespace name is only compared, so it need not be a valid URI.
    if (error->level < XML_ERR_ERROR || error->code == XML_WAR_NS_URI) return;
    if (error->code == XML_ERR_NO_MEMORY) return parse.guarded([] { throw std::bad_alloc(); });
    // Decoding runs ahead of parsing. The parser will stop where the good bytes end.
    if (error->domain == XML_FROM_I18N || error->domain == XML_FROM_IO) {
      parse.undecodable_ = true;
    } else {
      parse.malformed(error->code, error->message != nullptr ? error->message : "", error->int1);
    }
  }

  // libxml2 keeps each URI once, and most elements have that of the one before.
  std::string_view view_of_uri(const xmlChar* uri) {
    if (std::exchange(latest_uri_, uri) != uri) latest_uri_view_ = view(uri);
    return latest_uri_view_;
  }

  // libxml2 keeps a start tag in its buffer until it has reported it. One from an entity has no
  // lines in the file.
  std::int32_t line_breaks_in_tag() const {
    const xmlParserInput* input = context_->inputTab[0];
    std::int32_t count = 0;
    if (input->cur > input->base && input->cur[-1] == ';') return count;  // just past a reference
    for (const xmlChar* at = input->cur; at > input->base && *--at != '<';)
      count += *at == '\n' ? 1 : 0;
    return count;
  }

  static void on_start(void* data, const xmlChar* local, const xmlChar* prefix, const xmlChar* uri,
                       int namespace_count, const xmlChar** namespaces, int attribute_count,
                       int defaulted, const xmlChar** attributes) {
    Parse& parse = self(data);
    parse.guarded([&] {
      if (parse.open_.size() == kMaxNesting) throw OverLimit::nesting(parse.position());
      parse.open_.push_back({local, prefix, parse.position().line});
      parse.has_root_ = true;
      // A DTD's default values multiply just as entities do.
      for (std::ptrdiff_t i = attribute_count - defaulted; i < attribute_count; ++i) {
        parse.count_expansion(view(attributes[i * 5 + 3], attributes[i * 5 + 4]).size());
      }
    });
    parse.report([&] {
      if (parse.options_.validator != nullptr && !parse.validation_)
        parse.validation_.emplace(*parse.options_.validator, Name{view(local), view(uri)}, parse);
      if (parse.validation_) {
        parse.validation_->call(&xmlSAXHandler::startElementNs, local, prefix, uri, namespace_count,
                                namespaces, attribute_count, defaulted, attributes);
      }
      const Name name{view(local), parse.view_of_uri(uri), view(prefix)};
      const std::int32_t line_breaks = parse.needs_lines_ ? parse.line_breaks_in_tag() : 0;
      if (namespace_count == 0 && attribute_count == 0 && line_breaks == 0)
        return parse.leaves_.plain_start(name, parse.position());
      StartTag tag{.name = name, .line_breaks = line_breaks};
      parse.declarations_.clear();
      for (int i = 0; i < namespace_count; ++i, namespaces += 2) {
        parse.declarations_.push_back({view(namespaces[0]), view(namespaces[1])});
      }
      parse.attributes_.clear();
      for (int i = 0; i < attribute_count; ++i, attributes += 5) {
        parse.attributes_.push_back(
            {{view(attributes[0]), view(attributes[2]), view(attributes[1])},
             view(attributes[3], attributes[4])});
        tag.nil |= parse.attributes_.back().says_nil();
        if (parse.attributes_.back().value.size() > kMaxValueBytes) throw OverLimit::value();
      }
      tag.attributes = parse.attributes_;
      tag.declarations = parse.declarations_;
      parse.leaves_.release().start(tag);
    });
  }

  static void on_end(void* data, const xmlChar* local, const xmlChar* prefix, const xmlChar* uri) {
    Parse& parse = self(data);
    if (!parse.failed()) parse.open_.pop_back();
    parse.report([&] {
      if (parse.validation_) {
        parse.validation_->call(&xmlSAXHandler::endElementNs, local, prefix, uri);
      }
      parse.leaves_.end();
    });
  }

  static void on_text(void* data, const xmlChar* text, int size) {
    Parse& parse = self(data);
    parse.report([&] {
      if (parse.validation_) parse.validation_->call(&xmlSAXHandler::characters, text, size);
      parse.leaves_.text(view(text, text + size));
    });
  }

  static void on_comment(void* data, const xmlChar* text) {
    Parse& parse = self(data);
    parse.report([&] {
      if (!parse.open_.empty()) parse.leaves_.release().markup("<!--", view(text), "-->");
    });
  }

  static void on_instruction(void* data, const xmlChar* target, const xmlChar* text) {
    Parse& parse = self(data);
    parse.report([&] {
      if (parse.open_.empty()) return;
      parse.leaves_.release().markup(fmt::format("<?{} ", view(target)), view(text), "?>");
    });
  }

  static void on_entity(void* data, const xmlChar* name, int type, const xmlChar* /*public_id*/,
                        const xmlChar* /*system_id*/, xmlChar* content) {
    Parse& parse = self(data);
    if (!declare_without_files(*parse.context_, name, type, content))
      parse.guarded([&] { parse.external_entities_.emplace(view(name)); });
  }

  void count_expansion(std::uint64_t bytes) {
    expanded_ += bytes;
    if (expanded_ <= kMiB + read_ * kEntityExpansion) return;
    throw OverLimit("entities expand past the limit of 1 MiB plus 10 times the file's size",
                    "Have the sender write the text out.", position());
  }

  xmlEntity* expand(xmlEntity* entity) {
    if (entity == nullptr) return nullptr;
    guarded([&] { count_expansion(cost_of_reference(*entity)); });
    return failed() ? nullptr : entity;
  }

  static xmlEntity* on_reference(void* data, const xmlChar* name) {
    Parse& parse = self(data);
    xmlEntity* entity = xmlGetDocEntity(parse.context_->myDoc, name);
    if (entity == nullptr) parse.guarded([&] { entity = parse.take_from_dtd(name); });
    return parse.expand(entity);
  }

  // Declares an entity that the document does not. Only within the DOCTYPE may it stay unknown.
  xmlEntity* take_from_dtd(const xmlChar* name) {
    const bool is_external = external_entities_.contains(view(name));
    const Dtd::Entity* known =
        options_.dtd != nullptr && !is_external ? options_.dtd->find(view(name)) : nullptr;
    if (known == nullptr || !known->has_value()) {
      if (context_->inSubset != 0) return nullptr;
      if (is_external || known != nullptr) throw BadData(external_entity(view(name), position()));
      throw Malformed(undeclared_entity(view(name), options_.dtd, position()));
    }
    xmlDoc* document = context_->myDoc;
    if (document != nullptr && document->intSubset == nullptr)
      xmlCreateIntSubset(document, nullptr, nullptr, nullptr);
    xmlEntity* entity =
        xmlAddDocEntity(document, name, XML_INTERNAL_GENERAL_ENTITY, nullptr, nullptr,
                        reinterpret_cast<const xmlChar*>((*known)->c_str()));
    if (entity == nullptr) throw std::bad_alloc();
    return entity;
  }

  static xmlSAXHandler make_handler() {
    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.serror = on_error;
    handler.startElementNs = on_start;
    handler.endElementNs = on_end;
    handler.characters = handler.ignorableWhitespace = handler.cdataBlock = on_text;
    handler.comment = on_comment;
    handler.processingInstruction = on_instruction;
    // libxml2 keeps entity declarations in a document, which here gets no other content.
    handler.startDocument = [](void* data) { xmlSAX2StartDocument(self(data).context_.get()); };
    handler.internalSubset = [](void* data, const xmlChar* name, const xmlChar* /*public_id*/,
                                const xmlChar* /*system_id*/) {
      xmlSAX2InternalSubset(self(data).context_.get(), name, nullptr, nullptr);
    };
    handler.entityDecl = on_entity;
    handler.getEntity = on_reference;
    handler.getParameterEntity = [](void* data, const xmlChar* name) {
      return self(data).expand(xmlGetParameterEntity(self(data).context_->myDoc, name));
    };
    return handler;
  }

  struct OpenElement {
    const xmlChar* local;
    const xmlChar* prefix;
    std::int64_t line;
  };

  ByteStream& bytes_;
  DocumentEvents& events_;
  LeafFinder leaves_;
  XmlOptions options_;
  bool needs_lines_;
  ParserContext context_;
  std::optional<Validation> validation_;

  std::vector<char> block_;  // libxml2 asks for 4,000 bytes at a time
  std::string_view unread_;
  std::uint64_t read_ = 0;
  std::uint64_t bytes_since_event_ = 0;
  std::uint64_t expanded_ = 0;
  std::vector<OpenElement> open_;
  bool has_root_ = false;
  const xmlChar* latest_uri_ = nullptr;
  std::string_view latest_uri_view_;
  std::vector<Attribute> attributes_;
  std::vector<NamespaceDeclaration> declarations_;
  std::set<std::string, std::less<>> external_entities_;

  std::exception_ptr thrown_;
  HeldBackFault held_back_;
  std::optional<Fault> malformed_;
  std::string unclosed_;
  bool undecodable_ = false;
};

}  // namespace

void parse_xml_stream(ByteStream& bytes, DocumentEvents& events, const XmlOptions& options) {
  Parse(bytes, events, options).run();
}

}  // namespace millrace
