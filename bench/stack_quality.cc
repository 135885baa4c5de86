#include "stack_quality.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "binary/elf_file.h"
#include "formats/load_trace.h"

namespace tracelode::bench {
namespace {

class RootRule {
 public:
  // This process has the same C library as those that were recorded, and shows where it starts
  // threads.
  RootRule() {
    NoteOwnRoots();
    std::thread([this] { NoteOwnRoots(); }).join();
    Dl_info library = {};
    void* clone = dlsym(RTLD_DEFAULT, "clone");
    dladdr(clone, &library);
    clone_ = static_cast<char*>(clone) - static_cast<char*>(library.dli_fbase);
  }

  // `offset` counts in the file if `is_file_offset`, otherwise from the module's first segment.
  bool Accepts(const std::string& module, uint64_t offset, bool is_file_offset) {
    constexpr uint64_t kLongestStub = 80;
    if (BaseName(module).starts_with("libc.so")) {
      // Tools differ in whether they step back from a return address.
      return offset - clone_ < kLongestStub || thread_starts_.contains(offset) ||
             thread_starts_.contains(offset + 1);
    }
    const auto [known, is_new] = files_.try_emplace(module);
    const SharedSource file = is_new ? TryOpenFile(module) : nullptr;
    if (file && ElfFile::StartsLike(file->Read(0, 4))) known->second.emplace(file);
    const std::optional<ElfFile>& elf = known->second;
    if (!elf || elf->entry_address() == 0) return false;
    const uint64_t entry = is_file_offset ? elf->FileOffsetOf(elf->entry_address()).value_or(0)
                                          : elf->entry_address() - elf->base_address();
    return offset - entry < kLongestStub;
  }

 private:
  void NoteOwnRoots() {
    std::array<void*, 64> frames{};
    for (void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
      Dl_info library = {};
      if (dladdr(frame, &library) != 0 && BaseName(library.dli_fname).starts_with("libc.so")) {
        thread_starts_.insert(static_cast<char*>(frame) - static_cast<char*>(library.dli_fbase));
      }
    }
  }

  std::set<uint64_t> thread_starts_;
  uint64_t clone_ = 0;
  std::map<std::string, std::optional<ElfFile>> files_;
};

}  // namespace

StackQuality JudgeTlode(const std::string& path) {
  Progress progress;
  const Trace trace = LoadTrace({path}, progress);
  RootRule rule;
  StackQuality quality;
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    // No peer has these.
    if (trace.samples.flags[row].is_inferred) continue;
    ++quality.samples;
    StackIndex stack = trace.samples.stack[row];
    Frame root = Frame::Truncated();
    for (; stack.valid(); stack = trace.stacks.parent(stack)) {
      const Frame& frame = trace.frames[trace.stacks.last(stack)];
      quality.named_jit_frames += frame.type() == Frame::Type::kJit ? 1 : 0;
      quality.jit_frames +=
          frame.type() == Frame::Type::kJit || frame.type() == Frame::Type::kAddress ? 1 : 0;
      if (frame.type() != Frame::Type::kTruncated) root = frame;
    }
    quality.whole += root.type() == Frame::Type::kNative &&
                     rule.Accepts(std::string(trace.strings[trace.modules[root.module()].path]),
                                  root.position(), false);
  }
  return quality;
}

StackQuality JudgePerfScript(const std::string& path) {
  RootRule rule;
  StackQuality quality;
  bool has_frames = false;
  bool is_whole = false;
  std::ifstream lines(path);
  for (std::string text; std::getline(lines, text);) {
    std::string_view line = Trim(text);
    const size_t open = line.rfind('(');
    if (open == std::string_view::npos) {
      quality.samples += std::exchange(has_frames, false) ? 1 : 0;
      quality.whole += std::exchange(is_whole, false) ? 1 : 0;
      continue;
    }
    const std::string module(line.substr(open + 1, line.size() - open - 2));
    const uint64_t offset = ParseHex(TakeUntil(line, ' ')).value_or(0);
    // A chain of frame pointers ends in stray words, which are not held against it.
    if (module != "[unknown]") is_whole = rule.Accepts(module, offset, true);
    has_frames = true;
    if (!module.ends_with(".map")) continue;
    ++quality.jit_frames;
    quality.named_jit_frames += line.starts_with("[unknown]") ? 0 : 1;
  }
  return quality;
}

StackQuality JudgeSamplyProfile(const std::string& path) {
  const nlohmann::json profile = nlohmann::json::parse(std::ifstream(path));
  RootRule rule;
  StackQuality quality;
  for (const nlohmann::json& thread : profile["threads"]) {
    const nlohmann::json& stacks = thread["stackTable"];
    const nlohmann::json& frames = thread["frameTable"];
    for (const nlohmann::json& leaf : thread["samples"]["stack"]) {
      bool is_whole = false;
      uint64_t strays = 0;
      for (const nlohmann::json* stack = &leaf; !stack->is_null();
           stack = &stacks["prefix"][stack->get<size_t>()]) {
        const size_t frame = stacks["frame"][stack->get<size_t>()];
        const size_t function = frames["func"][frame];
        const int resource = thread["funcTable"]["resource"][function];
        if (resource < 0) {
          const std::string name =
              thread["stringArray"][thread["funcTable"]["name"][function].get<size_t>()];
          strays += name.starts_with("0x") ? 1 : 0;
          continue;
        }
        // An unnamed address with a known caller is code.
        quality.jit_frames += std::exchange(strays, 0);
        const std::string module =
            profile["libs"][thread["resourceTable"]["lib"][resource].get<size_t>()]["path"];
        const bool is_jit = module.ends_with(".dump") || module.ends_with(".map");
        quality.jit_frames += is_jit ? 1 : 0;
        quality.named_jit_frames += is_jit ? 1 : 0;
        is_whole = !is_jit && rule.Accepts(module, frames["address"][frame], false);
      }
      ++quality.samples;
      quality.whole += is_whole ? 1 : 0;
    }
  }
  return quality;
}

}  // namespace tracelode::bench
