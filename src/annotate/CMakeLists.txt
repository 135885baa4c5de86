tracelode_layer(annotate USES analysis symbols unwind SOURCES
  assembly_listing.cc
  block_finder.cc
  disassembler.cc
  excerpt.cc
  module_code.cc
  source_listing.cc)
target_link_libraries(tracelode_annotate PRIVATE capstone_library)
