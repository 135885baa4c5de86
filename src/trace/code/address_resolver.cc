#include "trace/code/address_resolver.h"

#include <algorithm>
#include <utility>

#include "base/containers/prefetch.h"
#include "base/os/parallel.h"

namespace tracelode {
namespace {

Frame FrameOutsideJit(const CodeLocation& location) {
  if (!location.module.valid()) return Frame::Address(location.address);
  return Frame::Native(location.module, location.offset, location.is_return_address);
}

}  // namespace

void AddressResolver::Resolve(std::span<AddressJob> jobs) {
  size_t address_count = 0;
  for (const AddressJob& job : jobs) address_count += job.addresses.size();
  if (frames_.size() < address_count) frames_.resize(address_count);
  std::span<FrameIndex> unused = frames_;
  order_.clear();
  for (AddressJob& job : jobs) {
    order_.push_back(&job);
    job.frames = unused.first(job.addresses.size());
    unused = unused.subspan(job.addresses.size());
  }

  // One process at a time keeps its code index in the CPU's cache.
  std::sort(order_.begin(), order_.end(), [](const AddressJob* a, const AddressJob* b) {
    return a->process != b->process ? a->process < b->process : a < b;
  });

  // The workers only read the trace. The frames that they find new are added afterwards, in order.
  constexpr size_t kAddressesWorthAThread = 2048;
  const size_t worker_count = WorkersFor(address_count, kAddressesWorthAThread);
  if (workers_.size() < worker_count) workers_.resize(worker_count);
  RunWorkers(worker_count, [&](size_t worker) {
    LookUp(ShareOf(std::span(order_), worker, worker_count), workers_[worker]);
  });
  for (Worker& worker : workers_) {
    for (const auto& [frame, key, destination] : worker.new_frames) {
      *destination = trace_.frames.Intern(frame);
      if (key.bits != 0) native_frames_[key] = *destination;
    }
    worker.new_frames.clear();
  }
}

void AddressResolver::LookUp(std::span<AddressJob* const> jobs, Worker& worker) const {
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i + 4 < jobs.size()) PrefetchAll(jobs[i + 4]->addresses);
    AddressJob& job = *jobs[i];
    if (i > 0 && jobs[i - 1]->process != job.process) LookUpGathered(worker);
    for (size_t depth = 0; depth < job.addresses.size(); ++depth) {
      CodeLocation& location = worker.locations[worker.count];
      location.address = job.addresses[depth];
      location.time = job.time;
      location.is_return_address = depth > 0;
      worker.origins[worker.count] = {&job, &job.frames[job.frames.size() - 1 - depth]};
      if (++worker.count == worker.locations.size()) LookUpGathered(worker);
    }
  }
  LookUpGathered(worker);
}

void AddressResolver::LookUpGathered(Worker& worker) const {
  const std::span<CodeLocation> locations =
      std::span(worker.locations).first(std::exchange(worker.count, 0));
  if (locations.empty()) return;
  code_.Locate(worker.origins.front().job->process, locations);

  // Without a branch, since JIT and native frames alternate unpredictably.
  std::array<uint32_t, CodeIndex::kMostAtOnce> positions;
  size_t outside_count = 0;
  for (uint32_t i = 0; i < locations.size(); ++i) {
    const auto [job, frame] = worker.origins[i];
    job->valid = job->valid.Intersect(locations[i].valid);
    *frame = locations[i].jit_frame;
    positions[outside_count] = i;
    outside_count += frame->valid() ? 0 : 1;
  }
  const std::span<const uint32_t> outside_jit = std::span(positions).first(outside_count);
  for (const uint32_t i : outside_jit) native_frames_.Prefetch(NativeKey::Of(locations[i]));

  for (const uint32_t i : outside_jit) {
    const CodeLocation& location = locations[i];
    const auto [job, frame] = worker.origins[i];
    const NativeKey key = NativeKey::Of(location);
    if (const FrameIndex* known = key.bits == 0 ? nullptr : native_frames_.Find(key)) {
      *frame = *known;
      continue;
    }
    worker.new_frames.push_back({FrameOutsideJit(location), key, frame});
    if (!location.module.valid()) {
      (location.address < kernel_start_ ? job->unnamed.in_user_space : job->unnamed.in_kernel) =
          true;
    }
  }
}

AddressResolver::NativeKey AddressResolver::NativeKey::Of(const CodeLocation& location) {
  const uint64_t module = location.module.value();
  if (module >> 30 != 0 || location.offset >> 32 != 0) return {};
  return {uint64_t{1} << 63 | uint64_t{location.is_return_address} << 62 | module << 32 |
          location.offset};
}

}  // namespace tracelode
