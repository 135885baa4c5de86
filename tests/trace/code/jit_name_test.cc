#include <fmt/core.h>
#include <gtest/gtest.h>

#include "trace/code/jit_name.h"

namespace tracelode {
namespace {

std::string Parts(std::string_view text, const JitName& known = {}) {
  const JitName name = ParseJitName(text, known);
  return fmt::format("{}|{}|{}:{}|{}|{}", name.function, name.url, name.line, name.column,
                     NameOf(name.kind), NameOf(name.tier));
}

TEST(JitName, V8) {
  EXPECT_EQ(Parts("LazyCompile:~f /a.js:3"), "f|/a.js|3:0|js|interpreter");
  EXPECT_EQ(Parts("JS:^f http://h:8000/a.js:10:15"), "f|http://h:8000/a.js|10:15|js|baseline");
  EXPECT_EQ(Parts("JS:+'f a.js:1:2"), "f|a.js|1:2|js|maglev");
  EXPECT_EQ(Parts("JS:o*f node:fs:1:2"), "f|node:fs|1:2|js|turbofan");
  EXPECT_EQ(Parts("JS:* /a.js:17:40"), "(anonymous)|/a.js|17:40|js|turbofan");
  EXPECT_EQ(Parts("Eval:~ :1:1"), "(anonymous)||1:1|js|interpreter");
  EXPECT_EQ(Parts("JS:~get size C:\\My Files\\a b.js:1:2"),
            "get size|C:\\My Files\\a b.js|1:2|js|interpreter");
  EXPECT_EQ(Parts("JS:open /a.js:1:2"), "open|/a.js|1:2|js|unknown");
  EXPECT_EQ(Parts("JS:wasm-function[5]-5-turbofan"), "wasm-function[5]||0:0|wasm|turbofan");
  EXPECT_EQ(Parts("RegExp:[a-z]+ b:1"), "[a-z]+ b:1||0:0|regexp|unknown");
  EXPECT_EQ(Parts("BytecodeHandler:SubSmi.Wide"), "SubSmi.Wide||0:0|bytecode-handler|unknown");
}

TEST(JitName, JavaScriptCoreAndPython) {
  EXPECT_EQ(Parts("JSC-FTL: heavy#BGpI4N"), "heavy|#BGpI4N|0:0|js|ftl");
  EXPECT_EQ(Parts("JSC-DFG: #private#Bra5jZ"), "#private|#Bra5jZ|0:0|js|dfg");
  EXPECT_EQ(Parts("JSC-Baseline: #B8xQl7"), "(anonymous)|#B8xQl7|0:0|js|baseline");
  EXPECT_EQ(Parts("JSC-Thunk: DefaultCall"), "Thunk: DefaultCall||0:0|stub|unknown");
  EXPECT_EQ(Parts("py::A.f.<locals>.g:/a:b.py"), "A.f.<locals>.g|/a:b.py|0:0|python|interpreter");
}

TEST(JitName, SpiderMonkey) {
  EXPECT_EQ(Parts("Ion: f"), "f||0:0|js|ion");
  EXPECT_EQ(Parts("Baseline: a/b< (http://h/a (1).js:3:4)"),
            "a/b<|http://h/a (1).js|3:4|js|baseline");
  EXPECT_EQ(Parts("Ion: * (a.js:3:4)"), "(anonymous)|a.js|3:4|js|ion");
  EXPECT_EQ(Parts("BaselineInterpreter: a.js:3:4"), "(anonymous)|a.js|3:4|js|baseline-interpreter");
  EXPECT_EQ(Parts("BaselineIC: GetProp"), "BaselineIC: GetProp||0:0|stub|unknown");
  EXPECT_EQ(Parts("BlinterpOp: Add"), "Add||0:0|bytecode-handler|unknown");
  EXPECT_EQ(Parts("Wasm: demo.fib"), "demo.fib||0:0|wasm|unknown");
}

TEST(JitName, PlainNamesAreLeftAlone) {
  EXPECT_EQ(Parts("get size"), "get size||0:0|js|unknown");
  EXPECT_EQ(Parts("*"), "*||0:0|js|unknown");
  EXPECT_EQ(Parts("route GET /a:80"), "route GET /a:80||0:0|js|unknown");
}

TEST(JitName, WhatTheEventSaysIsPreferred) {
  EXPECT_EQ(Parts("LazyCompile:*f my script:3", {.url = "my script", .line = 3, .column = 9}),
            "f|my script|3:9|js|turbofan");
  EXPECT_EQ(Parts("JS:*f a.js:3:9", {.line = 3}), "f|a.js|3:9|js|turbofan");
}

}  // namespace
}  // namespace tracelode
