#include <fmt/core.h>

#include "support/annotations.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"
#include "support/viewed.h"
#include "symbols/sources/source_fit.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kPricesScript =
    "const secret = 'hunter2';\n"
    "function addTax(price) {\n"
    "\treturn price * 1.2; // \x1b[31m<b>\n"
    "}\n"
    "addTax(1);\n";

// V8 sampled the function three times, on the line after its first.
std::string ProfileOfScript(const std::string& url, const std::string& name = "addTax",
                            int line = 2) {
  return Json{
      {"nodes",
       {{{"id", 1}, {"callFrame", {{"functionName", "(root)"}}}, {"children", {2}}},
        {{"id", 2},
         {"callFrame",
          {{"functionName", name}, {"url", url}, {"lineNumber", line - 1}, {"columnNumber", 15}}},
         {"positionTicks", {{{"line", line + 1}, {"ticks", 3}}}}}}},
      {"startTime", 0},
      {"endTime", 4000},
      {"samples", {2, 2, 2}},
      {"timeDeltas", {1000, 1000, 1000}}}
      .dump();
}

// The file's proof, or why it has no text.
std::string VerdictOn(const Files& trace, const std::string& function, const Words& options = {}) {
  const Json file = Annotate(trace, function, options)["files"][0];
  return file["proof"] == "none" ? file["note"] : file["proof"];
}

