tracelode_layer(import_common USES trace SOURCES
  named_frames.cc
  named_threads.cc
  reported.cc
  snapshot_import.cc)
