#include "export/flame_graph.h"

#include <fmt/core.h>

#include <set>

#include "analysis/metrics/activity.h"
#include "analysis/metrics/weight_text.h"
#include "analysis/stacks/call_tree.h"
#include "base/text/units.h"
#include "export/activity_colours.h"
#include "export/flame_svg.h"

namespace tracelode {
namespace {

// Bug trackers limit an attachment's size. Returns the share below which calls are merged too.
std::pair<CallTree, double> TreeThatFits(const ExportInput& input,
                                         std::span<const WeightedPath> paths) {
  constexpr size_t kMostBoxes = 10'000;
  constexpr double kCoarsest = 0.01;
  for (double thinnest = 0.0002;; thinnest *= 2) {
    CallTree tree = BuildCallTree(input.trace, input.functions, paths,
                                  {.starts_with_processes = true, .min_share = thinnest});
    if (tree.nodes.size() <= kMostBoxes || thinnest >= kCoarsest)
      return {std::move(tree), thinnest};
  }
}

}  // namespace

FlamePicture DrawFlameGraph(const ExportInput& input, std::span<const WeightedPath> paths) {
  const Profile& profile = input.profile;
  const auto [tree, thinnest] = TreeThatFits(input, paths);
  FlamePicture picture = {
      .title = fmt::format("{}: {}", input.Title(), DescribeTotal(input.metric(), profile.total)),
      .footnotes = input.Caveats()};
  if (tree.is_pruned) {
    picture.footnotes.push_back(
        fmt::format("Calls below {:g}% of the total have no box of their own.", 100 * thinnest));
  }

  std::set<Activity> activities;
  std::vector<int64_t> next_left = {0};  // By depth.
  const auto whole = static_cast<double>(profile.total.value);
  for (const CallTreeNode& node : tree.nodes) {
    const int64_t left = next_left[node.depth];
    next_left.resize(node.depth);
    next_left.insert(next_left.end(), {left + node.total.value, left});
    if (node.total.value <= 0) continue;

    FunctionInfo info = {.name = fmt::format("… {} lighter", node.pruned_siblings)};
    if (node.process.valid()) info.name = input.trace.ProcessLabel(node.process);
    info.label = info.name;
    if (node.function.valid()) info = input.functions.Describe(node.function);
    const Activity activity = ActivityOf(info.kind);
    activities.insert(activity);
    // An offset says nothing without its module.
    const bool is_offset = !info.module.empty() && !input.functions.HasName(node.function);
    picture.boxes.push_back(
        {.depth = node.depth,
         .left = static_cast<double>(left) / whole,
         .width = static_cast<double>(node.total.value) / whole,
         .text = is_offset || info.is_folded ? info.label : info.name,
         .label = info.label,
         .weight = fmt::format("{}, {}", FormatPercent(node.total.value, profile.total.value),
                               DescribeTotal(input.metric(), node.total)),
         .colour = std::string(ColourOf(activity))});
  }
  for (const Activity activity : activities) {
    picture.legend.push_back({std::string(ColourOf(activity)), std::string(NameOf(activity))});
  }
  return picture;
}

void WriteFlameGraph(const ExportInput& input, Output& out) {
  StackPaths speller(input.trace, input.functions);
  WriteFlameSvg(DrawFlameGraph(input, speller.Of(input.profile)), out);
}

}  // namespace tracelode
