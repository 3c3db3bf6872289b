// Writes a world's types and host functions as LuaCATS classes and aliases, which lua/meta/ecs.lua leads to by name.
#include <stdio.h>
#include <string.h>
#include <tide/function.h>
#include <tide/lua.h>
#include <tide/vector.h>
#include <tide/world.h>

typedef struct writer {
    tide_bytes *out;
    bool failed;
} writer;

static void put_bytes(writer *to, const char *text, size_t length) {
    if (!to->failed) to->failed = !tide_bytes_append(to->out, text, length);
}

static void put(writer *to, const char *text) { put_bytes(to, text, strlen(text)); }

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static bool is_word_part(char c) { return is_letter(c) || (c >= '0' && c <= '9'); }

// What a class name cannot hold becomes '_'.
static void put_class_name(writer *to, const char *name) {
    if (!is_letter(*name)) put(to, "_");
    for (; *name; name++) put_bytes(to, is_word_part(*name) || *name == '.' ? name : "_", 1);
}

static void put_quoted(writer *to, const char *text) {
    put(to, "\"");
    for (; *text; text++) {
        char escape[8];
        snprintf(escape, sizeof escape, "\\%03d", (unsigned char)*text);
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') {
            put(to, escape);
        } else {
            put_bytes(to, text, 1);
        }
    }
    put(to, "\"");
}

static void put_one_line(writer *to, const char *text) {
    for (; *text; text++) put_bytes(to, (unsigned char)*text < ' ' ? " " : text, 1);
}

static void put_field_name(writer *to, const char *name) {
    static const char *const modifiers[] = {"private", "protected", "public", "package"};
    bool plain = is_letter(*name);
    for (const char *c = name; *c; c++) plain = plain && is_word_part(*c);
    for (size_t i = 0; i < sizeof modifiers / sizeof *modifiers; i++) plain = plain && strcmp(name, modifiers[i]) != 0;
    put(to, plain ? "---@field " : "---@field [");
    (plain ? put : put_quoted)(to, name);
    put(to, plain ? " " : "] ");
}

static void put_type(writer *to, const tide_type *type);

static void put_around(writer *to, const char *before, const tide_type *type, const char *after) {
    put(to, before);
    put_type(to, type);
    put(to, after);
}

// How a value of the type reads.
static void put_type(writer *to, const tide_type *type) {
    switch (type->kind) {
    case TIDE_BOOL: put(to, "boolean"); break;
    case TIDE_F32:
    case TIDE_F64: put(to, "number"); break;
    case TIDE_STRING: put(to, "string"); break;
    case TIDE_ENTITY: put(to, "ecs.Entity?"); break;
    case TIDE_ANY: put(to, "any"); break;
    case TIDE_KIND_STRUCT:
    case TIDE_KIND_ENUM:
    case TIDE_KIND_FLAGS:
    case TIDE_KIND_VARIANT: put_class_name(to, type->name); break;
    case TIDE_KIND_ARRAY: put_around(to, "(", type->element, ")[]"); break;
    case TIDE_KIND_LIST: put_around(to, "ecs.List<", type->element, ">"); break;
    case TIDE_KIND_SET: put_around(to, "table<", type->key, ", boolean>"); break;
    case TIDE_KIND_MAP:
        put_around(to, "table<", type->key, ", ");
        put_around(to, "", type->element, ">");
        break;
    case TIDE_KIND_OPAQUE:
        if (type->proxy) {
            put_type(to, type->proxy);
        } else {
            put(to, "any");
        }
        break;
    default: put(to, "integer");
    }
}

static void put_remark(writer *to, const char *type_name, const tide_attributes *attributes) {
    put(to, " # ");
    put_one_line(to, type_name);
    if (attributes->readonly) put(to, ", read-only");
    const char *text = attributes->tooltip ? attributes->tooltip : attributes->label;
    if (text) {
        put(to, ". ");
        put_one_line(to, text);
    }
    put(to, "\n");
}

static void put_declaration(writer *to, const tide_type *type) {
    put(to, "\n");
    if (type->attributes.tooltip) {
        put(to, "--- ");
        put_one_line(to, type->attributes.tooltip);
        put(to, "\n");
    }
    put(to, type->kind == TIDE_KIND_ENUM ? "---@alias " : "---@class ");
    put_class_name(to, type->name);
    put(to, "\n");
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        put_field_name(to, field->name);
        put_type(to, field->type);
        put_remark(to, field->type->name, &field->attributes);
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const tide_member *member = &type->members[i];
        if (type->kind == TIDE_KIND_ENUM) {
            put(to, "---| ");
            put_quoted(to, member->name);
            put(to, "\n");
        } else {
            put_field_name(to, member->name);
            put(to, "boolean");
            put_remark(to, "flag", &member->attributes);
        }
    }
}

