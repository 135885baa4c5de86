#include <filesystem>
#include <regex>
#include <set>

#include "support/etl/call_scenario.h"
#include "support/etl/scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

Words MatchesOf(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

// A trace may have metrics of its own, so it is read first.
TEST(CommandLine, WrongMetricIsStatusTwo) {
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x400010"));
  for (const char* command : {"report", "info", "address-space"})
    EXPECT_TRUE(IsRefused(trace.Try(command, {"--metric", "joy"}), 2, "cpu, wait"));
}

TEST(CommandLine, WrongUsageIsStatusTwoBeforeAnyFileIsRead) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "name a command"},
      {{"absent.etl"}, "no command"},
      {{"report"}, "TRACE"},
      {{"report", "absent.etl", "--bogus"}, "--bogus"},
      {{"report", "absent.etl", "--from", "5"}, "with a unit"},
      {{"report", "absent.etl", "--from", "2s", "--to", "1s"}, "earlier"},
      {{"report", "absent.etl", "--tree", "--inverted"}, "choose one"},
      {{"report", "absent.etl", "--wakers", "--metric", "cpu"}, "--metric wait"},
      {{"report", "absent.etl", "--state", "blocked", "--metric", "cpu"}, "--metric wait"},
      {{"report", "absent.etl", "--state", "asleep"}, "blocked or runnable"},
      {{"report", "absent.etl", "--limit", "x"}, "--limit"},
      {{"report", "absent.etl", "--min-percent", "101"}, "--min-percent"},
      {{"report", "absent.etl", "--sort", "name"}, "--sort"},
      {{"report", "absent.etl", "--process"}, "--process"},
      {{"report", "absent.etl", "--counters", "--compact"}, "--compact keeps no"},
      {{"address-space", "absent.etl", "--compact"}, "--compact keeps no"},
      {{"export", "absent.etl", "-o", "-"}, "--format"},
      {{"export", "absent.etl", "--format", "folded"}, "-o"},
      {{"export", "absent.etl", "--format", "gif", "-o", "-"}, "folded"},
  };
  for (const auto& [arguments, cause] : mistakes)
    EXPECT_TRUE(IsRefused(Tracelode(arguments), 2, cause));
}

TEST(CommandLine, HelpHasExamplesAndFitsEightyColumns) {
  for (const Words& arguments : std::vector<Words>{{"--help"},
                                                   {"info", "-h"},
                                                   {"report", "--help"},
                                                   {"help", "export"},
                                                   {"symbolize", "-h"}}) {
    const Outcome outcome = Tracelode(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("Examples:\n  tracelode "));
    for (const std::string& line : Split(outcome.out, '\n')) EXPECT_LE(line.size(), 80U) << line;
  }
  EXPECT_THAT(Tracelode({"--version"}).out, testing::MatchesRegex("tracelode [0-9.]+\n"));
}

TEST(CommandLine, ProblemsAreOneLineOfMessagesAndNoFailure) {
  const Scenario trace(CallScenario() + "session events_lost=3 buffers_lost=1");
  for (const Outcome& outcome :
       {trace.Try("report", {"--json"}), trace.Try("export", {"--format", "folded", "-o", "-"})}) {
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.messages,
              "tracelode: the trace has 2 problems (lost_events 3; lost_buffers 1); 'tracelode "
              "info' explains\n");
  }
  EXPECT_EQ(Scenario(CallScenario()).Try("report").messages, "");
}

TEST(Manual, DescribesEveryOption) {
  const std::string manual = ReadFile(TRACELODE_SOURCE_DIR "/docs/reference/commands.md");
  for (const char* command : {"record", "info", "report", "objects", "address-space", "export",
                              "view", "diff", "sql", "speedometer"}) {
    const Words options = MatchesOf(Tracelode({command, "--help"}).out, "(--[a-z-]+)");
    EXPECT_GT(options.size(), 10U);
    for (const std::string& option : options)
      EXPECT_NE(manual.find(option), std::string::npos) << option;
  }
}

