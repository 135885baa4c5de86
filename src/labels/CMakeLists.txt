tracelode_layer(labels USES analysis SOURCES
  engine_labels.cc
  label_file.cc
  label_frames.cc
  label_rules.cc
  labeller.cc
  name_template.cc
  slice_labels.cc)
target_link_libraries(tracelode_labels PRIVATE toml_library)
tracelode_embed(labels default_labels.toml)

install(FILES default_labels.toml DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/tracelode")
