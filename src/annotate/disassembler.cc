#include "annotate/disassembler.h"

#include <capstone/capstone.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text/text.h"
#include "unwind/x86_64_instruction.h"

namespace tracelode {
namespace {

class Capstone {
 public:
  explicit Capstone(Processor processor) {
    const cs_mode x86_mode = processor == Processor::kX86 ? CS_MODE_32 : CS_MODE_64;
    const cs_err error = processor == Processor::kArm64
                             ? cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle_)
                             : cs_open(CS_ARCH_X86, x86_mode, &handle_);
    if (error != CS_ERR_OK) throw Error(fmt::format("Capstone failed: {}", cs_strerror(error)));
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    decoded_ = cs_malloc(handle_);
  }
  Capstone(const Capstone&) = delete;
  Capstone& operator=(const Capstone&) = delete;
  ~Capstone() {
    cs_free(decoded_, 1);
    cs_close(&handle_);
  }

  std::optional<MachineInstruction> Decode(Bytes code, uint64_t address) {
    const uint8_t* next = code.data();
    size_t left = code.size();
    uint64_t next_address = address;
    if (!cs_disasm_iter(handle_, &next, &left, &next_address, decoded_)) return std::nullopt;
    const std::string text = fmt::format("{} {}", decoded_->mnemonic, decoded_->op_str);
    return {{address, {code.data(), next}, std::string(Trim(text)), DirectTarget()}};
  }

 private:
  // It is the last operand, as "0x1a2b" or "#0x1a2b".
  std::optional<uint64_t> DirectTarget() const {
    if (!cs_insn_group(handle_, decoded_, CS_GRP_BRANCH_RELATIVE)) return std::nullopt;
    std::string_view operand = decoded_->op_str;
    operand.remove_prefix(operand.find_last_of(" #") + 1);
    TakePrefix(operand, "0x");
    uint64_t target = 0;
    const char* end = operand.data() + operand.size();
    if (std::from_chars(operand.data(), end, target, 16).ptr != end) return std::nullopt;
    return target;
  }

  csh handle_ = 0;
  cs_insn* decoded_ = nullptr;
};

// Capstone 4 lacks much of AVX-512, which the C library uses. Those lengths still follow from the
// encoding.
size_t LengthOfUnknown(Processor processor, Bytes code) {
  if (processor == Processor::kArm64) return std::min<size_t>(code.size(), 4);
  if (processor != Processor::kX64) return 1;
  return unwind::DecodeInstruction(code).value_or(unwind::Instruction{.length = 1}).length;
}

}  // namespace

bool CanDisassemble(Processor processor) {
  return processor == Processor::kX86 || processor == Processor::kX64 ||
         processor == Processor::kArm64;
}

std::vector<MachineInstruction> Disassemble(Processor processor, Bytes code, uint64_t address,
                                            const std::set<uint64_t>& known_starts) {
  Capstone capstone(processor);
  std::vector<MachineInstruction> instructions;
  while (!code.empty()) {
    const auto next_start = known_starts.upper_bound(address);
    const Bytes room =
        next_start == known_starts.end() ? code : SliceOf(code, 0, *next_start - address);
    std::optional<MachineInstruction> instruction = capstone.Decode(room, address);
    if (!instruction) {
      const Bytes bytes = room.first(LengthOfUnknown(processor, room));
      instruction = {address, {bytes.begin(), bytes.end()}, "(unknown)"};
    }
    address += instruction->bytes.size();
    code = code.subspan(instruction->bytes.size());
    instructions.push_back(std::move(*instruction));
  }
  return instructions;
}

}  // namespace tracelode
