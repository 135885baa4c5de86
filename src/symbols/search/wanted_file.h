#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/symbol_file.h"

// The names and paths under which symbol files are kept.
namespace tracelode {

enum class FileRole { kPdb, kBreakpad, kPe, kElfDebug, kElfProgram, kSourceMap, kScript };

// The relative paths have forward slashes, and every part of them has passed IsSafeFileName().
struct WantedFile {
  FileRole role = FileRole::kPdb;
  // Where it may be on this machine. As the trace or another symbol file gave them.
  std::vector<std::string> own_paths;
  // In a plain folder, where a file of that name may be of any build.
  std::vector<std::string> plain_paths;
  // In a store or on a server, where the path holds the identity. The cache uses the first.
  std::vector<std::string> store_paths;
};

// Whether the name means one ordinary file in a folder, on every system.
bool IsSafeFileName(std::string_view name);

// Tells one start of a Linux kernel from others, for a trace that lacks its build id.
struct KernelBoot {
  std::string host;
  std::string system;
  uint64_t text_address = 0;         // It is chosen at random, unless KASLR is off.
  std::optional<int64_t> file_time;  // When the trace was written, in nanoseconds since 1970.
};

struct WantedModule {
  std::string path;
  BuildIdentity identity;
  bool is_kernel = false;
  std::optional<KernelBoot> boot;

  bool is_elf() const {
    return !identity.build_id.empty() ||
           (!identity.debug_id.empty() && identity.debug_file.empty());
  }
};

WantedFile WantedPdb(const WantedModule& module);
WantedFile WantedBreakpad(const WantedModule& module);
// The program or library itself.
WantedFile WantedBinary(const WantedModule& module);
// `link` is the name in its .gnu_debuglink, and `binary_path` where it was found. Both may be
// empty.
WantedFile WantedElfDebug(const WantedModule& module, std::string_view link,
                          std::string_view binary_path);
// The file of DWARF that several debug files share.
WantedFile WantedSharedDwarf(const SharedDwarfLink& link, std::string_view debug_file_path);

// The script at `url`, or its source map, at its own path and under each ending of that.
WantedFile WantedScript(std::string_view url);
WantedFile WantedSourceMap(std::string_view url);

}  // namespace tracelode
