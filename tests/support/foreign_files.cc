#include "support/foreign_files.h"

#include "base/io/protobuf.h"

namespace tracelode::test {

const char* const kChromeTrace = R"json({"metadata": {"source": "DevTools"}, "traceEvents": [
  {"args": {"name": "Renderer"}, "cat": "__metadata", "name": "process_name", "ph": "M", "pid": 7, "tid": 0, "ts": 0},
  {"args": {"name": "CrRendererMain"}, "cat": "__metadata", "name": "thread_name", "ph": "M", "pid": 7, "tid": 8, "ts": 0},
  {"args": {"data": {"frames": [{"processId": 7, "url": "https://shop.example/cart"}]}}, "name": "TracingStartedInBrowser", "ph": "I", "pid": 5, "tid": 5, "ts": 1000000},
  {"args": {"data": {"startTime": 5}}, "id": "0x1", "name": "Profile", "ph": "P", "pid": 7, "tid": 8, "ts": 1000000},
  {"args": {"data": {"cpuProfile": {"samples": [2, 3, 3]}, "timeDeltas": [3000, 3000, 2000]}}, "id": "0x1", "name": "ProfileChunk", "ph": "P", "pid": 7, "tid": 9, "ts": 1009000},
  {"args": {"data": {"cpuProfile": {"nodes": [
     {"callFrame": {"functionName": "(root)"}, "id": 1},
     {"callFrame": {"functionName": "click", "url": "https://shop.example/a.js", "scriptId": 4, "lineNumber": 9, "columnNumber": 0}, "id": 2, "parent": 1},
     {"callFrame": {"functionName": "(idle)"}, "id": 3, "parent": 1}],
   "samples": [2]}, "timeDeltas": [1000], "lines": [12]}}, "id": "0x1", "name": "ProfileChunk", "ph": "P", "pid": 7, "tid": 9, "ts": 1002000},
  {"cat": "toplevel", "dur": 10000, "name": "RunTask", "ph": "X", "pid": 7, "tid": 8, "ts": 1000000},
  {"name": "Layout", "ph": "E", "pid": 7, "tid": 8, "ts": 1007000},
  {"cat": "devtools.timeline", "name": "Layout", "ph": "B", "pid": 7, "tid": 8, "ts": 1004000},
  {"cat": "blink.user_timing", "id2": {"local": "0x5"}, "name": "Layout", "ph": "b", "pid": 7, "tid": 8, "ts": 1000500},
  {"cat": "blink.user_timing", "id2": {"local": "0x5"}, "name": "Layout", "ph": "e", "pid": 7, "tid": 8, "ts": 1002500},
  {"args": {"frame": "A1"}, "cat": "blink.user_timing", "name": "navigationStart", "ph": "R", "pid": 7, "tid": 8, "ts": 5},
  {"args": {"data": {"requestId": "1", "url": "https://shop.example/a.js"}}, "name": "ResourceSendRequest", "ph": "I", "pid": 7, "tid": 8, "ts": 1001000},
  {"args": {"data": {"requestId": "1"}}, "name": "ResourceFinish", "ph": "I", "pid": 7, "tid": 8, "ts": 1005000},
  {"args": {"data": {"documents": 1, "jsHeapSizeUsed": 4096, "nodes": 30}}, "name": "UpdateCounters", "ph": "I", "pid": 7, "tid": 8, "ts": 1008000},
  {"args": {"hits": 3, "misses": 1}, "name": "cache", "ph": "C", "pid": 7, "tid": 8, "ts": 1008000},
  {"name": "Earlier", "ph": "E", "pid": 5, "tid": 5, "ts": 1001000},
  {"name": "Hangs", "ph": "B", "pid": 5, "tid": 5, "ts": 1006000},
  {"args": {"snapshot": "AAAA"}, "name": "Screenshot", "ph": "O", "pid": 5, "tid": 5, "ts": 1006000}
]})json";

const char* const kProcessedProfile = R"json({
  "meta": {"interval": 2, "product": "Firefox", "startTime": 1700000000000,
    "categories": [{"name": "Other", "subcategories": ["Other"]}, {"name": "GC / CC", "subcategories": ["Other"]},
                   {"name": "JavaScript", "subcategories": ["Other", "JIT (ion)"]}],
    "markerSchema": [{"name": "SimpleMarker", "fields": [{"key": "name", "format": "unique-string"}]}],
    "preprocessedProfileVersion": 70},
  "libs": [{"name": "libxul.so", "path": "/opt/libxul.so", "debugName": "libxul.so", "breakpadId": "AB0"}],
  "threads": [{"name": "GeckoMain", "processType": "tab", "processName": "Web Content", "pid": "7", "tid": 8,
    "eTLD+1": "https://shop.example",
    "samples": {"stack": [2, 3, 0], "timeDeltas": [100, 6, 2], "weight": [3, 1, 5], "weightType": "samples", "threadCPUDelta": [6000, 2000, 0]},
    "markers": {"name": [6], "startTime": [100], "endTime": [107], "phase": [1], "category": [0], "data": [{"type": "SimpleMarker", "name": 5}]},
    "nativeAllocations": {"time": [101, 102, 103], "weight": [100, 28, -100], "stack": [2, 3, null], "memoryAddress": [64, 256, 64], "threadId": [8, 8, 8]}}],
  "counters": [{"name": "malloc", "category": "Memory", "pid": "7", "samples": {"time": [100, 104], "count": [500, 200]}}],
  "shared": {"stringArray": ["main", "outer", "inner", "draw", "https://shop.example/a.js", "suite-sync", "SimpleMarker"],
    "stackTable": {"frame": [0, 1, 2, 3], "prefixOffset": [0, 1, 1, 3]},
    "frameTable": {"func": [0, 1, 2, 3], "address": [16, 32, 32, -1], "inlineDepth": [0, 0, 1, 0], "lib": [0, 0, 0, -1],
                   "category": [0, 1, null, 2], "subcategory": [0, 0, null, 1], "line": [null, 10, 20, 4]},
    "funcTable": {"name": [0, 1, 2, 3], "isJS": [false, false, false, true], "resource": [-1, -1, -1, -1], "source": [null, null, null, 0],
                  "lineNumber": [null, null, null, 3], "columnNumber": [null, null, null, 14]},
    "sources": {"filename": [4]}}
})json";

