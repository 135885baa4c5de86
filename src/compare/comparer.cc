#include "compare/comparer.h"

#include <algorithm>
#include <map>

#include "base/containers/map_chain.h"
#include "compare/tally.h"
#include "labels/engine_labels.h"

namespace tracelode {

void Comparer::AddRun(Side side, const Trace& trace, const Selection& selection,
                      const RowOfStack& namer) {
  const Profile profile = BuildProfile(trace, metric_, selection);
  Run& run = runs_.emplace_back(Run{side, profile.total});
  if (namer) {
    WeighByName(profile, namer, run);
  } else if (basis_ == Basis::kFunction) {
    WeighFunctions(trace, profile, run);
  } else if (basis_ == Basis::kMarker) {
    WeighMarkers(trace, selection, run);
  } else if (IsSubject(basis_)) {
    for (const auto& [name, weight] :
         BreakDownBySubject(trace, profile.metric, selection, NameOf(basis_)))
      AddNamed(name, weight, run);
  } else if (basis_ == Basis::kModule) {
    WeighByName(
        profile, [&](StackIndex stack) { return ModuleRowOf(trace, stack); }, run);
  } else {
    const Functions functions(trace);
    Labeller labeller(trace, functions, rules_);
    run.labels = BreakDownByLabel(profile.stacks, labeller);
    has_gecko_ |= HasSlicesOf(Engine::kGecko, trace);
    has_v8_ |= HasSlicesOf(Engine::kV8, trace);
  }
  if (metric_.weighs_samples()) {
    // The runs may have different forms of the metric.
    const auto count_samples = [&](Weight& weight) {
      weight = {profile.metric.SamplesOf(weight), profile.metric.TimeOf(weight)};
    };
    count_samples(run.total);
    for (auto& [path, weight] : run.weights) count_samples(weight);
    for (NamedWeight& row : run.labels) count_samples(row.weight);
    lacks_periods_ |= run.total.value > 0 && run.total.detail == 0;
  } else {
    metric_ = profile.metric;  // Only a trace knows the unit of its own events.
  }
  problems_[side].AddAll(trace.problems);
}

void Comparer::WeighFunctions(const Trace& trace, const Profile& profile, Run& run) {
  const Functions functions(trace);
  Table<FunctionIndex, SeenIndex> seen(functions.size());
  const auto extend = [&](SeenPath path, FunctionIndex function) {
    if (!seen[function].valid()) {
      seen[function] = matcher_.AddFunction(run.side, trace, functions, function);
    }
    return paths_.Extend(path, seen[function]);
  };
  const auto extend_by_frame = [&](StackIndex node, SeenPath path) {
    const std::vector<FrameLevel> levels = functions.LevelsAt(trace.stacks.last(node));
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      path = extend(path, level->function);
    }
    return path;
  };

  Table<StackIndex, SeenPath> known;
  for (const WeightedStack& entry : profile.stacks) {
    const SeenPath path = MapChain(
        entry.stack, known, [&](StackIndex node) { return trace.stacks.parent(node); },
        extend_by_frame);
    run.weights.emplace_back(path.valid() ? path : extend({}, functions.Innermost({})),
                             entry.weight);
  }
}

void Comparer::WeighByName(const Profile& profile, const RowOfStack& namer, Run& run) {
  for (const auto& [name, weight] : BreakDown(profile.stacks, namer)) AddNamed(name, weight, run);
}

// Which labels can be compared is known only once all runs have been seen.
void Comparer::AddLabels(Run& run) {
  for (const auto& [name, weight] : std::exchange(run.labels, {}))
    AddNamed(has_gecko_ && has_v8_ ? LabelInBothEngines(name) : std::string_view(name), weight,
             run);
}

void Comparer::WeighMarkers(const Trace& trace, const Selection& selection, Run& run) {
  std::map<std::string_view, std::vector<const Marker*>> by_name;
  for (const Marker& marker : trace.markers.rows) {
    if (marker.is_interval) by_name[trace.strings[marker.name]].push_back(&marker);
  }
  for (const auto& [name, markers] : by_name) {
    const Weight weight = BuildProfile(trace, metric_, selection.During(trace, markers)).total;
    if (weight.value != 0) AddNamed(name, weight, run);
  }
}

void Comparer::AddNamed(std::string_view name, Weight weight, Run& run) {
  run.weights.emplace_back(paths_.Extend({}, matcher_.AddName(run.side, name)), weight);
}

Comparison Comparer::Finish(FlatOrder order) {
  const bool uses_time = metric_.weighs_samples() && !lacks_periods_;
  const auto amount_of = [&](Weight weight) {
    return static_cast<double>(uses_time ? weight.detail : weight.value);
  };
  Comparison comparison = {metric_, uses_time ? Unit::kNanoseconds : metric_.unit, basis_, order};

  for (Run& run : runs_) AddLabels(run);
  const CodeMatches matches = matcher_.Match();
  MatchTree matched_paths;
  Table<SeenPath, MatchPath> matched(paths_.index_limit());
  for (const SeenPath path : matched.indexes()) {
    if (!paths_.IsNode(path)) continue;
    const MatchPath parent = matched.GetOrDefault(paths_.parent(path));
    const MatchIndex match = matches.of_code[paths_.last(path)];
    const bool repeats =
        parent.valid() && matched_paths.last(parent) == match && matches.is_unnamed_pool[match];
    matched[path] = repeats ? parent : matched_paths.Extend(parent, match);
  }

  Tally tally(matched_paths, matches.names.size());
  double grain = 1;
  for (const Run& run : runs_) {
    for (const auto& [path, weight] : run.weights) tally.Add(matched[path], amount_of(weight));
    tally.EndRun(run.side);
    comparison.sides[run.side].totals.push_back(amount_of(run.total));
    // A sample's period, or about what one sampled block stands for.
    const double per_event = uses_time ? amount_of(run.total) : run.total.variance;
    if (run.total.value > 0)
      grain = std::max(grain, per_event / static_cast<double>(run.total.value));
  }
  for (const Side side : {kBefore, kAfter}) comparison.sides[side].problems = problems_[side];
  comparison.total = Change::Between(Mean::Of(comparison.sides[kBefore].totals),
                                     Mean::Of(comparison.sides[kAfter].totals));
  tally.Finish(matches.names, grain, comparison);
  return comparison;
}

}  // namespace tracelode
