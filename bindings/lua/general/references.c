// Virtual references: where they lead, making them real, and marking what they lead to as changed.
#include "access/access.h"
#include "ref/part.h"
#include "state/vector.h"
#include "translator.h"

tlg_value tlg_new_reference(tlg_translator *t, tlg_form form, tide_type_id type, tlg_value owner, bool readonly) {
    tlg_value made = tlg_new_virtual(t, form, TLG_REFERENCE_PARTS);
    tlg_virtual *reference = &t->s.virtuals[made.word];
    reference->n = (int32_t)type;
    reference->readonly = readonly;
    reference->parts[TLG_OWNER] = owner;
    return made;
}

tlg_value tlg_component(tlg_translator *t, const tide_type *type, tlg_value entity, bool readonly) {
    return type->field_count ? tlg_new_reference(t, TLG_COMPONENT, type->id, entity, readonly) : TLG_IS(TLG_TRUE);
}

tlg_value tlg_child(tlg_translator *t, tlg_value parent, tlg_value key, const tide_type *type,
                    const tide_field *field) {
    bool readonly = tlg_is_readonly(t, &t->s.virtuals[parent.word]) || (field && field->attributes.readonly);
    tlg_value made = tlg_new_reference(t, TLG_CHILD, type->id, parent, readonly);
    t->s.virtuals[made.word].offset = field ? (int32_t)field->offset : -1;
    t->s.virtuals[made.word].parts[TLG_KEY] = key;
    return made;
}

const tide_type *tlg_type_of(const tlg_translator *t, const tlg_virtual *reference) {
    return tide_type_get(t->p->core, (tide_type_id)reference->n);
}

bool tlg_is_readonly(const tlg_translator *t, const tlg_virtual *reference) {
    return reference->readonly || tlg_type_of(t, reference)->attributes.readonly;
}

static tlg_virtual *parent_of(tlg_translator *t, const tlg_virtual *child) {
    return &t->s.virtuals[child->parts[TLG_OWNER].word];
}

static tlg_virtual *root_of(tlg_translator *t, tlg_virtual *reference) {
    while (reference->form == TLG_CHILD) reference = parent_of(t, reference);
    return reference;
}

static tl_ref *ref_at(const tlg_program *p, uint16_t word) { return lua_touserdata(p->L, tlg_index(p, word)); }

// What the steps for a real reference have built in.
typedef struct likeness {
    tide_type_id root_type, type;
    uint8_t root;
    bool is_root, readonly;
} likeness;

static bool is_like(tlg_program *p, const tlg_step *step) {
    const likeness *like = step->data;
    const tl_ref *ref = tl_to_ref(p->L, tlg_index(p, step->a));
    if (!ref || ref->world != p->world || ref->root_type != like->root_type || ref->root != like->root ||
        !ref->depth != like->is_root)
        return false;
    p->words[step->d].u = ref->owner;
    if (like->is_root && like->root == TL_LINK) p->words[step->c].u = ref->target;
    if (like->is_root) return ref->locked == like->readonly;
    const tide_type *type = tl_ref_type(ref);
    return type && type->id == like->type && ref->readonly == like->readonly;
}

tlg_virtual *tlg_reference(tlg_translator *t, tlg_value *value) {
    if (tlg_narrow(t, value) != TLG_USERDATA) return tlg_as(t, *value, TLG_COMPONENT);
    tlg_value object = *value, owner, target = TLG_IS(TLG_DEAD);
    tlg_peek(t, object);
    const tl_ref *ref = tl_to_ref(t->L, -1);
    lua_pop(t->L, 1);
    const tide_type *type = ref && ref->world == t->p->world ? tl_ref_type(ref) : NULL;
    if (!type || type != tide_type_get(t->p->core, type->id) || t->s.misses >= TLG_MAX_MISSES ||
        t->s.virtual_count >= TLG_MANY_VIRTUALS)
        return NULL;
    likeness like = {ref->root_type, type->id, ref->root, !ref->depth, ref->depth ? ref->readonly : ref->locked};
    tlg_form form = ref->depth ? TLG_KEPT : (tlg_form)(TLG_COMPONENT + ref->root);
    if (tlg_is_constant(t, object)) {
        owner = tlg_int(t, (lua_Integer)ref->owner);
        if (form == TLG_LINK) target = tlg_int(t, (lua_Integer)ref->target);
    } else {
        void *data = memcpy(tlg_take(t, sizeof like), &like, sizeof like);
        if (form == TLG_LINK) target = tlg_new_value(t, TLG_INT);
        tlg_step test = {TLG_HELP, .a = object.word, .c = target.word, .data = data, .as.helper = is_like};
        tlg_or_retry(t, tlg_emit_value(t, test, TLG_INT, &owner));
    }
    tlg_value made = tlg_new_reference(t, form, like.type, form == TLG_KEPT ? TLG_IS(TLG_DEAD) : owner, like.readonly);
    tlg_virtual *reference = &t->s.virtuals[made.word];
    // The object may also be a key of a virtual table, or the object of another reference, and must stay so there.
    for (int i = 0; i < t->s.value_count; i++)
        if (tlg_same(t->s.values[i], object))
            t->s.values[i] = (tlg_value){TLG_VIRTUAL, t->s.values[i].closes, made.word};
    *value = made;
    reference->parts[TLG_OBJECT] = object;
    if (form == TLG_LINK) reference->parts[TLG_KEY] = target;
    if (form == TLG_KEPT) reference->offset = (int32_t)like.root_type;
    return reference;
}

