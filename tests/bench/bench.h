// Times Tide and its baselines in turn, and prints the rows that scripts/bench gathers. For C and C++.
//
// A row is one line for each baseline, with tabs between: "row", its name, the unit, Tide's figure, the baseline's name
// and figure, the highest ratio and the highest figure that meet the target (zero for none), and "same" or "differs".
#ifndef BENCH_H
#define BENCH_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BENCH_MAX_SIDES = 6, BENCH_ROUNDS = 7 };

// In each round the four functions are called in this order. Only `run` is needed, and only it is timed.
typedef struct bench_side {
    const char *name;
    void (*setup)(void *context);
    void (*run)(void *context);
    uint64_t (*result)(void *context); // a digest of what was computed, on which the sides must agree in every round
    void (*teardown)(void *context);
    void *context;
    double target; // of a baseline: Tide may take this many times as long. Zero only shows the baseline.
} bench_side;

typedef struct bench_row {
    const char *name;
    double items;                      // how many things one `run` does; figures are nanoseconds for each
    bench_side sides[BENCH_MAX_SIDES]; // Tide first
    int rounds;
    bool wall_clock; // for threads. Otherwise CPU time, which other programs disturb less.
} bench_row;

static inline double bench_seconds(bool wall_clock) {
    struct timespec now;
    clock_gettime(wall_clock ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Whether `scripts/bench topic:text` asked for this row. bench_run asks by itself; ask first to skip a costly set-up.
static inline bool bench_wanted(const char *name) {
    const char *only = getenv("TIDE_BENCH_ROWS");
    return !only || strstr(name, only);
}

// A figure measured some other way, against a baseline's.
static inline void bench_compare(const char *name, const char *unit, double figure, const char *baseline,
                                 double baseline_figure, double target, bool same) {
    printf("row\t%s\t%s\t%.6g\t%s\t%.6g\t%g\t0\t%s\n", name, unit, figure, baseline, baseline_figure, target,
           same ? "same" : "differs");
    fflush(stdout);
}

// A figure with no baseline, such as bytes, that may be at most `limit`. Zero only shows it.
static inline void bench_figure(const char *name, const char *unit, double figure, double limit) {
    printf("row\t%s\t%s\t%.6g\t\t0\t0\t%g\tsame\n", name, unit, figure, limit);
    fflush(stdout);
}

// Runs the sides in turn, round after round, and reports the best time of each. Returns Tide's figure.
static inline double bench_run(const bench_row *row) {
    if (!bench_wanted(row->name)) return 0;
    double best[BENCH_MAX_SIDES];
    bool same[BENCH_MAX_SIDES];
    int count = 0;
    for (; count < BENCH_MAX_SIDES && row->sides[count].run; count++) {
        best[count] = HUGE_VAL;
        same[count] = true;
    }
    if (count == 0) return 0;

    for (int round = 0; round < (row->rounds > 0 ? row->rounds : (int)BENCH_ROUNDS); round++) {
        uint64_t expected = 0;
        for (int i = 0; i < count; i++) {
            const bench_side *side = &row->sides[i];
            if (side->setup) side->setup(side->context);
            double began = bench_seconds(row->wall_clock);
            side->run(side->context);
            best[i] = fmin(best[i], (bench_seconds(row->wall_clock) - began) * 1e9 / row->items);
            if (side->result) {
                uint64_t result = side->result(side->context);
                if (i == 0) expected = result;
                if (result != expected) same[i] = false;
            }
            if (side->teardown) side->teardown(side->context);
        }
    }

    if (count == 1) bench_figure(row->name, "ns", best[0], 0);
    for (int i = 1; i < count; i++)
        bench_compare(row->name, "ns", best[0], row->sides[i].name, best[i], row->sides[i].target, same[i]);
    return best[0];
}

#endif
