#include "support/sample_files.h"

#include <fmt/core.h>

#include "support/etl/scenario.h"

namespace tracelode::test {

std::string WithApp(const std::string& scenario) {
  return R"(
  0s process.start pid=100 name=app.exe
  0s thread.start pid=100 tid=1 name=main
  0s thread.start pid=100 tid=2 name=worker
  0s image.load pid=100 base=0x400000 size=0x10000 path=C:\app.exe
  0s image.present pid=0 base=0xfffff80000000000 size=0x10000 path=ntoskrnl.exe
)" + scenario;
}

std::string RichScenario() {
  return WithApp(R"(
    session events_lost=2
    0s process.start pid=200 name=other.exe parent=100 command='other.exe --flag'
    0s thread.start pid=200 tid=9 name=helper
    0s image.load pid=200 base=0x500000 size=0x1000 path=C:\other.exe
    1ms js.load pid=100 start=0x1000 size=0x100 name='JS:*hot https://example.com/app.js:3:14'
    1ms js.load pid=100 start=0x2000 size=0x100 name=NeverSampled
    2ms sample tid=1 stack=0x400010,0x1010 kernel=0xfffff80000000099
    3ms sample tid=1 stack=0x400010,0x777777
    4ms sample tid=0 cpu=1 ip=0xfffff80000000010
    5ms sample tid=9 stack=0x500010
    10ms switch cpu=0 old=1 new=0
    20ms event provider=Mozilla.FirefoxTraceLogger tid=2 name=Paint StartTime:ticks=12ms EndTime:ticks=14ms Phase:u8=1
    20ms event provider=Mozilla.FirefoxTraceLogger tid=2 name=Paint StartTime:ticks=16ms EndTime:ticks=33ms Phase:u8=1
    21ms event provider=App tid=2 name=Values stack=0x400300 text:wstr=größe less:i32=-5 more:u64=18446744073709551615 real:0C=0000000000000440 truth:0D=01000000
    30ms ready cpu=1 tid=1 by=9 stack=0x500020
    35ms switch cpu=0 old=0 new=1 stack=0x400100,0x400110
    40ms switch cpu=0 old=1 new=0
    45ms sample tid=2 cpu=1 stack=0x400010,0x1020
    46ms heap.alloc tid=1 address=0x1000 size=100 stack=0x400010
    47ms heap.alloc tid=2 address=0x2000 size=200 stack=0x400020
    48ms heap.free tid=1 address=0x2000
    49ms heap.free tid=1 address=0x9000 stack=0x400030
    50ms process.end pid=200 name=other.exe
  )");
}

std::string EverythingTrace(const std::string& session) {
  return BuildEtl(WithApp(fmt::format(R"(
    session buffer=4096 {}
    0s interval period=1ms
    0s volume device=\Device\X\ drive=C:\
    1ms source.load pid=100 id=1 url=a.js engine=v8
    1ms js.load pid=100 start=0x1000 source=1 line=1 column=1 name='JS:*f a.js:1:1' engine=v8
    1ms clr.load pid=100 start=0x2000 type=T name=M cpu=1
    2ms sample tid=1 stack=0x400010,0x1010 kernel=0xfffff80000000010
    3ms sample tid=2 ip=0x2010 key=5 cpu=1
    4ms switch old=1 new=2 stack=0x400010
    5ms ready tid=1 by=2 stack=0x400020
    6ms switch old=2 new=1 key=5
    7ms switches cpu=1 leaving=6.1ms:2:6,6.2ms:0,6.9ms:2:41
    8ms event provider=Google.Chrome tid=1 name=T Phase:str=Begin Id:u64=1 Timestamp:us=8ms stack=0x1010
    8ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=F StartTime:ticks=1ms EndTime:ticks=5ms Phase:u8=1
    8ms event tid=1 name=E opcode=1 points:d8027800057900c403=0100ffff02000100 when:11=0000000000000001
    8ms wpp provider=aaaaaaaa-0000-0000-0000-000000000001 id=1 payload=00
    9ms key.rundown key=5 stack=0x400010,0x2010
    9ms js.rundown pid=100 start=0x1080 name=g
    9ms process.end pid=100 name=app.exe
  )",
                                      session)));
}

const char* const kGeckoProfile = R"json({
"libs": [], "threads": [],
"meta": {"startTime": 1700000000000, "product": "Firefox", "interval": 2, "categories": [
  {"name": "Idle", "subcategories": ["Other"]},
  {"name": "JavaScript", "subcategories": ["Other", "JIT (ion)", "Wasm (baseline)"]}]},
"processes": [{
  "meta": {"startTime": 1700000000100, "interval": 2},
  "libs": [{"start": 4096, "end": 8192, "offset": 0, "path": "/lib/libxul.so", "codeId": "abcd"}],
  "threads": [{
    "name": "GeckoMain", "processName": "Web Content", "pid": 12, "tid": 13,
    "stringTable": ["(root)", "0x1010", "f (http://a/b.js:3:14)[7]", "0x99999", "PollWrapper",
                    "w (http://a/b.js line 4 > WebAssembly.Module:57)", "Paint"],
    "frameTable": {"schema": {"location": 0, "line": 1, "category": 2, "subcategory": 3},
                   "data": [[0], [1], [2, 5, 1, 1], [3], [4, null, 0, 0], [5, null, 1, 2]]},
    "stackTable": {"schema": {"prefix": 0, "frame": 1},
                   "data": [[null, 0], [0, 1], [1, 2], [2, 3], [1, 4], [2, 5]]},
    "samples": {"schema": {"stack": 0, "time": 1, "threadCPUDelta": 2},
                "data": [[3, 10, 9], [5, 12, 9], [4, 14, 9], [1, 16, 0], [3, 18, 9]]},
    "markers": {"schema": {"name": 0, "startTime": 1, "endTime": 2, "phase": 3, "data": 4},
                "data": [[6, 11, null, 2], [6, null, 13, 3, {"area": 40}],
                         [6, 17, 19, 1, {"type": "UserTiming", "name": "mine"}]]}}]}]})json";

