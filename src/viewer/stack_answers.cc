#include "viewer/stack_answers.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/metrics/activity.h"
#include "analysis/metrics/weight_text.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/flat_profile.h"
#include "analysis/stacks/function_lines.h"
#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/text.h"
#include "compare/breakdown.h"
#include "report/annotation_report.h"
#include "trace/engines/process_roles.h"
#include "viewer/function_history.h"
#include "viewer/relevant_problems.h"

namespace tracelode::viewer {
namespace {

Metric MetricOf(const Query& query, const Trace& trace) {
  const std::string name = query.Text("metric");
  return name.empty() ? kCpuMetric : FindMetric(trace, name);
}

ShownFrames ShownFramesOf(const Query& query) {
  const std::string frames = query.Text("frames");
  return frames.empty() ? ShownFrames::kAll : ParseShownFrames(frames);
}

void WriteWeight(std::string_view key, Weight weight, JsonWriter& json) {
  json.Key(key).BeginArray();
  json.Value(weight.value);
  json.Value(weight.detail);
  json.Value(weight.Error());
  json.EndArray();
}

// A node of a tree goes by the keys of the nodes down to it: "p" and a process, or a function.
struct NodePath {
  ProcessIndex process;
  std::vector<FunctionIndex> functions;
};

NodePath NodePathOf(const Query& query, const Trace& trace, const Functions& functions) {
  NodePath path;
  const std::string keys = query.Text("path");
  for (std::string_view key : Query::PartsOf(keys)) {
    if (TakePrefix(key, "p")) {
      path.process = ProcessIndex(Query::ParseRow("path", key, trace.processes.size()));
    } else {
      path.functions.emplace_back(Query::ParseRow("path", key, functions.size()));
    }
  }
  return path;
}

// What is left of the paths that pass through the node.
WeightedPaths PathsUnder(const Trace& trace, std::span<const WeightedPath> paths,
                         const NodePath& node, TreeDirection direction) {
  const std::vector<FunctionIndex>& above = node.functions;
  return NarrowPaths(paths, [&](WeightedPath& path) {
    const FunctionPath all = path.functions;
    if (all.size() < above.size()) return false;
    if (node.process.valid() && trace.threads[path.thread].process != node.process) return false;
    if (direction == TreeDirection::kDown) {
      path.functions = all.subspan(above.size());
      return std::equal(above.begin(), above.end(), all.begin());
    }
    path.functions = all.first(all.size() - above.size());
    return std::equal(above.begin(), above.end(), all.rbegin());
  });
}

bool EndAtCallFromOutside(WeightedPath& path) {
  FunctionPath& calls = path.functions;
  while (calls.size() > 1 && calls[calls.size() - 2] == calls.back())
    calls = calls.first(calls.size() - 1);
  return true;
}

// Each name is sent once, however many nodes have it.
void WriteNodes(const Trace& trace, const FunctionView& view, const NodePath& path,
                const CallTree& tree, JsonWriter& json) {
  using NameIndex = Index<struct NodeNameTag>;
  InternTable<NameIndex, std::pair<ProcessIndex, FunctionIndex>> names;
  json.Key("path").BeginArray();
  if (path.process.valid()) json.Value(names.Intern({path.process, {}}));
  for (const FunctionIndex function : path.functions) json.Value(names.Intern({{}, function}));
  json.EndArray();

  json.Key("nodes").BeginObject();
  json.List("name", tree.nodes, [&](const CallTreeNode& node) {
    return node.pruned_siblings > 0 ? NameIndex() : names.Intern({node.process, node.function});
  });
  json.List("depth", tree.nodes, &CallTreeNode::depth);
  json.List("lighter", tree.nodes, &CallTreeNode::pruned_siblings);
  json.List("value", tree.nodes, [](const CallTreeNode& node) { return node.total.value; });
  json.List("detail", tree.nodes, [](const CallTreeNode& node) { return node.total.detail; });
  json.List("error", tree.nodes, [](const CallTreeNode& node) { return node.total.Error(); });
  json.List("self", tree.nodes, [](const CallTreeNode& node) { return node.self.value; });
  json.EndObject();

  json.Objects("names", names, [&](const auto& name) {
    if (name.second.valid()) return view.WriteFields(name.second, json);
    json.Field("key", fmt::format("p{}", name.first.value()));
    json.Field("name", trace.ProcessLabel(name.first));
    json.Field("activity", static_cast<int>(Activity::kOther));
  });
}

}  // namespace

FunctionView& StackAnswers::ViewFor(const Query& query) {
  const Grouping grouping = query.Flag("lines") ? Grouping::kByLine : Grouping::kByFunction;
  const ShownFrames shown = ShownFramesOf(query);
  if (!view_ || !view_->Is(grouping, shown)) {
    paths_.reset();
    view_.emplace(trace_, grouping, shown);
    labeller_.emplace(trace_, view_->functions(), rules_);
  }
  return *view_;
}

std::span<const WeightedPath> StackAnswers::PathsFor(const Query& query) {
  FunctionView& view = ViewFor(query);
  const std::string metric = query.Text("metric");
  SelectionRequest request = query.Request(trace_);
  if (metric != metric_ || request != request_) {
    paths_.reset();
    profile_ = BuildProfile(trace_, MetricOf(query, trace_), Selection(trace_, request));
    metric_ = metric;
    request_ = std::move(request);
  }
  if (!paths_) paths_ = view.paths().Of(profile_);

  std::span<const WeightedPath> paths = *paths_;
  const auto focus = query.Row<FunctionIndex>("focus", view.functions().size());
  if (focus.valid()) paths = narrowed_ = PathsFromCallsOf(paths, focus);
  const std::string search = query.Text("search");
  const Table<FunctionIndex, bool>& matching = view.Matching(search);
  if (search.empty()) return paths;
  return narrowed_ = NarrowPaths(paths, [&](const WeightedPath& path) {
           return std::any_of(path.functions.begin(), path.functions.end(),
                              [&](FunctionIndex function) { return matching[function]; });
         });
}

void StackAnswers::WriteTotals(const Query& query, std::span<const WeightedPath> shown,
                               JsonWriter& json) const {
  json.Field("metric", profile_.metric.name);
  WriteWeight("total", profile_.total, json);
  json.Field("totalText", DescribeTotal(profile_.metric, profile_.total));
  WriteWeight("shown", SumOf(shown), json);
  json.List("notes", profile_.notes);
  const auto focus = query.Row<FunctionIndex>("focus", view_->functions().size());
  if (!focus.valid()) return;
  json.Key("focus").BeginObject();
  view_->WriteFields(focus, json);
  json.EndObject();
}

void StackAnswers::WriteTree(const Query& query, JsonWriter& json) {
  constexpr int64_t kFinest = 1'000'000;
  std::span<const WeightedPath> paths = PathsFor(query);
  WriteTotals(query, paths, json);
  const Functions& functions = view_->functions();
  TreeShape shape = {
      .direction = query.Flag("up") ? TreeDirection::kUp : TreeDirection::kDown,
      .min_share = 1.0 / static_cast<double>(query.Number("parts", 1, kFinest, 1000)),
      .max_depth = static_cast<size_t>(query.Number("depth", 1, INT32_MAX, INT32_MAX)),
      .marks_all_pruned = true};

  WeightedPaths own;
  const auto root = query.Row<FunctionIndex>("root", functions.size());
  if (root.valid() && shape.direction == TreeDirection::kUp) {
    Table<FunctionIndex, bool> wanted(functions.size());
    wanted[root] = true;
    paths = own = PathsToCallsOf(paths, wanted);
    if (query.Flag("foldsRecursion")) paths = own = NarrowPaths(paths, EndAtCallFromOutside);
  } else if (root.valid()) {
    paths = own = PathsFromCallsOf(paths, root);
  }
  const NodePath node = NodePathOf(query, trace_, functions);
  const bool is_whole = !node.process.valid() && node.functions.empty();
  if (!is_whole) paths = own = PathsUnder(trace_, paths, node, shape.direction);
  shape.starts_with_processes = is_whole && shape.direction == TreeDirection::kDown &&
                                !root.valid() && query.Text("focus").empty();

  WriteWeight("base", SumOf(paths), json);
  WriteNodes(trace_, *view_, node, BuildCallTree(trace_, functions, paths, shape), json);
}

void StackAnswers::WriteFunctionList(const Query& query, JsonWriter& json) {
  constexpr int64_t kMostRows = 100'000;
  const std::span<const WeightedPath> paths = PathsFor(query);
  WriteTotals(query, paths, json);
  const std::string search = query.Text("search");
  const FlatProfile flat =
      BuildFlatProfile(trace_, paths, view_->functions(),
                       query.Text("sort") == "total" ? FlatOrder::kByTotal : FlatOrder::kBySelf,
                       static_cast<size_t>(query.Number("limit", 1, kMostRows, 200)),
                       search.empty() ? nullptr : &view_->Matching(search));
  json.Field("count", flat.function_count);
  json.Objects("functions", flat.rows, [&](const FlatRow& row) {
    view_->WriteFields(row.index, json);
    WriteWeight("self", row.self, json);
    WriteWeight("total", row.total, json);
  });
}

void StackAnswers::WriteScripts(const Query& query, JsonWriter& json) {
  constexpr size_t kMostRows = 4;
  const std::span<const WeightedPath> paths = PathsFor(query);
  Table<FunctionIndex, int64_t> weights(view_->functions().size());
  for (const WeightedPath& path : paths) {
    const auto script =
        std::find_if(path.functions.rbegin(), path.functions.rend(),
                     [&](FunctionIndex function) { return view_->IsScript(function); });
    if (script != path.functions.rend()) weights[*script] += path.weight.value;
  }
  const int64_t least = std::max<int64_t>(SumOf(paths).value / 100, 1);
  std::vector<FunctionIndex> heavy;
  for (const FunctionIndex function : weights.indexes()) {
    if (weights[function] >= least) heavy.push_back(function);
  }
  SortBy(heavy, [&](FunctionIndex function) { return -weights[function]; });
  heavy.resize(std::min(heavy.size(), kMostRows));
  json.Field("metric", profile_.metric.name);
  json.Objects("functions", heavy, [&](FunctionIndex function) {
    view_->WriteFields(function, json);
    json.Field("weight", weights[function]);
  });
}

void StackAnswers::WriteDigest(const Query& query, JsonWriter& json) {
  const std::span<const WeightedPath> paths = PathsFor(query);
  Breakdown labels;
  if (profile_.metric.weighs_samples() && HasBrowser(trace_))
    labels = BreakDownByLabel(std::vector<WeightedStack>(paths.begin(), paths.end()), *labeller_);
  json.Field("metric", profile_.metric.name);
  json.Field("total", profile_.total.value);
  json.Objects("labels", labels, [&](const NamedWeight& row) {
    json.Field("name", row.name);
    json.Field("weight", row.weight.value);
  });
  // The search and the focus narrow stacks, and these sums know none.
  constexpr size_t kMostSubjects = 12;
  const Metric& metric = profile_.metric;
  Breakdown subjects;
  if (!metric.subject.empty() && SumOf(paths).value == profile_.total.value)
    subjects = BreakDownBySubject(trace_, metric, Selection(trace_, request_), metric.subject);
  if (subjects.size() == 1 && subjects.front().name.starts_with("[no ")) subjects.clear();
  subjects.resize(std::min(subjects.size(), kMostSubjects));
  json.Field("subject", metric.subject);
  json.Objects("subjects", subjects, [&](const NamedWeight& row) {
    json.Field("name", row.name);
    json.Field("weight", row.weight.value);
  });
  json.List("problems",
            RelevantProblems(trace_, profile_.metric, paths, view_->functions(), *labeller_),
            &Problem::kind);
}

void StackAnswers::WriteChart(const Query& query, JsonWriter& json) {
  FunctionView& view = ViewFor(query);
  view.Matching(query.Text("search"));
  chart_.Write(query, view, json);
}

void StackAnswers::WriteCall(const Query& query, JsonWriter& json) {
  chart_.WriteCall(query, ViewFor(query), json);
}

void StackAnswers::WriteFunction(const Query& query, JsonWriter& json) {
  const std::span<const WeightedPath> paths = PathsFor(query);
  const FunctionIndex function(query.RequiredRow("function", view_->functions().size()));
  const FunctionLines weights = WeighLines(trace_, view_->functions(), paths, function);
  view_->WriteFields(function, json);
  json.Field("metric", profile_.metric.name);
  WriteWeight("whole", profile_.total, json);
  WriteWeight("self", weights.self, json);
  WriteWeight("total", weights.total, json);
  json.Objects("lines", weights.lines, [&](const LineWeight& line) {
    json.Field("file", trace_.strings[line.file]);
    json.Field("line", line.line);
    json.Field("self", line.self);
    json.Field("total", line.total);
  });
  json.Objects("tiers", weights.total_by_tier, [&](const auto& tier) {
    json.Field("name", NameOf(tier.first));
    json.Field("total", tier.second);
  });
}

void StackAnswers::WriteCode(const Query& query, JsonWriter& json) {
  constexpr size_t kMostBlocks = 20;
  const std::span<const WeightedPath> paths = PathsFor(query);
  const FunctionIndex function(query.RequiredRow("function", view_->functions().size()));
  const AnnotationRequest request = {
      trace_,   view_->functions(), paths,
      function, locations_,         query.Flag("whole") ? std::optional(SIZE_MAX) : std::nullopt};
  const auto write = [&](const auto& listing) {
    view_->WriteOwnFields(function, json);
    json.Field("metric", profile_.metric.name);
    WriteWeight("self", listing.self, json);
    WriteWeight("total", listing.total, json);
    WriteListing(listing, json);
  };
  if (query.Flag("assembly")) return write(ListAssembly(request, kMostBlocks));
  write(ListSource(request));
}

void StackAnswers::WriteFunctionHistory(const Query& query, JsonWriter& json) {
  FunctionView& view = ViewFor(query);
  const FunctionIndex function(query.RequiredRow("function", view.functions().size()));
  SelectionRequest request = query.Request(trace_);
  request.time = {};  // That is the part of the time line that is drawn.
  view.WriteOwnFields(function, json);
  WriteHistory(trace_, MetricOf(query, trace_), Selection(trace_, request), view.paths(), function,
               Buckets(query, trace_), json);
}

void StackAnswers::WriteStack(const Query& query, JsonWriter& json) {
  FunctionView& view = ViewFor(query);
  const auto stack = query.Row<StackIndex>("stack", trace_.stacks.index_limit());
  if (stack.valid() && !trace_.stacks.IsNode(stack))
    throw UsageError("the trace has no such stack");
  const FunctionPath path = view.paths().Of(stack);
  json.Objects("functions", std::vector(path.rbegin(), path.rend()),
               [&](FunctionIndex function) { view.WriteOwnFields(function, json); });
}

}  // namespace tracelode::viewer
