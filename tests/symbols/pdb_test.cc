#include <fmt/core.h>

#include "support/byte_writer.h"
#include "support/etl/corpus.h"
#include "support/etl/scenario.h"
#include "support/symbols/generated_program.h"
#include "support/symbols/msf_editor.h"
#include "support/symbols/sample_library.h"
#include "symbols/pdb/inline_site.h"
#include "symbols/symbol_file.h"

namespace tracelode::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

constexpr size_t kDbi = 3;

// The DBI stream ends with the numbers of 11 further streams.
size_t ExtraStreamField(const PdbStreams& streams, size_t index) {
  return streams[kDbi].size() - 22 + 2 * index;
}

void AddExtraStream(PdbStreams& streams, size_t index, const std::string& content) {
  Patch(streams[kDbi], ExtraStreamField(streams, index), streams.size(), 2);
  streams.push_back(content);
}

TEST(Pdb, InlinedCallsAreFramesAndCallersAreLookedUpBeforeTheirReturnAddress) {
  const WindowsLibrary library;
  const uint64_t after_call = library.ReturnFromFail();
  const Scenario trace(library.Sampled({{after_call, library.OffsetOf("Fail")}, {after_call}}));
  const Words symbols = {"--symbols", library.path()};
  EXPECT_EQ(
      trace.Folded(symbols),
      (Counts{
          {"app.exe (100);paint.dll!gfx::Canvas::Paint;paint.dll!gfx::Canvas::Check;paint.dll!Fail",
           1},
          {"app.exe (100);paint.dll!gfx::Canvas::Paint", 1}}));
  EXPECT_THAT(trace.Problems(symbols), IsEmpty());

  const std::string file = library.PathOf("paint.cc");
  EXPECT_EQ(trace.Folded({"--symbols", library.path(), "--lines"}),
            (Counts{{fmt::format("app.exe (100);paint.dll!gfx::Canvas::Paint {0}:17;"
                                 "paint.dll!gfx::Canvas::Check {0}:12;paint.dll!Fail {0}:8",
                                 file),
                     1},
                    {fmt::format("app.exe (100);paint.dll!gfx::Canvas::Paint {}:18", file), 1}}));

  const Json paint = FindBy(trace.Report(symbols)["functions"], "name", "gfx::Canvas::Paint");
  EXPECT_EQ(paint["self"], 1);
  EXPECT_EQ(paint["total"], 2);
  const Json hottest = trace.Report({"--symbols", library.path(), "--lines"})["functions"];
  EXPECT_EQ(FindBy(hottest, "line", 18)["file"], file);
  const Json module = FindBy(trace.Info(symbols)["modules"], "name", "paint.dll");
  EXPECT_EQ(module["symbols"], "lines");
  EXPECT_EQ(module["symbols_from"], library.PathOf("paint.pdb"));
}

TEST(Pdb, PublicSymbolsAreUndecorated) {
  for (const char* architecture : {"x86_64", "i686", "aarch64"}) {
    const WindowsLibrary library("", architecture);
    const std::string pdb = library.PathOf("paint.pdb");
    EXPECT_THAT(FunctionsAt(pdb, library.OffsetOf("Paint@Canvas") + 4),
                ElementsAre("gfx::Canvas::Paint"));
    EXPECT_THAT(FunctionsAt(pdb, library.OffsetOf("^_?Draw$")), ElementsAre("Draw"))
        << architecture;
  }
}

TEST(Pdb, PrivateFunctionDoesNotTakeThePublicNameBeforeIt) {
  // Either its own contribution or the library's unwind table tells where it starts.
  const WindowsLibrary apart("-ffunction-sections");
  EXPECT_THAT(FunctionsAt(apart.PathOf("paint.pdb"), apart.OffsetOf("Hidden") + 1),
              ElementsAre("?"));

  const WindowsLibrary library("");
  const uint64_t hidden = library.OffsetOf("Hidden");
  const Scenario trace(
      library.Sampled({{hidden + 1}, {hidden + 6}, {library.OffsetOf("AfterLeaf")}}));
  EXPECT_EQ(trace.Folded({"--symbols", library.path()}),
            (Counts{{"app.exe (100);paint.dll!" + Hex(hidden), 2},
                    {"app.exe (100);paint.dll!AfterLeaf", 1}}));
  EXPECT_EQ(trace.Problems({"--symbols", library.path()}), (Counts{{"partial_symbols", 1}}));
}

