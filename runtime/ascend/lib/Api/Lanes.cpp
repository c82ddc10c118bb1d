// How a vector instruction walks its operands.

#include "Api/Lanes.h"

#include <bitset>

namespace tilewright::sim {

static void storeMask(Registers &registers, const Mask &mask) {
  auto leadingOnes = [](int64_t count) {
    return count >= 64 ? ~uint64_t(0)
                       : (uint64_t(1) << std::max<int64_t>(count, 0)) - 1;
  };
  registers.maskIsSet = true;
  registers.maskCount = static_cast<int64_t>(mask.low);
  registers.maskBits[0] =
      mask.isBits ? mask.low : leadingOnes(registers.maskCount);
  registers.maskBits[1] =
      mask.isBits ? mask.high : leadingOnes(registers.maskCount - 64);
}

void setMaskMode(bool counts, Site site) {
  if (Core &core = Core::current(); !core.isCube) {
    core.registers.maskCounts = counts;
    core.registers.maskModeSite = site;
  }
}

void setVectorMask(const Mask &mask) {
  storeMask(Core::current().registers, mask);
}

void VectorCall::resolveMask(int64_t mostRepeats) {
  require(lanes.perRepeat == 64 || lanes.perRepeat == 128,
          "8-bit and 64-bit elements take a count, not a mask");
  checkField("repeatTime", extent.repeats, 0, mostRepeats);
  if (extent.kind == Extent::Masked && !extent.mask.isBits)
    checkField("the mask", static_cast<int64_t>(extent.mask.low), 0,
               lanes.perRepeat);
  lanes.bits[0] = core.registers.maskBits[0];
  lanes.bits[1] = lanes.perRepeat > 64 ? core.registers.maskBits[1] : 0;
  const int active =
      std::popcount(lanes.bits[0]) + std::popcount(lanes.bits[1]);
  const int leading = std::countr_one(lanes.bits[0]);
  if (active == (leading == 64 ? 64 + std::countr_one(lanes.bits[1]) : leading))
    lanes.leading = lanes.leadingInLast = active;
  lanes.repeats = active > 0 ? extent.repeats : 0;
}

bool VectorCall::resolveLanes(int bits, int64_t mostRepeats) {
  Registers &registers = core.registers;
  if (extent.kind == Extent::Count) {
    registers.maskCounts = false;
    storeMask(registers, 128);
  } else if (extent.kind == Extent::Masked) {
    storeMask(registers, extent.mask);
  } else if (!registers.maskIsSet) {
    fail(FaultKind::State,
         "%s uses the mask that the previous kernel left; call "
         "InitSocState or SetVectorMask first",
         api);
  }

  lanes.perRepeat = 8 * kRepeat / bits;
  if (extent.kind == Extent::Count || registers.maskCounts) {
    const int64_t count = extent.kind == Extent::Count
                              ? static_cast<int64_t>(extent.mask.low)
                              : registers.maskCount;
    checkField("the count", count, 0, INT32_MAX);
    lanes.repeats = divideUp(count, lanes.perRepeat);
    lanes.leading = lanes.perRepeat;
    lanes.leadingInLast = count - (lanes.repeats - 1) * lanes.perRepeat;
  } else {
    resolveMask(mostRepeats);
  }
  if (lanes.repeats == 0 && chip.has(Feature::RegisterVectors))
    fail(FaultKind::InvalidArgument,
         "%s has no elements to work on, which %s does not promise to be "
         "harmless",
         api, chip.name);
  setAmounts(lanes.repeats, lanes.end());
  return lanes.repeats > 0;
}

Stream VectorCall::open(const char *name, const Operand &operand,
                        AccessMode mode, StrideLimits limits) {
  const TensorRef &tensor = operand.tensor;
  Stream stream = {.kind = operand.kind,
                   .type = tensor.type,
                   .bits = tensor.bits,
                   .repeatStride = lanes.perRepeat * tensor.bits / 8,
                   .scalar = operand.scalar};
  if (operand.kind == Operand::Scalar)
    stream.scalarOrigin = scalarPoison(core, operand.scalar, tensor.type);
  if (operand.kind == Operand::FirstElement) {
    checkPlace(name, tensor, Memory::UB, 1);
    stream.start = read(name, tensor, run(tensor.bits / 8));
  }
  if (operand.kind != Operand::Tensor)
    return stream;

  checkPlace(name, tensor);
  if (extent.kind != Extent::Count) {
    checkField("a block stride", operand.blockStride, 0, limits.block);
    checkField("a repeat stride", operand.repeatStride, 0, limits.repeat);
    stream.blockStride = operand.blockStride * kBlock;
    stream.repeatStride = operand.repeatStride * kBlock;
  }
  const int64_t perBlock = 8 * kBlock / stream.bits;
  require(mode == AccessMode::Read || stream.blockStride != 0 ||
              lanes.endInLast() <= perBlock,
          "a destination block stride of 0 is undefined");
  auto touch = [&](const Footprint &part, int64_t repeats) {
    if (!part.empty() && repeats > 0)
      stream.start = access(name, tensor,
                            part.repeated(repeats, stream.repeatStride), mode);
  };
  auto touchLeading = [&](int64_t count, int64_t firstRepeat, int64_t repeats) {
    const int64_t bytes = divideUp(count * stream.bits, 8),
                  offset = firstRepeat * stream.repeatStride,
                  blocks = stream.blockStride == kBlock ? 0 : bytes / kBlock;
    touch(run(kBlock, offset).repeated(blocks, stream.blockStride), repeats);
    touch(run(bytes - blocks * kBlock, offset + blocks * stream.blockStride),
          repeats);
  };
  if (lanes.leading == lanes.perRepeat && stream.isDense(lanes)) {
    stream.start =
        access(name, tensor, run(divideUp(lanes.end() * stream.bits, 8)), mode);
  } else if (lanes.leading > 0) {
    const int64_t whole =
        lanes.repeats - (lanes.leading != lanes.leadingInLast);
    touchLeading(lanes.leading, 0, whole);
    if (whole < lanes.repeats)
      touchLeading(lanes.leadingInLast, whole, 1);
  } else {
    // In each block, from the first active lane to the last.
    record.updatesInPlace = true;
    for (int64_t block = 0; block * perBlock < lanes.perRepeat; ++block) {
      int64_t first = 0, end = perBlock;
      while (first < end && !lanes.isActive(0, block * perBlock + first))
        ++first;
      while (first < end && !lanes.isActive(0, block * perBlock + end - 1))
        --end;
      touch(run((end - first) * stream.bits / 8,
                block * stream.blockStride + first * stream.bits / 8),
            lanes.repeats);
    }
  }
  return stream;
}

void VectorCall::markScalar(Operand &a, Operand &b, int scalarIndex) {
  if (a.kind != Operand::Tensor || b.kind != Operand::Scalar)
    requireFeature(Feature::FlexibleOperands,
                   "form in which the scalar comes first, or from a tensor");
  if (a.kind == Operand::Tensor && b.kind == Operand::Tensor)
    (scalarIndex == 0 ? a : b).kind = Operand::FirstElement;
}

void VectorCall::checkOverlap(const Stream &dst, const Stream &src) {
  auto blocksOf = [&](const Stream &stream, int64_t repeat) {
    const bool isLikeLast = repeat + 1 == lanes.repeats || lanes.leading == 0;
    return divideUp((isLikeLast ? lanes.endInLast() : lanes.leading) *
                        stream.bits,
                    8 * kBlock);
  };
  auto endOf = [&](const Stream &stream) {
    return stream.start.data + (lanes.repeats - 1) * stream.repeatStride +
           (blocksOf(stream, 0) - 1) * stream.blockStride + kBlock;
  };
  if (src.kind != Operand::Tensor || endOf(dst) <= src.start.data ||
      endOf(src) <= dst.start.data)
    return;
  if (dst.start.data == src.start.data && dst.bits == src.bits &&
      dst.blockStride == src.blockStride &&
      dst.repeatStride == src.repeatStride && dst.repeatStride > 0)
    return;

  const uint8_t *base = std::min(dst.start.data, src.start.data);
  std::bitset<(512 << 10) / kBlock> written;
  auto blockOf = [&](const Stream &stream, int64_t repeat, int64_t block) {
    return (stream.start.data - base + repeat * stream.repeatStride +
            block * stream.blockStride) /
           kBlock % std::ssize(written);
  };
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    const int64_t reads = blocksOf(src, repeat), writes = blocksOf(dst, repeat);
    for (int64_t i = 0; i < reads; ++i) {
      require(!written[blockOf(src, repeat, i)],
              "a repeat reads what an earlier repeat has written");
      for (int64_t j = 0; j < writes; ++j)
        require(i == j || blockOf(src, repeat, i) != blockOf(dst, repeat, j),
                "the destination and a source must coincide or be disjoint");
    }
    for (int64_t j = 0; j < writes; ++j)
      written.set(blockOf(dst, repeat, j));
  }
}

