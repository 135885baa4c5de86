tracelode_layer(jitdump USES trace SOURCES
  jitdump_reader.cc
  code_file.cc
  text_logs.cc)
