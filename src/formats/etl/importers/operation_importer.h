#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/etl/importers/disk_importer.h"
#include "formats/etl/importers/file_importer.h"

namespace tracelode::etl {

// Hands each operation to its family's importer. It takes those of the processor itself: page
// faults, interrupts and the samples of hardware counters.
class OperationImporter {
 public:
  OperationImporter(std::span<const EtlFile> files, const DecodedFiles& decoded,
                    SystemEvents& events);

  // In time order.
  void Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack);
  void Finish();

 private:
  struct CounterSource {
    std::string name;
    std::vector<std::pair<TimeNs, uint32_t>> intervals;
  };

  struct Cpu {
    ThreadIndex thread;
    std::vector<TimeRange> outermost_interrupts;
  };

  void ImportInterrupt(const ReplayedOperation& operation);
  void ImportCounterSample(const ReplayedOperation& operation);

  std::span<const EtlFile> files_;
  SystemEvents& events_;
  FileNames names_;
  DiskImporter disks_;
  FileImporter file_operations_;
  std::map<uint32_t, CounterSource> sources_;
  std::map<uint16_t, Cpu> cpus_;
};

}  // namespace tracelode::etl
