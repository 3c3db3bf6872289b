// Sleep and Ctrl-C.
#define _POSIX_C_SOURCE 200809L
#include "cli.h"

#include <lua.h>
#include <signal.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <time.h>
#endif

// `timeout` and many process managers signal a process and then its group, which is one request and not two.
static const double echo_seconds = 0.5;
static const double patience_seconds = 1;
enum { INSTRUCTIONS_BETWEEN_CHECKS = 1000 };

// A signal handler can tell the program nothing but through globals.
static volatile sig_atomic_t interrupted;
static volatile double interrupted_at;
static lua_State *volatile stoppable;

// Stops a script that is still running a second after Ctrl-C. From then on it raises at every instruction, so that
// `pcall` cannot keep the script going.
static void stop_script(lua_State *L, lua_Debug *at) {
    if (td_seconds() - interrupted_at < patience_seconds) return;
    lua_sethook(L, stop_script, LUA_MASKCOUNT, 1);
    lua_getinfo(L, "Sl", at);
    lua_pushfstring(L, "%s:%d: interrupted", at->short_src, at->currentline);
    lua_error(L);
}

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the clock and lua_sethook are safe in a handler.
static void interrupt(int number) {
#ifdef _WIN32
    signal(number, interrupt);
#endif
    if (!interrupted) {
        interrupted_at = td_seconds();
        interrupted = 1;
        lua_State *L = stoppable;
        if (L && !lua_gethook(L)) lua_sethook(L, stop_script, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
    } else if (td_seconds() - interrupted_at > echo_seconds) {
        signal(number, SIG_DFL);
        raise(number);
    }
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

void tc_catch_interrupts(lua_State *L) {
    stoppable = L;
#ifdef _WIN32
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
#else
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
#endif
}

bool tc_interrupted(void) { return interrupted; }

#ifdef _WIN32

void tc_sleep(double seconds) {
    if (seconds > 0) Sleep((DWORD)(seconds * 1000));
}

#else

void tc_sleep(double seconds) {
    if (seconds <= 0) return;
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)}, NULL);
}

#endif
