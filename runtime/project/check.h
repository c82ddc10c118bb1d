// A program that launches a kernel through ACL, compares its results with saved
// ones, and times it. It needs nothing of Tilewright's.

#pragma once

#include "npy.h"
#include "refusals.h"

#include "acl/acl.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>

namespace tilewright_project {

inline constexpr const char *kUsage =
    "usage: PROGRAM [--blocks N] [--out DIR] [--expect DIR] [--tolerance X]\n"
    "               [--repeat N] [ARG...]\n"
    "An ARG is x.npy, a new array like y:128x64xf32, or a number. x.npy@K\n"
    "starts K elements in. With no ARG, the launch in data/ is repeated.\n"
    "--out and --expect name folders that exist. --repeat 0 skips the timing.";

// CANN's simulator is slow, and the host's clock says nothing about it.
#ifdef TILEWRIGHT_NO_TIMING
inline constexpr const char *kRepeats = "0";
#else
inline constexpr const char *kRepeats = "10";
#endif

[[noreturn]] inline void fail(const std::string &why, int status = 1) {
  std::cerr << "error: " << why << '\n';
  std::exit(status);
}

inline void checkAcl(aclError status, const char *step) {
  if (status != ACL_SUCCESS)
    fail(std::string(step) + " failed with " + std::to_string(status), 3);
}

inline const char *nameOf(DType dtype) { return infoOf(dtype).name; }

struct Array {
  DType dtype;
  std::vector<int64_t> shape;
  std::string bytes;
  bool isWritten = false;
  void *device = nullptr;
};

inline Array zeros(const std::vector<int64_t> &shape, DType dtype) try {
  size_t bytes = sizeOf(dtype);
  for (size_t size : shape)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      bytes = SIZE_MAX;
  return {dtype, shape, std::string(bytes, '\0')};
} catch (const std::exception &) {
  throw std::runtime_error("an array is too large for the host's memory");
}

inline Array loadNpy(const std::string &path, DType dtype) try {
  std::FILE *file = std::fopen(path.c_str(), "rb");
  if (!file)
    throw std::runtime_error(std::strerror(errno));
  npy::Header header = npy::readHeader(file);
  npy::require(npy::mayHold(header.code(), infoOf(dtype).npyCode),
               std::string("it is not an array of ") + nameOf(dtype));
  Array array = zeros(header.shape, dtype);
  npy::readData(file, header, sizeOf(dtype), array.bytes.data(),
                array.bytes.size());
  std::fclose(file);
  return array;
} catch (const std::exception &cause) {
  fail("cannot read '" + path + "': " + cause.what());
}

inline void saveNpy(const std::string &path, const Array &array) {
  std::ofstream file(path, std::ios::binary);
  file << npy::headerFor(infoOf(array.dtype).npyCode, sizeOf(array.dtype),
                         array.shape)
       << array.bytes;
  if (!file.flush()) {
    std::remove(path.c_str());
    fail("cannot write '" + path + "'");
  }
}

/// `type` is spelled like `128x64xf32`.
inline Array zeros(const std::string &type, DType dtype) {
  size_t last = type.rfind('x') + 1;
  std::string shape = type.substr(0, last);
  if (type.substr(last) != nameOf(dtype) ||
      shape.find_first_not_of("0123456789x") != shape.npos)
    fail("'" + type + "' is not like 128x64x" + nameOf(dtype), 2);
  std::replace(shape.begin(), shape.end(), 'x', ' ');
  std::istringstream sizes(shape);
  return zeros(std::vector<int64_t>(std::istream_iterator<int64_t>(sizes), {}),
               dtype);
}

inline uint64_t parseNumber(const std::string &word, DType dtype) {
  char *end = nullptr;
  errno = 0;
  bool isWhole64 = dtype == DType::UI64 && word.find('-') == word.npos;
  uint64_t bits = isFloat(dtype)
                      ? encodeFloat(dtype, std::strtod(word.c_str(), &end))
                  : isWhole64 ? std::strtoull(word.c_str(), &end, 10)
                              : std::strtoll(word.c_str(), &end, 10);
  if (word.empty() || *end ||
      (!isFloat(dtype) && (errno || !(isWhole64 || fits(dtype, bits)))))
    fail("'" + word + "' is not a value of " + nameOf(dtype), 2);
  return bits;
}

/// A float may differ by `tolerance` times its own size plus the typical size
/// of the array's elements, since a device sums in another order.
inline bool compare(const std::string &name, const Array &got,
                    const Array &wanted, double tolerance) {
  if (got.bytes.size() != wanted.bytes.size())
    fail("the expected '" + name + "' has another size");
  size_t width = sizeOf(got.dtype), count = got.bytes.size() / width;
  auto bitsAt = [&](const Array &array, size_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[index * width], width);
    return bits;
  };
  double typical = 0, worst = 0;
  for (size_t i = 0; i < count && isFloat(got.dtype); ++i)
    if (double value = decodeFloat(got.dtype, bitsAt(wanted, i));
        std::isfinite(value))
      typical += std::fabs(value) / count;
  // By default a little over one unit in a narrow float's last place.
  if (tolerance < 0)
    tolerance =
        std::fmax(1e-4, std::ldexp(1.024, -infoOf(got.dtype).fractionBits));
  size_t wrong = 0;
  for (size_t i = 0; i < count; ++i) {
    if (bitsAt(got, i) == bitsAt(wanted, i))
      continue;
    if (!isFloat(got.dtype)) {
      ++wrong;
      continue;
    }
    double a = decodeFloat(got.dtype, bitsAt(got, i));
    double b = decodeFloat(got.dtype, bitsAt(wanted, i));
    if (std::isnan(a) && std::isnan(b))
      continue;
    worst = std::fmax(worst, std::fabs(a - b));
    wrong += !std::isfinite(b) ||
             !(std::fabs(a - b) <= tolerance * (std::fabs(b) + typical));
  }
  // A printf here would make each launch set up the device's own, at a cost.
  std::cout << name << (wrong ? ": FAILED, " : ": ok, ") << wrong << " of "
            << count << " elements differ; largest float error " << worst
            << '\n';
  return wrong == 0;
}

