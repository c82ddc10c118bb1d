// The image-to-column form of LoadData. Row m of its matrix is the m-th
// position of the filter on an NC1HWC0 image, and its columns are the filter's
// points for each group of channels.

#include "Api/Operation.h"

namespace tilewright::sim {

namespace {

struct Patches {
  AscendC::Load3DShape shape;
  int64_t height, width, left, top;
  /// The filter's positions along a row of the image, and the channels a block.
  int64_t across, lanes;

  /// The byte in L1 of an element, or nothing if it is padding.
  std::optional<int64_t> locate(int64_t row, int64_t column) const {
    const int64_t points = shape.filterH * shape.filterW;
    const int64_t point = column / lanes % points,
                  group = column / lanes / points;
    const int64_t y = row / across * shape.strideH +
                      point / shape.filterW * shape.dilationFilterH - top;
    const int64_t x = row % across * shape.strideW +
                      point % shape.filterW * shape.dilationFilterW - left;
    if (y < 0 || y >= height || x < 0 || x >= width ||
        group * lanes >= shape.channelSize)
      return std::nullopt;
    return ((group * height + y) * width + x) * kBlock +
           column % lanes * (kBlock / lanes);
  }

  /// A filter of one point reads just the window; any other may read it all.
  Footprint footprint() const {
    const int64_t plane = height * width * kBlock;
    const std::optional<int64_t> first = locate(shape.mStartPt, shape.kStartPt);
    if (!first ||
        shape.filterW * shape.filterH * shape.strideW * shape.strideH != 1 ||
        across != width || top != 0)
      return run(divideUp(shape.channelSize, lanes) * plane);
    return run(std::min(shape.mExtension, height * width - shape.mStartPt) *
                   kBlock,
               *first)
        .repeated(divideUp(std::min(shape.kExtension,
                                    shape.channelSize - shape.kStartPt),
                           lanes),
                  plane);
  }
};

} // namespace

void loadImage(const TensorRef &dst, const TensorRef &src,
               const AscendC::Load3DShape &shape, Site site) {
  const bool transposes = shape.enTranspose || dst.memory == Memory::L0B;
  Operation call("LoadData", site, PIPE_MTE1);
  if (!call.runsOn(true))
    return;
  const Registers &registers = call.core.registers;
  call.checkPlace("the source", src, Memory::L1);
  call.checkPlace("the destination", dst,
                  dst.memory == Memory::L0B ? Memory::L0B : Memory::L0A,
                  kFractal);
  call.require(src.bits <= 32 && (src.bits > 8 || !transposes ||
                                  call.chip.has(Feature::LoadDataV2)),
               "it does not take elements of this width here");
  for (Field field :
       {shape.channelSize, shape.mExtension, shape.kExtension, shape.mStartPt,
        shape.kStartPt, registers.imageHeight, registers.imageWidth})
    call.checkField("a size or start", field, 0, 65535);
  if (shape.mExtension * shape.kExtension == 0 ||
      shape.channelSize * registers.imageHeight * registers.imageWidth == 0)
    return;
  const int width = widthOf(src);
  const int64_t lanes = kBlock / width;
  if (src.bits < 8 || registers.imageRepeat.repeatTime != 1 ||
      shape.filterSizeW || shape.filterSizeH ||
      (shape.channelSize % lanes != 0 && shape.filterW * shape.filterH > 1))
    unsupported("image loads of 4-bit elements, with repeats, with a filter "
                "beyond 255, or of partial channel groups",
                site);
  for (Field field :
       {shape.strideW, shape.strideH, shape.filterW, shape.filterH,
        shape.dilationFilterW, shape.dilationFilterH})
    call.checkField("a filter's size, stride or dilation", field, 1, 255);
  const uint8_t *padding = registers.imagePadding;
  const int64_t room = registers.imageWidth + padding[0] + padding[1] -
                       shape.dilationFilterW * (shape.filterW - 1) - 1;
  call.require(room >= 0, "the filter is wider than the image");
  const Patches patches = {shape,
                           registers.imageHeight,
                           registers.imageWidth,
                           padding[0],
                           padding[2],
                           room / shape.strideW + 1,
                           lanes};

  const int64_t down =
      divideUp(transposes ? shape.kExtension : shape.mExtension, 16);
  const int64_t across =
      divideUp(!transposes                 ? shape.kExtension
               : dst.memory == Memory::L0B ? shape.mExtension
                                           : roundUp(shape.mExtension, 16),
               lanes);
  const bool isZZ =
      dst.memory == Memory::L0A && !call.chip.has(Feature::L0AIsNZ);
  const int64_t given =
      call.chip.has(Feature::LoadDataV2) ? registers.imageRepeat.dstStride : 0;
  const int64_t rowPitch = (isZZ ? across : 1) * kFractal,
                stripPitch = (isZZ    ? 1
                              : given ? given
                                      : down) *
                             kFractal;
  const Footprint written =
      isZZ ? run(down * rowPitch)
           : run(down * kFractal).repeated(across, stripPitch);
  const Place from = call.read(src, patches.footprint()),
              to = call.write(dst, written);
  call.issue([=, padValue = registers.imagePadValue](const Context &context) {
    written.forEachRun([&](int64_t offset) {
      context.clobber(to + offset, written.bytes, PoisonKind::Padding);
    });
    for (int64_t m = 0; m < shape.mExtension; ++m)
      for (int64_t k = 0; k < shape.kExtension; ++k) {
        const int64_t row = transposes ? k : m, column = transposes ? m : k;
        const Place element =
            to + (row / 16 * rowPitch + column / lanes * stripPitch +
                  row % 16 * kBlock + column % lanes * width);
        if (const std::optional<int64_t> offset =
                patches.locate(shape.mStartPt + m, shape.kStartPt + k))
          element.copyElement(from + *offset, width);
        else
          element.fill(width, padValue, width);
      }
  });
}

void setImagePadding(uint64_t word) {
  Core::current().registers.imagePadValue = word;
}

} // namespace tilewright::sim

void AscendC::SetFmatrix(sim::Field height, sim::Field width,
                         const uint8_t *padding, FmatrixMode) {
  sim::Registers &registers = sim::Core::current().registers;
  registers.imageHeight = height;
  registers.imageWidth = width;
  std::copy_n(padding, PAD_SIZE, registers.imagePadding);
}

void AscendC::SetLoadDataRepeat(const LoadDataRepeatParam &repeat) {
  sim::Core::current().registers.imageRepeat = repeat;
}
