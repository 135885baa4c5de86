#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/perf/records.h"
#include "record/linux/proc/proc_parsers.h"
#include "trace/trackers/vm_tracker.h"

// What /proc and /sys tell. A process can end at any time, so what cannot be read is empty.
namespace tracelode::record {

std::string ReadSystemText(const std::string& path, size_t most_bytes = SIZE_MAX);
std::string ReadProcFile(OsId pid, std::string_view name);
// The value of kernel.NAME.
std::optional<int64_t> KernelSetting(std::string_view name);

std::vector<OsId> AllProcesses();
std::vector<OsId> ThreadsOf(OsId pid);

// The id under which /proc describes it. That of a main thread which has ended tells nothing.
OsId LiveThreadOf(OsId pid);
// The paths in /proc of the descriptors that it has for a file, which may be deleted.
std::vector<std::string> DescriptorsFor(OsId pid, std::string_view path);

std::optional<TaskStatus> StatusOf(OsId pid, OsId tid);

// The last value on a line of a task's status file, such as "Tgid" or "NSpid".
std::string StatusField(OsId pid, OsId tid, std::string_view key);
std::optional<OsId> StatusNumber(OsId pid, OsId tid, std::string_view key);
// Of all its threads, also those that have ended.
std::optional<TimeNs> CpuTimeOf(OsId pid);
// With spaces between its words.
std::string CommandLineOf(OsId pid);
// As it was started with.
std::map<std::string, std::string> EnvironmentOf(OsId pid);
// In its command line or its environment.
bool MentionsText(OsId pid, std::string_view text);
// Our pid for the process that `observer` knows by `inner_pid`, or kUnknownOsId.
OsId FindInNamespaceOf(OsId observer, OsId inner_pid);
std::vector<perf::MappingRecord> CodeMappingsOf(OsId pid);
// Nothing if the list may not be read.
std::optional<std::vector<ListedRange>> ListedRangesOf(OsId pid, OsId tid);

// The kernel and its modules, if their addresses are not hidden.
std::vector<perf::MappingRecord> KernelMappings();

Bytes ReadProcessMemory(OsId pid, uint64_t address, std::span<uint8_t> buffer);
// One word from each address. Empty unless all could be read.
std::vector<uint64_t> ReadProcessWords(OsId pid, std::span<const uint64_t> addresses);

}  // namespace tracelode::record
