// A small bitmap font for printable ASCII. Any other character is a box.
#ifndef GAME_FONT_H
#define GAME_FONT_H

#include <stdbool.h>

enum { FONT_COLUMNS = 5, FONT_ROWS = 8 };

bool font_dot(char character, int column, int row);

#endif
