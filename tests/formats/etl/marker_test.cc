#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each as "name start" or "name start-end", in milliseconds.
Words MarkersOf(const Files& trace) {
  const Json info = trace.Info({"--markers"});
  Words markers;
  for (const Json& marker : info["markers"]) {
    std::string text = fmt::format("{} {:.6g}", marker["name"].get<std::string>(),
                                   marker["start_ns"].get<double>() / 1e6);
    if (!marker["end_ns"].is_null())
      text += fmt::format("-{:.6g}", marker["end_ns"].get<double>() / 1e6);
    markers.push_back(text);
  }
  return markers;
}

Json FieldsOfFirstMarker(const Files& trace) {
  return trace.Info({"--markers"})["markers"][0]["fields"];
}

TEST(Markers, FirefoxTimesComeFromItsFields) {
  const Scenario trace(WithApp(R"(
    50ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=UserTiming StartTime:ticks=10ms EndTime:ticks=20ms Phase:u8=1 MarkerName:str=UserTiming name:wstr=Todo.Add-sync
    51ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=tracing StartTime:ticks=30ms EndTime:u64=0 Phase:u8=2 MarkerName:str=Reflow
    52ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=tracing StartTime:u64=0 EndTime:ticks=35ms Phase:u8=3 MarkerName:str=Reflow
    53ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=GCMinor StartTime:ticks=40ms EndTime:u64=0 Phase:u8=0
    54ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=NoPhase StartTime:ticks=41ms EndTime:ticks=42ms
    15ms sample tid=2 stack=0x400010
    25ms sample tid=2 stack=0x400020
  )"));
  EXPECT_THAT(MarkersOf(trace),
              ElementsAre("Todo.Add-sync 10-20", "Reflow 30-35", "GCMinor 40", "NoPhase 41-42"));
  EXPECT_EQ(trace.Folded({"--during", "*-sync"}), (Counts{{"app.exe (100);app.exe!0x10", 1}}));
}

TEST(Markers, ChromeSlicesNestOnTheirTrackWhateverTheFieldOrder) {
  const Scenario trace(WithApp(R"(
    10ms event provider=Google.Chrome tid=1 name=Task Phase:str=Begin Id:u64=7 Timestamp:us=10ms
    11ms event provider=Google.Chrome tid=1 name=Layout Phase:str=Begin Timestamp:us=11ms Id:u64=7 nodes:i64=12
    12ms event provider=Google.Chrome tid=1 name= Phase:str=End Id:u64=7 Timestamp:us=12ms Duration:u64=1000 dirty:i64=3
    13ms event provider=Google.Chrome tid=1 name=Task Phase:str=End Id:u64=7 Timestamp:us=13ms Duration:u64=3000
    14ms event provider=Google.Chrome tid=1 name=performance.mark Phase:str=Instant Id:u64=7 Timestamp:us=14ms markName:str=ready
    30ms event provider=Google.Chrome tid=1 name=performance.measure Phase:str=Begin Id:u64=9 Timestamp:us=20ms measureName:str=Suite.Step-async
    30ms event provider=Google.Chrome tid=2 name=performance.measure Phase:str=End Id:u64=9 Timestamp:us=25ms Duration:u64=5000
    40ms event provider=Google.Chrome tid=1 name=BeginLost Phase:str=End Id:u64=8 Timestamp:us=40ms Duration:u64=2000
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("Task 10-13", "Layout 11-12", "ready 14",
                                            "Suite.Step-async 20-25", "BeginLost 38-40"));
  EXPECT_EQ(FindBy(trace.Info({"--markers"})["markers"], "name", "Layout")["fields"],
            (Json{{"nodes", 12}, {"dirty", 3}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Markers, EdgeSpeaksAsChromeDoes) {
  const Scenario trace(WithApp(R"(
    30ms event provider=Microsoft.MSEdgeBeta tid=1 name=performance.measure Phase:str=Begin Id:u64=9 Timestamp:us=20ms measureName:str=work
    30ms event provider=Microsoft.MSEdgeBeta tid=1 name=performance.measure Phase:str=End Id:u64=9 Timestamp:us=25ms
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("work 20-25"));
}

TEST(Markers, OnlyFirefoxMayLeaveOutItsLastFields) {
  const auto problems_of = [](const char* provider) {
    return Scenario(WithApp(fmt::format(
                        "5ms event provider={} tid=1 name=UserTiming name:wstr=work startMark:01=",
                        provider)))
        .Problems();
  };
  EXPECT_THAT(problems_of("Mozilla.FirefoxTraceLogger"), IsEmpty());
  EXPECT_EQ(problems_of("Other"), (Counts{{"unread_marker_fields", 1}}));
}

TEST(Markers, OlderChromeExporter) {
  const Scenario trace(WithApp(R"(
    10.4ms event provider=Google.Chrome tid=1 name=Paint Phase:str=Complete Timestamp:signed_ms=10.4ms
    12ms event provider=Google.Chrome tid=1 name=Paint 'Phase:str=Complete End'
    30ms event provider=Google.Chrome tid=1 name=measure 'Phase:str=Nestable Async Begin' Timestamp:signed_ms=20ms
    30ms event provider=Google.Chrome tid=2 name=measure 'Phase:str=Nestable Async End' Timestamp:signed_us=25.5ms
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("Paint 10.4-12", "measure 20-25.5"));
}

TEST(Markers, OnAnotherClockTheRecordsTimeIsUsed) {
  const Scenario trace(WithApp(R"(
    session clock=cycles frequency=3000000000
    10ms event provider=Google.Chrome tid=1 name=Task Phase:str=Begin Id:u64=7 Timestamp:u64=123456
    13ms event provider=Google.Chrome tid=1 name=Task Phase:str=End Id:u64=7 Timestamp:u64=126456
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("Task 10-13"));
}

TEST(Markers, V8NamesItsEventsInAField) {
  const Scenario trace(WithApp(R"(
    10ms event provider=V8.js tid=1 name= 'Event Name:wstr=V8.GCScavenger' phase:char=B dur:u64=0
    11ms event provider=V8.js tid=2 name= 'Event Name:wstr=V8.GCScavenger' phase:u8=66
    12ms event provider=V8.js tid=1 name= 'Event Name:wstr=V8.GCScavenger' phase:char=E
    15ms event provider=V8.js tid=2 name= 'Event Name:wstr=V8.GCScavenger' phase:u8=69
    30ms event provider=V8.js tid=1 name= 'Event Name:wstr=V8.Execute' phase:char=X ts:signed_us=20ms dur:u64=4000
    31ms js.load engine=v8 pid=100 start=0x1000 name=isNoMarker
  )"));
  EXPECT_THAT(MarkersOf(trace),
              ElementsAre("V8.GCScavenger 10-12", "V8.GCScavenger 11-15", "V8.Execute 20-24"));
}

TEST(Markers, BrowserIntervalWithoutAPartnerReachesTheEdge) {
  const Scenario trace(WithApp(R"(
    10ms event provider=Google.Chrome tid=1 name=Early Phase:str=End
    20ms event provider=Google.Chrome tid=1 name=Hang Phase:str=Begin
    90ms sample tid=1 stack=0x400010
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("Early 0-10", "Hang 20-90"));
  EXPECT_EQ(Sum(trace.Folded({"--during", "Hang"})), 1);
  EXPECT_EQ(trace.Problems(), (Counts{{"unpaired_markers", 2}}));
}

TEST(Markers, OtherProvidersPairStartAndStopByActivity) {
  const Scenario trace(WithApp(R"(
    1ms event tid=1 name=RequestStart opcode=1 activity=00000000-0000-0000-0000-00000000000a
    2ms event tid=1 name=RequestStart opcode=1 activity=00000000-0000-0000-0000-00000000000b
    3ms event tid=2 name=RequestStop opcode=2 activity=00000000-0000-0000-0000-00000000000a
  )"));
  EXPECT_THAT(MarkersOf(trace), ElementsAre("RequestStart 1-3", "RequestStart 2"));
}

TEST(Markers, FieldTypesThatNoPublicTraceHas) {
  const Scenario trace(
      WithApp("1ms event tid=1 name=E stack=0x400010,0x400020"
              " float:0b=0000c03f binary:0e=0200beef pointer:10=0100000000000080"
              " sid:13=01020000000000052000000020020000 counted:16=040068006900 narrow:17=0100e9"
              " fixed:260200=01000200 letters:c402=02006f6b tagged:888081808000=07000000"
              " custom:6e0100ff=0100ab nan:0c=000000000000f87f"
              " points:d8027800057900c403=0100ffff02000100"));
  EXPECT_EQ(FieldsOfFirstMarker(trace), Json::parse(R"({
    "float": 1.5, "binary": "beef", "pointer": 9223372036854775809, "sid": "S-1-5-32-544",
    "counted": "hi", "narrow": "é", "fixed[0]": 1, "fixed[1]": 2, "letters": "ok", "tagged": 7,
    "custom": "ab", "nan": "nan", "points[0].x": -1, "points[0].y[0]": true, "points[0].y[1]": false})"));
  EXPECT_EQ(trace.Info({"--markers"})["markers"][0]["stack"],
            Json({"app.exe!0x10", "app.exe!0x20"}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Markers, ValuesCannotOutnumberThePayloadByFar) {
  const Scenario trace(WithApp("1ms event tid=1 name=E empty:b801d0076100a4020000="));
  EXPECT_LE(FieldsOfFirstMarker(trace).size(), 16U);
  EXPECT_EQ(trace.Problems(), (Counts{{"unread_marker_fields", 1}}));
}

TEST(Markers, LyingSchemaKeepsTheEarlierFields) {
  // An unknown type, a count beyond the payload, and 65,535 x 65,535 structs of no size.
  for (const char* field : {"bad:1f=00", "bad:48=ffff", "bad:b801ffff6100b800ffff="}) {
    const Scenario trace(WithApp(fmt::format("1ms event tid=1 name=E good:u32=1 {}", field)));
    EXPECT_EQ(FieldsOfFirstMarker(trace), (Json{{"good", 1}})) << field;
    EXPECT_EQ(trace.Problems(), (Counts{{"unread_marker_fields", 1}})) << field;
  }
}

}  // namespace
}  // namespace tracelode::test
