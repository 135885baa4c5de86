tracelode_layer(serve USES base SOURCES loopback_server.cc)
target_link_libraries(tracelode_serve PRIVATE http_server_library)
