tracelode_layer(perfetto USES import_common SOURCES
  chunk_assembler.cc
  heap_samples.cc
  memory_totals.cc
  native_heaps.cc
  packet_reader.cc
  perfetto_reader.cc
  proto.cc
  sampler_frames.cc
  track_events.cc
  v8_code.cc)
target_link_libraries(tracelode_perfetto PRIVATE protozero)
