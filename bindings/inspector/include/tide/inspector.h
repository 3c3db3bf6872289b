// A page for looking into a running world and editing it, served on loopback. In the tide::inspector library.
//
//     tide_inspector *inspector = tide_inspector_new(world, NULL);
//     while (playing)
//         if (tide_inspector_poll(inspector)) tide_step(world, dt);
#ifndef TIDE_INSPECTOR_H
#define TIDE_INSPECTOR_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

typedef struct tide_inspector tide_inspector;

typedef struct tide_inspector_desc {
    uint16_t port; // zero takes any that is free
    bool paused;   // holds the world before its first frame
    bool quiet;    // does not print the URL to stderr
} tide_inspector_desc;

// Listens on 127.0.0.1 and starts no thread. NULL if it fails, with the reason in tide_error. `desc` may be NULL.
// The world frees the inspectors that are left.
TIDE_API tide_inspector *tide_inspector_new(tide_world *world, const tide_inspector_desc *desc);
TIDE_API void tide_inspector_free(tide_inspector *inspector);

// Answers the requests that have arrived, and never waits. Call it once a frame, outside the world's callbacks.
// Returns whether to step: false while the page has paused the world. An edit may end pointers to components.
// With a NULL inspector it returns true, so a host needs no second loop.
TIDE_API bool tide_inspector_poll(tide_inspector *inspector);

// The page's address, which holds the secret token. It lasts as long as the inspector.
TIDE_API const char *tide_inspector_url(const tide_inspector *inspector);

// Shows a copy of `message` on the page as the latest error, or with NULL clears it. Ignores a NULL inspector.
// The errors of systems show without this. A failed reload, if a tide_lua's `report` function passes it on at once,
// stays beside later errors until it is cleared.
TIDE_API void tide_inspector_show_error(tide_inspector *inspector, const char *message);

TIDE_END_DECLS

#endif
