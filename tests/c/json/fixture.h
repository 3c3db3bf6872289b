// For tests of scenes: a small game's types, a folder of the test's own, and JSON written with single quotes.
#ifndef SCENE_FIXTURE_H
#define SCENE_FIXTURE_H

#include "type_fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <tide/save.h>
#include <tide/scene.h>
#include <unistd.h>

static tide_type_id Pos, Link, Mark, Score, Unit;
static char folder[64];
static tide_bytes written;

static inline void declare_game(void) {
    Pos = STRUCT("Pos", FIELD("x", TIDE_F32), FIELD("y", TIDE_F64));
    Link = STRUCT("Link", FIELD("to", TIDE_ENTITY), FIELD("all", LIST(TIDE_ENTITY)));
    Mark = TAG("Mark");
    Score = STRUCT("Score", FIELD("points", TIDE_I64), FIELD("leader", TIDE_ENTITY));
    tide_type_id mood = ENUM("Mood", MEMBER("calm", 0), MEMBER("wild", 5, .attributes.was = "mad"));
    Unit = STRUCT("Unit", FIELD("health", TIDE_U8, .default_value = &(uint8_t){100}, .attributes.was = "hp"),
                  FIELD("title", TIDE_STRING), FIELD("mood", mood), FIELD("home", Pos), FIELD("extra", TIDE_ANY),
                  FIELD("can", FLAGS("Can", MEMBER("swim", 1), MEMBER("fly", 2))), FIELD("pair", ARRAY(TIDE_I8, 2)),
                  FIELD("path", LIST(Pos)), FIELD("stock", MAP(TIDE_I32, TIDE_STRING)), FIELD("tags", SET(TIDE_STRING)),
                  FIELD("grudges", MAP(TIDE_ENTITY, TIDE_I32)), FIELD("awake", TIDE_BOOL),
                  FIELD("shape", VARIANT("Shape", FIELD("at", Pos), FIELD("link", Link))),
                  FIELD("cache", TIDE_I32, .attributes.transient = true));
}

static inline void start_scenes(void) {
    strcpy(folder, "/tmp/tide-scenes-XXXXXX");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    open_world();
    declare_game();
}

// Returns its exit status.
static inline int shell(const char *format, ...) {
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    return system(command); // NOLINT(cert-env33-c)
}

static inline void finish_scenes(void) {
    tide_bytes_free(&written);
    shell("rm -r %s", folder);
    close_world();
}

#define SCENE_SUITE(name) TestSuite(name, .init = start_scenes, .fini = finish_scenes, .timeout = 600)

static inline void start_again(void) {
    tide_bytes_free(&written);
    close_world();
    open_world();
    declare_game();
}

// Formats, and turns single quotes into double. The last few results stay valid.
static inline const char *json(const char *format, ...) {
    static char texts[4][16384];
    static unsigned turn;
    char *text = texts[turn++ % 4];
    va_list arguments;
    va_start(arguments, format);
    CHECK(vsnprintf(text, sizeof texts[0], format, arguments) < (int)sizeof texts[0]);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;) *quote = '"';
    return text;
}

static inline void write_bytes(const char *path, const void *data, size_t length) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(data, 1, length, file) == length && fclose(file) == 0);
}

static inline void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

// The last result stays valid.
static inline const char *read_text(const char *path) {
    static char text[16384];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static inline tide_status load(const char *text) { return tide_from_json(world, text, strlen(text), NULL); }

// Without white space outside strings. It shares json's results.
static inline const char *squeezed(const char *text) {
    char *copy = (char *)json("%*s", (int)strlen(text), ""), *to = copy;
    for (bool quoted = false; *text; text++) {
        if (*text == '"') quoted = !quoted;
        if (quoted && *text == '\\') *to++ = *text++;
        if (quoted || (*text != ' ' && *text != '\n')) *to++ = *text;
    }
    *to = '\0';
    return copy;
}

static inline const char *scene_text(void) {
    OK(tide_to_json(world, NULL, 0, &written));
    return written.data;
}

#define SAME_JSON(text, ...) cr_assert_str_eq(squeezed(text), squeezed(json(__VA_ARGS__)))
#define ENTITIES_ARE(items) SAME_JSON(scene_text(), "{'format': 1, 'entities': [%s]}", items)
#define LOAD_ENTITIES(items) OK(load(json("{'entities': [%s]}", items)))
#define WRITE_ENTITIES(path, items) write_text(path, json("{'entities': [%s]}", items))

static inline const char *value_text(tide_place place) {
    OK(tide_value_to_json(place.type, place.value, &written));
    return written.data;
}

static inline tide_status read_value(tide_place place, const char *text) {
    return tide_value_from_json(place.type, place.value, text, strlen(text));
}

static inline uint64_t world_hash(void) {
    uint64_t hash = 0;
    OK(tide_hash(world, &hash));
    return hash;
}

static inline tide_entity named(const char *name) {
    CHECK(tide_find(world, name));
    return tide_find(world, name);
}

static inline tide_entity link_of(tide_entity entity) {
    return *(tide_entity *)at(component(entity, Link), "to").value;
}

static inline tide_prefab *prefab_at(const char *path) {
    tide_prefab *prefab = NULL;
    OK(tide_prefab_load(world, path, &prefab));
    return prefab;
}

static inline tide_entity instance_of(tide_prefab *prefab) {
    tide_entity first = 0;
    OK(tide_instantiate(prefab, NULL, &first));
    return first;
}

// The load of these bytes must fail with a message that holds `message`, and change nothing.
static inline void refused_bytes(tide_status status, const char *text, size_t length, const char *message) {
    uint64_t before = world_hash();
    write_bytes("level.json", text, length);
    tide_status got = tide_load_scene(world, "level.json", NULL);
    if (got != status || !strstr(tide_error(world), message))
        cr_assert_fail("%.200s\ngave %d: %s\nnot %d: %s", text, got, tide_error(world), status, message);
    CHECK(world_hash() == before);
}

static inline void refused(const char *text, const char *message) {
    refused_bytes(TIDE_CORRUPT, text, strlen(text), message);
}

#endif
