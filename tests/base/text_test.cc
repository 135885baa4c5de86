#include "base/io/progress.h"
#include "base/text/glob.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using std::string_view_literals::operator""sv;
using testing::ElementsAre;

TEST(ByteReader, ReadPastTheEndFailsForGood) {
  ByteReader reader(AsBytes("\x01\x02\x03"));
  EXPECT_EQ(reader.U16(), 0x0201);
  EXPECT_EQ(reader.U16(), 0);
  EXPECT_EQ(reader.U8(), 0);
  EXPECT_FALSE(reader.ok());
  EXPECT_EQ(LoadOrZero<uint32_t>(AsBytes("abcd"), SIZE_MAX - 1), 0U);
}

TEST(Text, BrokenEncodingsBecomeValidUtf8) {
  EXPECT_EQ(Utf16ToUtf8(AsBytes("a\0\x3D\xD8\x00\xDE\x3D\xD8z\0"sv)), "a😀�z");
  EXPECT_EQ(NarrowToUtf8(AsBytes("gr\xF6\xDF")), "größ");
  EXPECT_EQ(NarrowToUtf8(AsBytes("größ")), "größ");
  EXPECT_EQ(Printable("\xC0\x80 \xED\xA0\x80 \xF0\x9F"), "�� ��� ��");
}

TEST(Text, Globs) {
  EXPECT_TRUE(MatchesGlob("TodoMVC.Add-sync", "*.*-sync"));
  EXPECT_FALSE(MatchesGlob("TodoMVC.Add-async", "*.Add-sync"));
  EXPECT_TRUE(MatchesGlob("größe", "gr??e*"));
  EXPECT_TRUE(MatchesGlob("a*[b]", "a\\*[b]"));
  EXPECT_FALSE(MatchesGlob("ax[b]", "a\\*[b]"));
  EXPECT_FALSE(MatchesGlob(std::string(5000, 'a'), "*a*a*a*a*a*a*a*a*b"));
}

TEST(Text, GlobsAsARegularExpression) {
  const std::vector<std::string> globs = {"w?rm-*", R"(a\*[b].\c)"};
  EXPECT_EQ(RegExpOfGlobs(globs), R"(^w.rm-.*$|^a\*\[b\]\.\\c$)");
  EXPECT_EQ(RegExpOfGlobs({}), "");
}

TEST(TerminalText, FitsByColumnsNotBytes) {
  EXPECT_EQ(DisplayWidth("aé測"), 4U);
  EXPECT_EQ(Elide("abcdefghij", 6), "abc…ij");
  EXPECT_EQ(Elide("測定測定測定", 6), "測…定");
  EXPECT_THAT(Wrap("one two three-and-more x", 8), ElementsAre("one two", "three-and-more", "x"));
}

TEST(Units, DurationsParseExactly) {
  EXPECT_EQ(ParseDuration("1.5s"), 1'500'000'000);
  EXPECT_EQ(ParseDuration(".1ms"), 100'000);
  EXPECT_EQ(ParseDuration("4.000000007s"), 4'000'000'007);
  EXPECT_EQ(ParseDuration("30µs"), 30'000);
  EXPECT_EQ(ParseDuration("1.5min"), 90'000'000'000);
  EXPECT_EQ(ParseDuration("0"), 0);
  for (const char* wrong : {"", "5", "s", ".s", "1.2.3s", "-1s", "1,5s", "1e3s",
                            "99999999999999999999s", "9999999999h"}) {
    EXPECT_EQ(ParseDuration(wrong), std::nullopt) << wrong;
  }
}

TEST(Units, Formats) {
  EXPECT_EQ(FormatCount(-1234567), "-1,234,567");
  EXPECT_EQ(FormatCount(999), "999");
  EXPECT_EQ(FormatDuration(1'250'000), "1.25 ms");
  EXPECT_EQ(FormatUtc(951'782'400, 120'000'000), "2000-02-29T00:00:00.12Z");
}

TEST(Progress, DrawsOnATerminalOnlyAndClearsItsLine) {
  CapturedOutput terminal(60);
  CapturedOutput pipe;
  CapturedOutput quick(60);
  for (CapturedOutput* out : {&terminal, &pipe, &quick}) {
    Progress progress(*out, std::chrono::hours(out == &quick ? 1 : 0));
    progress.BeginStage("Reading", 4);
    progress.Advance(1);
  }
  EXPECT_EQ(terminal.text(), "\r\x1b[K[####---------------]  25% Reading\r\x1b[K");
  EXPECT_EQ(pipe.text(), "");
  EXPECT_EQ(quick.text(), "");
}

TEST(Units, ByteCountsAsUsersTypeThem) {
  for (const char* text : {"65536", "64k", "64K", "64KiB", "64 kB", "0.0625M"})
    EXPECT_EQ(ParseByteCount(text), 65536) << text;
  for (const char* text : {"", "k", "-1", "64x", "64kk", "99999999999999999999"})
    EXPECT_EQ(ParseByteCount(text), std::nullopt) << text;
}

}  // namespace
}  // namespace tracelode::test
