#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/etl/records/guid.h"
#include "record/request.h"

// What to ask of ETW. The recorder and the printed commands for Microsoft's tools both follow it.
namespace tracelode::record {

constexpr uint32_t kHighestEtwRate = 8190;

// The part of a request that the sessions need.
struct EtwOptions {
  uint32_t rate = kUsualRate;
  bool has_waits = true;
  bool records_vm = false;
  bool records_io = false;
  bool records_faults = false;
  bool records_heap = false;
  // Whose Windows heaps to record: all new processes of a program, or one that runs.
  std::string heap_program;
  uint32_t heap_pid = 0;
  uint32_t max_megabytes = 0;            // For each file. 0 leaves it to the free space.
  uint32_t most_megabytes = UINT32_MAX;  // Even then.
  bool is_ring = false;
  std::vector<std::string> url_filters;
  std::vector<std::string> providers;

  // `program` is the command's. Throws a UsageError for what ETW cannot do.
  static EtwOptions Of(const RecordRequest& request, std::string_view program);

  // In units of 100 ns.
  uint32_t SampleInterval() const { return 10'000'000 / rate; }
  bool HasHeapSession() const { return !heap_program.empty() || heap_pid != 0; }
};

struct KernelFlag {
  uint32_t bits = 0;
  std::string_view xperf_name;
  std::string_view wpr_name;
  bool has_stacks = false;
};

struct WalkedEvent {
  etl::Guid group;
  uint8_t type = 0;
  std::string_view xperf_name;
  std::string_view wpr_name;
};

struct EtwProvider {
  std::string name;  // A GUID, a registered name, or * and a name to hash.
  uint64_t keywords = 0;
  uint8_t level = 5;
  bool has_stacks = false;
  bool has_rundown = false;
  bool may_be_in_kernel = false;  // Then it cannot write to a session in paged memory.
  std::string filter;

  // From NAME[:KEYWORDS[:LEVEL[:stack]]]. Throws a UsageError.
  static EtwProvider Parse(std::string_view text);
  std::optional<etl::Guid> AsGuid() const;
};

std::vector<KernelFlag> KernelFlagsFor(const EtwOptions& options);
std::vector<WalkedEvent> WalkedEventsFor(const EtwOptions& options);
std::vector<EtwProvider> ProvidersFor(const EtwOptions& options);

}  // namespace tracelode::record
