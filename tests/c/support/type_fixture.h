// For tests of types: a world whose allocations are counted and can be failed, and short ways to declare and to check.
#ifndef TYPE_FIXTURE_H
#define TYPE_FIXTURE_H

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <tide/tide.h>

enum { FIRST_ID = 64 }; // in a world without a typelist

static tide_world *world;
static struct {
    size_t live, calls;
    size_t countdown; // the allocation that fails, counting from one; zero for none
} metered;

static inline void *metered_allocate(void *context, size_t size, size_t align) {
    (void)context;
    void *memory = NULL;
    metered.calls++;
    if ((metered.countdown && --metered.countdown == 0) || posix_memalign(&memory, align, size) != 0) return NULL;
    metered.live += size;
    return memory;
}

static inline void metered_release(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)align;
    metered.live -= size;
    free(memory);
}

static inline void open_world(void) {
    world = tide_world_new(&(tide_world_desc){.allocator = {metered_allocate, metered_release, NULL}});
    cr_assert_not_null(world);
}

// Criterion only warns of a failure in a suite's `fini`, so a leak aborts.
static inline void close_world(void) {
    if (tide_world_free(world) == TIDE_OK && metered.live == 0) return;
    cr_log_error("%zu bytes leaked", metered.live);
    abort();
}

#define TYPE_SUITE(name) TestSuite(name, .init = open_world, .fini = close_world, .timeout = 300)

