// JSON Schema 2020-12 for the form that scenes are written in. Each named type is defined once, under $defs.
// A type's own schema enforces its `min` and `max`. A scene's only notes them, since a world may hold any value.
#include "scene/read.h"
#include "world/world.h"
#include "json/value_write.h"

#include <math.h>
#include <stdio.h>
#include <tide/scene.h>
#include <tide/vector.h>

#define LINK_TYPE "\"type\": [\"string\", \"null\"]"
#define PATCH_REFERENCE "{ \"$ref\": \"#/properties/entities/items/properties/components\" }"

typedef struct schema {
    tide_world *world;
    td_output out;
    td_value_writer defaults;
    bool for_scenes;
    TD_ARRAY(const tide_type *) definitions; // in the order first used
    td_lookup defined;                       // their ids
} schema;

static void put_shape(schema *s, const tide_type *type, const tide_attributes *outer);

// Takes keys and values that are JSON already.
static void put_keywords(schema *s, const char *json) {
    td_put_comma(&s->out);
    td_put(&s->out, json);
}

static void open_object(schema *s, const char *key) {
    td_put_key(&s->out, key);
    td_put(&s->out, "{");
}

static void put_note(schema *s, const char *key, const char *text) {
    if (!text) return;
    td_put_key(&s->out, key);
    td_put_text(&s->out, text);
}

static void put_number(schema *s, const char *key, tide_bound bound) {
    if (!bound.given || !isfinite(bound.value)) return;
    td_put_key(&s->out, key);
    td_put_float(&s->out, bound.value, false);
}

static void put_notes(schema *s, const tide_attributes *attributes, const char *title) {
    put_note(s, "title", attributes->label ? attributes->label : title);
    put_note(s, "description", attributes->tooltip);
    if (attributes->readonly) put_keywords(s, "\"readOnly\": true");
    put_note(s, "x-category", attributes->category);
    if (attributes->hidden) put_keywords(s, "\"x-hidden\": true");
    put_number(s, "x-step", attributes->step);
    if (!s->for_scenes) return;
    put_number(s, "x-minimum", attributes->min);
    put_number(s, "x-maximum", attributes->max);
}

static uint32_t no_rank(void *context, tide_entity entity) {
    (void)context, (void)entity;
    return 0;
}

// A default that a scene could not hold is left out.
static void put_default(schema *s, const tide_type *type, const void *value) {
    td_output *text = &s->defaults.out;
    text->bytes.length = 0;
    s->defaults.refused = false;
    td_value_write(&s->defaults, type, value, NULL, &(td_trail){.name = type->name});
    td_output_check(&s->out, text->status);
    if (s->defaults.refused) return;
    td_put_key(&s->out, "default");
    td_put_bytes(&s->out, text->bytes.data, text->bytes.length);
}

// The name is a JSON pointer's step inside a URI's fragment, and is escaped for both.
static void put_reference(schema *s, const tide_type *type) {
    size_t cursor = 0;
    uint32_t id = 0;
    while ((id = td_lookup_next(&s->defined, type->id, &cursor)) != 0 && id != type->id) {}
    if (!id && !TD_PUSH(s->out.heap, s->definitions, type)) td_output_check(&s->out, TIDE_NO_MEMORY);
    if (!id) td_output_check(&s->out, td_lookup_insert(s->out.heap, &s->defined, type->id, type->id));
    put_keywords(s, "\"$ref\": \"#/$defs/");
    for (const char *at = type->name; *at; at++) {
        char text[sizeof "%00"] = {*at};
        bool plain = ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') || (*at >= '0' && *at <= '9') || strchr("_-.", *at);
        if (*at == '~' || *at == '/')
            snprintf(text, sizeof text, "~%d", *at == '/');
        else if (!plain)
            snprintf(text, sizeof text, "%%%02X", (unsigned char)*at);
        td_put(&s->out, text);
    }
    td_put(&s->out, "\"");
}

// `outer` are the attributes of the field that has the type, whose range reaches through unnamed containers.
static void put_use(schema *s, const tide_type *type, const tide_attributes *outer) {
    if (type->id <= TIDE_ANY || td_type_of(type)->unnamed) {
        put_shape(s, type, outer);
        return;
    }
    put_reference(s, type);
    if (s->for_scenes || !outer) return;
    put_number(s, "minimum", outer->min);
    put_number(s, "maximum", outer->max);
}

