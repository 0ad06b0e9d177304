#include "isa/layout.h"

#include <algorithm>
#include <initializer_list>

namespace wavetank {
namespace {

using enum Field;
using enum Gfx;

struct Generations {
  Gfx first = k8, last = k1250;
  bool contain(Gfx gfx) const { return first <= gfx && gfx <= last; }
};

constexpr Generations kAll, kGfx8{k8, k8}, kGfx9{k9, k950}, kGfx8To9{k8, k950}, kGfx8To10{k8, k103},
    kGfx8To11{k8, k115}, kGfx9To10{k9, k103}, kGfx10{k10, k103}, kGfx10To11{k10, k115}, kGfx11{k11, k115},
    kFromGfx9{k9}, kFromGfx10{k10}, kFromGfx11{k11}, kFromGfx12{k12}, kGfx1250{k1250}, kBeforeGfx90a{k8, k908},
    kWithAgprs{k908, k950}, kWithUnifiedAgprs{k90a, k950};

// A later row for the same field replaces an earlier one.
struct FieldRow {
  Field field;
  BitRange bits;
  Generations on;
};
using FieldRows = std::initializer_list<FieldRow>;

struct Fixed {
  BitRange bits;
  u32 value = 0;
};

// The top bits of the first dword.
constexpr Fixed prefix(u8 width, u32 value) { return {{u8(32 - width), width}, value}; }

struct LayoutRow {
  std::string_view name;
  Format format;
  Generations on;
  u8 size;
  std::array<Fixed, 3> fixed;
  FieldRows fields;
};

// clang-format off
const FieldRows kVop3Fields = {
    {kOp, {16, 10}}, {kDst, {0, 8}}, {kMaskDst, {8, 7}}, {kSrc0, {32, 9}}, {kSrc1, {41, 9}}, {kSrc2, {50, 9}},
    {kAbs0, {8, 1}}, {kAbs1, {9, 1}}, {kAbs2, {10, 1}}, {kClamp, {15, 1}}, {kOmod, {59, 2}},
    {kNeg0, {61, 1}}, {kNeg1, {62, 1}}, {kNeg2, {63, 1}}, {kSext0, {61, 1}}, {kSext1, {62, 1}}, {kSext2, {63, 1}},
    {kOpSel0, {11, 1}, kFromGfx9}, {kOpSel1, {12, 1}, kFromGfx9}, {kOpSel2, {13, 1}, kFromGfx9},
    {kOpSelDst, {14, 1}, kFromGfx9},
    {kBitop3Low, {61, 3}, {k950}}, {kBitop3Middle, {8, 3}, {k950}}, {kBitop3High, {59, 2}, {k950}},
    {kSrcByteSel, {11, 2}, kFromGfx12}, {kDstByteSel, {13, 2}, kFromGfx12}, {kScaleSel, {11, 4}, kGfx1250}};

const FieldRows kVop3pFields = {
    {kOp, {16, 7}}, {kOp, {16, 8}, kFromGfx12}, {kDst, {0, 8}}, {kSrc0, {32, 9}}, {kSrc1, {41, 9}}, {kSrc2, {50, 9}},
    {kNegHi0, {8, 1}}, {kNegHi1, {9, 1}}, {kNegHi2, {10, 1}}, {kNeg0, {61, 1}}, {kNeg1, {62, 1}}, {kNeg2, {63, 1}},
    {kOpSel0, {11, 1}}, {kOpSel1, {12, 1}}, {kOpSel2, {13, 1}}, {kClamp, {15, 1}},
    {kOpSelHi0, {59, 1}}, {kOpSelHi1, {60, 1}}, {kOpSelHi2, {14, 1}},
    {kCbsz, {8, 3}, kWithAgprs}, {kAbid, {11, 4}, kWithAgprs}, {kBlgp, {61, 3}, kWithAgprs},
    {kAcc, {15, 1}, kWithUnifiedAgprs}, {kAcc0, {59, 1}, kWithAgprs}, {kAcc1, {60, 1}, kWithAgprs},
    {kIndexKey, {11, 2}, kFromGfx12}, {kIndexKey, {11, 1}, kGfx1250},
    {kMatrixAFormat, {11, 3}, kGfx1250}, {kMatrixBFormat, {59, 2}, kGfx1250}, {kMatrixBFormatHigh, {14, 1}, kGfx1250},
    {kMatrixAScale, {11, 1}, kGfx1250}, {kMatrixBScale, {59, 1}, kGfx1250},
    {kMatrixAScaleFormat, {61, 2}, kGfx1250}, {kMatrixBScaleFormat, {8, 2}, kGfx1250},
    {kMatrixAReuse, {13, 1}, kGfx1250}, {kMatrixBReuse, {14, 1}, kGfx1250}};

// A scaled matrix product is two VOP3P instructions in one: the first names the scales. On gfx950 the second
// asks for them with an abid of 1.
const FieldRows kScaledMfmaFields = {
    {kScale0, {32, 9}}, {kScale1, {41, 9}}, {kOpSel0, {11, 1}}, {kOpSel1, {12, 1}}, {kOpSelHi0, {59, 1}},
    {kOpSelHi1, {60, 1}},
    {kOp, {80, 7}}, {kDst, {64, 8}}, {kSrc0, {96, 9}}, {kSrc1, {105, 9}}, {kSrc2, {114, 9}},
    {kCbsz, {72, 3}}, {kBlgp, {125, 3}}, {kAcc, {79, 1}}, {kAcc0, {123, 1}}, {kAcc1, {124, 1}}};

const FieldRows kScaledWmmaFields = {
    {kScale0, {32, 9}}, {kScale1, {41, 9}}, {kMatrixAScale, {11, 1}}, {kMatrixBScale, {59, 1}},
    {kMatrixAScaleFormat, {61, 2}}, {kMatrixBScaleFormat, {8, 2}}, {kMatrixAReuse, {13, 1}}, {kMatrixBReuse, {14, 1}},
    {kOp, {80, 8}}, {kDst, {64, 8}}, {kSrc0, {96, 9}}, {kSrc1, {105, 9}}, {kSrc2, {114, 9}},
    {kMatrixAFormat, {75, 3}}, {kMatrixBFormat, {123, 2}}, {kMatrixBFormatHigh, {78, 1}},
    {kNegHi2, {74, 1}}, {kNeg2, {127, 1}}, {kOpSelHi0, {123, 1}}, {kOpSelHi1, {124, 1}}, {kOpSelHi2, {78, 1}}};

const FieldRows kSmemFields = {
    {kOp, {18, 8}}, {kBase, {0, 6, 1}}, {kData, {6, 7}}, {kScalarOffset, {57, 7}, kFromGfx9},
    {kOffset, {32, 20}}, {kOffset, {32, 21}, kFromGfx9},
    {kOffsetIsImmediate, {17, 1}, kGfx8To9}, {kHasScalarOffset, {14, 1}, kGfx9},
    {kGlc, {16, 1}, kGfx8To10}, {kDlc, {14, 1}, kGfx10}, {kGlc, {14, 1}, kGfx11}, {kDlc, {13, 1}, kGfx11},
    {kOp, {13, 6}, kFromGfx12}, {kOffset, {32, 24}, kFromGfx12}, {kScope, {21, 2}, kFromGfx12},
    {kTemporalHint, {23, 2}, kFromGfx12}, {kNonVolatile, {20, 1}, kFromGfx12}, {kScaleOffset, {56, 1}, kFromGfx12}};

const FieldRows kFlatFields = {
    {kOp, {18, 7}}, {kAddress, {32, 8}}, {kSrc0, {40, 8}}, {kBase, {48, 7}, kFromGfx9}, {kDst, {56, 8}},
    {kOffset, {0, 13}, kFromGfx9}, {kOffset, {0, 12}, kGfx10},
    {kGlc, {16, 1}}, {kSlc, {17, 1}}, {kDlc, {12, 1}, kGfx10}, {kScc, {25, 1}, kWithUnifiedAgprs},
    {kLds, {13, 1}, {k9, k90a}}, {kLds, {13, 1}, kGfx10}, {kHasAddress, {13, 1}, {k942, k950}},
    {kAcc, {55, 1}, kWithUnifiedAgprs},
    {kDlc, {13, 1}, kGfx11}, {kGlc, {14, 1}, kGfx11}, {kSlc, {15, 1}, kGfx11}, {kHasAddress, {55, 1}, kGfx11}};

const FieldRows kFlat12Fields = {
    {kOp, {14, 8}}, {kBase, {0, 7}}, {kDst, {32, 8}}, {kSrc0, {55, 8}}, {kAddress, {64, 8}}, {kOffset, {72, 24}},
    {kHasAddress, {49, 1}}, {kScope, {50, 2}}, {kTemporalHint, {52, 3}},
    {kNonVolatile, {7, 1}}, {kScaleOffset, {48, 1}}};

const FieldRows kMubufFields = {
    {kOp, {18, 7}}, {kOp, {18, 8}, kFromGfx10}, {kOffset, {0, 12}}, {kAddress, {32, 8}}, {kData, {40, 8}},
    {kBase, {48, 5, 2}}, {kScalarOffset, {56, 8}}, {kOffen, {12, 1}}, {kIdxen, {13, 1}}, {kGlc, {14, 1}},
    {kLds, {16, 1}, kGfx8To10}, {kSlc, {17, 1}}, {kTfe, {55, 1}, kBeforeGfx90a},
    {kScc, {15, 1}, kWithUnifiedAgprs}, {kAcc, {55, 1}, kWithUnifiedAgprs},
    {kDlc, {15, 1}, kGfx10}, {kSlc, {54, 1}, kGfx10}, {kTfe, {55, 1}, kGfx10},
    {kSlc, {12, 1}, kGfx11}, {kDlc, {13, 1}, kGfx11}, {kTfe, {53, 1}, kGfx11}, {kOffen, {54, 1}, kGfx11},
    {kIdxen, {55, 1}, kGfx11}};

const FieldRows kMtbufFields = {
    {kOp, {15, 4}}, {kOffset, {0, 12}}, {kBufferFormat, {19, 7}}, {kAddress, {32, 8}}, {kData, {40, 8}},
    {kBase, {48, 5, 2}}, {kScalarOffset, {56, 8}}, {kOffen, {12, 1}}, {kIdxen, {13, 1}}, {kGlc, {14, 1}},
    {kSlc, {54, 1}}, {kScc, {53, 1}, kWithUnifiedAgprs}, {kAcc, {55, 1}, kWithUnifiedAgprs},
    {kOp, {16, 3}, kGfx10}, {kOpHigh, {53, 1}, kGfx10}, {kDlc, {15, 1}, kGfx10},
    {kSlc, {12, 1}, kGfx11}, {kDlc, {13, 1}, kGfx11}, {kOffen, {54, 1}, kGfx11}, {kIdxen, {55, 1}, kGfx11}};

const FieldRows kMubuf12Fields = {
    {kOp, {14, 8}}, {kScalarOffset, {0, 7}}, {kTfe, {22, 1}}, {kData, {32, 8}}, {kBase, {41, 7}}, {kScope, {50, 2}},
    {kTemporalHint, {52, 3}}, {kOffen, {62, 1}}, {kIdxen, {63, 1}}, {kAddress, {64, 8}}, {kOffset, {72, 24}},
    {kNonVolatile, {7, 1}}};

const FieldRows kMtbuf12Fields = {
    {kOp, {14, 4}}, {kScalarOffset, {0, 7}}, {kData, {32, 8}}, {kBase, {41, 7}}, {kScope, {50, 2}},
    {kTemporalHint, {52, 3}}, {kBufferFormat, {55, 7}}, {kOffen, {62, 1}}, {kIdxen, {63, 1}}, {kAddress, {64, 8}},
    {kOffset, {72, 24}}, {kNonVolatile, {7, 1}}};

const LayoutRow kLayouts[] = {
    {"sop1", Format::kSop1, kAll, 4, {prefix(9, 0b101111101)}, {{kOp, {8, 8}}, {kDst, {16, 7}}, {kSrc0, {0, 8}}}},
    {"sopc", Format::kSopc, kAll, 4, {prefix(9, 0b101111110)}, {{kOp, {16, 7}}, {kSrc0, {0, 8}}, {kSrc1, {8, 8}}}},
    {"sopp", Format::kSopp, kAll, 4, {prefix(9, 0b101111111)}, {{kOp, {16, 7}}, {kImmediate, {0, 16}}}},
    {"sopk", Format::kSopk, kAll, 4, {prefix(4, 0b1011)}, {{kOp, {23, 5}}, {kDst, {16, 7}}, {kImmediate, {0, 16}}}},
    {"sop2", Format::kSop2, kAll, 4, {prefix(2, 0b10)},
     {{kOp, {23, 7}}, {kDst, {16, 7}}, {kSrc0, {0, 8}}, {kSrc1, {8, 8}}}},
    {"smem", Format::kSmem, kGfx8To9, 8, {prefix(6, 0b110000)}, kSmemFields},
    {"smem", Format::kSmem, kFromGfx10, 8, {prefix(6, 0b111101)}, kSmemFields},

    {"vop1", Format::kVop1, kAll, 4, {prefix(7, 0b0111111)}, {{kOp, {9, 8}}, {kDst, {17, 8}}, {kSrc0, {0, 9}}}},
    {"vopc", Format::kVopc, kAll, 4, {prefix(7, 0b0111110)}, {{kOp, {17, 8}}, {kSrc0, {0, 9}}, {kSrc1, {9, 8}}}},
    {"vop2", Format::kVop2, kAll, 4, {prefix(1, 0)},
     {{kOp, {25, 6}}, {kDst, {17, 8}}, {kSrc0, {0, 9}}, {kSrc1, {9, 8}}}},
    {"scaled", Format::kVop3p, {k950, k950}, 16, {prefix(16, 0xd3ac), {{87, 9}, 0b110100111}, {{75, 4}, 1}},
     kScaledMfmaFields},
    {"scaled", Format::kVop3p, kGfx1250, 16, {prefix(16, 0xcc35), {{88, 8}, 0b11001100}}, kScaledWmmaFields},
    {"scaled16", Format::kVop3p, kGfx1250, 16, {prefix(16, 0xcc3a), {{88, 8}, 0b11001100}}, kScaledWmmaFields},
    {"vop3p", Format::kVop3p, kGfx9, 8, {prefix(9, 0b110100111)}, kVop3pFields},
    {"vop3p", Format::kVop3p, kFromGfx10, 8, {prefix(8, 0b11001100)}, kVop3pFields},
    {"vop3", Format::kVop3, kGfx8To9, 8, {prefix(6, 0b110100)}, kVop3Fields},
    {"vop3", Format::kVop3, kFromGfx10, 8, {prefix(6, 0b110101)}, kVop3Fields},
    {"vopd_x", Format::kVopd, kFromGfx11, 8, {prefix(6, 0b110010)},
     {{kOp, {22, 4}}, {kDst, {56, 8}}, {kSrc0, {0, 9}}, {kSrc1, {9, 8}}}},
    {"vopd_y", Format::kVopd, kFromGfx11, 8, {prefix(6, 0b110010)},
     {{kOp, {17, 5}}, {kDst, {49, 7, 1}}, {kSrc0, {32, 9}}, {kSrc1, {41, 8}}}},
    {"vopd3_x", Format::kVopd, kGfx1250, 12, {prefix(8, 0b11001111)},
     {{kOp, {18, 6}}, {kDst, {64, 8}}, {kSrc0, {0, 9}}, {kSrc1, {48, 8}}, {kSrc2, {56, 8}},
      {kNeg0, {41, 1}}, {kNeg1, {42, 1}}, {kNeg2, {43, 1}}}},
    {"vopd3_y", Format::kVopd, kGfx1250, 12, {prefix(8, 0b11001111)},
     {{kOp, {12, 6}}, {kDst, {88, 8}}, {kSrc0, {32, 9}}, {kSrc1, {72, 8}}, {kSrc2, {80, 8}},
      {kNeg0, {44, 1}}, {kNeg1, {45, 1}}, {kNeg2, {46, 1}}, {kBitop3Low, {80, 8}}}},

    {"ds", Format::kDs, kAll, 8, {prefix(6, 0b110110)},
     {{kOp, {17, 8}}, {kOp, {18, 8}, kFromGfx10}, {kAddress, {32, 8}}, {kSrc0, {40, 8}}, {kSrc1, {48, 8}},
      {kDst, {56, 8}}, {kOffset0, {0, 8}}, {kOffset1, {8, 8}}, {kOffset, {0, 16}},
      {kGds, {16, 1}, kGfx8To9}, {kGds, {17, 1}, kGfx10To11}, {kAcc, {25, 1}, kWithUnifiedAgprs}}},
    {"flat", Format::kFlat, kGfx8To10, 8, {prefix(6, 0b110111), {{14, 2}, 0}}, kFlatFields},
    {"scratch", Format::kScratch, kGfx9To10, 8, {prefix(6, 0b110111), {{14, 2}, 1}}, kFlatFields},
    {"global", Format::kGlobal, kGfx9To10, 8, {prefix(6, 0b110111), {{14, 2}, 2}}, kFlatFields},
    {"flat", Format::kFlat, kGfx11, 8, {prefix(6, 0b110111), {{16, 2}, 0}}, kFlatFields},
    {"scratch", Format::kScratch, kGfx11, 8, {prefix(6, 0b110111), {{16, 2}, 1}}, kFlatFields},
    {"global", Format::kGlobal, kGfx11, 8, {prefix(6, 0b110111), {{16, 2}, 2}}, kFlatFields},
    {"flat", Format::kFlat, kFromGfx12, 12, {prefix(8, 0b11101100)}, kFlat12Fields},
    {"scratch", Format::kScratch, kFromGfx12, 12, {prefix(8, 0b11101101)}, kFlat12Fields},
    {"global", Format::kGlobal, kFromGfx12, 12, {prefix(8, 0b11101110)}, kFlat12Fields},
    {"mtbuf", Format::kMtbuf, kGfx8To11, 8, {prefix(6, 0b111010)}, kMtbufFields},
    {"mubuf", Format::kMubuf, kGfx8To11, 8, {prefix(6, 0b111000)}, kMubufFields},
    {"mtbuf", Format::kMtbuf, kFromGfx12, 12, {prefix(6, 0b110001), {{18, 4}, 0b1000}}, kMtbuf12Fields},
    {"mubuf", Format::kMubuf, kFromGfx12, 12, {prefix(6, 0b110001)}, kMubuf12Fields},

    // Of these, only the name and the size are decoded.
    {"image", Format::kImage, kGfx8To11, 8, {prefix(6, 0b111100)},
     {{kOp, {18, 7}}, {kOpHigh, {0, 1}, kGfx10}, {kExtraDwords, {1, 2}, kGfx10},
      {kOp, {18, 8}, kGfx11}, {kExtraDwords, {0, 1}, kGfx11}}},
    {"image", Format::kImage, kFromGfx12, 12, {prefix(6, 0b110100)}, {{kOp, {14, 8}}}},
    {"sample", Format::kImage, kFromGfx12, 12, {prefix(6, 0b111001)}, {{kOp, {14, 8}}}},
    {"export", Format::kGraphics, kGfx8To9, 8, {prefix(6, 0b110001)}, {}},
    {"export", Format::kGraphics, kFromGfx10, 8, {prefix(6, 0b111110)}, {}},
    {"interp", Format::kGraphics, kGfx8To9, 4, {prefix(6, 0b110101)}, {{kOp, {16, 2}}}},
    {"interp", Format::kGraphics, kGfx10, 4, {prefix(6, 0b110010)}, {{kOp, {16, 2}}}},
    {"interp", Format::kGraphics, kFromGfx11, 8, {prefix(8, 0b11001101)}, {{kOp, {16, 7}}}},
    {"ldsdir", Format::kGraphics, kFromGfx11, 4, {prefix(8, 0b11001110)}, {{kOp, {20, 2}}}},
};

// A reserved code in src0 announces one more dword, which holds the real src0. Positions count from that dword.
struct ExtensionRow {
  Extension extension;
  Generations on;
  u32 code;
  std::initializer_list<Format> formats;
  FieldRows fields;
};

const ExtensionRow kExtensions[] = {
    {Extension::kSdwa, kGfx8To10, 0xf9, {Format::kVop1, Format::kVop2},
     {{kSrc0, {0, 8}}, {kDstSel, {8, 3}}, {kDstUnused, {11, 2}}, {kClamp, {13, 1}}, {kOmod, {14, 2}, kFromGfx9},
      {kSrc0Sel, {16, 3}}, {kSext0, {19, 1}}, {kNeg0, {20, 1}}, {kAbs0, {21, 1}}, {kScalarSrc0, {23, 1}, kFromGfx9},
      {kSrc1Sel, {24, 3}}, {kSext1, {27, 1}}, {kNeg1, {28, 1}}, {kAbs1, {29, 1}}, {kScalarSrc1, {31, 1}, kFromGfx9}}},
    {Extension::kSdwa, kGfx8To10, 0xf9, {Format::kVopc},
     {{kSrc0, {0, 8}}, {kClamp, {13, 1}, kGfx8}, {kMaskDst, {8, 7}, kFromGfx9}, {kHasMaskDst, {15, 1}, kFromGfx9},
      {kSrc0Sel, {16, 3}}, {kSext0, {19, 1}}, {kNeg0, {20, 1}}, {kAbs0, {21, 1}}, {kScalarSrc0, {23, 1}, kFromGfx9},
      {kSrc1Sel, {24, 3}}, {kSext1, {27, 1}}, {kNeg1, {28, 1}}, {kAbs1, {29, 1}}, {kScalarSrc1, {31, 1}, kFromGfx9}}},
    {Extension::kDpp16, kAll, 0xfa, {Format::kVop1, Format::kVop2, Format::kVopc},
     {{kSrc0, {0, 8}}, {kDppControl, {8, 9}}, {kFetchInactive, {18, 1}, kFromGfx10}, {kBoundCtrl, {19, 1}},
      {kSext0, {20, 1}}, {kNeg0, {20, 1}}, {kAbs0, {21, 1}}, {kSext1, {22, 1}}, {kNeg1, {22, 1}}, {kAbs1, {23, 1}},
      {kBankMask, {24, 4}}, {kRowMask, {28, 4}}}},
    {Extension::kDpp16, kFromGfx11, 0xfa, {Format::kVop3, Format::kVop3p},
     {{kSrc0, {0, 8}}, {kDppControl, {8, 9}}, {kFetchInactive, {18, 1}}, {kBoundCtrl, {19, 1}},
      {kBankMask, {24, 4}}, {kRowMask, {28, 4}}}},
    {Extension::kDpp8, kFromGfx10, 0xe9, {Format::kVop1, Format::kVop2, Format::kVopc},
     {{kSrc0, {0, 8}}, {kDppControl, {8, 24}}}},
    {Extension::kDpp8, kFromGfx11, 0xe9, {Format::kVop3, Format::kVop3p}, {{kSrc0, {0, 8}}, {kDppControl, {8, 24}}}},
};

constexpr std::string_view kOperandNames[] = {
    "dst", "mask_dst", "src0", "src1", "src2", "scale0", "scale1", "data", "address", "base", "soffset", "imm"};

constexpr std::string_view kModifierNames[] = {
    "bitop3", "bitop3_middle", "bitop3_high",
    "cbsz", "abid", "blgp", "src_byte_sel", "dst_byte_sel",
    "scale_sel", "index_key", "matrix_a_fmt", "matrix_b_fmt", "matrix_b_fmt_high",
    "matrix_a_scale", "matrix_b_scale", "matrix_a_scale_fmt", "matrix_b_scale_fmt", "matrix_a_reuse", "matrix_b_reuse",
    "offset0", "offset1", "offset", "scale_offset", "gds", "lds", "tfe",
    "acc", "acc0", "acc1",
    "sext0", "sext1", "sext2", "neg0", "neg1", "neg2", "abs0", "abs1", "abs2", "neghi0", "neghi1", "neghi2",
    "clamp", "omod",
    "sel0", "sel1", "sel2", "seld", "selhi0", "selhi1", "selhi2"};
// clang-format on

static_assert(std::size(kOperandNames) == kFirstCommonModifier - kFirstOperand);
static_assert(std::size(kModifierNames) == Field::kNone - kFirstListedModifier);

void fix(Layout& layout, const Fixed& fixed) {
  layout.mask |= fixed.bits.mask();
  layout.match = fixed.bits.with(layout.match, fixed.value);
}

void place(Layout& layout, FieldRows rows, Gfx gfx, unsigned first_bit) {
  for (const FieldRow& row : rows)
    if (row.on.contain(gfx))
      layout.fields[size_t(row.field)] = {u8(first_bit + row.bits.low), row.bits.width, row.bits.dropped};
}

bool takes_literal(const LayoutRow& row, Gfx gfx) {
  if (row.format == Format::kVop3 || row.format == Format::kVop3p) return gfx >= k10 && row.size == 8;
  if (row.format == Format::kVopd) return row.size == 8;
  return row.size == 4;
}

Layout extended(Layout layout, const ExtensionRow& row, u32 code, Gfx gfx) {
  const BitRange announcement = layout[kSrc0];
  fix(layout, {announcement, code});
  place(layout, row.fields, gfx, layout.size * 8);
  // DPP8 has no spare bit for fetch-inactive, so it has two codes: 0xe9 and 0xea.
  if (row.extension == Extension::kDpp8) layout.fields[size_t(kFetchInactive)] = {u8(announcement.low + 1), 1};
  layout.extension = row.extension;
  layout.size += 4;
  layout.takes_literal = false;
  return layout;
}

}  // namespace

std::string_view field_name(Field field) {
  if (field >= kFirstOperand && field < kFirstCommonModifier) return kOperandNames[field - kFirstOperand];
  if (field >= kFirstListedModifier && field < Field::kNone) return kModifierNames[field - kFirstListedModifier];
  return {};
}

std::string_view extension_name(Extension extension) {
  constexpr std::string_view kNames[] = {"", "sdwa", "dpp", "dpp8"};
  return kNames[size_t(extension)];
}

std::vector<Layout> layouts_of(Gfx gfx) {
  std::vector<Layout> layouts;
  for (const LayoutRow& row : kLayouts) {
    if (!row.on.contain(gfx)) continue;
    Layout layout{.name = row.name,
                  .format = row.format,
                  .size = row.size,
                  .takes_literal = takes_literal(row, gfx),
                  .second_half = row.name.ends_with("_y")};
    for (const Fixed& fixed : row.fixed) fix(layout, fixed);
    place(layout, row.fields, gfx, 0);

    for (const ExtensionRow& extension : kExtensions) {
      if (!extension.on.contain(gfx) || std::ranges::count(extension.formats, row.format) == 0 || row.size > 8)
        continue;
      layouts.push_back(extended(layout, extension, extension.code, gfx));
      if (extension.extension == Extension::kDpp8)
        layouts.push_back(extended(layout, extension, extension.code + 1, gfx));
    }
    layouts.push_back(layout);
  }
  return layouts;
}

}  // namespace wavetank
