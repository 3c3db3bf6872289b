// What a scripter is told of a system: which tier runs it, what keeps it from a faster one, what to write instead, and
// which lines cost the most. There is one line of text for each place.
#include "each/runner.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LINES = 8, MAX_NOTES = 4, REASON_SIZE = sizeof((tl_report *)0)->reason };

typedef struct wording {
    const char *before, *after; // the site's detail
    const char *advice;
} wording;

static const char NEEDS_NOTHING[] =
    "the general tier takes those entities, which needs no change unless the system is costly";
static const char COPY_MATCHES[] = "a kernel cannot loop over a query, so if this is costly, copy what the loop reads "
                                   "into a Lua table in `run`, or use `near`";

static const wording wordings[] = {
    [TLC_EXIT_ERROR] = {"raises an error", NULL, "see the error itself"},
    [TLC_EXIT_ORDER] = {"depends on the entities before it, through ", "",
                        "blocks need entities that only add to, or overwrite, the numbers that they share"},
    [TLC_EXIT_SURPRISE] = {"finds a function, a reference or a type of value that its table did not hold before", NULL,
                           "keep plain data of one type in such a table"},
    [TLC_EXIT_UNLIKELY] = {"meets ", "", "check where that value comes from"},
    [TLC_EXIT_STRUCTURE] = {"calls world:", "", NEEDS_NOTHING},
    [TLC_EXIT_CALL] = {"calls ", "", NEEDS_NOTHING},
    [TLC_EXIT_TEXT] = {"makes a string with ", "", "use an enum or a number, and make the text where it is shown"},
    [TLC_EXIT_RESIZE] = {"adds to or removes from ", "", NEEDS_NOTHING},
    [TLC_EXIT_ESCAPE] = {"keeps a reference, a string or a new table in ", "", NEEDS_NOTHING},
    [TLC_EXIT_VARIED] = {"uses a value that may be too many things", NULL, NEEDS_NOTHING},
    [TLC_EXIT_LOOP] = {"loops for long", NULL, NEEDS_NOTHING},
    [TLC_EXIT_SIZE] = {"recurses, or does too much for one kernel", NULL, "use a loop, or split the system"},
    [TLC_EXIT_OTHER] = {"has ", "", NEEDS_NOTHING},
};

// The same for what the general tier leaves to Lua.
static const wording note_wordings[] = {
    [TLG_CALLS_C] = {"calls the C function ", "",
                     "that costs what it does in plain Lua, so if this is costly, call it less often"},
    [TLG_CALLS_LUA] = {"has the interpreter run ", ", which is one of many functions that are called here",
                       "make such functions once, and choose among a few"},
    [TLG_RECURSES] = {"has the interpreter run ", ", which calls itself",
                      "use a loop and a stack if it reads many fields"},
    [TLG_CALLS_SLOWLY] = {"takes the slow way through ", "", "with these arguments it costs what it does in plain Lua"},
    [TLG_LEAVES_TO_LUA] = {"leaves ", " to the interpreter",
                           "that is for a C metamethod, a value of an unusual type or an error"},
};

// Advice for particular functions. A name that ends in a dot stands for a whole library.
static const char *const call_advice[][2] = {
    {"coroutine.", "a coroutine runs in the interpreter, so leave loops over many entities to systems"},
    {"world:spawn",
     "it is fastest with tables that are written in the call, no links, and types that no observer watches"},
    {"world:set", "it is fastest with a table that is written in the call, and a type that no observer watches"},
    {"world:add", "it is fastest with a type that no observer watches, and any table written in the call"},
    {"world:send", "it is fastest with a table that is written in the call"},
    {"world:remove", "it is fastest with a type that no observer watches"},
    {"world:destroy", "it is fastest when no observer watches the entity's components, links or children"},
    {"world:disable", "it is fastest in a world where no query is observed"},
    {"world:enable", "it is fastest in a world where no query is observed"},
    {"world:link", "it is fastest with a relation that no observer watches, and any table written in the call"},
    {"world:unlink", "it is fastest with a relation that no observer watches"},
};

static const char *advice_for(const tlg_note *note) {
    for (size_t i = 0; i < sizeof call_advice / sizeof *call_advice; i++) {
        const char *name = call_advice[i][0];
        size_t length = strlen(name);
        if (name[length - 1] == '.' ? strncmp(note->detail, name, length) == 0 : strcmp(note->detail, name) == 0)
            return call_advice[i][1];
    }
    return note_wordings[note->topic].advice;
}

