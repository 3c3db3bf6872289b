// The monotonic clock.
#ifndef TIDE_BASE_CLOCK_H
#define TIDE_BASE_CLOCK_H

// Seconds since some fixed moment. It is safe in a signal handler.
double td_seconds(void);

#endif
