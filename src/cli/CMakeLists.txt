tracelode_layer(cli USES analysis export formats report SOURCES
  command_line.cc
  export_command.cc
  info_command.cc
  report_command.cc
  run.cc
  trace_arguments.cc)
target_link_libraries(tracelode_cli PRIVATE cli11)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS TRACELODE_VERSION="${PROJECT_VERSION}")

if(WIN32)
  add_executable(tracelode main_windows.cc)
  target_link_options(tracelode PRIVATE -municode)
else()
  add_executable(tracelode main_posix.cc)
endif()
target_link_libraries(tracelode PRIVATE tracelode_cli)