TEST(Pdb, OmapLeadsBackToWhereTheCodeWasLinked) {
  const WindowsLibrary library;
  const uint64_t paint = library.OffsetOf("Paint@Canvas");
  const uint64_t leaf = library.OffsetOf("^Leaf");
  PdbStreams streams = SplitPdb(ReadFile(library.PathOf("paint.pdb")));
  const std::string sections = streams[NumberAt(streams[kDbi], ExtraStreamField(streams, 5), 2)];
  // A tool put Leaf first, then code of its own, then Paint, in a section that it moved.
  AddExtraStream(streams, 3,
                 ByteWriter()
                     .U32(0x9000)
                     .U32(leaf)
                     .U32(0x9010)
                     .U32(0)
                     .U32(0x9020)
                     .U32(paint)
                     .U32(0x9040)
                     .U32(0)
                     .bytes());
  AddExtraStream(streams, 10, sections);
  std::string moved = sections;
  Patch(moved, 12, 0x9000, 4);
  AddExtraStream(streams, 5, moved);
  const std::string pdb = library.PathOf("moved.pdb");
  WritePdb(pdb, streams, 512);

  EXPECT_THAT(library.Shell("llvm-pdbutil-19 dump --streams moved.pdb"),
              HasSubstr("Omap To Source"));
  EXPECT_THAT(FunctionsAt(pdb, 0x9001), ElementsAre("Leaf"));
  EXPECT_THAT(FunctionsAt(pdb, 0x9011), ElementsAre("?"));
  EXPECT_THAT(FunctionsAt(pdb, 0x9020 + library.ReturnFromFail() - 1 - paint),
              ElementsAre("gfx::Canvas::Check", "gfx::Canvas::Paint"));
  EXPECT_THAT(FunctionsAt(pdb, paint), ElementsAre("?"));
}

TEST(Pdb, SeparatedCodeBelongsToItsProcedure) {
  const WindowsLibrary library;
  constexpr uint64_t kTextStart = 0x1000;
  const uint64_t hidden = library.OffsetOf("Hidden");
  PdbStreams streams = SplitPdb(ReadFile(library.PathOf("paint.pdb")));
  // Hidden's procedure record becomes one for a cold part of Paint, as cvinfo.h lays it out.
  ByteWriter record;
  record.U16(0x1132).U32(0).U32(0).U32(8).U32(0).U32(hidden - kTextStart);
  record.U32(library.OffsetOf("Paint@Canvas") - kTextStart).U16(1).U16(1);
  const std::string ending = ByteWriter().U32(hidden - kTextStart).U16(1).bytes();
  for (std::string& stream : streams) {
    const size_t name = stream.find("Hidden");
    if (name == std::string::npos || name < 37 || stream.substr(name - 7, 6) != ending) continue;
    stream.replace(name - 37, record.bytes().size(), record.bytes());
  }
  WritePdb(library.PathOf("cold.pdb"), streams);
  EXPECT_THAT(FunctionsAt(library.PathOf("cold.pdb"), hidden + 7),
              ElementsAre("gfx::Canvas::Paint"));
  EXPECT_THAT(FunctionsAt(library.PathOf("cold.pdb"), hidden + 8),
              testing::Not(ElementsAre("gfx::Canvas::Paint")));
}

class CountedSource : public ByteSource {
 public:
  explicit CountedSource(SharedSource whole) : whole_(std::move(whole)) {}

  uint64_t size() const override { return whole_->size(); }
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    bytes_read_ += out.size();
    return whole_->ReadInto(offset, out).size();
  }

  SharedSource whole_;
  mutable uint64_t bytes_read_ = 0;
};

TEST(Pdb, OnlyTheCompilandOfALookupIsRead) {
  const TempFolder folder;
  BuildPeProgram(folder.path(), {.units = 16, .functions_per_unit = 40}, "x86_64");
  const auto pdb = std::make_shared<CountedSource>(OpenSource(folder.PathOf("program.pdb")));
  std::vector<Lookup> lookups = {{0x1100}};
  Names names;
  OpenSymbolFile({"program.pdb", pdb}, 0)->Name(lookups, {}, names);
  ASSERT_TRUE(lookups[0].place.valid());
  EXPECT_TRUE(names.places[lookups[0].place].file.valid());
  EXPECT_LT(pdb->bytes_read(), pdb->size() / 8);
}

TEST(Pdb, AgeIsThatOfTheDbiStream) {
  const WindowsLibrary library;
  const Scenario trace(library.SampledInPaint());
  PdbStreams streams = SplitPdb(ReadFile(library.PathOf("paint.pdb")));
  library.Shell("rm paint.dll");
  Patch(streams[1], 8, 7, 4);  // As source indexing does.
  WritePdb(library.PathOf("paint.pdb"), streams);
  EXPECT_EQ(trace.Folded({"--symbols", library.path()}), PaintIsNamed());

  Patch(streams[kDbi], 8, 2, 4);
  WritePdb(library.PathOf("paint.pdb"), streams);
  EXPECT_THAT(trace.Problems({"--symbols", library.path()}), Contains(Key("symbol_mismatch")));
}

