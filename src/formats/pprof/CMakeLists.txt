tracelode_layer(pprof USES binary import_common SOURCES pprof_reader.cc)
