#include "orchestrator/import/workflow/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/import/workflow/links.h"
#include "orchestrator/import/workflow/plain_tasks.h"
#include "orchestrator/import/workflow/session_tasks.h"
#include "orchestrator/import/workflow/workflow_settings.h"
#include "tasks/system/text.h"

namespace millrace::importing {
namespace {

bool has_tag(Element element, std::string_view tag) {
  return element.name() == tag;
}

class DraftWriter {
 public:
  DraftWriter(const DraftRequest& request, Refusals& refusals, Draft& draft)
      : request_(request),
        workflow_(request.workflow),
        refusals_(refusals),
        draft_(draft),
        site_(draft.site),
        findings_(draft.report.findings) {}

  void write() {
    draft_.has_refusals = !refusals_.empty();
    Yaml& document = draft_.document;
    document.set("name", name_setting(request_.name));
    document.set("folder", name_setting(name_of(folder_of(workflow_))))
        .set("dialect", "powercenter");
    Yaml variables;
    if (refusals_.contains("")) {
      add_refused_workflow();
    } else if (has_tag(workflow_, "MAPPING") || has_tag(workflow_, "SESSION")) {
      add_group(workflow_, {});
    } else {
      document.comment(text_of(workflow_, "DESCRIPTION"));
      add_workflow_settings(request_, draft_);
      variables = workflow_variables(workflow_, findings_);
      add_tasks();
    }
    // A list without `needs` runs in order anyway.
    if (tasks_.children().size() == 1)
      std::erase_if(tasks_.children()[0].children(),
                    [](const Yaml& entry) { return entry.key() == "needs"; });
    document.merge(site_.declarations())
        .set_unless_empty("variables", std::move(variables))
        .set("tasks", std::move(tasks_));
    findings_.all.insert(site_.findings.all.begin(), site_.findings.all.end());
  }

 private:
  static Yaml refusing_task(const std::string& reason) {
    return Yaml()
        .set("type", "control")
        .set("action", "fail")
        .set("message", "not imported: " + name_setting(printable(reason)));
  }

  void add_refused_workflow() {
    const std::string& reason = refusals_.at("");
    tasks_.add(Yaml().set("name", "refused").merge(refusing_task(reason)));
    draft_.owners.emplace_back();
    if (has_tag(workflow_, "MAPPING") || has_tag(workflow_, "SESSION"))
      return report(workflow_, reason);
    draft_.report.others.push_back({name_of(workflow_), "", reason});
  }

  void add_tasks() {
    const std::vector<Element> order = tasks_in_order(workflow_);
    std::map<std::string, std::vector<Element>> links;
    for (const Element link : workflow_.children("WORKFLOWLINK"))
      links[lower(text_of(link, "TOTASK"))].push_back(link);
    for (const Element instance : order)
      own_names_[name_of(instance)] = names_.take(name_of(instance));
    for (const Element instance : order) {
      if (text_of(instance, "TASKTYPE") == "Start") {
        groups_[lower(name_of(instance))].kind = TaskGroup::Kind::start;
      } else {
        add_group(instance, links[lower(name_of(instance))]);
      }
    }
    for (const Element instance : order) {
      if (says_yes(instance, "FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN")) require_run(instance);
    }
  }

  void require_run(Element instance) {
    const TaskGroup& group = groups_.at(lower(name_of(instance)));
    if (group.kind != TaskGroup::Kind::usual && group.kind != TaskGroup::Kind::instant) return;
    Yaml task = Yaml()
                    .set("name", names_.take(group.name + "_did_not_run"))
                    .set("needs", std::vector{group.name});
    task.set("when", fmt::format("${}.Status = NOTSTARTED", group.name))
        .set("type", "control")
        .set("action", "fail");
    add_task(std::move(task), instance);
  }

  // The type reads best right after the name.
  void add_task(Yaml task, Element instance) {
    Yaml ordered = Yaml().set("name", "").set("type", "");
    tasks_.add(ordered.merge(std::move(task)));
    draft_.owners.push_back(name_of(instance));
  }

