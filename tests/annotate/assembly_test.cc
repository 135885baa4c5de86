#include <fmt/core.h>

#include "annotate/disassembler.h"
#include "base/text/text.h"
#include "support/annotations.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

TEST(Assembly, AnElfFunctionIsWhatObjdumpShows) {
  const LinuxLibrary library;
  const Disassembly expected = ParseObjdump(
      library.Shell("objdump --disassemble=Draw -M intel --insn-width=16 libpaint.so"));
  ASSERT_GT(expected.size(), 5);
  const uint64_t second = std::next(expected.begin())->first;
  const FileOf trace(SampledElf(library.PathOf("libpaint.so"), library.build_id(),
                                {expected.begin()->first, second, second}));
  const Json draw = Annotate(trace, "Draw", {"--asm"});
  EXPECT_EQ(InstructionsOf(draw), expected);
  EXPECT_EQ(FindBy(draw["instructions"], "address", Hex(second))["self"], 2);
  EXPECT_EQ(draw["instructions"][0]["line"], 24);
  EXPECT_EQ(draw["blocks"][0]["total"], 3);
  EXPECT_EQ(FindBy(draw["instructions"], "callee", "gfx::Canvas::Paint(int)")["target"],
            Hex(library.OffsetOf("Paint")));
}

TEST(Assembly, WithoutAnUnwindTableTheSymbolsGiveTheExtent) {
  const LinuxLibrary library("-Wl,--build-id -fno-asynchronous-unwind-tables -fno-exceptions");
  const Disassembly expected = ParseObjdump(
      library.Shell("objdump --disassemble=Draw -M intel --insn-width=16 libpaint.so"));
  const FileOf trace(
      SampledElf(library.PathOf("libpaint.so"), library.build_id(), {expected.rbegin()->first}));
  EXPECT_EQ(InstructionsOf(Annotate(trace, "Draw", {"--asm"})), expected);
}

TEST(Assembly, AnotherBuildIsNotDisassembled) {
  const LinuxLibrary ran;
  const FileOf trace(
      FileOf(SampledElf(ran.PathOf("libpaint.so"), ran.build_id(), {ran.OffsetOf("Draw")}))
          .Saved());
  ran.Shell("cp " + LinuxLibrary().PathOf("libpaint.so") + " .");
  const Json draw = Annotate(trace, "Draw", {"--asm"});
  EXPECT_THAT(draw["instructions"], IsEmpty());
  EXPECT_EQ(draw["unplaced"]["total"], 1);
  EXPECT_THAT(draw["remarks"].dump(), HasSubstr("has the build id"));
}

TEST(Assembly, APeFunctionIsWhatLlvmShowsOnEachProcessor) {
  for (const auto& [architecture, processor] : std::map<std::string, std::string>{
           {"x86_64", "x86-64"}, {"i686", "x86"}, {"aarch64", "arm64"}}) {
    const WindowsLibrary library("-g -gcodeview", architecture);
    const Scenario trace(library.Sampled({{library.OffsetOf("Draw")}}));
    const Json draw = Annotate(trace, "Draw", {"--asm", "--symbols", library.path()});
    EXPECT_EQ(draw["blocks"][0]["processor"], processor);
    Disassembly shown = InstructionsOf(draw);
    Disassembly expected = ParseObjdump(library.Shell(
        fmt::format("llvm-objdump-19 -d {} --start-address={} paint.dll | sed '/\\tret/q'",
                    processor == "arm64" ? "" : "-M intel", shown.begin()->first)));
    // A public symbol has no size, and so takes in the padding after its function.
    shown.erase(shown.upper_bound(expected.rbegin()->first), shown.end());
    // LLVM prints ARM's instructions as words.
    for (Disassembly* listing : {&shown, &expected}) {
      for (auto& [address, text] : *listing) {
        if (processor == "arm64") text.erase(0, text.find(' '));
      }
    }
    EXPECT_GT(shown.size(), 5) << processor;
    EXPECT_EQ(shown, expected) << processor;
    EXPECT_NO_THROW(FindBy(draw["instructions"], "callee", "gfx::Canvas::Paint")) << processor;
  }
}

TEST(Assembly, ACallHasItsCalleesWeightAndAnInlinedFunctionItsOwnLines) {
  const WindowsLibrary library;
  const Scenario trace(library.Sampled({{library.ReturnFromFail(), library.OffsetOf("Fail")}}));
  const Words options = {"--asm", "--symbols", library.path()};
  const Json call = FindBy(Annotate(trace, "Paint", options)["instructions"], "total", 1);
  EXPECT_THAT(call["text"].get<std::string>(), testing::StartsWith("call"));
  EXPECT_EQ(call["self"], 0);
  EXPECT_EQ(call["source"], "  Check();");
  EXPECT_EQ(call["inlined"], "gfx::Canvas::Check");

  const Json check = Annotate(trace, "Check", options);
  EXPECT_EQ(check["blocks"][0]["owner"], "paint.dll!gfx::Canvas::Paint");
  EXPECT_EQ(FindBy(check["instructions"], "total", 1)["source"], "    Fail();");
  EXPECT_EQ(check["instructions"].back()["own"], false);
}

