#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

namespace tracelode {

// How many threads parallel work uses.
size_t WorkerCount();

// How many threads `amount` of work can keep busy: at least one.
inline size_t WorkersFor(size_t amount, size_t amount_worth_a_thread) {
  return amount < amount_worth_a_thread ? 1
                                        : std::min(WorkerCount(), amount / amount_worth_a_thread);
}

// One worker's even part of `items`.
template <typename Item>
std::span<Item> ShareOf(std::span<Item> items, size_t worker, size_t workers) {
  const size_t first = items.size() * worker / workers;
  return items.subspan(first, items.size() * (worker + 1) / workers - first);
}

// Calls `work(worker)` for each worker below `workers`, in parallel as far as there are CPUs, and
// waits for all. If any throws, one of the exceptions is rethrown. Calls may nest.
void RunWorkers(size_t workers, const std::function<void(size_t worker)>& work);

// Calls `work(item)` for each item below `count`, spread over the workers.
void ParallelFor(size_t count, const std::function<void(size_t item)>& work);

// The same on up to `threads` threads of its own, for work that waits more than it computes.
void ConcurrentFor(size_t count, size_t threads, const std::function<void(size_t item)>& work);

}  // namespace tracelode
