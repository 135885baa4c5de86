#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kPaint = "gfx::Canvas::Paint(int)";
constexpr const char* kSplitOff =
    "objcopy --only-keep-debug libpaint.so apart.debug && "
    "objcopy --strip-all --add-gnu-debuglink=apart.debug libpaint.so";

Counts OneSampleIn(const std::string& label) {
  return {{"app (100);" + label, 1}};
}

TEST(Elf, ModuleIsFoundAtItsOwnPathUnlessItWasRebuilt) {
  const LinuxLibrary library;
  const uint64_t paint = library.OffsetOf("Canvas5Paint");
  const FileOf trace(SampledElf(library.PathOf("libpaint.so"), library.build_id(), {paint}));
  const Counts named = trace.Folded();
  ASSERT_EQ(named.size(), 1U);
  EXPECT_THAT(named.begin()->first, HasSubstr(fmt::format("libpaint.so!{}", kPaint)));
  EXPECT_EQ(trace.Report({"--callers", "gfx::Canvas::Paint"})["total"], 1);

  const LinuxLibrary rebuilt;
  rebuilt.Shell("cp libpaint.so " + library.path());
  EXPECT_EQ(trace.Folded(), OneSampleIn("libpaint.so!" + Hex(paint)));
  EXPECT_THAT(ProblemMessage(trace.Info(), "symbol_mismatch"),
              HasSubstr(fmt::format("has the build id {}, not {}", rebuilt.build_id(),
                                    library.build_id())));
}

TEST(Elf, SymbolTableNamesPrivateFunctions) {
  const LinuxLibrary library("");
  EXPECT_THAT(FunctionsAt(library.PathOf("libpaint.so"), library.OffsetOf("Hidden") + 2),
              ElementsAre("Hidden(int)"));
}

TEST(Elf, StrippedLibraryGroupsByUnwindEntry) {
  const LinuxLibrary library;
  library.Shell("strip libpaint.so");
  const uint64_t hidden = library.OffsetOf("AfterLeaf");
  const FileOf trace(SampledElf(library.PathOf("libpaint.so"), library.build_id(),
                                {hidden + 1, hidden + 6, library.OffsetOf("^Leaf") + 1}));
  EXPECT_EQ(trace.Folded(), (Counts{{"app (100);libpaint.so!" + Hex(hidden), 2},
                                    {"app (100);libpaint.so!Leaf", 1}}));
  EXPECT_EQ(trace.Problems({}), (Counts{{"partial_symbols", 1}}));
}

TEST(Elf, DebugFileIsFoundByBuildIdWithoutTheLibrary) {
  const LinuxLibrary library;
  const std::string& id = library.build_id();
  const TempFolder store;
  library.Shell(kSplitOff);
  store.Write(fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)),
              ReadFile(library.PathOf("apart.debug")));
  const FileOf trace(SampledElf("/elsewhere/libpaint.so", id, {library.OffsetOf("AfterLeaf")}));
  EXPECT_EQ(trace.Folded({"--symbols", store.path()}), OneSampleIn("libpaint.so!AfterLeaf(int)"));
  EXPECT_THAT(trace.Problems({"--symbols", store.path()}), IsEmpty());
  EXPECT_EQ(trace.Problems({}), (Counts{{"missing_symbols", 1}}));
}

TEST(Elf, DebugLinkWithoutBuildIdIsCheckedByItsChecksum) {
  const LinuxLibrary library("-g -Wl,--build-id=none");
  library.Shell(kSplitOff);
  const uint64_t offset = library.OffsetOf("AfterLeaf");
  EXPECT_THAT(FunctionsAt(library.PathOf("libpaint.so"), offset), ElementsAre("AfterLeaf(int)"));

  library.Shell("echo >> apart.debug");
  const Outcome outcome = Tracelode({"symbolize", library.PathOf("libpaint.so"), Hex(offset)});
  EXPECT_EQ(outcome.out, fmt::format("{0:#x}\t{0:#x}\t\n", offset));
  EXPECT_THAT(outcome.messages, HasSubstr("apart.debug has the checksum"));
}

