#pragma once

#include "jit/compiled_kernel.h"
#include "jit/registers.h"
#include "jit/scratch_address.h"

namespace wavetank::jit {

// The bytes around an LDS address that loads read. Outside LDS they are zero.
struct Window {
  i64 begin, end;
};

// Translates loads and stores.
class MemorySteps {
 public:
  // `scratch_in_rows` keeps scratch at fixed offsets as if it were registers.
  MemorySteps(const Kernel& kernel, CompiledKernel& compiled, Graph& graph, Slopes& slopes, Merger& merger,
              Registers& registers, bool scratch_in_rows);

  // The registers must be as a wave starts.
  void note_start();
  Id entry_pc() const { return bases_[u8(CompiledKernel::Base::kCode)]; }

  // Returns false if the interpreter must run the step.
  bool transfer(const Step& step, const Meaning& meaning, bool is_coherent, bool keeps_inactive_lanes);
  void scalar_load(const Step& step, const Meaning& meaning, bool is_coherent);

  // After anything that may have written LDS, and at the end of a block.
  void close_windows() { open_windows_.clear(); }
  // Some other access may reach scratch.
  void expose_scratch() { scratch_is_exposed_ = true; }
  // Once the loops are closed.
  void follow_scratch_address();
  bool scratch_in_rows_was_wrong() const {
    return scratch_in_rows_ && scratch_is_exposed_ && compiled_.scratch_bytes != 0;
  }
  void write_back_scratch();

  std::vector<Window> windows;
  ScratchAddress scratch_address;

 private:
  // Where a load finds its lanes' data.
  struct Image {
    std::vector<Id> pointers;  // One, or one for each run.
    i64 offset = 0;
    i32 lane_step = 0, run_step = 0;
    bool is_uniform = false;
    Id element_step = kNoNode;
    bool may_change = false;  // Another thread may be writing it.
  };

  std::optional<u32> fixed_scratch_row(const Step& step, const Meaning& meaning);
  // Returns its offset.
  i64 use_scratch_row(u32 row);
  void transfer_scratch(const Step& step, Access access, u32 first_row, bool keeps_inactive_lanes);
  Transfer describe(const Step& step, Access access) const;
  std::vector<Id> run_addresses(Id address);
  Id guard_of_runs(const Slope& slope);
  void open_direct_way(const Transfer& transfer, Id guard, const std::vector<Id>& addresses, std::vector<Id>& operands);
  std::vector<Id> operands_for(Id address, const std::optional<Slope>& slope, bool is_direct);
  Id add_transfer(Op op, const Transfer& transfer, const std::vector<Id>& operands);
  Image window_image(Id address, i32 slope, u32 bytes);
  Image load(const Step& step, Id address, bool is_coherent);
  void store(const Step& step, Id address);
  Id read(const Image& image, Ty type, u32 offset);
  std::vector<Id> read_dwords(const Image& image, u32 bytes);

  const Kernel& kernel_;
  CompiledKernel& compiled_;
  Graph& graph_;
  Slopes& slopes_;
  Merger& merger_;
  Registers& registers_;
  const bool scratch_in_rows_;
  bool scratch_is_exposed_ = false;
  std::array<Id, 3> bases_{};
  std::vector<Id> scratch_resource_, flat_scratch_;
  std::map<Id, Id> open_windows_;  // By the address that they are around.
};

}  // namespace wavetank::jit
