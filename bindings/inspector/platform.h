// What the inspector needs from the operating system, apart from sockets.
#ifndef TIDE_INSPECTOR_PLATFORM_H
#define TIDE_INSPECTOR_PLATFORM_H

#include "base/clock.h"

#include <tide/base.h>

// Unpredictable bytes, at most 256. The world's generator is neither secret nor ours to advance.
bool ti_random(unsigned char *out, size_t length);

#endif
