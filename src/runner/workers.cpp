#include "runner/workers.hpp"

#include <algorithm>
#include <ranges>

#include "base/system.hpp"

namespace quern {
namespace {

constexpr std::chrono::milliseconds tick(25);

using Size = Job::Size;

}  // namespace

Workers::~Workers() { abandon(); }

void Workers::set_limits() {
  const Config& config = run_.store.graph().project.config;
  const int useful = run_.store.engine().parallelism();
  const bool chosen = config.jobs > 0 && useful > 1;
  lane(Size::small).limit = lane(Size::medium).limit = chosen ? config.jobs : useful;
  lane(Size::remote).limit = lane(Size::small).limit;
  if (!chosen && run_.store.graph().reads_urls())
    lane(Size::remote).limit = std::max(useful, std::min(run_.store.engine().room_for_readers(), requests_at_once));
  lane(Size::heavy).limit = std::max(1, system::cores() / 4);
}

void Workers::submit(Job job) {
  std::unique_lock lock(mutex_);
  if (workers_.empty()) set_limits();
  auto& queue = lane(job.size).waiting;
  queue.push_back(std::move(job));
  std::ranges::push_heap(queue, {}, &Job::priority);
  std::size_t wanted = 0;
  for (const Lane& next : std::views::reverse(lanes_))
    wanted = std::min(wanted + next.running + next.waiting.size(), next.limit);
  share_cores();
  lock.unlock();
  job_ready_.notify_one();
  if (wanted <= workers_.size()) return;
  Worker& worker = workers_.emplace_back(run_.store, macros_);
  worker.thread =
      std::jthread([this, &worker, number = static_cast<int>(workers_.size())] { work(worker.session, number); });
}

// With enough small jobs to fill the cores, handing a statement's tasks to other threads only costs time. Taking the
// threads away waits for their tasks, so that is done only while nothing runs.
void Workers::share_cores() {
  const auto has_work = [&](Size size) { return lane(size).running + lane(size).waiting.size() > 0; };
  const Graph& graph = run_.store.graph();
  const bool crowded =
      std::cmp_greater_equal(lane(Size::small).limit, system::cores()) && graph.size() > 4 * lane(Size::small).limit;
  const bool wanted = (single_threaded_ || (crowded && running_ == 0)) && !has_work(Size::medium) &&
                      !has_work(Size::heavy) && !graph.sets_threads;
  if (std::exchange(single_threaded_, wanted) != wanted) run_.store.engine().set_threads(wanted ? 1 : 0);
}

void Workers::post(const Event& event) {
  const std::scoped_lock lock(mutex_);
  mail_.events.push_back(event);
}

Workers::Mail Workers::collect(bool wait) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return !mail_.results.empty() || failure_; };
  // A job that was taken for small and is still running gets the cores back.
  if (wait && !mail_ready_.wait_for(lock, tick, has_news) && !exclusive_ && std::exchange(single_threaded_, false)) {
    run_.store.engine().set_threads(0);
  }
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(mail_, {});
}

Workers::Lane* Workers::startable() {
  Lane* best = nullptr;
  std::size_t as_large = running_;
  for (Lane& next : lanes_) {
    if (as_large >= next.limit) break;
    if (!next.waiting.empty() && (best == nullptr || next.waiting[0].priority >= best->waiting[0].priority))
      best = &next;
    as_large -= next.running;
  }
  return exclusive_ || (best != nullptr && best->waiting[0].is_exclusive && running_ > 0) ? nullptr : best;
}

std::optional<Job> Workers::take(std::unique_lock<std::mutex>& lock) {
  job_ready_.wait(lock, [&] { return closing_ || startable() != nullptr; });
  if (closing_) return std::nullopt;
  auto& queue = startable()->waiting;
  std::ranges::pop_heap(queue, {}, &Job::priority);
  Job job = std::move(queue.back());
  queue.pop_back();
  ++running_;
  ++lane(job.size).running;
  exclusive_ = job.is_exclusive;
  mail_.events.emplace_back(Started{run_.store.graph().node(job.id).name});
  if (startable() != nullptr) job_ready_.notify_one();
  return job;
}

void Workers::work(Session& session, int number) {
  std::unique_lock lock(mutex_);
  while (const auto job = take(lock)) {
    lock.unlock();
    JobResult result;
    std::exception_ptr failure;
    try {
      result = run_job(*job, session, run_);
    } catch (...) {
      failure = std::current_exception();
    }
    for (auto& [id, outcome] : result.outcomes) outcome.worker = number;
    lock.lock();
    --running_;
    --lane(job->size).running;
    exclusive_ = false;
    if (failure) {
      failure_ = failure;
      closing_ = true;
    } else {
      mail_.results.push_back(std::move(result));
    }
    mail_ready_.notify_one();
  }
}

void Workers::abandon() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  job_ready_.notify_all();
  // An interrupt that lands between two statements is lost, so it is repeated.
  while (running_ > 0) {
    lock.unlock();
    for (Worker& worker : workers_) worker.session.interrupt();
    lock.lock();
    mail_ready_.wait_for(lock, tick);
  }
  lock.unlock();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
    attempt([&] { worker.session.flush(); });
  }
}

void Workers::finish() {
  for (Worker& worker : workers_) worker.session.close();
}

}  // namespace quern
