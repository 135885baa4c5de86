#pragma once

#include "support/record/recorded.h"

// What the two examples do, worked out from their source. Every system must give this.
namespace tracelode::test {

inline void ExpectTinyJit(const Files& trace, const Words& symbols = {}) {
  Words options = symbols;
  options.insert(options.end(), {"--metric", "heap-total", "--allocator", "objects"});
  const Counts bytes = trace.Folded(options);
  const Counts expected = {
      {"parse", 2 * 1000}, {"layOut", 2 * 300}, {"decode", 7000}, {"tick", 1100}, {"blink", 1300}};
  for (const auto& [function, size] : expected) {
    EXPECT_EQ(WeightOf(bytes, {"main", function + ">NewObject>$"}), size) << function;
  }
  EXPECT_EQ(Sum(bytes), Sum(expected));

  EXPECT_EQ(trace.Rows("SELECT DISTINCT name, kind, tier, url, f.line_number FROM samples "
                       "JOIN stacks s ON s.id = stack_id JOIN functions f ON f.id = function_id "
                       "WHERE name IN ('parse', 'layOut', 'decode') ORDER BY name, tier"),
            Json::parse(R"([["decode", "wasm", "optimized", "https://app.example/codec.wasm", 1],
                            ["layOut", "js", "baseline", "https://app.example/main.js", 20],
                            ["parse", "js", "baseline", "https://app.example/main.js", 10],
                            ["parse", "js", "optimized", "https://app.example/main.js", 10]])"));
}

// With the filter https://app\..*, blink must not get the name of the code that was there before.
inline void ExpectFilteredTinyJit(const Files& trace) {
  const Counts bytes = trace.Folded({"--metric", "heap-total", "--allocator", "objects"});
  EXPECT_EQ(WeightOf(bytes, {"tick"}), 1100);
  EXPECT_EQ(WeightOf(bytes, {"blink"}), 0);
  EXPECT_EQ(Sum(bytes), 12'000);
}

inline void ExpectArena(const Files& trace, bool is_late, const Words& symbols = {}) {
  const auto folded = [&](const std::string& metric) {
    Words options = symbols;
    options.insert(options.end(),
                   {"--metric", metric, "--allocator", "cache", "--allocator", "request"});
    return trace.Folded(options);
  };
  const Counts total = folded("heap-total");
  EXPECT_EQ(WeightOf(total, {"main>LoadDefaults>ArenaAllocate>$"}), is_late ? 0 : 4000);
  EXPECT_EQ(WeightOf(total, {"main>HandleRequest>ParseHeaders>ArenaAllocate>$"}), 100 * 20 * 64);
  EXPECT_EQ(WeightOf(total, {"main>HandleRequest>ReadBody>ArenaAllocate>$"}), 100 * 1000);
  EXPECT_EQ(WeightOf(total, {"main>HandleRequest>ReadBody>ArenaGrow>$"}), 100 * 14'000);
  const Counts live = folded("heap-live");
  EXPECT_EQ(WeightOf(live, {"main>HandleRequest>CacheResponse>ArenaAllocate>$"}), 100 * 3000);
  EXPECT_EQ(Sum(live), 100 * 3000);
  EXPECT_EQ(Sum(folded("heap-peak")), 100 * 3000 + 20 * 64 + 8000);
  EXPECT_EQ(Sum(folded("heap-older-frees")), is_late ? 1 : 0);

  EXPECT_EQ(trace.Rows(
                "SELECT provider, name, count(*), sum(end_ns >= start_ns) FROM markers GROUP BY 2"),
            Json::parse(R"([["Tracelode", "done", 1, null], ["Tracelode", "request", 100, 100]])"));
  EXPECT_EQ(
      trace.Rows("SELECT name, max(text), sum(number) FROM marker_fields GROUP BY 1"),
      Json::parse(R"([["cached", "true", 100], ["number", "99", 5050], ["path", "/café", null],
                            ["quality", "0.5", 50]])"));
  const Json counters = trace.Report({"--counters"})["counters"];
  EXPECT_EQ(FindBy(counters, "name", "requests")["end"], 100);
  EXPECT_EQ(FindBy(counters, "name", "requests")["unit"], "count");
  EXPECT_EQ(FindBy(counters, "name", "cached")["end"], 300'000);
  EXPECT_EQ(FindBy(counters, "name", "cached")["unit"], "bytes");
}

}  // namespace tracelode::test
