// Works out what the names, paths and calls in a statement refer to, following them through the project's macros.
#pragma once

#include <set>

#include "graph/needs.hpp"
#include "project/project.hpp"
#include "sql/analyzer.hpp"

namespace quern {

// One Resolver serves one node. MacroIndex is what they share.
class MacroIndex {
 public:
  MacroIndex(const Project& project, Analyzer& analyzer);

  std::span<const std::size_t> named(std::string_view name) const;

  // One for each overload, or one for a statement that has none.
  const std::vector<Analysis>& bodies(std::size_t statement) const { return bodies_[statement]; }

 private:
  std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
  std::vector<std::vector<Analysis>> bodies_;
};

class Resolver {
 public:
  // `node` is null for a macro statement on its own.
  Resolver(const Project& project, const MacroIndex& macros, Analyzer& analyzer, const Node* node, Needs& needs)
      : project_(project), config_(project.config), macros_(macros), analyzer_(analyzer), node_(node), needs_(needs) {}

  // These return where the text names models.
  std::vector<Mention> add_statement(std::string_view sql, const Analysis& analysis);
  std::vector<Mention> add_macro(std::size_t statement);

  // A hook can order its model after another, and that is all that it adds.
  void add_hook(std::string_view sql);

  void add_parent(NodeId parent, bool certain = true);
  void add_declared_input(const std::string& path);

 private:
  struct Text {
    std::string value;
    std::string shown;
  };
  using Value = std::optional<std::vector<Text>>;  // Unknown, or a list of strings, which is empty for NULL.
  using Frame = std::map<std::string, Value>;      // A macro's arguments.

  struct Scope {
    std::string_view sql;
    const Frame& frame;
    std::vector<Mention>* mentions;  // Null below the top.
    int depth;
  };

  void visit(const Analysis& analysis, const Scope& scope);
  void visit_table(const TableRead& table, bool certain, const Scope& scope);
  bool is_made_by_macros(const TableRead& table) const;
  void visit_file(const std::string& path, Mention mention, const Scope& scope);
  void visit_call(const Call& call, const Scope& scope);
  void visit_table_function(const Expression& call, const Scope& scope);
  bool visit_macros(std::string_view name, const Expression* call, const Scope& scope);
  void visit_table_name(const Text& name, const Scope& scope);

  Value evaluate(const Expression& expression, const Frame& frame, int depth);
  Value evaluate_call(const Expression& call, const Frame& frame, int depth);
  Frame bind(const MacroStatement::Overload& overload, const Expression& call, const Frame& frame, int depth);

  std::optional<NodeId> model_named(const TableRead& table) const;
  void add_path(Text path, bool declared);
  std::vector<NodeId> writers_of(const std::string& path) const;
  void add_writer(NodeId writer, bool is_named);
  bool add_outputs(const std::string& path);
  void cannot_prove(std::string reason);

  const Project& project_;
  const Config& config_;
  const MacroIndex& macros_;
  Analyzer& analyzer_;
  const Node* node_;
  Needs& needs_;
  std::set<std::string> visited_;  // Macros, each with its arguments.
};

template <class T>
void add_once(std::vector<T>& items, const std::type_identity_t<T>& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

}  // namespace quern
