#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/harness.h"
#include "trace/model/trace.h"

// A small library whose functions, inlined calls and lines are known. Its source is in the .cc
// file.
namespace tracelode::test {

// Builds paint.dll and paint.pdb in its folder.
class WindowsLibrary : public TempFolder {
 public:
  explicit WindowsLibrary(const std::string& compile_flags = "-g -gcodeview",
                          const std::string& architecture = "x86_64");

  // By the linker's map. `symbol` is a part of the decorated name.
  uint64_t OffsetOf(const std::string& symbol) const;
  // The offset after the call of Fail(), which is the last instruction of an inlined function.
  uint64_t ReturnFromFail() const;

  const std::string& debug_id() const { return debug_id_; }
  // "paint.pdb/ID/paint.pdb", and the like for the library itself.
  std::string PdbStorePath() const { return "paint.pdb/" + debug_id_ + "/paint.pdb"; }
  std::string DllStorePath() const;

  // A scenario in which app.exe (100) loads the library and is sampled once at each offset. Those
  // of one stack are outermost first.
  std::string Sampled(const std::vector<std::vector<uint64_t>>& stacks,
                      const std::string& image_settings = "") const;
  // One sample in gfx::Canvas::Paint.
  std::string SampledInPaint() const { return Sampled({{OffsetOf("Paint@Canvas")}}); }

 private:
  std::string guid_;
  std::string debug_id_;
  uint64_t image_size_ = 0;
  uint64_t link_time_ = 0;
};

// What the one sample of SampledInPaint() is folded to once it has its name.
const Counts& PaintIsNamed();

// Builds libpaint.so in its folder.
class LinuxLibrary : public TempFolder {
 public:
  explicit LinuxLibrary(const std::string& flags = "-g -Wl,--build-id");

  // By nm, before any stripping.
  uint64_t OffsetOf(const std::string& symbol) const;
  const std::string& build_id() const { return build_id_; }

 private:
  std::string build_id_;
};

// Adds a sample, in process 100 and thread 1, to a trace that is made by hand.
void AddSample(Trace& trace, TimeNs time, const std::vector<Frame>& stack);
std::string TlodeBytes(const Trace& trace);

// A .tlode file with one sample at each offset of an ELF module.
std::string SampledElf(const std::string& path, const std::string& build_id,
                       const std::vector<uint64_t>& offsets, bool is_kernel = false);

std::string Hex(uint64_t number);
// The functions that 'tracelode symbolize' gives an offset, innermost first.
Words FunctionsAt(const std::string& file, uint64_t offset, const Words& options = {});
// The message of the problem of that kind.
std::string ProblemMessage(const Json& info, const std::string& kind);

}  // namespace tracelode::test
