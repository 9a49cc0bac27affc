#include "graph/resolver.hpp"

#include <algorithm>

#include "base/path.hpp"

namespace quern {
namespace {

constexpr int max_depth = 64;

bool is_generator(std::string_view function) {
  return is_one_of(function, {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree",
                              "generate_subscripts", "summary", "pg_timezone_names"});
}

bool is_file_reader(std::string_view function) {
  return function.starts_with("read_") || function.starts_with("parquet_") || function.starts_with("st_read") ||
         is_one_of(function, {"glob", "sniff_csv", "sqlite_scan"});
}

// DuckDB takes these for files even unquoted, when `from data.csv` parses as a schema and a table.
bool is_file_type(std::string_view name) {
  return is_one_of(name, {"csv", "tsv", "parquet", "json", "jsonl", "ndjson"});
}

}  // namespace

std::vector<Mention> Resolver::add_statement(std::string_view sql, const Analysis& analysis) {
  std::vector<Mention> mentions;
  visit(analysis, {sql, {}, &mentions, 0});
  return mentions;
}

std::vector<Mention> Resolver::add_macro(std::size_t statement) {
  std::vector<Mention> mentions;
  const MacroStatement& macro = project_.macros[statement];
  const bool in_place = !macro.overloads.empty() || macro.role != MacroStatement::Role::definition;
  for (const Analysis& body : macros_.bodies(statement))
    visit(body, {macro.sql, {}, in_place ? &mentions : nullptr, 0});
  return mentions;
}

void Resolver::add_hook(std::string_view sql) {
  const Tokens tokens(sql, config_.dialect->syntax);
  for (const TableRead& table : scan_reads(tokens).tables) {
    if (const auto model = model_named(table)) add_parent(*model, false);
  }
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::string || !token.value().ends_with(".parquet")) continue;
    for (const NodeId writer : writers_of(token.value())) add_parent(writer, false);
  }
}

void Resolver::add_parent(NodeId parent, bool certain) {
  if (&project_.nodes[parent] == node_) return;
  add_once(needs_.parents, parent);
  if (certain) add_once(needs_.certain, parent);
}

void Resolver::add_declared_input(const std::string& path) { add_path({path, path}, true); }

void Resolver::cannot_prove(std::string reason) {
  if (needs_.unprovable.empty()) needs_.unprovable = std::move(reason);
}

void Resolver::visit(const Analysis& analysis, const Scope& scope) {
  if (scope.depth > max_depth) return cannot_prove("has macros nested too deeply to follow");
  if (!analysis.unrepeatable.empty()) cannot_prove("uses " + analysis.unrepeatable);
  needs_.reads_date = needs_.reads_date || analysis.reads_date;
  needs_.sees_storage = needs_.sees_storage || analysis.sees_storage;
  for (const TableRead& table : analysis.reads.tables) visit_table(table, !analysis.reads.guessed, scope);
  for (const Call& call : analysis.reads.calls) visit_call(call, scope);
}

std::optional<NodeId> Resolver::model_named(const TableRead& table) const {
  const bool bare = table.schema.empty() || (config_.is_parquet() && same_name(table.schema, "memory"));
  if (!table.catalog.empty() && !(config_.dialect->is_duckdb_sql && same_name(table.catalog, "memory")))
    return std::nullopt;
  if (!bare) return project_.find({table.schema, table.name});
  if (!config_.conventions.bare_names_are_models) return std::nullopt;
  const auto model = project_.find({config_.schema, table.name});
  return model && &project_.nodes[*model] == node_ ? std::nullopt : model;
}

