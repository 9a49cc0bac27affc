// The work that one node needs, as the scheduler hands it to a worker, and what comes back.
#pragma once

#include "runner/fingerprint.hpp"

namespace quern {

struct TestJob {
  NodeId id;

  // With the version of the node that it gates, this is where a pass is remembered. Empty if a pass proves nothing.
  std::optional<Hash> key;
  bool forced = false;
};

struct Job {
  enum class Work { none, build, post_hooks, carry_over };

  // A small job is mostly fixed costs, and a remote one is a small one that mostly waits for a server. A heavy one
  // fills every core, and much memory.
  enum class Size { remote, small, medium, heavy };

  NodeId id = 0;
  Work work = Work::none;
  std::string reason;
  bool full_refresh = false;
  Fingerprint fingerprint;
  Version version;             // The node's, if it is a view or has no work.
  std::vector<TestJob> tests;  // Its gates; or itself, if it is a test.

  Size size = Size::medium;
  bool is_tiny = false;       // Even the worst plan would take less time than finding a better one.
  bool is_exclusive = false;  // A hook changes settings that reach every connection.
  double priority = 0;

  bool has_little_input() const { return size == Size::remote || size == Size::small; }
};

struct JobResult {
  NodeId id = 0;
  std::map<NodeId, Outcome> outcomes;
  Version version;
  bool blocks = false;  // What is downstream must be skipped.
};

// What all of a run's workers share.
struct RunContext {
  const Options& options;
  Store& store;
  Cache& cache;
  const Fingerprinter& fingerprinter;
  EventHandler emit;
  std::function<double()> clock_ms;
};

Outcome blank_outcome(const Node& node);

// Throws only if the whole run must end. A node's failure is in its outcome.
JobResult run_job(const Job& job, Session& session, const RunContext& run);

}  // namespace quern
