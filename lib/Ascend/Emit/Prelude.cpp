// The scalar helpers that a printed kernel may call.

#include "Ascend/Emit/Printer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace {

struct Helper {
  StringLiteral name;
  StringLiteral text;
};

/// What each is on a device. `kSimulatedMacros` comes first in the simulator.
constexpr Helper kMacros[] = {
    {"TW_CHECK", "(test, text) (void)(test)"},
    {"TW_PRINTF",
     "(format, simulated, ...) AscendC::printf(format, __VA_ARGS__)"},
    {"TW_DUMP", "(simulated, row, count) AscendC::DumpTensor(row, 0, count)"},
};

// A helper calls only those above it.
constexpr Helper kHelpers[] = {
    {"bit_cast", R"(template <typename To, typename From>
__aicore__ inline To bit_cast(From from) { union { From from; To to; } both = {from}; return both.to; })"},
    {"least", R"(template <typename T>
__aicore__ inline T least(T a, T b) { return b < a ? b : a; })"},
    {"greatest", R"(template <typename T>
__aicore__ inline T greatest(T a, T b) { return a < b ? b : a; })"},
    {"next", R"(// Steps a loop's counter without wrapping past its end.
template <typename T>
__aicore__ inline T next(T i, T step, T end) { return uint64_t(end) - uint64_t(i) > uint64_t(step) ? i + step : end; })"},
    {"quotient", R"(// Division that never traps: a zero divisor gives zero.
template <typename T>
__aicore__ inline T quotient(T a, T b) { return b == 0 ? 0 : T(-1) < 0 && b == T(-1) ? T(0 - uint64_t(a)) : a / b; })"},
    {"rest", R"(template <typename T>
__aicore__ inline T rest(T a, T b) { return b == 0 || (T(-1) < 0 && b == T(-1)) ? 0 : a % b; })"},
    {"floor_div", R"(template <typename T>
__aicore__ inline T floor_div(T a, T b) { return tw::quotient(a, b) - (tw::rest(a, b) != 0 && (a < 0) != (b < 0)); })"},
    {"ceil_div", R"(template <typename T>
__aicore__ inline T ceil_div(T a, T b) { return tw::quotient(a, b) + (tw::rest(a, b) != 0 && (a < 0) == (b < 0)); })"},
    {"absolute", R"(template <typename T>
__aicore__ inline T absolute(T a) { return a < 0 ? T(0 - uint64_t(a)) : a; })"},
    {"shift_left",
     R"(// A count that is negative, or the width or more, shifts every bit out.
template <typename T>
__aicore__ inline T shift_left(T a, T count) { return uint64_t(count) < 8 * sizeof(T) ? T(uint64_t(a) << count) : 0; })"},
    {"shift_right", R"(template <typename T>
__aicore__ inline T shift_right(T a, T count) { return uint64_t(count) < 8 * sizeof(T) ? a >> count : a < 0 ? -1 : 0; })"},
    {"saturate",
     R"(// Rounds toward zero, to the nearest value of T. A NaN gives zero.
template <typename T>
__aicore__ inline T saturate(float x) {
  constexpr int64_t most = int64_t(~uint64_t(0) >> (65 - 8 * sizeof(T)));
  constexpr float least = float(-most - 1);
  return x != x ? 0 : x >= -least ? most : x <= least ? -most - 1 : sizeof(T) < 8 ? int32_t(x) : int64_t(x);
})"},
    {"maximum", R"(template <typename T>
__aicore__ inline T maximum(T a, T b) { return a != a || b != b ? a + b : a == b ? (a == 0 ? a + b : a) : a < b ? b : a; })"},
    {"minimum", R"(template <typename T>
__aicore__ inline T minimum(T a, T b) { return -tw::maximum(-a, -b); })"},
    {"max_number", R"(template <typename T>
__aicore__ inline T max_number(T a, T b) { return a != a || a < b ? b : a; })"},
    {"min_number", R"(template <typename T>
__aicore__ inline T min_number(T a, T b) { return a != a || b < a ? b : a; })"},
    {"magnitude", R"(template <typename T>
__aicore__ inline T magnitude(T a) { return a <= 0 ? T(0) - a : a; })"},
    {"subnormal_div",
     "constexpr AscendC::DivConfig "
     "subnormal_div{AscendC::DivAlgo::PRECISION_1ULP_FTZ_FALSE};"},
    {"subnormal_exp",
     "constexpr AscendC::ExpConfig "
     "subnormal_exp{AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE};"},
    {"subnormal_ln",
     "constexpr AscendC::LnConfig "
     "subnormal_ln{AscendC::LnAlgo::PRECISION_1ULP_FTZ_FALSE};"},
    {"subnormal_sqrt",
     "constexpr AscendC::SqrtConfig "
     "subnormal_sqrt{AscendC::SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};"},
    {"from_bf16",
     R"(__aicore__ inline float from_bf16(bfloat16_t x) { return tw::bit_cast<float>(uint32_t(tw::bit_cast<uint16_t>(x)) << 16); })"},
    {"to_bf16", R"(__aicore__ inline bfloat16_t to_bf16(float x) {
  uint32_t bits = tw::bit_cast<uint32_t>(x);
  bits = x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return tw::bit_cast<bfloat16_t>(uint16_t(bits >> 16));
})"},
#include "Ascend/Emit/SoftFloat.def"
};

/// Whether `code` names `helper`, and not only one whose name starts so.
bool mentions(StringRef code, const Helper &helper) {
  std::string name = "tw::" + helper.name.str();
  for (size_t at = 0; (at = code.find(name, at)) != StringRef::npos;) {
    at += name.size();
    if (!isAlnum(code[at]) && code[at] != '_')
      return true;
  }
  return false;
}

} // namespace

std::string tilewright::ascendc::preludeFor(StringRef code) {
  std::string helpers;
  for (const Helper &helper : reverse(kHelpers))
    if (mentions(code, helper) || mentions(helpers, helper))
      helpers = helper.text.str() + "\n" + helpers;
  std::string text;
  for (const Helper &macro : kMacros)
    if (code.contains(macro.name))
      text += formatv("#ifndef {0} // Tilewright's simulator has its own.\n"
                      "#define {0}{1}\n#endif\n\n",
                      macro.name, macro.text);
  if (!helpers.empty())
    text += "namespace tw {\n" + helpers + "} // namespace tw\n\n";
  return text;
}
