cmake_minimum_required(VERSION 3.25)
project(Tracelode VERSION 0.1.0 LANGUAGES CXX)

option(TRACELODE_TESTS "Build the tests and benchmarks" OFF)
option(TRACELODE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(TRACELODE_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(src/base)
add_subdirectory(src/trace)
add_subdirectory(src/formats)
add_subdirectory(src/analysis)
add_subdirectory(src/export)
add_subdirectory(src/report)
add_subdirectory(src/cli)

if(TRACELODE_TESTS)
  find_package(GTest REQUIRED)
  find_package(nlohmann_json REQUIRED)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(GNUInstallDirs)
install(TARGETS tracelode)
install(FILES README.md LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/tracelode")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/tracelode")

set(CPACK_PACKAGE_NAME tracelode)
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
