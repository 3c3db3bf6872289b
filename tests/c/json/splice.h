// Puts a value of another shape in place of one in a JSON text, so that the text still parses but means nonsense.
#ifndef SPLICE_H
#define SPLICE_H

#include <stdbool.h>
#include <string.h>

static const char *const SHAPES[] = {"null",
                                     "true",
                                     "false",
                                     "0",
                                     "-1.5e300",
                                     "\"\"",
                                     "\"#0/#1\"",
                                     "\"inf\"",
                                     "[]",
                                     "{}",
                                     "[[1]]",
                                     "[null]",
                                     "[{\"a\": 1}]",
                                     "{\"\": [0]}",
                                     "{\"1\": {}}",
                                     "{\"$float\": [1]}",
                                     "{\"$table\": [[[1], 1]]}"};
enum { SHAPE_COUNT = sizeof SHAPES / sizeof *SHAPES };

// The end of the value or key that starts at `at`, or zero if the text before it shows that none does.
static inline size_t value_end(const char *text, size_t length, size_t at) {
    size_t before = at, depth = 0;
    while (before && strchr(" \n", text[before - 1])) before--;
    if (!before || !strchr("[{:,", text[before - 1]) || strchr(" \n]}", text[at])) return 0;
    for (bool quoted = false; at < length && (quoted || depth || !strchr(",:]}", text[at])); at++) {
        if (text[at] == '"') quoted = !quoted;
        if (!quoted)
            depth += (size_t)(text[at] == '[' || text[at] == '{') - (size_t)(text[at] == ']' || text[at] == '}');
        if (quoted && text[at] == '\\' && at + 1 < length) at++;
    }
    return at;
}

// Returns the new length, or zero if no value starts at `at` or there is no room.
static inline size_t splice(char *text, size_t length, size_t room, size_t at, const char *shape) {
    size_t end = value_end(text, length, at), size = strlen(shape);
    if (!end || length - (end - at) + size > room) return 0;
    memmove(text + at + size, text + end, length - end);
    memcpy(text + at, shape, size); // NOLINT(bugprone-not-null-terminated-result)
    return length - (end - at) + size;
}

#endif
