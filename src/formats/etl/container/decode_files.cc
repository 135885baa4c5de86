#include "formats/etl/container/decode_files.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <tuple>

#include "base/containers/fingerprint.h"
#include "base/containers/hash.h"
#include "base/containers/search.h"
#include "base/os/parallel.h"
#include "formats/etl/container/buffer_decoder.h"

namespace tracelode::etl {
namespace {

// Deals out the buffers of all files in file order, so that a disk is read from front to back.
class JobQueue {
 public:
  JobQueue(std::span<const EtlFile> files, Progress& progress)
      : files_(files), progress_(progress) {}

  // Empty when no buffers are left.
  std::vector<BufferJob> TakeBatch() {
    constexpr uint64_t kBatchBytes = 1 << 20;
    const std::lock_guard lock(mutex_);
    std::vector<BufferJob> batch;
    uint64_t bytes = 0;
    while (bytes < kBatchBytes && file_ < files_.size()) {
      if (!scanner_) scanner_.emplace(*files_[file_].source, files_[file_].header);
      if (const std::optional<BufferExtent> extent = scanner_->Next()) {
        batch.push_back({static_cast<uint16_t>(file_), number_++, *extent});
        bytes += extent->size;
      } else {
        scanner_.reset();
        ++file_;
      }
    }
    progress_.Advance(bytes);
    return batch;
  }

 private:
  std::span<const EtlFile> files_;
  Progress& progress_;
  std::mutex mutex_;
  size_t file_ = 0;
  uint32_t number_ = 0;
  std::optional<BufferScanner> scanner_;
};

void LinkCompactSwitches(std::span<const DecodedBuffer> buffers) {
  HashMap<std::pair<uint16_t, uint16_t>, CpuEvent*> latest_by_file_and_cpu;
  for (const DecodedBuffer& buffer : buffers) {
    if (!buffer.has_compact_switches) continue;
    CpuEvent*& latest = latest_by_file_and_cpu[{buffer.file, buffer.cpu}];
    for (CpuEvent& event : buffer.events) {
      if (event.kind != CpuEvent::Kind::kCompactSwitch) continue;
      if (latest != nullptr) latest->tid = static_cast<uint32_t>(event.subject);
      latest = &event;
    }
  }
}

// A merged file repeats the records of the files that it was made from.
uint64_t DropDuplicates(std::vector<KeptRecord>& records) {
  HashMap<Fingerprint, uint16_t> first_file;
  return std::erase_if(records, [&](const KeptRecord& record) {
    return first_file.insert({FingerprintOf(record.bytes), record.file}).first->second !=
           record.file;
  });
}

void OrderKeptRecords(DecodedFiles& decoded) {
  for (const DecodedBuffer& buffer : decoded.buffers) {
    for (const KeptRecord& record : buffer.kept) {
      decoded.kept[static_cast<size_t>(record.topic)].push_back(record);
    }
  }
  for (std::vector<KeptRecord>& records : decoded.kept) {
    SortBy(records, &KeptRecord::time);
    if (decoded.tallies.size() > 1) decoded.duplicate_records += DropDuplicates(records);
  }
}

}  // namespace

DecodedFiles DecodeFiles(std::span<const EtlFile> files, RawStackPool& raw_stacks,
                         Progress& progress) {
  uint64_t total_size = 0;
  for (const EtlFile& file : files) total_size += file.source->size();
  progress.BeginStage("Reading events", total_size);

  DecodedFiles decoded;
  decoded.storage.resize(WorkerCount());
  decoded.tallies.resize(files.size());
  JobQueue queue(files, progress);
  std::mutex result_mutex;
  RunWorkers(decoded.storage.size(), [&](size_t worker) {
    BufferDecoder decoder(files, raw_stacks, decoded.storage[worker]);
    std::vector<DecodedBuffer> buffers;
    for (auto batch = queue.TakeBatch(); !batch.empty(); batch = queue.TakeBatch()) {
      for (const BufferJob& job : batch) buffers.push_back(decoder.Decode(job));
    }

    const std::lock_guard lock(result_mutex);
    decoded.buffers.insert(decoded.buffers.end(), buffers.begin(), buffers.end());
    decoded.census.Add(decoder.census());
    for (size_t file = 0; file < files.size(); ++file) {
      decoded.tallies[file].Add(decoder.tallies()[file]);
    }
  });

  std::sort(decoded.buffers.begin(), decoded.buffers.end(),
            [](const DecodedBuffer& a, const DecodedBuffer& b) {
              return std::tie(a.first_time, a.number) < std::tie(b.first_time, b.number);
            });
  LinkCompactSwitches(decoded.buffers);
  OrderKeptRecords(decoded);
  return decoded;
}

}  // namespace tracelode::etl
