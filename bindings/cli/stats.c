// Sums what each system reports of its last run, frame by frame, and prints the table of --stats.
#include "cli.h"

#include <inttypes.h>
#include <stdio.h>

// Systems mostly keep their order, so the search starts at `hint`.
static tc_system_stats *find(const tc_stats *stats, tide_system system, size_t hint) {
    tc_system_stats *all = (tc_system_stats *)(void *)stats->systems.data;
    size_t count = stats->systems.length / sizeof *all;
    for (size_t i = 0; i < count; i++) {
        if (all[(hint + i) % count].system == system) return &all[(hint + i) % count];
    }
    return NULL;
}

void tc_stats_add_frame(tc_stats *stats, const tide_world *world, double seconds) {
    stats->frames++;
    stats->seconds += seconds;
    if (seconds > stats->slowest) stats->slowest = seconds;
    size_t place = 0;
    for (tide_system system = tide_system_next(world, 0); system; system = tide_system_next(world, system), place++) {
        if (!find(stats, system, place)) {
            tide_bytes_append(&stats->systems, &(tc_system_stats){.system = system}, sizeof(tc_system_stats));
        }
        tc_system_stats *totals = find(stats, system, place);
        tide_system_info info;
        if (!totals || !tide_system_get(world, system, &info)) continue;
        // A system that did not run this frame still tells of the last run, down to the nanosecond.
        if (info.seconds == totals->last_seconds) continue;
        totals->last_seconds = info.seconds;
        totals->runs++;
        totals->entities += info.entities;
        totals->interpreted += info.script.interpreted;
        totals->seconds += info.seconds;
    }
}

tc_system_stats tc_stats_of(const tc_stats *stats, tide_system system) {
    const tc_system_stats *totals = find(stats, system, 0);
    return totals ? *totals : (tc_system_stats){.system = system};
}

const char *tc_system_kind(const tide_system_info *info) {
    return info->native ? "native" : info->script.compiled ? "compiled" : "interpreted";
}

void tc_stats_print(const tc_stats *stats, const tide_world *world) {
    double frames = stats->frames ? (double)stats->frames : 1;
    printf("%" PRIu64 " frames, %.3f ms each, the slowest %.3f ms; %zu entities in %.1f MB\n", stats->frames,
           stats->seconds * 1e3 / frames, stats->slowest * 1e3, tide_count(world), (double)tide_memory(world, 0) / 1e6);
    printf("%-24s %-12s %-11s %12s %12s\n", "system", "phase", "runs as", "entities/run", "ms/run");
    for (tide_system system = tide_system_next(world, 0); system; system = tide_system_next(world, system)) {
        tide_system_info info;
        if (!tide_system_get(world, system, &info)) continue;
        tc_system_stats totals = tc_stats_of(stats, system);
        double runs = totals.runs ? (double)totals.runs : 1;
        printf("%-24s %-12s %-11s %12.0f %12.4f\n", info.name, tide_phase_name(info.phase), tc_system_kind(&info),
               (double)totals.entities / runs, totals.seconds * 1e3 / runs);
    }
}
