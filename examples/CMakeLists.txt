# The two instrumented programs. With Tracelode installed, this also builds on its own.
cmake_minimum_required(VERSION 3.20)
project(TracelodeExamples LANGUAGES C CXX)
if(NOT TARGET Tracelode::instrument)
  find_package(Tracelode REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(arena arena.c)
add_executable(tiny_jit tiny_jit.cc)
target_compile_features(tiny_jit PRIVATE cxx_std_17)
foreach(example arena tiny_jit)
  target_link_libraries(${example} PRIVATE Tracelode::instrument Threads::Threads)
  if(NOT MSVC)
    # Every function of the source stays a frame.
    target_compile_options(${example} PRIVATE -O1 -fno-inline -fno-optimize-sibling-calls)
  endif()
  if(MINGW)
    # mingw-w64 writes no PDB, so exports are the only names that Windows tools get.
    target_link_options(${example} PRIVATE LINKER:--export-all-symbols)
  endif()
endforeach()
