#include "graph/graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/system.hpp"
#include "graph/resolver.hpp"
#include "sql/rewrite.hpp"
#include "sql/statement.hpp"

namespace quern {
namespace {

std::string spell_out(const Project& project, std::string_view sql, std::span<const Mention> mentions,
                      const StandIns& stand_ins) {
  std::vector<Redirect> redirects;
  for (const Mention& mention : mentions) {
    if (const auto stand_in = stand_ins.find(mention.node); stand_in != stand_ins.end()) {
      redirects.push_back({mention.offset, stand_in->second, false, mention.is_call});
    } else if (mention.spell_out) {
      redirects.push_back({mention.offset, quote(project.nodes[mention.node].relation)});
    }
  }
  return redirect(sql, project.config.dialect->syntax, redirects);
}

bool has_select(const Node& node) { return node.kind != NodeKind::seed && node.test == nullptr; }

void render_node(const Project& project, const Node& node, Vertex& vertex) {
  // Any window will do, as each is spelled at the same length.
  const auto batch = node.is(Strategy::microbatch) ? std::optional<Window>(std::in_place) : std::nullopt;
  vertex.full.rendered = render(project, node, {false, batch});
  if (node.keeps_history()) vertex.incremental = std::make_unique<Statement>(render(project, node, {true, batch}));
}

void resolve_statement(const Node& node, Statement& statement, const Analysis& analysis, Resolver& resolver,
                       Vertex& vertex) {
  Rendered& rendered = statement.rendered;
  for (const NodeId parent : rendered.refs) resolver.add_parent(parent);
  if (rendered.missing_var) {
    // One that only later runs need must not stop the first.
    if (&statement == &vertex.full) vertex.problem = rendered.missing_var;
    return;
  }
  if (!analysis.complaint.empty()) {
    throw Error(analysis.complaint, analysis.hint,
                locate(node.file, node.source, rendered.origin_of(analysis.complaint_offset)));
  }
  rendered.sql.resize(analysis.length);
  statement.hash = analysis.hash;
  statement.is_report = analysis.is_report;
  statement.is_plain = analysis.is_plain;
  statement.mentions = resolver.add_statement(rendered.sql, analysis);
}

void resolve_config(const Project& project, const Node& node, Resolver& resolver, Strings& mentioned_vars) {
  const NodeConfig& config = *node.config;
  for (const auto& name : config.depends_on) resolver.add_parent(project.ref(name));
  for (const auto& path : config.inputs) resolver.add_declared_input(path);
  for (const Strings* hooks : {&config.pre_hooks, &config.post_hooks}) {
    for (const auto& hook : *hooks) {
      const Rendered rendered = render_hook(project, node, hook, false);
      for (const NodeId parent : rendered.refs) resolver.add_parent(parent);
      for (const auto& name : rendered.mentioned_vars) mentioned_vars.push_back(name);
      resolver.add_hook(rendered.sql);
    }
  }
  if (node.test == nullptr) return;
  resolver.add_parent(node.subject);
  if (!node.test->to.empty()) resolver.add_parent(project.ref(node.test->to));
}

void check_possible(const Config& config, const Node& node, const Vertex& vertex) {
  const Needs& needs = vertex.needs;
  if (needs.reads_itself && !node.keeps_history()) {
    throw Error("refused: the model reads its own output, so it would replace its own source",
                "rename the model, or make it incremental");
  }
  if (!node.is_view()) return;
  if (!needs.env.empty() && !config.is_parquet()) {
    throw Error("a view stored in a DuckDB file cannot call getenv()", R"(use "materialized": "table", or a var)");
  }
  if (!node.config->env.empty()) {
    throw Error("a view cannot have its own \"env\", as it runs inside its readers", "set the default in quern.json");
  }
}

// DuckDB turns operators and syntax such as SIMILAR TO into calls, so any model may use a macro that has such a name.
bool takes_over_syntax(const MacroStatement& macro, const Dialect& dialect) {
  const std::string name = lower(macro.name.name);
  return dialect.is_duckdb_sql && is_one_of(macro.object, {"macro", "function"}) && !name.empty() &&
         (!is_letter(name[0]) || dialect.lists_as_pure(name));
}

void add_macros(Graph& graph, const MacroIndex& index, Analyzer& analyzer) {
  const Project& project = graph.project;
  for (std::size_t i = 0; i < project.macros.size(); ++i) {
    const MacroStatement& macro = project.macros[i];
    const Dialect& dialect = *project.config.dialect;
    Needs needs;
    Resolver resolver(project, index, analyzer, nullptr, needs);
    const auto mentions = resolver.add_macro(i);
    const auto namesakes = index.named(macro.name.name);
    for (const std::size_t other : namesakes) resolver.add_macro(other);
    const MacroVertex& vertex = graph.macros.emplace_back(
        hash_sql(macro.sql, Tokens(macro.sql, dialect.syntax), dialect), spell_out(project, macro.sql, mentions, {}),
        !namesakes.empty() && !needs.parents.empty());
    if (takes_over_syntax(macro, dialect)) add_once(graph.setup.macros, i);
    if (macro.role != MacroStatement::Role::setup || vertex.deferred) continue;

    graph.setup_hash = graph.setup_hash.then(vertex.hash);
    for (const std::size_t used : needs.macros) add_once(graph.setup.macros, used);
    for (const Input& file : needs.files) add_once(graph.setup.files, file);
    for (const Input& url : needs.urls) add_once(graph.setup.urls, url);
    for (const auto& name : needs.env) add_once(graph.setup.env, name);
    graph.sets_threads =
        graph.sets_threads || (macro.per_connection && lower(macro.sql).find("threads") != std::string::npos);
    graph.setup.sees_storage = graph.setup.sees_storage || lower(macro.sql).find("collat") != std::string::npos;
    // A table's clocks and outside sources count against its readers alone.
    if (!namesakes.empty()) continue;
    for (const auto& name : needs.functions) add_once(graph.setup.functions, name);
    graph.setup.reads_date = graph.setup.reads_date || needs.reads_date;
    if (!needs.unprovable.empty()) graph.setup.unprovable = fmt("{} {}", macro.file, needs.unprovable);
  }
}

void mention_unused_vars(Graph& graph, const std::vector<Strings>& hook_vars) {
  const Strings& given = graph.project.config.vars_from_options;
  Strings used;
  for (NodeId id = 0; !given.empty() && id < graph.size(); ++id) {
    for (const Strings* names : {&hook_vars[id], &graph[id].full.rendered.mentioned_vars}) {
      for (const auto& name : *names) add_once(used, name);
    }
  }
  for (const auto& name : given) {
    if (std::ranges::count(used, name) > 0) continue;
    const std::string hint = spelling_hint(name, used);
    graph.notices.push_back(fmt("--vars sets '{}', which nothing uses{}{}", name, hint.empty() ? "" : "; ", hint));
  }
}

// Runs one step of a node's analysis, and keeps its failure as the node's problem.
template <class Step>
void for_node(const Node& node, Vertex& vertex, bool stops_all, Step step) {
  try {
    if (!vertex.problem) step();
  } catch (Error& error) {
    if (error.problem.where.file.empty()) error.problem.where.file = node.file;
    if (stops_all) throw;
    vertex.problem = error.problem;
  }
}

}  // namespace

Graph::Graph(const Project& source, Analyzer& analyzer, bool reads_models)
    : project(source), vertices(source.nodes.size()) {
  const bool strict = project.config.conventions.broken_file_stops_all;
  const MacroIndex index(project, analyzer);
  add_macros(*this, index, analyzer);
  if (!reads_models) return;

  parallel_for(size(), 256, system::cores(), [&](NodeId id) {
    for_node(node(id), vertices[id], strict, [&] {
      if (node(id).problem) throw Error(*node(id).problem);
      if (has_select(node(id))) render_node(project, node(id), vertices[id]);
    });
  });
  std::vector<std::string_view> texts;
  std::vector<std::size_t> first_text(size());
  for (NodeId id = 0; id < size(); ++id) {
    const Vertex& vertex = vertices[id];
    if (vertex.problem || !has_select(node(id))) continue;
    first_text[id] = texts.size();
    texts.emplace_back(vertex.full.rendered.sql);
    if (vertex.incremental) texts.emplace_back(vertex.incremental->rendered.sql);
  }
  const std::vector<Analysis> analyses = analyzer.analyse(texts);

  std::vector<Strings> hook_vars(size());
  parallel_for(size(), 256, system::cores(), [&](NodeId id) {
    Vertex& vertex = vertices[id];
    Resolver resolver(project, index, analyzer, &node(id), vertex.needs);
    for_node(node(id), vertex, strict, [&] { resolve_config(project, node(id), resolver, hook_vars[id]); });
    for_node(node(id), vertex, false, [&] {
      if (node(id).kind == NodeKind::seed) vertex.needs.files.push_back({node(id).file, node(id).file});
      if (!has_select(node(id))) return;
      resolve_statement(node(id), vertex.full, analyses[first_text[id]], resolver, vertex);
      if (vertex.incremental)
        resolve_statement(node(id), *vertex.incremental, analyses[first_text[id] + 1], resolver, vertex);
      check_possible(project.config, node(id), vertex);
    });
  });
  mention_unused_vars(*this, hook_vars);
  put_in_order(*this);
}

std::string Graph::sql(NodeId id, const Rendering& rendering, const StandIns& stand_ins) const {
  const Statement& statement = rendering.incremental ? *vertices[id].incremental : vertices[id].full;
  if (statement.rendered.missing_var) throw Error(*statement.rendered.missing_var);
  const std::string& plain = statement.rendered.sql;
  const std::string sql =
      spell_out(project, rendering.batch ? render(project, node(id), rendering).sql.substr(0, plain.size()) : plain,
                statement.mentions, stand_ins);
  return statement.is_report ? fmt("from ({})", sql) : sql;
}

std::string Graph::resolve(std::string_view sql, Analyzer& analyzer, Needs& needs) const {
  // The scan takes any kind of statement, and spares a query on another engine the wait for DuckDB.
  const Analysis analysis{.reads = scan_reads(Tokens(sql, project.config.dialect->syntax))};
  const MacroIndex index(project, analyzer);
  return spell_out(project, sql, Resolver(project, index, analyzer, nullptr, needs).add_statement(sql, analysis), {});
}

bool Graph::reads_urls() const {
  const auto mentions_remote = [](std::string_view text) { return text.find("://") != text.npos; };
  for (const MacroStatement& macro : project.macros) {
    if (macro.role == MacroStatement::Role::secret || mentions_remote(macro.sql)) return true;
    if (lower(macro.sql).find("httpfs") != std::string::npos || lower(macro.sql).starts_with("set s3_")) return true;
  }
  for (NodeId id = 0; id < size(); ++id) {
    const Needs& needs = vertices[id].needs;
    const bool unseen = !needs.unprovable.empty() || node(id).has_hooks();
    if (!needs.urls.empty() || (unseen && mentions_remote(node(id).source))) return true;
  }
  return !setup.urls.empty();
}

}  // namespace quern
