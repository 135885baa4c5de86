#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "base/system.h"

namespace tracelode {

size_t WorkerCount() {
  // More threads than this only queue for memory and for the shared tables.
  constexpr size_t kMostWorkers = 8;
  return std::min(UsableCpuCount(), kMostWorkers);
}

void RunWorkers(size_t workers, const std::function<void(size_t)>& work) {
  if (workers == 0) return;
  std::vector<std::future<void>> others;
  for (size_t worker = 1; worker < workers; ++worker) {
    others.push_back(std::async(std::launch::async, std::cref(work), worker));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

void ParallelFor(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  RunWorkers(std::min(count, WorkerCount()), [&](size_t /*worker*/) {
    for (size_t item = next++; item < count; item = next++) work(item);
  });
}

}  // namespace tracelode
