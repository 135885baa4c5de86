#pragma once

#include "base/io/output.h"
#include "tables/sql_query.h"

namespace tracelode {

// Both run the query.
void WriteQueryText(SqlQuery& query, const TableSource& source, Output& out);
void WriteQueryJson(SqlQuery& query, const TableSource& source, Output& out);

}  // namespace tracelode
