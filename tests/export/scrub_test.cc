#include <fmt/core.h>

#include "analysis/transform/scrubber.h"
#include "base/text/text.h"
#include "export/export_format.h"
#include "formats/tlode/chunks.h"
#include "support/byte_writer.h"
#include "support/etl/corpus.h"
#include "support/etl/scenario.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

std::string Decompressed(const std::string& output) {
  if (output.starts_with("\x1F\x8B")) {
    const TempFolder folder;
    return folder.Shell("gzip -dc < " + folder.Write("packed", output));
  }
  if (!output.starts_with(tlode::kMagic)) return output;
  const SharedSource file = MemorySource({output.begin(), output.end()});
  std::string text;
  tlode::ChunkReader chunks(*file);
  while (const std::optional<tlode::Chunk> chunk = chunks.Next()) text += AsText(chunk->content);
  return text;
}

// Every secret starts with "zq". zquser and zqhost also stand where nothing marks them as names.
class Scrub : public testing::Test {
 protected:
  Scrub() {
    const std::string machine =
        ByteWriter().Zeros(20).Wide("ZQHOST").Zeros(498).Wide("zqdomain.example").bytes();
    folder_.Write("zqfolder/zqfile.etl", BuildEtl(fmt::format(R"(
      0s raw group=0x0B opcode=10 payload={}
      0s process.start pid=100 name=zquser-app.exe command='app.exe --password=zqargument'
      0s process.start pid=200 name=zqother.exe command='C:\Users\zqsecond\tool.exe'
      0s thread.start pid=100 tid=1 name='zqsecond on zqhost: https://zqthread.example/w.js?zqthreadquery zqmore'
      0s thread.start pid=100 tid=2 name=zqtenant
      0s thread.start pid=100 tid=3 name=StyleThread2
      0s thread.start pid=200 tid=9 name=zqotherthread
      0s image.load pid=100 base=0x400000 size=0x1000 path=C:\Users\zquser\zqproject\app.exe pdb=\\zqserver\zqshare\app.pdb
      0s image.load pid=100 base=0x600000 size=0x1000 path=C:\zqunsampled.dll
      0s image.load pid=200 base=0x500000 size=0x1000 path=C:\zqothermodule.dll
      0s js.load pid=100 start=0x1000 size=16 name='JS:*render https://zqlogin:zqpassword@zqbank.example:8443/zqtoken/app.js?zqquery:1:11'
      0s js.load pid=100 start=0x1010 size=16 name='JS:*load file:///home/zqthird/zqnotes/load.js:1:1'
      0s js.load pid=100 start=0x1020 size=16 name='JS:*inline data:text/javascript,zqinline:1:1'
      0s js.load pid=100 start=0x1030 size=16 name='eval at https://zqeval.example/x.js?zqevalquery'
      0s js.load pid=100 start=0x1040 size=16 name='JS:*cached /srv/zqcustomer/zqbank.example.js:1:1'
      0s js.load pid=100 start=0x1050 size=16 name='JS:*worker blob:https://zqblob.example/zqblobid:1:1'
      0s js.load pid=100 start=0x1060 size=16 name=RegExp:zqpattern
      0s js.load pid=100 start=0x1070 size=16 name=zqneversampled
      0s js.load pid=200 start=0x1000 size=16 name=zqotherfunction
      1ms sample tid=1 stack=0x400010,0x1004,0x1014,0x1024,0x1034,0x1044,0x1054,0x1064
      2ms sample tid=9 stack=0x500010,0x1004,0x77777
      3ms event provider=zqshop tid=1 name=zqmarker text:wstr=zqtext zqkey:u32=1
      3ms event provider=Shop tid=1 name=Layout-sync text:wstr=zqtext
      3ms event provider=zqprovider tid=9 name=zqothermarker
      4ms switch cpu=0 old=1 new=0
      5ms ready cpu=1 tid=1 by=9 stack=0x500010
      6ms switch cpu=0 old=0 new=1 stack=0x400010
    )",
                                                              HexOf(AsBytes(machine)))));
    folder_.Write(
        "zqsymbols/app.sym",
        "MODULE windows x86_64 000000000000000000000000000000011 app.pdb\n"
        "FILE 0 /Users/zqbuilder/zqsources/main.cc\nFUNC 0 100 0 zquser::Main()\n0 100 7 0\n");
    folder_.Write("zqsymbols/app.js.map",
                  R"({"sources":["webpack://zqpackage/home/zqauthor/zqtree/shop.ts?zqhash"],)"
                  R"("names":["paint"],"mappings":"IAAAA"})");
  }

  std::string Export(const std::string& format, Words options) const {
    options.insert(options.end(), {"--symbols", folder_.PathOf("zqsymbols"), "--lines", "--format",
                                   format, "-o", "-"});
    return Files({folder_.PathOf("zqfolder/zqfile.etl")}).Text("export", options);
  }

  TempFolder folder_;
};

