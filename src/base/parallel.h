#pragma once

#include <cstddef>
#include <functional>

namespace tracelode {

// How many threads parallel work uses.
size_t WorkerCount();

// Calls `work(worker)` for each worker below `workers`, each on its own thread, and waits for all.
// If any throws, one of the exceptions is rethrown.
void RunWorkers(size_t workers, const std::function<void(size_t worker)>& work);

// Calls `work(item)` for each item below `count`, spread over the workers.
void ParallelFor(size_t count, const std::function<void(size_t item)>& work);

}  // namespace tracelode
