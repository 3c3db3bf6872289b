// Sums the times of frames, and prints the table of --stats.
#include "cli.h"

#include <inttypes.h>
#include <stdio.h>

void tc_stats_add_frame(tc_stats *stats, double seconds) {
    stats->frames++;
    stats->seconds += seconds;
    if (seconds > stats->slowest) stats->slowest = seconds;
}

const char *tc_system_kind(const tide_system_info *info) { return info->native ? "native" : info->script.tier; }

void tc_stats_print(const tc_stats *stats, const tide_world *world) {
    double frames = stats->frames ? (double)stats->frames : 1;
    printf("%" PRIu64 " frames, %.3f ms each, the slowest %.3f ms; %zu entities in %.1f MB\n", stats->frames,
           stats->seconds * 1e3 / frames, stats->slowest * 1e3, tide_count(world), (double)tide_memory(world, 0) / 1e6);
    printf("%-24s %-12s %-11s %12s %12s %12s %12s %7s\n", "system", "phase", "runs as", "entities/run", "ms/run",
           "runs/frame", "ms/frame", "share");
    for (tide_system system = tide_system_next(world, 0); system; system = tide_system_next(world, system)) {
        tide_system_info info;
        if (!tide_system_get(world, system, &info)) continue;
        tide_system_total totals = info.total;
        double runs = totals.runs ? (double)totals.runs : 1;
        printf("%-24s %-12s %-11s %12.0f %12.4f %12.2f %12.4f %6.1f%%\n", info.name, info.phase_name,
               tc_system_kind(&info), (double)totals.entities / runs, totals.runs ? totals.seconds * 1e3 / runs : 0,
               (double)totals.runs / frames, totals.seconds * 1e3 / frames,
               stats->seconds > 0 ? 100 * totals.seconds / stats->seconds : 0);
    }
}
