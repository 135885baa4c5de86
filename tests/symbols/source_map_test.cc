#include <fmt/core.h>

#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kShopSource = R"(const banner = "größe 🛒";
function computeTotal(prices) {
  return prices.length + banner.length;
}
const applyDiscount = (amount) => amount / 2;
const formatPrice = function (amount) {
  return "$" + amount;
};
async function loadCatalog(url) {
  return url;
}
class Cart {
  checkout(card) { return card; }
}
globalThis.exposed = [computeTotal, applyDiscount, formatPrice, loadCatalog, Cart.prototype.checkout,
  (item) => item];
)";

// Prints a scenario with one sample in each exposed function, named and placed as V8 has it.
constexpr const char* kAskV8 = R"(
const session = new (require("inspector").Session)();
session.connect();
require("vm").runInThisContext(require("fs").readFileSync("dist/assets/shop.js", "utf8"));
exposed.forEach((f, i) => session.post("Runtime.evaluate", {expression: `exposed[${i}]`}, (_, {result}) =>
  session.post("Runtime.getProperties", {objectId: result.objectId}, (_, {internalProperties}) => {
    const at = internalProperties.find(p => p.name === "[[FunctionLocation]]").value.value;
    console.log(`0s js.load engine=v8 pid=100 source=1 start=${4096 + 16 * i} size=16 name='${f.name}'`,
                `line=${at.lineNumber + 1} column=${at.columnNumber + 1}\n${i + 1}ms sample tid=1 stack=${4096 + 16 * i}`);
  })));
)";

class SourceMaps : public testing::Test {
 protected:
  SourceMaps() {
    folder_.Write("ask.js", kAskV8);
    Bundle(kShopSource);
    trace_.emplace(WithApp(
        "0s source.load engine=v8 pid=100 id=1 url=https://shop.example/assets/shop.js?v=7\n" +
        folder_.Shell("node ask.js")));
  }

  void Bundle(const std::string& source, const std::string& map_flag = "--sourcemap") const {
    folder_.Write("src/shop.js", source);
    folder_.Shell(
        "rm -rf dist && esbuild src/shop.js --bundle --minify --charset=utf8 --log-level=error "
        "--outfile=dist/assets/shop.js " +
        map_flag);
  }

  Words Options() const { return {"--symbols", folder_.PathOf("dist")}; }

  // Each as "name line", if it lies in the source file.
  static Counts InSource(const Json& report) {
    Counts lines;
    for (const Json& function : report["functions"]) {
      if (function["url"] == "https://shop.example/src/shop.js")
        lines[function["name"]] = function["line"];
    }
    return lines;
  }

  const Counts originals_ = {{"computeTotal", 2}, {"applyDiscount", 5}, {"formatPrice", 6},
                             {"loadCatalog", 9},  {"checkout", 13},     {"(anonymous)", 16}};
  TempFolder folder_;
  std::optional<Scenario> trace_;
};

TEST_F(SourceMaps, MinifiedFunctionsGetTheirNamesAndLines) {
  EXPECT_THAT(trace_->Text("report"), testing::Not(HasSubstr("computeTotal")));
  EXPECT_EQ(InSource(trace_->Report(Options())), originals_);
  EXPECT_THAT(trace_->Problems(Options()), IsEmpty());

  folder_.Shell("rm dist/assets/shop.js && mv dist/assets/shop.js.map dist");
  EXPECT_EQ(InSource(trace_->Report(Options())), originals_);
  EXPECT_EQ(InSource(trace_->Report({"--symbols", folder_.PathOf("dist/shop.js.map")})),
            originals_);
}

TEST_F(SourceMaps, ScriptHoldsOrNamesItsMap) {
  folder_.Shell(
      "cd dist/assets && mv shop.js.map other.map && sed -i 's/shop.js.map/other.map/' shop.js");
  EXPECT_EQ(InSource(trace_->Report(Options())), originals_);
  Bundle(kShopSource, "--sourcemap=inline");
  EXPECT_EQ(InSource(trace_->Report(Options())), originals_);
}

