// Elementary functions that give the same bits on every platform, which those of the C library do not. Scripts know
// them as ecs.math.
//
// Each is within 2 ulp for every argument, and treats zeros, infinities and NaN as C's function of that name does. None
// sets errno. Like all of Tide's arithmetic, they assume the default rounding mode.
#ifndef TIDE_MATH_H
#define TIDE_MATH_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

TIDE_API double tide_sin(double x);
TIDE_API double tide_cos(double x);
TIDE_API double tide_tan(double x);
TIDE_API double tide_asin(double x);
TIDE_API double tide_acos(double x);
TIDE_API double tide_atan(double x);
TIDE_API double tide_atan2(double y, double x);
TIDE_API double tide_exp(double x);
TIDE_API double tide_log(double x);
TIDE_API double tide_log_base(double x, double base); // exact where `x` is a whole power of the base
TIDE_API double tide_pow(double x, double y);

TIDE_END_DECLS

#endif
