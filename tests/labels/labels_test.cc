#include <regex>

#include "support/etl/scenario_line.h"
#include "support/etl/stack_scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class Labels : public testing::Test {
 protected:
  // Without the process, the modules and the catch-all label.
  std::string Labelled(const std::string& stack, const std::string& rules) {
    const Files trace({WriteStacks(folder_, "trace.etl", {{stack, 1}}, ++builds_)});
    const Counts folded =
        trace.Folded({"--symbols", folder_.PathOf("symbols"), "--labels",
                      rules == "default" ? rules : folder_.Write("rules", rules)});
    return std::regex_replace(folded.begin()->first, std::regex(R"(app.exe \(100\);|m!)"), "");
  }

  testing::AssertionResult IsMistake(const std::string& rules, std::string_view cause) {
    return IsRefused(
        Tracelode({"report", "absent.etl", "--labels", folder_.Write("r.toml", rules)}), 1, cause);
  }

  TempFolder folder_;
  int builds_ = 0;
};

constexpr const char* kLetterRules = R"([[labels]]
name = "A"
funcPrefixes = ["a"]

[[labels]]
name = "B"
funcPrefixes = ["b", "a", "js (x.js"]
)";

TEST_F(Labels, BecomeParentsAndAreNotRepeatedUntilAScript) {
  EXPECT_EQ(Labelled("m!a1;m!x;m!a2;m!b1;m!a2", kLetterRules), "A;a1;x;a2;B;b1;A;a2");
  EXPECT_EQ(Labelled("m!main;m!a1;JS:f;m!a2", kLetterRules),
            "Root (unaccounted / catch-all);main;A;a1;f;A;a2");
  EXPECT_EQ(Labelled("JS:js y.js:1:1;JS:js x.js:1:1", kLetterRules), "js y.js:1:1;B;js x.js:1:1");
}

TEST_F(Labels, FilesFromWindowsAreNoMistake) {
  const std::string crlf = std::regex_replace(kLetterRules, std::regex("\n"), "\r\n");
  std::string utf16 = "\xFF\xFE";
  for (const char letter : crlf) utf16 += {letter, '\0'};
  for (const std::string& text : {"\xEF\xBB\xBF" + crlf, utf16}) {
    EXPECT_EQ(Labelled("m!b1", text), "B;b1");
  }
}

TEST_F(Labels, MistakesAreReportedWithTheirLine) {
  EXPECT_TRUE(IsMistake("[[labels]]\r\nname = \"A\r\n", "r.toml, line 2: "));
  EXPECT_TRUE(IsMistake("\n[[label]]\n", "line 2: there is no key 'label'"));
  EXPECT_TRUE(IsMistake("[labels]\nname = 'A'", "line 1: write each entry under [[labels]]"));
  EXPECT_TRUE(IsMistake("[[labels]]\nname = 'A'\nfuncPrefix = ['a']", "line 3: there is no key"));
  EXPECT_TRUE(
      IsMistake("[[labels]]\nname = 'A'\nfuncPrefixes = ['a',\n3]", "line 4: funcPrefixes"));
  EXPECT_TRUE(IsMistake("\n\n[[labels]]\nfuncPrefixes = ['a']", "line 3: this label needs a name"));
  EXPECT_TRUE(IsMistake("[[labels]]\nname = 'A'", "line 1: this label needs funcPrefixes"));
  EXPECT_TRUE(IsMistake("[[labels]]\nname = 'A'\ntiers = ['fast']", "line 3: 'fast' is none"));
  const std::string start = "[[auto_labels]]\nnameTemplate = '{A}'\nfuncPrefixTemplates = ";
  EXPECT_TRUE(IsMistake(start + "['{A}',\n'{B}']", "line 4: this lacks {A}"));
  EXPECT_TRUE(IsMistake(start + "['{A:snake}']", "line 3: there is no modifier 'snake'"));
  EXPECT_TRUE(IsMistake("# nothing", "has no [[labels]]"));
  EXPECT_TRUE(IsMistake("a = " + std::string(100'000, '['), "line 1"));
}

TEST_F(Labels, ADomCallHasOneNameInGeckoAndBlink) {
  const auto label_of = [&](const std::string& function) {
    return Split(Labelled("m!" + function, "default"), ';').front();
  };
  const std::string in_pdb = "blink::`anonymous namespace'::v8_";
  const std::string in_elf = "blink::(anonymous namespace)::v8_";
  EXPECT_EQ(label_of("mozilla::dom::DOMTokenList_Binding::add(JSContext*)"), "DOMTokenList.add");
  EXPECT_EQ(label_of("mozilla::dom::DOMTokenList_Binding::add"), "DOMTokenList.add");
  EXPECT_EQ(label_of(in_pdb + "dom_token_list::AddOperationCallback"), "DOMTokenList.add");
  EXPECT_EQ(label_of("mozilla::dom::HTMLIFrameElement_Binding::set_src(JSContext*)"),
            "set HTMLIFrameElement.src");
  EXPECT_EQ(label_of(in_elf + "html_iframe_element::SrcAttributeSetCallback(int)"),
            "set HTMLIFrameElement.src");
  EXPECT_EQ(label_of(in_elf + "canvas_rendering_context_2d::FillRectOperationOverload1(int)"),
            "CanvasRenderingContext2D.fillRect");
}

TEST_F(Labels, ScriptsAreLabelledByTier) {
  EXPECT_EQ(Labelled("JS:~f;JS:~g;JS:^h;JS:+i;JS:*j;m!js::Nursery::collect(int)", "default"),
            "JS interpreter;f;g;JS baseline;h;JS optimised;i;j;GC;js::Nursery::collect(int)");
}

TEST_F(Labels, AnInlinedCallLabelsItsFrame) {
  folder_.Write("any.pdb/000000000000000000000000000000011/any.sym",
                "MODULE windows x86_64 000000000000000000000000000000011 any.pdb\nFILE 0 f.c\n"
                "INLINE_ORIGIN 0 a1\nFUNC 0 100 0 b1\nINLINE 0 2 0 0 10 10\n0 100 1 0\n");
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x400018"));
  EXPECT_EQ(
      trace.Folded({"--symbols", folder_.path(), "--labels", folder_.Write("r", kLetterRules)}),
      (Counts{{"app.exe (100);B;A;app.exe!b1;app.exe!a1", 1}}));
}

TEST_F(Labels, ReachEveryMetricAndAreNotDoubledInASavedTrace) {
  const Scenario trace(RichScenario() +
                       "47ms vm.alloc tid=1 address=0x10000 size=8192 flags=0x3000 stack=0x400010");
  const Files saved({folder_.PathOf("saved.tlode")});
  trace.Text("export", {"--format", "tlode", "--labels", "default", "-o", saved.path()});
  for (const char* metric : {"cpu", "wait", "heap-total", "heap-older-frees", "vm-committed"}) {
    const Counts labelled = trace.Folded({"--metric", metric, "--labels", "default"});
    EXPECT_THAT(labelled.begin()->first, HasSubstr(";Root (unaccounted / catch-all);")) << metric;
    EXPECT_EQ(Sum(labelled), Sum(trace.Folded({"--metric", metric}))) << metric;
    EXPECT_EQ(saved.Folded({"--metric", metric, "--labels", "default"}), labelled) << metric;
  }
}

}  // namespace
}  // namespace tracelode::test