TEST(Source, AScriptBesideItsProfileIsShownAsText) {
  const TempFolder folder;
  const std::string script = folder.Write("src/prices.js", kPricesScript);
  const Files trace({folder.Write("run.cpuprofile", ProfileOfScript("file://" + script))});
  const Json answer = Annotate(trace, "addTax");
  EXPECT_EQ(answer["files"][0]["proof"], "names");
  EXPECT_EQ(answer["function"]["self"], 3);
  ASSERT_EQ(answer["lines"].size(), 3) << "the function, and nothing else";
  EXPECT_EQ(answer["lines"][1]["text"], "\treturn price * 1.2; // \x1b[31m<b>");
  EXPECT_EQ(Annotate(trace, "addTax", {"--context", "all"})["lines"].size(), 5);

  const std::string text = Tracelode({"annotate", "addT", trace.path()}).out;
  EXPECT_THAT(text, HasSubstr("3      return price * 1.2;"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_TRUE(IsRefused(Tracelode({"annotate", "nothing", trace.path()}), 1, "no function"));
  EXPECT_TRUE(IsRefused(Tracelode({"annotate", "addTax", trace.path(), "--source", "a=/missing"}),
                        1, "--source a=/missing"));
}

TEST(Source, ACpuProfileHasV8sOwnCountsByLine) {
  const TempFolder folder;
  folder.Write("spin.js", R"(function spin(sum) {
  for (let i = 1; i < 2e7; i++) {
    sum = (sum + i) % 1000003;
    sum ^= sum % 7919;
  }
  return sum;
}
spin(1);
)");
  folder.Shell("node --cpu-prof --cpu-prof-name=run.cpuprofile spin.js");
  const Json profile = Json::parse(ReadFile(folder.PathOf("run.cpuprofile")));
  std::map<int64_t, int64_t> ticks;
  for (const Json& node : profile["nodes"]) {
    if (node["callFrame"]["functionName"] != "spin") continue;
    for (const Json& count : node.value("positionTicks", Json::array()))
      ticks[count["line"]] += count["ticks"].get<int64_t>();
  }
  const Json report = Files({folder.PathOf("run.cpuprofile")}).Report({"--lines"});
  std::map<int64_t, int64_t> samples;
  for (const Json& row : report["functions"]) {
    if (row["name"] == "spin" && !row.contains("column"))
      samples[row["line"]] = row["self_samples"];
  }
  EXPECT_GT(ticks[3] + ticks[4], 20);
  // V8's list of samples can lack a few that it has counted.
  for (const auto& [line, count] : ticks) EXPECT_THAT(samples[line], IsWithin(3, count)) << line;
}

TEST(Source, AScriptThatHasChangedIsNot) {
  const TempFolder folder;
  const std::string script = folder.Write("prices.js", kPricesScript);
  const Files trace({folder.Write("run.cpuprofile", ProfileOfScript(script))});
  folder.Shell("touch -d '+1 hour' prices.js");
  EXPECT_THAT(VerdictOn(trace, "addTax"), HasSubstr("is newer than the code that ran"));
  EXPECT_EQ(VerdictOn(trace, "addTax", {"--source", folder.path()}), "names");
  folder.Write("prices.js", std::string("\n") + kPricesScript);
  EXPECT_THAT(VerdictOn(trace, "addTax", {"--source", folder.path()}),
              HasSubstr("its functions are not where"));
}

TEST(Source, AStrangersTraceShowsNoLocalFile) {
  const TempFolder home;
  const TempFolder downloads;
  const std::string script = home.Write("project/prices.js", kPricesScript);
  home.Write("key", kPricesScript);
  downloads.Write("notes.txt", kPricesScript);
  downloads.Write("config.js", kPricesScript);
  downloads.Shell(fmt::format("ln -s {0}/key key.js && ln -s {1} link.js", home.path(), script));
  const auto expect_unread = [&](const std::string& url, const std::string& name,
                                 const Words& options = {}) {
    const Files trace({downloads.Write("sent.cpuprofile", ProfileOfScript(url, name))});
    Words whole = options;
    whole.insert(whole.end(), {"--context", "all"});
    EXPECT_THAT(Annotate(trace, name, whole).dump(), Not(HasSubstr("hunter2"))) << url;
    const Viewed viewer(trace, options);
    const std::string key = viewer["functions"]["functions"][0]["key"];
    EXPECT_THAT(viewer["code?whole=1&function=" + key].dump(), Not(HasSubstr("hunter2"))) << url;
  };
  expect_unread(script, "addTax");
  expect_unread(
      downloads.path() + "/../" + script.substr(script.rfind('/', home.path().size() - 1)),
      "addTax");
  expect_unread(downloads.PathOf("notes.txt"), "addTax");
  expect_unread(downloads.PathOf("key.js"), "addTax");
  expect_unread(downloads.PathOf("link.js"), "addTax");
  expect_unread(downloads.PathOf("config.js"), "(anonymous)");
  expect_unread(home.PathOf("key"), "addTax", {"--source", home.path()});
  expect_unread("/build/../project/prices.js", "addTax",
                {"--source", "/build=" + home.Shell("mkdir out && printf %s $PWD/out")});
}

TEST(Source, ABuildsFolderMapsToTheUsers) {
  const TempFolder checkout;
  checkout.Write("lib/prices.js", kPricesScript);
  for (const auto& [url, from] : std::map<std::string, std::string>{
           {"https://shop.example/v2/lib/prices.js?x=1", "https://shop.example/v2"},
           {"file:///ci/work/lib/prices.js", "/ci/work/"},
           {"C:\\b\\lib\\prices.js", "c:\\b"}}) {
    const FileOf trace(ProfileOfScript(url));
    EXPECT_THAT(VerdictOn(trace, "addTax"), HasSubstr("was not found"));
    EXPECT_EQ(VerdictOn(trace, "addTax", {"--source", checkout.path()}), "names") << url;
    EXPECT_EQ(VerdictOn(trace, "addTax", {"--source", from + "=" + checkout.path()}), "names")
        << url;
    EXPECT_THAT(VerdictOn(trace, "addTax", {"--source", "/other=" + checkout.path()}),
                HasSubstr("was not found"));
  }
}

TEST(Source, APdbsChecksumProvesTheVersionWithAnyLineEnds) {
  const WindowsLibrary library;
  const Scenario etl(library.Sampled({{library.ReturnFromFail(), library.OffsetOf("Fail")}}));
  const FileOf trace(etl.Saved({"--symbols", library.path()}));
  EXPECT_EQ(VerdictOn(trace, "Paint"), "checksum");
  EXPECT_EQ(WeightedLines(Annotate(trace, "Paint")), (Counts{{"17:   Check();", 1}}));
  library.Shell(R"(sed -i 's/$/\r/' paint.cc)");
  EXPECT_EQ(WeightedLines(Annotate(trace, "Check")), (Counts{{"12:     Fail();", 1}}));
  library.Shell("sed -i 's/sink = 1/sink = 2/' paint.cc");
  EXPECT_THAT(VerdictOn(trace, "Paint", {"--source", library.path()}),
              HasSubstr("checksum differs"));
  EXPECT_EQ(WeightedLines(Annotate(trace, "Paint")), (Counts{{"17", 1}}));
}

TEST(Source, WithoutAChecksumASourceMustBeOlderThanItsProgram) {
  const LinuxLibrary library;
  const Files trace(
      {library.Write("run.tlode", SampledElf(library.PathOf("libpaint.so"), library.build_id(),
                                             {library.OffsetOf("Leaf$")}))});
  EXPECT_EQ(VerdictOn(trace, "Leaf"), "names");
  library.Shell("touch -d '-1 hour' libpaint.so");
  EXPECT_THAT(VerdictOn(trace, "Leaf"), HasSubstr("is newer than the code that ran"));
}

TEST(Source, AFunctionsWordInItsSource) {
  for (const auto& [name, word] :
       std::map<std::string, std::string>{{"geo::Shape<a::b>::area(c::d) const", "area"},
                                          {"(anonymous namespace)::Parse(int)", "Parse"},
                                          {"main()::{lambda(int)#1}::operator()(int) const", ""},
                                          {"Outer()::Local::Run()", "Run"},
                                          {"core::iter::sum::{{closure}}", ""},
                                          {"get Shape.area", "area"},
                                          {"(anonymous)", ""}}) {
    EXPECT_EQ(IdentifierOf(name), word) << name;
  }
}

}  // namespace
}  // namespace tracelode::test