void Resolver::visit_table(const TableRead& table, bool certain, const Scope& scope) {
  const bool is_duckdb = config_.dialect->is_duckdb_sql;
  if (const auto model = model_named(table)) {
    const Name& relation = project_.nodes[*model].relation;
    needs_.reads_itself = needs_.reads_itself || &project_.nodes[*model] == node_;
    add_parent(*model, certain);
    const bool found_as_written = same_name(table.schema.empty() ? "main" : table.schema, relation.schema) &&
                                  (config_.is_parquet() || table.catalog.empty());
    if (scope.mentions != nullptr && table.offset < scope.sql.size()) {
      const bool spell_out =
          is_duckdb ? !found_as_written : !scope.sql.substr(table.offset).starts_with(quote(relation));
      scope.mentions->push_back({table.offset, *model, spell_out});
      return;
    }
    needs_.indirect = true;
    if (scope.sql.empty() && !found_as_written)
      cannot_prove(fmt("names {} in a string, without its schema", table.name));
    return;
  }
  if (is_made_by_macros(table) && visit_macros(table.name, nullptr, scope)) return;
  const std::string written = table.schema.empty() ? table.name : table.schema + "." + table.name;
  if (is_duckdb &&
      (table.schema.empty() ? table.name.find_first_of("./") != table.name.npos : is_file_type(table.name))) {
    return visit_file(written, {table.offset, 0, false}, scope);
  }
  if (same_name(written, "dual")) return;
  // With a catalog before it, the name may still be one of this database's.
  if (const auto model = project_.find({table.schema, table.name})) add_parent(*model, false);
  add_once(needs_.outside, Name{table.catalog.empty() ? table.schema : table.catalog + "." + table.schema, table.name});
  cannot_prove(fmt("reads a table that Quern does not track ({})", written));
}

// A file that is read whole. If it is a model's, something else can stand in for it at `mention`.
void Resolver::visit_file(const std::string& path, Mention mention, const Scope& scope) {
  const bool can_redirect = scope.mentions != nullptr && mention.offset < scope.sql.size();
  const std::vector<NodeId> writers = writers_of(path);
  if (!can_redirect || writers.size() != 1 || project_.nodes[writers[0]].output != normal_path(path))
    return add_path({path, path}, false);
  add_writer(mention.node = writers[0], true);
  scope.mentions->push_back(mention);
}

// A stored table that the macros only make sure of is filled by someone else.
bool Resolver::is_made_by_macros(const TableRead& table) const {
  const auto schema_of = [](const std::string& schema) {
    return schema.empty() || is_one_of(schema, {"temp", "memory"}) ? "main" : lower(schema);
  };
  return std::ranges::any_of(macros_.named(table.name), [&](std::size_t index) {
    const MacroStatement& macro = project_.macros[index];
    const bool is_lasting =
        macro.keeps_existing && macro.object == "table" && !macro.per_connection && !config_.is_parquet();
    return !macro.object.empty() && !is_lasting && schema_of(macro.name.schema) == schema_of(table.schema);
  });
}

void Resolver::visit_call(const Call& call, const Scope& scope) {
  const std::string& name = call.call.value;
  const bool is_duckdb = config_.dialect->is_duckdb_sql;
  const auto is_in_schema = [&](std::size_t index) {
    return same_name(project_.macros[index].name.schema, call.schema);
  };
  if (is_duckdb && !call.in_from && !is_one_of(call.schema, {"", "main", "temp", "memory", "system", "pg_catalog"}) &&
      std::ranges::none_of(macros_.named(name), is_in_schema)) {
    Call method{{}, call.call};  // In `x.f(y)`, the column x is the first argument.
    method.call.arguments.insert(method.call.arguments.begin(), {Expression::Kind::name, call.schema});
    return visit_call(method, scope);
  }
  if (visit_macros(name, &call.call, scope)) return;
  const auto& arguments = call.call.arguments;
  if (is_duckdb && call.in_from && name == "read_parquet" && arguments.size() == 1 &&
      arguments[0].kind == Expression::Kind::text) {
    return visit_file(arguments[0].value, {call.offset, 0, false, true}, scope);
  }
  if (is_duckdb && call.in_from) return visit_table_function(call.call, scope);
  if (is_duckdb && name == "getenv") {
    if (!evaluate(call.call, scope.frame, scope.depth))
      cannot_prove("calls getenv() with a name that cannot be worked out");
  } else if (is_one_of(name, {"today", "current_date", "curdate"})) {
    needs_.reads_date = true;
  } else {
    const bool is_builtin = is_duckdb || is_one_of(call.schema, {"", "main", "pg_catalog"});
    add_once(needs_.functions, is_builtin ? name : call.schema + "." + name);
  }
}

