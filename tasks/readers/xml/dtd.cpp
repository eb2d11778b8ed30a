#include "tasks/readers/xml/dtd.h"

#include <fmt/core.h>
#include <libxml/parserInternals.h>

#include <new>
#include <set>
#include <utility>

#include "tasks/readers/xml/libxml.h"
#include "tasks/system/disk.h"
#include "tasks/system/limits.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kMostDtdBytes = 16 * kMiB;  // of the file, and of what its entities expand to

}  // namespace

// One parse of a DTD. After a failure no entity exists any more, so libxml2 soon returns.
class Dtd::Reading {
 public:
  explicit Reading(Dtd& dtd) : dtd_(dtd) {}

  // Returns what is wrong with the text, or nothing.
  std::string run(const std::string& text) {
    const LibxmlErrors errors(this, on_error);
    context_.reset(xmlCreateMemoryParserCtxt(text.data(), static_cast<int>(text.size())));
    if (!context_) throw std::bad_alloc();
    xmlCtxtUseOptions(context_.get(), XML_PARSE_NONET | XML_PARSE_HUGE);
    *context_->sax = make_handler();
    context_->userData = this;
    context_->inSubset = 2;  // the external one, where parameter entities may stand anywhere
    context_->myDoc = xmlNewDoc(nullptr);
    if (context_->myDoc == nullptr ||
        xmlNewDtd(context_->myDoc, nullptr, nullptr, nullptr) == nullptr)
      throw std::bad_alloc();
    xmlParseExternalSubset(context_.get(), nullptr, nullptr);
    return problem_;
  }

 private:
  static Reading& self(void* data) { return *static_cast<Reading*>(data); }

  void fail(std::string_view cause) {
    if (problem_.empty())
      problem_ = fmt::format("line {}: {}", context_->inputTab[0]->line, printable(cause));
  }

  static void on_error(void* data, xmlError* error) {
    if (error->level < XML_ERR_ERROR || !self(data).context_) return;
    const std::string_view message = error->message != nullptr ? error->message : "";
    self(data).fail(trim(message.substr(0, message.find('\n'))));
  }

  static void on_entity(void* data, const xmlChar* name, int type, const xmlChar* /*public_id*/,
                        const xmlChar* /*system_id*/, xmlChar* content) {
    Reading& reading = self(data);
    if (type == XML_EXTERNAL_PARAMETER_ENTITY) {
      reading.external_parameters_.emplace(view(name));
    } else if (type != XML_INTERNAL_PARAMETER_ENTITY) {
      if (xmlGetPredefinedEntity(name) != nullptr) return;
      reading.dtd_.entities_.emplace(
          view(name), type == XML_INTERNAL_GENERAL_ENTITY ? Entity(view(content)) : std::nullopt);
    }
    declare_without_files(*reading.context_, name, type, content);
  }

  static xmlEntity* on_parameter(void* data, const xmlChar* name) {
    Reading& reading = self(data);
    xmlEntity* entity = xmlGetParameterEntity(reading.context_->myDoc, name);
    const bool is_external = reading.external_parameters_.contains(view(name));
    if (is_external && reading.dtd_.unread_parts_.empty()) {
      reading.dtd_.unread_parts_ =
          fmt::format("%{}; in the DTD names another file, and those are never opened", view(name));
    }
    // libxml2 would leave the reference out, and so part of a value.
    if ((is_external || entity == nullptr) && reading.context_->instate == XML_PARSER_ENTITY_VALUE)
      reading.fail(fmt::format("an entity needs the text of %{};, which is not there", view(name)));
    return reading.expand(entity);
  }

  xmlEntity* expand(xmlEntity* entity) {
    if (entity != nullptr) expanded_ += cost_of_reference(*entity);
    if (expanded_ > kMostDtdBytes) fail("its entities expand past the limit of 16 MiB");
    return problem_.empty() ? entity : nullptr;
  }

  static xmlSAXHandler make_handler() {
    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.serror = on_error;
    handler.entityDecl = on_entity;
    handler.getParameterEntity = on_parameter;
    handler.getEntity = [](void* data, const xmlChar* name) {
      return self(data).expand(xmlGetDocEntity(self(data).context_->myDoc, name));
    };
    return handler;
  }

  Dtd& dtd_;
  ParserContext context_;
  std::set<std::string, std::less<>> external_parameters_;
  std::uint64_t expanded_ = 0;
  std::string problem_;
};

Dtd::Dtd(std::string path) : path_(std::move(path)) {
  const auto info = system_disk().stat(path_);
  if (!info || info->type != FileType::regular) {
    throw Error(fmt::format("there is no file {}; the DTD must be a local file, so save it as one",
                            shown_path(path_)));
  }
  const std::string problem = info->size == 0 || std::cmp_greater(info->size, kMostDtdBytes)
                                  ? "it is empty, or larger than 16 MiB"
                                  : Reading(*this).run(system_disk().read_all(path_));
  if (problem.empty()) return;
  throw Error(fmt::format("{} cannot be used as a DTD: {}; {}", shown_path(path_), problem,
                          unread_parts_.empty()
                              ? "name a file of declarations such as <!ENTITY uuml \"&#252;\">"
                              : unread_parts_ + ", so copy its declarations in"));
}

const Dtd::Entity* Dtd::find(std::string_view name) const {
  const auto found = entities_.find(name);
  return found != entities_.end() ? &found->second : nullptr;
}

}  // namespace millrace
