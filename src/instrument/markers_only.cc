// For systems whose back end never turns these on. They exist so that hosts link.

#include "tracelode/tracelode.h"

void tracelode_source_load(const tracelode_source* /*source*/) {}
void tracelode_source_unload(const tracelode_source* /*source*/) {}
void tracelode_code_load(const tracelode_code* /*code*/) {}
void tracelode_code_unload(const tracelode_code* /*code*/) {}
void tracelode_list_source(const tracelode_source* /*source*/) {}
void tracelode_list_code(const tracelode_code* /*code*/) {}

void tracelode_heap_allocate(const tracelode_heap* /*heap*/, const void* /*block*/,
                             size_t /*size*/) {}
void tracelode_heap_resize(const tracelode_heap* /*heap*/, const void* /*old_block*/,
                           const void* /*block*/, size_t /*size*/) {}
void tracelode_heap_free(const tracelode_heap* /*heap*/, const void* /*block*/) {}
void tracelode_heap_reset(const tracelode_heap* /*heap*/) {}
void tracelode_heap_add_pool(const tracelode_heap* /*heap*/, const void* /*parent_block*/) {}

void tracelode_counter(const char* /*name*/, int64_t /*value*/, int /*is_bytes*/) {}
