// Spawns and waits directly: LLVM's timed wait uses SIGALRM, which is not safe
// among threads, and cannot end a compiler's own children.

#include "Support/Subprocess.h"

#include "Support/Fork.h"
#include "Support/Termination.h"
#include "tilewright/Support/Error.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

using namespace llvm;
using namespace tilewright;

static constexpr int kCancelPollMilliseconds = 20;

/// Starts `command` in a process group of its own, and returns an errno.
static int spawn(ArrayRef<std::string> command, int output, pid_t &process) {
  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // It must end on our SIGTERM, and wait for its own children, though this
  // program may ignore or block those signals.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
  int error = posix_spawn(&process, arguments[0], &actions, &attributes,
                          arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Reads `input` to its end; false if cancelled first.
static bool drain(int input, std::string &text, const std::atomic<bool> *cancel,
                  function_ref<void(StringRef)> listen) {
  while (!(cancel && *cancel) && !TerminationDelay::isPending()) {
    pollfd watched{input, POLLIN, 0};
    if (poll(&watched, 1, kCancelPollMilliseconds) <= 0)
      continue;
    char chunk[4096];
    ssize_t count =
        sys::RetryAfterSignal(-1, read, input, &chunk[0], sizeof chunk);
    if (count <= 0)
      return true;
    text.append(chunk, count);
    if (listen) {
      listen({chunk, size_t(count)});
      text = StringRef(text).take_back(sizeof chunk).str();
    }
  }
  return false;
}

std::optional<std::string> tilewright::findProgram(ArrayRef<StringRef> names) {
  for (StringRef name : names)
    if (!name.empty())
      if (ErrorOr<std::string> path = sys::findProgramByName(name);
          path && sys::fs::can_execute(*path))
        return *path;
  return std::nullopt;
}

Expected<SubprocessResult>
tilewright::runSubprocess(ArrayRef<std::string> command,
                          const std::atomic<bool> *cancel,
                          function_ref<void(StringRef)> listen) {
  auto cannotRun = [&](int cause) {
    return makeError(ErrorKind::Environment, "cannot run '" + command[0] +
                                                 "': " + sys::StrError(cause));
  };
  TerminationDelay delay;
  // A forked child would hold the pipe open.
  std::unique_lock lock = lockAgainstFork();
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return cannotRun(errno);
  pid_t process = 0;
  int spawnError = spawn(command, ends[1], process);
  close(ends[1]);
  lock.unlock();
  SubprocessResult result{};
  bool finished = !spawnError && drain(ends[0], result.output, cancel, listen);
  close(ends[0]);
  if (spawnError)
    return cannotRun(spawnError);

  // SIGTERM lets a compiler remove its temporary files.
  if (!finished)
    kill(-process, SIGTERM);
  int status = 0;
  sys::RetryAfterSignal(-1, waitpid, process, &status, 0);
  if (!finished)
    return makeError(ErrorKind::Cancelled, "cancelled");
  result.status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}
