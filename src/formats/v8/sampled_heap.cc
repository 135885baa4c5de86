#include "formats/v8/sampled_heap.h"

#include "base/error.h"
#include "base/json/json_stream.h"

namespace tracelode::v8 {

SampledHeap ReadSampledHeap(const Input& file) {
  using json::Scalar;
  SampledHeap heap;
  std::vector<size_t> open;
  const auto current = [&]() -> SampledHeap::Node& { return heap.nodes[open.back()]; };

  json::Pattern document;
  json::Pattern& node = document["head"];
  node.on_value = [&](const Scalar& value) {
    if (!value.is_object) return;
    heap.nodes.push_back({.parent = open.empty() ? std::nullopt : std::optional(open.back())});
    open.push_back(heap.nodes.size() - 1);
  };
  node.on_object_end = [&] { open.pop_back(); };
  node["id"].on_value = [&](const Scalar& id) { current().id = id.whole_number.value_or(0); };
  node["selfSize"].on_value = [&](const Scalar& size) { current().self_bytes = size.Scaled(1); };
  FollowCallFrame(node["callFrame"], [&]() -> OwnedCallFrame& { return current().call; });
  node["children"].SetElements(node);

  json::Pattern& sample = document["samples"].Elements();
  sample.on_value = [&](const Scalar& /*start*/) { heap.samples.emplace_back(); };
  sample["nodeId"].on_value = [&](const Scalar& id) {
    heap.samples.back().node_id = id.whole_number.value_or(0);
  };
  sample["ordinal"].on_value = [&](const Scalar& ordinal) {
    heap.samples.back().ordinal = ordinal.whole_number.value_or(0);
  };
  sample["size"].on_value = [&](const Scalar& size) {
    heap.samples.back().bytes = size.whole_number;
  };
  json::ReadStream(file, document);
  return heap;
}

SampledHeap TryReadSampledHeap(const SharedSource& source) {
  try {
    return ReadSampledHeap({.source = source});
  } catch (const Error&) {
    return {};
  }
}

SampledHeap TryReadSampledHeap(std::string_view text) {
  return TryReadSampledHeap(MemorySource({text.begin(), text.end()}));
}

}  // namespace tracelode::v8