// MSVC wrote the first site for __scrt_is_nonwritable_in_current_image; clang never uses annotation
// 12. The ranges are as llvm-pdbutil lists them.
TEST(Pdb, InlineRangesWithALengthOfTheirOwn) {
  const std::string annotations = ByteWriter().Hex("0B07060A030E06040312060C0C0B0800").bytes();
  std::vector<pdb::InlineRange> ranges;
  pdb::DecodeInlineRanges(AsBytes(annotations), {0, 100}, ranges);
  Words listed;
  for (const pdb::InlineRange& range : ranges) {
    listed.push_back(fmt::format("{:x}-{:x} {}", range.begin, range.end, range.source.line));
  }
  EXPECT_THAT(listed, ElementsAre("7-15 100", "15-27 105", "27-2f 107", "2f-3a 113"));
}

TEST(Pe, ExportsNameOnlyTheirOwnCode) {
  for (const std::string architecture : {"x86_64", "i686", "aarch64"}) {
    const WindowsLibrary library("", architecture);
    library.Shell("rm paint.pdb");
    const std::string dll = library.PathOf("paint.dll");
    const uint64_t hidden = library.OffsetOf("Hidden");
    SCOPED_TRACE(architecture);
    EXPECT_THAT(FunctionsAt(dll, library.OffsetOf("^_?Draw") + 8), ElementsAre("Draw"));
    EXPECT_THAT(FunctionsAt(dll, library.OffsetOf("^_?Leaf") + 4), ElementsAre("Leaf"));
    EXPECT_THAT(FunctionsAt(dll, library.OffsetOf("AfterLeaf") + 4), ElementsAre("?"));
    // x86 has no unwind table to group by.
    EXPECT_THAT(FunctionsAt(dll, hidden + 8),
                ElementsAre(architecture == "i686" ? "?" : Hex(hidden)));
  }
}

TEST(Pe, UnmergedTraceFindsThePdbThroughTheLibrary) {
  const WindowsLibrary library;
  std::string etl = BuildEtl(library.Sampled({{library.OffsetOf("Paint@Canvas")}}, "merged=no"));
  EXPECT_THAT(FileOf(etl).Problems({"--symbols", library.path()}),
              Contains(Key("symbol_mismatch")));

  // The kernel's own event has the link time 24 bytes after the base.
  const std::string dll = ReadFile(library.PathOf("paint.dll"));
  Patch(etl, etl.find(ByteWriter().U64(0x7ff000000000).bytes()) + 24,
        NumberAt(dll, NumberAt(dll, 0x3C, 4) + 8, 4), 4);
  EXPECT_EQ(FileOf(etl).Folded({"--symbols", library.path()}), PaintIsNamed());
}

TEST(SymbolDamage, UnusableFilesAreNamedWithTheirCause) {
  const WindowsLibrary library;
  const Scenario trace(library.SampledInPaint());
  const std::string pdb = ReadFile(library.PathOf("paint.pdb"));
  for (const auto& [content, cause] : std::map<std::string, std::string>{
           {"", "is empty"},
           {pdb.substr(0, pdb.size() - 1), "is cut short"},
           {"BSJB....", "is a portable PDB"},
           {"Microsoft MSFZ Container", "is a compressed (MSFZ) PDB"},
           {"<html>Sign in</html>", "is a web page"}}) {
    const TempFolder folder;
    folder.Write("paint.pdb", content);
    EXPECT_THAT(ProblemMessage(trace.Info({"--symbols", folder.path()}), "unreadable_symbols"),
                HasSubstr(folder.PathOf("paint.pdb") + " " + cause));
  }
}

TEST_F(Corpus, NativeImagePdbsInTheArchiveNameTheirFrames) {
  const Files trace = Open("pv-win7/net.4.5.x86.etl.zip");
  std::string stacks;
  for (const auto& [stack, weight] : trace.Folded()) stacks += stack + "\n";
  // Calls that the .NET Framework's reference source makes. A wrong section address would break
  // each.
  for (const char* call :
       {"mscorlib.ni.dll!System.Globalization.DateTimeFormatInfo.get_CurrentInfo();"
        "mscorlib.ni.dll!System.Globalization.CultureInfo.GetFormat(System.Type)",
        "System.Xml.XmlParserContext);System.Xml.ni.dll!System.Xml.XmlReaderSettings.CreateReader(",
        "System.ni.dll!System."}) {
    EXPECT_THAT(stacks, HasSubstr(call));
  }
  EXPECT_EQ(stacks.find(".ni.dll!0x"), std::string::npos);
  EXPECT_EQ(trace.Problems({})["partial_symbols"], 3);

  const TempFolder folder;
  folder.Shell("7z x -so '" + trace.path() + "' '*Xml.ni.pdb' > System.Xml.ni.pdb");
  EXPECT_THAT(Tracelode({"symbolize", folder.PathOf("System.Xml.ni.pdb"), "0xC0000"}).messages,
              HasSubstr("has no section headers"));
}

}  // namespace
}  // namespace tracelode::test
