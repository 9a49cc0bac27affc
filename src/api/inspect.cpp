// The Inspector's queries. Each is built here from the project's own SQL; a caller only names a node and a step.
#include "quern/inspect.hpp"

#include <algorithm>

#include "api/describe.hpp"
#include "api/survey.hpp"
#include "api/tally.hpp"
#include "base/system.hpp"
#include "runner/data_tests.hpp"
#include "runner/run_log.hpp"
#include "sql/ctes.hpp"
#include "sql/statement.hpp"

namespace quern {
namespace {

// How much of a table a summary examines.
constexpr std::int64_t most_rows = 100'000;
constexpr std::int64_t most_cells = 2'000'000;

}  // namespace

class Inspector::State {
 public:
  explicit State(Options options) : options_(std::move(options)) {
    options_.select.clear();
    options_.exclude.clear();
    guard([&] {
      const Config& config = workspace_.emplace(options_, secrets_).config();
      if (config.connection) attempt([&] { config.resolved_connection(secrets_); });  // To learn its secrets.
      for (NodeId id = 0; id < graph().size(); ++id) ids_[graph().node(id).name] = id;
      return true;
    });
  }

  template <class Verb>
  std::invoke_result_t<Verb> guard(Verb verb) {
    return guarded(secrets_, options_.stop, verb);
  }

  // Runs a verb that queries the target about one node.
  template <class Verb>
  auto ask(std::string_view node, Verb verb) {
    return guard([&] {
      const NodeId id = find(node);
      if (!session_) {
        store_ = workspace_->open(Access::read);
        inputs_.emplace(graph(), workspace_->cache());
        session_.emplace(*store_, macros_.emplace(*store_));
      }
      const std::stop_callback interrupt(options_.stop, [&] { session_->interrupt(); });
      return verb(id);
    });
  }

  Survey survey() { return take_survey(*workspace_, options_, secrets_); }

  Definition definition(std::string_view name) {
    const NodeId id = find(name);
    const Node& node = graph().node(id);
    Definition definition{secrets_.scrub(node.test != nullptr ? node.test->spelling : node.source)};
    if (node.kind == NodeKind::seed || node.test != nullptr || graph()[id].problem) return definition;
    const std::string sql = compiled_sql(graph(), id);
    definition.sql = secrets_.scrub(sql);
    for (const Cte& cte : ctes_of(sql, dialect().syntax))
      definition.steps.push_back({cte.name, secrets_.scrub(cte.body)});
    return definition;
  }

  std::vector<Column> columns(NodeId id) { return scrubbed(session_->connection().describe(select_published(id))); }

  Summary summary(NodeId id) {
    const std::string select = select_published(id);
    const std::int64_t limit = std::min(most_rows, most_cells / std::max(std::ssize(columns(id)), std::ptrdiff_t{1}));
    Summary summary{.total = count(select)};
    summary.random = summary.total > limit && dialect().is_duckdb_sql;
    std::vector<Tally> tallies;
    const auto start = [&](const std::vector<Column>& columns) {
      for (const Column& column : columns) tallies.emplace_back(column);
    };
    const auto add = [&](std::span<const Cell> row) {
      ++summary.examined;
      for (std::size_t i = 0; i < row.size(); ++i) tallies[i].add(row[i]);
    };
    show(summary.random ? fmt("{} using sample reservoir({} rows) repeatable (1)", select, limit)
                        : fmt("{} limit {}", select, limit),
         start, add);
    for (const Tally& tally : tallies) summary.columns.push_back(tally.summary());
    return summary;
  }

  Page rows(NodeId id, std::string_view step, std::int64_t offset, std::int64_t limit) {
    const Node& node = graph().node(id);
    if (node.kind == NodeKind::test) {
      const StandIns stand_ins = rejected_for(id);
      // A SQL test stays bare, as it does in a build: it may have a LIMIT of its own, or repeat a column's name.
      Page page = page_of(failing_rows_query(id, stand_ins, *session_, *inputs_), node.test != nullptr, offset, limit);
      page.rejected = !stand_ins.empty();
      return page;
    }
    if (step.empty()) return page_of(select_published(id), true, offset, limit);
    Page page = page_of(select_step(id, step), true, offset, limit);
    // A step can hold what its model never publishes, such as a signed URL.
    secrets_.scrub(page.table);
    return page;
  }

 private:
  const Graph& graph() { return workspace_->graph(); }
  const Dialect& dialect() const { return *workspace_->config().dialect; }

  NodeId find(std::string_view name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) throw usage_error(fmt("there is no model, seed or test named '{}'", name));
    return found->second;
  }

  std::string select_published(NodeId id) {
    const Node& node = graph().node(id);
    if (node.kind == NodeKind::test) throw usage_error(fmt("{} is a test, and has no table", node.name));
    if (!store_->find(id).exists) throw Error(fmt("{} has not been built", node.name), "run `quern build`");
    const Config& config = workspace_->config();
    session_->connection().enter({config.timezone, config.env});
    session_->expose(id);
    return fmt("select * from {} as t", quote(node.relation));
  }

