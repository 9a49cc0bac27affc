#include "runner/build.hpp"

#include <algorithm>

#include "runner/assessor.hpp"
#include "runner/data_tests.hpp"
#include "runner/seed_loader.hpp"
#include "sql/statement.hpp"

namespace quern {

Outcome blank_outcome(const Node& node) {
  return {.kind = node.kind, .name = node.name, .materialized = std::string(node.kind_name()), .output = node.output};
}

JobResult run_job(const Job& job, Session& session, const RunContext& run) {
  session.connection();  // If the engine or the macros fail, they would fail for every node.
  JobResult result = Build(job, session, run).run();
  const auto is_failed_test = [&](const auto& entry) {
    return entry.first != job.id && entry.second.status == Status::fail;
  };
  const bool select_failed =
      result.blocks && std::ranges::none_of(result.outcomes, is_failed_test) && !run.options.stop.stop_requested();
  if (!job.is_tiny || !select_failed) return result;
  // A filter that the optimiser applies early can spare a row from an expression that fails on it.
  Job optimised = job;
  optimised.is_tiny = false;
  return Build(optimised, session, run).run();
}

Build::Build(const Job& job, Session& session, const RunContext& run)
    : job(job),
      context(run),
      node(run.store.graph().node(job.id)),
      config(*node.config),
      store(run.store),
      dialect(*store.graph().project.config.dialect),
      outcome(blank_outcome(node)),
      session_(session),
      graph_(store.graph()),
      result_{job.id, {}, job.version} {}

JobResult Build::run() {
  outcome.started_ms = context.clock_ms();
  if (job.work != Job::Work::none) {
    outcome.status = Status::ok;
    outcome.reason = job.reason;
    outcome.action = outcome.materialized;
    try {
      build();
    } catch (const Error& error) {
      outcome.status = Status::fail;
      outcome.error = explain(error);
      outcome.rows.reset();
      session_changed_ = session_changed_ || !attempt([&] { connection().execute("select 1"); });
    }
    undo_hooks();
    outcome.duration_ms = context.clock_ms() - outcome.started_ms;
    result_.blocks = outcome.status == Status::fail;
    result_.outcomes[job.id] = outcome;
  }
  if (!tested_ && !result_.blocks && !run_tests(result_.version.version, nullptr)) result_.blocks = true;
  return std::move(result_);
}

void Build::build() {
  prepare_history();
  if (job.work == Job::Work::carry_over) {
    outcome.action = "carried over";
    record = store.find(job.id).record.value();
    record.project = graph_.project.config.name;
    return commit_record();
  }
  // All is rendered before anything runs, so that a missing var cannot strand a pre-hook's work.
  select(node.is(Strategy::microbatch) ? std::optional<Window>(std::in_place) : std::nullopt);
  const Strings pre_hooks = render_hooks(config.pre_hooks);
  const Strings post_hooks = render_hooks(config.post_hooks);
  session_.enter(job.id, {}, !job.is_tiny);
  if (job.is_exclusive) store.engine().save_settings(connection());
  if (job.work == Job::Work::post_hooks) {
    outcome.action = "post-hooks";
    record = store.find(job.id).record.value();
    return finish_hooks(post_hooks);
  }
  record.project = graph_.project.config.name;
  record.node = node.name;
  record.materialized = node.kind_name();
  record.fields = job.fingerprint.fields;
  record.state = post_hooks.empty() ? Record::State::complete : Record::State::hooks_pending;
  run_hooks(pre_hooks, "pre_hook");
  materialise();
  finish_hooks(post_hooks);
}

void Build::prepare_history() {
  if (!node.keeps_history()) return;
  if (store.find(job.id).renamed) store.carry_over(connection(), job.id);
  const Stored& stored = store.find(job.id);
  incremental_ = stored.can_be_history() && !job.full_refresh;
  if (incremental_) session_.expose(job.id);
  // Nothing is later than the latest of no rows, so an empty table is built afresh.
  if (incremental_ && !node.is(Strategy::microbatch)) {
    incremental_ = connection().fetch_value(fmt("select 1 from {} limit 1", quote(node.relation))).has_value();
  }
  if (incremental_ && stored.record) record = *stored.record;
  if (!incremental_) record.definition = definition_of(node, dialect);
}

void Build::materialise() {
  if (node.kind == NodeKind::seed) return load_seed();
  switch (config.materialized) {
    case Materialization::view: return commit(*store.stage_view(connection(), job.id, select_));
    case Materialization::table:
      return commit(*store.stage_table(connection(), job.id, select_, job.has_little_input()));
    case Materialization::snapshot: return build_snapshot(*this);
    case Materialization::incremental:
      return config.strategy == Strategy::microbatch ? build_microbatch(*this) : build_incremental(*this);
  }
}

void Build::load_seed() {
  SeedLoader loader(store, job.id, context.options.stop, context.emit);
  outcome.rows = loader.rows();
  commit(*store.stage_rows(connection(), job.id, loader.columns(), [&](const RowHandler& take) { loader.feed(take); }));
}

const std::string& Build::select(std::optional<Window> batch) {
  select_ = narrow_globs(graph_.sql(job.id, {incremental_, batch}), job.fingerprint.narrowings, !node.is_view());
  return select_;
}

Problem Build::explain(const Error& error) const { return graph_.explain(job.id, error, select_, incremental_); }

void Build::commit(Staged& staged, const std::string& suspect) {
  const Fingerprint& fingerprint = job.fingerprint;
  const Hash version = node.is_view() ? job.version.version : staged.version();
  if (!run_tests(version, &staged)) {
    const Name kept = store.rejected_name(job.id);
    const bool is_kept =
        attempt([&] { store.keep_rejected(connection(), job.id, suspect.empty() ? staged.relation() : suspect); });
    const std::string_view view_note =
        node.is_view() && store.find(job.id).exists ? "; as a view, it still shows its parents' rows" : "";
    throw Error(fmt("{} failed its tests, and was not published{}", node.name, view_note),
                is_kept ? "see the rejected rows with: quern query " + shell_word("select * from " + quote(kept)) : "");
  }
  record.version = node.is_view() ? fingerprint.own() : version;
  const bool is_determined = fingerprint.unprovable.empty() && !fingerprint.on_trust && !node.keeps_history();
  record.origin = is_determined ? fingerprint.origin() : record.version;
  if (const RowCount rows = staged.publish(record)) outcome.rows = rows;
  if (node.is_view()) return;
  result_.version = version_of(store.find(job.id));
  if (!node.keeps_history()) result_.version.rows = outcome.rows;
  result_.version.bytes = std::max(result_.version.bytes, bytes_of_rows(outcome.rows.value_or(0)));
  if (!node.keeps_history()) return;
  record = store.find(job.id).record.value();
  if (node.is(Strategy::microbatch)) session_.expose(job.id);  // For its next batches.
}

void Build::commit_record() {
  store.amend(connection(), job.id, record);
  result_.version = version_of(store.find(job.id));
}

Strings Build::render_hooks(const Strings& hooks) const {
  Strings statements;
  for (const auto& hook : hooks) {
    Rendered rendered = render_hook(graph_.project, node, hook, incremental_);
    if (rendered.missing_var) throw Error(*rendered.missing_var);
    if (Tokens(rendered.sql, dialect.syntax).size() > 0) statements.push_back(std::move(rendered.sql));
  }
  return statements;
}

void Build::run_hooks(const Strings& hooks, std::string_view which) {
  if (!hooks.empty() && store.find(job.id).exists) attempt([&] { session_.expose(job.id); });
  for (std::size_t i = 0; i < hooks.size(); ++i) {
    session_changed_ = session_changed_ || may_change_session(Tokens(hooks[i], dialect.syntax));
    try {
      connection().execute_script(hooks[i]);
    } catch (const Error& error) {
      const auto key = node.source.find(which);
      throw Error(fmt("{}[{}]: {}", which, i, error.what()), error.problem.hint,
                  key == std::string::npos ? Location() : locate(node.file, node.source, key));
    }
  }
}

void Build::finish_hooks(const Strings& hooks) {
  run_hooks(hooks, "post_hook");
  const bool untouched = context.fingerprinter.files_untouched(job.id, job.fingerprint);
  if (hooks.empty() && untouched && job.work == Job::Work::build) return;
  record = store.find(job.id).record.value();
  record.state = untouched ? Record::State::complete : Record::State::stale;
  store.amend(connection(), job.id, record);
}

void Build::undo_hooks() {
  if (job.is_exclusive) store.engine().restore_settings(connection());
  if (session_changed_) session_.close();
}

// With nothing `staged`, the published content is tested.
bool Build::run_tests(const Hash& version, Staged* staged) {
  tested_ = true;
  std::vector<NodeId> due;
  std::vector<NodeId> due_by_name;  // No stand-in can be written into these.
  for (const TestJob& test : job.tests) {
    result_.outcomes[test.id] = blank_outcome(graph_.node(test.id));
    if (Assessor::has_passed(test, version, context.cache)) continue;
    (staged != nullptr && graph_[test.id].needs.indirect ? due_by_name : due).push_back(test.id);
  }
  if (due.empty() && due_by_name.empty()) return true;
  const StandIns stand_ins = staged != nullptr ? StandIns{{job.id, staged->relation()}} : StandIns();
  auto outcomes = run_data_tests(due, stand_ins, session_, context);
  if (!due_by_name.empty()) {
    staged->pose(
        [&] { outcomes.merge(run_data_tests(due_by_name, {{job.id, quote(node.relation)}}, session_, context)); });
  }
  if (staged != nullptr) session_.enter(job.id);
  bool passed = true;
  for (const TestJob& test : job.tests) {
    if (!outcomes.contains(test.id)) continue;
    const Status status = (result_.outcomes[test.id] = std::move(outcomes[test.id])).status;
    if (status == Status::ok) Assessor::note_pass(test, version, context.cache);
    passed = passed && status != Status::fail;
  }
  return passed;
}

ScratchTable::ScratchTable(Build& build, const std::string& select)
    : connection_(build.connection()), scratch_(connection_.scratch(build.store.spare_name(build.job.id), select)) {}

ScratchTable::~ScratchTable() {
  attempt([&] { connection_.drop_scratch(scratch_); });
}

}  // namespace quern
