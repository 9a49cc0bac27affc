#include "runner/scheduler.hpp"

#include <algorithm>
#include <ranges>

#include "base/parallel.hpp"
#include "base/system.hpp"
#include "runner/assessor.hpp"
#include "runner/reporter.hpp"
#include "runner/run_log.hpp"
#include "runner/workers.hpp"

namespace quern {
namespace {

class Scheduler {
 public:
  Scheduler(const Agenda& agenda, const Options& options, Store& store, Cache& cache,
            const std::function<void(Event&)>& deliver)
      : agenda_(agenda),
        graph_(store.graph()),
        reporter_(agenda, store, deliver),
        versions_(graph_.size()),
        tasks_(graph_.size()),
        inputs_(graph_, cache),
        fingerprinter_(store, inputs_, versions_),
        macros_(store),
        run_{options,
             store,
             cache,
             fingerprinter_,
             [this](const Event& event) { workers_.post(event); },
             [this] { return elapsed_ms(); }},
        assessor_(agenda, run_),
        workers_(run_, macros_) {}

  Report run() {
    const std::string started = format_now("UTC").substr(0, 19);
    run_.store.expect(agenda_.builds);
    if (agenda_.verb != Verb::test) inputs_.ask_servers(agenda_.involved, run_.store, macros_);
    look_up_outputs();
    link_tasks();
    while (unfinished_ > 0) {
      if (run_.options.stop.stop_requested()) {
        workers_.abandon();
        reporter_.finish();
        throw cancellation();
      }
      while (!ready_.empty()) {
        const NodeId id = ready_.front();
        ready_.pop_front();
        begin(id);
      }
      reporter_.catch_up();
      auto mail = workers_.collect(unfinished_ > 0);
      for (Event& event : mail.events) reporter_.announce(std::move(event));
      for (JobResult& result : mail.results) {
        // A job can notice the interrupt before this thread does, and has then not failed.
        if (!result.blocks || !run_.options.stop.stop_requested()) end(result);
      }
    }
    workers_.finish();
    Report report = reporter_.finish();
    constexpr std::array verbs{"build", "plan", "run", "seed", "test"};
    if (log_) log_->add(started, verbs[static_cast<int>(agenda_.verb)], report, graph_.project);
    return report;
  }

 private:
  // A model or seed with its gates, or any other test.
  struct Task {
    int waiting = 0;
    std::vector<NodeId> followers;
    std::optional<NodeId> blocked_by;  // What failed upstream.
    bool will_change = false;          // In a plan.
    double priority = 0;
  };

  double elapsed_ms() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
  }

  void link_tasks() {
    for (const NodeId id : graph_.order) {
      if (!agenda_.involved[id] || graph_[id].gated) continue;
      ++unfinished_;
      // Tests alone change nothing, and so need no order.
      for (const auto* earlier : {&graph_[id].needs.parents, &graph_[id].after}) {
        for (const NodeId other : agenda_.verb == Verb::test ? std::span<const NodeId>() : *earlier) {
          tasks_[other].followers.push_back(id);
          ++tasks_[id].waiting;
        }
      }
      if (tasks_[id].waiting == 0) ready_.push_back(id);
    }
  }

  // All at once, before any worker can ask.
  void look_up_outputs() {
    parallel_for(graph_.size(), 128, system::cores(), [&](std::size_t id) {
      if (agenda_.involved[id] && graph_.node(id).kind != NodeKind::test) run_.store.find(id);
    });
  }

  // Put off until there is work, as most runs have none.
  void prioritise() {
    log_.emplace(graph_.project.config);
    for (const NodeId id : std::views::reverse(graph_.order)) {
      Task& task = tasks_[id];
      for (const NodeId follower : task.followers) task.priority = std::max(task.priority, tasks_[follower].priority);
      if (agenda_.involved[id]) task.priority += log_->duration_ms(graph_.node(id).name).value_or(1);
    }
  }

