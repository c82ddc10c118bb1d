// The parts of the driver that the command line does not show.

#include "Launch/KernelCodec.h"
#include "Support/CrashGuard.h"
#include "Support/DiskCache.h"
#include "Support/Files.h"
#include "Support/OutputFiles.h"
#include "Support/Subprocess.h"
#include "tilewright/Driver/Program.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <thread>
#include <utime.h>

using namespace tilewright;
using llvm::cantFail;

namespace {

Argument floats(float *begin, size_t count) {
  return Argument::array(DType::F32, begin, count * sizeof(float), true);
}

TEST(Aliasing, AdjacentAndEmptyArraysDoNotOverlap) {
  float memory[8];
  Aliasing aliasing =
      Aliasing::of({floats(memory, 4), Argument::integer(DType::I32, 0),
                    floats(memory + 4, 4), floats(memory + 1, 0)});
  EXPECT_TRUE(aliasing.isUnaliased(0));
  EXPECT_FALSE(aliasing.isUnaliased(1));
  EXPECT_TRUE(aliasing.isUnaliased(2));
  EXPECT_TRUE(aliasing.isUnaliased(3));
}

TEST(Aliasing, OneAddressIsAGroupUntilAnotherArrayOverlapsIt) {
  float memory[8];
  Argument brief = floats(memory, 2), whole = floats(memory, 8);
  Argument tail = floats(memory + 6, 2);
  Aliasing inPlace = Aliasing::of({brief, whole, brief});
  for (size_t index : {0, 1, 2})
    EXPECT_EQ(inPlace.groupOf(index), 0);

  std::vector<Argument> arguments{brief, whole, tail};
  auto before = [](const Argument &a, const Argument &b) {
    return std::pair(a.data, a.bytes) < std::pair(b.data, b.bytes);
  };
  do {
    EXPECT_EQ(Aliasing::of(arguments).key(), Aliasing().key());
  } while (std::next_permutation(arguments.begin(), arguments.end(), before));
}

TEST(Arguments, ScalarsAreReadInTheirOwnType) {
  auto bitsOf = [](DType dtype,
                   llvm::StringRef text) -> std::optional<uint64_t> {
    auto scalar = llvm::expectedToOptional(Argument::parseScalar(dtype, text));
    return scalar ? std::optional(scalar->bits) : std::nullopt;
  };
  EXPECT_EQ(bitsOf(DType::I8, "-128"), 0x80u);
  EXPECT_EQ(bitsOf(DType::I8, "128"), std::nullopt);
  EXPECT_EQ(bitsOf(DType::I32, "010"), 10u);
  EXPECT_EQ(bitsOf(DType::I32, "1.5"), std::nullopt);
  EXPECT_EQ(bitsOf(DType::I64, "0xFFFFFFFFFFFFFFFF"), UINT64_MAX);
  EXPECT_EQ(bitsOf(DType::I64, "-9223372036854775808"), uint64_t{1} << 63);
  EXPECT_EQ(bitsOf(DType::F16, "-inf"), 0xFC00u);
  EXPECT_EQ(bitsOf(DType::BF16, "1"), 0x3F80u);
  EXPECT_EQ(bitsOf(DType::F32, "1,5"), std::nullopt);
}

TEST(Program, KnowsWhichArraysAreWritten) {
  auto program = cantFail(Program::fromText(R"(
    !p = memref<*xf32, 22>
    !g = tensor<1xf32, #asctile.global>
    func.func private @put(%to: !g, %value: f32, %at: i32) {
      asctile.set_value %value, %to[%at] : f32, !g
      return
    }
    func.func private @outside(!p)
    func.func private @view(%of: !p) -> !g {
      %view = asctile.tensor %of() : !p, !g
      return %view : !g
    }
    func.func @k(%read: !p, %first: !p, %second: !p, %unused: !p, %lent: !p, %n: i32) {
      func.call @outside(%lent) : (!p) -> ()
      %r = asctile.tensor %read() : !p, !g
      %a = asctile.tensor %first() : !p, !g
      %b = func.call @view(%second) : (!p) -> !g
      %last:3 = scf.for %i = %n to %n step %n iter_args(%x = %r, %y = %a, %z = %b)
          -> (!g, !g, !g) : i32 {
        %value = asctile.get_value %x[%i] : !g
        func.call @put(%y, %value, %i) : (!g, f32, i32) -> ()
        scf.yield %x, %z, %y : !g, !g, !g
      }
      %one = arith.constant 1 : i32
      %never = scf.for %i = %one to %one step %one iter_args(%x = %r) -> !g : i32 {
        scf.yield %r : !g
      }
      return
    })",
                                            "k.mlir", {}));
  std::string written;
  for (const Parameter &parameter : program->parameters())
    written += parameter.isWritten ? parameter.name + " " : "";
  EXPECT_EQ(written, "first second lent ");
}

