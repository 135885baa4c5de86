#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>
#include <set>

#include "base/containers/chunked_list.h"
#include "base/containers/fingerprint.h"
#include "base/containers/prefix_tree.h"
#include "base/containers/table.h"
#include "base/os/parallel.h"

namespace tracelode {
namespace {

using Node = Index<struct NodeTag>;
using Letter = Index<struct LetterTag>;

TEST(PrefixTree, EqualPathsAndOnlyThoseShareANode) {
  PrefixTree<Node, Letter> tree;
  std::map<std::vector<Letter>, Node> nodes;
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::vector<Letter> path(1 + random() % 9);
    for (Letter& letter : path) letter = Letter(random() % 3);
    const size_t split = random() % path.size();
    const Node node = tree.Extend(tree.Extend(Node(), std::span(path).first(split)),
                                  std::span(path).subspan(split));
    ASSERT_EQ(nodes.try_emplace(path, node).first->second, node);
  }
  for (const auto& [path, end] : nodes) {
    std::vector<Letter> walked;
    for (Node node = end; node.valid(); node = tree.parent(node))
      walked.insert(walked.begin(), tree.last(node));
    ASSERT_EQ(walked, path);
  }
}

// Stacks differ in few bits, in order, or only in length.
TEST(Fingerprint, SimilarInputsDiffer) {
  std::set<std::vector<uint8_t>> inputs;
  for (size_t size = 0; size < 40; ++size) inputs.emplace(size, 0);
  for (const size_t size : {12, 400, 4200}) {
    for (size_t bit = 0; bit<size * 8; bit += size> 400 ? 8 : 1) {
      std::vector<uint8_t> bytes(size);
      bytes[bit / 8] = static_cast<uint8_t>(1 << bit % 8);
      inputs.insert(bytes);
    }
  }
  std::set<uint64_t> digests;
  for (const std::vector<uint8_t>& input : inputs) digests.insert(FingerprintOf(input).Key());
  EXPECT_EQ(digests.size(), inputs.size());
}

TEST(Parallel, NestedWorkAllRunsAndFailuresArrive) {
  std::atomic<size_t> sum = 0;
  RunWorkers(5, [&](size_t outer) {
    ParallelFor(100, [&](size_t inner) { sum += outer * 100 + inner; });
  });
  EXPECT_EQ(sum, 499U * 500 / 2);

  const auto fail_in_last = [](size_t worker) {
    if (worker == 2) throw Error("failed");
  };
  EXPECT_THROW(RunWorkers(3, fail_in_last), Error);
}

TEST(ChunkedList, AgreesWithASet) {
  struct Item {
    uint64_t value = 0;

    uint64_t key() const { return value; }
  };
  std::mt19937_64 random(1);
  ChunkedList<Item> list;
  std::set<uint64_t> expected;
  for (int step = 0; step < 3000; ++step) {
    const uint64_t begin = random() % 2000;
    const uint64_t end = begin + random() % (step % 20 == 0 ? 500 : 10);
    const size_t count =
        std::erase_if(expected, [&](uint64_t key) { return key >= begin && key < end; });
    std::vector<Item> items;
    for (uint64_t key = begin + random() % 4; key < end && step % 3 != 0; key += 1 + random() % 4) {
      items.push_back({key});
      expected.insert(key);
    }
    list.Replace(begin, count, items);

    const uint64_t from = random() % 2000;
    std::vector<uint64_t> seen;
    list.VisitFrom(from, [&](const Item& item) {
      seen.push_back(item.value);
      return true;
    });
    ASSERT_EQ(seen, std::vector<uint64_t>(expected.lower_bound(from), expected.end())) << step;
  }
}

}  // namespace
}  // namespace tracelode
