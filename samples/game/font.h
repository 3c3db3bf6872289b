// A small bitmap font for printable ASCII, with a heart at 127. Any other character is a question mark.
#ifndef GAME_FONT_H
#define GAME_FONT_H

#include <stdbool.h>

enum { FONT_COLUMNS = 5, FONT_ROWS = 8 };

bool font_dot(char character, int column, int row);

#endif
