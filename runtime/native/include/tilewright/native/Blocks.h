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
#include <sched.h>
#include <stdlib.h>

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr)

/// Faults that are not checks of the kernel.
enum { TILEWRIGHT_NO_RESOURCES = -1, TILEWRIGHT_DEADLOCK = -2 };

enum { TILEWRIGHT_MOST_THREADS = 1024 };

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

static inline int64_t tilewrightKeepPolling(TilewrightContext *context,
                                            int64_t round) {
  (void)context, (void)round;
  return 0;
}

/// A launch that prints to standard output and is never stopped.
static inline TilewrightLaunch tilewrightLaunch(TilewrightEntry *entry,
                                                const uint64_t *words,
                                                int32_t blocks,
                                                int64_t scratchBytes) {
  static const char never = 0;
  static int32_t lock;
  TilewrightLaunch launch = {entry,
                             words,
                             blocks,
                             scratchBytes,
                             {0, 0, 0, &never, &lock, NULL, tilewrightPrint,
                              NULL, NULL, NULL, tilewrightKeepPolling},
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

/// Blocks that wait for each other must be alive at once, each on a thread.
typedef struct TilewrightTeam {
  TilewrightLaunch *launch;
  TilewrightContext fresh;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  /// The blocks that have started, that have ended, and that are at the
  /// barrier.
  int32_t started, finished, waiting;
  int64_t round;
  /// Grows whenever a block stops work that may have changed memory. `stuck`
  /// blocks have polled in vain since then.
  int64_t changes;
  int32_t stuck;
  int isDeadlocked;
  int32_t threadCount;
  pthread_t threads[TILEWRIGHT_MOST_THREADS];
} TilewrightTeam;

typedef struct TilewrightMember {
  TilewrightContext context;
  TilewrightTeam *team;
  /// The rounds of its present wait, and `changes` when it last looked.
  int64_t rounds, seen;
  int isStuck;
} TilewrightMember;

static inline void tilewrightNoteChange(TilewrightTeam *team) {
  ++team->changes;
  team->stuck = 0;
}

static inline void tilewrightStop(TilewrightContext *context) {
  static const char now = 1;
  context->stop = &now;
}

static inline void tilewrightBarrier(TilewrightContext *context) {
  TilewrightTeam *team = ((TilewrightMember *)context)->team;
  pthread_mutex_lock(&team->mutex);
  tilewrightNoteChange(team);
  int64_t round = team->round;
  if (++team->waiting == team->launch->blocks) {
    team->waiting = 0;
    ++team->round;
    pthread_cond_broadcast(&team->changed);
  }
  while (team->round == round && !team->finished &&
         !team->launch->context.fault)
    pthread_cond_wait(&team->changed, &team->mutex);
  if (team->round == round) {
    if (!team->launch->context.fault && !*context->stop)
      context->fault = TILEWRIGHT_DEADLOCK;
    tilewrightStop(context);
  }
  pthread_mutex_unlock(&team->mutex);
}

static inline void *tilewrightRunMember(void *argument) {
  TilewrightTeam *team = (TilewrightTeam *)argument;
  TilewrightLaunch *launch = team->launch;
  void *allocation;
  void *scratch = tilewrightScratch(launch->scratchBytes, &allocation);
  pthread_mutex_lock(&team->mutex);
  while (team->started < launch->blocks && !launch->context.fault) {
    const int32_t block = team->started++;
    pthread_mutex_unlock(&team->mutex);
    TilewrightMember member = {team->fresh, team, 0, 0, 0};
    if (!scratch)
      member.context.fault = TILEWRIGHT_NO_RESOURCES;
    else if (!*member.context.stop)
      launch->entry(launch->words, block, launch->blocks, scratch,
                    &member.context);
    pthread_mutex_lock(&team->mutex);
    tilewrightRecordFault(launch, &member.context, block);
    ++team->finished;
    tilewrightNoteChange(team);
    pthread_cond_broadcast(&team->changed);
  }
  pthread_mutex_unlock(&team->mutex);
  free(allocation);
  return NULL;
}

/// With the mutex held.
static inline void tilewrightAddThread(TilewrightTeam *team) {
  if (team->threadCount + 1 == TILEWRIGHT_MOST_THREADS)
    return;
  if (pthread_create(&team->threads[team->threadCount], NULL,
                     tilewrightRunMember, team) == 0) {
    ++team->threadCount;
  } else if (!team->launch->context.fault) {
    team->launch->context.fault = TILEWRIGHT_NO_RESOURCES;
    pthread_cond_broadcast(&team->changed);
  }
}

static inline int64_t tilewrightPoll(TilewrightContext *context,
                                     int64_t round) {
  // A loop that is done sooner was not waiting.
  enum { ROUNDS_BETWEEN_LOOKS = 256 };
  TilewrightMember *member = (TilewrightMember *)context;
  TilewrightTeam *team = member->team;
  member->rounds = round == TILEWRIGHT_LEAVES ? 0 : member->rounds + 1;
  if (member->rounds == 0 || member->rounds % ROUNDS_BETWEEN_LOOKS != 0)
    return 0;

  pthread_mutex_lock(&team->mutex);
  const int32_t alive = team->started - team->finished;
  const int hasMore = team->started < team->launch->blocks;
  if (member->rounds == ROUNDS_BETWEEN_LOOKS) {
    tilewrightNoteChange(team);
    if (hasMore)
      tilewrightAddThread(team);
  }
  if (member->seen != team->changes) {
    member->seen = team->changes;
    member->isStuck = 0;
  } else if (round == TILEWRIGHT_IDLES && !member->isStuck) {
    member->isStuck = 1;
    ++team->stuck;
  }
  // While blocks remain, a thread that has none is about to start one.
  if (team->stuck + team->waiting == alive && !team->launch->context.fault &&
      (!hasMore || alive == team->threadCount + 1))
    team->isDeadlocked = 1;
  const int isEndless = team->isDeadlocked;
  if (team->launch->context.fault)
    tilewrightStop(context);
  pthread_mutex_unlock(&team->mutex);
  sched_yield();
  return isEndless;
}

/// Starts on `threads` threads, and adds one for each block that waits in a
/// loop. Returns the fault, or zero.
static inline int64_t tilewrightRunWaiting(TilewrightLaunch *launch,
                                           int32_t threads) {
  TilewrightTeam *team = (TilewrightTeam *)calloc(1, sizeof *team);
  if (!team)
    return launch->context.fault = TILEWRIGHT_NO_RESOURCES;
  team->launch = launch;
  team->fresh = launch->context;
  team->fresh.barrier = tilewrightBarrier;
  team->fresh.poll = tilewrightPoll;
  pthread_mutex_init(&team->mutex, NULL);
  pthread_cond_init(&team->changed, NULL);
  pthread_mutex_lock(&team->mutex);
  for (int32_t i = 1; i < threads && i < launch->blocks; ++i)
    tilewrightAddThread(team);
  pthread_mutex_unlock(&team->mutex);
  tilewrightRunMember(team);

  pthread_mutex_lock(&team->mutex);
  for (int32_t i = 0; i < team->threadCount; ++i) {
    pthread_mutex_unlock(&team->mutex);
    pthread_join(team->threads[i], NULL);
    pthread_mutex_lock(&team->mutex);
  }
  pthread_mutex_unlock(&team->mutex);
  pthread_cond_destroy(&team->changed);
  pthread_mutex_destroy(&team->mutex);
  free(team);
  return launch->context.fault;
}

/// Every block on a thread of its own, as a barrier needs.
static inline int64_t tilewrightRunTogether(TilewrightLaunch *launch) {
  return tilewrightRunWaiting(launch, launch->blocks);
}

// NOLINTEND(modernize-use-using, modernize-use-nullptr)

#endif
