#include "project/project.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <mutex>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/path.hpp"
#include "base/system.hpp"
#include "project/node_config.hpp"

namespace quern {
namespace {

constexpr std::size_t max_nodes = 1'000'000;
constexpr std::int64_t max_sql_bytes = 16 << 20;

void require_modest(std::int64_t bytes) {
  if (bytes > max_sql_bytes) throw Error("the file is over the limit of 16 MiB for SQL", "data belongs in a seed");
}

// Line ends are made alike so that a checkout on Windows has the same strings, and so the same results.
std::string read_sql(const std::string& path) {
  const File file(path);
  const auto size = file.stamp().size;
  require_modest(size);
  std::string text = file.read(0, size);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error("the file is UTF-16", "save it with the UTF-8 encoding");
  }
  if (without_bom(text).size() == text.size() && text.find('\r') == text.npos) return text;
  return replace_all(replace_all(without_bom(text), "\r\n", "\n"), "\r", "\n");
}

}  // namespace

Project::Project(Config settings, const Options& options, Secrets& secrets)
    : config(std::move(settings)), notices(config.notices) {
  add_files(options);
  read_nodes(options);
  index_names();
  check_outputs(*this);
  add_column_tests();
  if (!config.conventions.reads_subfolders) return;
  for (const auto& path : list_files(config.path("macros"), ".sql")) {
    const std::string file = "macros/" + path;
    read_macro_file(file, read_sql(config.path(file)), *config.dialect, secrets, macros);
  }
}

void Project::add_files(const Options& options) {
  Strings ignored;
  const auto add_all = [&](NodeKind kind, const std::string& folder, std::string_view suffix) {
    const Strings paths = list_files(config.path(folder), suffix);
    if (paths.size() > max_nodes) throw Error(fmt("{}/ is over the limit of {}", folder, counted(max_nodes, "file")));
    nodes.reserve(nodes.size() + paths.size());
    for (const auto& path : paths) {
      if (config.conventions.reads_subfolders || (kind != NodeKind::test && path.find('/') == path.npos)) {
        add_node(kind, folder, path);
      } else {
        ignored.push_back(join_path(folder, path));
      }
    }
  };
  add_all(NodeKind::seed, "seeds", ".csv");
  if (options.models) {
    for (const auto& [name, sql] : *options.models) {
      if (name.empty() || normal_path(name) != name || name.starts_with('.') || name.starts_with('/')) {
        throw Error(fmt("'{}' cannot be a model's name", name));
      }
      add_node(NodeKind::model, "models", name + ".sql");
      nodes.back().source = without_bom(sql);
    }
  } else {
    add_all(NodeKind::model, "models", ".sql");
  }
  add_all(NodeKind::test, "tests", ".sql");
  if (config.conventions.reads_subfolders) return;
  for (const auto& path : list_files(config.path("macros"), ".sql")) ignored.push_back("macros/" + path);
  if (ignored.empty()) return;
  notices.push_back(fmt(
      R"(a dbt-js project has only models/*.sql and seeds/*.csv, so {} ignored, such as {}; set "compat": "none" to read all)",
      counted(ignored.size(), "file") + (ignored.size() == 1 ? " is" : " are"), ignored[0]));
}

void Project::add_node(NodeKind kind, const std::string& folder, std::string_view path) {
  Node& node = nodes.emplace_back(Node{.kind = kind, .file = join_path(folder, path)});
  std::string_view stem = path.substr(0, path.size() - 4);
  if (kind == NodeKind::test) {
    node.name = join_path("test", stem);
    return;
  }
  if (const auto at = stem.rfind('@'); at != stem.npos && at > parent_path(stem).size() && at + 1 < stem.size()) {
    node.partition = stem.substr(at + 1);
    stem = stem.substr(0, at);
  }
  const auto slash = stem.find('/');
  node.schema = slash == stem.npos ? config.schema : stem.substr(0, slash);
  node.relation = {engine_schema(node.schema), std::string(file_name(stem))};
  node.name = same_name(node.schema, config.schema) ? node.relation.name : node.schema + "." + node.relation.name;
  node.output = stem;
}

void Project::read_nodes(const Options& options) {
  const Json overlays =
      options.model_overlays.empty() ? Json::object() : parse_json(options.model_overlays, {"the overlay"});
  const auto model_defaults =
      std::make_shared<const NodeConfig>(NodeConfig{.materialized = config.conventions.materialized});
  const auto other_defaults = std::make_shared<const NodeConfig>();
  std::mutex mutex;
  const NoticeHandler notice = [&](std::string message) {
    const std::scoped_lock lock(mutex);
    notices.push_back(std::move(message));
  };
  parallel_for(nodes.size(), 16, system::cores(), [&](std::size_t i) {
    Node& node = nodes[i];
    node.config = node.kind == NodeKind::model ? model_defaults : other_defaults;
    try {
      if (node.kind != NodeKind::seed) {
        if (node.kind != NodeKind::model || !options.models) node.source = read_sql(config.path(node.file));
        require_modest(static_cast<std::int64_t>(node.source.size()));
        const auto overlay = overlays.find(node.name);
        read_config_comment(node, config.dialect->syntax, overlay != overlays.end() ? &*overlay : nullptr, notice);
      }
    } catch (const Error& error) {
      node.problem = error.problem;
      node.problem->where.file = node.file;
    }
    if (node.kind == NodeKind::test) return;
    const bool is_folder = node.keeps_history() || !node.partition.empty();
    node.output = !config.is_parquet() || node.is_view()
                      ? ""
                      : join_path(node.keeps_history() ? config.history_dir : config.build_dir, node.output) +
                            (is_folder ? "" : ".parquet");
  });
}

