#include <filesystem>
#include <regex>

#include "support/etl/call_scenario.h"
#include "support/etl/scenario_line.h"
#include "support/harness.h"
#include "tables/trace_tables.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

Outcome TrySql(const Files& trace, const std::string& query, Words options = {}) {
  options.insert(options.begin(), {"sql", query, trace.path()});
  return Tracelode(options);
}

TEST(Sql, AllUnderACallIsARangeOfStacks) {
  const std::string totals = R"(
    SELECT name, count(DISTINCT time_ns) FROM functions f JOIN stacks s ON s.function_id = f.id
    JOIN samples ON stack_id BETWEEN s.id AND s.last_id GROUP BY 1 ORDER BY 1)";
  const Scenario trace(CallScenario());
  EXPECT_EQ(trace.Rows(totals).dump(), R"([["a",6],["b",3],["leaf",7],["main",10]])");
  EXPECT_EQ(trace.Rows(totals, {"--thread", "worker"}).dump(),
            R"([["a",1],["leaf",1],["main",1]])");
  EXPECT_EQ(trace
                .Rows(R"(SELECT DISTINCT s.depth, s.tier, p.depth FROM stacks s
      JOIN stacks p ON p.id = s.parent_id WHERE s.tier IS NOT NULL)")
                .dump(),
            R"([[2,"turbofan",1]])");
}

TEST(Sql, InlinedCallsAreRowsOfTheirOwn) {
  const TempFolder store;
  store.Write("any.pdb/000000000000000000000000000000011/any.sym",
              "MODULE windows x86_64 000000000000000000000000000000011 any.pdb\nFILE 0 f.c\n"
              "INLINE_ORIGIN 0 inner\nFUNC 0 100 0 outer\nINLINE 0 2 0 0 10 10\n0 100 7 0\n");
  EXPECT_EQ(
      Scenario(WithApp("1ms sample tid=1 stack=0x400018,0x400030"))
          .Rows("SELECT s.id, parent_id, last_id, name, s.line_number, is_inlined FROM stacks s "
                "JOIN functions f ON f.id = function_id ORDER BY 1",
                {"--symbols", store.path()})
          .dump(),
      R"([[0,null,2,"outer",2,0],[1,0,2,"inner",7,1],[2,1,2,"outer",7,0]])");
}

TEST(Sql, EachTableHoldsTheScenariosEvents) {
  const Scenario trace(RichScenario() +
                       "47ms vm.alloc tid=1 address=0x10000 size=8192 flags=0x3000");
  const std::vector<std::pair<std::string, std::string>> answers = {
      {"count(*) FROM samples", "[[4]]"},
      {"count FROM problems WHERE kind = 'lost_events'", "[[2]]"},
      {"command_line, end_ns FROM processes WHERE pid = 200", R"([["other.exe --flag",50000000]])"},
      {"name FROM modules WHERE size = 0x1000", R"([["other.exe"]])"},
      {"ready_ns, name FROM waits JOIN threads ON id = waker_thread_id",
       R"([[30000000,"helper"]])"},
      {"sum(end_ns - start_ns), count(*) FROM markers", "[[19000000,3]]"},
      {"text, number FROM marker_fields WHERE name IN ('text', 'less')",
       R"([["größe",null],["-5",-5.0]])"},
      {"size, end_ns FROM allocations", "[[100,null],[200,48000000]]"},
      {"address, size, is_committed FROM vm_events WHERE origin = 'call'", "[[65536,8192,1]]"},
      {"max(value) FROM counters WHERE name = 'heap-allocated'", "[[300]]"},
      {"sum(value) FROM weights WHERE metric = 'heap-live'", "[[100]]"},
      {"format FROM traces", R"([["etl"]])"},
      {"count(*) FROM WAITS JOIN Samples USING (thread_id)", "[[2]]"}};
  for (const auto& [query, rows] : answers)
    EXPECT_EQ(trace.Rows("SELECT " + query).dump(), rows) << query;
  EXPECT_EQ(
      trace.Rows("SELECT start_ns, end_ns FROM allocations", {"--from", "46.5ms", "--to", "47.5ms"})
          .dump(),
      "[[47000000,48000000]]");
  EXPECT_EQ(trace.Rows("SELECT sum(is_idle) FROM samples", {"--idle"}).dump(), "[[1]]");
  EXPECT_EQ(TrySql(trace, "SELECT 12 AS n, char(27) || 'x' AS t, NULL AS u").out,
            " n  t      u\n12  �x  NULL\n");
}

TEST(Sql, OnlyReads) {
  const Scenario trace(CallScenario());
  const TempFolder folder;
  const std::string file = "'" + folder.PathOf("made.db") + "'";
  for (const std::string& query :
       Words{"DELETE FROM samples", "CREATE TABLE t (a)", "VACUUM INTO " + file,
             "ATTACH " + file + " AS other", "PRAGMA writable_schema = 1",
             "WITH t AS (SELECT 1) INSERT INTO problems (count) SELECT * FROM t"}) {
    EXPECT_TRUE(IsRefused(TrySql(trace, query), 2, "read-only")) << query;
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_TRUE(IsRefused(Tracelode({"sql", trace.path(), "SELECT 1"}), 2, "the query comes first"));
  EXPECT_TRUE(IsRefused(TrySql(trace, "SELECT load_extension('absent')"), 1, "not authorized"));
  EXPECT_TRUE(IsRefused(TrySql(trace, "SELECT 1; DELETE FROM samples"), 2, "one statement"));
  EXPECT_TRUE(IsRefused(TrySql(trace, "SELECT \"nmae\" FROM threads"), 2, "no such column: nmae"));
  EXPECT_TRUE(IsRefused(TrySql(trace, " "), 2, "empty"));
  EXPECT_EQ(trace.Rows("SELECT sum(value) FROM json_each('[1,2]'); -- done").dump(), "[[3]]");
}

TEST(Manual, DescribesEveryColumnAndItsQueriesGiveRows) {
  const std::string manual = ReadFile(TRACELODE_SOURCE_DIR "/docs/reference/sql.md");
  const Words lines = Split(manual, '\n');
  for (const TraceTable& table : AllTables()) {
    for (const std::string_view column : table.ColumnNames()) {
      EXPECT_THAT(lines, testing::Contains(testing::AllOf(
                             testing::StartsWith("| `" + std::string(table.name) + "` |"),
                             HasSubstr("`" + std::string(column) + "`"))));
    }
  }
  const Scenario trace(RichScenario() + "13ms sample tid=2 cpu=1 stack=0x400010,0x1010");
  const std::regex example("```sql\n([^`]+)```");
  int count = 0;
  for (std::sregex_iterator match(manual.begin(), manual.end(), example), end; match != end;
       ++match) {
    const std::string query = (*match)[1];
    if (query.find("read_json") != std::string::npos) continue;  // DuckDB's test runs those.
    EXPECT_FALSE(trace.Rows(" " + query).empty()) << query;
    ++count;
  }
  EXPECT_GE(count, 4);
}

}  // namespace
}  // namespace tracelode::test
