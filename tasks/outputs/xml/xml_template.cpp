#include "tasks/outputs/xml/xml_template.h"

#include <fmt/core.h>

#include <span>

#include "tasks/outputs/xml/xml_checks.h"
#include "tasks/settings/at_setting.h"

namespace millrace {
namespace {

bool starts_with_steps(const std::vector<PathStep>& path, const std::vector<PathStep>& start) {
  return start.size() <= path.size() && std::equal(start.begin(), start.end(), path.begin());
}

int position_in(const PathStep& step) {
  return step.predicates.empty() ? 0 : step.predicates[0].position;
}

// True if a reader that looks for one of two elements of one name could not find the other too.
bool can_be_told_apart(const PathStep& a, const PathStep& b) {
  if (position_in(a) > 0 || position_in(b) > 0) return position_in(a) > 0 && position_in(b) > 0;
  return !a.predicates.empty() && !b.predicates.empty();
}

void check_writable(const Path& path) {
  const auto is_vague = [](const PathStep& step) {
    return step.any_depth || !step.name.local ||
           std::ranges::any_of(step.predicates, [&](const Predicate& each) {
             return each.position > 0 ? step.predicates.size() > 1 : !each.attribute.local;
           });
  };
  if (std::ranges::any_of(path.steps, is_vague) || path.gives_name || path.skips_objects ||
      (path.attribute && !path.attribute->local)) {
    throw Error(
        "a path to write must name each element, with either [2] or [@name='value'] where needed; "
        "it cannot have //, * or a function");
  }
}

}  // namespace

XmlTemplate::XmlTemplate(const XmlOutputSettings& settings) : settings_(settings), tables_(1) {
  bind_prefixes();
  for (const Named<XmlOutputTable>& table : settings.tables)
    at_setting(table.value.rows.at, [&] { add_table(table); });
  for (std::size_t table = 1; table < tables_.size(); ++table) find_parent(table);
  add_columns(kDocument, settings.document);
  for (std::size_t table = 1; table < tables_.size(); ++table)
    add_columns(table, tables_[table].declared->value.columns);
  for (Column& column : columns_) find_total(column);
  for (std::size_t table = 0; table < tables_.size(); ++table) fill_row(table);
}

bool XmlTemplate::is_below(std::size_t table, std::size_t ancestor) const {
  return table != kDocument &&
         (tables_[table].parent == ancestor || is_below(tables_[table].parent, ancestor));
}

void XmlTemplate::bind_prefixes() {
  prefixes_["xsi"] = kXsiNamespace;
  if (!settings_.default_namespace.empty())
    declarations_.push_back({.name = "xmlns", .fixed = settings_.default_namespace});
  for (const Named<std::string>& binding : settings_.namespaces) {
    at_setting(binding.at, [&] {
      if (binding.name.empty()) throw Error("for elements without a prefix, set `namespace`");
      if (binding.value.empty() && !settings_.default_namespace.empty())
        throw Error("beside `namespace`, every prefix needs a URI");
      if (binding.name == "xsi" && binding.value != kXsiNamespace)
        throw Error("xsi is the prefix of XML Schema's instances; choose another");
      check_xml_name(binding.name);
      check_xml_characters(binding.value);
    });
    prefixes_[binding.name] = binding.value;
  }
}

Path XmlTemplate::parse(const std::string& text) const {
  Path path = Path::parse(text, prefixes_);
  check_writable(path);
  return path;
}

void XmlTemplate::add_table(const Named<XmlOutputTable>& declared) {
  Path rows = parse(declared.value.rows.text);
  if (!rows.absolute || rows.steps.empty() || rows.attribute || position_in(rows.steps.back()) > 0)
    throw Error("`rows` is a path to elements from the root, such as /orders/order");
  for (const Table& other : tables_) {
    if (other.path != rows.steps) continue;
    throw Error(fmt::format("these are the rows of {} too; join the two with a `union` step",
                            in_quotes(other.declared->name)));
  }
  tables_.push_back({.declared = &declared, .path = std::move(rows.steps)});
}

void XmlTemplate::find_parent(std::size_t table) {
  Table& own = tables_[table];
  for (std::size_t other = 1; other < tables_.size(); ++other) {
    if (other != table && starts_with_steps(own.path, tables_[other].path) &&
        tables_[other].path.size() > tables_[own.parent].path.size())
      own.parent = other;
  }
  tables_[own.parent].children.push_back(table);
  const XmlOutputTable& declared = own.declared->value;
  const std::string parent = own.parent == kDocument ? "none" : tables_[own.parent].declared->name;
  if (declared.parent && declared.parent->text != parent) {
    throw SettingError(declared.parent->at,
                       fmt::format("by its `rows`, the parent of this table is {}", parent));
  }
  if (declared.match && own.parent == kDocument)
    throw SettingError(declared.rows.at,
                       "these rows lie in no other table's, so nothing can `match`");
}

void XmlTemplate::add_columns(std::size_t table,
                              const std::vector<Named<XmlOutputColumn>>& declared) {
  for (const Named<XmlOutputColumn>& each : declared) {
    tables_[table].columns.push_back(columns_.size());
    const Column& column = columns_.emplace_back(Column{.declared = &each, .table = table});
    at_setting(each.value.path.at, [&] {
      if (table == kDocument && column.is_field())
        throw Error("the document has no fields; give this a `value`, `count` or `sum`");
      targets_.push_back(target_of(column));
    });
  }
}

XmlTemplate::Target XmlTemplate::target_of(const Column& column) const {
  const Path path = parse(column.settings().path.text);
  Target target{.attribute = path.attribute, .owner = column.table};
  if (!path.absolute) {
    const std::vector<PathStep>& row = tables_[column.table].path;
    if (path.ups >= std::ssize(row))
      throw Error("this path does not stay inside the root; start it with / and the root's name");
    target.steps.assign(row.begin(), row.end() - path.ups);
  }
  target.steps.insert(target.steps.end(), path.steps.begin(), path.steps.end());
  if (target.steps.empty()) throw Error("the path must name the root element");
  while (!starts_with_steps(target.steps, tables_[target.owner].path))
    target.owner = tables_[target.owner].parent;
  return target;
}

std::size_t XmlTemplate::table_named(const PlacedText& name) const {
  std::vector<std::string> names;
  for (const Named<XmlOutputTable>& table : settings_.tables) names.push_back(table.name);
  return at_setting(name.at, [&] { return choose(name.text, names) + 1; });
}

void XmlTemplate::find_total(Column& column) const {
  const XmlOutputColumn& settings = column.settings();
  if (!settings.count && !settings.sum) return;
  const PlacedText& total = settings.count ? *settings.count : *settings.sum;
  const std::size_t dot = settings.sum ? total.text.rfind('.') : total.text.size();
  if (dot == std::string::npos) throw SettingError(total.at, "write this as TABLE.COLUMN");
  column.totalled_table = table_named({total.text.substr(0, dot), total.at});
  if (!is_below(column.totalled_table, column.table)) {
    throw SettingError(total.at,
                       "those rows do not lie inside this table's; for a total of the whole file, "
                       "put this column under `document`");
  }
  if (!settings.sum) return;
  for (const std::size_t index : tables_[column.totalled_table].columns) {
    column.summed_column = index;
    if (columns_[index].declared->name == total.text.substr(dot + 1) && columns_[index].is_field())
      return;
  }
  throw SettingError(total.at, "that table writes no such field; name one of its `columns`");
}

void XmlTemplate::fill_row(std::size_t table) {
  if (table != kDocument) {
    at_setting(tables_[table].declared->value.rows.at,
               [&] { tables_[table].row = new_element(tables_[table].path.back()); });
  }
  place_columns(table, std::nullopt);
  for (const std::size_t child : tables_[table].children) {
    at_setting(tables_[child].declared->value.rows.at, [&] { place_table(child); });
    place_columns(table, child);
  }
}

void XmlTemplate::place_columns(std::size_t owner, std::optional<std::size_t> after) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (targets_[column].owner != owner) continue;
    const XmlOutputColumn& settings = columns_[column].settings();
    const auto follows =
        settings.after ? std::optional(table_named(*settings.after)) : std::nullopt;
    if (follows && tables_[*follows].parent != owner)
      throw SettingError(settings.after->at, "name a table whose rows lie beside this value");
    if (follows == after) at_setting(settings.path.at, [&] { place_column(column); });
  }
}

