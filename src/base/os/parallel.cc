#include "base/os/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/os/system.h"

namespace tracelode {
namespace {

// Threads that outlive each piece of work. A thread started for a millisecond's work would spend
// it queued behind its creator, on the same CPU.
class ThreadPool {
 public:
  explicit ThreadPool(size_t thread_count) {
    for (size_t i = 0; i < thread_count; ++i) {
      threads_.emplace_back([this] { HelpUntil([this] { return stopping_; }); });
    }
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    Change([&] { stopping_ = true; });
    for (std::thread& thread : threads_) thread.join();
  }

  void Run(size_t workers, const std::function<void(size_t)>& work) {
    Group group = {work, workers};
    Change([&] {
      for (size_t worker = 1; worker < workers; ++worker) tasks_.push_back({&group, worker});
    });
    Execute({&group, 0});
    HelpUntil([&] { return group.unfinished == 0; });
    if (group.failure) std::rethrow_exception(group.failure);
  }

 private:
  struct Group {
    const std::function<void(size_t)>& work;
    size_t unfinished;
    std::exception_ptr failure;
  };

  struct Task {
    Group* group;
    size_t worker;
  };

  void Change(const std::function<void()>& change) {
    {
      const std::lock_guard lock(mutex_);
      change();
      ++changes_;
    }
    changed_.notify_all();
  }

  void Execute(const Task& task) {
    std::exception_ptr failure;
    try {
      task.group->work(task.worker);
    } catch (...) {
      failure = std::current_exception();
    }
    Change([&] {
      if (failure) task.group->failure = std::move(failure);
      --task.group->unfinished;
    });
  }

  // A thread that waits runs queued tasks meanwhile, so tasks can start and await tasks.
  void HelpUntil(const std::function<bool()>& is_done) {
    std::unique_lock lock(mutex_);
    while (!is_done()) {
      if (tasks_.empty()) {
        AwaitChange(lock);
        continue;
      }
      const Task task = tasks_.front();
      tasks_.pop_front();
      lock.unlock();
      Execute(task);
      lock.lock();
    }
  }

  // The next task usually comes sooner than a sleeping thread could be woken.
  void AwaitChange(std::unique_lock<std::mutex>& lock) {
    using Clock = std::chrono::steady_clock;
    const uint64_t seen = changes_;
    const Clock::time_point give_up = Clock::now() + std::chrono::microseconds(500);
    lock.unlock();
    while (changes_ == seen && Clock::now() < give_up) std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> changes_ = 0;
  std::deque<Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

// A worker's task: take the next item until none is left.
auto TakingItems(std::atomic<size_t>& next, size_t count, const std::function<void(size_t)>& work) {
  return [&next, count, &work](size_t /*worker*/) {
    for (size_t item = next++; item < count; item = next++) work(item);
  };
}

}  // namespace

size_t WorkerCount() {
  // More threads than this only queue for memory and for the shared tables.
  constexpr size_t kMostWorkers = 8;
  static const size_t kCount = std::min(UsableCpuCount(), kMostWorkers);
  return kCount;
}

void RunWorkers(size_t workers, const std::function<void(size_t)>& work) {
  if (workers == 1) work(0);
  if (workers <= 1) return;
  static ThreadPool pool(WorkerCount() - 1);
  pool.Run(workers, work);
}

void ParallelFor(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  RunWorkers(std::min(count, WorkerCount()), TakingItems(next, count, work));
}

void ConcurrentFor(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  if (count == 0) return;
  threads = std::min(count, threads);
  std::atomic<size_t> next = 0;
  ThreadPool(threads - 1).Run(threads, TakingItems(next, count, work));
}

}  // namespace tracelode
