add_subdirectory(etl)

tracelode_layer(formats USES etl SOURCES load_trace.cc)
