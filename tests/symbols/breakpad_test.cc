#include <fmt/core.h>

#include <regex>

#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Breakpad, InlineRecordsGiveChainsWithTheirLines) {
  const std::string element = "hg:hg.mozilla.org/mozilla-central:dom/Element.cpp:1a2b";
  const std::string expected = fmt::format(
      "0x101a\tVector<int>::Grow()\t/src/with space/vector.h:55\n"
      "\tVector<int>::Append(int)\t/src/with space/vector.h:31\n"
      "\tElement::SetAttr(nsAtom*, int)\t{0}:20\n"
      "0x1088\tVector<int>::Append(int)\t/src/with space/vector.h:32\n"
      "\tElement::SetAttr(nsAtom*, int)\t{0}:20\n"
      "0x1030\tElement::SetAttr(nsAtom*, int)\t{0}:21\n",
      element);
  const std::string from_windows =
      "\xEF\xBB\xBF" + std::regex_replace(kBreakpadFile, std::regex("\n"), " \r\n");
  for (const std::string& text : {std::string(kBreakpadFile), from_windows}) {
    const Outcome outcome =
        Tracelode({"symbolize", FileOf(text).path(), "101a", "0x1088", "0X1030"});
    EXPECT_EQ(outcome.out, expected);
    EXPECT_EQ(outcome.messages, "");
  }
}

TEST(Breakpad, PublicSymbolEndsAtTheNextFunction) {
  const FileOf file(kBreakpadFile);
  EXPECT_THAT(FunctionsAt(file.path(), 0x1110), ElementsAre("memcpy"));
  EXPECT_THAT(FunctionsAt(file.path(), 0x1205), ElementsAre("0x1200"));
  EXPECT_THAT(FunctionsAt(file.path(), 0x1250), ElementsAre("?"));
  EXPECT_THAT(FunctionsAt(file.path(), 0x1310), ElementsAre("js::Run(int)"));
  EXPECT_THAT(FunctionsAt(file.path(), 0x1330), ElementsAre("0x1320"));
}

TEST(Breakpad, LongFileWithMalformedLines) {
  std::string text = "MODULE Linux x86_64 0 lib.so\nFILE 0 a.c\nFUNC 10 nonsense\n";
  for (int i = 1; i <= 60'000; ++i)
    text += fmt::format("FUNC {0:x}0 10 0 f{0}\n{0:x}0 10 {0} 0\n", i);
  const FileOf file(text);
  Words arguments = {"symbolize", file.path()};
  std::string expected;
  for (int i = 1; i <= 60'000; i += 7) {
    arguments.push_back(Hex(i * 16));
    expected += fmt::format("{0:#x}0\tf{0}\ta.c:{0}\n", i);
  }
  const Outcome outcome = Tracelode(arguments);
  EXPECT_TRUE(outcome.out == expected);
  EXPECT_THAT(outcome.messages, HasSubstr("has 1 malformed line"));
}

TEST(Breakpad, FoundInAFolderOrAStoreAndCheckedForIdentity) {
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x401110"));
  for (const char* path : {"any.sym", "any.pdb/000000000000000000000000000000011/any.sym"}) {
    const TempFolder folder;
    folder.Write(path, kBreakpadFile);
    EXPECT_EQ(trace.Folded({"--symbols", folder.path()}),
              (Counts{{"app.exe (100);app.exe!memcpy", 1}}));
    folder.Write(path, std::regex_replace(kBreakpadFile, std::regex("011 any"), "012 any"));
    EXPECT_EQ(trace.Problems({"--symbols", folder.path()}),
              (Counts{{"missing_symbols", 1}, {"symbol_mismatch", 1}}));
  }
}

// Breakpad reads the first 16 bytes of a build id as a GUID, which turns three fields around.
TEST(Breakpad, ElfModuleIsKnownByItsBuildId) {
  const TempFolder store;
  store.Write(
      "libxul.so/33221100554477668899AABBCCDDEEFF0/libxul.so.sym",
      "MODULE Linux x86_64 33221100554477668899AABBCCDDEEFF0 libxul.so\nFUNC 10 10 0 XRE_main\n");
  const FileOf trace(
      SampledElf("/opt/libxul.so", "00112233445566778899aabbccddeeff01020304", {0x12}));
  EXPECT_EQ(trace.Folded({"--symbols", store.path()}),
            (Counts{{"app (100);libxul.so!XRE_main", 1}}));
}

}  // namespace
}  // namespace tracelode::test