  void begin(NodeId id) {
    JobResult result{id};
    if (const auto cause = tasks_[id].blocked_by) {
      result.blocks = true;
      if (agenda_.builds[id] || agenda_.tests[id]) result.outcomes[id] = skipped(id, *cause);
      return end(result);
    }
    Job job;
    try {
      job = assessor_.assess(id);
    } catch (const Error& error) {
      Outcome& outcome = result.outcomes[id] = blank_outcome(graph_.node(id));
      outcome.status = Status::fail;
      outcome.error = graph_.explain(id, error, {});
      result.blocks = true;
      return end(result);
    }
    const auto is_due = [&](const TestJob& test) {
      return job.work != Job::Work::none || !Assessor::has_passed(test, job.version.version, run_.cache);
    };
    result.version = job.version;
    if (job.work == Job::Work::none && std::ranges::none_of(job.tests, is_due)) return end(result);
    if (agenda_.verb == Verb::plan) {
      foresee(job, is_due, result);
      return end(result);
    }
    if (!log_) prioritise();
    job.priority = tasks_[id].priority;
    workers_.submit(std::move(job));
  }

  void foresee(const Job& job, const std::function<bool(const TestJob&)>& is_due, JobResult& result) {
    const auto mark = [&](NodeId id, std::string reason) {
      Outcome& outcome = result.outcomes[id] = blank_outcome(graph_.node(id));
      outcome.status = Status::stale;
      outcome.reason = std::move(reason);
      for (const NodeId parent : graph_[id].needs.parents) {
        const std::string& name = graph_.node(parent).name;
        if (tasks_[parent].will_change && (outcome.reason.empty() || outcome.reason == name + " changed"))
          outcome.reason = fmt("reads {}, which is stale", name);
      }
      if (outcome.reason.empty()) outcome.reason = "has not passed on this data";
    };
    if (job.work != Job::Work::none) mark(job.id, job.reason);
    tasks_[job.id].will_change = job.work == Job::Work::build;
    if (job.work == Job::Work::build && !graph_.node(job.id).is_view()) {
      result.version = Version::unknown();
      if (job.fingerprint.unprovable.empty() && !graph_.node(job.id).keeps_history())
        result.version.origin = job.fingerprint.origin();
    }
    for (const TestJob& test : job.tests) {
      if (is_due(test)) mark(test.id, {});
    }
  }

  Outcome skipped(NodeId id, NodeId cause) const {
    Outcome outcome = blank_outcome(graph_.node(id));
    outcome.status = Status::skip;
    outcome.reason = graph_.node(cause).name + " failed";
    return outcome;
  }

  // Every task ends here.
  void end(JobResult& result) {
    const NodeId id = result.id;
    const NodeId cause = tasks_[id].blocked_by.value_or(id);
    const auto settle = [&](NodeId node) {
      if (!agenda_.builds[node] && !agenda_.tests[node]) return;
      const auto found = result.outcomes.find(node);
      reporter_.add(node, found != result.outcomes.end() ? std::move(found->second)
                          : result.blocks && node != id  ? skipped(node, cause)
                                                         : blank_outcome(graph_.node(node)));
    };
    settle(id);
    for (const NodeId gate : graph_[id].gates) settle(gate);
    versions_[id] = result.version;
    for (const NodeId follower : tasks_[id].followers) {
      if (result.blocks && !tasks_[follower].blocked_by) tasks_[follower].blocked_by = cause;
      if (--tasks_[follower].waiting == 0) ready_.push_back(follower);
    }
    --unfinished_;
  }

  const Agenda& agenda_;
  const Graph& graph_;
  Reporter reporter_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Version> versions_;
  std::vector<Task> tasks_;
  std::deque<NodeId> ready_;
  int unfinished_ = 0;
  std::optional<RunLog> log_;

  Inputs inputs_;
  Fingerprinter fingerprinter_;
  MacroRunner macros_;
  RunContext run_;
  Assessor assessor_;
  Workers workers_;  // Last, so that its threads end before what they use.
};

}  // namespace

Report carry_out(const Agenda& agenda, const Options& options, Store& store, Cache& cache,
                 const std::function<void(Event&)>& deliver) {
  return Scheduler(agenda, options, store, cache, deliver).run();
}

}  // namespace quern
