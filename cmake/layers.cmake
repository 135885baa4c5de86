# src/ itself is on no include path. Each layer publishes its own folder through a link, so
# including a header of a layer that it does not use fails to compile.
function(tracelode_publish_headers name include_root_variable)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(include_root "${PROJECT_BINARY_DIR}/layers/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include_root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${folder}" SYMBOLIC)
  set(${include_root_variable} "${include_root}" PARENT_SCOPE)
endfunction()

# Makes the current folder under src/ the library tracelode_<name>.
#
#   tracelode_layer(<name> SOURCES <file>... USES <layer>...)
function(tracelode_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  tracelode_publish_headers(${name} include_root)
  add_library(tracelode_${name} STATIC ${layer_SOURCES})
  target_include_directories(tracelode_${name} PUBLIC "${include_root}")
  list(TRANSFORM layer_USES PREPEND tracelode_)
  target_link_libraries(tracelode_${name} PUBLIC ${layer_USES})
endfunction()
