#include <fmt/core.h>

#include "support/harness.h"
#include "support/symbols/generated_program.h"
#include "support/symbols/llvm_symbolizer.h"
#include "support/symbols/msf_editor.h"

namespace tracelode::test {
namespace {

constexpr size_t kSeededOffsets = 10'000;

// `symbols` is what Tracelode is given.
void ExpectAgreement(
    const TempFolder& folder, const std::string& program, const std::string& symbols,
    const std::function<void()>& after_llvm = [] {}) {
  const std::string offsets = WriteSeededOffsets(program, kSeededOffsets);
  const auto llvm =
      ParseLlvmSymbolizer(folder.Shell(LlvmSymbolizerCommand(program) + " < " + offsets));
  after_llvm();
  const auto ours = ParseSymbolize(
      folder.Shell(fmt::format("'{}' symbolize '{}' - < {}", TRACELODE_PROGRAM, symbols, offsets)));

  Agreement agreement = Compare(ours, llvm);
  EXPECT_EQ(ours.size(), kSeededOffsets);
  EXPECT_GT(agreement.named, kSeededOffsets * 8 / 10);
  EXPECT_GT(agreement.inlined, kSeededOffsets * 4 / 10);
  EXPECT_EQ(agreement.differences.size(), 0U);
  agreement.differences.resize(std::min<size_t>(agreement.differences.size(), 3));
  EXPECT_THAT(agreement.differences, testing::IsEmpty());
}

void ExpectPdbAgreement(const std::string& architecture, const std::string& link_flags = "") {
  const TempFolder folder;
  const std::string program = BuildPeProgram(folder.path(), {}, architecture, link_flags);
  ExpectAgreement(folder, program, "program.pdb", [&] { folder.Shell("rm program.exe"); });
}

void ExpectElfAgreement(const std::string& compiler, const std::string& afterwards = "true") {
  const TempFolder folder;
  const std::string program = BuildElfProgram(folder.path(), {}, compiler);
  ExpectAgreement(folder, program, program, [&] { folder.Shell(afterwards); });
}

TEST(AgreesWithLlvm, PdbX64) {
  ExpectPdbAgreement("x86_64");
}
TEST(AgreesWithLlvm, PdbX86) {
  ExpectPdbAgreement("i686");
}
TEST(AgreesWithLlvm, PdbArm64) {
  ExpectPdbAgreement("aarch64");
}
TEST(AgreesWithLlvm, PdbWithLargePages) {
  ExpectPdbAgreement("x86_64", "/pdbpagesize:32768");
}

TEST(AgreesWithLlvm, PdbOfMoreThanFourGigabytes) {
  const TempFolder folder;
  const std::string program = BuildPeProgram(folder.path(), {}, "x86_64");
  WritePdb(folder.PathOf("huge.pdb"), SplitPdb(ReadFile(folder.PathOf("program.pdb"))), 8192,
           uint64_t{5} << 30);
  ExpectAgreement(folder, program, "huge.pdb");
}

TEST(AgreesWithLlvm, GccDwarf5) {
  ExpectElfAgreement("g++ -gdwarf-5");
}
TEST(AgreesWithLlvm, GccDwarf4AtAFixedAddress) {
  ExpectElfAgreement("g++ -gdwarf-4 -no-pie");
}
TEST(AgreesWithLlvm, ClangDwarf5) {
  ExpectElfAgreement("clang++-14 -gdwarf-5");
}
TEST(AgreesWithLlvm, ClangDwarf4For32Bits) {
  ExpectElfAgreement("clang++-14 -gdwarf-4 -m32");
}
TEST(AgreesWithLlvm, SplitDwarf) {
  ExpectElfAgreement("g++ -g -gsplit-dwarf");
}

TEST(AgreesWithLlvm, CompressedDwarfBehindADebugLink) {
  ExpectElfAgreement(
      "g++ -g",
      "mkdir .debug && objcopy --only-keep-debug --compress-debug-sections=zlib program "
      ".debug/apart && objcopy --strip-all --add-gnu-debuglink=.debug/apart program");
}

TEST(AgreesWithLlvm, DwarfCompressedWithZstd) {
  ExpectElfAgreement("g++ -g", "llvm-objcopy-19 --compress-debug-sections=zstd program");
}

TEST(AgreesWithLlvm, DwarfSharedByDwz) {
  ExpectElfAgreement("g++ -g",
                     "cp program twin && dwz -m shared.debug -M shared.debug program twin && "
                     "readelf -S program | grep -q gnu_debugaltlin");
}

}  // namespace
}  // namespace tracelode::test
