// What a scripter is told of a system: whether it compiled, where its entities leave the kernel, why, and what to write
// instead. There is one line for each place.
#include "each_runner.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LINES = 8 };

typedef struct wording {
    const char *before, *after; // the site's detail
    const char *advice;
} wording;

static const char KEEP_RARE[] =
    "that is cheap in a branch that few entities take; if most do, move it to a system of its own";

static const wording wordings[] = {
    [TLC_EXIT_ERROR] = {"raises an error", NULL, "see the error itself"},
    [TLC_EXIT_ORDER] = {"depends on the entities before it, through ", "",
                        "a kernel is fastest when entities only add to the numbers that they share"},
    [TLC_EXIT_SURPRISE] = {"finds a function, a reference or a type of value that its table did not hold before", NULL,
                           "keep plain data of one type in such a table"},
    [TLC_EXIT_UNLIKELY] = {"needs the interpreter for ", "", "check where that value comes from"},
    [TLC_EXIT_STRUCTURE] = {"calls world:", "", KEEP_RARE},
    [TLC_EXIT_CALL] = {"calls ", "", KEEP_RARE},
    [TLC_EXIT_TEXT] = {"makes a string with ", "", "use an enum or a number, and make the text where it is shown"},
    [TLC_EXIT_RESIZE] = {"adds to or removes from ", "", KEEP_RARE},
    [TLC_EXIT_ESCAPE] = {"keeps a reference, a string or a new table in ", "",
                         "keep the entity's id, or numbers, instead"},
    [TLC_EXIT_VARIED] =
        {"uses a value that may be too many things, or a table from an earlier turn of a loop that has two names", NULL,
         "keep numbers in locals across turns"},
    [TLC_EXIT_LOOP] = {"loops for too long", NULL, "spread the work over frames"},
    [TLC_EXIT_SIZE] = {"recurses too deep, or does too much for one kernel", NULL, "use a loop, or split the system"},
    [TLC_EXIT_OTHER] = {"needs the interpreter for ", "", KEEP_RARE},
};

TIDE_PRINTF(3) static void append(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static void append_site(char *text, size_t size, const tlc_site *site, const char *outcome) {
    const wording *words = &wordings[site->cause];
    if (text[0]) append(text, size, "\n");
    if (site->source) append(text, size, "%s:%d: ", site->source, site->line);
    append(text, size, "%s: it %s", outcome, words->before);
    if (words->after) append(text, size, "%s%s", site->detail ? site->detail : "this", words->after);
    append(text, size, "; %s", words->advice);
}

void tl_note_serial(tl_tier *tier, const tlc_site *site) {
    tier->why_serial[0] = '\0';
    append_site(tier->why_serial, sizeof tier->why_serial, site, "the kernel takes one entity at a time");
}

// Checks that have never failed are left out, but calls that are waiting in a branch are worth knowing of.
static bool is_worth_telling(const tlc_program *program, const tlc_site *site) {
    if (!program->kernel) return site == &program->sites[program->last_exit];
    return site->count || (site->reachable && (site->cause == TLC_EXIT_STRUCTURE || site->cause == TLC_EXIT_CALL));
}

static void append_exit(char *text, const tlc_program *program, const tlc_site *site) {
    if (!site->count) {
        append_site(text, TL_REASON_SIZE, site,
                    program->kernel ? "no entity has left the kernel here yet"
                                    : "not compiled, as no entity gets past here");
        return;
    }
    // In whole tenths, so that the locale has no say.
    unsigned tenths = (unsigned)(((uint64_t)site->count * 1000 + program->rows / 2) / program->rows);
    char outcome[64] = "under 0.1% of entities leave the kernel";
    if (tenths) snprintf(outcome, sizeof outcome, "%u.%u%% of entities leave the kernel", tenths / 10, tenths % 10);
    append_site(text, TL_REASON_SIZE, site, outcome);
}

static void append_exits(char *text, const tl_tier *tier) {
    const tlc_program *program = tier->program;
    bool told[TLC_MAX_SITES] = {false};
    for (int line = 0; line < MAX_LINES; line++) {
        int busiest = -1;
        for (int i = 0; i < program->site_count; i++)
            if (!told[i] && is_worth_telling(program, &program->sites[i]) &&
                (busiest < 0 || program->sites[i].count > program->sites[busiest].count))
                busiest = i;
        if (busiest < 0) return;
        told[busiest] = true;

        append_exit(text, program, &program->sites[busiest]);
    }
}

static const char *explain(const tl_each *each, bool gave_up) {
    const tl_tier *tier = &each->tier;
    char *text = each->reason;
    text[0] = '\0';
    if (!each->compile) return "compiling is switched off";
    if (each->traced) return "a debugger's line hook is set";
    if (!tier->program && tier->failure[0]) append(text, TL_REASON_SIZE, "the system %s", tier->failure);
    if (tier->program) append_exits(text, tier);
    if (gave_up) append(text, TL_REASON_SIZE, "\nmost entities leave the kernel, so the interpreter runs the system");
    if (tier->program && tier->program->serial && tier->program->kernel)
        append(text, TL_REASON_SIZE, "%s%s", text[0] ? "\n" : "", tier->why_serial);
    return text[0] ? text : NULL;
}

void tl_each_describe(const tl_each *each, tide_script_info *info) {
    const tl_tier *tier = &each->tier;
    bool has_kernel = tier->program && tier->program->kernel;
    bool gave_up = has_kernel && tier->gave_up && each->interpreted > tier->rows;
    bool had_no_events = each->on && each->frame != tide_frame(each->world->core);
    info->compiled = has_kernel && !each->traced && !gave_up;
    info->interpreted = had_no_events ? 0 : each->interpreted;
    info->reason = explain(each, gave_up);
}

static int push_text(lua_State *L) {
    const tide_bytes *bytes = lua_touserdata(L, 1);
    lua_pushlstring(L, bytes->data, bytes->length);
    return 1;
}

void tl_each_push_listing(lua_State *L, const tl_each *each) {
    const tlc_program *program = each->tier.program;
    // The listing names fields, whose names go with their types.
    if (!program || !program->kernel || program->types_version != *each->world->types_version) {
        lua_pushnil(L);
        return;
    }
    tide_bytes listing = {0};
    lua_pushcfunction(L, push_text);
    lua_pushlightuserdata(L, &listing);
    bool made = tide_kernel_list(program->kernel, &listing) && lua_pcall(L, 1, 1, 0) == LUA_OK;
    tide_bytes_free(&listing);
    if (!made) tl_raise(L, "not enough memory");
}