const char* const kCpuProfile = R"json({"nodes": [
{"id": 1, "callFrame": {"functionName": "(root)", "lineNumber": -1}, "children": [2, 3]},
{"id": 2, "callFrame": {"functionName": "(idle)", "lineNumber": -1}},
{"id": 3, "callFrame": {"functionName": "", "url": "file:///a.js", "lineNumber": 0, "columnNumber": 4}, "children": [4]},
{"id": 4, "callFrame": {"functionName": "w", "url": "wasm://wasm/1", "lineNumber": 0, "columnNumber": 57}},
{"id": 5, "callFrame": {"functionName": "circle"}, "children": [5]}],
"startTime": 5000, "endTime": 9000, "samples": [4, 2, 3, 5], "timeDeltas": [100, 1000, 500, 1500]})json";

const char* const kBreakpadFile =
    R"(MODULE windows x86_64 000000000000000000000000000000011 any.pdb
INFO CODE_ID 5AB380779000 app.exe
FILE 0 hg:hg.mozilla.org/mozilla-central:dom/Element.cpp:1a2b
FILE 7 /src/with space/vector.h
INLINE_ORIGIN 0 Vector<int>::Append(int)
INLINE_ORIGIN 1 Vector<int>::Grow()
FUNC m 1000 100 0 Element::SetAttr(nsAtom*, int)
INLINE 0 20 0 0 1010 20 1080 10
INLINE 1 31 7 1 1018 8
1000 10 18 0
1010 8 30 7
1018 8 55 7
1020 60 21 0
1080 10 32 7
FUNC 1200 10 0 <name omitted>
PUBLIC 1100 0 memcpy
PUBLIC m 1300 4 _ZN2js3RunEi
STACK CFI INIT 1300 20 .cfa: $rsp 8 +
STACK CFI 1301 .cfa: $rsp 16 +
STACK CFI INIT 1320 20 .cfa: $rsp 8 +
)";

std::string HeapsV2Event(int milliseconds, int first, int second) {
  return fmt::format(R"({{"ph": "v", "pid": 100, "ts": {}, "args": {{"dumps": {{
    "process_totals": {{"resident_set_bytes": "{:x}"}},
    "allocators": {{"malloc": {{}}, "malloc/allocated_objects": {{"attrs": {{"size": {{"value": "1000"}}}}}},
                   "partition_alloc/allocated_objects": {{"attrs": {{"size": {{"value": "234"}}}}}}}},
    "process_mmaps": {{"vm_regions": [{{"sa": "400000", "sz": "1000", "mf": "C:\\app.exe", "ts": "1",
                                       "df": "any.pdb", "id": "000000000000000000000000000000011"}}]}},
    "heaps_v2": {{
      "maps": {{"strings": [{{"id": 1, "string": "[Thread: main]"}}, {{"id": 2, "string": "pc:400010"}},
                           {{"id": 3, "string": "pc:400020"}}],
               "nodes": [{{"id": 7, "name_sid": 1}}, {{"id": 8, "name_sid": 2, "parent": 7}},
                         {{"id": 9, "name_sid": 3, "parent": 7}}]}},
      "allocators": {{"malloc": {{"nodes": [8, 9], "sizes": [{}, {}], "counts": [{}, 1]}},
                     "blink_gc": {{"nodes": [], "sizes": [], "counts": []}}}}}}}}}}}})",
                     kScenarioStartNs / 1000 + milliseconds * 1000, 4096 * milliseconds, first,
                     second, first / 100);
}

std::string HeapsV2Trace() {
  return fmt::format(R"({{"traceEvents": [{}, {}, {},
      {{"ph": "M", "pid": 100, "name": "process_name", "args": {{"name": "Browser"}}}}]}})",
                     HeapsV2Event(300, 500, 10), HeapsV2Event(100, 100, 70),
                     HeapsV2Event(200, 900, 70));
}

std::string HeapProfile(const std::string& url, int line, int bytes) {
  return fmt::format(
      R"json({{"head": {{"callFrame": {{"functionName": "(root)"}}, "selfSize": 0, "id": 1, "children": [
    {{"callFrame": {{"functionName": "hoard", "scriptId": "9", "url": "{}", "lineNumber": {}, "columnNumber": {}}},
     "selfSize": {}, "id": 2, "children": []}}]}},
    "samples": [{{"size": 1000, "nodeId": 2}}, {{"size": 1000, "nodeId": 2}}]}})json",
      url, line, line, bytes);
}

std::string DumpHeader() {
  return ByteWriter().U32(0x4A695444).U32(1).U32(40).U32(62).Zeros(24).bytes();
}

std::string DumpRecord(uint32_t type, uint64_t time, const ByteWriter& body) {
  return ByteWriter().U32(type).U32(body.bytes().size() + 16).U64(time).Raw(body.bytes()).bytes();
}

std::string DumpLoad(uint64_t time, uint64_t address, uint64_t size, const std::string& name) {
  return DumpRecord(0, time,
                    ByteWriter().Zeros(16).U64(address).U64(size).U64(0).Narrow(name).Zeros(size));
}

}  // namespace tracelode::test