TEST(Elf, DwarfThatCannotBeReadLeavesTheSymbolTableAndSaysWhy) {
  for (const auto& [spoil, cause] : std::map<std::string, std::string>{
           {"echo nonsense > junk && objcopy --update-section .debug_info=junk libpaint.so",
            "has damaged DWARF"},
           {"cp libpaint.so twin && dwz -m gone libpaint.so twin && rm gone",
            "which was not found"}}) {
    const LinuxLibrary library;
    library.Shell(spoil);
    const Outcome outcome = Tracelode(
        {"symbolize", library.PathOf("libpaint.so"), Hex(library.OffsetOf("Canvas5Paint"))});
    EXPECT_THAT(outcome.out, testing::EndsWith(fmt::format("\t{}\t\n", kPaint)));
    EXPECT_THAT(outcome.messages, HasSubstr(cause));
  }
}

TEST(Elf, DiscardedFunctionLendsNeitherNameNorLine) {
  // The linker leaves its description at address zero, from where it reaches over the real code.
  const TempFolder folder;
  std::string source = "volatile int sink;\nint main() { sink = 1; }\nvoid Dead() {\n";
  for (int line = 0; line < 2000; ++line) source += "  sink = 2;\n";
  folder.Write("main.cc", source + "}\n");
  folder.Shell("g++ -g -O1 -ffunction-sections -Wl,--gc-sections -pie main.cc -o program");
  const uint64_t start =
      std::stoull(folder.Shell("nm program | awk '$3 == \"main\" { print $1 }'"), nullptr, 16);
  for (uint64_t offset = start; offset < start + 16; ++offset) {
    EXPECT_THAT(Tracelode({"symbolize", folder.PathOf("program"), Hex(offset)}).out,
                testing::MatchesRegex("0x[0-9a-f]+\tmain\t(.*main.cc:2)?\n"));
  }
}

TEST(Elf, PrivateInlinedFunctionsGetTheirScope) {
  const TempFolder folder;
  folder.Write("main.cc",
               "volatile int sink;\nnamespace { struct Job { void Run() { sink = 1; } }; }\n"
               "int main() { Job().Run(); }\n");
  folder.Shell("g++ -g -O2 -fcf-protection=none -pie main.cc -o program");
  const uint64_t start =
      std::stoull(folder.Shell("nm program | awk '$3 == \"main\" { print $1 }'"), nullptr, 16);
  EXPECT_THAT(FunctionsAt(folder.PathOf("program"), start),
              ElementsAre("(anonymous namespace)::Job::Run", "main"));
}

TEST(Elf, VdsoOfThisKernel) {
  void* vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = vdso == nullptr ? nullptr : dlsym(vdso, "__vdso_clock_getres");
  if (function == nullptr) GTEST_SKIP() << "this system has no such vDSO";
  const uint64_t base = getauxval(AT_SYSINFO_EHDR);
  const TempFolder folder;
  folder.Write("vdso", {reinterpret_cast<const char*>(base), 4096});
  const std::string id =
      folder.Shell("readelf -n vdso 2>/dev/null | awk '/Build ID/ { printf \"%s\", $3; exit }'");

  const uint64_t offset = reinterpret_cast<uint64_t>(function) - base;
  EXPECT_EQ(FileOf(SampledElf("[vdso]", id, {offset + 1})).Folded(),
            OneSampleIn("[vdso]!clock_getres"));
  EXPECT_EQ(FileOf(SampledElf("[vdso]", "0123456789", {offset})).Folded(),
            OneSampleIn("[vdso]!" + Hex(offset)));
}

TEST(Elf, CompressedSectionThatIsDamagedOrHugeIsReported) {
  const LinuxLibrary library("-g -gz=zlib -Wl,--build-id");
  const FileOf trace(SampledElf(library.PathOf("libpaint.so"), library.build_id(),
                                {library.OffsetOf("Canvas5Paint")}));
  const std::string sound = ReadFile(library.PathOf("libpaint.so"));
  const size_t section =
      std::stoul(library.Shell("objdump -h libpaint.so | awk '$2 == \".debug_line\" { print $6 }'"),
                 nullptr, 16);
  // Two bytes of the expanded size, and one of the stream.
  for (const size_t offset : {8, 13, 24}) {
    std::string spoiled = sound;
    spoiled[section + offset] ^= 0x40;
    library.Write("libpaint.so", spoiled);
    EXPECT_THAT(trace.Text("info"), HasSubstr("cannot be expanded")) << offset;
  }
}

}  // namespace
}  // namespace tracelode::test
