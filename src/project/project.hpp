// A project as it is on disk: its config, nodes and macros. It does not change once loaded.
#pragma once

#include <mutex>
#include <unordered_map>

#include "project/config.hpp"
#include "project/macros.hpp"
#include "project/output_map.hpp"

namespace quern {

class Project {
 public:
  Project(Config settings, const Options& options, Secrets& secrets);

  Config config;
  std::vector<Node> nodes;  // Seeds, models, SQL tests, then column tests; each in the order of its files.
  std::vector<MacroStatement> macros;
  Strings notices;

  // The model or seed with this name, in any case. The schema is the project's name for it, or the engine's.
  std::optional<NodeId> find(const Name& name) const;

  // What ref(name) means. Throws, with a spelling hint, if there is no such model or more than one.
  NodeId ref(std::string_view name) const;

  Strings relation_names() const;

  // Made when first asked for, on any thread.
  const OutputMap& outputs() const;

  // The engine's names for the schemas that the project writes, the default first.
  Strings schemas() const;
  std::string engine_schema(std::string_view schema) const;

  // The zone that the node's queries run in, or empty for the engine's; and the one that its windows follow.
  std::string session_zone(const Node& node) const;
  std::string calendar_zone(const Node& node) const;

  // For a microbatch model, as one: the present window, and that many earlier ones or else all.
  std::optional<Window> windows_until_now(const Node& node, std::optional<int> earlier) const;

  TextMap writer_options(const Node& node) const;

  // What getenv(name) gives in the node, or with none in a macro file.
  std::string getenv(const Node* node, const std::string& name) const;

 private:
  void add_files(const Options& options);
  void add_node(NodeKind kind, const std::string& folder, std::string_view path);
  void read_nodes(const Options& options);
  void index_names();
  void add_column_tests();

  std::unordered_map<std::string, NodeId> by_key_;
  std::unordered_multimap<std::string, NodeId> by_bare_name_;
  mutable std::once_flag outputs_made_;
  mutable std::optional<OutputMap> outputs_;
};

// Throws if two nodes, or two targets, would write to one place, or a name is more than the engine can hold.
void check_outputs(const Project& project);

}  // namespace quern
