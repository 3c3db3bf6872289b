// Chooses the tier that runs a function, by what each has been measured to cost. No choice can change a result.
//
// One tier is in use. Now and then a rival is given a *trial* of a few rows, more seldom after each, and takes over if
// it is clearly cheaper. A tier's cost is the lesser of its last two samples, which leaves out compiling and hiccups.
#ifndef TL_CHOOSER_H
#define TL_CHOOSER_H

#include <stdbool.h>
#include <stddef.h>

typedef enum tl_tier { TL_BLOCKS, TL_GENERAL, TL_INTERPRETER, TL_TIER_COUNT } tl_tier;

typedef struct tl_cost {
    double samples[2]; // seconds for each row; zero if there is none yet
    double seconds;    // of the sample that is being gathered
    size_t rows;
} tl_cost;

typedef struct tl_chooser {
    tl_tier tier, rival; // they are the same while there is no trial
    tl_cost costs[TL_TIER_COUNT];
    unsigned trials;
    double wait; // seconds for the tier in use to run before the next trial
} tl_chooser;

// Adds rows that a tier has run. Returns whether that completed a sample of the tier in use.
bool tl_chooser_add(tl_chooser *chooser, tl_tier tier, double seconds, size_t rows);

// Seconds for each row, or zero if that is not known.
double tl_chooser_cost(const tl_chooser *chooser, tl_tier tier);

// After a sample of the tier in use: starts a trial of the rival, if one is due.
void tl_chooser_offer(tl_chooser *chooser, tl_tier rival);

// Changes to a tier at once.
void tl_chooser_switch(tl_chooser *chooser, tl_tier tier);

#endif
