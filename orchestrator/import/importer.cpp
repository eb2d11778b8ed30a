#include "orchestrator/import/importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "orchestrator/import/workflow/validation.h"
#include "tasks/system/text.h"

namespace millrace::importing {
namespace {

// Worklets inside worklets can stand for far more files than the export has elements.
constexpr std::size_t kMostWorklets = 1000;
constexpr int kDeepestWorklet = 8;

class Importer {
 public:
  Importer(const Repository& repository, const Options& options)
      : repository_(repository), options_(options) {}

  Import run() && {
    for (const Element folder : repository_.folders()) {
      for (const Element workflow : folder.children("WORKFLOW")) add(workflow, name_of(workflow));
    }
    // A session knows more than its mapping does, such as the names of its files.
    for (const Element folder : repository_.folders()) {
      for (const Element session : folder.children("SESSION")) {
        if (used_sessions_.contains({name_of(folder), lower(name_of(session))})) continue;
        const std::string mapping = text_of(session, "MAPPINGNAME");
        add_without_workflow(session, is_used(folder, mapping) ? name_of(session) : mapping);
      }
    }
    for (const Element folder : repository_.folders()) {
      for (const Element mapping : folder.children("MAPPING")) {
        if (!is_used(folder, name_of(mapping))) add_without_workflow(mapping, name_of(mapping));
      }
    }
    return std::move(result_);
  }

 private:
  bool is_used(Element folder, const std::string& mapping) const {
    return used_.contains({name_of(folder), lower(mapping)});
  }

  // An earlier import may have brought a workflow of the same name from another folder.
  bool is_of_other_folder(const std::string& stem, const std::string& folder) const {
    const auto present = options_.present_files.find(stem);
    return present != options_.present_files.end() && contains(present->second, "\nfolder: ") &&
           !contains(present->second, "\n" + Yaml().set("folder", name_setting(folder)).document());
  }

  // The workflow that is made up for it must not take the name of another.
  void add_without_workflow(Element part, const std::string& wanted_name) {
    const std::string folder = name_of(folder_of(part));
    std::string name = wanted_name;
    for (int number = 2; workflow_names_.contains({folder, name}); ++number)
      name = fmt::format("{}_{}", wanted_name, number);
    add(part, name);
  }

  void add(Element workflow, const std::string& name) {
    const std::string folder = name_of(folder_of(workflow));
    const std::string longer = folder + "_" + name;
    const std::string stem =
        file_names_.take(is_of_other_folder(identifier(name), folder) ? longer : name, longer);
    worklets_ = 0;
    const Draft& draft = import(workflow, name, stem, 0);
    if (!workflow_names_.emplace(folder, name).second) {
      result_.report.workflows.back().findings.add(
          Topic::file, name,
          "another export has this workflow too, and a daemon serves only one; remove the other's "
          "file");
    }
    if (const std::string ddl = draft.tables.ddl(); !ddl.empty())
      result_.files.push_back(
          {stem + ".sql", "-- The tables that " + stem +
                              ".yaml reads and writes, for trying it on an empty database.\n" +
                              ddl});
    drafts_.clear();
  }

  const Draft& import(Element workflow, const std::string& name, const std::string& stem,
                      int depth) {
    std::map<std::string, const Draft*> worklets;
    const auto import_worklet = [&](Element worklet, const std::string& task) -> WorkletFile {
      const std::string own = stem + "." + task;
      if (!worklets.contains(task)) {
        if (depth >= kDeepestWorklet || ++worklets_ > kMostWorklets || own.size() > 200)
          throw Refusal("it lies in too many worklets, or in itself");
        worklets[task] = &import(worklet, own, own, depth + 1);
      }
      return {own + ".yaml", *worklets.at(task)};
    };
    Draft& draft = settled_draft({repository_, workflow, name, import_worklet});
    for (const auto& worklet : worklets) draft.tables.merge(worklet.second->tables);
    for (const auto& [folder, mapping] : draft.mappings) used_.emplace(folder, lower(mapping));
    for (const auto& [folder, session] : draft.sessions)
      used_sessions_.emplace(folder, lower(session));
    for (auto* verdicts : {&draft.report.mappings, &draft.report.others}) {
      for (Verdict& verdict : *verdicts) verdict.file = stem + ".yaml";
    }
    draft.report.file = stem + ".yaml";
    result_.files.push_back({draft.report.file, draft.document.document()});
    result_.report.workflows.push_back(draft.report);
    return draft;
  }

  // Each refusal takes a task out, so the workflow is drafted again until no more is refused.
  Draft& settled_draft(const DraftRequest& request) {
    for (Refusals refusals;;) {
      const std::size_t before = refusals.size();
      const auto draft = drafts_.emplace(drafts_.end(), options_, request.workflow);
      write_draft(request, refusals, *draft);
      if (refusals.size() == before && !refusals.contains("")) validate_draft(*draft, refusals);
      if (refusals.size() == before) return *draft;
      drafts_.erase(draft);
    }
  }

  using FolderAndName = std::pair<std::string, std::string>;

  const Repository& repository_;
  const Options& options_;
  Import result_;
  UniqueNames file_names_;
  std::set<FolderAndName> workflow_names_;
  std::set<FolderAndName> used_;           // the mappings that have a session, in lower case
  std::set<FolderAndName> used_sessions_;  // those that have been imported, likewise
  std::list<Draft> drafts_;                // of the workflow in hand, and of its worklets
  std::size_t worklets_ = 0;
};

}  // namespace

Import import_exports(const std::vector<NamedText>& exports, const Options& options) {
  Repository repository;
  for (const NamedText& each : exports) repository.add(each.name, each.text);
  return Importer(repository, options).run();
}

}  // namespace millrace::importing
