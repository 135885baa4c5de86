add_subdirectory(etl)
add_subdirectory(tlode)

tracelode_layer(formats USES etl tlode SOURCES load_trace.cc)