/// The scalar of `stream`, repeated.
static Place expand(Scratch &scratch, const Stream &stream, int64_t count) {
  if (stream.kind == Operand::None || stream.kind == Operand::Tensor)
    return {};
  const int width = stream.bits / 8;
  uint64_t word = stream.scalar;
  std::optional<Origin> origin = stream.scalarOrigin;
  if (stream.kind == Operand::FirstElement) {
    std::memcpy(&word, stream.start.data, width);
    origin = stream.start.firstPoison(width);
  }
  const Place place = scratch.get(count * width);
  place.fill(count * width, word, width);
  if (origin)
    place.taint(count * width, *origin);
  return place;
}

void forEachLaneRun(Core &core, const Lanes &lanes, const Stream &dst,
                    const Stream &a, const Stream &b,
                    const std::function<void(const LaneRun &)> &kernel) {
  const int64_t end = lanes.end();
  const Place scalars[] = {
      expand(core.scratch[0], a, std::min(end, kLaneChunk)),
      expand(core.scratch[1], b, std::min(end, kLaneChunk))};
  if (lanes.leading == lanes.perRepeat && dst.isDense(lanes) &&
      a.isDense(lanes) && b.isDense(lanes)) {
    for (int64_t first = 0; first < end; first += kLaneChunk) {
      auto at = [&](const Stream &stream, Place scalar) {
        return stream.kind == Operand::Tensor
                   ? stream.start + first * stream.bits / 8
                   : scalar;
      };
      kernel({at(dst, {}), at(a, scalars[0]), at(b, scalars[1]), first,
              std::min(kLaneChunk, end - first)});
    }
    return;
  }

  uint8_t gathered[2][3][kRepeat];
  const int64_t piece = dst.kind != Operand::Tensor || dst.blockStride == kBlock
                            ? lanes.perRepeat
                            : 8 * kBlock / dst.bits;
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat)
    lanes.forEachRun(repeat, [&](int64_t first, int64_t count) {
      for (int64_t lane = first, size; lane < first + count; lane += size) {
        size = std::min(first + count - lane, piece - lane % piece);
        auto source = [&](const Stream &stream, int which) {
          if (stream.kind != Operand::Tensor)
            return scalars[which];
          if (stream.blockStride == kBlock)
            return stream.at(repeat, lane);
          const Place copy = {gathered[which][0], gathered[which][1],
                              gathered[which][2]};
          for (int64_t block = lane * stream.bits / (8 * kBlock);
               block * 8 * kBlock < (lane + size) * stream.bits; ++block)
            (copy + block * kBlock)
                .copyFew<kBlock>(stream.start + (repeat * stream.repeatStride +
                                                 block * stream.blockStride));
          return copy + lane * stream.bits / 8;
        };
        kernel({dst.kind == Operand::Tensor ? dst.at(repeat, lane) : Place(),
                source(a, 0), source(b, 1), repeat * lanes.perRepeat + lane,
                size});
      }
    });
}

