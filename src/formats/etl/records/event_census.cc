#include "formats/etl/records/event_census.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/text/utf8.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {
namespace {

constexpr auto kWellKnownProviders = std::to_array<std::pair<Guid, std::string_view>>({
    {kJScriptProvider, "Microsoft-JScript"},
    {kClrProvider, "Microsoft-Windows-DotNETRuntime"},
    {kClrRundownProvider, "Microsoft-Windows-DotNETRuntimeRundown"},
    {kFirefoxProvider, "Mozilla.FirefoxTraceLogger"},
    {kChromeProvider, "Google.Chrome"},
    {kImageIdentityProvider, "KernelTraceControl/ImageID"},
    {kSystemPathsProvider, "KernelTraceControl/SysConfig"},
    {kEventSchemaProvider, "KernelTraceControl/MetaData"},
});

constexpr auto kKernelGroups = std::to_array<std::pair<size_t, std::string_view>>({
    {0x00, "EventTrace"},
    {0x01, "DiskIO"},
    {0x02, "Memory"},
    {0x03, "Process"},
    {0x04, "FileIO"},
    {0x05, "Thread"},
    {0x06, "TcpIp"},
    {0x08, "UdpIp"},
    {0x0B, "SystemConfig"},
    {0x0F, "PerfInfo"},
    {0x10, "Heap"},
    {0x14, "Image"},
    {0x18, "StackWalk"},
});

std::string KernelGroupName(size_t group) {
  for (const auto& [known_group, name] : kKernelGroups) {
    if (known_group == group) return fmt::format("Windows Kernel/{}", name);
  }
  return "Windows Kernel";
}

// A .NET EventSource sends its manifest, which starts with the provider's name.
std::string NameInManifest(Bytes payload) {
  constexpr std::string_view kBeforeName = "<provider name=\"";
  const size_t found = AsText(payload).find(kBeforeName);
  if (found == std::string_view::npos) return "";
  const std::string_view rest = AsText(payload).substr(found + kBeforeName.size());
  return NarrowToUtf8(AsBytes(rest.substr(0, rest.find('"'))));
}

// The payload is a TRACE_EVENT_INFO.
std::string NameInSchema(Bytes payload) {
  constexpr size_t kNameOffsetField = 52;
  const auto name_offset = LoadOrZero<uint32_t>(payload, kNameOffsetField);
  ByteReader reader(payload);
  reader.Skip(name_offset);
  return name_offset == 0 ? "" : ReadWideText(reader);
}

}  // namespace

void EventCensus::CountProviderEvent(const Record& record) {
  const int32_t id = record.source == RecordSource::kClassic ? kNoEventId : record.id;
  ++provider_counts_[{record.provider, id, record.opcode}];
  LearnName(record);
}

void EventCensus::LearnName(const Record& record) {
  constexpr uint16_t kManifestEventId = 65534;
  const bool is_schema =
      record.provider == kEventSchemaProvider && record.opcode == kEventSchemaOpcode;
  if (!is_schema && record.id != kManifestEventId && record.items.empty()) return;

  const Guid provider = is_schema ? LoadOrZero<Guid>(record.payload, 0) : record.provider;
  std::string& name = names_[provider];
  if (!name.empty()) return;
  if (is_schema) {
    name = NameInSchema(record.payload);
  } else if (record.id == kManifestEventId) {
    name = NameInManifest(record.payload);
  } else {
    name = NarrowToUtf8(ParseExtendedItems(record).provider_name);
  }
}

void EventCensus::Add(const EventCensus& other) {
  for (size_t event = 0; event < kernel_counts_.size(); ++event) {
    kernel_counts_[event] += other.kernel_counts_[event];
  }
  for (const auto& [type, count] : other.provider_counts_) provider_counts_[type] += count;
  for (const auto& [provider, name] : other.names_) {
    if (names_[provider].empty()) names_[provider] = name;
  }
}

std::string EventCensus::NameOf(const Guid& provider) const {
  for (const auto& [known_provider, name] : kWellKnownProviders) {
    if (known_provider == provider) return std::string(name);
  }
  const auto learnt = names_.find(provider);
  return learnt == names_.end() ? "" : learnt->second;
}

std::vector<EventProvider> EventCensus::Providers() const {
  std::map<std::string, EventProvider> by_id;
  for (size_t event = 0; event < kernel_counts_.size(); ++event) {
    if (kernel_counts_[event] == 0) continue;
    EventProvider& provider = by_id[fmt::format("kernel-{:02x}", event >> 8)];
    provider.name = KernelGroupName(event >> 8);
    provider.events.push_back({std::nullopt, static_cast<uint8_t>(event), kernel_counts_[event]});
  }
  for (const auto& [type, count] : provider_counts_) {
    const auto& [guid, id, opcode] = type;
    EventProvider& provider = by_id[guid.ToString()];
    provider.name = NameOf(guid);
    provider.events.push_back({std::nullopt, opcode, count});
    if (id != kNoEventId) provider.events.back().id = static_cast<uint16_t>(id);
  }

  std::vector<EventProvider> providers;
  for (auto& [id, provider] : by_id) {
    provider.id = id;
    std::sort(provider.events.begin(), provider.events.end(),
              [](const EventCount& a, const EventCount& b) {
                return std::tie(a.id, a.opcode) < std::tie(b.id, b.opcode);
              });
    providers.push_back(std::move(provider));
  }
  std::stable_sort(providers.begin(), providers.end(),
                   [](const EventProvider& a, const EventProvider& b) {
                     return a.RecordCount() > b.RecordCount();
                   });
  return providers;
}

}  // namespace tracelode::etl
