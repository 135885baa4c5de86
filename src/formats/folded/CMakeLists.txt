tracelode_layer(folded USES import_common SOURCES folded_reader.cc)
