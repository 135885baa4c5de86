tracelode_layer(export USES analysis SOURCES
  export_format.cc
  folded.cc)