static bool push_root(tlg_program *p, const tlg_step *step) {
    tl_ref_push(p->L, p->world, (tl_root)step->b, p->words[step->a].u, (tide_type_id)step->n, step->c);
    return tlg_take_top(p, step);
}

static bool push_link(tlg_program *p, const tlg_step *step) {
    tl_link_push(p->L, p->world, p->words[step->a].u, tide_type_get(p->core, (tide_type_id)step->n),
                 p->words[step->b].u);
    return tlg_take_top(p, step);
}

static bool push_child(tlg_program *p, const tlg_step *step) {
    tlg_push_value(p, (tlg_value){(uint8_t)step->n, false, step->b});
    tl_ref_get(p->L, tlg_index(p, step->a), lua_gettop(p->L));
    if (lua_istable(p->L, -1)) { // the part for a vector element is the owner of the vector
        lua_getfield(p->L, -1, tl_vector_fields[TL_VECTOR_OWNER]);
        lua_remove(p->L, -2);
    }
    return tlg_take_top(p, step);
}

// A root stays virtual beside its userdata. A child can be cut loose once it has one, so it is followed through that.
tlg_value tlg_realize_reference(tlg_translator *t, tlg_value value) {
    tlg_virtual *reference = &t->s.virtuals[value.word];
    tlg_value *parts = reference->parts;
    if (parts[TLG_OBJECT].kind != TLG_DEAD) return parts[TLG_OBJECT];
    tlg_step make = {TLG_HELP_PUSH,
                     .a = parts[TLG_OWNER].word,
                     .b = (uint16_t)(reference->form - TLG_COMPONENT),
                     .c = reference->readonly,
                     .n = reference->n,
                     .as.helper = push_root};
    if (reference->form == TLG_LINK) {
        make.b = parts[TLG_KEY].word;
        make.as.helper = push_link;
    } else if (reference->form == TLG_CHILD) {
        const tlg_virtual *root = root_of(t, reference);
        uint16_t parent = tlg_use(t, tlg_realize(t, parts[TLG_OWNER]));
        make = (tlg_step){TLG_HELP_PUSH, .a = parent, .b = tlg_use(t, parts[TLG_KEY]), .n = parts[TLG_KEY].kind,
                          .as.helper = push_child};
        reference->offset = root->form == TLG_KEPT ? root->offset : root->n;
        reference->form = TLG_KEPT;
        parts[TLG_OWNER] = parts[TLG_KEY] = parts[TLG_ADDRESS] = TLG_IS(TLG_DEAD);
    }
    tlg_emit_value(t, make, TLG_USERDATA, &parts[TLG_OBJECT]);
    // From now on the map may be replaced, which only a real iterator can follow.
    for (int i = 0; i < t->s.virtual_count; i++)
        if (t->s.virtuals[i].form == TLG_MAP_LOOP && tlg_same(t->s.virtuals[i].parts[0], value))
            tlg_realize(t, (tlg_value){TLG_VIRTUAL, false, (uint16_t)i});
    return parts[TLG_OBJECT];
}

static bool find_resource(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].p = (char *)tide_get_resource_id(p->core, (tide_type_id)step->n));
}

static bool find_event(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].p = (char *)tide_event_get(p->core, (tide_type_id)step->n, p->words[step->a].u));
}

