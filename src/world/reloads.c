// Marks the world while a failed reload is being reported. See private/reloads.h.
#include "private/reloads.h"

#include <tide/world.h>

static const char failed_reload_key = 0;

void tide_report_failed_reload(tide_world *world, bool on) {
    (void)tide_attach(world, &failed_reload_key, on ? world : NULL, NULL);
}

bool tide_is_reporting_failed_reload(const tide_world *world) { return tide_attached(world, &failed_reload_key); }
