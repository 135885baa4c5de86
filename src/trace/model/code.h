#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "trace/model/indexes.h"
#include "trace/model/time.h"

// The rows that say what code an address was. .tlode files hold the values of the enums here, so a
// new one goes at the end.
namespace tracelode {

enum class CodeKind : uint8_t {
  kUnknown,
  kNative,
  kKernel,
  kJavaScript,
  kWasm,
  kBuiltin,
  kBytecodeHandler,
  kRegExp,
  kStub,  // Inline caches, trampolines and other glue that an engine generates.
  kManaged,
  kLabel,  // No code, but a name for what was going on.
  kPython,
  kJava,
};
constexpr CodeKind kLastCodeKind = CodeKind::kJava;

// Which of an engine's compilers made the code.
enum class Tier : uint8_t {
  kUnknown,
  kInterpreter,
  kBaselineInterpreter,
  kBaseline,
  kMaglev,
  kTurbofan,
  kIon,
  kLiftoff,
  kOptimized,  // Any engine's best, as tracelode.h reports it.
  kDfg,
  kFtl,
  kC1,
  kC2,
};
constexpr size_t kTierCount = static_cast<size_t>(Tier::kC2) + 1;

// With the numbers that ELF gives them. A file may hold any other.
enum class Processor : uint16_t { kUnknown = 0, kX86 = 3, kX64 = 62, kArm64 = 183 };

// The words that reports and JSON use.
std::string_view NameOf(CodeKind kind);
std::string_view NameOf(Tier tier);
std::string_view NameOf(Processor processor);

struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  // Stops at the top of the address space rather than wrap.
  static AddressRange OfSize(uint64_t begin, uint64_t size) {
    return {begin, begin + std::min(size, UINT64_MAX - begin)};
  }
  bool empty() const { return end <= begin; }
  uint64_t size() const { return empty() ? 0 : end - begin; }
  bool Contains(uint64_t address) const { return address >= begin && address < end; }
  bool operator==(const AddressRange&) const = default;
};

// One build of an executable or library, wherever it was loaded.
struct Module {
  StringIndex path;
  uint64_t size = 0;
  uint32_t link_time = 0;  // With the size, a PE file's key on a symbol server.
  uint32_t checksum = 0;   // Of a PE file, or of an ELF file without a build id.
  StringIndex debug_file;  // As the linker wrote it: a PDB's name or path.
  StringIndex debug_id;    // The key of that file on a symbol server.
  bool is_kernel = false;
  StringIndex build_id;  // Of an ELF file, in lower-case hexadecimal.

  auto Key() const { return std::tie(path, size, link_time, debug_id); }
  bool operator==(const Module&) const = default;
};

struct ModuleLoad {
  ModuleIndex module;
  ProcessIndex process;  // None for the kernel's modules, which are in every process.
  uint64_t base = 0;
  TimeRange lifetime;

  bool operator==(const ModuleLoad&) const = default;
};

// One function of the source, whatever tiers compiled it and however often.
struct JitFunction {
  StringIndex name;
  StringIndex url;
  uint32_t line = 0;  // Both count from 1; 0 is unknown.
  uint32_t column = 0;
  CodeKind kind = CodeKind::kUnknown;

  auto Key() const { return std::tie(name, url, line, column); }
  bool operator==(const JitFunction&) const = default;
};

// One entry of a stack. It no longer depends on a process or a time.
class Frame {
 public:
  enum class Type : uint8_t {
    kNative,
    kJit,
    kAddress,    // In no known code.
    kTruncated,  // Stands for the missing outer part of a stack.
  };

  static Frame Native(ModuleIndex module, uint64_t offset, bool is_return_address) {
    return {offset, module.value(), Type::kNative, Tier::kUnknown, is_return_address};
  }
  static Frame Jit(JitFunctionIndex function, Tier tier, uint32_t line = 0, uint32_t column = 0) {
    return {uint64_t{column} << 32 | line, function.value(), Type::kJit, tier, false};
  }
  static Frame Address(uint64_t address) {
    return {address, 0, Type::kAddress, Tier::kUnknown, false};
  }
  static Frame Truncated() { return {0, 0, Type::kTruncated, Tier::kUnknown, false}; }

  // The same JIT frame, at an instruction of code that the trace has kept.
  Frame InCode(CodePieceIndex code, uint32_t offset) const {
    Frame placed = *this;
    placed.code_ = code;
    placed.code_offset_ = code.valid() ? offset : 0;
    return placed;
  }

  Type type() const { return type_; }
  ModuleIndex module() const { return ModuleIndex(owner_); }
  JitFunctionIndex jit_function() const { return JitFunctionIndex(owner_); }
  Tier tier() const { return tier_; }
  // The place in its script that a JIT frame was at. Both count from 1; 0 is unknown.
  uint32_t jit_line() const { return static_cast<uint32_t>(position_); }
  uint32_t jit_column() const { return static_cast<uint32_t>(position_ >> 32); }
  CodePieceIndex code() const { return code_; }
  // For a caller, it lies inside the call instruction.
  uint32_t code_offset() const { return code_offset_; }
  // The offset in the module for a native frame, or a bare address.
  uint64_t position() const { return position_; }
  // If so, the code that was running is the call just before position().
  bool is_return_address() const { return is_return_address_; }

  // The offset at which a native frame's symbols are looked up. A return address itself may
  // already belong to the next line, inlined function or function.
  uint64_t lookup_offset() const { return position_ - (is_return_address_ && position_ > 0); }

  auto Key() const { return std::tie(position_, owner_, code_offset_, type_); }
  bool operator==(const Frame&) const = default;

 private:
  Frame(uint64_t position, uint32_t owner, Type type, Tier tier, bool is_return_address)
      : position_(position),
        owner_(owner),
        type_(type),
        tier_(tier),
        is_return_address_(is_return_address) {}

  uint64_t position_;
  uint32_t owner_;
  CodePieceIndex code_;
  uint32_t code_offset_ = 0;
  Type type_;
  Tier tier_;
  bool is_return_address_;
};

}  // namespace tracelode
