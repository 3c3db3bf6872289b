// `tide types` and `tide schema`: a script's types, as texts for editors.
#include "cli.h"

#include "meta_files.h"

#include <stdio.h>
#include <string.h>

// Prints the text if `ok`, and frees it and the game.
static int finish(tc_game *game, bool ok, tide_bytes *text) {
    int code = ok ? tc_output(text->data, text->length) : TC_FAILED;
    if (code == TC_OK && text->length > 0 && text->data[text->length - 1] != '\n') code = tc_output("\n", 1);
    tide_bytes_free(text);
    tc_game_close(game);
    return code;
}

// Joins the files as one module. ecs.lua is the first, and gives it its `---@meta` line and its ending.
static int print_module_annotations(void) {
    static const char ending[] = "\nreturn ecs\n";
    int code = TC_OK;
    for (const struct meta_files_file *file = meta_files; file->name && code == TC_OK; file++) {
        size_t skipped = file == meta_files ? 0 : strcspn(file->data, "\n");
        size_t cut = file == meta_files ? strlen(ending) : 0;
        code = tc_output(file->data + skipped, file->size - skipped - cut);
    }
    return code == TC_OK ? tc_output(ending, strlen(ending)) : code;
}

int tc_types(const tc_options *options) {
    if (!options->file) return print_module_annotations();
    tc_game game;
    tide_bytes text = {0};
    bool ok =
        tc_game_open(&game, options, TC_TO_STDERR) && tc_game_check(&game, tide_lua_annotations(game.world, &text));
    if (ok && !tide_type_next(game.world, 0))
        tide_warn(game.world, "%s declares no types in ecs.world()", options->file);
    return finish(&game, ok, &text);
}

#ifdef TIDE_JSON

static bool find_type(const tc_game *game, const tc_options *options, tide_type_id *type) {
    *type = options->type ? tide_type_find(game->world, options->type) : 0;
    if (*type || !options->type) return true;
    fprintf(stderr, "tide: %s declares no type '%s' (it has", options->file, options->type);
    const char *separator = " ";
    for (tide_type_id id = tide_type_next(game->world, 0); id; id = tide_type_next(game->world, id), separator = ", ") {
        fprintf(stderr, "%s%s", separator, tide_type_get(game->world, id)->name);
    }
    fputs(tide_type_next(game->world, 0) ? ")\n" : " none)\n", stderr);
    return false;
}

int tc_schema(const tc_options *options) {
    tc_game game;
    tide_bytes text = {0};
    tide_type_id type = 0;
    bool ok = tc_game_open(&game, options, TC_TO_STDERR) && find_type(&game, options, &type) &&
              tc_game_check(&game, tide_schema(game.world, type, &text));
    return finish(&game, ok, &text);
}

#else

int tc_schema(const tc_options *options) {
    (void)options;
    fputs("tide: this build has no JSON (TIDE_JSON was off)\n", stderr);
    return TC_FAILED;
}

#endif
