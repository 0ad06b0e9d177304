#pragma once

#include "jit/lane_functions.h"
#include "jit/registers.h"

namespace wavetank::jit {

// Translates the steps that work on registers alone.
class ArithmeticSteps {
 public:
  ArithmeticSteps(Graph& graph, Slopes& slopes, Merger& merger, Registers& registers, Mode mode)
      : graph_(graph), slopes_(slopes), merger_(merger), registers_(registers), mode_(mode) {}

  // Returns false if the interpreter must run the step.
  bool translate(const Step& step, const Meaning& meaning, bool keeps_inactive_lanes);

 private:
  struct Outcome {
    Id value, flag;
  };

  // The low half of a 64-bit sum or difference.
  struct LowHalf {
    Op op;
    Meaning::Kind kind;  // A scalar carry of 1 is not a mask with a carry for every lane.
    Id a, b, result, carry;
    Id exec;
    u32 block;
  };

  std::array<Id, 3> sources_of(const Meaning& meaning);
  Outcome apply(const LaneFunction& function, const std::array<Id, 3>& sources, Id flag, u32 control);
  const LowHalf* low_half_of(const Meaning& meaning, Id carry_register);
  void note_low_half(const Meaning& meaning, const std::array<Id, 3>& sources, const Outcome& outcome,
                     Id carry_register);
  void note_high_half(const LowHalf& low, const std::array<Id, 3>& sources, Id result);
  void vector(const Step& step, const Meaning& meaning);
  void scalar(const Step& step, const Meaning& meaning);
  void change_exec(const Step& step, const Meaning& meaning);
  void read_lane(const Step& step, const Meaning& meaning);
  Id permuted(Id value, const LaneTable& sources);
  bool permute(const Step& step, const Meaning& meaning, bool keeps_inactive_lanes);
  void begin_dpp(const Step& step);

  Graph& graph_;
  Slopes& slopes_;
  Merger& merger_;
  Registers& registers_;
  const Mode mode_;
  std::unordered_map<Id, LowHalf> low_halves_;  // By what the carry's register holds.
  std::vector<Id> terms_;
};

}  // namespace wavetank::jit