static void put_inner(schema *s, const char *key, const tide_type *type, const tide_attributes *outer) {
    open_object(s, key);
    put_use(s, type, outer);
    td_put_close(&s->out);
}

static void put_integer_limit(schema *s, const char *key, td_whole limit, tide_bound hint, bool is_upper) {
    double edge = limit.negative ? -(double)limit.magnitude : (double)limit.magnitude;
    if (hint.given && isfinite(hint.value) && (is_upper ? hint.value < edge : hint.value > edge)) {
        put_number(s, key, hint);
        return;
    }
    td_put_key(&s->out, key);
    td_put_integer(&s->out, (int64_t)td_whole_bits(limit), !limit.negative);
}

static void put_numeric(schema *s, tide_kind kind, const tide_attributes *outer) {
    tide_bound none = {0}, min = outer && !s->for_scenes ? outer->min : none;
    tide_bound max = outer && !s->for_scenes ? outer->max : none;
    if (kind < TIDE_F32) {
        put_keywords(s, "\"type\": \"integer\"");
        put_integer_limit(s, "minimum", td_whole_lowest(kind), min, false);
        put_integer_limit(s, "maximum", td_whole_highest(kind), max, true);
        return;
    }
    bool floored = min.given && isfinite(min.value), capped = max.given && isfinite(max.value);
    put_keywords(s, floored && capped ? "\"type\": \"number\"" : "\"type\": [\"number\", \"string\"]");
    if (!floored && !capped) put_note(s, "pattern", "^(NaN|-?Infinity)$");
    if (floored != capped) put_note(s, "pattern", floored ? "^Infinity$" : "^-Infinity$");
    put_number(s, "minimum", min);
    put_number(s, "maximum", max);
}

static void put_members(schema *s, const tide_type *type) {
    bool annotated = false;
    put_keywords(s, "\"type\": \"string\", \"enum\": [");
    for (size_t i = 0; i < type->member_count; i++) {
        td_put_comma(&s->out);
        td_put_text(&s->out, type->members[i].name);
        annotated = annotated || type->members[i].attributes.label || type->members[i].attributes.tooltip;
    }
    td_put(&s->out, "]");
    if (!annotated) return;
    put_keywords(s, "\"oneOf\": [");
    for (size_t i = 0; i < type->member_count; i++) {
        put_keywords(s, "{");
        put_note(s, "const", type->members[i].name);
        put_notes(s, &type->members[i].attributes, NULL);
        td_put_close(&s->out);
    }
    td_put(&s->out, "]");
}

static void put_fields(schema *s, const tide_type *type) {
    bool is_struct = type->kind == TIDE_KIND_STRUCT;
    const char *initial = td_type_default(type);
    put_keywords(s, type->field_count ? "\"type\": \"object\"" : "\"type\": [\"boolean\", \"object\"]");
    open_object(s, "properties");
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (is_struct && td_field_transient(field)) continue;
        open_object(s, field->name);
        put_notes(s, &field->attributes, NULL);
        if (td_field_transient(field))
            put_keywords(s, "\"type\": \"null\"");
        else
            put_use(s, field->type, &field->attributes);
        if (is_struct) put_default(s, field->type, field->type->size ? initial + field->offset : "");
        td_put_close(&s->out);
    }
    td_put_close(&s->out);
    put_keywords(s, "\"additionalProperties\": false");
    if (!is_struct) put_keywords(s, "\"minProperties\": 1, \"maxProperties\": 1");
}