  Element definition_of(Element instance) const {
    if (!has_tag(instance, "TASKINSTANCE")) return instance;
    const std::string type = text_of(instance, "TASKTYPE");
    const char* tag = type == "Worklet" ? "WORKLET" : "TASK";
    if (type == "Session") tag = "SESSION";
    const std::string name = text_of(instance, "TASKNAME");
    const Element own = workflow_.find_child_by_attribute(tag, "NAME", name.c_str());
    if (!own.empty() && !says_yes(instance, "REUSABLE")) return own;
    if (const Element shared = request_.repository.find(workflow_, tag, name)) return shared;
    throw Refusal(
        fmt::format("no export has its definition {}; export it with its dependent objects", name));
  }

  void report(Element instance, const std::string& reason) {
    Element definition;
    Element mapping;
    try {
      definition = definition_of(instance);
      mapping = has_tag(definition, "SESSION") ? mapping_of(definition) : definition;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): `reason` says so already
    }
    if (has_tag(definition, "SESSION") && has_tag(definition.parent(), "FOLDER"))
      draft_.sessions.emplace_back(name_of(folder_of(definition)), name_of(definition));
    if (has_tag(mapping, "MAPPING")) {
      draft_.mappings.emplace_back(name_of(folder_of(mapping)), name_of(mapping));
      draft_.report.mappings.push_back({name_of(mapping), "", reason});
    } else if (has_tag(definition, "SESSION")) {
      const std::string name = text_of(definition, "MAPPINGNAME");
      draft_.mappings.emplace_back(name_of(folder_of(definition)), name);
      draft_.report.mappings.push_back({name, "", reason});
    } else if (!reason.empty()) {
      draft_.report.others.push_back({name_of(instance), "", reason});
    }
  }

  Element mapping_of(Element session) const {
    const std::string name = text_of(session, "MAPPINGNAME");
    if (const Element mapping = request_.repository.find(session, "MAPPING", name)) return mapping;
    throw Refusal(fmt::format("the session {} runs it, but no export has it; import its export too",
                              name_of(session)));
  }

  // Adds the tasks for one of PowerCenter's, or for a session or mapping that stands alone.
  void add_group(Element instance, const std::vector<Element>& links) {
    const std::string owner = name_of(instance);
    TaskGroup group{.name = own_names_.contains(owner) ? own_names_.at(owner) : names_.take(owner),
                    .is_tolerated = says_no(instance, "FAIL_PARENT_IF_INSTANCE_FAILS")};
    Yaml linking =
        link_settings(links, !says_no(instance, "TREAT_INPUTLINK_AS_AND"), groups_, site_);
    Members members;
    try {
      if (!refusals_.contains(owner)) members = members_of(instance, group);
    } catch (const Refusal& refusal) {
      refusals_[owner] = refusal.what();
    }
    if (refusals_.contains(owner)) {
      group = {TaskGroup::Kind::refused, group.name};
      members = Members::only(group.name, refusing_task(refusals_.at(owner)));
      // Its own condition may be what was refused.
      std::erase_if(linking.children(), [](const Yaml& entry) { return entry.key() == "when"; });
    }
    report(instance, refusals_.contains(owner) ? refusals_.at(owner) : "");

    // The links into and out of a disabled task are still followed, so a stand-in takes them.
    std::string stand_in;
    if (says_no(instance, "ISENABLED") || (has_tag(instance, "TASKINSTANCE") && links.empty())) {
      stand_in = names_.take(group.name + "_disabled");
      add_task(Yaml()
                   .set("name", stand_in)
                   .merge(linking)
                   .set("type", "decision")
                   .set("condition", "TRUE"),
               instance);
      linking = Yaml().set("needs", std::vector{stand_in}).set("when", "FALSE");
      findings_.add(Topic::setting, owner, "it is disabled or not linked, so its `when` is FALSE");
    }
    add_members(instance, group, std::move(linking), std::move(members.in_turn));
    add_failure_members(instance, group, std::move(members.on_failure));
    if (group.is_tolerated && group.kind == TaskGroup::Kind::usual)
      findings_.add(Topic::failure, owner, "Its failure does not fail the workflow");
    if (!stand_in.empty()) {
      group = {.kind = TaskGroup::Kind::disabled,
               .name = stand_in,
               .last = stand_in,
               .previous_status = status_before(links, groups_, site_)};
    }
    groups_[lower(owner)] = std::move(group);
  }

