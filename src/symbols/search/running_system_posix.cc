#include "symbols/search/running_system.h"

#include <fmt/core.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "base/io/line_reader.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "binary/elf_file.h"

namespace tracelode {
namespace {

// Empty if this system has no such file, or hides it.
SharedSource ReadSystemFile(const std::string& path) {
  try {
    return DrainFile(path);
  } catch (const Error&) {
    return MemorySource({});
  }
}

bool NotesHaveBuildId(const std::string& path, const std::string& build_id) {
  return BuildIdInNotes(ReadSystemFile(path)->Read(0, UINT64_MAX)) == build_id;
}

bool IsThisBoot(const KernelBoot& boot, const ByteSource& symbols) {
  utsname own{};
  if (uname(&own) != 0 || boot.host != own.nodename ||
      boot.system != fmt::format("Linux {}", own.release))
    return false;
  // Without KASLR, a kernel that was rebuilt since has the same address.
  constexpr uint64_t kUnrandomisedText = 0xFFFF'FFFF'8100'0000;
  struct sysinfo system = {};
  sysinfo(&system);
  const int64_t booted_at = (std::time(nullptr) - system.uptime) * kSecond;
  if (boot.text_address == kUnrandomisedText && boot.file_time.value_or(0) < booted_at)
    return false;
  LineReader lines(symbols);
  while (std::optional<std::string_view> line = lines.Next()) {
    if (line->ends_with(" _text")) return ParseHex(TakeUntil(*line, ' ')) == boot.text_address;
  }
  return false;
}

uint64_t KernelModuleBase(const std::string& name) {
  const std::vector<uint8_t> text = ReadSystemFile("/proc/modules")->Read(0, UINT64_MAX);
  for (const KernelModule& module : ParseKernelModules(AsText(text))) {
    if (module.name == name) return module.addresses.begin;
  }
  return 0;
}

}  // namespace

SharedSource OwnVdso() {
  const SharedSource maps = ReadSystemFile("/proc/self/maps");
  LineReader lines(*maps);
  while (std::optional<std::string_view> line = lines.Next()) {
    if (!line->ends_with(" [vdso]") || line->find('/') != std::string_view::npos) continue;
    const uint64_t begin = ParseHex(TakeUntil(*line, '-')).value_or(0);
    const uint64_t end = ParseHex(TakeUntil(*line, ' ')).value_or(0);
    return MemorySource(
        {reinterpret_cast<const uint8_t*>(begin), reinterpret_cast<const uint8_t*>(end)});
  }
  return nullptr;
}

std::optional<SymbolInput> RunningVdso(const WantedModule& module) {
  const SharedSource image = module.path == "[vdso]" ? OwnVdso() : nullptr;
  if (!image || ElfFile(image).build_id() != module.identity.build_id) return std::nullopt;
  return {{module.path, image}};
}

std::optional<KernelList> RunningKernel(const WantedModule& module) {
  KernelList list = {.build_id = module.identity.build_id};
  // perf leaves build ids out with -z, and in a pipe.
  if (list.build_id.empty() && module.boot) {
    list.list = ReadSystemFile("/proc/kallsyms");
    return IsThisBoot(*module.boot, *list.list) ? std::optional(list) : std::nullopt;
  }
  if (!module.is_kernel || list.build_id.empty()) return std::nullopt;
  if (!NotesHaveBuildId("/sys/kernel/notes", list.build_id)) {
    // A loaded module is "[name]", or has the path of name.ko.
    std::string_view file = BaseName(module.path);
    if (file.starts_with('[') && file.ends_with(']')) file = file.substr(1, file.size() - 2);
    list.module = TakeUntil(file, '.');
    std::replace(list.module.begin(), list.module.end(), '-', '_');
    const std::string notes = fmt::format("/sys/module/{}/notes/.note.gnu.build-id", list.module);
    if (!IsSafeFileName(list.module) || !NotesHaveBuildId(notes, list.build_id))
      return std::nullopt;
    list.module_base = KernelModuleBase(list.module);
  }
  list.list = ReadSystemFile("/proc/kallsyms");
  return list;
}

}  // namespace tracelode
