tracelode_layer(gecko USES import_common SOURCES
  frame_names.cc
  gecko_json.cc
  gecko_markers.cc
  gecko_memory.cc
  gecko_merge.cc
  gecko_meta.cc
  gecko_profile.cc
  gecko_reader.cc
  gecko_stacks.cc
  marker_data.cc
  processed_json.cc
  processed_markers.cc
  processed_reader.cc
  processed_stacks.cc)
target_link_libraries(tracelode_gecko PRIVATE json_library)