  std::string select_step(NodeId id, std::string_view step) {
    if (graph()[id].problem) throw Error(*graph()[id].problem);
    const bool is_model = graph().node(id).kind == NodeKind::model;
    const std::string sql = is_model ? narrow_globs(compiled_sql(graph(), id), inputs_->narrowings(id), true) : "";
    const auto ctes = ctes_of(sql, dialect().syntax);
    const auto cte = std::ranges::find(ctes, step, &Cte::name);
    if (cte == ctes.end()) throw usage_error(fmt("{} has no CTE named '{}'", graph().node(id).name, step));
    session_->enter(id);
    return cte->query;
  }

  // If the test stopped its model from being published, the rows that fail it are among those that were set aside.
  StandIns rejected_for(NodeId test) {
    const auto model = graph()[test].gated;
    if (!model) return {};
    if (!latest_) latest_ = RunLog(workspace_->config()).latest_outcomes(graph().project);
    const auto last = latest_->find(graph().node(*model).name);
    if (last == latest_->end() || last->second.status != Status::fail) return {};
    Connection& connection = session_->connection();
    const std::string rejected = quote(store_->rejected_name(*model));
    store_->expose_rejected(connection, *model);
    if (!attempt([&] { connection.describe(fmt("select * from {} as t", rejected)); })) return {};
    return {{*model, rejected}};
  }

  // Engines disagree on where OFFSET goes, so the rows before the page are read and dropped.
  Page page_of(const std::string& select, bool takes_limit, std::int64_t offset, std::int64_t limit) {
    Page page;
    const auto keep = [&](std::span<const Cell> row) {
      if (page.total++ >= offset && std::ssize(page.table.rows) < limit)
        page.table.rows.emplace_back(row.begin(), row.end());
    };
    show(
        takes_limit ? fmt("{} limit {}", select, offset + limit) : select,
        [&](const auto& columns) { page.table.columns = columns; }, keep);
    if (takes_limit && page.total == offset + limit) page.total = count(select);
    return page;
  }

  std::int64_t count(const std::string& select) {
    std::int64_t rows = 0;
    read(fmt("select count(*) from ({}) as q", select),
         {.on_row = [&](std::span<const Cell> row) { rows = std::stoll(std::string(*row[0])); }});
    return rows;
  }

  // An engine names a column after its expression, and spells out an enum's values in its type.
  std::vector<Column> scrubbed(std::vector<Column> columns) const {
    for (Column& column : columns) column = {secrets_.scrub(column.name), secrets_.scrub(column.type), column.kind};
    return columns;
  }

  // Reads what a page is going to show.
  void show(const std::string& sql, const ColumnsHandler& on_columns, const RowHandler& on_row) {
    Strings texts;
    std::vector<Cell> cells;
    const auto mask = [&](std::span<const Cell> row) {
      texts.resize(row.size());
      cells.assign(row.begin(), row.end());
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i]) cells[i] = texts[i] = secrets_.without_values(*row[i]);
      }
      on_row(cells);
    };
    read(sql, {.on_columns = [&](const auto& columns) { on_columns(scrubbed(columns)); }, .on_row = mask});
  }

  void read(const std::string& sql, const Reading& reading) {
    require_read_only(Tokens(sql, dialect().syntax));
    Connection& connection = session_->connection();
    if (options_.stop.stop_requested()) throw cancellation();
    connection.read(sql, reading);
  }

  Options options_;
  Secrets secrets_;
  std::optional<Workspace> workspace_;
  std::map<std::string_view, NodeId> ids_;
  std::optional<std::map<std::string, Outcome>> latest_;
  std::unique_ptr<Store> store_;
  std::optional<Inputs> inputs_;  // Only to keep strays out of globs, as a build does.
  std::optional<MacroRunner> macros_;
  std::optional<Session> session_;
};

Inspector::Inspector(const Options& options) : state_(std::make_unique<State>(options)) {}
Inspector::~Inspector() = default;

Survey Inspector::survey() {
  return state_->guard([&] { return state_->survey(); });
}

Definition Inspector::definition(std::string_view node) {
  return state_->guard([&] { return state_->definition(node); });
}

std::vector<Column> Inspector::columns(std::string_view node) {
  return state_->ask(node, [&](NodeId id) { return state_->columns(id); });
}

Summary Inspector::summary(std::string_view node) {
  return state_->ask(node, [&](NodeId id) { return state_->summary(id); });
}

Page Inspector::rows(std::string_view node, std::string_view step, std::int64_t offset, std::int64_t limit) {
  return state_->ask(node, [&](NodeId id) { return state_->rows(id, step, offset, limit); });
}

std::string module_dir() { return system::module_dir(); }

}  // namespace quern
