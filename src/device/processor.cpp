#include "device/processor.h"

#include <algorithm>

namespace wavetank {
namespace {

using enum Processor::Trait;

// LLVM now lists the machine IDs of gfx940 and gfx941 as reserved, but libraries built for them still ship.
constexpr Processor kProcessors[] = {
    {"gfx600", Gfx::k6, 0x20},
    {"gfx601", Gfx::k6, 0x21},
    {"gfx602", Gfx::k6, 0x3a},
    {"gfx700", Gfx::k7, 0x22},
    {"gfx701", Gfx::k7, 0x23},
    {"gfx702", Gfx::k7, 0x24},
    {"gfx703", Gfx::k7, 0x25},
    {"gfx704", Gfx::k7, 0x26},
    {"gfx705", Gfx::k7, 0x3b},
    {"gfx801", Gfx::k8, 0x28, kXnack},
    {"gfx802", Gfx::k8, 0x29, kFixedSgprs},
    {"gfx803", Gfx::k8, 0x2a},
    {"gfx805", Gfx::k8, 0x3c, kFixedSgprs},
    {"gfx810", Gfx::k8, 0x2b, kXnack},
    {"gfx900", Gfx::k9, 0x2c, kXnack, "gfx9-generic"},
    {"gfx902", Gfx::k9, 0x2d, kXnack, "gfx9-generic"},
    {"gfx904", Gfx::k9, 0x2e, kXnack, "gfx9-generic"},
    {"gfx906", Gfx::k906, 0x2f, kXnack | kSramecc, "gfx9-generic"},
    {"gfx908", Gfx::k908, 0x30, kXnack | kSramecc},
    {"gfx909", Gfx::k9, 0x31, kXnack, "gfx9-generic"},
    {"gfx90a", Gfx::k90a, 0x3f, kXnack | kSramecc},
    {"gfx90c", Gfx::k9, 0x32, kXnack, "gfx9-generic"},
    {"gfx940", Gfx::k942, 0x40, kXnack | kSramecc},
    {"gfx941", Gfx::k942, 0x4b, kXnack | kSramecc},
    {"gfx942", Gfx::k942, 0x4c, kXnack | kSramecc, "gfx9-4-generic"},
    {"gfx950", Gfx::k950, 0x4f, kXnack | kSramecc, "gfx9-4-generic"},
    {"gfx1010", Gfx::k10, 0x33, kXnack, "gfx10-1-generic"},
    {"gfx1011", Gfx::k10, 0x34, kXnack, "gfx10-1-generic"},
    {"gfx1012", Gfx::k10, 0x35, kXnack, "gfx10-1-generic"},
    {"gfx1013", Gfx::k10, 0x42, kXnack, "gfx10-1-generic"},
    {"gfx1030", Gfx::k103, 0x36, 0, "gfx10-3-generic"},
    {"gfx1031", Gfx::k103, 0x37, 0, "gfx10-3-generic"},
    {"gfx1032", Gfx::k103, 0x38, 0, "gfx10-3-generic"},
    {"gfx1033", Gfx::k103, 0x39, 0, "gfx10-3-generic"},
    {"gfx1034", Gfx::k103, 0x3e, 0, "gfx10-3-generic"},
    {"gfx1035", Gfx::k103, 0x3d, 0, "gfx10-3-generic"},
    {"gfx1036", Gfx::k103, 0x45, 0, "gfx10-3-generic"},
    {"gfx1100", Gfx::k11, 0x41, kLargeVgprFile, "gfx11-generic"},
    {"gfx1101", Gfx::k11, 0x46, kLargeVgprFile, "gfx11-generic"},
    {"gfx1102", Gfx::k11, 0x47, 0, "gfx11-generic"},
    {"gfx1103", Gfx::k11, 0x44, 0, "gfx11-generic"},
    {"gfx1150", Gfx::k115, 0x43, 0, "gfx11-generic"},
    {"gfx1151", Gfx::k115, 0x4a, kLargeVgprFile, "gfx11-generic"},
    {"gfx1152", Gfx::k115, 0x55, 0, "gfx11-generic"},
    {"gfx1153", Gfx::k115, 0x58, 0, "gfx11-generic"},
    {"gfx1200", Gfx::k12, 0x48, kLargeVgprFile, "gfx12-generic"},
    {"gfx1201", Gfx::k12, 0x4e, kLargeVgprFile, "gfx12-generic"},
    {"gfx1250", Gfx::k1250, 0x49},
    {"gfx1251", Gfx::k1250, 0x5a},
    {"gfx9-generic", Gfx::k9, 0x51, kXnack},
    {"gfx9-4-generic", Gfx::k942, 0x5f, kXnack | kSramecc},
    {"gfx10-1-generic", Gfx::k10, 0x52, kXnack},
    {"gfx10-3-generic", Gfx::k103, 0x53},
    {"gfx11-generic", Gfx::k11, 0x54},
    {"gfx12-generic", Gfx::k12, 0x59, kLargeVgprFile},
};

template <typename T>
const Processor* find_by(const T& value, auto member) {
  const Processor* found = std::ranges::find(kProcessors, value, member);
  return found == std::end(kProcessors) ? nullptr : found;
}

}  // namespace

std::span<const Processor> all_processors() { return kProcessors; }

const Processor* find_processor(std::string_view name) { return find_by(name, &Processor::name); }

const Processor* find_processor_by_machine(unsigned machine) { return find_by(machine, &Processor::machine); }

}  // namespace wavetank
