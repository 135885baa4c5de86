tracelode_layer(symbols USES binary trace SOURCES
  demangle.cc
  search/elf_search.cc
  demangle_${TRACELODE_PLATFORM}.cc
  files/breakpad_symbols.cc
  files/dwarf_${TRACELODE_PLATFORM}.cc
  files/elf_symbol_table.cc
  files/elf_symbols.cc
  files/kernel_symbols.cc
  files/pe_symbols.cc
  files/symbol_table.cc
  maps/generated_function.cc
  maps/map_reference.cc
  maps/script_names.cc
  maps/source_map.cc
  module_search.cc
  names.cc
  pdb/address_map.cc
  pdb/compiland_lines.cc
  pdb/dbi_stream.cc
  pdb/inline_site.cc
  pdb/msf_file.cc
  pdb/pdb_symbols.cc
  pdb/pdb_texts.cc
  pdb/procedures.cc
  pdb/publics.cc
  pdb/type_names.cc
  search/archive_source.cc
  search/debuginfod.cc
  search/downloader.cc
  search/folder_source.cc
  search/running_system_${TRACELODE_PLATFORM}.cc
  search/server_source.cc
  search/symbol_cache.cc
  search/symbol_path.cc
  search/symbol_source.cc
  search/wanted_file.cc
  sources/recorded_sources.cc
  sources/source_file.cc
  sources/source_fit.cc
  sources/source_path.cc
  sources/source_search.cc
  symbol_file.cc
  symbolizer.cc)
if(NOT WIN32)
  target_sources(tracelode_symbols PRIVATE files/dwarf_handle_posix.cc files/dwarf_names_posix.cc)
endif()
target_link_libraries(tracelode_symbols PRIVATE demangle_library dwarf_library json_library)
