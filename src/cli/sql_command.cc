#include <fmt/format.h>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/text/terminal_text.h"
#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "report/query_result.h"

namespace tracelode::cli {
namespace {

constexpr const char* kSqlExamples =
    R"(  tracelode sql 'SELECT name, count(*) FROM markers GROUP BY 1' trace.tlode
  tracelode sql 'SELECT label, count(*) AS n FROM samples
      JOIN stacks s ON s.id = stack_id JOIN functions f ON f.id = function_id
      GROUP BY 1 ORDER BY n DESC LIMIT 10' trace.etl --process firefox)";

std::string DescribeTables() {
  constexpr size_t kRoom = 62;
  std::string text = "\n\nTables:";
  for (const TraceTable& table : AllTables()) {
    std::string_view lead = table.name;
    for (const std::string& line :
         Wrap(fmt::format("{}", fmt::join(table.ColumnNames(), ", ")), kRoom)) {
      text += fmt::format("\n  {:<14} {}", std::exchange(lead, ""), line);
    }
  }
  return text;
}

class SqlCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {{"QUERY", "", "One SELECT, in SQLite's dialect", &query_},
                                   {"--json", "", "Write JSON", &json_}};
    arguments_.AddOptionsTo(options);
    return {"sql", "Run an SQL query on a trace", kSqlExamples + DescribeTables(), options};
  }

  void Run(const Console& console) override {
    arguments_.ChosenMetric();  // The tables have all, but flags that conflict are a mistake.
    if (query_ && IsRegularFile(*query_))
      throw UsageError(
          fmt::format("{} is a file; the query comes first, and then the trace", *query_));
    SqlQuery query(query_.value_or(""));
    const LoadedTrace selected = arguments_.Load(console, StackOwners::kAllEvents);
    const TableSource source(selected.trace(), selected.selection());
    (json_ ? WriteQueryJson : WriteQueryText)(query, source, console.out);
    MentionProblems(selected.trace().problems, console);
  }

 private:
  TraceArguments arguments_;
  std::optional<std::string> query_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSqlCommand() {
  return std::make_unique<SqlCommand>();
}

}  // namespace tracelode::cli
