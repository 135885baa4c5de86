#include <dlfcn.h>
#include <fmt/core.h>

#include <sstream>

#include "support/etl/scenario_line.h"
#include "support/harness.h"
#include "unwind/architecture.h"
#include "unwind/module_rules.h"
#include "unwind/x86_64_instruction.h"

namespace tracelode::test {
namespace {

using unwind::FrameRule;

std::string CLibraryPath() {
  Dl_info library = {};
  dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library);
  return library.dli_fname;
}

Words WordsOf(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Returns how many rows it compared.
size_t CompareRulesWithReadelf(const std::string& path) {
  const ElfFile elf(OpenSource(path));
  unwind::ModuleRules rules(elf);
  size_t compared = 0;
  Words columns;
  uint64_t end = 0;
  for (const std::string& line : Split(TempFolder().Shell("readelf -wN -wF " + path), '\n')) {
    const Words words = WordsOf(line);
    if (words.size() > 3 && words[3] == "CIE") end = 0;
    if (words.size() == 6 && words[3] == "FDE") end = std::stoull(words[5].substr(21), nullptr, 16);
    if (!words.empty() && words[0] == "LOC") columns = words;
    if (words.size() != columns.size() || words.size() < 3 || words[0].size() != 16) continue;
    const uint64_t address = std::stoull(words[0], nullptr, 16);
    if (address >= end || (!words[1].starts_with("rsp") && !words[1].starts_with("rbp"))) continue;

    const FrameRule rule = rules[rules.Find(address)];
    EXPECT_EQ(rule.kind == FrameRule::Kind::kOutermost, words.back() == "u") << line;
    if (words.back() == "u") continue;
    EXPECT_EQ(
        fmt::format("{}{:+}", rule.base == unwind::kStackPointer ? "rsp" : "rbp", rule.offset),
        words[1])
        << line;
    for (size_t i = 2; i < words.size(); ++i) {
      if ((columns[i] != "rbp" && columns[i] != "ra") || !words[i].starts_with('c')) continue;
      EXPECT_EQ(
          fmt::format("c{:+}", (columns[i] == "ra" ? rule.return_address : rule.kept[0]).offset),
          words[i])
          << line;
    }
    ++compared;
  }
  return compared;
}

TEST(UnwindRules, AgreeWithReadelf) {
  EXPECT_GT(CompareRulesWithReadelf(CLibraryPath()), 15'000U);
}

TEST(UnwindRules, AgreeWithReadelfWithoutAnIndex) {
  const TempFolder folder;
  folder.Shell("echo 'int main() {}' | gcc -static -Wl,--no-eh-frame-hdr -x c - -o static");
  EXPECT_GT(CompareRulesWithReadelf(folder.PathOf("static")), 2000U);
}

TEST(Instructions, HaveTheLengthsThatObjdumpGives) {
  const ElfFile elf(OpenSource(CLibraryPath()));
  const ElfSection& text = *elf.Find(".text");
  const std::vector<uint8_t> code = elf.Read(text);
  std::istringstream listing(TempFolder().Shell("objdump -d -z -j .text --no-show-raw-insn " +
                                                CLibraryPath() +
                                                R"( | sed -n 's/^ *\([0-9a-f]*\):\t.*/\1/p')"));
  size_t count = 0;
  size_t wrong = 0;
  uint64_t address = 0;
  listing >> std::hex >> address;
  for (uint64_t next = 0; listing >> next; address = next, ++count) {
    const Bytes bytes = SliceOf(code, address - text.address);
    const auto instruction = unwind::DecodeInstruction(bytes);
    // objdump joins FWAIT to the instruction after it.
    wrong += bytes[0] != 0x9B && (!instruction || instruction->length != next - address) ? 1 : 0;
  }
  EXPECT_GT(count, 200'000U);
  EXPECT_EQ(wrong, 0U);
}

// How far above the stack pointer the return address is, or -1 inside the frame.
int ReturnAddressDistance(const std::vector<uint8_t>& code, uint64_t address) {
  const auto rule = unwind::RuleOutsideFrame(
      address, [&](uint64_t at, std::span<uint8_t>) { return SliceOf(code, at); });
  return rule ? rule->offset - 8 : -1;
}

TEST(CodeWithoutTables, ProloguesAndEpiloguesAreOutsideTheFrame) {
  // push rbp; mov rbp, rsp; push rbx; call next; pop rbx; pop rbp; ret
  const std::vector<uint8_t> code = {0x55, 0x48, 0x89, 0xE5, 0x53, 0xE8, 0,
                                     0,    0,    0,    0x5B, 0x5D, 0xC3};
  for (const auto& [address, distance] :
       {std::pair(0, 0), {1, 8}, {4, -1}, {5, -1}, {10, -1}, {11, -1}, {12, 0}}) {
    EXPECT_EQ(ReturnAddressDistance(code, address), distance) << address;
  }
}

TEST(CodeWithoutTables, AnIndirectJumpIsATailCallUnlessAnotherPathNeedsTheFrame) {
  EXPECT_EQ(ReturnAddressDistance({0x5B, 0xFF, 0xE0}, 0), 8);  // pop rbx; jmp rax
  EXPECT_EQ(ReturnAddressDistance({0x77, 2, 0xFF, 0xE0, 0xC9, 0xC3}, 0),
            -1);                                          // ja out; jmp rax; leave
  EXPECT_EQ(ReturnAddressDistance({0xEB, 0xFE}, 0), -1);  // An endless loop.
}

}  // namespace
}  // namespace tracelode::test
