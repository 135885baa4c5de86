tracelode_layer(report USES analysis symbols SOURCES
  counter_report.cc
  info_json.cc
  info_text.cc
  json_parts.cc
  offset_listing.cc
  page.cc
  report.cc
  report_json.cc
  report_text.cc
  text_table.cc)
