// A Source Qualifier of tables becomes one query.
#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/import/steps/nodes.h"
#include "tasks/system/text.h"

namespace millrace::importing {
namespace {

// True if an AND that is put beside the condition would bind only a part of it.
bool has_bare_or(const std::string& condition) {
  int depth = 0;
  for (const std::string_view token : tokens_of(condition)) {
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (depth == 0 && equal_ignoring_case(token, "or")) return true;
  }
  return false;
}

class QueryWriter {
 public:
  QueryWriter(Translation& translation, std::size_t qualifier, std::string connection)
      : translation_(translation),
        node_(translation.graph.nodes[qualifier]),
        sources_(translation.graph.sources_of(qualifier)),
        connection_(std::move(connection)) {}

  // The query that PowerCenter would generate.
  std::string generated() {
    std::vector<std::string> columns;
    for (const Port& port : node_.ports) {
      if (!port.is_read()) continue;
      if (!port.from) throw Refusal(fmt::format("no source is linked to its port {}", port.name));
      columns.push_back(column(*port.from));
    }
    std::vector<std::string> tables;
    for (const std::size_t source : sources_)
      tables.push_back(table(translation_.graph.nodes[source]));
    std::vector<std::string> conditions;
    const std::string filter = node_.properties.take("Source Filter");
    if (!tokens_of(filter).empty())
      conditions.push_back(translation_.sql(node_, filter, "Source Filter"));
    add_join(tables, conditions);
    if (conditions.size() > 1 && std::ranges::any_of(conditions, has_bare_or)) {
      translation_.note(
          Topic::sql, node_,
          "its filter and its join are joined by AND without brackets, and one has an "
          "OR; compare the rows with PowerCenter's");
    }

    std::string sql =
        node_.properties.take_flag("Select Distinct") ? "SELECT DISTINCT " : "SELECT ";
    sql += column_list(columns) + "\nFROM " + join(tables, ", ");
    if (!conditions.empty()) sql += "\nWHERE " + join(conditions, "\nAND ");
    const std::int64_t sorted = node_.properties.take_number("Number Of Sorted Ports", 0);
    columns.resize(
        static_cast<std::size_t>(std::clamp<std::int64_t>(sorted, 0, std::ssize(columns))));
    return columns.empty() ? sql : sql + order_by(translation_, connection_, columns);
  }

  void describe_tables() {
    for (const std::size_t source : sources_) {
      Node& own = translation_.graph.nodes[source];
      translation_.tables.add(connection_, table_name_of(own),
                              ordered_children(own.definition, "SOURCEFIELD", "FIELDNUMBER"));
      own.properties.pass_over({"Owner Name", "Source Table Name", "Base Table Name"});
      own.properties.check_rest(own.name, translation_.findings);
    }
  }

 private:
  // A name that the session gives may be a parameter, or have a schema.
  std::string spelled(const Node& source, const std::string& name) {
    return contains(name, "$") ? translation_.sql(source, name, "The table's name")
                               : plain_setting(name);
  }

  std::string bare_table(const Node& source) {
    const std::string given = source.properties.peek("Source Table Name");
    return given.empty() ? plain_setting(sql_name(name_of(source.definition)))
                         : spelled(source, given);
  }

  std::string table(const Node& source) {
    const std::string owner = source.properties.peek("Owner Name");
    if (owner.empty()) return bare_table(source);
    if (!translation_.site.is_sqlite(connection_))
      return spelled(source, owner) + "." + bare_table(source);
    translation_.note(Topic::file, source,
                      fmt::format("its owner {} is left out, since SQLite has no schemas", owner));
    return bare_table(source);
  }

  std::string column(PortId field) {
    const std::string name = plain_setting(sql_name(translation_.graph.port(field).name));
    return sources_.size() > 1 ? bare_table(translation_.graph.nodes[field.node]) + "." + name
                               : name;
  }

  // An outer join is written in braces, and takes the place of the tables.
  void add_join(std::vector<std::string>& tables, std::vector<std::string>& conditions) {
    const std::string own = tidied(node_.properties.take("User Defined Join"));
    if (tokens_of(own).empty()) return add_key_joins(conditions);
    if (own.starts_with('{') && own.find('}') == own.size() - 1) {
      tables = {translation_.sql(node_, own.substr(1, own.size() - 2), "User Defined Join")};
    } else if (contains(own, "{")) {
      throw Refusal(
          "its User Defined Join mixes braces with other conditions; give it a Sql Query");
    } else {
      conditions.push_back(translation_.sql(node_, own, "User Defined Join"));
    }
  }

  void add_key_joins(std::vector<std::string>& conditions) {
    for (const std::size_t child : sources_) {
      const std::vector<Port>& fields = translation_.graph.nodes[child].ports;
      for (std::size_t field = 0; field < fields.size(); ++field) {
        for (const std::size_t parent : sources_) {
          const Node& other = translation_.graph.nodes[parent];
          if (parent == child ||
              name_of(other.definition) != text_of(fields[field].element, "REFERENCEDTABLE"))
            continue;
          const std::size_t key =
              other.port_named(text_of(fields[field].element, "REFERENCEDFIELD"));
          conditions.push_back(column({parent, key}) + " = " + column({child, field}));
        }
      }
    }
  }

  Translation& translation_;
  Node& node_;
  std::vector<std::size_t> sources_;
  std::string connection_;
};

}  // namespace

std::string column_list(const std::vector<std::string>& columns) {
  std::string list;
  std::size_t line_start = 0;
  for (const std::string& column : columns) {
    const bool is_full = list.size() - line_start + column.size() > 78;
    if (!list.empty()) list += is_full ? ",\n  " : ", ";
    if (is_full) line_start = list.size();
    list += column;
  }
  return list;
}

std::string order_by(const Translation& translation, const std::string& connection,
                     std::vector<std::string> columns) {
  // Any other database is taken to be of the kind that PowerCenter had.
  if (translation.site.is_sqlite(connection) && translation.sorts_null_high()) {
    for (std::string& column : columns) column += " NULLS LAST";
  }
  return "\nORDER BY " + column_list(columns);
}

std::string table_name_of(const Node& node) {
  const std::string given = node.properties.peek(
      node.kind == Node::Kind::target ? "Target Table Name" : "Source Table Name");
  return given.empty() ? name_of(node.definition) : given;
}

void add_query(Translation& translation, std::size_t node) {
  Node& qualifier = translation.graph.nodes[node];
  const std::string connection = translation.connection_of(qualifier);
  QueryWriter writer(translation, node, connection);
  const std::string own = qualifier.properties.take("Sql Query");
  const std::string sql =
      is_blank(own) ? writer.generated() : translation.sql(qualifier, own, "Sql Query");
  qualifier.properties.pass_over(
      {"User Defined Join", "Source Filter", "Number Of Sorted Ports", "Select Distinct"});
  writer.describe_tables();
  translation.add_side_sql(qualifier, connection);

  Rows rows;
  Yaml columns;
  for (std::size_t place = 0; place < qualifier.ports.size(); ++place) {
    const Port& port = qualifier.ports[place];
    if (!port.is_read()) continue;
    const Field& field =
        translation.fields[{node, place}] = {rows.fields.take(port.name), port.type};
    columns.set(field.name,
                Yaml(port.type.port_spelling()).comment(text_of(port.element, "DESCRIPTION")));
  }
  Yaml step = translation.new_step(qualifier.name, "read_sql");
  step.set("database", translation.site.connection(connection))
      .set("sql", sql)
      .set("columns", std::move(columns));
  Input(translation, node, std::move(rows)).finish(std::move(step));
}

}  // namespace millrace::importing