TEST_F(Scrub, NoSecretSurvivesInAnyFormat) {
  const std::string unscrubbed = AsciiLower(Decompressed(Export("tlode", {})));
  for (const char* secret :
       {"zqhost",     "zqdomain",       "zqfile",          "zquser",    "zqargument", "zqother.exe",
        "zqsecond",   "zqthreadquery",  "zqotherthread",   "zqproject", "zqserver",   "zqunsampled",
        "zqtoken",    "zqcustomer",     "zqtenant",        "zqthird",   "zqinline",   "zqevalquery",
        "zqblob",     "zqneversampled", "zqotherfunction", "zqmarker",  "zqtext",     "zqkey",
        "zqprovider", "zqbuilder",      "zqsymbols",       "zqauthor"}) {
    EXPECT_NE(unscrubbed.find(secret), std::string::npos) << secret << " was not planted";
  }

  EXPECT_EQ(unscrubbed.find("zqpassword"), std::string::npos);

  for (const std::string& format : ExportFormatNames()) {
    for (const char* metric : {"cpu", "wait"}) {
      const std::string scrubbed = AsciiLower(
          Decompressed(Export(format, {"--scrub", "--process", "100", "--metric", metric})));
      EXPECT_THAT(scrubbed, HasSubstr("main.cc")) << format;
      const size_t secret = scrubbed.find("zq");
      EXPECT_EQ(secret, std::string::npos)
          << format << ": " << scrubbed.substr(std::min(secret, scrubbed.size()), 20);
    }
  }
}

TEST_F(Scrub, WhatIsNotPrivateStays) {
  const FileOf scrubbed(
      Export("tlode", {"--scrub", "--process", "100", "--keep-marker", "*-sync"}));
  EXPECT_EQ(
      scrubbed.Folded({"--lines"}),
      (Counts{
          {"[user]-app.exe (100);app.exe![user]::Main() /[folder 1]/main.cc:7;paint "
           "webpack://[host]/[folder 3]/shop.ts:1:1;load file:///[folder 4]/load.js:1:1;"
           "inline data:[removed]:1:1;eval at https://[host]/x.js;cached /[folder 5]/[host].js:1:1;"
           "worker blob:https://[host]/[file 1]:1:1;regexp 1",
           1}}));
  EXPECT_EQ(Sum(scrubbed.Folded({"--metric", "wait"})), 2'000'000);
  const Json info = scrubbed.Info({"--markers"});
  ASSERT_EQ(info["processes"].size(), 1U);
  EXPECT_EQ(info["processes"][0]["command_line"], nullptr);
  EXPECT_EQ(info["modules"][0]["debug_id"], "000000000000000000000000000000011");
  EXPECT_EQ(scrubbed.Rows("select name from threads order by tid"),
            Json::parse(R"([["thread 1"], ["thread 2"], ["StyleThread2"]])"));
  EXPECT_EQ(info["markers"][0]["name"], "marker 1");
  EXPECT_EQ(info["markers"][1]["name"], "Layout-sync");
}

TEST_F(Scrub, SaysWhatToCheck) {
  const Outcome outcome = Files({folder_.PathOf("zqfolder/zqfile.etl")})
                              .Try("export", {"--scrub", "--format", "folded", "-o", "-"});
  EXPECT_THAT(outcome.messages, HasSubstr("processes remain; --process chooses some"));
  EXPECT_THAT(outcome.messages, HasSubstr("replaced inside other names: zqbank.example, zquser."));
}

