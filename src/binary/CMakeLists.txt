tracelode_layer(binary USES base SOURCES
  code_end.cc
  eh_frame.cc
  elf_file.cc
  function_ranges.cc
  pe_file.cc)
