#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include "support/sample_library.h"
#include "symbols/demangle.h"
#include "symbols/files/kernel_symbols.h"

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

TEST(Kernel, RunningKernelIsNamedFromItsSymbolList) {
  const TempFolder folder;
  const auto address_of = [&](const std::string& name) {
    return std::stoull("0" + folder.Shell("awk '$3 == \"" + name +
                                          "\" { print $1; exit }' /proc/kallsyms || true"),
                       nullptr, 16);
  };
  const std::string notes = folder.Shell("od -An -v -tx1 /sys/kernel/notes | tr -d ' \\n'");
  const size_t note = notes.find("1400000003000000474e5500");  // 20 bytes, a build id, "GNU".
  if (address_of("_text") == 0 || note == std::string::npos)
    GTEST_SKIP() << "the kernel hides its symbols";

  const uint64_t offset = address_of("vfs_read") - address_of("_text") + 8;
  EXPECT_EQ(FileOf(SampledElf("[kernel]", notes.substr(note + 24, 40), {offset}, true)).Folded(),
            OneSampleIn("[kernel]!vfs_read"));
  EXPECT_EQ(FileOf(SampledElf("[kernel]", "0123456789", {offset}, true)).Folded(),
            OneSampleIn("[kernel]!" + Hex(offset)));
}

Words KernelNames(const std::string& list, const std::string& module, uint64_t base,
                  std::vector<Lookup> lookups) {
  Names names;
  OpenKernelSymbols({MemorySource({list.begin(), list.end()}), "id", module, base})
      ->Name(lookups, {}, names);
  Words found;
  for (const Lookup& lookup : lookups) {
    found.emplace_back(lookup.place.valid() ? names.strings[names.places[lookup.place].function]
                                            : "?");
  }
  return found;
}

TEST(Kernel, ListKeepsModulesAndDataApart) {
  const std::string list =
      "ffffffff81000000 T _text\nffffffff81000100 t helper.isra.0\nffffffff81000200 T _etext\n"
      "ffffffffc0001000 t ext4_read\t[ext4]\nffffffffc0001100 d table\t[ext4]\nffffffffc0002000 t "
      "other\t[xfs]\n";
  EXPECT_THAT(KernelNames(list, "", 0, {{0x110}, {0x210}, {0x3f001010}}),
              ElementsAre("helper", "?", "?"));
  EXPECT_THAT(KernelNames(list, "ext4", 0xffffffffc0001000, {{0x10}, {0x110}, {0x1010}}),
              ElementsAre("ext4_read", "?", "?"));
  EXPECT_THROW(KernelNames("0000000000000000 T _text\n", "", 0, {{0x10}}), Error);
}

TEST(Demangle, AgreesWithBinutils) {
  for (const std::string symbol :
       {"_ZN7mozilla3dom7Element7SetAttrEiP6nsAtom", "_ZNK2v88internal4Heap8CapacityEv",
        "_ZN12_GLOBAL__N_13RunEv", "malloc"}) {
    EXPECT_EQ(Demangle(symbol) + "\n", TempFolder().Shell("c++filt " + symbol));
  }

  for (const std::string symbol :
       {"_ZN4core3ptr46drop_in_place$LT$alloc..vec..Vec$LT$u8$GT$$GT$17h0123456789abcdefE",
        "_ZN60_$LT$std..io..error..Error$u20$as$u20$core..fmt..Display$GT$3fmt17h9a3c5e7f1b2d4680E",
        "_RNvNtCs1234_7mycrate6parser5parse", "_RINvCs1234_7mycrate4swapjEB2_"}) {
    EXPECT_EQ(Demangle(symbol) + "\n", TempFolder().Shell("c++filt --no-verbose '" + symbol + "'"));
  }
}

TEST(Demangle, LeavesOutWhatSplitsOneFunction) {
  EXPECT_EQ(Demangle("_Z3maxIiET_S0_S0_"), "max<int>(int, int)");
  EXPECT_EQ(Demangle("_ZN2js3RunEi.constprop.0.cold"), "js::Run(int)");
  EXPECT_EQ(Demangle("parse.part.0"), "parse");
  EXPECT_EQ(Demangle("runtime.mallocgc"), "runtime.mallocgc");
  EXPECT_EQ(Demangle("_ZN3std2rt10lang_start17h0123456789abcdefE.llvm.1234"),
            "std::rt::lang_start");
  EXPECT_EQ(Demangle("_Znot valid"), "_Znot valid");
  const std::string deep = "_Z1f" + std::string(1'000'000, 'P') + "i";
  EXPECT_TRUE(Demangle(deep) == deep);
}

TEST(Demangle, MicrosoftNamesHaveNoParameters) {
  EXPECT_EQ(Undecorate("?Paint@Canvas@gfx@@QEBAHP6AXH@Z@Z", false), "gfx::Canvas::Paint");
  EXPECT_EQ(Undecorate("??RFunctor@@QEAAXXZ", false), "Functor::operator()");
  EXPECT_EQ(Undecorate("??1?$Box@H@@QEAA@XZ", false), "Box<int>::~Box<int>");
  EXPECT_EQ(Undecorate("_NtClose@4", true), "NtClose");
  EXPECT_EQ(Undecorate("@Fast@8", true), "Fast");
  EXPECT_EQ(Undecorate("__chkstk", false), "__chkstk");
  EXPECT_EQ(Undecorate("?broken", false), "?broken");
}

}  // namespace
}  // namespace tracelode::test
