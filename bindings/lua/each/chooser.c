// The choice between tiers.
#include "each/chooser.h"

static const double SHORTEST_SAMPLE = 20e-6;
static const double CLEARLY_CHEAPER = 0.9;

// The first trials come one after another, since a tier is still being compiled in them. After those the tier in use
// runs for a multiple of what the last trial took.
enum { EARLY_TRIALS = 3, FIRST_PATIENCE = 32, MOST_DOUBLINGS = 6 };

double tl_chooser_cost(const tl_chooser *chooser, tl_tier tier) {
    const double *samples = chooser->costs[tier].samples;
    return samples[1] > 0 && samples[1] < samples[0] ? samples[1] : samples[0];
}

void tl_chooser_switch(tl_chooser *chooser, tl_tier tier) { chooser->tier = chooser->rival = tier; }

static void take_if_cheaper(tl_chooser *chooser, tl_tier rival) {
    double cost = tl_chooser_cost(chooser, rival);
    if (cost > 0 && cost < CLEARLY_CHEAPER * tl_chooser_cost(chooser, chooser->tier)) tl_chooser_switch(chooser, rival);
}

bool tl_chooser_add(tl_chooser *chooser, tl_tier tier, double seconds, size_t rows) {
    tl_cost *cost = &chooser->costs[tier];
    cost->seconds += seconds;
    cost->rows += rows;
    if (cost->seconds < SHORTEST_SAMPLE || !cost->rows) return false;
    seconds = cost->seconds;
    *cost = (tl_cost){{seconds / (double)cost->rows, cost->samples[0]}, 0, 0};
    if (tier == chooser->tier) {
        chooser->wait -= seconds;
        return cost->samples[1] > 0;
    }
    unsigned doublings = ++chooser->trials - EARLY_TRIALS;
    if (chooser->trials >= EARLY_TRIALS)
        chooser->wait = seconds * (FIRST_PATIENCE << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS));
    chooser->rival = chooser->tier;
    take_if_cheaper(chooser, tier);
    return false;
}

void tl_chooser_offer(tl_chooser *chooser, tl_tier rival) {
    // A trial's few rows may have flattered the tier that won it.
    take_if_cheaper(chooser, rival);
    if (chooser->tier != rival && (chooser->wait <= 0 || !(tl_chooser_cost(chooser, rival) > 0)))
        chooser->rival = rival;
}