class Cache : public testing::Test {
protected:
  std::string entry(llvm::StringRef key) {
    return folder + "/llvmcache-" + key.str();
  }
  void age(const std::string &path, int hours) {
    utimbuf times;
    times.actime = times.modtime = std::time(nullptr) - time_t{hours} * 3600;
    utime(path.c_str(), &times);
  }

  ScratchFolder scratch = cantFail(ScratchFolder::create());
  std::string folder = scratch.path("cache");
  DiskCache cache{folder, 3500};
  std::string value = std::string(1000, 'v');
  std::string a = DiskCache::keyOf({"a"}), b = DiskCache::keyOf({"b"});
};

TEST_F(Cache, KeysTellWhereOnePartEnds) {
  EXPECT_NE(DiskCache::keyOf({"ab", "c"}), DiskCache::keyOf({"a", "bc"}));
}

TEST_F(Cache, ADamagedOrMisplacedEntryIsAMiss) {
  cache.put(a, value);
  EXPECT_EQ(cache.get(a), value);
  std::string whole = cantFail(readFile(entry(a)));
  cantFail(writeFile(entry(b), {whole}));
  EXPECT_EQ(cache.get(b), std::nullopt);
  for (const std::string &damaged : {std::string(), whole.substr(0, 500),
                                     whole.substr(0, whole.size() - 1) + "w"}) {
    cantFail(writeFile(entry(a), {damaged}));
    EXPECT_EQ(cache.get(a), std::nullopt);
  }
}

TEST_F(Cache, DropsTheLeastRecentlyUsedAndOnlyItsOwnFiles) {
  std::string c = DiskCache::keyOf({"c"});
  std::string foreign = folder + "/notes.txt";
  std::string abandoned = entry("0-0.tmp");
  int hours = 9;
  for (const std::string &key : {a, b, c}) {
    cache.put(key, value);
    age(entry(key), hours--);
  }
  for (const std::string &path : {foreign, abandoned}) {
    cantFail(writeFile(path, {value}));
    age(path, 24);
  }
  EXPECT_TRUE(cache.get(a));
  cache.put(DiskCache::keyOf({"d"}), value);
  EXPECT_TRUE(cache.get(a));
  EXPECT_FALSE(cache.get(b));
  EXPECT_TRUE(cache.get(c));
  EXPECT_TRUE(llvm::sys::fs::exists(foreign));
  EXPECT_FALSE(llvm::sys::fs::exists(abandoned));
}

TEST_F(Cache, AReaderNeverSeesHalfAnEntry) {
  cache.put(a, value);
  std::vector<std::jthread> writers;
  for (char letter : {'x', 'y', 'z'})
    writers.emplace_back([this, letter] {
      for (int i = 0; i < 100; ++i) {
        cache.put(a, std::string(1000, letter));
        std::string seen = cache.get(a).value_or("missing");
        EXPECT_EQ(seen, std::string(1000, seen[0]));
      }
    });
}

TEST(OutputFiles, LeaveNoTraceWithoutACommit) {
  ScratchFolder scratch = cantFail(ScratchFolder::create());
  {
    OutputFiles files(scratch.path("new"));
    cantFail(files.add(scratch.path("new/deeper/file"), {"text"}));
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path("")));
}

TEST(OutputFiles, KeepAFileThatAppearsAfterThePlanIsMade) {
  ScratchFolder scratch = cantFail(ScratchFolder::create());
  OutputFiles files(scratch.path(""));
  cantFail(files.add(scratch.path("first"), {"ours"}));
  cantFail(files.add(scratch.path("second"), {"ours"}));
  cantFail(writeFile(scratch.path("second"), {"theirs"}));
  EXPECT_EQ(DriverError::take(files.commit()).kind, ErrorKind::Usage);
  EXPECT_FALSE(llvm::sys::fs::exists(scratch.path("first")));
  EXPECT_EQ(cantFail(readFile(scratch.path("second"))), "theirs");
}

TEST(OutputFiles, KnowTheirOwnAfterAnyNumberOfRuns) {
  ScratchFolder scratch = cantFail(ScratchFolder::create());
  auto write = [&](llvm::StringRef name, int contents) {
    OutputFiles files(scratch.path(""));
    EXPECT_FALSE(llvm::errorToBool(
        files.add(scratch.path(name), {std::to_string(contents)})));
    EXPECT_FALSE(llvm::errorToBool(files.commit()));
  };
  // What it holds in the end is not what the record heard of last.
  for (int contents : {0, 2, 0})
    write("rare\nname", contents);
  for (int run = 0; run < 600; ++run)
    write("often", run);
  write("rare\nname", 1);
  EXPECT_EQ(cantFail(readFile(scratch.path("rare\nname"))), "1");
  EXPECT_LT(std::filesystem::file_size(scratch.path(".tilewright-outputs")),
            12000u);
}