// One that has been cut loose is readonly, and is left to Lua.
static bool find_kept(tlg_program *p, const tlg_step *step) {
    tl_location place;
    const tl_ref *ref = tl_to_ref(p->L, tlg_index(p, step->a));
    if (!ref || !tl_ref_find(ref, &place) || tl_ref_is_detached(ref)) return false;
    p->words[step->d].p = place.value;
    return true;
}

tlg_address tlg_address_of(tlg_translator *t, tlg_virtual *reference) {
    tlg_value *parts = reference->parts, address;
    tlg_check_addresses(t);
    if (reference->form == TLG_CHILD && reference->offset >= 0) {
        tlg_address parent = tlg_address_of(t, parent_of(t, reference));
        return (tlg_address){parent.word, parent.offset + reference->offset};
    }
    if (parts[TLG_ADDRESS].kind != TLG_DEAD) return (tlg_address){parts[TLG_ADDRESS].word, 0};
    tlg_step find = {reference->form == TLG_COMPONENT ? TLG_FIND : TLG_HELP, .a = parts[TLG_OWNER].word,
                     .n = reference->n, .as.helper = reference->form == TLG_EVENT ? find_event : find_resource};
    if (reference->form == TLG_LINK) {
        find.b = parts[TLG_KEY].word;
        find.as.helper = tlg_find_link;
    }
    if (reference->form == TLG_KEPT)
        find = (tlg_step){TLG_HELP, .a = tlg_use(t, parts[TLG_OBJECT]), .as.helper = find_kept};
    tlg_or_generic(t, reference->form == TLG_CHILD
                          ? tlg_find_element(t, parent_of(t, reference), parts[TLG_KEY], &address)
                          : tlg_emit_value(t, find, TLG_POINTER, &address));
    parts[TLG_ADDRESS] = address;
    return (tlg_address){address.word, 0};
}

static bool mark(tlg_program *p, const tlg_step *step) {
    tl_location place;
    if (step->b == TLG_KEPT) return tl_ref_mark(ref_at(p, step->a), &place);
    if (step->b == TLG_LINK)
        return tide_edit_link_id(p->core, p->words[step->a].u, (tide_type_id)step->n, p->words[step->c].u);
    if (step->b == TLG_RESOURCE) return tide_edit_resource_id(p->core, (tide_type_id)step->n);
    return tide_edit_now(p->core, p->words[step->a].u, (tide_type_id)step->n);
}

void tlg_mark(tlg_translator *t, tlg_virtual *reference) {
    tlg_virtual *root = root_of(t, reference);
    bool is_kept = root->form == TLG_KEPT;
    if (root->marked || tlg_assume_unmarked(t, (tide_type_id)(is_kept ? root->offset : root->n))) return;
    uint16_t subject = tlg_use(t, root->parts[is_kept ? TLG_OBJECT : TLG_OWNER]);
    uint16_t target = root->form == TLG_LINK ? root->parts[TLG_KEY].word : 0;
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = subject, .b = root->form, .c = target, .n = root->n,
                                             .as.helper = mark}));
    root->marked = true;
}

static bool has_no_parts(tlg_program *p, const tlg_step *step) {
    return !tl_may_displace(p->world, (tide_type_id)step->n) ||
           !tl_has_part(p->world, (tl_root)(step->c >> 1), (tide_type_id)step->n, p->words[step->a].u,
                        p->words[step->b].u, step->c & 1);
}

// A real reference keeps those above it alive, so it is enough to look for the one to the root's own field.
bool tlg_may_displace(tlg_translator *t, tlg_virtual *container, const tide_field *field) {
    tlg_realize_children(t, (tide_type_id)container->n, field ? (int)field->offset : -1);
    tlg_virtual *root = container;
    bool below = false;
    for (; root->form == TLG_CHILD; root = parent_of(t, root), below = true) {
        const tlg_virtual *parent = parent_of(t, root);
        const char *name = parent->form < TLG_KEPT ? tlg_constant_text(t, root->parts[TLG_KEY]) : NULL;
        if (name) field = tide_field_find(tlg_type_of(t, parent), name);
    }
    if (root->form == TLG_KEPT || root->form == TLG_LINK) return false;
    uint16_t key = tlg_int(t, (lua_Integer)tl_field_path_key(tlg_type_of(t, root), field)).word;
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = root->parts[TLG_OWNER].word, .b = key,
                                             .c = (uint16_t)((root->form - TLG_COMPONENT) << 1 | below), .n = root->n,
                                             .as.helper = has_no_parts}));
    return true;
}
