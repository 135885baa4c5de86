#include "record/linux/proc/proc_files.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "binary/elf_file.h"
#include "formats/perf/session.h"
#include "record/linux/os/descriptor.h"
#include "symbols/files/kernel_symbols.h"

namespace tracelode::record {
namespace {

std::vector<OsId> NumberedEntries(const std::string& folder) {
  std::vector<OsId> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto number = ParseDecimal(entry->path().filename().native())) {
      numbers.push_back(static_cast<OsId>(*number));
    }
  }
  return numbers;
}

uint64_t KernelTextAddress() {
  // It is near the start of the list, which takes a tenth of a second to read in full.
  for (const size_t size : {size_t{8} << 10, size_t{256} << 10}) {
    const std::string list = ReadSystemText("/proc/kallsyms", size);
    const size_t end = list.find(" T _text\n");
    constexpr size_t kDigits = 16;
    if (end != std::string::npos && end >= kDigits) {
      return ParseHex(list.substr(end - kDigits, kDigits)).value_or(0);
    }
  }
  return 0;
}

// Its id in each PID namespace, from ours inwards.
std::vector<OsId> NamespaceIdsOf(OsId pid) {
  constexpr std::string_view kKey = "\nNSpid:\t";
  const std::string status = ReadProcFile(pid, "status");
  const size_t key = status.find(kKey);
  if (key == std::string::npos) return {};
  std::string_view rest = std::string_view(status).substr(key + kKey.size());
  std::vector<OsId> ids;
  for (std::string_view line = TakeUntil(rest, '\n'); !line.empty();)
    ids.push_back(static_cast<OsId>(ParseDecimal(TakeUntil(line, '\t')).value_or(0)));
  return ids;
}

size_t ReadPieces(OsId pid, iovec local, std::span<const iovec> remote) {
  const auto read = [&](OsId task) {
    return process_vm_readv(static_cast<pid_t>(task), &local, 1, remote.data(), remote.size(), 0);
  };
  ssize_t count = read(pid);
  if (count < 0 && errno == ESRCH) count = read(LiveThreadOf(pid));
  return std::max<ssize_t>(count, 0);
}

}  // namespace

std::string ReadSystemText(const std::string& path, size_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  while (file.valid() && text.size() < most_bytes) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

std::string ReadProcFile(OsId pid, std::string_view name) {
  return ReadSystemText(fmt::format("/proc/{}/{}", pid, name));
}

std::optional<int64_t> KernelSetting(std::string_view name) {
  const std::string text = ReadSystemText(fmt::format("/proc/sys/kernel/{}", name));
  std::string_view digits = Trim(text);
  const int64_t sign = TakePrefix(digits, "-") ? -1 : 1;
  const std::optional<uint64_t> value = ParseDecimal(digits);
  return value ? std::optional(sign * static_cast<int64_t>(*value)) : std::nullopt;
}

std::vector<OsId> AllProcesses() {
  return NumberedEntries("/proc");
}

std::vector<OsId> ThreadsOf(OsId pid) {
  return NumberedEntries(fmt::format("/proc/{}/task", pid));
}

OsId LiveThreadOf(OsId pid) {
  const auto is_live = [&](OsId tid) {
    const std::optional<TaskStatus> status = StatusOf(pid, tid);
    return status && !status->is_exiting;
  };
  if (is_live(pid)) return pid;
  const std::vector<OsId> threads = ThreadsOf(pid);
  const auto live = std::find_if(threads.begin(), threads.end(), is_live);
  return live == threads.end() ? pid : *live;
}

std::vector<std::string> DescriptorsFor(OsId pid, std::string_view path) {
  const std::string folder = fmt::format("/proc/{}/fd", pid);
  std::vector<std::string> links;
  for (const OsId descriptor : NumberedEntries(folder)) {
    std::string link = fmt::format("{}/{}", folder, descriptor);
    std::error_code ignored;
    if (std::filesystem::read_symlink(link, ignored).native().starts_with(path))
      links.push_back(std::move(link));
  }
  return links;
}

std::optional<TaskStatus> StatusOf(OsId pid, OsId tid) {
  return ParseTaskStatus(ReadProcFile(pid, fmt::format("task/{}/stat", tid)));
}

std::string StatusField(OsId pid, OsId tid, std::string_view key) {
  return std::string(FieldOfStatus(ReadProcFile(pid, fmt::format("task/{}/status", tid)), key));
}

std::optional<OsId> StatusNumber(OsId pid, OsId tid, std::string_view key) {
  return ParseDecimal(StatusField(pid, tid, key));
}

std::optional<TimeNs> CpuTimeOf(OsId pid) {
  clockid_t clock = 0;
  timespec time = {};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return time.tv_sec * kSecond + time.tv_nsec;
}

std::string CommandLineOf(OsId pid) {
  constexpr size_t kLongestCommandLine = size_t{8} << 10;
  std::string text = ReadSystemText(fmt::format("/proc/{}/cmdline", pid), kLongestCommandLine);
  std::replace(text.begin(), text.end(), '\0', ' ');
  return NarrowToUtf8(AsBytes(Trim(text)));
}

std::vector<perf::MappingRecord> CodeMappingsOf(OsId pid) {
  std::vector<perf::MappingRecord> mappings;
  ForEachMapping(ReadProcFile(LiveThreadOf(pid), "maps"),
                 [&](perf::MappingRecord& mapping, std::string_view permissions) {
                   mapping.pid = pid;
                   if (permissions.find('x') != std::string_view::npos)
                     mappings.push_back(std::move(mapping));
                 });
  return mappings;
}

std::optional<std::vector<ListedRange>> ListedRangesOf(OsId pid, OsId tid) {
  const std::string path = fmt::format("/proc/{}/task/{}/maps", pid, tid);
  const std::string text = ReadSystemText(path);
  if (text.empty() && !Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).valid() &&
      errno == EACCES)
    return std::nullopt;
  std::vector<ListedRange> ranges;
  ForEachMapping(text, [&](const perf::MappingRecord& mapping, std::string_view permissions) {
    if (mapping.path == "[vsyscall]") return;  // It is the kernel's.
    ranges.push_back({mapping.addresses, !permissions.starts_with("---"),
                      NarrowToUtf8(AsBytes(BaseName(mapping.path)))});
  });
  return ranges;
}

