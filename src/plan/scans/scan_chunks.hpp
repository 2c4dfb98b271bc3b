// A few long lines leave a GPU idle. Where each state only combines terms, the lines are cut into chunks: one pass
// finds what each chunk contributes, two small scans add that up, and the chunks then run as lines of their own.
#pragma once

#include "plan/scans/scan.hpp"

namespace matfuse::plan {

/// Whether every state is a running sum, product or extreme that may start anew, in terms of the states before it.
bool is_associative(const Scan& scan);

/// Statements that define the results of such a scan. Its floats are combined in an order that depends on sizes alone.
graph::Region scan_in_chunks(graph::Function& function, const Scan& scan, int site);

}  // namespace matfuse::plan
