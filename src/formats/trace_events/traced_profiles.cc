#include "formats/trace_events/traced_profiles.h"

#include <algorithm>

#include "base/containers/search.h"

namespace tracelode::trace_events {

void TracedProfiles::Begin(ThreadIndex thread, uint64_t id, TimeNs time) {
  // The start among its arguments may be on another clock than the trace's.
  Profile& profile = ProfileOf(thread, id, time);
  profile.thread = thread;
  profile.start = time;
}

void TracedProfiles::AddChunk(ThreadIndex writer, uint64_t id, TimeNs time, EventArgs& args) {
  Profile& profile = ProfileOf(writer, id, time);
  for (const v8::ProfileNode& node : args.nodes) profile.tree.Add(node);
  profile.chunks.emplace_back(time, std::move(args.samples));
}

void TracedProfiles::Finish(std::string_view file_name) {
  Trace& trace = import_.trace();
  std::vector<std::pair<Profile*, v8::ProfileSamples>> joined;
  joined.reserve(profiles_.size());
  for (auto& [key, profile] : profiles_) joined.emplace_back(&profile, JoinChunks(profile));
  SortBy(joined, [](const auto& entry) { return -std::ssize(entry.second.node_ids); });

  std::map<ThreadIndex, std::vector<TimeRange>> covered;
  for (auto& [profile, samples] : joined) {
    if (samples.node_ids.empty()) continue;
    // A page or a debugger may run a second profiler, and the time must count once.
    const TimeRange time = samples.edges;
    const auto overlaps = [&](TimeRange other) { return !other.Intersect(time).empty(); };
    std::vector<TimeRange>& others = covered[profile->thread];
    if (std::any_of(others.begin(), others.end(), overlaps)) {
      trace.problems.Add(kUnreadData, samples.node_ids.size(),
                         "a second CPU profile of one thread");
      continue;
    }
    others.push_back(time);
    import_.Note(time.begin);
    import_.Note(
        AddSamples(std::move(samples), profile->tree, profile->thread, file_name, trace).end);
  }
}

TracedProfiles::Profile& TracedProfiles::ProfileOf(ThreadIndex thread, uint64_t id, TimeNs time) {
  const std::pair key(import_.trace().threads[thread].process, id);
  if (const auto known = profiles_.find(key); known != profiles_.end()) return known->second;
  return profiles_.emplace(key, Profile{v8::CallTree(import_.trace()), thread, time}).first->second;
}

v8::ProfileSamples TracedProfiles::JoinChunks(Profile& profile) {
  SortBy(profile.chunks, [](const auto& chunk) { return chunk.first; });
  v8::ProfileSamples all = {.edges = {profile.start, profile.start}};
  for (auto& [time, chunk] : std::exchange(profile.chunks, {})) {
    all.node_ids.insert(all.node_ids.end(), chunk.node_ids.begin(), chunk.node_ids.end());
    all.deltas.insert(all.deltas.end(), chunk.deltas.begin(), chunk.deltas.end());
    all.lines.insert(all.lines.end(), chunk.lines.begin(), chunk.lines.end());
    all.deltas.resize(all.node_ids.size());
    all.lines.resize(all.node_ids.size());
  }
  for (const TimeNs delta : all.deltas) all.edges.end = TimeSince(0, all.edges.end + delta);
  return all;
}

}  // namespace tracelode::trace_events
