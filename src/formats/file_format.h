#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/inputs.h"

namespace tracelode {

enum class FileFormat {
  kEtl,
  kTlode,
  kPerf,
  kRuntimeFile,  // A jitdump, perf map or marker file, which goes with a perf.data file.
  kGecko,
  kCpuProfile,
  // These hold snapshots of memory, and can go with a recording in any other format.
  kPerfetto,
  kMemoryInfra,
  kHeapProfile,
};

// As in "a .tlode file".
std::string_view DescriptionOf(FileFormat format);

// What a file seems to be, from its name and first bytes.
std::optional<FileFormat> GuessFormat(std::string_view path, Bytes head);

// A regular file, and not packed.
bool IsTlodeFile(const std::string& path);

// The file's format, or else a clause that names the file and says why it cannot be read.
std::variant<FileFormat, std::string> Identify(const Input& input);

}  // namespace tracelode
