tracelode_layer(cli USES analysis export formats record report speedometer symbols viewer SOURCES
  address_space_command.cc
  command_line.cc
  diff_command.cc
  doctor_command.cc
  export_command.cc
  info_command.cc
  record_command.cc
  report_command.cc
  run.cc
  speedometer_command.cc
  sql_command.cc
  symbol_arguments.cc
  symbolize_command.cc
  trace_arguments.cc
  values.cc
  view_command.cc
  viewer_arguments.cc)
target_link_libraries(tracelode_cli PRIVATE cli11)

add_executable(tracelode main_${TRACELODE_PLATFORM}.cc)
if(WIN32)
  target_link_options(tracelode PRIVATE -municode)
endif()
target_link_libraries(tracelode PRIVATE tracelode_cli)
if(NOT WIN32)
  add_dependencies(tracelode tracelode_probe)
endif()