TEST_F(SourceMaps, CommentIsFoundAsTheStandardSays) {
  folder_.Shell(
      "mkdir maps && sed '$d' dist/assets/shop.js > code && mv dist/assets/shop.js.map maps/a.map");
  const std::string code = ReadFile(folder_.PathOf("code"));
  const std::string encoded =
      folder_.Shell("node -p 'encodeURIComponent(fs.readFileSync(\"maps/a.map\"))'");
  const auto name_with = [&](const std::string& ending) {
    folder_.Write("dist/assets/shop.js", code + ending);
    return trace_->Text("report", Options());
  };
  for (const std::string& ending :
       Words{"//@ sourceMappingURL=../../maps/a.map",
             "//#sourceMappingURL=../../maps/a.map?v=3\r\n// Built today\r\n\r\n",
             "//# sourceMappingURL=data:application/json," + encoded}) {
    EXPECT_THAT(name_with(ending), HasSubstr("computeTotal")) << ending.substr(0, 60);
  }
  EXPECT_THAT(name_with("//# sourceMappingURL=../../maps/a.map\nrun();"),
              testing::Not(HasSubstr("computeTotal")));
  folder_.Shell("cp maps/a.map dist/assets/shop.js.map");
  EXPECT_THAT(name_with("log('//# sourceMappingURL=data:application/json;base64,e30=');"),
              HasSubstr("computeTotal"));
}

TEST_F(SourceMaps, SavedTraceKeepsTheOriginals) {
  const FileOf saved(trace_->Saved({"--symbols", folder_.PathOf("dist")}));
  EXPECT_EQ(InSource(saved.Report()), originals_);
}

TEST_F(SourceMaps, MapOfAnotherBuildIsNotUsed) {
  folder_.Shell("cp dist/assets/shop.js recorded.js");
  Bundle(std::string("globalThis.added = [1234567, 'a later version of the shop'];\n") +
         kShopSource);
  for (const char* command :
       {"true", "cp recorded.js dist/assets/shop.js", "rm dist/assets/shop.js"}) {
    folder_.Shell(command);
    EXPECT_THAT(InSource(trace_->Report(Options())), IsEmpty()) << command;
    EXPECT_THAT(ProblemMessage(trace_->Info(Options()), "symbol_mismatch"),
                HasSubstr("does not fit the functions of https://shop"));
  }
}

// V8 places a constructor at its parameters, and tsc maps only its keyword.
TEST(SourceMapForms, AConstructorFromTsc) {
  const TempFolder folder;
  folder.Write("shop.ts",
               "type Count = number;\n\nclass Shop {\n  constructor(count: Count) {}\n}\n");
  folder.Shell("node '" TRACELODE_SOURCE_DIR
               "/node_modules/typescript/bin/tsc' --sourceMap --target es2022 --noCheck shop.ts");
  const Scenario trace(WithApp(R"(
    0s js.load pid=100 start=0x1000 size=16 name='JS:*Shop /app/shop.js:2:16'
    1ms sample tid=1 stack=0x1000)"));
  EXPECT_EQ(trace.Folded({"--symbols", folder.path()}),
            (Counts{{"app.exe (100);Shop /app/shop.ts:4:3", 1}}));
}

TEST(SourceMapForms, SectionsRootsAndDamage) {
  const Scenario trace(WithApp(R"(
    0s js.load pid=100 start=0x1000 size=16 name='JS:*s C:\app\out.js:3:111'
    1ms sample tid=1 stack=0x1000)"));
  const std::string part =
      R"({"sourceRoot":"src","sources":["a.ts"],"names":["start"],"mappings":"SAEKA"})";
  const auto map_of = [](const std::string& map, const std::string& more = "") {
    return "\xEF\xBB\xBF)]}'\n{" + more +
           R"("sections":[{"offset":{"line":2,"column":100},"map":)" + map + "}]}";
  };
  const TempFolder folder;
  const Words options = {"--symbols", folder.path()};
  folder.Write("out.js.map", map_of(part));
  EXPECT_EQ(trace.Folded(options), (Counts{{"app.exe (100);start C:/app/src/a.ts:3:6", 1}}));

  folder.Write("out.js.map", map_of(part, R"("file":"other.js",)"));
  EXPECT_EQ(trace.Problems(options), (Counts{{"symbol_mismatch", 1}}));
  for (const std::string& damaged :
       {map_of(part).substr(0, 60), map_of(R"({"mappings":"SAE!"})"), map_of("7"),
        map_of(R"({"mappings":"","sources":[],"sourceRoot":")" + std::string(9999, 'r') + "\"}"),
        std::string(100'000, '[') + std::string(100'000, ']')}) {
    folder.Write("out.js.map", damaged);
    EXPECT_EQ(trace.Problems(options), (Counts{{"unreadable_symbols", 1}}));
  }
}

}  // namespace
}  // namespace tracelode::test
