tracelode_layer(speedscope USES import_common SOURCES speedscope_reader.cc)
