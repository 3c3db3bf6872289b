#ifndef FLOCK_H
#define FLOCK_H

// Times the flock of games/boids/idiomatic.lua against the same flock written by hand in C.
void bench_flock(void);

#endif