static bool has_value_class(const tide_type *type) {
    return (type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT) && type->field_count;
}

// What may be stored. The `any` lets every value through, since stores convert; the class only checks a table's keys.
static void put_value_type(writer *to, const tide_type *type) {
    bool is_sequence = type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST;
    const tide_type *checked = is_sequence ? type->element : type;
    if (has_value_class(checked)) {
        put(to, "ecs.Value.");
        put_class_name(to, checked->name);
        put(to, is_sequence ? "[]|" : "|");
    }
    put(to, "any");
}

// The editor reports no key that a table has too many of, so every other key gets a type that no value has.
static void put_value_class(writer *to, const tide_type *type) {
    put(to, "\n---@class ecs.Value.");
    put_class_name(to, type->name);
    put(to, "\n");
    for (size_t i = 0; i < type->field_count; i++) {
        put_field_name(to, type->fields[i].name);
        put_value_type(to, type->fields[i].type);
        put(to, "|nil\n");
    }
    put(to, "---@field [string] ecs.NoSuchField\n");
}

// The type's name or its handle.
static void put_key_of(writer *to, const tide_type *type) {
    put_quoted(to, type->name);
    put(to, "|{ __reads_as: ");
    put_class_name(to, type->name);
    put(to, " }");
}

// Leads from a component's name or handle to the class of its values, in `spawn` and in `set`.
static void put_stores(writer *to, tide_world *world) {
    put(to, "\n---@class ecs.Values\n");
    for (tide_type_id id = tide_type_next(world, 0); id; id = tide_type_next(world, id)) {
        const tide_type *type = tide_type_get(world, id);
        if (!has_value_class(type)) continue;
        put(to, "---@field [");
        put_key_of(to, type);
        put(to, "] ");
        put_value_type(to, type);
        put(to, "\n");
    }
    static const char overload[] = "---@overload fun(self: ecs.World, e: ecs.Entity, type: ";
    put(to, "\n---@class ecs.World\nlocal World = {}\n\n");
    for (tide_type_id id = tide_type_next(world, 0); id; id = tide_type_next(world, id)) {
        const tide_type *type = tide_type_get(world, id);
        if (!has_value_class(type)) continue;
        put(to, overload);
        put_key_of(to, type);
        put(to, ", value: ");
        put_value_type(to, type);
        put(to, ")\n");
    }
    put(to, overload);
    put(to, "\"\"|{ __reads_as: ecs.AnyValue }, value: ecs.AnyValue|any)\nfunction World:set(...) end\n");
}

static void put_function(writer *to, const tide_function *function) {
    static const char *const kinds[] = {"host function", "pure", "effect"};
    put_field_name(to, function->name);
    put(to, "fun(");
    for (size_t i = 0; i < function->parameter_count; i++) {
        const tide_parameter *parameter = &function->parameters[i];
        char unnamed[32];
        snprintf(unnamed, sizeof unnamed, "argument%zu", i + 1);
        put(to, i ? ", " : "");
        put_class_name(to, parameter->name ? parameter->name : unnamed);
        put_around(to, ": ", parameter->type, "");
    }
    put(to, ")");
    if (function->result) put_around(to, ": ", function->result, "");
    put_remark(to, kinds[function->kind], &(tide_attributes){.tooltip = function->tooltip});
}

tide_status tide_lua_annotations(tide_world *world, tide_bytes *out) {
    if (!world) return TIDE_INVALID;
    if (!out) {
        tide_fail(world, "tide_lua_annotations: `out` is NULL");
        return TIDE_INVALID;
    }
    writer to = {out, false};
    out->length = 0;
    put(&to, "---@meta _\n-- The types of a Tide world, for editors. This file is generated.\n");
    for (tide_type_id id = tide_type_next(world, 0); id; id = tide_type_next(world, id)) {
        const tide_type *type = tide_type_get(world, id);
        if (tide_vector_size(type)) continue; // lua/meta/vector.lua has its class
        if (type->kind >= TIDE_KIND_STRUCT && type->kind <= TIDE_KIND_VARIANT) put_declaration(&to, type);
        if (has_value_class(type)) put_value_class(&to, type);
    }
    put_stores(&to, world);
    const tide_function *function = tide_function_next(world, NULL);
    if (function) put(&to, "\n---@class ecs.Host\n");
    for (; function; function = tide_function_next(world, function)) put_function(&to, function);
    if (!to.failed) return TIDE_OK;
    out->length = 0;
    tide_fail(world, "not enough memory for the annotations");
    return TIDE_NO_MEMORY;
}
