#pragma once

#include <deque>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace millrace {

// The local name of a schema's node, such as "complexType".
std::string_view kind_of(pugi::xml_node node);

// The documents of one schema, with their global definitions indexed.
class SchemaFiles {
 public:
  struct QualifiedName {
    std::string space;
    std::string local;
  };

  // Throws Error for a file that cannot be read, or that is named by a URL.
  explicit SchemaFiles(const std::string& path) { read(path, ""); }

  // Resolves the name that an attribute of `node` holds.
  QualifiedName name_in(pugi::xml_node node, const char* attribute) const;
  // The global definition of this kind that the attribute refers to; empty if there is none.
  pugi::xml_node referred(pugi::xml_node node, const char* attribute, std::string_view kind) const;
  const std::string& target_namespace(pugi::xml_node node) const;

  // The root of the file that the others were reached from.
  pugi::xml_node first_file() const { return documents_.front().root(); }
  const std::vector<pugi::xml_node>& global_elements() const { return elements_; }
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  void read(const std::string& path, const std::string& includer_namespace);

  std::deque<pugi::xml_document> documents_;
  std::vector<std::string> paths_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::map<pugi::xml_node, std::string> namespaces_;  // by document
  std::map<std::tuple<std::string, std::string, std::string>, pugi::xml_node> globals_;
  std::vector<pugi::xml_node> elements_;
};

}  // namespace millrace
