#pragma once

#include <string>

#include "cli/kernel_list.h"

namespace wavetank {

// One self-contained HTML page: kernels_page.html, with the kernels as JSON inside it.
std::string kernels_page(const KernelList& list, const Inputs& inputs);

}  // namespace wavetank
