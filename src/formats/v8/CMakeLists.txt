tracelode_layer(v8 USES import_common SOURCES
  call_frame.cc
  call_tree.cc
  cpuprofile_reader.cc
  heap_profile.cc
  heapprofile_reader.cc
  heapsnapshot_parser.cc
  heapsnapshot_reader.cc
  line_ticks.cc
  object_origins.cc
  sampled_heap.cc)
target_link_libraries(tracelode_v8 PRIVATE json_library)
