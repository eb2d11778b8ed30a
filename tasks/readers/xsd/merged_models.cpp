#include "tasks/readers/xsd/merged_models.h"

#include <algorithm>
#include <map>

#include "tasks/readers/layout/namespaces.h"

namespace millrace {
namespace {

// A type that keeps every value of both as it is.
ColumnType common_type(ColumnType a, ColumnType b) {
  if (a == b) return a;
  for (ColumnType* type : {&a, &b}) {
    if (type->kind == Kind::integer) *type = {Kind::decimal, 19, 0};
  }
  if (a.kind != Kind::decimal || b.kind != Kind::decimal) return {};
  if (a.precision == 0 || b.precision == 0) return {Kind::decimal};
  const int scale = std::max(a.scale, b.scale);
  return {Kind::decimal, std::max(a.precision - a.scale, b.precision - b.scale) + scale, scale};
}

class ModelMerger {
 public:
  // The models that one element has in the schemas, each with the family of its namespace.
  // They are in the order of the schemas, which so gives the order of the columns.
  using Versions = std::vector<std::pair<const ContentModel*, std::string>>;

  explicit ModelMerger(std::deque<ContentModel>& models) : models_(models) {}

  const ContentModel* run(const Versions& documents) {
    ContentModel& document = models_.emplace_back();
    fill(document, documents, true);
    // A work list, because types refer to each other in circles.
    while (!unfilled_.empty()) {
      const auto [versions, model] = unfilled_.back();
      unfilled_.pop_back();
      fill(*model, *versions, false);
    }
    return &document;
  }

 private:
  const ContentModel* model_of(const Versions& versions) {
    const auto [found, is_new] = known_.try_emplace(versions);
    if (is_new) unfilled_.emplace_back(&found->first, found->second = &models_.emplace_back());
    return found->second;
  }

  // Children are one if a layout takes them for one, so a root's namespace does not count.
  void fill(ContentModel& merged, const Versions& versions, bool has_roots) {
    std::vector<Versions> contents;  // by child
    for (const auto& [model, family] : versions) {
      if (model->value)
        merged.value = common_type(merged.value.value_or(*model->value), *model->value);
      for (Declaration child : model->children) {
        const std::string own = child.space.empty() ? family : namespace_family(child.space);
        if (!child.attribute && (has_roots || own == family)) child.space.clear();
        const std::size_t index = add_child(merged, child);
        contents.resize(merged.children.size());
        const Versions::value_type version(child.content, own);
        if (std::ranges::count(contents[index], version) == 0) contents[index].push_back(version);
      }
    }
    for (std::size_t index = 0; index < contents.size(); ++index)
      merged.children[index].content = model_of(contents[index]);
  }

  static std::size_t add_child(ContentModel& merged, const Declaration& child) {
    for (std::size_t index = 0; index < merged.children.size(); ++index) {
      Declaration& known = merged.children[index];
      if (known.name != child.name || known.attribute != child.attribute ||
          namespace_family(known.space) != namespace_family(child.space))
        continue;
      known.repeats |= child.repeats;
      return index;
    }
    merged.children.push_back(child);
    return merged.children.size() - 1;
  }

  std::deque<ContentModel>& models_;
  std::map<Versions, ContentModel*> known_;
  std::vector<std::pair<const Versions*, ContentModel*>> unfilled_;
};

}  // namespace

const ContentModel* merge_documents(const std::vector<const ContentModel*>& documents,
                                    std::deque<ContentModel>& models) {
  if (documents.size() == 1) return documents[0];
  ModelMerger::Versions versions;
  versions.reserve(documents.size());
  for (const ContentModel* document : documents) versions.emplace_back(document, "");
  return ModelMerger(models).run(versions);
}

}  // namespace millrace
