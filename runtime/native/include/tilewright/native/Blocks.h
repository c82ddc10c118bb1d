// Runs the blocks of a launch without a thread pool. This is plain C, for the
// emulated SME machine and for the header that `--emit obj` writes.

#ifndef TILEWRIGHT_NATIVE_BLOCKS_H
#define TILEWRIGHT_NATIVE_BLOCKS_H

#ifndef TILEWRIGHT_NATIVE_LAUNCH_H
#include "Launch.h"
#endif
#ifndef TILEWRIGHT_NATIVE_FORMAT_H
#include "Format.h"
#endif

#include <pthread.h>
#include <stdlib.h>

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr)

/// Faults that are not checks of the kernel.
enum { TILEWRIGHT_NO_RESOURCES = -1, TILEWRIGHT_DEADLOCK = -2 };

typedef struct TilewrightLaunch {
  TilewrightEntry *entry;
  const uint64_t *words;
  int32_t blocks;
  int64_t scratchBytes;
  /// Each thread starts from a copy. Afterwards it holds the first fault.
  TilewrightContext context;
  int32_t faultBlock;
} TilewrightLaunch;

static inline void tilewrightPrint(TilewrightContext *context, const char *text,
                                   int64_t kind, int64_t bits) {
  TilewrightNumber number;
  (void)context;
  fputs(tilewrightFormat(&number, text, kind, bits), stdout);
}

/// A launch that prints to standard output and is never stopped.
static inline TilewrightLaunch tilewrightLaunch(TilewrightEntry *entry,
                                                const uint64_t *words,
                                                int32_t blocks,
                                                int64_t scratchBytes) {
  static const char never = 0;
  static int32_t lock;
  TilewrightLaunch launch = {
      entry,
      words,
      blocks,
      scratchBytes,
      {0, 0, 0, &never, &lock, NULL, tilewrightPrint, NULL, NULL, NULL},
      0};
  return launch;
}

/// `*allocation` is what to free.
static inline void *tilewrightScratch(int64_t bytes, void **allocation) {
  *allocation = malloc((size_t)bytes + 64);
  return *allocation ? (char *)*allocation + (-(uintptr_t)*allocation & 63)
                     : NULL;
}

static inline void tilewrightRecordFault(TilewrightLaunch *launch,
                                         const TilewrightContext *context,
                                         int32_t block) {
  if (!context->fault || (launch->context.fault && launch->faultBlock < block))
    return;
  launch->context.fault = context->fault;
  launch->context.faultIndex = context->faultIndex;
  launch->context.faultExtent = context->faultExtent;
  launch->faultBlock = block;
}

/// One block after another, on the calling thread. Returns the fault, or zero.
static inline int64_t tilewrightRunInTurn(TilewrightLaunch *launch) {
  void *allocation;
  void *scratch = tilewrightScratch(launch->scratchBytes, &allocation);
  if (!scratch)
    return launch->context.fault = TILEWRIGHT_NO_RESOURCES;
  for (int32_t block = 0; block < launch->blocks && !launch->context.fault;
       ++block) {
    launch->faultBlock = block;
    launch->entry(launch->words, block, launch->blocks, scratch,
                  &launch->context);
  }
  free(allocation);
  return launch->context.fault;
}

/// A kernel with a barrier needs all of its blocks alive at once.
typedef struct TilewrightTeam {
  TilewrightLaunch *launch;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  int32_t waiting, finished;
  int64_t round;
} TilewrightTeam;

typedef struct TilewrightMember {
  TilewrightContext context;
  TilewrightTeam *team;
  int32_t block;
  pthread_t thread;
} TilewrightMember;

static inline void tilewrightBarrier(TilewrightContext *context) {
  static const char now = 1;
  TilewrightTeam *team = ((TilewrightMember *)context)->team;
  pthread_mutex_lock(&team->mutex);
  int64_t round = team->round;
  if (++team->waiting == team->launch->blocks) {
    team->waiting = 0;
    ++team->round;
    pthread_cond_broadcast(&team->changed);
  }
  while (team->round == round && !team->finished)
    pthread_cond_wait(&team->changed, &team->mutex);
  if (team->round == round) {
    if (!team->launch->context.fault && !*context->stop)
      context->fault = TILEWRIGHT_DEADLOCK;
    context->stop = &now;
  }
  pthread_mutex_unlock(&team->mutex);
}

static inline void tilewrightFinish(TilewrightMember *member) {
  TilewrightTeam *team = member->team;
  pthread_mutex_lock(&team->mutex);
  tilewrightRecordFault(team->launch, &member->context, member->block);
  ++team->finished;
  pthread_cond_broadcast(&team->changed);
  pthread_mutex_unlock(&team->mutex);
}

static inline void *tilewrightRunMember(void *argument) {
  TilewrightMember *member = (TilewrightMember *)argument;
  const TilewrightLaunch *launch = member->team->launch;
  void *allocation;
  void *scratch = tilewrightScratch(launch->scratchBytes, &allocation);
  if (scratch)
    launch->entry(launch->words, member->block, launch->blocks, scratch,
                  &member->context);
  else
    member->context.fault = TILEWRIGHT_NO_RESOURCES;
  free(allocation);
  tilewrightFinish(member);
  return NULL;
}

/// Every block on a thread of its own. Returns the fault, or zero.
static inline int64_t tilewrightRunTogether(TilewrightLaunch *launch) {
  TilewrightTeam team = {
      launch, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, 0};
  TilewrightContext fresh = launch->context;
  TilewrightMember *members =
      (TilewrightMember *)calloc((size_t)launch->blocks, sizeof *members);
  if (!members)
    return launch->context.fault = TILEWRIGHT_NO_RESOURCES;
  fresh.barrier = tilewrightBarrier;
  int32_t started = 0;
  for (; started < launch->blocks; ++started) {
    TilewrightMember *member = &members[started];
    member->context = fresh;
    member->team = &team;
    member->block = started;
    if (pthread_create(&member->thread, NULL, tilewrightRunMember, member)) {
      member->context.fault = TILEWRIGHT_NO_RESOURCES;
      tilewrightFinish(member);
      break;
    }
  }
  while (started > 0)
    pthread_join(members[--started].thread, NULL);
  free(members);
  return launch->context.fault;
}

// NOLINTEND(modernize-use-using, modernize-use-nullptr)

#endif
