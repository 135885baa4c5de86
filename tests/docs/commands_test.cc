// Runs the shell commands of each page of the manual, in order, in a folder of their own.
#include <fmt/core.h>

#include <filesystem>

#include "base/io/protobuf.h"
#include "support/etl/scenario.h"
#include "support/record/browsers.h"
#include "support/record/provided.h"

namespace tracelode::test {
namespace {

// The lines of its sh blocks, and the README's command for each task. './dev test --fresh' runs
// those of the README that build.
std::string CommandsIn(const std::string& page) {
  std::string commands;
  bool is_in_block = false;
  for (const std::string& line : Split(page, '\n')) {
    if (line.starts_with("```")) {
      is_in_block = line == "```sh";
    } else if (is_in_block) {
      commands += line + "\n";
    } else if (line.starts_with("| [") && line.find("(docs/guides/") != std::string::npos &&
               line.find('`') != std::string::npos) {
      commands += Split(line, '`').at(1) + "\n";
    }
  }
  return commands;
}

// Has the processes, threads and markers that the pages select.
std::string TraceOfTheManual() {
  std::string text = WithApp(R"(
    0s process.start pid=200 name=firefox.exe
    0s thread.start pid=200 tid=3 name=GeckoMain
    0s process.start pid=300 name=node.exe
    0s thread.start pid=300 tid=4
    1s vm.alloc tid=1 address=0x10000 size=4096 flags=0x3000 stack=0x400010
    4s event provider=Mozilla.FirefoxTraceLogger tid=3 name=A.b-sync StartTime:ticks=2s EndTime:ticks=4s Phase:u8=1
    13s sample tid=1 stack=0x400010
  )");
  for (const int tid : {1, 3, 4}) text += fmt::format("2500ms sample tid={} stack=0x400010\n", tid);
  return BuildEtl(text);
}

std::string MemoryDumpOfChromium() {
  const MessageWriter process = MessageWriter().Add(1, 100).Add(3, 4096);
  return MessageWriter()
      .Add(1, MessageWriter().Add(8, 1).Add(10, 1).Add(9, MessageWriter().Add(1, process)))
      .bytes();
}

// What a page takes for granted, beyond surroundings.sh.
const std::map<std::string, std::string>& Preparations() {
  static const std::map<std::string, std::string> kByPage = {
      {"README", "git"},
      {"instrumenting",
       "sed 's/\"cache\"/\"nodes\"/; s/\"request\"/\"parse\"/' examples/arena.c > program.c; "
       "cc program.c $(pkg-config --cflags --libs tracelode) -o program"},
      {"engineevents",
       "mkdir -p out/firefox out/chromium; cp trace.etl out/firefox; cp trace.etl out/chromium"},
      {"symbols", "mkdir -p out/Release"},
      {"compareinci", "git"},
      {"tlode", "mkdir -p out/Release"}};
  return kByPage;
}

std::string PageName(const std::filesystem::path& page) {
  std::string name = page.stem();
  std::erase(name, '-');
  return name;
}

Words PagesWithCommands() {
  Words pages = {TRACELODE_SOURCE_DIR "/README.md"};
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(TRACELODE_SOURCE_DIR "/docs")) {
    if (entry.path().extension() == ".md" && !CommandsIn(ReadFile(entry.path())).empty())
      pages.push_back(entry.path());
  }
  return pages;
}

using LongRecordManual = testing::TestWithParam<std::string>;

TEST_P(LongRecordManual, EveryCommandRuns) {
  if (geteuid() != 0) GTEST_SKIP() << "some need sudo";
  if (CommandsIn(ReadFile(GetParam())).find("playwright") != std::string::npos)
    SKIP_WITHOUT(Provided("npm"));
  Recorded folder;
  folder.Write("trace.etl", TraceOfTheManual());
  folder.Write("chrome.pftrace", MemoryDumpOfChromium());
  FirefoxCommand("", folder.PathOf("offline"));
  const auto preparation = Preparations().find(PageName(GetParam()));
  folder.Write(
      "commands.sh",
      fmt::format(
          "set -e -o pipefail; SOURCE='{}' BUILD='{}'\n. \"$SOURCE/tests/docs/surroundings.sh\"\n"
          "{}\ntrap 'echo failed: $BASH_COMMAND' EXIT\n{}trap - EXIT\n",
          TRACELODE_SOURCE_DIR, TRACELODE_BUILD_DIR,
          preparation == Preparations().end() ? "" : preparation->second,
          CommandsIn(ReadFile(GetParam()))));
  BackgroundProgram& commands = folder.Start({"bash", "commands.sh"}, RunAs::kThisUser);
  // A page may run the benchmark several times.
  Eventually([&] { return commands.HasEnded(); }, /*seconds=*/450);
  EXPECT_EQ(commands.Wait(), 0) << folder.Shell("tail -n 8 log");
}

INSTANTIATE_TEST_SUITE_P(, LongRecordManual, testing::ValuesIn(PagesWithCommands()),
                         [](const auto& page) { return PageName(page.param); });

}  // namespace
}  // namespace tracelode::test
