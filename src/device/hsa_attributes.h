// HSA attributes that ROCm 6 added. Debian's headers lack them, and older runtimes refuse them.
#pragma once

#include "base/types.h"

namespace wavetank {

constexpr u32 kSystemMwaitxEnabled = 0x203;
constexpr u32 kSystemDmabufSupported = 0x204;
constexpr u32 kSystemVirtualMemoryApiSupported = 0x205;
constexpr u32 kSystemXnackEnabled = 0x206;
constexpr u32 kSystemExtensionVersionMajor = 0x207;
constexpr u32 kSystemExtensionVersionMinor = 0x208;

constexpr u32 kAgentMemoryAvailable = 0xA015;
constexpr u32 kAgentTimestampFrequency = 0xA016;
constexpr u32 kAgentAsicFamilyId = 0xA107;
constexpr u32 kAgentMicrocodeVersion = 0xA108;
constexpr u32 kAgentSdmaMicrocodeVersion = 0xA109;
constexpr u32 kAgentSdmaEngines = 0xA10A;
constexpr u32 kAgentSdmaXgmiEngines = 0xA10B;
constexpr u32 kAgentIommuSupport = 0xA110;
constexpr u32 kAgentChiplets = 0xA111;
constexpr u32 kAgentDriverUid = 0xA112;
constexpr u32 kAgentNearestCpu = 0xA113;
constexpr u32 kAgentMemoryProperties = 0xA114;

constexpr u32 kPoolLocation = 17;
constexpr u32 kPoolRecommendedGranule = 18;

constexpr u32 kSymbolKernelWavefrontSize = 19;

}  // namespace wavetank