void Resolver::visit_table_function(const Expression& call, const Scope& scope) {
  const std::string& name = call.value;
  if (is_generator(name)) {
    const bool modest = std::ranges::all_of(call.arguments, [](const Expression& bound) {
      return bound.kind == Expression::Kind::text && bound.value.size() <= 4;
    });
    needs_.generates = needs_.generates || !modest;
    return;
  }
  const bool takes_table = is_one_of(name, {"query_table", "histogram", "histogram_values"});
  if (!takes_table && name != "query" && !is_file_reader(name))
    cannot_prove(fmt("calls {}(), which Quern cannot track", name));
  const Value first = call.arguments.empty() ? std::nullopt : evaluate(call.arguments[0], scope.frame, scope.depth);
  if (!first) return cannot_prove(fmt("gives {}() an argument that cannot be worked out", name));
  for (const Text& text : *first) {
    if (takes_table) {
      visit_table_name(text, scope);
    } else if (name == "query") {
      const std::string_view sql = text.value;
      visit(analyzer_.analyse({&sql, 1})[0], {{}, {}, nullptr, scope.depth + 1});
    } else if (is_file_reader(name)) {
      add_path(text, false);
      // A shapefile's attributes, and a database's latest writes, are in files beside it.
      const std::size_t stem = text.value.size() - (text.value.ends_with(".shp") ? 3 : 0);
      if (!is_url(text.value) && (stem < text.value.size() || is_one_of(name, {"sqlite_scan", "read_duckdb"}))) {
        add_path({text.value.substr(0, stem) + "*", "a file beside " + text.shown}, false);
      }
    }
  }
}

void Resolver::visit_table_name(const Text& name, const Scope& scope) {
  const Tokens tokens(name.value, config_.dialect->syntax);
  std::size_t end = 0;
  Strings parts = tokens.dotted_name(end);
  if (end < tokens.size()) parts = {name.value};
  parts.insert(parts.begin(), 2, "");
  visit_table({*(parts.end() - 3), *(parts.end() - 2), parts.back()}, true, {{}, scope.frame, nullptr, scope.depth});
}

bool Resolver::visit_macros(std::string_view name, const Expression* call, const Scope& scope) {
  bool found = false;
  for (const std::size_t index : macros_.named(name)) {
    const MacroStatement& macro = project_.macros[index];
    if (is_one_of(macro.object, {"macro", "function"}) != (call != nullptr)) continue;
    found = found || !macro.object.empty();
    add_once(needs_.macros, index);
    for (std::size_t n = 0; n < macros_.bodies(index).size(); ++n) {
      const bool takes_arguments = call != nullptr && !macro.overloads.empty();
      if (takes_arguments && call->arguments.size() > macro.overloads[n].parameters.size()) continue;
      const Frame frame = takes_arguments ? bind(macro.overloads[n], *call, scope.frame, scope.depth) : Frame();
      std::string key = fmt("{} {}", index, n);
      for (const auto& [parameter, value] : frame) key += value ? enclose(join(*value, "\n", &Text::value), '"') : "?";
      if (visited_.insert(key).second) visit(macros_.bodies(index)[n], {macro.sql, frame, nullptr, scope.depth + 1});
    }
  }
  return found;
}

void Resolver::add_path(Text path, bool declared) {
  if (path.value.starts_with("file://")) path.value.erase(0, 7);
  if (path.value.starts_with("~/")) path.value.replace(0, 1, project_.getenv(node_, "HOME"));
  Input input{path.value, without_credentials(path.shown), declared};
  if (is_url(input.path)) return add_once(needs_.urls, input);
  input.among_outputs = config_.is_parquet() && add_outputs(input.path);
  if (!input.among_outputs || is_glob(input.path)) add_once(needs_.files, input);
}

std::vector<NodeId> Resolver::writers_of(const std::string& path) const {
  const auto writers = config_.is_parquet() && !is_url(path) ? project_.outputs().writers_of(path) : std::nullopt;
  return writers.value_or(std::vector<NodeId>());
}

void Resolver::add_writer(NodeId writer, bool is_named) {
  if (is_named && &project_.nodes[writer] == node_) needs_.reads_itself = true;
  add_parent(writer);
  add_once(needs_.by_path, writer);
}

// Makes parents of the models whose files the path names, and returns whether it reaches where outputs go.
bool Resolver::add_outputs(const std::string& path) {
  const auto writers = project_.outputs().writers_of(path);
  if (!writers) return false;
  for (const NodeId writer : *writers) add_writer(writer, !is_glob(path));
  if (!writers->empty()) needs_.indirect = needs_.opens_outputs = true;
  return !writers->empty() || is_glob(path);
}

}  // namespace quern