void Project::index_names() {
  by_key_.reserve(nodes.size());
  by_bare_name_.reserve(nodes.size());
  for (NodeId id = 0; id < nodes.size() && nodes[id].kind != NodeKind::test; ++id) {
    const Node& node = nodes[id];
    const auto [first, added] = by_key_.emplace(node.relation.key(), id);
    if (!added) {
      throw Error(fmt("duplicate name '{}': {} and {}", node.name, nodes[first->second].file, node.file),
                  "names ignore case and all folders but the first, so rename one of them");
    }
    by_bare_name_.emplace(lower(node.relation.name), id);
  }
  for (const auto& [name, settings] : config.seeds) {
    std::optional<NodeId> id;
    if (attempt([&] { id = ref(name); }) && nodes[*id].kind == NodeKind::seed) {
      nodes[*id].config = std::make_shared<NodeConfig>(settings);
    } else {
      notices.push_back(fmt("{}: \"seeds\" has settings for '{}', which is not a seed", config.file, name));
    }
  }
}

void Project::add_column_tests() {
  const auto defaults = std::make_shared<const NodeConfig>();
  for (NodeId id = 0, count = nodes.size(); id < count; ++id) {
    const auto subject = nodes[id].config;
    for (const ColumnTest& test : subject->tests) {
      nodes.push_back({.kind = NodeKind::test,
                       .name = nodes[id].name + "." + test.name,
                       .file = nodes[id].kind == NodeKind::seed ? config.file : nodes[id].file,
                       .config = defaults,
                       .test = &test,
                       .subject = id});
    }
  }
}

std::optional<NodeId> Project::find(const Name& name) const {
  auto found =
      by_key_.find(config.schema_prefix.empty() ? name.key() : Name{engine_schema(name.schema), name.name}.key());
  if (found == by_key_.end() && !config.schema_prefix.empty()) found = by_key_.find(name.key());
  return found == by_key_.end() ? std::nullopt : std::optional(found->second);
}

const OutputMap& Project::outputs() const {
  std::call_once(outputs_made_, [&] { outputs_.emplace(config, nodes); });
  return *outputs_;
}

NodeId Project::ref(std::string_view name) const {
  if (const auto id = find({config.schema, std::string(name)})) return *id;
  const auto dot = name.find('.');
  if (dot != name.npos) {
    if (const auto id = find({std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))})) return *id;
  }
  const auto [first, last] = by_bare_name_.equal_range(lower(name));
  if (first == last) throw Error(fmt("unknown model or seed '{}'", name), spelling_hint(name, relation_names()));
  if (std::next(first) == last) return first->second;
  Strings names;
  for (auto at = first; at != last; ++at) names.push_back(nodes[at->second].name);
  std::ranges::sort(names);
  throw Error(fmt("'{}' is ambiguous: it could be {}", name, join(names, " or ")), "give the schema too");
}

Strings Project::relation_names() const {
  Strings names;
  for (const Node& node : nodes) {
    if (node.kind != NodeKind::test) names.push_back(node.name);
  }
  for (const Node& node : nodes) {
    if (node.kind != NodeKind::test && node.name != node.relation.name) names.push_back(node.relation.name);
  }
  return names;
}

Strings Project::schemas() const {
  Strings names{engine_schema(config.schema)};
  for (const Node& node : nodes) {
    if (node.kind != NodeKind::test && std::ranges::count(names, node.relation.schema) == 0) {
      names.push_back(node.relation.schema);
    }
  }
  return names;
}

std::string Project::engine_schema(std::string_view schema) const {
  return (config.is_parquet() ? "" : config.schema_prefix) + std::string(schema);
}

std::string Project::session_zone(const Node& node) const {
  const std::string& zone = node.config->timezone.empty() ? config.timezone : node.config->timezone;
  const bool keeps_time = node.is(Strategy::microbatch) || node.config->materialized == Materialization::snapshot;
  return zone.empty() && keeps_time ? "UTC" : zone;
}

std::string Project::calendar_zone(const Node& node) const {
  const std::string zone = session_zone(node);
  return zone.empty() ? "UTC" : zone;
}

std::optional<Window> Project::windows_until_now(const Node& node, std::optional<int> earlier) const {
  if (!node.is(Strategy::microbatch)) return std::nullopt;
  const std::string zone = calendar_zone(node);
  const Calendar calendar(node.config->batch_size, zone);
  const Window first = calendar.window_of(parse_wall_time(node.config->begin, zone));
  const Window current = std::max(first, calendar.window_of(wall_time_of(std::time(nullptr), zone)));
  return Window{(earlier ? calendar.back(current, *earlier, first) : first).start, current.end};
}

TextMap Project::writer_options(const Node& node) const {
  TextMap options = node.config->parquet;
  options.insert(config.parquet.begin(), config.parquet.end());
  return options;
}

std::string Project::getenv(const Node* node, const std::string& name) const {
  if (const char* value = std::getenv(name.c_str())) return value;
  for (const TextMap* defaults : {node != nullptr ? &node->config->env : &config.env, &config.env}) {
    if (const auto found = defaults->find(name); found != defaults->end()) return found->second;
  }
  return {};
}

}  // namespace quern