void XmlTemplate::place_column(std::size_t column) {
  const Target& target = targets_[column];
  const XmlOutputColumn& settings = columns_[column].settings();
  Element* element = &tables_[target.owner].row;
  const auto steps = std::span(target.steps).subspan(tables_[target.owner].path.size());
  for (const PathStep& step : steps) {
    element = &child_for(*element, step);
    element->has_data |= !settings.value;
  }
  if (settings.format.type && settings.format.type->kind == Kind::xml) {
    if (target.attribute || steps.empty() || target.steps.size() == 1)
      throw Error("only an element inside a row can have the type xml");
    columns_[column].element = *steps.back().name.local;
  }
  if (!target.attribute) {
    if (!element->children.empty()) throw Error("this element has elements in it, and so no text");
    return element->text.push_back(column);
  }
  const std::string name = qualified(*target.attribute);
  const auto known = std::ranges::find(element->attributes, name, &Attribute::name);
  if (known == element->attributes.end()) return element->attributes.push_back({name, {column}});
  if (known->sources.empty()) throw Error("a condition in the path gives this attribute already");
  known->sources.push_back(column);
}

void XmlTemplate::place_table(std::size_t table) {
  const std::vector<PathStep>& path = tables_[table].path;
  Table& parent = tables_[tables_[table].parent];
  Element* element = &parent.row;
  for (std::size_t depth = parent.path.size(); depth < path.size(); ++depth) {
    const bool is_known = std::ranges::count(element->children, path[depth], &Element::step) > 0;
    if (is_known && depth + 1 == path.size())
      throw Error("a column from outside this table leads into its rows; move it to this table");
    element = &child_for(*element, path[depth]);
    element->has_data = element->leads_to_rows = true;
  }
  element->table = table;
}

