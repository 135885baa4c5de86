tracelode_layer(perfetto USES binary trace_events SOURCES
  annotations.cc
  chunk_assembler.cc
  file_events.cc
  heap_samples.cc
  memory_totals.cc
  native_heaps.cc
  packet_reader.cc
  perf_samples.cc
  perfetto_reader.cc
  sampler_frames.cc
  track_events.cc
  v8_code.cc)