class Check {
public:
  explicit Check(const Signature &kernel) : kernel(kernel) {}

  /// `sourceFile` is the path of a file in the project's folder.
  int run(int argc, char **argv, const std::string &sourceFile) {
    readWords({argv + 1, argv + argc});
    if (operands.empty()) {
      readSavedLaunch(sourceFile.substr(0, sourceFile.rfind('/') + 1));
      readWords({argv + 1, argv + argc}); // These override the saved ones.
    }
    if (operands.size() != kernel.parameters.size())
      fail("the kernel takes " + std::to_string(kernel.parameters.size()) +
               " arguments\n" + kUsage,
           2);
    blocks = parseNumber(flags["--blocks"], DType::I32);
    if (blocks < 1)
      fail("--blocks must be positive", 2);

    checkAcl(aclInit(nullptr), "aclInit");
    checkAcl(aclrtSetDevice(0), "aclrtSetDevice");
    checkAcl(aclrtCreateStream(&stream), "aclrtCreateStream");
    for (size_t i = 0; i < operands.size(); ++i)
      arguments.push_back(argumentFor(operands[i], kernel.parameters[i]));
    if (std::string why = findRefusal(kernel, arguments, blocks); !why.empty())
      fail(why, 2);
    if (kernel.workspaceBytesPerBlock)
      workspace = allocate(blocks * kernel.workspaceBytesPerBlock);

    launch(1);
    bool isRight = collectResults();
    time(parseNumber(flags["--repeat"], DType::I32));

    for (void *memory : allocations)
      aclrtFree(memory);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
    return isRight ? 0 : 1;
  }

private:
  void readWords(const std::vector<std::string> &words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "--help")
        std::exit(!(std::cout << kUsage << std::endl));
      if (words[i].rfind("--", 0) != 0)
        operands.push_back(words[i]);
      else if (flags.count(words[i]) && ++i < words.size())
        flags[words[i - 1]] = words[i];
      else if (i == words.size() || words[i] != "--")
        fail(std::string("bad option\n") + kUsage, 2);
    }
  }

  void readSavedLaunch(const std::string &projectFolder) {
    for (const std::string &data :
         {projectFolder + "data/", std::string("data/")}) {
      std::ifstream file(data + "arguments.txt");
      if (!file)
        continue;
      readWords({std::istream_iterator<std::string>(file), {}});
      inputFolder = data;
      if (flags["--expect"].empty())
        flags["--expect"] = data + "expected";
      return;
    }
  }

  void *allocate(size_t bytes) {
    void *memory = nullptr;
    checkAcl(aclrtMalloc(&memory, bytes ? bytes : 1, ACL_MEM_MALLOC_HUGE_FIRST),
             "aclrtMalloc");
    allocations.push_back(memory);
    return memory;
  }

  Value argumentFor(const std::string &word, const Parameter &parameter) {
    if (!parameter.isArray)
      return {nullptr, 0, parseNumber(word, parameter.dtype)};
    size_t suffix = word.rfind(".npy"), colon = word.rfind(':');
    bool isFile = suffix != word.npos;
    if (!isFile && colon == word.npos)
      fail("'" + word + "' is not an array\n" + kUsage, 2);
    size_t start = word.rfind('/') + 1;
    std::string name = word.substr(start, (isFile ? suffix : colon) - start);
    std::string source = isFile ? word.substr(0, suffix + 4) : word;

    auto [known, isNew] = sources.emplace(name, source);
    Array &array = arrays[name];
    if (isNew) {
      array = isFile ? loadNpy(inputFolder + source, parameter.dtype)
                     : zeros(word.substr(colon + 1), parameter.dtype);
      size_t bytes = array.bytes.size();
      array.device = allocate(bytes);
      if (bytes)
        checkAcl(aclrtMemcpy(array.device, bytes, array.bytes.data(), bytes,
                             ACL_MEMCPY_HOST_TO_DEVICE),
                 "aclrtMemcpy");
    } else if (known->second != source || array.dtype != parameter.dtype) {
      fail("two different arrays are named '" + name + "'", 2);
    }
    array.isWritten |= parameter.isWritten;

    size_t skipped = 0;
    if (source != word)
      skipped = parseNumber(word.substr(source.size() + 1), DType::I64);
    if (skipped > array.bytes.size() / sizeOf(array.dtype))
      fail("'" + word + "' starts past the end", 2);
    skipped *= sizeOf(array.dtype);
    return {static_cast<char *>(array.device) + skipped,
            array.bytes.size() - skipped};
  }

  void launch(int times) {
    for (int i = 0; i < times; ++i)
      checkAcl(kernel.launch(blocks, stream, arguments.data(), workspace),
               "the launch");
    checkAcl(aclrtSynchronizeStream(stream), "the launch");
  }

  bool collectResults() {
    double tolerance =
        fromBits<double>(parseNumber(flags["--tolerance"], DType::F64));
    bool isRight = true;
    for (auto &[name, array] : arrays) {
      if (!array.isWritten)
        continue;
      if (size_t bytes = array.bytes.size())
        checkAcl(aclrtMemcpy(array.bytes.data(), bytes, array.device, bytes,
                             ACL_MEMCPY_DEVICE_TO_HOST),
                 "aclrtMemcpy");
      std::string file = "/" + name + ".npy";
      if (!flags["--expect"].empty())
        isRight &=
            compare(name, array, loadNpy(flags["--expect"] + file, array.dtype),
                    tolerance);
      if (!flags["--out"].empty())
        saveNpy(flags["--out"] + file, array);
    }
    return isRight;
  }

  void time(int repeats) {
    if (repeats < 1)
      return;
    auto start = std::chrono::steady_clock::now();
    launch(repeats);
    std::chrono::duration<double, std::micro> elapsed =
        std::chrono::steady_clock::now() - start;
    std::cout << std::fixed << std::setprecision(1) << elapsed.count() / repeats
              << " us a launch by the host's clock, over " << repeats
              << " launches\n";
  }

  const Signature &kernel;
  std::map<std::string, std::string> flags{{"--blocks", "1"},
                                           {"--expect", ""},
                                           {"--out", ""},
                                           {"--repeat", kRepeats},
                                           {"--tolerance", "-1"}};
  std::vector<std::string> operands;
  std::string inputFolder;
  /// By name: each array, and the word that it came from.
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> sources;
  std::vector<Value> arguments;
  std::vector<void *> allocations;
  int64_t blocks = 1;
  void *workspace = nullptr;
  aclrtStream stream = nullptr;
};

} // namespace tilewright_project