static void put_collection(schema *s, const tide_type *type, const tide_attributes *outer) {
    put_keywords(s, type->kind == TIDE_KIND_MAP ? "\"type\": \"object\"" : "\"type\": \"array\"");
    if (type->kind == TIDE_KIND_FLAGS) {
        open_object(s, "items");
        put_members(s, type);
        td_put_close(&s->out);
    } else if (type->kind == TIDE_KIND_SET && type->key->kind == TIDE_ENTITY) {
        put_keywords(s, "\"items\": { \"type\": \"string\" }");
    } else if (type->kind != TIDE_KIND_MAP) {
        put_inner(s, "items", type->key ? type->key : type->element, outer);
    } else {
        if (type->key->kind == TIDE_KIND_ENUM) put_inner(s, "propertyNames", type->key, NULL);
        if (type->key->kind <= TIDE_U64) put_keywords(s, "\"propertyNames\": { \"pattern\": \"^-?[0-9]+$\" }");
        put_inner(s, "additionalProperties", type->element, outer);
    }
    if (type->kind == TIDE_KIND_ARRAY) put_number(s, "maxItems", (tide_bound){true, (double)type->length});
    if (type->kind == TIDE_KIND_FLAGS || type->kind == TIDE_KIND_SET) put_keywords(s, "\"uniqueItems\": true");
}

static void put_shape(schema *s, const tide_type *type, const tide_attributes *outer) {
    if (type->proxy) {
        put_use(s, type->proxy, outer);
        return;
    }
    switch (type->kind) {
    case TIDE_BOOL: put_keywords(s, "\"type\": \"boolean\""); break;
    case TIDE_STRING: put_keywords(s, "\"type\": \"string\""); break;
    case TIDE_ENTITY: put_keywords(s, LINK_TYPE); break;
    case TIDE_ANY: break;
    case TIDE_KIND_ENUM: put_members(s, type); break;
    case TIDE_KIND_STRUCT:
    case TIDE_KIND_VARIANT: put_fields(s, type); break;
    case TIDE_KIND_FLAGS:
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST:
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: put_collection(s, type, outer); break;
    case TIDE_KIND_OPAQUE: put_keywords(s, "\"not\": {}"); break;
    default: put_numeric(s, type->kind, outer); break;
    }
}

static void put_definition(schema *s, const tide_type *type) {
    put_notes(s, &type->attributes, type->name);
    if (tide_vector_size(type)) put_note(s, "x-vector", strchr(type->name, '.') + 1);
    put_shape(s, type, &type->attributes);
}

// One link, or an array of them.
static void put_link_schema(schema *s, const tide_type *relation) {
    for (int in_array = 0; in_array <= 1; in_array++) {
        put_keywords(s, in_array ? "{ \"type\": \"array\"" : "\"anyOf\": [{");
        if (in_array && relation->attributes.exclusive) put_keywords(s, "\"maxItems\": 1");
        if (in_array) open_object(s, "items");
        put_keywords(s, "\"type\": [\"string\", \"object\"], \"properties\": { \"target\": { \"type\": \"string\" }");
        put_inner(s, "value", relation, NULL);
        if (relation->attributes.symmetric) put_keywords(s, "\"source\": { \"type\": \"string\" }");
        td_put(&s->out, " }, \"additionalProperties\": false, \"anyOf\": [{ \"required\": [\"target\"] }");
        if (relation->attributes.symmetric) put_keywords(s, "{ \"required\": [\"source\"] }");
        td_put(&s->out, in_array ? "] } }" : "] }");
    }
    put_keywords(s, "{ \"type\": \"null\" }]");
}

// An object with a property for each struct, by name. Only an entity's may have relations.
static void put_structs(schema *s, const char *key, bool removable) {
    td_keys structs = {0};
    for (tide_type_id id = 0; (id = tide_type_next(s->world, id)) != 0;) {
        const tide_type *type = tide_type_get(s->world, id);
        td_key entry = {.text = {type->name, strlen(type->name)}, .key = type};
        bool fits = removable || !type->attributes.relation;
        if (fits && type->kind == TIDE_KIND_STRUCT && !tide_vector_size(type) && !TD_PUSH(s->out.heap, structs, entry))
            td_output_check(&s->out, TIDE_NO_MEMORY);
    }
    td_keys_sort(&structs);
    open_object(s, key);
    put_keywords(s, "\"type\": \"object\"");
    open_object(s, "properties");
    for (size_t i = 0; i < structs.count; i++) {
        open_object(s, structs.items[i].text.data);
        const tide_type *type = structs.items[i].key;
        if (type->attributes.relation) {
            put_link_schema(s, type);
        } else {
            if (removable) put_keywords(s, "\"anyOf\": [{");
            put_reference(s, type);
            if (removable) td_put(&s->out, " }, { \"type\": \"null\" }]");
        }
        td_put_close(&s->out);
    }
    td_put(&s->out, structs.count ? " }" : "}");
    if (removable)
        put_keywords(s, "\"patternProperties\": { \"^\\\\$(name|parent)$\": { " LINK_TYPE " }, "
                        "\"^\\\\$disabled$\": { \"type\": \"boolean\" }, "
                        "\"^\\\\$place$\": { \"type\": \"integer\", \"minimum\": 0 } }");
    td_put(&s->out, ", \"additionalProperties\": false }");
    TD_RELEASE(s->out.heap, structs);
}