TEST(KernelCodec, KeepsAnyBytesAndRefusesACutEntry) {
  Kernel kernel, decoded;
  kernel.source = std::string("a\0\xFF", 3);
  kernel.lineMap = {{}, {{"\xE9.py", 1, 2, 70000, 4}}};
  kernel.memory = {{"UB", int64_t{1} << 40}};
  kernel.remarks = {{Severity::Remark, "outer", {}, {{Severity::Note, "in"}}}};
  kernel.ascend.symbol = "k";
  kernel.native.checks = {{kernel.remarks[0], "'x'", true}};
  std::string bytes = encodeKernel(kernel);
  ASSERT_TRUE(decodeKernel(bytes, decoded));
  EXPECT_EQ(decoded.source, kernel.source);
  EXPECT_EQ(decoded.lineMap, kernel.lineMap);
  EXPECT_EQ(decoded.memory[0].bytes, int64_t{1} << 40);
  EXPECT_EQ(decoded.remarks[0].notes[0].severity, Severity::Note);
  EXPECT_EQ(decoded.ascend.symbol, "k");
  EXPECT_EQ(decoded.native.checks.at(0).array, "'x'");
  for (size_t length = 0; length < bytes.size(); ++length) {
    Kernel blank;
    EXPECT_FALSE(decodeKernel(bytes.substr(0, length), blank)) << length;
  }
}

std::string shown(const std::string &file, const SourceRange &range) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printMessage(os, {Severity::Error, "bad", {range}},
               [&](llvm::StringRef) { return file; });
  return text;
}

TEST(Messages, UnderlineWhatATerminalShows) {
  EXPECT_EQ(shown("\xEF\xBB\xBF"
                  "a = b\r\n",
                  {"k", 1, 5, 1, 6}),
            "k:1:5: error: bad\na = b\n    ^\n");
  EXPECT_EQ(shown("\r\tab cd\r", {"k", 2, 2, 2, 4}),
            "k:2:2: error: bad\n        ab cd\n        ^~\n");
  EXPECT_EQ(shown("\t和 = 输入 + é", {"k", 1, 8, 1, 14}),
            "k:1:8: error: bad\n 和 = 输入 + é\n      ^~~~\n");
  EXPECT_EQ(shown(std::string("\xFF\xFE"
                              "a\0b\0",
                              6),
                  {"k", 1, 2}),
            "k:1:2: error: bad\nab\n ^\n");
  EXPECT_EQ(shown("f(a,\n b)", {"k", 1, 2, 2, 4}),
            "k:1:2: error: bad\nf(a,\n ^~~\n");
  EXPECT_EQ(shown("  ab", {"k", 1}), "k:1: error: bad\n  ab\n  ^\n");
}

TEST(Messages, QuoteNoLineThatWouldMisleadOrBuryThem) {
  for (const std::string &line :
       {std::string(5000, 'x'), std::string("a\x1B[2J"), std::string("a"),
        std::string()})
    EXPECT_EQ(shown(line, {"k", 1, 3, 1, 4}), "k:1:3: error: bad\n");
  EXPECT_EQ(shown("a", {}), "error: bad\n");
}

TEST(Messages, AllRemarksAreKeptAndHideNoWarning) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  DiagnosticCollector diagnostics(&context);
  for (int index = 0; index < 50; ++index) {
    emitRemark(mlir::UnknownLoc::get(&context)) << index;
    emitWarning(mlir::UnknownLoc::get(&context)) << "warning " << index;
  }
  EXPECT_EQ(diagnostics.takeRemarks().size(), 50u + 20u);
}

TEST(Subprocess, ReportsOutputAndStatusAndCanBeCancelled) {
  SubprocessResult result = cantFail(
      runSubprocess({"/bin/sh", "-c", "echo a; echo b >&2; exit 4"}, nullptr));
  EXPECT_EQ(result.status, 4);
  EXPECT_EQ(result.output, "a\nb\n");
  std::atomic<bool> cancel = true;
  auto cancelled = runSubprocess({"/bin/sh", "-c", "sleep 1000"}, &cancel);
  ASSERT_FALSE(cancelled);
  EXPECT_EQ(DriverError::take(cancelled.takeError()).kind,
            ErrorKind::Cancelled);
}

TEST(CrashGuard, ACancelledCompileIsNotWaitedFor) {
  std::atomic<bool> cancel = true;
  auto released = std::make_shared<std::atomic<bool>>(false);
  auto endless = [released](const std::atomic<bool> &) {
    released->wait(false);
    return llvm::Error::success();
  };
  EXPECT_EQ(DriverError::take(runAbandonable(endless, &cancel)).kind,
            ErrorKind::Cancelled);
  *released = true;
  released->notify_one();
}

} // namespace
