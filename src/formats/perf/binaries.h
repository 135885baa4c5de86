#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/containers/probing_map.h"
#include "binary/elf_file.h"
#include "formats/perf/records.h"
#include "unwind/module_rules.h"

namespace tracelode::perf {

// The library that the recorder preloads to time calls.
constexpr std::string_view kCallProbeName = "libtracelode_calls.so";

// One build of a program or library.
struct Binary {
  ModuleIndex module;
  std::string path;
  bool is_c_library = false;
  bool is_call_probe = false;
  std::vector<AddressRange> thread_starts;  // Of the C library, as offsets.
  bool is_missed = false;                   // A stack has needed the file in vain.
  // Both are missing if the file was not found.
  std::optional<ElfFile> elf;
  std::optional<unwind::ModuleRules> rules;

  // What an offset has turned out to be. Both are in one place, because a recorder wakes with
  // empty caches, and finding the place is most of its work.
  struct KnownOffset {
    unwind::RuleIndex rule;
    FrameIndex frame;
  };
  KnownOffset& KnownAt(uint64_t offset, bool is_return_address) {
    return known_offsets[offset << 2 | (is_return_address ? 3 : 1)];
  }
  ProbingMap<uint64_t, KnownOffset> known_offsets;
};

// Takes a file if it is the one that was mapped, and returns whether it was.
using BinaryJudge = std::function<bool(const SharedSource& file)>;
// Offers the files that a mapping may be of, until one is taken. Where the mapping has no build
// id, it must make sure of the file by other means.
using BinarySearch = std::function<void(const MappingRecord& mapping, const BinaryJudge& judge)>;

// Whether the file at `path` has the mapping's inode and has not changed since, or there is a build
// id to go by instead.
bool MayBeMappedFile(const MappingRecord& mapping, const std::string& path);

// Offers the file at the mapping's own path, and then those of `elsewhere`, which may be empty.
void SearchHereAndElsewhere(const MappingRecord& mapping, const BinaryJudge& judge,
                            const BinarySearch& elsewhere);

// Opens each binary once, and keeps it open, since it may be deleted before it is needed.
class Binaries {
 public:
  Binaries(Trace& trace, BinarySearch search) : trace_(trace), search_(std::move(search)) {}

  Binary& Of(const MappingRecord& mapping);
  // For a file that may hold code of any kind. Null unless it is an ELF file that is at hand.
  Binary* OfMemoryFile(const MappingRecord& mapping);
  // Without keeping it.
  std::optional<ElfFile> Find(const MappingRecord& mapping) const;

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& [key, binary] : by_identity_) visit(binary);
  }

 private:
  Trace& trace_;
  BinarySearch search_;
  std::map<std::pair<std::string, std::string>, Binary> by_identity_;  // By path and id.
  std::set<uint64_t> other_memory_files_;                              // By inode.
};

}  // namespace tracelode::perf