TIDE_PRINTF(3) static void append(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static void append_site(char *text, size_t size, const tlc_site *site, const char *outcome) {
    const wording *words = &wordings[site->cause];
    bool nests_loop = site->cause == TLC_EXIT_CALL && site->detail && strcmp(site->detail, "iter") == 0;
    if (text[0]) append(text, size, "\n");
    if (site->source) append(text, size, "%s:%d: ", site->source, site->line);
    append(text, size, "%s: it %s", outcome, words->before);
    if (words->after) append(text, size, "%s%s", site->detail ? site->detail : "this", words->after);
    append(text, size, "; %s", nests_loop ? COPY_MATCHES : words->advice);
}

// Checks that have never failed are left out, but calls that are waiting in a branch are worth knowing of.
static bool is_worth_telling(const tlc_program *program, const tlc_site *site) {
    if (!program->kernel) return site == &program->sites[program->last_exit];
    return site->count || (site->reachable && (site->cause == TLC_EXIT_STRUCTURE || site->cause == TLC_EXIT_CALL));
}

static void append_exit(char *text, const tlc_program *program, const tlc_site *site) {
    if (!site->count) {
        append_site(text, REASON_SIZE, site,
                    program->kernel ? "no entity has left the kernel here yet"
                                    : "it has no kernel, as no entity gets past here");
        return;
    }
    // In whole tenths, so that the locale has no say.
    unsigned tenths = (unsigned)(((uint64_t)site->count * 1000 + program->rows / 2) / program->rows);
    char outcome[64] = "under 0.1% of entities leave the kernel";
    if (tenths) snprintf(outcome, sizeof outcome, "%u.%u%% of entities leave the kernel", tenths / 10, tenths % 10);
    append_site(text, REASON_SIZE, site, outcome);
}

static void append_exits(char *text, const tlc_program *program) {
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

static void append_line(char *text, const char *line) { append(text, REASON_SIZE, "%s%s", text[0] ? "\n" : "", line); }

static const tlg_note *notes_of(const tl_routine *routine, int profiles) {
    return routine && routine->programs[profiles] ? tlg_notes(routine->programs[profiles]) : NULL;
}

static bool comes_before(const tlg_note *a, const tlg_note *b) {
    return a->count > b->count || (a->count == b->count && a < b);
}

static void append_notes(char *text, const tl_routine *routine) {
    const tlg_note *notes = notes_of(routine, routine->programs[1] != NULL), *told = NULL;
    for (const tlg_note *note = notes; note; note = note->next) {
        if (note->topic != TLG_NO_MEMBER) continue;
        append_line(text, note->source);
        append(text, REASON_SIZE, ":%d: %s, so this comparison is never true; check its spelling", note->line,
               note->detail);
    }
    for (int line = 0; line < MAX_NOTES; line++) {
        const tlg_note *next = NULL;
        for (const tlg_note *note = notes; note; note = note->next)
            if (note->count && note->topic <= TLG_LEAVES_TO_LUA && note->source[0] &&
                (!told || comes_before(told, note)) && (!next || comes_before(note, next)))
                next = note;
        if (!(told = next)) return;
        const wording *words = &note_wordings[next->topic];
        append_line(text, next->source);
        append(text, REASON_SIZE, ":%d: it %s%s%s; %s", next->line, words->before,
               next->detail[0] ? next->detail : "a function", words->after, advice_for(next));
    }
}

// Returns the name of the routine's tier.
static const char *explain(char *text, const tl_routine *routine, tl_tier tier) {
    const char *refusal = !routine->compile      ? "compiling is switched off"
                          : routine->traced      ? "a debugger's line hook is set"
                          : routine->programs[0] ? tlg_refusal(routine->programs[0])
                                                 : NULL;
    if (tier == TL_INTERPRETER && (!refusal || !strstr(text, refusal)))
        append_line(text, refusal ? refusal : "it calls out so often that the interpreter is faster");
    if (routine->compile && !routine->traced) append_notes(text, routine);
    return tier == TL_BLOCKS ? "blocks" : tier == TL_GENERAL ? "general" : "interpreter";
}

static tl_tier tier_of(const tl_each *each) {
    const tl_routine *routine = &each->routine;
    bool has_kernel = each->blocks.program && each->blocks.program->kernel;
    if (!routine->compile || (routine->traced && !each->rows[TL_BLOCKS])) return TL_INTERPRETER;
    if (each->rows[TL_INTERPRETER] > each->rows[TL_GENERAL] + each->rows[TL_BLOCKS] && routine->chooser.trials == 0)
        return TL_INTERPRETER;
    return routine->chooser.tier == TL_BLOCKS && !has_kernel ? TL_GENERAL : routine->chooser.tier;
}

static void explain_blocks(char *text, const tl_each *each) {
    const tl_blocks *blocks = &each->blocks;
    if (!each->routine.compile || each->routine.traced) return;
    if (blocks->program) append_exits(text, blocks->program);
    if (!blocks->program && blocks->failure[0]) {
        append_line(text, "it has no kernel: ");
        append(text, REASON_SIZE, "%s", blocks->failure);
    }
    if (blocks->program && blocks->program->kernel && each->routine.chooser.tier != TL_BLOCKS)
        append_line(text, "its kernel costs more than taking one entity at a time, so it is not used");
}

// What timing a line adds to it.
static double cost_of_timing(void) {
    enum { READINGS = 32 };
    double least = 1;
    for (int round = 0; round < 4; round++) {
        double began = td_seconds(), ended = began;
        for (int i = 0; i < READINGS; i++) ended = td_seconds();
        if (ended - began < least) least = ended - began;
    }
    return least / READINGS;
}

static double add_lines(const tl_routine *routine, tl_report *report, size_t *count) {
    const size_t most = sizeof report->lines / sizeof *report->lines;
    double total = 0, timing = notes_of(routine, true) ? cost_of_timing() : 0;
    for (const tlg_note *note = notes_of(routine, true); note; note = note->next) {
        if (note->topic != TLG_LINE) continue;
        size_t at = *count;
        double seconds = note->seconds - timing * (double)note->count, least = note->seconds / 32;
        if (seconds < least) seconds = least;
        total += seconds;
        *count += *count < most;
        for (; at && report->lines[at - 1].share < seconds; at--)
            if (at < most) report->lines[at] = report->lines[at - 1];
        if (at < most) report->lines[at] = (tide_line_cost){note->source, note->line, seconds};
    }
    return total;
}

void tl_describe_system(const tl_routine *run, const tl_each *each, tl_report *report, tide_script_info *info) {
    report->reason[0] = '\0';
    if (run) info->tier = explain(report->reason, run, run->last);
    if (each) {
        const tl_signature *signature = &each->routine.signature;
        bool had_no_events = signature->event && each->frame != tide_frame(signature->world->core);
        explain_blocks(report->reason, each);
        info->tier = explain(report->reason, &each->routine, tier_of(each));
        info->general = had_no_events ? 0 : each->rows[TL_GENERAL];
        info->interpreted = had_no_events ? 0 : each->rows[TL_INTERPRETER];
    }
    info->compiled = strcmp(info->tier, "interpreter") != 0;
    info->reason = report->reason[0] ? report->reason : NULL;
    info->lines = report->lines;
    double total = add_lines(run, report, &info->line_count);
    total += add_lines(each ? &each->routine : NULL, report, &info->line_count);
    for (size_t i = 0; i < info->line_count; i++)
        report->lines[i].share = total > 0 ? report->lines[i].share / total : 0;
}

static int push_text(lua_State *L) {
    const tide_bytes *bytes = lua_touserdata(L, 1);
    lua_pushlstring(L, bytes->data, bytes->length);
    return 1;
}

static void push_kernel_listing(lua_State *L, const tl_each *each) {
    const tlc_program *program = each->blocks.program;
    // The listing names fields, whose names go with their types.
    if (!program || !program->kernel || program->types_version != *each->routine.signature.world->types_version) {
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

void tl_push_listing(lua_State *L, const tl_routine *run, const tl_each *each) {
    const tl_routine *routine = each ? &each->routine : run;
    if (each && tier_of(each) == TL_BLOCKS)
        push_kernel_listing(L, each);
    else if (routine->programs[0])
        tlg_push_listing(L, routine->programs[0]);
    else
        lua_pushnil(L);
}