TEST(Scrubber, TextsOfEveryShape) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(C:\Users\Jo Doe\My Project\a.js)", R"(C:\[folder 1]\a.js)"},
      {"Report of JO DOE", "Report of [user]"},
      {R"(c:\documents and settings\anyone)", R"(c:\[folder 1]\[file 1])"},
      {"file:///C:/Users/Jo Doe/My Project/a.js", "file:///[folder 1]/a.js"},
      {"file:///C%3A%5CUsers%5CEscaped%5Ca.js", R"(file:///[folder 1]\a.js)"},
      {"/srv/accounts/zq/work/a.c", "/[folder 1]/a.c"},
      {"{lambda at /root/work/a.cc:3}::run<ratio<1/2>>",
       "{lambda at /[folder 1]/a.cc:3}::run<ratio<1/2>>"},
      {R"(\\nas\share\a.js)", R"(\\[folder 1]\a.js)"},
      {"http://[::1]:80/a.js#b", "http://[host]/a.js"},
      {"https://me:pass%2Fword@a.example/a.js;session=1", "https://[host]/a.js"},
      {"Reflow https://a.example/reset/4f9c2a", "Reflow https://[host]/[folder 1]/[file 1]"},
      {"https://a.example/p/https%3A%2F%2Fc.example%2Fa.js%3Ft%3D1",
       "https://[host]/[folder 1]/a.js"},
      {"operator/(Size, int)", "operator/(Size, int)"},
      {"Outer/inner<", "Outer/inner<"},
      {"net::data::Parse", "net::data::Parse"},
      {"-[Socket send:data:length:]", "-[Socket send:data:length:]"}};
  Trace trace;
  for (const auto& [text, expected] : cases) trace.strings.Intern(text);
  for (const auto& [text, expected] : cases) EXPECT_EQ(Scrubber(trace).Text(text), expected);

  Scrubber scrubber(trace);
  EXPECT_EQ(scrubber.Location("app.js?name=a b"), "app.js");
  EXPECT_EQ(scrubber.Location("customer/a.js"), "/[folder 1]/a.js");
  EXPECT_EQ(scrubber.Location("other/a.js"), "/[folder 2]/a.js");
  for (const char* own : {"node:internal/modules/run_main", "resource://gre/modules/A.mjs"})
    EXPECT_EQ(scrubber.Location(own), own);
}

TEST(PrivateTrace, HasPrivateCopiesUnlessTheyAreScrubbed) {
  const TempFolder folder;
  folder.Write("a.etl", BuildEtl(WithApp("1ms sample tid=1 stack=0x400010")));
  EXPECT_EQ(
      folder.ShellWithProgram("umask 022 && { chmod 644 a.etl && tracelode export a.etl --format "
                              "svg -o open.svg && chmod 600 a.etl && "
                              "tracelode export a.etl --format tlode -o copy && tracelode export "
                              "a.etl --format jsonl -o tables/ && "
                              "tracelode diff a.etl a.etl --svg diff.svg && tracelode export a.etl "
                              "--format svg --scrub -o bug.svg; } > log 2>&1 && "
                              "stat -c %a open.svg copy tables/samples/* diff.svg bug.svg | xargs"),
      "644 600 600 600 644\n");
}

TEST_F(Corpus, ScrubbedTraceKeepsItsSamplesButNotItsAuthor) {
  const Files trace = Open(kBusyTrace);
  const Words save = {"--format", "tlode", "-o", "-"};
  EXPECT_NE(AsciiLower(Decompressed(trace.Text("export", save))).find("brianrob"),
            std::string::npos);
  Words scrub = save;
  scrub.emplace_back("--scrub");
  const FileOf scrubbed(trace.Text("export", scrub));
  EXPECT_EQ(AsciiLower(Decompressed(ReadFile(scrubbed.path()))).find("brianrob"),
            std::string::npos);
  EXPECT_EQ(scrubbed.Info()["samples"], 79'528);
  EXPECT_EQ(FindBy(scrubbed.Report()["functions"], "name", "System.DateTime.GetDatePart")["self"],
            1856);
}

}  // namespace
}  // namespace tracelode::test