TEST(Manual, ListsExactlyTheProblemKinds) {
  std::set<std::string> defined;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(TRACELODE_SOURCE_DIR "/src")) {
    if (!entry.is_regular_file()) continue;
    const std::string source = ReadFile(entry.path());
    if (source.find("constexpr ProblemKind") == std::string::npos) continue;
    const Words kinds = MatchesOf(source, R"re(ProblemKind k\w+ = \{\s*"(\w+)")re");
    defined.insert(kinds.begin(), kinds.end());
  }
  EXPECT_GT(defined.size(), 20U);
  EXPECT_THAT(
      MatchesOf(ReadFile(TRACELODE_SOURCE_DIR "/docs/reference/problems.md"), R"(\n\| `(\w+)`)"),
      testing::UnorderedElementsAreArray(defined));
}

TEST(CommandLine, ExamplesInTheHelpLackOnlyTheirFiles) {
  const TempFolder folder;
  folder.Write("offsets.txt", "0x10\n");
  for (const char* command : {"info", "report", "address-space", "view", "export", "diff", "sql",
                              "speedometer", "symbolize"}) {
    const std::string help = Tracelode({command, "--help"}).out;
    const size_t first = help.find("\n  tracelode ", help.find("Examples:"));
    const std::string examples = help.substr(first, help.find("\n\n", first) - first);
    const std::string output = folder.ShellWithProgram(
        "tracelode() { command tracelode \"$@\" 2>&1; echo \"status $?\"; }" + examples);
    EXPECT_EQ(MatchesOf(output, "status (\\d+)"),
              Words(MatchesOf(examples, "\n  (tracelode) ").size(), "1"))
        << output;
  }
}

TEST(Completion, OffersWhatMayComeNext) {
  const auto offered = [](Words words) {
    words.insert(words.begin(), "--complete=" + words.back());
    words.pop_back();
    return std::regex_replace(Tracelode(words).out, std::regex("(\t.*)?\n"), " ");
  };
  EXPECT_EQ(offered({"re"}), "words record report ");
  EXPECT_EQ(offered({"help", "d"}), "words diff doctor ");
  EXPECT_EQ(offered({"report", "--no"}), "words --no-symbols ");
  EXPECT_EQ(offered({"report", "--sort", ""}), "words self total ");
  EXPECT_EQ(offered({"report", "--state=b"}), "words --state=blocked ");
  EXPECT_EQ(offered({"report", "--limit", ""}), "words ");
  EXPECT_EQ(offered({"report", "--json", ""}), "files ");
  EXPECT_EQ(offered({"record", "-o", ""}), "files ");
  EXPECT_EQ(offered({"record", "--heap", "--v"}), "words --vm --view ");
  EXPECT_EQ(offered({"record", "--", "no"}), "command ");
  EXPECT_EQ(offered({"record", "--", "node", "--v"}), "files ");
  EXPECT_EQ(offered({"task", ""}), "words install remove ");
  EXPECT_EQ(offered({"nonsense", ""}), "words ");
}

TEST(CommandLine, WrongUsageOfRecord) {
  EXPECT_TRUE(IsRefused(Tracelode({"record"}), 2, "say what to record"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--all", "--", "true"}), 2, "say what to record"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "node", "app.js"}), 2, "a command goes after --"));
  EXPECT_TRUE(
      IsRefused(Tracelode({"record", "--rate", "10001", "--", "true"}), 2, "from 1 to 10000"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--duration", "5", "--", "true"}), 2, "with a unit"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--gecko", "--runtime", "none", "--", "true"}), 2,
                        "needs Firefox"));
  EXPECT_TRUE(
      IsRefused(Tracelode({"record", "--pid", "1", "--user", "nobody"}), 2, "go with a command"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--heap=often", "--", "true"}), 2, "--heap takes"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--heap=0", "--", "true"}), 2, "--heap takes"));
}

}  // namespace
}  // namespace tracelode::test
