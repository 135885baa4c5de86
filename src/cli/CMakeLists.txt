tracelode_layer(cli USES analysis export formats record report symbols viewer SOURCES
  address_space_command.cc
  command_line.cc
  doctor_command.cc
  export_command.cc
  info_command.cc
  record_command.cc
  report_command.cc
  run.cc
  symbol_arguments.cc
  symbolize_command.cc
  trace_arguments.cc
  view_command.cc)
target_link_libraries(tracelode_cli PRIVATE cli11)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS TRACELODE_VERSION="${PROJECT_VERSION}")

add_executable(tracelode main_${TRACELODE_PLATFORM}.cc)
if(WIN32)
  target_link_options(tracelode PRIVATE -municode)
endif()
target_link_libraries(tracelode PRIVATE tracelode_cli)
if(NOT WIN32)
  add_dependencies(tracelode tracelode_probe)
endif()