std::vector<perf::MappingRecord> KernelMappings() {
  // More than any kernel's code. Its symbols end where the code does.
  constexpr uint64_t kLargestImage = uint64_t{128} << 20;
  const uint64_t text = KernelTextAddress();
  if (text == 0) return {};
  const auto build_id = [](const std::string& notes) {
    return BuildIdInNotes(AsBytes(ReadSystemText(notes)));
  };
  std::vector<perf::MappingRecord> mappings = {
      {.addresses = AddressRange::OfSize(text, kLargestImage),
       .file_offset = text,
       .build_id = build_id("/sys/kernel/notes"),
       .path = std::string(perf::kKernelPath)}};

  for (const KernelModule& module : ParseKernelModules(ReadSystemText("/proc/modules"))) {
    const std::string notes = fmt::format("/sys/module/{}/notes/.note.gnu.build-id", module.name);
    mappings.push_back({.addresses = module.addresses,
                        .file_offset = module.addresses.begin,
                        .build_id = build_id(notes),
                        .path = fmt::format("[{}]", module.name)});
  }
  // A module's size counts its data too, which lies elsewhere. So the next module must cut it.
  std::sort(mappings.begin(), mappings.end(),
            [](const auto& a, const auto& b) { return a.addresses.begin < b.addresses.begin; });
  return mappings;
}

std::map<std::string, std::string> EnvironmentOf(OsId pid) {
  std::map<std::string, std::string> environment;
  const std::string text = ReadProcFile(pid, "environ");
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view variable = TakeUntil(rest, '\0');
    const std::string_view name = TakeUntil(variable, '=');
    if (!name.empty()) environment.emplace(name, variable);
  }
  return environment;
}

bool MentionsText(OsId pid, std::string_view text) {
  return ReadProcFile(pid, "environ").find(text) != std::string::npos ||
         ReadProcFile(pid, "cmdline").find(text) != std::string::npos;
}

OsId FindInNamespaceOf(OsId observer, OsId inner_pid) {
  const size_t depth = NamespaceIdsOf(observer).size();
  if (depth <= 1) return inner_pid;
  const auto namespace_of = [](OsId pid) { return InodeOf(fmt::format("/proc/{}/ns/pid", pid)); };
  for (const OsId pid : AllProcesses()) {
    const std::vector<OsId> ids = NamespaceIdsOf(pid);
    if (ids.size() < depth || ids[depth - 1] != inner_pid) continue;
    // Another container may have the same number. One in a namespace within has a relative outside.
    OsId relative = pid;
    while (NamespaceIdsOf(relative).size() > depth)
      relative = StatusOf(relative, relative).value_or(TaskStatus()).parent_pid;
    if (namespace_of(relative) == namespace_of(observer)) return pid;
  }
  return kUnknownOsId;
}

Bytes ReadProcessMemory(OsId pid, uint64_t address, std::span<uint8_t> buffer) {
  const iovec remote = {reinterpret_cast<void*>(address), buffer.size()};
  return buffer.first(ReadPieces(pid, {buffer.data(), buffer.size()}, {&remote, 1}));
}

std::vector<uint64_t> ReadProcessWords(OsId pid, std::span<const uint64_t> addresses) {
  std::vector<uint64_t> words(addresses.size());
  std::vector<iovec> remote;
  remote.reserve(addresses.size());
  for (const uint64_t address : addresses)
    remote.push_back({reinterpret_cast<void*>(address), sizeof(uint64_t)});
  const size_t size = words.size() * sizeof(uint64_t);
  if (ReadPieces(pid, {words.data(), size}, remote) < size) words.clear();
  return words;
}

}  // namespace tracelode::record
