// HSA attributes that ROCm 6 and 7 added. Debian's headers lack them, and older runtimes refuse them.
#pragma once

#include "base/types.h"

namespace wavetank {

constexpr u32 kSystemMwaitxEnabled = 0x203;
constexpr u32 kSystemDmabufSupported = 0x204;
constexpr u32 kSystemVirtualMemoryApiSupported = 0x205;
constexpr u32 kSystemXnackEnabled = 0x206;
constexpr u32 kSystemExtensionVersionMajor = 0x207;
constexpr u32 kSystemExtensionVersionMinor = 0x208;
constexpr u32 kSystemFabricHandlesSupported = 0x209;
constexpr u32 kSystemHostDmabufSupported = 0x20A;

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
constexpr u32 kAgentAqlExtensions = 0xA115;
constexpr u32 kAgentLargestScratchLimit = 0xA116;
constexpr u32 kAgentScratchLimit = 0xA117;
constexpr u32 kAgentPm4Emulation = 0xA119;
constexpr u32 kAgentWindowsAdapterId = 0xA11A;
constexpr u32 kAgentExpertScheduling = 0xA11B;
constexpr u32 kAgentComponentId = 0xA11C;
constexpr u32 kAgentLargestCluster = 0xA121;
constexpr u32 kAgentPrefetchRegions = 0xA123;
constexpr u32 kAgentHostDmabufSupported = 0xA124;
constexpr u32 kAgentPersistingL2Bytes = 0xA125;
constexpr u32 kAgentMostPersistingL2Bytes = 0xA126;
constexpr u32 kAgentStoresNeedFlush = 0xA127;
constexpr u32 kAgentHostAtomicsSupported = 0xA128;

constexpr u32 kPoolLocation = 17;
constexpr u32 kPoolRecommendedGranule = 18;
constexpr u32 kPoolHoldsSignalBatches = 19;

constexpr u32 kQueueAgent = 0;
constexpr u32 kQueueDoorbellAddress = 1;
constexpr u32 kQueueMetadataDispatchMajor = 4;
constexpr u32 kQueueMetadataDispatchMinor = 5;
constexpr u32 kQueueMetadataBarrierMajor = 6;
constexpr u32 kQueueMetadataBarrierMinor = 7;
constexpr u32 kQueueMetadataRing = 8;

constexpr u32 kSymbolKernelWavefrontSize = 19;

}  // namespace wavetank
