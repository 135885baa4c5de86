#include <regex>

#include "base/text/terminal_text.h"
#include "support/etl/call_scenario.h"
#include "support/etl/scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::vector<Words> EveryTextView(const std::string& path) {
  return {{"info", path, "--threads", "--modules", "--markers"},
          {"report", path},
          {"report", path, "--tree"},
          {"report", path, "--inverted"},
          {"report", path, "--metric", "wait"},
          {"report", path, "--wakers"}};
}

// A trace in which every kind of name is `name`.
std::string NamedThroughout(const std::string& name) {
  return std::regex_replace(R"(
    0s process.start pid=100 name=@ command=@
    0s thread.start pid=100 tid=1 name=@
    0s image.load pid=100 base=0x400000 path=@ pdb=@
    0s js.load pid=100 start=0x1000 name=@
    1ms sample tid=1 stack=0x400010,0x1010,0x7777
    1ms event tid=1 provider=@ name=@ @:str=@
    2ms switch old=1 new=0
    3ms ready tid=1 by=1 stack=0x1010
    4ms switch old=0 new=1 stack=0x1010
  )",
                            std::regex("@"), name);
}

TEST(TextReport, Flat) {
  EXPECT_EQ(Scenario(CallScenario()).Text("report", {"--limit", "3"}),
            "cpu: 10 samples (10.00 ms)\n"
            "Innermost code: 100.0% js\n"
            "\n"
            "Self%  Self  Total%  Total  Kind  Tier      Function\n"
            "70.0%     7   70.0%      7  js    turbofan  leaf x.js:1:2\n"
            "20.0%     2   60.0%      6  js              a\n"
            "10.0%     1  100.0%     10  js              main\n"
            "… and 1 more function; --limit shows more.\n");
}

TEST(TextReport, Tree) {
  EXPECT_THAT(Scenario(CallScenario()).Text("report", {"--tree"}),
              testing::EndsWith("Total%  Total  Self  Function\n"
                                "100.0%     10        app.exe (100)\n"
                                "100.0%     10     1    main\n"
                                " 60.0%      6          ├ a\n"
                                " 40.0%      4     4    │ ├ leaf x.js:1:2\n"
                                " 20.0%      2     2    │ └ a\n"
                                " 30.0%      3          └ b\n"
                                " 30.0%      3     3      leaf x.js:1:2\n"));
}

TEST(TextReport, EmptyResultSaysHowToRecord) {
  const Scenario trace(WithApp(""));
  EXPECT_THAT(trace.Text("report"), HasSubstr("-stackwalk Profile"));
  EXPECT_THAT(trace.Text("report", {"--metric", "wait"}), HasSubstr("CSWITCH"));
}

TEST(TextReport, FitsATerminalButIsWholeInAPipe) {
  std::string name;
  for (int i = 0; i < 40; ++i) name += "long測";
  const Scenario trace(NamedThroughout(name));
  for (const Words& arguments : EveryTextView(trace.path())) {
    for (const size_t width : {20, 60, 80, 132}) {
      const std::string text =
          std::regex_replace(Tracelode(arguments, width).out, std::regex("\x1b\\[[0-9]+m"), "");
      EXPECT_THAT(text, HasSubstr("…"));
      for (const std::string& line : Split(text, '\n'))
        EXPECT_LE(DisplayWidth(line), width) << line;
    }
    EXPECT_THAT(Tracelode(arguments).out, HasSubstr(name));
  }
}

TEST(TextReport, ColourOnlyOnATerminal) {
  const Scenario trace(CallScenario());
  EXPECT_THAT(Tracelode({"report", trace.path()}, 80).out, HasSubstr("\x1b[1m"));
  EXPECT_THAT(Tracelode({"report", trace.path()}).out, Not(HasSubstr("\x1b")));
}

TEST(TextReport, NamesCannotDriveTheTerminal) {
  const std::string name = "x\x1b]0;title\a\u009b2Jy";
  const Scenario trace(NamedThroughout(name));
  std::vector<Words> commands = EveryTextView(trace.path());
  commands.push_back({"export", trace.path(), "--format", "folded", "-o", "-"});
  commands.push_back({"info", trace.path(), "--json", "--markers"});
  for (const Words& arguments : commands) {
    const Outcome outcome = Tracelode(arguments);
    EXPECT_THAT(outcome.out, HasSubstr("title"));
    for (const char* control : {"\x1b", "\a", "\u009b"})
      EXPECT_THAT(outcome.out + outcome.messages, Not(HasSubstr(control)));
  }
  EXPECT_EQ(trace.Info()["processes"][0]["name"], name);
}

}  // namespace
}  // namespace tracelode::test
