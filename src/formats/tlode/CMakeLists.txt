tracelode_layer(tlode USES trace SOURCES
  chunks.cc
  columns.cc
  segment_memory.cc
  segment_reader.cc
  tlode_reader.cc
  tlode_writer.cc)
