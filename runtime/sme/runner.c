// The program that runs one launch on an emulated SME machine. It is linked with
// the kernel, whose entry it knows as `tilewrightEntry`.

#include "Blocks.h"
#include "Gaps.h"
#include "LaunchFile.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

TilewrightEntry tilewrightEntry;

/// QEMU 7.2 gets `smopa` wrong. Multiplies 1, 2, 3, ... by -8, -5, -2, ... and
/// checks the corner of the tile that every vector length has.
static int multipliesIntegers(void) {
  int32_t corner[4][4];
  int32_t(*row)[4] = corner;
  __asm__ volatile(".arch_extension sme\n"
                   "smstart\n"
                   "ptrue p0.b\n"
                   "ptrue p1.s, vl4\n"
                   "index z0.b, #1, #1\n"
                   "index z1.b, #-8, #3\n"
                   "smopa za0.s, p0/m, p0/m, z0.b, z1.b\n"
                   "mov w12, #0\n"
                   ".irp slice, 0, 1, 2, 3\n"
                   "st1w {za0h.s[w12, \\slice]}, p1, [%0]\n"
                   "add %0, %0, #16\n"
                   ".endr\n"
                   "smstop\n"
                   : "+r"(row)
                   :
                   : "memory", "x12", "v0", "v1", "v8", "v9", "v10", "v11",
                     "v12", "v13", "v14", "v15");
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) {
      int32_t sum = 0;
      for (int k = 0; k < 4; ++k)
        sum += (1 + 4 * i + k) * (-8 + 3 * (4 * j + k));
      if (corner[i][j] != sum)
        return 0;
    }
  return 1;
}

/// The unfinished line of this thread's block, which so stays apart from others.
static _Thread_local char line[4096];
static _Thread_local size_t lineLength;

static void finishLine(void) {
  fwrite(line, 1, lineLength, stdout);
  lineLength = 0;
}

static void print(TilewrightContext *context, const char *text, int64_t kind,
                  int64_t bits) {
  TilewrightNumber number;
  (void)context;
  for (text = tilewrightFormat(&number, text, kind, bits); *text; ++text) {
    line[lineLength++] = *text;
    if (*text == '\n' || lineLength == sizeof line)
      finishLine();
  }
}

static void runBlock(const uint64_t *words, int32_t block, int32_t blocks,
                     void *scratch, TilewrightContext *context) {
  tilewrightEntry(words, block, blocks, scratch, context);
  finishLine();
}

static int fail(const char *what) {
  perror(what);
  return 1;
}

int main(int count, char **arguments) {
  // A kernel that crashes should not leave a core file in the user's folder.
  const struct rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  // Nor should it run on after the program that launched it has been killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);

  struct stat status;
  int descriptor = count == 2 ? open(arguments[1], O_RDWR) : -1;
  if (descriptor < 0 || fstat(descriptor, &status))
    return fail("cannot open the launch file");
  struct TilewrightLaunchFile *file = mmap(
      NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (file == MAP_FAILED)
    return fail("cannot map the launch file");
  if (file->hasIntegerProducts && !multipliesIntegers())
    return TILEWRIGHT_WRONG_INTEGER_PRODUCTS;

  const struct TilewrightFileWord *stored = (void *)(file + 1);
  uint64_t words[file->wordCount + 1];
  for (int64_t i = 0; i < file->wordCount; ++i)
    words[i] = stored[i].value + (stored[i].isOffset ? (uintptr_t)file : 0);

  TilewrightLaunch launch = tilewrightLaunch(
      runBlock, words, file->launch.blocks, file->launch.scratchBytes);
  setvbuf(stdout, NULL, _IOLBF, 0);
  launch.context.print = print;
  launch.context.findGap = tilewrightFindGap;
  launch.context.layouts = words + file->firstLayout;
  if (file->hasBarrier)
    tilewrightRunTogether(&launch);
  else if (file->polls)
    tilewrightRunWaiting(&launch, 1);
  else
    tilewrightRunInTurn(&launch);
  file->launch = launch;
  return 0;
}
