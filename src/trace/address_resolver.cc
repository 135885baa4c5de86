#include "trace/address_resolver.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/prefetch.h"

namespace tracelode {
namespace {

Frame FrameOutsideJit(const CodeLocation& location, uint64_t address) {
  if (!location.module.valid()) return Frame::Address(address);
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
  constexpr size_t kAddressesWorthAThread = 8192;
  const size_t worker_count = WorkersFor(address_count, kAddressesWorthAThread);
  if (workers_.size() < worker_count) workers_.resize(worker_count);
  RunWorkers(worker_count, [&](size_t worker) {
    const std::span<AddressJob*> share = ShareOf(std::span(order_), worker, worker_count);
    for (size_t i = 0; i < share.size(); ++i) {
      if (i + 1 < share.size()) PrefetchAll(share[i + 1]->addresses);
      LookUp(*share[i], workers_[worker]);
    }
  });
  for (Worker& worker : workers_) {
    for (const auto& [frame, key, destination] : worker.new_frames) {
      *destination = trace_.frames.Intern(frame);
      if (key.bits != 0) native_frames_[key] = *destination;
    }
    worker.new_frames.clear();
  }
}

void AddressResolver::LookUp(AddressJob& job, Worker& worker) const {
  const size_t depth = job.addresses.size();
  if (worker.locations.size() < depth) {
    worker.locations.resize(depth);
    worker.outside_jit.resize(depth);
  }
  job.valid = code_.Locate(job.process, job.time, job.addresses, worker.locations);

  // Without a branch, since JIT and native frames alternate unpredictably.
  size_t outside_count = 0;
  for (uint32_t i = 0; i < depth; ++i) {
    job.frames[depth - 1 - i] = worker.locations[i].jit_frame;
    worker.outside_jit[outside_count] = i;
    outside_count += worker.locations[i].jit_frame.valid() ? 0 : 1;
  }
  const std::span<const uint32_t> outside_jit = std::span(worker.outside_jit).first(outside_count);
  for (const uint32_t i : outside_jit) native_frames_.Prefetch(NativeKey::Of(worker.locations[i]));

  for (const uint32_t i : outside_jit) {
    const CodeLocation& location = worker.locations[i];
    FrameIndex& frame = job.frames[depth - 1 - i];
    const NativeKey key = NativeKey::Of(location);
    if (const FrameIndex* known = key.bits == 0 ? nullptr : native_frames_.Find(key)) {
      frame = *known;
      continue;
    }
    worker.new_frames.push_back({FrameOutsideJit(location, job.addresses[i]), key, &frame});
    if (!location.module.valid()) {
      (job.addresses[i] < kernel_start_ ? job.unnamed.in_user_space : job.unnamed.in_kernel) = true;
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
