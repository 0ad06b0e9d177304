// The programs as one, for the processors beyond gfx90a. Reading the headers is half of the time that each takes to
// compile, and it is repeated for every processor.
#include "atomics.hip"
#include "control.hip"
#include "floats.hip"
#include "indices.hip"
#include "integers.hip"
#include "lanes.hip"
#include "launch.hip"
#include "maths.hip"
#include "memory.hip"
#include "streams.hip"
#include "waiting.hip"
#ifdef __OPTIMIZE__
#include "rocprim.hip"
#endif
