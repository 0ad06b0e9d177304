#pragma once

#include "jit/compiled_kernel.h"
#include "jit/memory_steps.h"
#include "jit/plan_builder.h"
#include "jit/storage.h"

namespace wavetank::jit {

// Writes the plan of a scheduled graph.
class Planner {
 public:
  Planner(const Schedule& schedule, const CompiledKernel& compiled, const std::vector<Window>& windows,
          const Host& host);

  Plan run();
  // After `run`.
  u32 frame_end() const { return images_ + most_image_bytes_; }

 private:
  // The lanes that one round of a lane loop works on. In an unrolled loop the first is a constant.
  struct Round {
    u8 width = 1;
    u32 first = 0;
    Value dynamic_first = kNoValue;
    std::unordered_map<Id, Value> values;
  };

  // Blocks and uniform values, in planner.cpp.
  void place_uniform_values();
  void plan_block(u32 block);
  void plan_uniform(Id id);
  void plan_edge(Edge edge);
  void plan_end_of_turn(const Exit& exit);
  Value value_of(Id id);
  Value compute_scalar(Id id);
  Value unless(Id id);
  void define(Id id, Value value);
  Value call(size_t helper, std::initializer_list<Value> arguments);
  void fault_if_zero(Value result);

  // Lane loops, in plan_lanes.cpp.
  void plan_rounds(Storage::LoopShape shape, const std::function<void(Round&)>& body);
  void spread_inputs(Id id, u8 width);
  void plan_loop(const Schedule::Item& loop);
  void plan_lane_moves(const std::vector<std::pair<Id, Id>>& moves);
  Value lanes_of(Id id, Round& round);
  Value compute_lanes(Id id, Round& round);
  Value first_lane(const Round& round);
  Value fetch_lanes(Ty type, Value pointer, i64 offset, const Round& round);
  void put_lanes(Value value, u32 lane_bytes, Value pointer, i64 offset, const Round& round);
  Value read_buffer(Id id, const Round& round);
  void write_buffer(Id id, Value value, const Round& round);
  Value read_image(Id id, const Round& round);
  Value permute(Id id, const Round& round);
  Value lane_of(Id id);
  const std::vector<Value>& registers_of(Id id);
  void move_registers(Id id, Access access);

  // Loads and stores, in plan_transfers.cpp.
  u32 take_image(u32 bytes);
  void plan_pieces(Id id, u32 table);
  Value call_transfer(Id id, Value image);
  void require_direct_way(Id id, u32 otherwise);
  Value copy_run(const Transfer& transfer, Value address, u32 image);
  void plan_load(Id id);
  void plan_single_store(Id id);
  void plan_store(Id id);
  void plan_window(Id id);

  const Schedule& schedule_;
  const Graph& graph_;
  const CompiledKernel& compiled_;
  const std::vector<Window>& windows_;
  const Host host_;
  const u32 spare_table_;  // For the addresses of a direct way that is closed.
  const Storage storage_;
  PlanBuilder out_;

  std::vector<Value> lasting_;              // By node: its value, or its variable.
  std::unordered_map<Id, u32> places_;      // In the frame, of uniform values.
  std::unordered_map<Id, Value> in_block_;  // What this block has fetched or computed again.
  std::vector<Id> learnt_;                  // The keys of that, in order.
  std::unordered_map<Id, std::vector<Value>> results_;
  std::unordered_map<u32, std::vector<Value>> registers_;  // By buffer.
  std::unordered_map<Id, Value> spread_;                   // Uniform values as vectors, for the lane loop at hand.
  std::map<std::vector<Id>, u32> pointer_tables_;
  std::map<i64, Value> tables_;
  u32 images_ = 0, image_bytes_ = 0, most_image_bytes_ = 0;
  std::vector<u32> labels_;  // By block.
  u32 fault_label_ = 0;
  std::vector<std::pair<u32, u32>> points_;  // Each with its label.

  // Values that were computed on one path only must not be used after it.
  class Scope {
   public:
    explicit Scope(Planner& planner) : planner_(planner), known_(planner.learnt_.size()) {}
    ~Scope() {
      for (; planner_.learnt_.size() > known_; planner_.learnt_.pop_back())
        planner_.in_block_.erase(planner_.learnt_.back());
    }

   private:
    Planner& planner_;
    size_t known_;
  };
};

}  // namespace wavetank::jit
