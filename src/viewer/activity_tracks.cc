#include "viewer/activity_tracks.h"

#include <array>
#include <deque>

#include "base/os/parallel.h"

namespace tracelode::viewer {
namespace {

// The shares of each bucket. Most tracks use few of these, and the others stay empty.
struct ActivityTrack {
  uint32_t id = 0;
  std::array<std::vector<float>, kActivityCount> running;
  std::vector<float> blocked;
  std::vector<float> runnable;
};

void CoverIn(const Buckets& buckets, TimeRange range, std::vector<float>& shares) {
  if (range.Intersect(buckets.time()).empty()) return;
  shares.resize(buckets.size());
  buckets.Cover(range, shares);
}

// Returns each row's track, or null.
template <typename IndexType>
Table<IndexType, ActivityTrack*> AddTracks(const Query& query, const std::string& key,
                                           size_t table_size, std::deque<ActivityTrack>& tracks) {
  Table<IndexType, ActivityTrack*> of_row(table_size);
  for (const IndexType row : query.Rows<IndexType>(key, table_size)) {
    if (of_row[row] == nullptr) of_row[row] = &tracks.emplace_back(ActivityTrack{row.value()});
  }
  return of_row;
}

void WriteTracks(std::string_view key, const std::deque<ActivityTrack>& tracks, JsonWriter& json) {
  json.Objects(key, tracks, [&](const ActivityTrack& track) {
    json.Field("id", track.id);
    json.Key("running").BeginArray();
    for (const std::vector<float>& shares : track.running) {
      json.BeginArray();
      for (const float share : shares) json.Value(Percent(share));
      json.EndArray();
    }
    json.EndArray();
    json.List("blocked", track.blocked, Percent);
    json.List("runnable", track.runnable, Percent);
  });
}

}  // namespace

ActivityTracks::ActivityTracks(const Trace& trace)
    : trace_(trace), of_sample_(trace.samples.size()) {
  constexpr size_t kSamplesWorthAThread = 100'000;
  const size_t workers = WorkersFor(of_sample_.size(), kSamplesWorthAThread);
  RunWorkers(workers, [&](size_t worker) {
    for (Activity& activity : ShareOf(std::span(of_sample_), worker, workers)) {
      activity = ActivityOf(trace, trace.samples.stack[&activity - of_sample_.data()]);
    }
  });
  for (const TimeNs period : trace.samples.period_ns) {
    longest_period_ = std::max(longest_period_, ShownPeriod(period));
  }
}

void ActivityTracks::Write(const Query& query, const Buckets& buckets, JsonWriter& json) const {
  std::deque<ActivityTrack> threads;
  std::deque<ActivityTrack> processes;
  const auto of_thread = AddTracks<ThreadIndex>(query, "threads", trace_.threads.size(), threads);
  const auto of_process =
      AddTracks<ProcessIndex>(query, "processes", trace_.processes.size(), processes);

  const SampleTable& samples = trace_.samples;
  const auto [first, last] =
      samples.RowsIn({buckets.time().begin - longest_period_, buckets.time().end});
  for (size_t row = first; row < last; ++row) {
    if (samples.flags[row].is_idle) continue;
    const ThreadIndex thread = samples.thread[row];
    const TimeRange time = {samples.time[row],
                            samples.time[row] + ShownPeriod(samples.period_ns[row])};
    for (ActivityTrack* track : {of_thread[thread], of_process[trace_.threads[thread].process]}) {
      if (track != nullptr)
        CoverIn(buckets, time, track->running[static_cast<size_t>(of_sample_[row])]);
    }
  }

  const WaitTable& waits = trace_.waits;
  for (size_t row = 0; row < waits.size(); ++row) {
    ActivityTrack* track = of_thread[waits.thread[row]];
    if (track == nullptr) continue;
    CoverIn(buckets, {waits.begin[row], waits.ready[row]}, track->blocked);
    CoverIn(buckets, {waits.ready[row], waits.end[row]}, track->runnable);
  }
  WriteTracks("threads", threads, json);
  WriteTracks("processes", processes, json);
}

}  // namespace tracelode::viewer
