tracelode_layer(jitdump USES trace SOURCES
  jitdump_reader.cc
  line_tables.cc
  text_logs.cc)
