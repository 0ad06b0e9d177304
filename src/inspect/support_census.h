// Tells beforehand whether the executor can run all that some binaries hold.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "binary/images.h"
#include "exec/support.h"

namespace wavetank {

// The instructions of one target that have the same mnemonic and the same fate, or something else that cannot be run.
struct SupportTally {
  enum class Of : u8 { kInstructions, kUndecodableWords, kKernels, kImages };

  std::string target;  // The processor.
  Of of = Of::kInstructions;
  std::string mnemonic;
  Support support;
  u64 count = 0;

  // The first of them.
  std::string file, symbol, text;
  u64 address = 0;
};

class SupportCensus {
 public:
  SupportCensus();
  ~SupportCensus();

  void add(const Image& image);

  // By target, then by mnemonic.
  std::vector<SupportTally> tallies() const;

 private:
  class Sweep;
  using Key = std::tuple<std::string, SupportTally::Of, std::string, std::string>;

  SupportTally& tally_for(std::string_view target, SupportTally::Of of, std::string_view mnemonic, Support support);

  std::map<Key, SupportTally> tallies_;
  std::map<std::pair<const Processor*, u32>, std::unique_ptr<Sweep>> sweeps_;  // By wave size too.
};

}  // namespace wavetank
