#include "formats/common/named_threads.h"

#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

std::optional<OsId> ParseOsId(std::string_view text) {
  if (text == "-1") return kUnknownOsId;
  const std::optional<uint64_t> id = ParseDecimal(text);
  return id && *id <= UINT32_MAX ? std::optional(static_cast<OsId>(*id)) : std::nullopt;
}

NameAndId ParseThreadLabel(std::string_view label) {
  if (std::string_view rest = label; TakePrefix(rest, "thread ")) {
    if (const std::optional<OsId> tid = ParseOsId(rest)) return {.id = *tid};
  }
  return ParseNameAndId(label).value_or(NameAndId{label});
}

}  // namespace

std::optional<NameAndId> ParseNameAndId(std::string_view label) {
  const size_t open = label.rfind(" (");
  if (open == label.npos || !label.ends_with(')')) return std::nullopt;
  const std::optional<OsId> id = ParseOsId(label.substr(open + 2, label.size() - open - 3));
  return id ? std::optional(NameAndId{label.substr(0, open), *id}) : std::nullopt;
}

ThreadIndex NamedThreads::Of(std::string_view process_label, std::string_view thread_label) {
  auto process = processes_.find(process_label);
  if (process == processes_.end()) {
    const auto [name, pid] = ParseNameAndId(process_label).value_or(NameAndId{process_label});
    const ProcessIndex index =
        trace_.processes.Add({.pid = pid, .name = trace_.strings.InternNarrow(AsBytes(name))});
    process = processes_.emplace(process_label, KnownProcess{index}).first;
  }
  auto& [index, threads] = process->second;
  if (const auto known = threads.find(thread_label); known != threads.end()) return known->second;
  const auto [name, tid] = ParseThreadLabel(thread_label);
  return threads[std::string(thread_label)] =
             trace_.threads.Add({tid, index, trace_.strings.InternNarrow(AsBytes(name))});
}

}  // namespace tracelode
