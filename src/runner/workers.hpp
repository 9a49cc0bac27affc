// The threads that run jobs. Each owns a session. They report to one mailbox, which the scheduler's thread reads.
#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <thread>

#include "runner/job.hpp"

namespace quern {

class Workers {
 public:
  struct Mail {
    std::vector<Event> events;
    std::vector<JobResult> results;
  };

  // Threads start when there is a job for them.
  Workers(const RunContext& run, MacroRunner& macros) : run_(run), macros_(macros) {}
  ~Workers();

  void submit(Job job);
  void post(const Event& event);

  // What has come since the last call. With `wait`, it waits a little for a result. Throws what ended a worker.
  Mail collect(bool wait);

  // Drops the jobs that have not started, interrupts the rest, and waits for them.
  void abandon();

  // Once every result is in. Closes the sessions, so that all that they published is durable.
  void finish();

 private:
  struct Worker {
    Worker(Store& store, MacroRunner& macros) : session(store, macros) {}

    Session session;
    std::jthread thread;
  };

  // The jobs of one size.
  struct Lane {
    std::vector<Job> waiting;  // A heap, by priority.
    std::size_t running = 0;
    std::size_t limit = 0;  // For this lane and the larger ones together.
  };

  Lane& lane(Job::Size size) { return lanes_[static_cast<int>(size)]; }
  void set_limits();
  void work(Session& session, int number);
  std::optional<Job> take(std::unique_lock<std::mutex>& lock);
  Lane* startable();
  void share_cores();

  const RunContext& run_;
  MacroRunner& macros_;
  std::deque<Worker> workers_;

  std::mutex mutex_;
  std::condition_variable job_ready_;
  std::condition_variable mail_ready_;
  std::array<Lane, 4> lanes_;
  std::size_t running_ = 0;
  bool exclusive_ = false;
  bool closing_ = false;
  bool single_threaded_ = false;
  Mail mail_;
  std::exception_ptr failure_;
};

}  // namespace quern
