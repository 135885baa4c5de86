tracelode_layer(import_common USES trace SOURCES reported.cc snapshot_import.cc)
