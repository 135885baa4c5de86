#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/containers/prefix_tree.h"
#include "compare/code_matcher.h"
#include "compare/comparison.h"

namespace tracelode {

using MatchPath = Index<struct MatchPathTag>;
using MatchTree = PrefixTree<MatchPath, MatchIndex>;

// Sums the runs of both sides by row and by call path, and judges what changed.
class Tally {
 public:
  Tally(const MatchTree& paths, size_t row_count);

  void Add(MatchPath path, double weight);
  void EndRun(Side side);

  // Fills in the rows and the tree. The rest of `comparison` must be there. `grain` is the least
  // weight that can be told from none.
  void Finish(const Table<MatchIndex, ComparedName>& names, double grain,
              Comparison& comparison) const;

 private:
  // Sums over the runs of each side. Only what a run touched costs time.
  template <typename IndexType>
  class Series {
   public:
    explicit Series(size_t size) : of_run_(size), sums_(size) {}

    void Add(IndexType index, double weight) {
      if (of_run_[index] == 0) touched_.push_back(index);
      of_run_[index] += weight;
    }
    void EndRun(Side side) {
      for (const IndexType index : touched_)
        sums_[index][side].Add(std::exchange(of_run_[index], 0));
      touched_.clear();
    }
    const std::array<Sums, 2>& operator[](IndexType index) const { return sums_[index]; }

   private:
    Table<IndexType, double> of_run_;
    std::vector<IndexType> touched_;
    Table<IndexType, std::array<Sums, 2>> sums_;
  };

  std::array<Mean, 2> MeansOf(const std::array<Sums, 2>& sums) const;
  Change ChangeOf(const std::array<Sums, 2>& sums, double grain) const;
  double WeightOf(MatchPath path) const;
  void AddTree(const Table<MatchIndex, size_t>& positions, double grain,
               Comparison& comparison) const;

  const MatchTree& paths_;
  std::array<size_t, 2> runs_{};
  Series<MatchIndex> self_;
  Series<MatchIndex> total_;
  Series<MatchPath> nodes_;
  // A function that recurs counts once in a path.
  Table<MatchIndex, uint64_t> counted_in_;
  uint64_t path_count_ = 0;
};

}  // namespace tracelode