  void add_members(Element instance, TaskGroup& group, Yaml linking, std::vector<Member> members) {
    for (Member& member : members) {
      Yaml task = Yaml().set("name", member.name).merge(std::move(linking));
      if (group.is_tolerated || !member.is_fallible) task.set("on_failure", "continue");
      if (member.name == group.name && has_tag(instance, "TASKINSTANCE"))
        task.comment(text_of(instance, "DESCRIPTION"));
      if (member.settings.find("type")->text() == "session") group.sessions.push_back(member.name);
      add_task(task.merge(std::move(member.settings)), instance);
      if (member.is_fallible) group.fallible.push_back(member.name);
      group.last = member.name;
      linking = Yaml().set("needs", std::vector{member.name});
      if (group.is_tolerated && member.is_fallible)
        linking.set("when", fmt::format("${}.Status = SUCCEEDED", member.name));
    }
  }

  void add_failure_members(Element instance, TaskGroup& group, std::vector<Member> members) {
    Yaml linking = Yaml().set("needs", group.fallible).set("when", group.failed());
    for (Member& member : members) {
      add_task(Yaml()
                   .set("name", member.name)
                   .merge(std::move(linking))
                   .set("on_failure", "continue")
                   .merge(std::move(member.settings)),
               instance);
      group.last_on_failure = member.name;
      linking = Yaml().set("needs", std::vector{member.name});
    }
  }

  TaskSurroundings surroundings(const std::string& name) {
    return {
        site_, findings_, name,
        [this](const std::string& source) { return workflow_expression(source, groups_, site_); },
        has_tag(workflow_, "WORKLET")};
  }

  Members members_of(Element instance, TaskGroup& group) {
    const Element definition = definition_of(instance);
    if (has_tag(definition, "WORKLET")) {
      Yaml task = worklet_task(definition, instance, group);
      return Members::only(group.name, std::move(task));
    }
    if (!has_tag(definition, "TASK")) return session_members(definition, instance, group.name);
    const std::string type = text_of(definition, "TYPE");
    if (type == "Decision" || type == "Assignment") group.kind = TaskGroup::Kind::instant;
    // Only "Fail me" leaves it to the instance whether the workflow fails.
    const Element option =
        definition.find_child_by_attribute("ATTRIBUTE", "NAME", "Control Option");
    if (type == "Control" && !equal_ignoring_case(text_of(option, "VALUE"), "Fail me"))
      group.is_tolerated = false;
    return Members::only(group.name,
                         translate_task(definition, instance, surroundings(group.name)));
  }

  Yaml worklet_task(Element worklet, Element instance, TaskGroup& group) {
    const WorkletFile imported = request_.import_worklet(worklet, group.name);
    if (imported.draft.has_refusals) group = {TaskGroup::Kind::refused, group.name};
    draft_.has_refusals |= imported.draft.has_refusals;
    Yaml values = site_.share_with(imported.draft.site);
    for (const Element pair : instance.children("VALUEPAIR")) {
      if (says_yes(pair, "REVERSEASSIGNMENT") || !name_of(pair).starts_with("$$"))
        throw Refusal(fmt::format(
            "it hands {} back to its workflow, which a `workflow` task cannot", name_of(pair)));
      values.set(name_of(pair).substr(2), site_.setting(text_of(pair, "VALUE")));
    }
    return Yaml()
        .set("type", "workflow")
        .set("file", imported.file)
        .set_unless_empty("parameters", std::move(values));
  }

  Members session_members(Element definition, Element instance, const std::string& name) {
    std::vector<Element> sessions;
    if (has_tag(definition, "SESSION")) sessions.push_back(definition);
    if (instance != definition) sessions.push_back(instance);
    const Element mapping = sessions.empty() ? definition : mapping_of(definition);
    return session_tasks(request_.repository, mapping, sessions, surroundings(name), draft_.tables,
                         names_);
  }

  const DraftRequest& request_;
  Element workflow_;
  Refusals& refusals_;
  Draft& draft_;
  Site& site_;
  Findings& findings_;
  UniqueNames names_;
  std::map<std::string, std::string> own_names_;  // by PowerCenter's
  TaskGroups groups_;
  Yaml tasks_ = Yaml::list();
};

}  // namespace

void write_draft(const DraftRequest& request, Refusals& refusals, Draft& draft) {
  try {
    DraftWriter(request, refusals, draft).write();
  } catch (const Refusal& refusal) {
    refusals.emplace("", refusal.what());
  }
}

}  // namespace millrace::importing
