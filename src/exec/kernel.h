#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank {

struct DeviceDescription;
struct Processor;
class MemoryMap;
class Observer;

// Whether kernels for this processor can be run, and not only inspected.
bool can_execute(const Processor& processor);

// A kernel that is ready to launch on one device. Its code is decoded when it first runs, so keep it between launches.
class Kernel;

// The descriptor's 64 bytes are at `descriptor_address`. `device` and `memory` must outlive the result.
// Throws an Error if the descriptor cannot be launched.
std::shared_ptr<Kernel> prepare_kernel(const DeviceDescription& device, const MemoryMap& memory,
                                       u64 descriptor_address);

// Before its first launch. They must outlive it.
void observe_kernel(Kernel& kernel, std::vector<Observer*> observers);

}  // namespace wavetank