// Its string functions have AVX-512, of which Capstone knows only a part.
TEST(LongAssembly, AllOfTheCLibraryHasObjdumpsInstructions) {
  const TempFolder folder;
  const std::string library = "/usr/lib/x86_64-linux-gnu/libc.so.6";
  const Disassembly expected = WithoutMnemonics(
      ParseObjdump(folder.Shell("objdump -d -z -j .text --insn-width=16 " + library)));
  const std::string code = folder.Shell("objcopy -O binary -j .text " + library + " /dev/stdout");
  size_t unknown = 0;
  size_t different = 0;
  for (const MachineInstruction& instruction :
       Disassemble(Processor::kX64, AsBytes(code), expected.begin()->first, {})) {
    const auto known = expected.find(instruction.address);
    unknown += instruction.text == "(unknown)" ? 1 : 0;
    // objdump joins fwait to the instruction after it.
    const bool is_same = known != expected.end() && known->second == HexOf(instruction.bytes);
    different += is_same ? 0 : 1;
  }
  fmt::print("{} instructions: {} unknown, {} different\n", expected.size(), unknown, different);
  EXPECT_LT(different, expected.size() / 10'000);
  EXPECT_LT(unknown, expected.size() / 50);
}

// tests/data/version1-code.tlode holds the same.
Trace TraceWithGeneratedCode() {
  Trace trace;
  const StringIndex url = trace.strings.Intern("https://shop.example/app.js");
  const auto add_function = [&](const char* name, uint32_t line) {
    return trace.jit_functions.Intern(
        {trace.strings.Intern(name), url, line, 15, CodeKind::kJavaScript});
  };
  const JitFunctionIndex twice = add_function("twice", 11);
  const JitFunctionIndex total = add_function("total", 14);
  const StringIndex text = trace.strings.Intern(
      "function twice(x) {\n  return x + x;\n}\nfunction total(x) {\n  return twice(x);\n}\n");
  trace.program_text.scripts = {{twice, {url, text, 11}}, {total, {url, text, 11}}};
  trace.program_text.checksums[{{}, url}] = trace.strings.Intern("sha256:00");
  // push rbp; add eax, eax; pop rbp; ret
  const CodePieceIndex code =
      trace.program_text.code.Add({.function = total,
                                   .tier = Tier::kTurbofan,
                                   .processor = Processor::kX64,
                                   .address = 0x7000,
                                   .bytes = {0x55, 0x01, 0xC0, 0x5D, 0xC3},
                                   .lines = {{0, 14}, {1, 12, twice}, {3, 15}}});
  AddSample(trace, 1, {Frame::Jit(total, Tier::kTurbofan, 15).InCode(code, 4)});
  AddSample(trace, 2,
            {Frame::Jit(total, Tier::kTurbofan).InCode(code, 1),
             Frame::Jit(twice, Tier::kTurbofan, 12).InCode(code, 1)});
  AddSample(trace, 3, {Frame::Jit(total, Tier::kInterpreter)});
  return trace;
}

void ExpectGeneratedCode(const Files& trace) {
  const Json total = Annotate(trace, "total", {"--asm"});
  EXPECT_EQ(
      InstructionsOf(total),
      (Disassembly{
          {0x7000, "55 push"}, {0x7001, "01c0 add"}, {0x7003, "5d pop"}, {0x7004, "c3 ret"}}));
  EXPECT_EQ(total["instructions"][0]["source"], "function total(x) {");
  EXPECT_EQ(total["instructions"][1]["inlined"], "twice");
  EXPECT_EQ(total["instructions"][1]["self"], 0);
  EXPECT_EQ(total["instructions"][1]["total"], 1);
  EXPECT_EQ(total["instructions"][3]["self"], 1);
  EXPECT_EQ(total["unplaced"]["self"], 1);
  EXPECT_EQ(WeightedLines(Annotate(trace, "twice")), (Counts{{"12:   return x + x;", 1}}));
}

TEST(Assembly, GeneratedCodeAndScriptsAreSavedUnlessScrubbed) {
  const FileOf trace(TlodeBytes(TraceWithGeneratedCode()));
  ExpectGeneratedCode(trace);
  ExpectGeneratedCode(FileOf(trace.Saved({"--process", "app"})));
  ExpectGeneratedCode(Files({TRACELODE_SOURCE_DIR "/tests/data/version1-code.tlode"}));

  const FileOf scrubbed(trace.Saved({"--scrub"}));
  EXPECT_THAT(Annotate(scrubbed, "total", {"--asm"})["instructions"], IsEmpty());
  EXPECT_EQ(WeightedLines(Annotate(scrubbed, "twice")), (Counts{{"12", 1}}));
  for (const char* kind : {"CODE", "CLIN", "SCRP", "CSUM"}) {
    EXPECT_THAT(ReadFile(trace.path()), HasSubstr(kind));
    EXPECT_THAT(ReadFile(scrubbed.path()), testing::Not(HasSubstr(kind)));
  }
}

}  // namespace
}  // namespace tracelode::test
