#include "orchestrator/import/steps/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "orchestrator/import/steps/nodes.h"
#include "orchestrator/import/steps/rules.h"
#include "orchestrator/workflow/connections.h"
#include "orchestrator/workflow/definitions.h"
#include "tasks/system/text.h"

namespace millrace::importing {
namespace {

// Words and signs that some databases lack, or give another meaning.
constexpr auto kVendorWords = std::to_array<std::string_view>(
    {"sysdate", "systimestamp", "rownum",    "rowid",   "dual",    "minus",  "nvl",
     "nvl2",    "decode",       "to_number", "to_date", "to_char", "trunc",  "add_months",
     "instr",   "connect",      "nextval",   "getdate", "top",     "isnull", "convert",
     "dateadd", "datediff",     "exec",      "declare", "qualify", "sel",    "truncate",
     "^=",      "||",           "''",        "["});

// What these give beyond ASCII depends on a mode of PowerCenter's service, which no export has.
constexpr auto kByteFunctions =
    std::to_array<std::string_view>({"md5", "sha256", "crc32", "enc_base64", "enc_hex", "ascii"});

// Those that sort NULL before all values.
constexpr auto kNullLowDatabases =
    std::to_array<std::string_view>({"Microsoft SQL Server", "Sybase", "Teradata", "Informix"});

std::string vendor_words_in(const std::string& sql) {
  std::set<std::string> found;
  for (const std::string_view token : tokens_of(sql)) {
    if (std::ranges::count(kVendorWords, lower(token)) > 0 ||
        (token[0] != '\'' && contains(token, "@")))
      found.emplace(token);
  }
  if (contains(sql, "(+)")) found.emplace("(+)");
  return join({found.begin(), found.end()}, ", ");
}

std::string named_connection(Element reference) {
  const std::string variable = text_of(reference, "VARIABLE");
  return variable.empty() ? text_of(reference, "CONNECTIONNAME") : variable;
}

}  // namespace

Translation::Translation(const Repository& objects, Element own_mapping,
                         const std::vector<Element>& sessions, Site& own_site, Tables& own_tables)
    : repository(objects),
      mapping(own_mapping),
      site(own_site),
      tables(own_tables),
      graph(objects, own_mapping, sessions),
      flattening(flatten(graph)),
      has_session(!sessions.empty()) {
  for (const Element each : sessions) {
    if (const Element reference = each.child("CONFIGREFERENCE")) {
      if (each == sessions[0])
        session.add_children(objects.find(each, "CONFIG", text_of(reference, "REFOBJECTNAME")));
      session.add_children(reference);
    }
    session.add_children(each);
  }
  high_precision = session.take_flag("Enable high precision");
  const bool has_strategy =
      std::ranges::count(graph.nodes, Node::Kind::update_strategy, &Node::kind) > 0;
  row_treatment = identifier(lower(session.take(
      "Treat source rows as", has_strategy && !has_session ? "Data driven" : "Insert")));
}

Yaml Translation::new_step(const std::string& name, const char* type, const Rows* from) {
  Yaml step;
  step.set("name", step_names.take(name)).set("type", type);
  if (from != nullptr) step.set("from", from->stream);
  return step;
}

std::string Translation::add_step(Yaml step) {
  const Yaml* from = step.find("from");
  if (from != nullptr && !steps.empty() &&
      from->text() == steps.children().back().find("name")->text()) {
    const auto is_side = [&](const char* key) {
      return step.find(key) != nullptr && step.find(key)->text() == from->text();
    };
    if (!is_side("master") && !is_side("source"))
      std::erase_if(step.children(), [](const Yaml& entry) { return entry.key() == "from"; });
  }
  return steps.add(std::move(step)).children().back().find("name")->text();
}

std::string Translation::description_of(const Node& node) {
  const std::string own = text_of(node.instance, "DESCRIPTION");
  return std::exchange(unplaced_descriptions, "") +
         (is_blank(own) ? text_of(node.definition, "DESCRIPTION") : own);
}

Element Translation::variable(const Node& node, std::string_view name) const {
  const Element owner = node.instance.parent();
  const auto found = std::ranges::find_if(graph.variables, [&](Element each) {
    return each.parent() == owner && equal_ignoring_case(name_of(each), name);
  });
  return found != graph.variables.end() ? *found : Element();
}

// The text of a name that the export decides.
std::optional<std::string> Translation::builtin(const Node& node, std::string_view name) {
  if (equal_ignoring_case(name, "$PMMappingName")) return name_of(mapping);
  for (const Node& other : graph.nodes) {
    if (!ends_with_ignoring_case(name, "@TableName")) break;
    if (other.mapplet == node.mapplet &&
        equal_ignoring_case(name, "$PM" + name_of(other.instance) + "@TableName"))
      return table_name_of(other);
  }
  return std::nullopt;
}

std::string Translation::expression(const Node& node, const std::string& source,
                                    const std::function<std::string(std::size_t port)>& port) {
  for (const std::string_view token : tokens_of(source)) {
    if (std::ranges::count(kByteFunctions, lower(token)) > 0) depends_on(rules::kUnicodeText);
    sets_variables |= is_variable_setter(token);
  }
  const std::string whole = rewrite_lookup_arguments(source, [&](const LookupArgument& argument) {
    return lookup_argument(*this, node, argument);
  });
  return rewrite_expression(whole, [&](std::string_view name) -> std::optional<std::string> {
    if (const auto own = node.find_port(name); own && port) return port(*own);
    if (lower(name).starts_with(":lkp."))
      return ":LKP." + called_lookup(*this, node.mapplet + std::string(name.substr(5)));
    if (!name.starts_with('$')) return std::nullopt;
    if (const Element declared = variable(node, name)) return "$$" + variable_name(declared);
    if (const auto text = builtin(node, name)) return text_literal(*text);
    if (const auto parameter = site.parameter_for(name)) return "$$" + *parameter;
    return std::nullopt;
  });
}

// PowerCenter pastes every name as text. Where a value is sure to mean the same, it stays one.
std::string Translation::sql(const Node& node, const std::string& text, std::string_view what) {
  std::set<std::string> pasted;
  const std::string source = tidied(text);
  std::string result =
      rewrite_setting(source, [&](std::string_view name) -> std::optional<std::string> {
        if (equal_ignoring_case(name, "$$$SessStartTime")) return "${sql:SESSSTARTTIME}";
        if (const auto known = builtin(node, name)) return identifier(*known);
        if (!name.starts_with("$$") && !name.starts_with("$PM") && !is_session_parameter(name))
          return std::nullopt;
        const Element declared = variable(node, name);
        std::string own =
            site.parameter_for(name).value_or(std::string(name.substr(name.rfind('$') + 1)));
        if (!declared.empty()) own = variable_name(declared);
        const DataType type = DataType::of(declared);
        const bool is_quoted = name.data() > source.data() && *(name.data() - 1) == '\'' &&
                               *(name.data() + name.size()) == '\'';
        if (!declared.empty() &&
            (type.is_number() || (is_quoted && type.kind == DataType::Kind::text)))
          return "${" + own + "}";
        site.setting(name);
        pasted.emplace(name);
        return "${sql:" + own + "}";
      });
  std::string remark(what);
  if (const std::string words = vendor_words_in(source); !words.empty())
    remark += ", with " + words;
  if (!pasted.empty()) remark += "; it pastes in " + join({pasted.begin(), pasted.end()}, ", ");
  note(Topic::sql, node, remark);
  return result;
}

// Empty unless all nodes of this kind that name a connection name the same.
std::string Translation::only_connection(Node::Kind kind) const {
  std::set<std::string> names;
  for (const Node& node : graph.nodes) {
    const std::string name = named_connection(node.connection);
    if (node.kind == kind && !name.empty() && name != "$Source" && name != "$Target" &&
        text_of(node.connection, "CONNECTIONTYPE") == "Relational")
      names.insert(name);
  }
  return names.size() == 1 ? *names.begin() : "";
}

std::string Translation::connection_of(Node& node) {
  const std::string own = node.properties.take("Connection Information");
  std::string name = named_connection(node.connection);
  if (name.empty()) name = own;
  if (name.empty()) name = node.kind == Node::Kind::target ? "$Target" : "$Source";
  const bool is_source = equal_ignoring_case(name, "$Source");
  if (is_source || equal_ignoring_case(name, "$Target")) {
    name = session.take(is_source ? "$Source connection value" : "$Target connection value",
                        only_connection(is_source ? Node::Kind::qualifier : Node::Kind::target));
    if (name.empty()) name = is_source ? "Source" : "Target";
  }
  return without_connection_kind(name);
}

void Translation::add_side_sql(Node& node, const std::string& connection) {
  for (const bool is_before : {true, false}) {
    const char* name = is_before ? "Pre SQL" : "Post SQL";
    const std::string text = as_script(node.properties.take(name));
    if (!is_blank(text)) side_sql.push_back({connection, sql(node, text, name), is_before});
  }
}

// A lookup does not say what its database is, so the sources and targets stand for it.
bool Translation::sorts_null_high() const {
  return std::ranges::none_of(graph.nodes, [](const Node& node) {
    return std::ranges::count(kNullLowDatabases, text_of(node.definition, "DATABASETYPE")) > 0;
  });
}

bool is_variable_setter(std::string_view function) {
  const std::string name = lower(function);
  return name.starts_with("set") && name.ends_with("variable");
}

std::string variable_name(Element variable) {
  const std::string name = name_of(variable);
  const std::string bare = name.substr(std::min(name.find_first_not_of('$'), name.size()));
  const bool is_in_mapplet = std::string_view(variable.parent().name()) == "MAPPLET";
  return is_in_mapplet ? identifier(name_of(variable.parent())) + "." + bare : bare;
}

}  // namespace millrace::importing
