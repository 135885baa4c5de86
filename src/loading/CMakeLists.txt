tracelode_layer(loading USES formats labels symbols SOURCES
  loaded_trace.cc
  run_folder.cc)
