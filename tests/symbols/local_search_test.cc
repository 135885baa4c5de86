#include <fmt/core.h>

#include "support/etl/scenario.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Runs `arrange` in an empty folder, with $L the library's folder and $ID its identity.
class LocalSearch : public testing::Test {
 protected:
  void Arrange(const TempFolder& folder, const std::string& command) const {
    folder.Shell(fmt::format("L='{}' ID={}; {}", library_.path(), library_.debug_id(), command));
  }

  WindowsLibrary library_;
};

TEST_F(LocalSearch, EveryLayoutOfAFolder) {
  const Scenario trace(library_.SampledInPaint());
  for (const char* command : {
           "cp $L/paint.pdb .",
           "cp $L/paint.pdb PAINT.PDB",
           "gcab -c -z -n paint.pd_ $L/paint.pdb",
           "install -D $L/paint.pdb paint.pdb/$ID/paint.pdb",
           "install -D $L/paint.pdb Paint.pdb/${ID,,}/Paint.pdb",
           "install -D $L/paint.pdb pa/paint.pdb/$ID/paint.pdb && touch index2.txt",
           "mkdir -p paint.pdb/$ID && gcab -c -z -n paint.pdb/$ID/paint.pd_ $L/paint.pdb",
           "mkdir -p paint.pdb/$ID && printf 'PATH:%s\\r\\n' $L/paint.pdb > paint.pdb/$ID/file.ptr",
       }) {
    const TempFolder folder;
    Arrange(folder, command);
    EXPECT_EQ(trace.Folded({"--symbols", folder.path()}), PaintIsNamed()) << command;
    EXPECT_THAT(trace.Problems({"--symbols", folder.path()}), IsEmpty()) << command;
  }
}

TEST_F(LocalSearch, OneFileOrAZipOfThem) {
  const Scenario trace(library_.SampledInPaint());
  const TempFolder folder;
  Arrange(folder,
          "cp $L/paint.pdb renamed && install -D $L/paint.pdb out/paint.pdb && zip -qr symbols.zip "
          "out");
  EXPECT_EQ(trace.Folded({"--symbols", folder.PathOf("renamed")}), PaintIsNamed());
  EXPECT_EQ(trace.Folded({"--symbols", folder.PathOf("symbols.zip")}), PaintIsNamed());
}

TEST_F(LocalSearch, InsideOrBesideTheTracesArchive) {
  for (const char* command : {
           "cp $L/paint.pdb . && mv t.etl trace",
           "install -D $L/paint.pdb symbols/paint.pdb/$ID/paint.pdb && mv t.etl trace",
           "install -D $L/paint.pdb trace.NGENPDB/paint.pdb/$ID/paint.pdb && mv t.etl trace",
           "zip -qj t.zip t.etl $L/paint.pdb && mv t.zip trace",
           "gcab -c -z -n paint.pd_ $L/paint.pdb && zip -qm t.zip t.etl paint.pd_ && mv t.zip "
           "trace",
           // The store's entry for another build is no mismatch.
           "install -D $L/paint.dll s/paint.pdb/ABCDEF0123456789/paint.pdb && "
           "install -D $L/paint.pdb s/paint.pdb/$ID/paint.pdb && zip -qrm t.zip t.etl s && mv "
           "t.zip trace",
       }) {
    const TempFolder folder;
    folder.Write("t.etl", BuildEtl(library_.SampledInPaint()));
    Arrange(folder, command);
    const Files trace({folder.PathOf("trace")});
    EXPECT_EQ(trace.Folded(), PaintIsNamed()) << command;
    EXPECT_THAT(trace.Problems({}), IsEmpty()) << command;
    EXPECT_NE(trace.Folded({"--no-symbols"}), PaintIsNamed());
  }
}

TEST_F(LocalSearch, FileOfAnotherBuildIsNeverUsed) {
  const WindowsLibrary other;
  const Scenario trace(library_.SampledInPaint());
  const Words wrong = {"--symbols", other.path()};
  EXPECT_EQ(trace.Folded(wrong),
            (Counts{{"app.exe (100);paint.dll!" + Hex(library_.OffsetOf("Paint@Canvas")), 1}}));
  EXPECT_EQ(trace.Problems(wrong), (Counts{{"missing_symbols", 1}, {"symbol_mismatch", 2}}));
  EXPECT_THAT(trace.Text("info", wrong),
              HasSubstr(fmt::format("{} has the identity {}, not {}", other.PathOf("paint.pdb"),
                                    other.debug_id(), library_.debug_id())));
  EXPECT_THAT(trace.Try("report", wrong).messages, HasSubstr("symbol_mismatch 2"));
  EXPECT_EQ(trace.Folded({"--symbols", other.path(), "--symbols", library_.path()}),
            PaintIsNamed());
}

TEST_F(LocalSearch, NtSymbolPathNamesFolders) {
  const Variable path("_NT_SYMBOL_PATH", "C:\\absent;cache*;" + library_.path());
  EXPECT_EQ(Scenario(library_.SampledInPaint()).Folded(), PaintIsNamed());
}

TEST_F(LocalSearch, OneBuildUnderTwoPathsHasOneRowAFunction) {
  std::string text = library_.SampledInPaint();
  const size_t start = text.rfind("0s image.load");
  std::string copy = text.substr(start, text.find('\n', start) - start);
  copy.replace(copy.find("base="), copy.find(" size") - copy.find("base="), "base=0x900000");
  copy.replace(copy.find("App"), 3, "Other");
  text += fmt::format("{}\n5ms sample tid=1 stack={}\n", copy,
                      0x900000 + library_.OffsetOf("Paint@Canvas"));
  const Json functions = Scenario(text).Report({"--symbols", library_.path()})["functions"];
  ASSERT_EQ(functions.size(), 1U);
  EXPECT_EQ(functions[0]["self"], 2);
}

TEST(SymbolArguments, MistakesAreRefused) {
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x400010"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--symbols", "microsfot"}), 1,
                        "--symbols microsfot is no folder"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--symbols", "ftp://host/"}), 1, "is no folder"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--symbols", ".", "--no-symbols"}), 2, "choose one"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--symbol-timeout", "soon"}), 2, "needs a time"));
  EXPECT_TRUE(IsRefused(Tracelode({"symbolize", trace.path(), "zz"}), 2, "hexadecimal"));
  EXPECT_TRUE(IsRefused(Tracelode({"symbolize", trace.path(), "10"}), 1,
                        "is not a PDB, PE, ELF or Breakpad file"));
}

TEST(SymbolArguments, PipeNamedByATraceIsNotOpened) {
  const TempFolder folder;
  folder.Shell("mkfifo pipe");
  EXPECT_EQ(FileOf(SampledElf(folder.PathOf("pipe"), "0123456789", {1})).Problems({}),
            (Counts{{"missing_symbols", 1}}));
}

}  // namespace
}  // namespace tracelode::test
