// What the inspector needs from the operating system, apart from sockets.
#ifndef TIDE_INSPECTOR_PLATFORM_H
#define TIDE_INSPECTOR_PLATFORM_H

#include <tide/base.h>

// Seconds on a clock that never goes back.
double ti_now(void);

// Unpredictable bytes, at most 256. The world's generator is neither secret nor ours to advance.
bool ti_random(unsigned char *out, size_t length);

#endif
