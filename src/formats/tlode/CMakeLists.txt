tracelode_layer(tlode USES trace SOURCES
  chunks.cc
  columns.cc
  graph_coding.cc
  row_reader.cc
  tlode_reader.cc
  tlode_writer.cc)
