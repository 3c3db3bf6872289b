// The types that the host and the scripts share. The scripts declare the rest, which the host never sees.
#ifndef GAME_COMPONENTS_H
#define GAME_COMPONENTS_H

#include <tide/typed.h>

enum { SCREEN_WIDTH = 960, SCREEN_HEIGHT = 540 };

// Written by the host, read by the scripts.

TIDE_STRUCT((Input, (tooltip, "Written by the host before each frame")), (float, x, (readonly)), (float, y, (readonly)),
            (bool, action, (readonly), (tooltip, "Space went down in this frame")),
            (bool, pause, (readonly), (tooltip, "P went down in this frame")));

// Sent to a body that overlaps one that it senses.
TIDE_STRUCT((Contact, (hidden)), (tide_entity, other));

// Written by the scripts, read by the host.

TIDE_STRUCT(Position, (float, x), (float, y));

TIDE_FLAGS(Layers, enemy, pearl);
TIDE_STRUCT((Body, (category, "Physics")), (float, radius, (min, 0), (max, 100)), (Layers, is), (Layers, senses));

TIDE_STRUCT(Color, (uint8_t, r, (default, 255)), (uint8_t, g, (default, 255)), (uint8_t, b, (default, 255)));
TIDE_ENUM(Shape, disc, ring, diver, anchor, jelly, dart, puffer);
TIDE_STRUCT((Sprite, (category, "Drawing")), (Shape, shape), (float, radius, (default, 8), (min, 0), (max, 100)),
            (float, angle, (tooltip, "In radians")), (Color, color), (float, alpha, (default, 1), (min, 0), (max, 1)));

TIDE_ENUM(Align, center, left, right);
TIDE_STRUCT((Label, (category, "Drawing")), (tide_string, text), (uint8_t, size, (default, 2), (min, 1), (max, 12)),
            (Align, align), (Color, color));

// A chain from this entity to another.
TIDE_STRUCT((Chain, (category, "Drawing")), (tide_entity, to));

// One pixel of light.
TIDE_STRUCT((Speck, (category, "Drawing")), (float, glow, (min, 0), (max, 1)));

// The host does not step while this resource is there.
TIDE_STRUCT((Paused, (transient)), (bool, restart, (tooltip, "The menu's second item is chosen")));

TIDE_STRUCT(Camera, (float, x), (float, y));

TIDE_TYPELIST(game_types, Input, Contact, Position, Layers, Body, Color, Shape, Sprite, Align, Label, Chain, Speck,
              Camera, Paused);

#endif
