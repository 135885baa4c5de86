tracelode_layer(perfetto USES trace SOURCES
  chunk_assembler.cc
  packet_reader.cc
  proto.cc
  user_timing.cc
  v8_code.cc)
target_link_libraries(tracelode_perfetto PRIVATE protozero)
