#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/metrics/profile.h"
#include "base/containers/prefix_tree.h"
#include "compare/breakdown.h"
#include "compare/code_matcher.h"
#include "compare/comparison.h"
#include "labels/label_rules.h"

namespace tracelode {

// Takes runs one at a time and keeps only their weights, so that no two traces are in memory.
class Comparer {
 public:
  // The rules serve Basis::kLabel.
  Comparer(Metric metric, Basis basis, const LabelRules& rules)
      : metric_(std::move(metric)), basis_(basis), rules_(rules) {}

  // A namer gives each stack's row, in place of the basis.
  void AddRun(Side side, const Trace& trace, const Selection& selection,
              const RowOfStack& namer = {});
  // Each side must have a run by now.
  Comparison Finish(FlatOrder order);

 private:
  using SeenPath = Index<struct SeenPathTag>;

  struct Run {
    Side side = kBefore;
    Weight total;
    std::vector<std::pair<SeenPath, Weight>> weights;
    Breakdown labels;
  };

  void WeighFunctions(const Trace& trace, const Profile& profile, Run& run);
  void WeighByName(const Profile& profile, const RowOfStack& namer, Run& run);
  void WeighMarkers(const Trace& trace, const Selection& selection, Run& run);
  void AddLabels(Run& run);
  void AddNamed(std::string_view name, Weight weight, Run& run);

  Metric metric_;
  Basis basis_;
  const LabelRules& rules_;
  CodeMatcher matcher_;
  PrefixTree<SeenPath, SeenIndex> paths_;
  std::vector<Run> runs_;
  std::array<ProblemList, 2> problems_;
  bool lacks_periods_ = false;
  bool has_gecko_ = false;
  bool has_v8_ = false;
};

}  // namespace tracelode
