// Reads a subcommand's arguments. Options may come anywhere, as `--name value` or `--name=value`, until `--`.
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum option_kind { FLAG, PATH, INTEGER, NUMBER, FLAG_OR_PORT } option_kind;

typedef struct option {
    const char *name;
    option_kind kind;
    size_t offset;
    double low, high;
} option;

static const option known[] = {
    {"--frames", INTEGER, offsetof(tc_options, frames), 0, 1e15},
    {"--fps", NUMBER, offsetof(tc_options, fps), 0.001, 1e6},
    {"--budget", NUMBER, offsetof(tc_options, budget), 0, 1e6},
    {"--threads", INTEGER, offsetof(tc_options, threads), 1, TIDE_MAX_THREADS},
    {"--load", PATH, offsetof(tc_options, load), 0, 0},
    {"--save", PATH, offsetof(tc_options, save), 0, 0},
    {"--inspect", FLAG_OR_PORT, offsetof(tc_options, port), 0, UINT16_MAX},
    {"--watch", FLAG, offsetof(tc_options, watch), 0, 0},
    {"--stats", FLAG, offsetof(tc_options, stats), 0, 0},
    {"--paused", FLAG, offsetof(tc_options, paused), 0, 0},
    {"--listing", FLAG, offsetof(tc_options, listing), 0, 0},
};

bool tc_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tide: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'tide --help'.\n", stderr);
    va_end(arguments);
    return false;
}

static const option *find_option(const tc_command *command, const char *name, size_t length) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        bool named = strlen(known[i].name) == length && strncmp(known[i].name, name, length) == 0;
        if (named && strstr(command->options, known[i].name)) return &known[i];
    }
    return NULL;
}

static bool read_value(const option *wanted, const char *text, void *field) {
    if (wanted->kind == PATH) {
        *(const char **)field = text;
        return *text || tc_usage_error("%s needs a file's name", wanted->name);
    }
    bool whole = wanted->kind != NUMBER;
    char *end = NULL;
    double number = whole ? (double)strtoll(text, &end, 10) : strtod(text, &end);
    if (end == text || *end || !(number >= wanted->low && number <= wanted->high)) {
        return tc_usage_error("%s takes a %snumber from %g to %g, not '%s'", wanted->name, whole ? "whole " : "",
                              wanted->low, wanted->high, text);
    }
    if (whole) {
        *(int64_t *)field = (int64_t)number;
    } else {
        *(double *)field = number;
    }
    return true;
}

// Moves `*at` past a value that it takes from the next argument.
static bool read_option(const tc_command *command, int count, char **arguments, int *at, tc_options *options) {
    const char *argument = arguments[*at];
    size_t length = strcspn(argument, "=");
    const char *value = argument[length] ? argument + length + 1 : NULL;
    const option *wanted = find_option(command, argument, length);
    if (!wanted) return tc_usage_error("%s has no option '%.*s'", command->name, (int)length, argument);

    void *field = (char *)options + wanted->offset;
    if (wanted->kind == FLAG) {
        *(bool *)field = true;
        return !value || tc_usage_error("%s takes no value", wanted->name);
    }
    if (wanted->kind == FLAG_OR_PORT) {
        options->inspect = true;
        return !value || read_value(wanted, value, field);
    }
    if (!value && *at + 1 < count && strncmp(arguments[*at + 1], "--", 2) != 0) value = arguments[++*at];
    return value ? read_value(wanted, value, field) : tc_usage_error("%s needs a value", wanted->name);
}

static bool names_a_script(const char *path, const char *script) {
    const char *extension = strrchr(path, '.');
    return (extension && strcmp(extension, ".lua") == 0) || (script && strcmp(path, script) == 0);
}

bool tc_parse(const tc_command *command, int count, char **arguments, tc_options *options) {
    *options = (tc_options){.frames = -1, .fps = 60, .budget = -1};
    bool only_operands = false;
    for (int at = 0; at < count; at++) {
        const char *argument = arguments[at];
        if (!only_operands && strcmp(argument, "--") == 0) {
            only_operands = true;
        } else if (!only_operands && argument[0] == '-') {
            if (!read_option(command, count, arguments, &at, options)) return false;
        } else if (!options->file) {
            options->file = argument;
        } else if (command->takes_type && !options->type) {
            options->type = argument;
        } else if (strcmp(arguments[at - 1], "--inspect") == 0) {
            return tc_usage_error("%s has no use for '%s'; a port is given as --inspect=PORT", command->name, argument);
        } else {
            return tc_usage_error("%s has no use for '%s'", command->name, argument);
        }
    }
    if (!options->file && command->operand) return tc_usage_error("%s needs %s", command->name, command->operand);
    if (options->save && names_a_script(options->save, options->file)) {
        return tc_usage_error("--save would replace the script '%s'; give it a name like game.save", options->save);
    }
    if (options->paused && !options->inspect) return tc_usage_error("--paused needs --inspect");
    return true;
}
