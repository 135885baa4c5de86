tracelode_layer(export USES analysis tlode SOURCES
  export_format.cc
  folded.cc)
