#include "tasks/settings/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// Aliases can make a small file stand for an endless tree.
constexpr int kMostNodes = 500'000;
constexpr int kMostDepth = 64;

Position position_of(const YAML::Mark& mark) {
  return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
}

class Converter {
 public:
  explicit Converter(std::vector<Diagnostic>& diagnostics) : diagnostics_(diagnostics) {}

  SettingNode convert(const YAML::Node& node, int depth) {
    if (++nodes_ > kMostNodes || depth > kMostDepth) {
      throw Diagnostic{position_of(node.Mark()),
                       "with its aliases written out, the file is past the limit of 500,000 values "
                       "or 64 levels; split it"};
    }
    SettingNode result{.at = position_of(node.Mark())};
    // YAML takes a word that starts with ! for a tag, and leaves it out of the value.
    if (node.Tag().size() > 1 && node.Tag().starts_with('!'))
      diagnostics_.push_back({result.at, "a value that starts with ! needs quotes around it"});
    if (node.IsScalar()) {
      result.form = SettingNode::Form::scalar;
      result.text = node.Scalar();
      result.quoted = node.Tag() == "!";
    } else if (node.IsSequence()) {
      result.form = SettingNode::Form::list;
      for (const YAML::Node& item : node) result.children.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      result.form = SettingNode::Form::map;
      convert_entries(node, result, depth);
    }
    return result;
  }

 private:
  void convert_entries(const YAML::Node& map, SettingNode& result, int depth) {
    std::set<std::string> keys;
    for (const auto& entry : map) {
      SettingNode child = convert(entry.second, depth + 1);
      child.key = entry.first.IsScalar() ? entry.first.Scalar() : "null";
      child.key_at = position_of(entry.first.Mark());
      if (child.form == SettingNode::Form::nothing) child.at = child.key_at;
      if (keys.insert(child.key).second) {
        result.children.push_back(std::move(child));
      } else {
        diagnostics_.push_back(
            {child.key_at, fmt::format("{} is given twice; remove one", in_quotes(child.key))});
      }
    }
  }

  std::vector<Diagnostic>& diagnostics_;
  int nodes_ = 0;
};

// The library lets the end of the last line close a quote, but refuses a document's end mark in
// one.
std::vector<YAML::Node> documents_in(const std::string& text) try {
  return YAML::LoadAll(text.ends_with('\n') ? text + "...\n" : text);
} catch (const YAML::Exception& error) {
  // This throws for any other mistake, with a place that the text really has.
  std::vector<YAML::Node> documents = YAML::LoadAll(text);
  if (error.msg != YAML::ErrorMsg::DOC_IN_SCALAR) return documents;
  throw Diagnostic{{std::ranges::count(text, '\n'), 1}, "the file ends inside quotes; close them"};
}

}  // namespace

SettingNode parse_yaml(const std::string& text, std::vector<Diagnostic>& diagnostics,
                       std::string_view content) {
  try {
    std::vector<YAML::Node> documents = documents_in(text);
    while (!documents.empty() && documents.back().IsNull()) documents.pop_back();
    if (documents.size() > 1) {
      throw Diagnostic{
          position_of(documents[1].Mark()),
          fmt::format("a file holds one {}, and this is a second; give it a file of its own",
                      content)};
    }
    if (!documents.empty()) return Converter(diagnostics).convert(documents[0], 0);
  } catch (const Diagnostic& refusal) {
    diagnostics.push_back(refusal);
  } catch (const YAML::Exception& error) {
    diagnostics.push_back(
        {position_of(error.mark),
         fmt::format("not valid YAML: {}; indent with spaces, and put quotes around a value that "
                     "starts with @, * or {{, or that holds \": \"",
                     error.msg)});
  }
  return {.at = {1, 1}};
}

}  // namespace millrace
