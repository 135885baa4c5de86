tracelode_layer(report USES compare symbols tables SOURCES
  address_map.cc
  address_space_json.cc
  address_space_text.cc
  counter_report.cc
  diff_report.cc
  info_json.cc
  info_text.cc
  json_parts.cc
  offset_listing.cc
  page.cc
  query_result.cc
  report.cc
  report_json.cc
  report_text.cc
  text_parts.cc
  text_table.cc)