const char* const kSpeedscopeFile =
    R"json({"$schema": "https://www.speedscope.app/file-format-schema.json", "profiles": [
  {"type": "sampled", "name": "first", "unit": "seconds", "startValue": 0, "endValue": 1.5, "samples": [[0, 1], [0, 1]], "weights": [1, 0.5]},
  {"type": "evented", "name": "second", "unit": "milliseconds", "startValue": 0, "endValue": 3000, "events": [
    {"type": "O", "frame": 0, "at": 0}, {"type": "O", "frame": 2, "at": 500},
    {"type": "C", "frame": 2, "at": 2500}, {"type": "C", "frame": 0, "at": 3000}]}],
  "shared": {"frames": [{"name": "main"}, {"name": "f", "file": "app.js", "line": 3, "col": 1}, {"name": "g"}]}})json";

const char* const kFoldedStacks =
    "# From stackcollapse-perf.pl\n"
    "main;std::vector<int, A>::operator!=(int const&);memcpy_[k] 12\n"
    "main;libc.so.6!malloc 5\n"
    "main;café https://shop.example/a.js:3:14 2\n";

std::string PprofProfile() {
  using Part = MessageWriter;
  const auto line = [](uint64_t function, uint64_t number) {
    return Part().Add(1, function).Add(2, number);
  };
  Part profile;
  profile.Add(1, Part().Add(1, 1).Add(2, 2)).Add(1, Part().Add(1, 3).Add(2, 4));
  profile.Add(2, Part().Add(1, 20).Add(1, 10).Add(2, 300).Add(2, 3));
  profile.Add(2, Part().Add(1, 10).Add(2, 50).Add(2, 1).Add(3, Part().Add(1, 9).Add(2, 10)));
  profile.Add(3, Part().Add(1, 1).Add(5, 5));
  profile.Add(4, Part().Add(1, 10).Add(2, 1).Add(4, line(1, 5)));
  profile.Add(4, Part().Add(1, 20).Add(2, 1).Add(4, line(3, 7)).Add(4, line(2, 6)));
  for (const uint64_t id : {1, 2, 3}) profile.Add(5, Part().Add(1, id).Add(2, 5 + id));
  for (const char* text : {"", "space", "bytes", "objects", "count", "/bin/app", "main", "_Z1fv",
                           "g", "thread", "worker"})
    profile.Add(6, text);
  return profile.Add(14, 1).bytes();
}

std::string PerfettoTrace(bool has_samples) {
  using Part = MessageWriter;
  constexpr uint64_t kMillisecond = 1'000'000;
  Part trace;
  const auto add = [&](uint64_t milliseconds, Part packet) {
    trace.Add(1, packet.Add(8, (1000 + milliseconds) * kMillisecond).Add(10, 2));
  };
  add(0, Part().Add(
             60, Part().Add(1, 70).Add(3, Part().Add(1, 7).Add(6, "/opt/chrome --token=secret"))));
  add(0, Part().Add(60, Part().Add(1, 80).Add(4, Part().Add(1, 7).Add(2, 8).Add(5, "Worker"))));
  add(0, Part().Add(60, Part().Add(1, 90).Add(2, "queue").Add(5, 70).Add(8, Part())));
  add(0, Part().Add(11, Part()
                            .Add(9, 1)
                            .Add(11, 80)
                            .Add(23, "RunTask")
                            .Add(4, Part().Add(10, "source").Add(6, "timer"))));
  add(1, Part().Add(11, Part().Add(9, 1).Add(11, 80).Add(23, "Layout")));
  add(2, Part().Add(11, Part().Add(9, 4).Add(11, 90).Add(30, 4)));
  for (const uint64_t end : {3, 5}) add(end, Part().Add(11, Part().Add(9, 2).Add(11, 80)));
  if (!has_samples) return trace.bytes();

  Part interned;
  interned.Add(17, Part().Add(1, 1).Add(2, "app")).Add(19, Part().Add(1, 1).Add(7, 1));
  interned.Add(5, Part().Add(1, 1).Add(2, "_Z4spinv"))
      .Add(6, Part().Add(1, 1).Add(2, 1).Add(3, 1).Add(4, 64));
  interned.Add(7, Part().Add(1, 1).Add(2, 1));
  add(0, Part().Add(59, Part().Add(12, Part().Add(1, Part().Add(2, 100)))).Add(12, interned));
  for (const uint64_t time : {2, 4})
    add(time, Part().Add(66, Part().Add(2, 7).Add(3, 8).Add(4, 1)));
  return trace.bytes();
}

}  // namespace tracelode::test
