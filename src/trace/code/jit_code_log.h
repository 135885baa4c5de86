#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "trace/code/jit_name.h"
#include "trace/model/time.h"

namespace tracelode {

// From `offset` in a piece of code up to the next such row. Line 0 is unknown.
struct JitLine {
  uint32_t offset = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  JitFunctionIndex inlined;  // The function that the line is in, if not the code's own.
};

// A file that holds machine code and line tables. Few are ever needed, so they are read only then.
class JitCodeFile {
 public:
  virtual ~JitCodeFile() = default;
  virtual std::vector<JitLine> ReadLines(uint64_t position, uint64_t code_size,
                                         std::string_view url) const = 0;
  // Fewer bytes if the rest has not been written yet.
  virtual std::vector<uint8_t> ReadCode(uint64_t position, uint64_t size) const = 0;
  virtual Processor processor() const = 0;
};

// A script as its engine compiled it.
struct ReportedScript {
  std::string text;
  uint32_t first_line = 0;  // 0 until one of its functions has told.
  StringIndex kept;         // Takes the text's place on first use.
};

// One piece of generated code.
struct JitCode {
  AddressRange addresses;
  // It was made at some moment from `earliest` to `latest`. They differ if its source has no clock.
  TimeNs earliest = 0;
  TimeNs latest = 0;
  JitName name;
  bool needs_parsing = false;  // Then `name.function` is all that the engine wrote.
  const JitCodeFile* file = nullptr;
  uint64_t line_position = 0;  // In that file. Each is 0 if it has no such part.
  uint64_t code_position = 0;
  std::shared_ptr<ReportedScript> script;
  // Its table does not go by offsets in this code. It only lists the function's positions.
  bool has_bytecode_lines = false;
  bool is_exact = false;   // It was not there before `earliest`.
  bool is_unload = false;  // It stands for the absence of code.

  // Filled in on first use.
  JitFunctionIndex function;
  std::vector<JitLine> lines;
  CodePieceIndex kept;
  FrameIndex frame;  // If all its addresses have the same.
};

// The code that one process made, from one source. Most engines report no unloads: code lasts until
// other code overlaps it. Unlike BatchCodeResolver, it answers while it grows, and takes any order.
class JitCodeLog {
 public:
  struct Found {
    JitCode* code = nullptr;
    bool is_ambiguous = false;  // Several pieces were there, and no time tells them apart.
  };

  // Returns false for an impossible size.
  bool Add(JitCode code);
  Found Find(uint64_t address, TimeNs time) {
    return regions_[RegionOf(address)] ? Search(address, time) : Found();
  }
  // The moments in `time` at which code was made that holds the address.
  std::vector<TimeNs> TimesOfCodeAt(uint64_t address, TimeRange time) const;
  bool empty() const { return pieces_.empty(); }

  // An engine may run code a moment before it reports it, or list it when a recording attaches.
  static constexpr TimeNs kLongestDelay = 2'000'000'000;

 private:
  // A copy of what searches need, so that they stay within one array.
  struct Entry {
    AddressRange addresses;
    TimeNs earliest = 0;
    JitCode* code = nullptr;
  };
  using Bucket = std::vector<Entry>;  // Ordered by `earliest`.

  static size_t RegionOf(uint64_t address) { return (address >> 20) % kRegionCount; }
  Found Search(uint64_t address, TimeNs time);
  static Found FindBefore(const Bucket& bucket, size_t count, uint64_t address, TimeNs time);

  // Most addresses are of native code, and this rules them out without a search.
  static constexpr size_t kRegionCount = 4096;
  std::bitset<kRegionCount> regions_;
  uint64_t entry_budget_ = uint64_t{1} << 18;
  std::deque<JitCode> pieces_;
  HashMap<uint64_t, Bucket> buckets_;
};

}  // namespace tracelode