// cr_assert costs a message to the runner even when it passes, which loops cannot afford.
#define CHECK(...)                                                                                                     \
    do {                                                                                                               \
        if (!(__VA_ARGS__)) cr_assert_fail("%s (last error: %s)", #__VA_ARGS__, tide_error(world));                    \
    } while (0)
#define OK(...) CHECK((__VA_ARGS__) == TIDE_OK)
#define FAILS(status, text, ...) CHECK((__VA_ARGS__) == (status) && strstr(tide_error(world), text))

// Fails each allocation of `call` in turn until it succeeds, and runs the statement that follows after each failure.
#define AFTER_EACH_FAILURE(...) for (size_t turn = 1; metered.countdown = turn, ran_out_of_memory(__VA_ARGS__); turn++)

static inline bool ran_out_of_memory(tide_status status) {
    metered.countdown = 0;
    CHECK(status == TIDE_OK || (status == TIDE_NO_MEMORY && strstr(tide_error(world), "memory")));
    return status != TIDE_OK;
}

// For seeded tests, which the long run of CI repeats more often.
static inline int rounds(int usual) {
    const char *factor = getenv("TIDE_LONG");
    return factor && *factor ? usual * (int)strtol(factor, NULL, 10) : usual;
}

#define COUNT_OF(T, ...) (sizeof((T[]){__VA_ARGS__}) / sizeof(T))
#define FIELDS(...) .fields = (tide_field_desc[]){__VA_ARGS__}, .field_count = COUNT_OF(tide_field_desc, __VA_ARGS__)
#define MEMBERS(...) .members = (tide_member[]){__VA_ARGS__}, .member_count = COUNT_OF(tide_member, __VA_ARGS__)
#define FIELD(field_name, ...)                                                                                         \
    { .name = field_name, .type.id = __VA_ARGS__ }
#define MEMBER(member_name, ...)                                                                                       \
    { .name = member_name, .value = __VA_ARGS__ }
#define TEXT(literal) (&(tide_string){literal, sizeof(literal) - 1})

// These take the members of a descriptor, and give a status.
#define DECLARE(...) tide_type_declare(world, &(tide_type_desc){__VA_ARGS__}, NULL)
#define DECLARE_SCRIPTED(type_name, ...) DECLARE(.name = type_name, .scripted = true, __VA_ARGS__)

// These must succeed, and give the id.
#define TYPE(...) declared(&(tide_type_desc){__VA_ARGS__})
#define SCRIPTED(type_name, ...) TYPE(.name = type_name, .scripted = true, __VA_ARGS__)
#define STRUCT(type_name, ...) SCRIPTED(type_name, FIELDS(__VA_ARGS__))
#define TAG(type_name) SCRIPTED(type_name, .field_count = 0)
#define ENUM(type_name, ...) SCRIPTED(type_name, .kind = TIDE_KIND_ENUM, MEMBERS(__VA_ARGS__))
#define FLAGS(type_name, ...) SCRIPTED(type_name, .kind = TIDE_KIND_FLAGS, MEMBERS(__VA_ARGS__))
#define VARIANT(type_name, ...) SCRIPTED(type_name, .kind = TIDE_KIND_VARIANT, FIELDS(__VA_ARGS__))
#define ARRAY(of, count) TYPE(.kind = TIDE_KIND_ARRAY, .element.id = (of), .length = (count))
#define LIST(of) TYPE(.kind = TIDE_KIND_LIST, .element.id = (of))
#define MAP(by, of) TYPE(.kind = TIDE_KIND_MAP, .key.id = (by), .element.id = (of))
#define SET(by) TYPE(.kind = TIDE_KIND_SET, .key.id = (by))

static inline tide_type_id declared(const tide_type_desc *desc) {
    tide_type_id id = 0;
    OK(tide_type_declare(world, desc, &id));
    return id;
}

static inline const tide_type *type_of(tide_type_id id) { return tide_type_get(world, id); }

// A default value, for discard.
static inline tide_place fresh(tide_type_id id) {
    tide_place place = {type_of(id), tide_value_new(type_of(id), NULL)};
    CHECK(place.value);
    return place;
}

static inline void discard(tide_place place) { tide_value_free(place.type, place.value); }

static inline tide_place component(tide_entity entity, tide_type_id id) {
    return (tide_place){type_of(id), (void *)tide_get_id(world, entity, id)};
}

static inline tide_place editing(tide_entity entity, tide_type_id id) {
    return (tide_place){type_of(id), tide_edit_id(world, entity, id)};
}

static inline tide_place resource(tide_type_id id) {
    return (tide_place){type_of(id), (void *)tide_get_resource_id(world, id)};
}

static inline tide_entity spawn_with(tide_type_id id) {
    tide_entity entity = tide_spawn(world);
    OK(tide_set_id(world, entity, id, NULL));
    return entity;
}

static inline tide_place at(tide_place place, const char *path) {
    OK(tide_path_find(place.type, place.value, path, &place));
    return place;
}

static inline double number_at(tide_place place, const char *path) {
    double number = 0;
    OK(tide_path_get(place.type, place.value, path, TIDE_F64, &number));
    return number;
}

static inline void set_number(tide_place place, const char *path, double number) {
    OK(tide_path_set(place.type, place.value, path, TIDE_F64, &number));
}

// These two are for a string, an enum or flags.
static inline bool has_text(tide_place place, const char *path, const char *expected) {
    place = at(place, path);
    if (place.type->kind == TIDE_STRING) {
        const tide_string *string = place.value;
        return strcmp(string->length ? string->data : "", expected) == 0;
    }
    tide_bytes text = {0};
    OK(tide_members_format(place.type, place.value, &text));
    bool same = strcmp(text.data, expected) == 0;
    tide_bytes_free(&text);
    return same;
}

static inline void set_text(tide_place place, const char *path, const char *text) {
    place = at(place, path);
    OK(place.type->kind == TIDE_STRING ? tide_string_set(place.type, place.value, text, strlen(text))
                                       : tide_members_parse(place.type, place.value, text));
}

// Appends a default element to a list, or gives a key of a map the default, and returns that.
static inline tide_place push(tide_place place, const char *path) {
    place = at(place, path);
    size_t count = tide_list_count(place.type, place.value);
    OK(tide_list_insert(place.type, place.value, count, NULL));
    return (tide_place){place.type->element, tide_list_at(place.type, place.value, count)};
}

static inline tide_place put(tide_place place, const char *path, const void *key) {
    place = at(place, path);
    OK(tide_map_set(place.type, place.value, key, NULL));
    return (tide_place){place.type->element, tide_map_find(place.type, place.value, key)};
}

#endif
