#include "runner/assessor.hpp"

#include <algorithm>

#include "sql/statement.hpp"

namespace quern {
namespace {

constexpr std::int64_t small_bytes = 1 << 20;
constexpr std::int64_t heavy_bytes = 64 << 20;
constexpr double tiny_combinations = 20'000;

bool changes_shared_settings(const Node& node, const Dialect& dialect) {
  const auto does = [&](const std::string& hook) { return may_change_session(Tokens(hook, dialect.syntax)); };
  return dialect.is_duckdb_sql &&
         (std::ranges::any_of(node.config->pre_hooks, does) || std::ranges::any_of(node.config->post_hooks, does));
}

}  // namespace

Version version_of(const Stored& stored) {
  if (!stored.record) return {Hash::random(), Hash::random(), stored.bytes};
  const Record& record = *stored.record;
  return {record.version, record.origin, std::max(stored.bytes, bytes_of_rows(record.rows)),
          record.rows > 0 && !record.keeps_history() ? RowCount(record.rows) : std::nullopt};
}

Hash definition_of(const Node& node, const Dialect& dialect) {
  return hash_sql(node.sql(), Tokens(node.sql(), dialect.syntax), dialect);
}

bool Assessor::has_passed(const TestJob& test, const Hash& version, Cache& cache) {
  return test.key && !test.forced && cache.get<bool>(test.key->then(version));
}

void Assessor::note_pass(const TestJob& test, const Hash& version, Cache& cache) {
  if (test.key) cache.put(test.key->then(version), true);
}

Job Assessor::assess(NodeId id) const {
  Job job{.id = id};
  if (graph_.node(id).kind == NodeKind::test) {
    job.tests.push_back(test_job(id));
  } else if (agenda_.builds[id]) {
    assess_build(job);
  } else if (agenda_.verb != Verb::test) {
    job.version = standing_version(id);
  } else {
    job.fingerprint.bytes = version_of(run_.store.find(id)).bytes;
  }
  for (const NodeId gate : graph_[id].gates) {
    if (agenda_.tests[gate]) job.tests.push_back(test_job(gate));
  }
  weigh(job);
  return job;
}

TestJob Assessor::test_job(NodeId id) const {
  TestJob test{id, {}, agenda_.forced[id]};
  if (agenda_.verb == Verb::test || graph_[id].problem) return test;
  attempt([&] {
    const Fingerprint fingerprint = run_.fingerprinter.take(id, graph_[id].gated);
    if (!fingerprint.unprovable.empty()) return;
    test.key = Hash::of(graph_.node(id).name).then("passed");
    for (const Field& field : fingerprint.fields) test.key = test.key->then(field.label).then(field.value);
  });
  return test;
}

// For a node that this run reads and does not build.
Version Assessor::standing_version(NodeId id) const {
  const Stored& stored = run_.store.find(id);
  const bool trusted = stored.record && stored.record->state == Record::State::complete;
  if (!graph_.node(id).is_view()) return trusted ? version_of(stored) : version_of({.bytes = stored.bytes});
  Version version = Version::unknown();
  attempt([&] {
    const Fingerprint now = run_.fingerprinter.take(id);
    if (trusted && stored.record->version == now.own() && !graph_[id].problem) version = now.view_version();
  });
  return version;
}

bool Assessor::refreshes(NodeId id, const Stored& stored) const {
  const bool was_history = stored.record && stored.record->keeps_history();
  const bool is_snapshot = graph_.node(id).config->materialized == Materialization::snapshot ||
                           (was_history && stored.record->materialized == "snapshot");
  return run_.options.full_refresh && (is_snapshot ? agenda_.selection.named[id] : agenda_.selection.chosen[id]);
}

void Assessor::assess_build(Job& job) const {
  const Node& node = graph_.node(job.id);
  if (graph_[job.id].problem) throw Error(*graph_[job.id].problem);
  const Stored& stored = run_.store.find(job.id);
  if (stored.obstacle) throw Error(*stored.obstacle);
  job.full_refresh = refreshes(job.id, stored);
  if (const auto& record = stored.record; record && record->keeps_history() && !job.full_refresh) {
    if (record->materialized != node.kind_name()) {
      throw Error(fmt("refused: {} holds {} history, which would be lost as a {}", node.name, record->materialized,
                      node.kind_name()),
                  fmt("to discard it, run `quern run {} --full-refresh`", node.name));
    }
    if (record->definition != Hash() && record->definition != definition_of(node, *graph_.project.config.dialect)) {
      run_.emit(
          Notice{fmt("{}: its SQL has changed since its full build, and older rows stay as they were; --full-refresh "
                     "rebuilds them",
                     node.name)});
    }
  }
  job.fingerprint = run_.fingerprinter.take(job.id);
  job.reason = reason_to_build(job, stored);
  if (!job.reason.empty()) {
    job.work = Job::Work::build;
  } else if (stored.record->state == Record::State::hooks_pending) {
    job.work = node.keeps_history() ? Job::Work::post_hooks : Job::Work::build;
    job.reason = "its post-hooks did not finish";
  } else if (stored.renamed || stored.adopting) {
    job.work = Job::Work::carry_over;
    job.reason = stored.renamed ? "it was renamed or moved" : "--adopt";
  }
  if (job.work == Job::Work::build && node.is(Strategy::append) && !agenda_.forced[job.id] &&
      !job.fingerprint.unanswered.empty()) {
    throw Error(job.fingerprint.unanswered, "nothing was appended, as there is no telling whether its rows are new");
  }
  job.version = node.is_view()                 ? job.fingerprint.view_version()
                : job.work == Job::Work::build ? Version()
                                               : version_of(stored);
}

std::string Assessor::reason_to_build(const Job& job, const Stored& stored) const {
  const Node& node = graph_.node(job.id);
  const Fingerprint& fingerprint = job.fingerprint;
  if (!stored.exists) return "not built yet";
  if (job.full_refresh) return "--full-refresh";
  if (!stored.record || stored.record->materialized.empty()) return "Quern has no record of building it";
  const bool appends = node.is(Strategy::append) && stored.record->keeps_history();
  std::string reason =
      appends ? fingerprint.new_data_since(stored.record->fields) : fingerprint.change_from(stored.record->fields);
  if (!fingerprint.unprovable.empty() && (reason.empty() || graph_[job.id].needs.unprovable.empty()))
    reason = fingerprint.unprovable;
  if (reason.empty() && !appends && stored.record->state == Record::State::stale)
    reason = "it may have changed since it was built";
  // --force cannot mean "add the same rows again".
  const bool forced = agenda_.forced[job.id] && (!appends || agenda_.verb == Verb::run);
  return reason.empty() && forced ? "it was asked for" : reason;
}

// A plain SELECT can do no worse than pair every row of each table with every row of the others.
bool Assessor::is_tiny(const Job& job) const {
  const Node& node = graph_.node(job.id);
  const Vertex& vertex = graph_[job.id];
  if (job.work != Job::Work::build || !vertex.full.is_plain || node.config->materialized != Materialization::table ||
      node.has_hooks() || !vertex.needs.files.empty() || !vertex.needs.macros.empty() || vertex.needs.indirect) {
    return false;
  }
  double combinations = 1;
  for (const Mention& mention : vertex.full.mentions) {
    const RowCount rows = run_.fingerprinter.rows_of(mention.node);
    if (!rows) return false;
    combinations *= static_cast<double>(std::max<std::int64_t>(*rows, 1));
  }
  return combinations <= tiny_combinations;
}

void Assessor::weigh(Job& job) const {
  const Node& node = graph_.node(job.id);
  const Needs& needs = graph_[job.id].needs;
  const Dialect& dialect = *graph_.project.config.dialect;
  if (job.work == Job::Work::none && job.tests.empty()) return;
  const auto last_bytes =
      node.kind == NodeKind::test || node.keeps_history() ? 0 : version_of(run_.store.find(job.id)).bytes;
  const auto bytes = std::max(job.fingerprint.bytes, last_bytes);
  const auto remote_bytes = run_.fingerprinter.inputs().remote_bytes(job.id);
  const bool is_bounded = !needs.generates && needs.outside.empty() && remote_bytes && *remote_bytes <= small_bytes;
  if (dialect.is_duckdb_sql && bytes >= heavy_bytes) job.size = Job::Size::heavy;
  if (dialect.is_duckdb_sql && bytes <= small_bytes && is_bounded)
    job.size = needs.urls.empty() ? Job::Size::small : Job::Size::remote;
  job.is_tiny = job.size == Job::Size::small && is_tiny(job);
  job.is_exclusive = job.work != Job::Work::none && changes_shared_settings(node, dialect);
}

}  // namespace quern
