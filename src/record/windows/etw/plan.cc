#include "record/windows/etw/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/etl/records/event_types.h"
#include "record/runtimes/node/node_etw.h"
#include "record/url_filters.h"

namespace tracelode::record {
namespace {

std::optional<uint64_t> ParseDecimalOrHex(std::string_view text) {
  return TakePrefix(text, "0x") || TakePrefix(text, "0X") ? ParseHex(text) : ParseDecimal(text);
}

// No process has the name of a batch file. Those of npm and its like start Node.
std::string HeapProgramOf(std::string_view program) {
  return std::string(IsBatchFile(program) ? "node.exe" : BaseName(program));
}

}  // namespace

EtwOptions EtwOptions::Of(const RecordRequest& request, std::string_view program) {
  if (request.rate > kHighestEtwRate) {
    throw UsageError(fmt::format("Windows takes at most {} samples a second", kHighestEtwRate));
  }
  if (request.runs_gecko_profiler) {
    throw UsageError("--gecko is not for Windows, where Firefox names its JavaScript through ETW");
  }
  if (request.user) {
    throw UsageError(
        "--user is not for Windows; 'tracelode task install' lets another account record");
  }
  for (const std::string& provider : request.providers) EtwProvider::Parse(provider);
  const bool records_heap = request.heap_interval.has_value();
  constexpr uint64_t kMostMegabytes = uint64_t{1} << 20;
  return {.rate = request.rate,
          .has_waits = request.has_waits,
          .records_vm = request.records_vm,
          .records_io = request.records_io,
          .records_faults = request.fault_period != 0,
          .records_heap = records_heap,
          .heap_program = records_heap ? HeapProgramOf(program) : "",
          .heap_pid = records_heap ? static_cast<uint32_t>(request.pid.value_or(0)) : 0,
          .max_megabytes =
              static_cast<uint32_t>(std::min(request.max_bytes.value_or(0) >> 20, kMostMegabytes)),
          .is_ring = request.kept_time.has_value(),
          .url_filters = request.url_filters,
          .providers = request.providers};
}

EtwProvider EtwProvider::Parse(std::string_view text) {
  std::string_view rest = text;
  EtwProvider provider = {std::string(TakeUntil(rest, ':'))};
  const std::string_view keywords = TakeUntil(rest, ':');
  const std::string_view level = TakeUntil(rest, ':');
  const std::optional<uint64_t> keyword_bits =
      keywords.empty() ? UINT64_MAX : ParseDecimalOrHex(keywords);
  const std::optional<uint64_t> level_number =
      level.empty() ? provider.level : ParseDecimalOrHex(level);
  const auto is_plain = [](char character) {
    return IsAsciiAlphanumeric(character) || std::strchr("*{}-_. ", character) != nullptr;
  };
  if (provider.name.empty() || provider.name == "*" ||
      !std::all_of(provider.name.begin(), provider.name.end(), is_plain) || !keyword_bits ||
      level_number.value_or(UINT64_MAX) > UINT8_MAX ||
      (!rest.empty() && rest != "stack" && rest != "'stack'")) {
    throw UsageError(
        fmt::format("--provider takes NAME[:KEYWORDS[:LEVEL[:stack]]], as in "
                    "Microsoft-Windows-Win32k:0x400000, not '{}'",
                    text));
  }
  provider.keywords = *keyword_bits;
  provider.level = static_cast<uint8_t>(*level_number);
  provider.has_stacks = !rest.empty();
  provider.may_be_in_kernel = true;
  if (const std::optional<etl::Guid> guid = provider.AsGuid()) provider.name = guid->ToString();
  return provider;
}

std::optional<etl::Guid> EtwProvider::AsGuid() const {
  constexpr size_t kLength = 36;
  const bool has_braces = name.starts_with('{') && name.ends_with('}');
  const std::string text = AsciiLower(has_braces ? name.substr(1, name.size() - 2) : name);
  if (text.size() != kLength) return std::nullopt;
  const etl::Guid guid = etl::Guid::Parse(text);
  return guid.ToString() == text ? std::optional(guid) : std::nullopt;
}

std::vector<KernelFlag> KernelFlagsFor(const EtwOptions& options) {
  std::vector<KernelFlag> flags = {{0x3, "PROC_THREAD", "ProcessThread"},
                                   {0x4, "LOADER", "Loader"},
                                   {0x8, "PERF_COUNTER", "ProcessCounter"}};
  if (options.rate > 0) flags.push_back({0x01000000, "PROFILE", "SampledProfile", true});
  if (options.has_waits) {
    flags.push_back({0x10, "CSWITCH", "CSwitch", true});
    flags.push_back({0x800, "DISPATCHER", "ReadyThread", true});
  }
  if (options.records_vm) {
    flags.push_back({0x4000, "VIRT_ALLOC", "VirtualAllocation", true});
    flags.push_back({0x8000, "VAMAP", "VAMap"});
  }
  if (options.records_io) {
    flags.insert(flags.end(), {{0x100, "DISK_IO", "DiskIO"},
                               {0x200, "FILENAME", "Filename"},
                               {0x400, "DISK_IO_INIT", "DiskIOInit", true},
                               {0x02000000, "FILE_IO", "FileIO"},
                               {0x04000000, "FILE_IO_INIT", "FileIOInit", true},
                               {0x2000, "HARD_FAULTS", "HardFaults", true},
                               {0x10000, "NETWORKTRACE", "NetworkTrace"},
                               {0x20, "DPC", "DPC"},
                               {0x40, "INTERRUPT", "Interrupt"}});
  }
  if (options.records_faults) flags.push_back({0x1000, "ALL_FAULTS", "AllFaults", true});
  return flags;
}

std::vector<WalkedEvent> WalkedEventsFor(const EtwOptions& options) {
  constexpr etl::Guid kPerfInfo = etl::Guid::Parse("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc");
  constexpr etl::Guid kThread = etl::Guid::Parse("3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c");
  constexpr etl::Guid kMemory = etl::Guid::Parse("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c");
  std::vector<WalkedEvent> events;
  if (options.rate > 0) events.push_back({kPerfInfo, 46, "Profile", "SampledProfile"});
  if (options.has_waits) {
    events.push_back({kThread, 36, "CSwitch", "CSwitch"});
    events.push_back({kThread, 50, "ReadyThread", "ReadyThread"});
  }
  if (options.records_vm) {
    events.push_back({kMemory, 98, "VirtualAlloc", "VirtualAllocation"});
    events.push_back({kMemory, 99, "VirtualFree", "VirtualFree"});
  }
  if (options.records_io) {
    constexpr etl::Guid kDisk = etl::Guid::Parse("3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c");
    constexpr etl::Guid kFile = etl::Guid::Parse("90cbdc39-4a3e-11d1-84f4-0000f80464e3");
    events.insert(events.end(), {{kDisk, 12, "DiskReadInit", "DiskReadInit"},
                                 {kDisk, 13, "DiskWriteInit", "DiskWriteInit"},
                                 {kDisk, 15, "DiskFlushInit", "DiskFlushInit"},
                                 {kFile, 64, "FileCreate", "FileCreate"},
                                 {kFile, 67, "FileRead", "FileRead"},
                                 {kFile, 68, "FileWrite", "FileWrite"},
                                 {kMemory, 32, "HardFault", "HardFault"}});
  }
  if (options.records_faults) {
    events.insert(events.end(), {{kMemory, 10, "PagefaultTransition", "PagefaultTransition"},
                                 {kMemory, 11, "PagefaultDemandZero", "PagefaultDemandZero"},
                                 {kMemory, 12, "PagefaultCopyOnWrite", "PagefaultCopyOnWrite"},
                                 {kMemory, 14, "PagefaultHard", "PagefaultHard"}});
  }
  return events;
}

std::vector<EtwProvider> ProvidersFor(const EtwOptions& options) {
  constexpr uint64_t kCodeAndRundown = 0x3;  // The higher bits report every object.
  constexpr uint64_t kFirefoxUserMarkers = 0x2;
  constexpr uint64_t kWorkingSets = 0x40;
  std::vector<EtwProvider> providers = {
      {.name = etl::kJScriptProvider.ToString(),
       .keywords = kCodeAndRundown,
       .has_rundown = true,
       .filter = options.url_filters.empty() ? "" : UrlFilterPayload(options.url_filters)},
      {etl::kFirefoxProvider.ToString(), kFirefoxUserMarkers},
      {etl::kChromeProvider.ToString(), etl::kChromeUserTiming},
      {.name = etl::kTracelodeProvider.ToString(),
       .keywords = options.records_heap ? 0x7U : 0x3U,
       .has_stacks = options.records_heap},
      {.name = etl::kKernelMemoryProvider.ToString(),
       .keywords = kWorkingSets,
       .level = 4,
       .may_be_in_kernel = true}};
  for (const etl::Guid& edge : etl::kEdgeProviders)
    providers.push_back({edge.ToString(), etl::kChromeUserTiming});
  // Win32k's events of input delays would hold typed keys.
  constexpr uint64_t kFocusChanges = 0x22000;
  if (options.records_io)
    providers.push_back({.name = etl::kWin32kProvider.ToString(),
                         .keywords = kFocusChanges,
                         .may_be_in_kernel = true});

  // To enable a provider again would replace what it was asked for.
  for (const std::string& text : options.providers) {
    const EtwProvider added = EtwProvider::Parse(text);
    const auto same =
        std::find_if(providers.begin(), providers.end(),
                     [&](const EtwProvider& other) { return other.name == added.name; });
    if (same == providers.end()) {
      providers.push_back(added);
    } else {
      same->keywords |= added.keywords;
      same->level = std::max(same->level, added.level);
      same->has_stacks |= added.has_stacks;
    }
  }
  return providers;
}

}  // namespace tracelode::record
