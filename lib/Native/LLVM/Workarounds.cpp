// Steers optimised LLVM IR around the faults of LLVM 22's back ends.

#include "Native/LLVM/Adjustments.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

/// LLVM turns a masked store of one lane into a scalar store, and on x86
/// gets its width wrong if it also saturates. So do that here first.
static void scalarizeSingleLaneStores(Function &function) {
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    auto *store = dyn_cast<IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != Intrinsic::masked_store)
      continue;
    auto *mask = dyn_cast<ConstantVector>(store->getArgOperand(2));
    auto isSet = [](const Use &lane) {
      return cast<Constant>(lane)->isOneValue();
    };
    if (!mask || count_if(mask->operands(), isSet) != 1)
      continue;
    uint64_t lane = find_if(mask->operands(), isSet) - mask->op_begin();
    auto *index =
        ConstantInt::get(Type::getInt64Ty(function.getContext()), lane);
    auto place = store->getIterator();
    Value *element =
        ExtractElementInst::Create(store->getArgOperand(0), index, "", place);
    Value *address = GetElementPtrInst::Create(
        element->getType(), store->getArgOperand(1), {index}, "", place);
    new StoreInst(element, address, /*isVolatile=*/false, Align(1), place);
    store->eraseFromParent();
  }
}

/// LLVM joins a scalar conversion to an integer with a clamp that follows it,
/// and in streaming mode then clamps to arbitrary bounds. So keep them apart.
static void isolateConversions(Function &function) {
  for (Instruction &conversion : instructions(function)) {
    if (!isa<FPToSIInst, FPToUIInst>(conversion) ||
        conversion.getType()->isVectorTy())
      continue;
    auto *frozen =
        new FreezeInst(&conversion, "", std::next(conversion.getIterator()));
    conversion.replaceUsesWithIf(
        frozen, [&](Use &use) { return use.getUser() != frozen; });
  }
}

/// LLVM forgets that its calls to save and restore ZA clobber the link
/// register. So keep values out of that, force a frame, and keep the frame at
/// the function's start: the sanitizer's attribute does nothing here but switch
/// shrink-wrapping off.
static void protectLinkRegister(Function &function) {
  StringRef features =
      function.getFnAttribute("target-features").getValueAsString();
  function.addFnAttr("target-features",
                     (features + ",+reserve-lr-for-ra").str());
  function.addFnAttr("frame-pointer", "all");
  function.addFnAttr(Attribute::SanitizeThread);
}

void tilewright::native::avoidBackEndFaults(Function &function) {
  if (function.isDeclaration())
    return;
  scalarizeSingleLaneStores(function);
  if (function.hasFnAttribute("aarch64_pstate_sm_enabled") ||
      function.hasFnAttribute("aarch64_pstate_sm_body"))
    isolateConversions(function);
  if (function.hasFnAttribute("aarch64_new_za"))
    protectLinkRegister(function);
}
