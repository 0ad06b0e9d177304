#include "jit/backend/function_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <numeric>

#include "jit/backend/llvm_ops.h"

namespace wavetank::jit {
namespace {

class FunctionBuilder {
 public:
  FunctionBuilder(std::span<const PlanInstruction> plan, llvm::Module& module)
      : plan_(plan), vector_bytes_(plan[0].immediate), module_(module), ir_(module.getContext()), values_(plan.size()) {
    auto* const type = llvm::FunctionType::get(ir_.getInt32Ty(), {ir_.getPtrTy(), ir_.getInt32Ty()}, false);
    function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "kernel", module);
    function_->setCallingConv(llvm::CallingConv::PreserveNone);
    function_->setDoesNotThrow();
    for (const char* name : {"prefer-vector-width", "min-legal-vector-width"})
      function_->addFnAttr(name, std::to_string(vector_bytes_ * 8));
    function_->addFnAttr("no-jump-tables", "true");
    // Otherwise LLVM reasons that a denormal cannot equal zero.
    function_->addFnAttr("denormal-fp-math", "dynamic,dynamic");
    function_->addParamAttr(0, llvm::Attribute::getWithAlignment(ir_.getContext(), llvm::Align(64)));
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "", function_));

    // Compiled code reaches what the wave itself holds only through the wave's own address.
    llvm::MDBuilder metadata(ir_.getContext());
    llvm::MDNode* const root = metadata.createTBAARoot("memory");
    for (size_t i = 0; i < kinds_of_memory_.size(); ++i) {
      llvm::MDNode* const kind = metadata.createTBAAScalarTypeNode(std::to_string(i), root);
      kinds_of_memory_[i] = metadata.createTBAAStructTagNode(kind, kind, 0);
    }
  }

  llvm::Function& run() {
    for (size_t i = 1; i < plan_.size(); ++i) values_[i] = build(plan_[i]);
    return *function_;
  }

 private:
  llvm::Type* type_of(Ty type, u32 width = 1) {
    llvm::Type* const lane = ir_.getIntNTy(width_of(type));
    return width == 1 ? lane : llvm::FixedVectorType::get(lane, width);
  }

  llvm::Type* float_like(llvm::Type* bits) {
    const unsigned width = bits->getScalarSizeInBits();
    return bits->getWithNewType(width == 16 ? ir_.getHalfTy() : width == 32 ? ir_.getFloatTy() : ir_.getDoubleTy());
  }

  llvm::Value* as_float(llvm::Value* bits) {
    auto* const cast = llvm::dyn_cast<llvm::BitCastInst>(bits);
    llvm::Type* const type = float_like(bits->getType());
    return cast != nullptr && cast->getSrcTy() == type ? cast->getOperand(0) : ir_.CreateBitCast(bits, type);
  }

  static bool is_from_float(const llvm::Value* bits) {
    const auto* const cast = llvm::dyn_cast<llvm::BitCastInst>(bits);
    return cast != nullptr && cast->getSrcTy()->isFPOrFPVectorTy();
  }

  llvm::Value* operand(Value value, u32 width = 1) {
    return width == 1 || plan_[value].width != 1 ? values_[value] : ir_.CreateVectorSplat(width, values_[value]);
  }

  llvm::BasicBlock* block(u32 label) {
    if (blocks_.size() <= label) blocks_.resize(label + 1);
    if (blocks_[label] == nullptr) blocks_[label] = llvm::BasicBlock::Create(ir_.getContext());
    return blocks_[label];
  }

  llvm::Value* arithmetic(const PlanInstruction& instruction) {
    llvm::SmallVector<llvm::Value*> operands;
    for (const Value value : instruction.operands)
      if (value != kNoValue) operands.push_back(operand(value, instruction.width));
    llvm::Type* const bits = type_of(instruction.type, instruction.width);
    const Op op = instruction.op;
    // LLVM finds the host's minimum and maximum only in choices between floats.
    const bool chooses_floats = op == Op::kSelect && (is_from_float(operands[1]) || is_from_float(operands[2]));
    if (chooses_floats || (is_floating(op) && op != Op::kSiToFp && op != Op::kUiToFp))
      for (llvm::Value*& value : std::span(operands).subspan(chooses_floats)) value = as_float(value);
    const bool gives_float = is_floating(op) && op != Op::kFpToSi && op != Op::kFpToUi && instruction.type != Ty::kFlag;
    return ir_.CreateBitCast(operate(instruction, gives_float ? float_like(bits) : bits, operands), bits);
  }

  llvm::Value* operate(const PlanInstruction& instruction, llvm::Type* type,
                       llvm::SmallVector<llvm::Value*>& operands) {
    if (instruction.op == Op::kEq) return ir_.CreateICmpEQ(operands[0], operands[1]);
    if (instruction.op == Op::kUlt) return ir_.CreateICmpULT(operands[0], operands[1]);
    if (instruction.op == Op::kSlt) return ir_.CreateICmpSLT(operands[0], operands[1]);
    if (instruction.op == Op::kSelect) return ir_.CreateSelect(operands[0], operands[1], operands[2]);
    if (instruction.op == Op::kFcmp)
      return ir_.CreateFCmp(llvm::CmpInst::Predicate(instruction.immediate), operands[0], operands[1]);
    if (instruction.op == Op::kIsClass) return ir_.createIsFPClass(operands[0], instruction.immediate);
    if (instruction.op == Op::kJoin && instruction.width == 1)
      return ir_.CreateOr(ir_.CreateZExt(operands[0], type), ir_.CreateShl(ir_.CreateZExt(operands[1], type), 32));
    if (instruction.op == Op::kJoin) return ir_.CreateBitCast(interleaved(operands, instruction.width), type);

    const LlvmOp& row = *std::ranges::find(kLlvmOps, instruction.op, &LlvmOp::op);
    if (row.has_poison_flag) operands.push_back(ir_.getFalse());
    if (row.opcode == llvm::Instruction::Call) return ir_.CreateIntrinsic(type, row.intrinsic, operands);
    return llvm::Instruction::isCast(row.opcode)
               ? ir_.CreateCast(llvm::Instruction::CastOps(row.opcode), operands[0], type)
               : ir_.CreateNAryOp(row.opcode, operands);
  }

  llvm::Value* interleaved(llvm::ArrayRef<llvm::Value*> vectors, u32 width) {
    return ir_.CreateShuffleVector(llvm::concatenateVectors(ir_, vectors),
                                   llvm::createInterleaveMask(width, vectors.size()));
  }

  llvm::Value* address(const PlanInstruction& instruction, i64 further = 0) {
    const auto [pointer, index, other] = instruction.operands;
    llvm::Value* base = pointer == kNoValue ? function_->getArg(0) : values_[pointer];
    if (!base->getType()->isPointerTy()) base = ir_.CreateIntToPtr(base, ir_.getPtrTy());
    if (index != kNoValue) base = ir_.CreatePtrAdd(base, values_[index]);
    return ir_.CreatePtrAdd(base, ir_.getInt64(instruction.immediate + further));
  }

  template <typename Access>
  Access* tagged(Access* access, const PlanInstruction& instruction) {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, kinds_of_memory_[instruction.operands[0] == kNoValue]);
    return access;
  }

  llvm::Value* fetch(const PlanInstruction& instruction) {
    constexpr u32 kWidestShuffled = 8;
    const Ty type = instruction.type == Ty::kFlag ? Ty::kI32 : instruction.type;
    const u32 bytes = bytes_of(type), stride = instruction.operands[2], width = instruction.width;
    // LLVM splits a scalar access in two if one half is a float, unless it is volatile.
    const bool is_volatile = instruction.skip == kUntorn;
    const auto load = [&](u32 count, i64 further) {
      return tagged(
          ir_.CreateAlignedLoad(type_of(type, count), address(instruction, further), llvm::Align(1), is_volatile),
          instruction);
    };
    llvm::Value* value = nullptr;
    if (width == 1 || stride == bytes) {
      value = load(width, 0);
    } else if (stride % bytes == 0 && instruction.skip % bytes == 0 && stride / bytes <= kWidestShuffled) {
      value = ir_.CreateShuffleVector(load(width * stride / bytes, -instruction.skip),
                                      llvm::createStrideMask(instruction.skip / bytes, stride / bytes, width));
    } else {
      value = llvm::PoisonValue::get(type_of(type, width));
      for (u32 lane = 0; lane < width; ++lane) value = ir_.CreateInsertElement(value, load(1, lane * stride), lane);
    }
    return instruction.type == Ty::kFlag ? ir_.CreateIsNeg(value) : value;
  }

  llvm::Value* put(const PlanInstruction& instruction) {
    llvm::Value* value = operand(instruction.operands[2], instruction.width);
    if (instruction.type == Ty::kFlag) value = ir_.CreateSExt(value, type_of(Ty::kI32, instruction.width));
    // Otherwise a merge in place would become a masked store, which is very slow on AMD's processors.
    const bool may_merge = vector_bytes_ != 64 && plan_[instruction.operands[2]].op == Op::kSelect;
    const bool is_volatile = may_merge || instruction.skip == kUntorn;
    return tagged(ir_.CreateAlignedStore(value, address(instruction), llvm::Align(1), is_volatile), instruction);
  }

  llvm::Value* lane_constants(Ty type, u32 width, u64 (*of_lane)(u32)) {
    llvm::SmallVector<llvm::Constant*> lanes;
    for (u32 lane = 0; lane < width; ++lane) lanes.push_back(llvm::ConstantInt::get(type_of(type), of_lane(lane)));
    return llvm::ConstantVector::get(lanes);
  }

  // Only AVX-512 has registers for masks. Otherwise the flags should be as wide as the lanes that they will choose.
  llvm::Value* flags_of(llvm::Value* mask, u32 width) {
    if (vector_bytes_ == 64)
      return ir_.CreateBitCast(ir_.CreateTrunc(mask, ir_.getIntNTy(width)), type_of(Ty::kFlag, width));
    const Ty type = width * 8 == vector_bytes_ ? Ty::kI64 : Ty::kI32;
    llvm::Value* const bits = lane_constants(type, width, [](u32 lane) { return u64{1} << lane; });
    return ir_.CreateICmpEQ(
        ir_.CreateAnd(ir_.CreateVectorSplat(width, ir_.CreateZExtOrTrunc(mask, type_of(type))), bits), bits);
  }

  llvm::Value* variable(const PlanInstruction& instruction) {
    llvm::BasicBlock& entry = function_->getEntryBlock();
    llvm::IRBuilder<> at_start(&entry, entry.begin());
    llvm::AllocaInst* const place = at_start.CreateAlloca(type_of(instruction.type, instruction.width));
    at_start.CreateStore(llvm::Constant::getNullValue(place->getAllocatedType()), place);
    return place;
  }

  llvm::Value* with_list(const PlanInstruction& instruction, const std::vector<PlanInstruction>& list) {
    llvm::SmallVector<llvm::Value*> values;
    llvm::SmallVector<int> numbers;
    if (instruction.op == Op::kSwitch) {
      llvm::SwitchInst* const choice = ir_.CreateSwitch(function_->getArg(1), block(list[0].operands[0]));
      for (const PlanInstruction& point : std::span(list).subspan(1))
        choice->addCase(ir_.getInt32(point.immediate), block(point.operands[0]));
      return choice;
    }
    for (const PlanInstruction& argument : list)
      argument.operands[0] != kNoValue ? values.push_back(operand(argument.operands[0], instruction.width))
                                       : numbers.push_back(argument.immediate);
    if (instruction.op == Op::kShuffle)
      return ir_.CreateShuffleVector(values.size() == 1 ? values[0] : llvm::concatenateVectors(ir_, values), numbers);
    if (instruction.op == Op::kTable) {
      llvm::Constant* const data = llvm::ConstantDataArray::get(ir_.getContext(), numbers);
      return new llvm::GlobalVariable(module_, data->getType(), true, llvm::GlobalValue::PrivateLinkage, data);
    }
    values.insert(values.begin(), function_->getArg(0));
    llvm::SmallVector<llvm::Type*> parameters(values.size(), ir_.getInt64Ty());
    parameters[0] = ir_.getPtrTy();
    return ir_.CreateCall(llvm::FunctionType::get(ir_.getInt64Ty(), parameters, false),
                          ir_.CreateIntToPtr(operand(instruction.operands[0]), ir_.getPtrTy()), values);
  }

  llvm::Value* branch(const PlanInstruction& instruction) {
    constexpr std::array<u32, 3> kOdds = {1, 15, 100'000};
    const auto [flag, if_set, if_clear] = instruction.operands;
    return ir_.CreateCondBr(operand(flag), block(if_set), block(if_clear),
                            llvm::MDBuilder(ir_.getContext()).createBranchWeights(kOdds.at(instruction.immediate), 1));
  }

  llvm::Value* build(const PlanInstruction& instruction) {
    if (is_arithmetic(instruction.op)) return arithmetic(instruction);
    const auto [a, b, c] = instruction.operands;
    switch (instruction.op) {
      case Op::kConstant:
        return ir_.getIntN(width_of(instruction.type), instruction.immediate);
      case Op::kSplat:
        return operand(a, instruction.width);
      case Op::kArgument:
        list_.push_back(instruction);
        return nullptr;
      case Op::kVariable:
        return variable(instruction);
      case Op::kGet:
        return ir_.CreateLoad(type_of(instruction.type, instruction.width), values_[a]);
      case Op::kSet:
        return ir_.CreateStore(operand(b, plan_[a].width), values_[a]);
      case Op::kWaveAddress:
        return ir_.CreatePtrToInt(address(instruction), ir_.getInt64Ty());
      case Op::kFetch:
        return fetch(instruction);
      case Op::kPut:
        return put(instruction);
      case Op::kPrefetch:
        return ir_.CreateIntrinsic(ir_.getVoidTy(), llvm::Intrinsic::prefetch,
                                   {address(instruction), ir_.getInt32(0), ir_.getInt32(3), ir_.getInt32(1)});
      case Op::kLaneNumbers:
        return lane_constants(Ty::kI32, instruction.width, [](u32 lane) { return u64{lane}; });
      case Op::kFlagsOf:
        return flags_of(operand(a), instruction.width);
      case Op::kMaskOf:
        return ir_.CreateZExt(ir_.CreateBitCast(operand(a, instruction.skip), ir_.getIntNTy(instruction.skip)),
                              type_of(instruction.type));
      case Op::kInterleave: {
        const u32 count = c != kNoValue ? 3 : 2, width = instruction.width / count;
        const std::array<llvm::Value*, 3> parts = {operand(a, width), operand(b, width),
                                                   c != kNoValue ? operand(c, width) : nullptr};
        return interleaved({parts.data(), count}, width);
      }
      case Op::kExtract:
        return ir_.CreateExtractElement(operand(a), instruction.immediate);
      case Op::kLabel:
        block(instruction.immediate)->insertInto(function_);
        ir_.SetInsertPoint(block(instruction.immediate));
        return nullptr;
      case Op::kJump:
        return ir_.CreateBr(block(instruction.immediate));
      case Op::kBranch:
        return branch(instruction);
      case Op::kReturn:
        return ir_.CreateRet(ir_.getInt32(instruction.immediate));
      default:
        return with_list(instruction, std::exchange(list_, {}));
    }
  }

  const std::span<const PlanInstruction> plan_;
  const u32 vector_bytes_;
  llvm::Module& module_;
  llvm::IRBuilder<> ir_;
  llvm::Function* function_;
  std::vector<llvm::Value*> values_;
  std::vector<llvm::BasicBlock*> blocks_;
  std::vector<PlanInstruction> list_;
  std::array<llvm::MDNode*, 2> kinds_of_memory_{};
};

}  // namespace

llvm::Function& build_function(std::span<const PlanInstruction> plan, llvm::Module& module) {
  return FunctionBuilder(plan, module).run();
}

}  // namespace wavetank::jit
