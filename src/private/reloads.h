// How a script binding lets the inspector tell the report of a failed reload from other errors, although the host
// passes on only the text. Like kernel.h, it is not installed.
#ifndef TIDE_PRIVATE_RELOADS_H
#define TIDE_PRIVATE_RELOADS_H

#include <tide/base.h>

// The binding turns this on for as long as the host's callback has that report. When out of memory it stays off.
TIDE_API void tide_report_failed_reload(tide_world *world, bool on);
TIDE_API bool tide_is_reporting_failed_reload(const tide_world *world);

#endif
