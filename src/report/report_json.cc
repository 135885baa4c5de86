#include "report/report_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "report/json_parts.h"

namespace tracelode {
namespace {

void WriteBreakdown(std::string_view key, const Metric& metric, const Breakdown& rows,
                    JsonWriter& json) {
  json.Objects(key, rows, [&](const NamedWeight& row) {
    json.Field("name", row.name);
    WriteWeight("self", metric, row.weight, json);
  });
}

void WriteTiers(const FlatRow& row, JsonWriter& json) {
  json.Key("self_by_tier").BeginObject();
  for (size_t index = 0; index < kTierCount; ++index) {
    const auto tier = static_cast<Tier>(index);
    if (tier != Tier::kUnknown && row.self_by_tier[index] != 0) {
      json.Field(NameOf(tier), row.self_by_tier[index]);
    }
  }
  json.EndObject();
}

void WriteNodeIdentity(const Trace& trace, const Functions& functions, const CallTreeNode& node,
                       JsonWriter& json) {
  if (node.function.valid()) {
    WriteFunction(functions.Describe(node.function), json);
  } else if (node.process.valid()) {
    json.Field("label", trace.ProcessLabel(node.process));
    json.Field("name", trace.ProcessName(node.process));
    json.Field("kind", "process");
    json.Field("pid", trace.processes[node.process].pid);
  } else {
    WriteFunction({.label = "[pruned]", .name = "[pruned]"}, json);
    json.Field("pruned", node.pruned_siblings);
  }
}

std::string_view NameOf(ReportView view) {
  if (view == ReportView::kTree) return "tree";
  return view == ReportView::kInverted ? "inverted" : "callers";
}

}  // namespace

void WriteBreakdownJson(const Trace& trace, const Profile& profile, const Breakdown& rows,
                        Basis basis, Output& out) {
  const std::string key = fmt::format("{}s", NameOf(basis));
  JsonWriter json(out);
  BeginReport(key, trace, profile.metric, profile.total, profile.notes, json);
  WriteBreakdown(key, profile.metric, rows, json);
  EndReport(json);
}

void WriteFlatJson(const Trace& trace, const Profile& profile, const Functions& functions,
                   const FlatReport& report, Output& out) {
  const FlatProfile& flat = report.flat;
  JsonWriter json(out);
  BeginReport("flat", trace, profile.metric, profile.total, profile.notes, json);
  json.Field("function_count", flat.function_count);
  json.Key("functions").BeginArray();
  for (const FlatRow& row : flat.rows) {
    json.BeginObject();
    WriteFunction(row.function, json);
    WriteWeight("self", profile.metric, row.self, json);
    WriteWeight("total", profile.metric, row.total, json);
    WriteTiers(row, json);
    json.EndObject();
  }
  json.EndArray();
  if (!report.labels.empty()) WriteBreakdown("labels", profile.metric, report.labels, json);
  json.Objects("deoptimisations", report.deoptimisations, [&](const Deoptimisations& row) {
    WriteFunction(functions.Describe(row.function), json);
    json.Field("reason", TextOrNull(row.reason));
    json.Field("count", row.count);
  });
  EndReport(json);
}

void WriteTreeJson(const Trace& trace, const Profile& profile, const Functions& functions,
                   const CallTree& tree, ReportView view, Output& out) {
  JsonWriter json(out);
  BeginReport(NameOf(view), trace, profile.metric, profile.total, profile.notes, json);
  json.Key("roots").BeginArray();
  size_t open_nodes = 0;
  const auto close_nodes_down_to = [&](size_t depth) {
    for (; open_nodes > depth; --open_nodes) {
      json.EndArray();
      json.EndObject();
    }
  };
  for (const CallTreeNode& node : tree.nodes) {
    close_nodes_down_to(node.depth);
    json.BeginObject();
    WriteNodeIdentity(trace, functions, node, json);
    if (view == ReportView::kTree) WriteWeight("self", profile.metric, node.self, json);
    WriteWeight("total", profile.metric, node.total, json);
    json.Key("children").BeginArray();
    ++open_nodes;
  }
  close_nodes_down_to(0);
  json.EndArray();
  EndReport(json);
}

void WriteWakerJson(const Trace& trace, const Functions& functions, const Wakers& wakers,
                    size_t limit, Output& out) {
  JsonWriter json(out);
  BeginReport("wakers", trace, kWaitMetric, {wakers.blocked, 0}, wakers.notes, json);
  json.Key("wakers").BeginArray();
  for (const WakerRow& row : std::span(wakers.rows).first(std::min(limit, wakers.rows.size()))) {
    json.BeginObject();
    WriteThread("waiter", trace, row.waiter, json);
    WriteThread("waker", trace, row.waker, json);
    json.Field("interrupt", row.by_interrupt);
    json.Field("waits", row.waits);
    json.Field("blocked_ns", row.blocked);
    json.Key("waker_stacks").BeginArray();
    for (const auto& [stack, blocked] : row.waker_stacks) {
      json.BeginObject();
      json.Field("blocked_ns", blocked);
      WriteStack(functions, stack, json);
      json.EndObject();
    }
    json.EndArray();
    json.EndObject();
  }
  json.EndArray();
  EndReport(json);
}

}  // namespace tracelode