XmlTemplate::Element& XmlTemplate::child_for(Element& parent, const PathStep& step) {
  if (!parent.text.empty()) throw Error("an element on this path has text, and so no elements");
  const auto known = std::ranges::find(parent.children, step, &Element::step);
  if (known != parent.children.end()) {
    if (known->table)
      throw Error("this path leads into the rows of a table; move the column there");
    return *known;
  }
  if (&parent == &tables_[kDocument].row && !parent.children.empty())
    throw Error(fmt::format("a file has one root, and here it is <{}>", parent.children[0].name));
  Element element = new_element(step);
  for (const Element& sibling : parent.children) {
    if (sibling.name != element.name || can_be_told_apart(sibling.step, step)) continue;
    throw Error(
        fmt::format("two paths name <{}> in different ways; give both a position, or both "
                    "an attribute's value",
                    element.name));
  }
  // Those before it must be there, or it would take their place.
  constexpr int kLastPosition = 1000;
  if (position_in(step) > kLastPosition) throw Error("for so many elements, make a table of them");
  if (position_in(step) > 1) {
    PathStep before = step;
    --before.predicates[0].position;
    child_for(parent, before);
  }
  return parent.children.emplace_back(std::move(element));
}

XmlTemplate::Element XmlTemplate::new_element(const PathStep& step) {
  Element element{.step = step, .name = qualified(step.name)};
  for (const Predicate& predicate : step.predicates) {
    if (predicate.position > 0) continue;
    check_xml_characters(predicate.value);
    const std::string name = qualified(predicate.attribute);
    if (std::ranges::count(element.attributes, name, &Attribute::name) > 0)
      throw Error(fmt::format("the path gives the attribute {} twice", name));
    element.attributes.push_back({.name = name, .fixed = predicate.value});
  }
  return element;
}

// Declares the prefix too.
std::string XmlTemplate::qualified(const NameTest& name) {
  check_xml_name(*name.local);
  if (!name.space || name.space->empty()) return *name.local;
  if (name.space == kXmlNamespace) return "xml:" + *name.local;
  const std::string& prefix =
      std::ranges::find(prefixes_, *name.space, &Path::Prefixes::value_type::second)->first;
  if (std::ranges::count(declarations_, "xmlns:" + prefix, &Attribute::name) == 0)
    declarations_.push_back({.name = "xmlns:" + prefix, .fixed = *name.space});
  return prefix + ":" + *name.local;
}

}  // namespace millrace
