// What `run` adds to its own environment, for the program to inherit. The runtime's Settings go there too.
#pragma once

#include <string>

#include "check/checks.h"

namespace wavetank {

// Makes programs find our libhsa-runtime64 before AMD's. Throws an Error if they could not.
void put_runtime_in_environment();

// `name` is that of --engine, or empty. What each of the program's processes would refuse is refused once, here.
void put_engine_in_environment(const std::string& name);

// Makes HIP, OpenMP and the program's pools show what those checks need to see.
void put_checks_in_environment(const CheckOptions& checks);

}  // namespace wavetank