void spreadPoison(const Context &context, PoisonInput results,
                  std::initializer_list<PoisonInput> inputs, int64_t count) {
  auto bytesOf = [](const PoisonInput &input, int64_t elements) {
    return divideUp(elements * input.bits, 8);
  };
  // Halves the range until its parts are clean, or single; 4-bit elements go in
  // pairs.
  const int64_t unit = results.bits < 8 || inputs.begin()->bits < 8 ? 2 : 1;
  std::optional<Origin> ownOrigin;
  auto spread = [&](auto &self, int64_t first, int64_t size) -> void {
    const Place target = results.place + bytesOf(results, first);
    for (const PoisonInput &input : inputs) {
      const Place source =
          input.place + (input.place.poison ? bytesOf(input, first) : 0);
      const int64_t bytes = bytesOf(input, size);
      const std::optional<Origin> origin = source.firstPoison(bytes);
      if (!origin)
        continue;
      if (size > unit && std::memchr(source.poison, 0, bytes)) {
        const int64_t part = roundUp(size / 2, unit);
        self(self, first, part);
        return self(self, first + part, size - part);
      }
      if (*origin == kNeverWritten && !ownOrigin)
        ownOrigin = context.inherit(*origin);
      return target.taint(bytesOf(results, size),
                          *origin == kNeverWritten ? *ownOrigin : *origin);
    }
    target.clean(bytesOf(results, size));
  };
  spread(spread, 0, count);
}

} // namespace tilewright::sim