static void put_scene(schema *s) {
    put_keywords(s, "\"title\": \"Tide scene\", \"type\": \"object\", \"properties\": { "
                    "\"$schema\": { \"type\": \"string\" }, "
                    "\"format\": { \"type\": \"integer\", \"const\": ");
    td_put_integer(&s->out, TD_SCENE_FORMAT, true);
    td_put_close(&s->out);
    put_structs(s, "resources", false);
    put_keywords(s, "\"entities\": { \"type\": \"array\", \"items\": { \"type\": \"object\", \"properties\": { "
                    "\"id\": { \"description\": \"What links in this file call the entity\", " LINK_TYPE " }, "
                    "\"name\": { \"description\": \"Its name in the world\", " LINK_TYPE " }, "
                    "\"parent\": { \"description\": \"The id of its parent\", " LINK_TYPE " }, "
                    "\"disabled\": { \"description\": \"Hides it and its subtree from queries\", \"type\": "
                    "[\"boolean\", \"null\"] }, "
                    "\"prefab\": { \"description\": \"A scene to spawn here, relative to this file\", " LINK_TYPE " }");
    put_structs(s, "components", true);
    put_keywords(s, "\"overrides\": { \"description\": \"Patches for the prefab's entities, by their ids\", "
                    "\"type\": \"object\", \"additionalProperties\": { \"anyOf\": [" PATCH_REFERENCE
                    ", { \"type\": \"null\" }] } } }, "
                    "\"dependentRequired\": { \"overrides\": [\"prefab\"] }, \"additionalProperties\": false } } }, "
                    "\"additionalProperties\": false");
}

static void put_document(schema *s, const tide_type *type) {
    td_put(&s->out, "{");
    put_note(s, "$schema", "https://json-schema.org/draft/2020-12/schema");
    if (type)
        put_definition(s, type);
    else
        put_scene(s);
    if (s->definitions.count) open_object(s, "$defs");
    for (size_t i = 0; i < s->definitions.count && s->out.status == TIDE_OK; i++) { // each may add more
        open_object(s, s->definitions.items[i]->name);
        put_definition(s, s->definitions.items[i]);
        td_put_close(&s->out);
    }
    if (s->definitions.count) td_put_close(&s->out);
    td_put_close(&s->out);
}

tide_status tide_schema(tide_world *world, tide_type_id type, tide_bytes *out) {
    static const td_linker NO_LINKS = {.rank = no_rank};
    if (!world) return TIDE_INVALID;
    td_heap *heap = &world->heap;
    const tide_type *root = tide_type_get(world, type);
    if (type && !root) return td_fail(heap, TIDE_INVALID, "there is no type with the id %u", (unsigned)type);
    if (!out) return td_fail(heap, TIDE_INVALID, "there is no place to put the schema");
    schema s = {world, .out.heap = heap, .for_scenes = !root};
    s.defaults = (td_value_writer){.out.heap = heap, .linker = &NO_LINKS, .mode = TD_COMPARING};
    put_document(&s, root);
    td_output folded = {.heap = heap, .status = s.out.status};
    if (folded.status == TIDE_OK) td_put_folded(&folded, s.out.bytes.data, s.out.bytes.length, 0);
    td_put(&folded, "\n");
    tide_bytes_free(&s.out.bytes);
    tide_bytes_free(&s.defaults.out.bytes);
    TD_RELEASE(heap, s.definitions);
    td_lookup_free(heap, &s.defined);
    return td_output_finish(&folded, out);
}
