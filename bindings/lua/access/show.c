// What `tostring` gives for a reference: its place, and its value much as a script would write it.
#include "access/access.h"
#include "state/scalar.h"
#include "value/box.h"

// After this many bytes, what is left of each table is "...".
enum { LONGEST = 400 };

typedef struct printer {
    lua_State *L;
    const tl_world *world;
    tl_text text;
} printer;

static void show(printer *p, const tide_type *type, const void *value);

// Begins a table's item, unless the text is long enough.
static bool next_item(printer *p, size_t *shown) {
    tl_text_add(&p->text, (*shown)++ ? ", " : " ");
    if (p->text.length < LONGEST) return true;
    tl_text_add(&p->text, "...");
    return false;
}

static void show_field(printer *p, const tide_field *field, const char *value) {
    tl_text_add(&p->text, "%s = ", field->name);
    show(p, field->type, value + field->offset);
}

static void show_entries(printer *p, const tide_type *type, const void *value, size_t *shown) {
    for (tide_map_entry entry = {0}; tide_map_next(type, value, &entry) && next_item(p, shown);) {
        if (type->element) tl_text_add(&p->text, "[");
        show(p, type->key, entry.key);
        if (!type->element) continue;
        tl_text_add(&p->text, "] = ");
        show(p, type->element, entry.value);
    }
}

static void show_flags(printer *p, const tide_type *type, int64_t bits, size_t *shown) {
    for (const tide_member *member = type->members; member < type->members + type->member_count; member++) {
        if (!(bits & member->value)) continue;
        if (!next_item(p, shown)) return;
        tl_text_add_string(&p->text, member->name, strlen(member->name));
    }
}

static void show_table(printer *p, const tide_type *type, const void *value) {
    size_t shown = 0;
    tl_text_add(&p->text, "{");
    switch (type->kind) {
    case TIDE_KIND_STRUCT:
        while (shown < type->field_count && next_item(p, &shown)) show_field(p, &type->fields[shown - 1], value);
        break;
    case TIDE_KIND_VARIANT:
        if (next_item(p, &shown)) show_field(p, tide_variant_case(type, value), value);
        break;
    case TIDE_KIND_FLAGS: show_flags(p, type, tide_integer_get(type, value), &shown); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: show_entries(p, type, value, &shown); break;
    default:
        while (shown < tide_list_count(type, value) && next_item(p, &shown))
            show(p, type->element, tide_list_at(type, value, shown - 1));
    }
    tl_text_add(&p->text, shown ? " }" : "}");
}

// Nothing here allocates, so the value stays where it is.
static void show(printer *p, const tide_type *type, const void *value) {
    const tide_any_box *box = type->kind == TIDE_ANY ? ((const tide_any *)value)->box : NULL;
    const tide_member *member =
        type->kind == TIDE_KIND_ENUM ? tide_member_of(type, tide_integer_get(type, value)) : NULL;
    if (member) {
        tl_text_add_string(&p->text, member->name, strlen(member->name));
    } else if (type->kind == TIDE_KIND_ENUM) {
        show(p, type->element, value);
    } else if (type->kind == TIDE_STRING) {
        tl_text_add_string(&p->text, ((const tide_string *)value)->data, ((const tide_string *)value)->length);
    } else if (box ? tl_box_push(p->L, p->world, box) : tl_scalar_push(p->L, type->kind, value)) {
        tl_text_add_value(&p->text, p->L, -1);
        lua_pop(p->L, 1);
    } else if (box || type->kind == TIDE_KIND_OPAQUE) {
        tl_text_add(&p->text, "<%s>", type->name);
    } else if (type->kind == TIDE_ANY) {
        tl_text_add(&p->text, "nil");
    } else {
        show_table(p, type, value);
    }
}

int tl_ref_to_string(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    printer p = {.L = L, .world = ref->world};
    tl_location location;
    tl_ref_add_path(&p.text, ref);
    if (ref->root == TL_COMPONENT)
        tl_text_add(&p.text, " of entity %llu ", (unsigned long long)ref->owner);
    else if (ref->root == TL_LINK)
        tl_text_add(&p.text, " from entity %llu to entity %llu ", (unsigned long long)ref->owner,
                    (unsigned long long)ref->target);
    else
        tl_text_add(&p.text, ref->root == TL_RESOURCE ? " of the resources " : " of an event ");
    if (tl_ref_find(ref, &location))
        show(&p, location.type, location.value);
    else
        tl_text_add(&p.text, "(gone)");
    lua_pushlstring(L, p.text.data, p.text.length);
    return 1;
}
