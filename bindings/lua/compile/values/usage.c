// What the compiler learns as it goes: usage, which lasts from pass to pass, and hints, which carry what a running
// kernel found to the next compilation.
#include "usage.h"

#include "base/hash.h"

static uint64_t key_of(const void *owner, uint64_t part) { return td_hash_mix(td_hash_mix(0, (uintptr_t)owner), part); }

tlc_mirror *tlc_lasting_mirror(tlc_compiler *c, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key) {
    tlc_mirror *mirror = tlc_mirror_of(c->mirrors, kind, owner, key);
    if (!mirror) tl_raise(c->L, "not enough memory");
    if (kind == TLC_MIRROR_FIELD && key.tag == TLC_TAG_STRING) mirror->name = tlc_object_at(key.value)->text.data;
    return mirror;
}

tlc_usage *tlc_usage_of(tlc_compiler *c, const void *owner, uint64_t part) {
    uint64_t key = key_of(owner, part);
    for (tlc_usage *usage = c->usages; usage; usage = usage->next)
        if (usage->key == key) return usage;
    tlc_usage *usage = TL_TAKE(c->L, &c->arena, tlc_usage, 1);
    *usage = (tlc_usage){.next = c->usages, .key = key};
    return c->usages = usage;
}

unsigned tlc_ask(tlc_usage *usage, unsigned uses) {
    usage->asked |= uses;
    return usage->uses & uses;
}

void tlc_note(tlc_compiler *c, tlc_usage *usage, unsigned uses) {
    if (!tlc_is_live(c)) return;
    c->again |= (uses & ~usage->uses & usage->asked) != 0;
    usage->uses |= uses;
}

bool tlc_may_copy_vectors(tlc_compiler *c) { return !tlc_ask(tlc_usage_of(c, c, 0), TLC_ORDERED); }

void tlc_note_identity(tlc_compiler *c, const tlc_temp *temp) {
    if (temp->copied) tlc_note(c, tlc_usage_of(c, c, 0), TLC_ORDERED);
}

// A mirror has the same key in every compilation of these functions.
static uint64_t name_of(const tlc_mirror *mirror, tlc_mirror_kind kind) {
    if (kind == TLC_MIRROR_UPVALUE) return key_of(NULL, mirror->root_index ? mirror->root_index : mirror->key.value.u);
    if (!mirror->owner) return key_of(NULL, ~mirror->key.value.u);
    if (kind == TLC_MIRROR_NEXT) kind = TLC_MIRROR_KEY_COUNT;
    if (kind != TLC_MIRROR_FIELD) return key_of(mirror->owner->identity, ~(uint64_t)kind);
    bool is_object = mirror->key.tag >= TLC_TAG_STRING;
    return key_of(mirror->owner->identity,
                  is_object ? (uintptr_t)tlc_object_at(mirror->key.value)->identity : mirror->key.value.u);
}

static int find_hint(const tlc_hints *hints, uint64_t name) {
    int at = 0;
    while (at < hints->count && hints->varying[at].mirror != name) at++;
    return at;
}

static void add_hint(tlc_hints *hints, uint64_t name, unsigned tags) {
    int at = find_hint(hints, name);
    if (at == TLC_MAX_HINTS) at = (int)(name >> 32 & (TLC_MAX_HINTS - 1));
    if (at == hints->count) hints->count++;
    hints->varying[at].tags = (uint8_t)(tags | (hints->varying[at].mirror == name ? hints->varying[at].tags : 0u));
    hints->varying[at].mirror = name;
}

void tlc_hint_change(void *hints, const tlc_mirror *mirror, tlc_tag tag) {
    unsigned tags = 1u << tag | 1u << mirror->seen.tag;
    add_hint(hints, name_of(mirror, (tlc_mirror_kind)mirror->kind), tags);
    // A table of numbers that changes tends to change all over, and is better looked up than built in.
    if (mirror->kind == TLC_MIRROR_FIELD && (tags & 1u << TLC_TAG_NIL || mirror->key.tag == TLC_TAG_INT))
        add_hint(hints, name_of(mirror, TLC_MIRROR_KEY_COUNT), 1u << TLC_TAG_INT);
}

unsigned tlc_varying_tags(const tlc_compiler *c, const tlc_mirror *mirror) {
    int at = find_hint(c->hints, name_of(mirror, (tlc_mirror_kind)mirror->kind));
    return at < c->hints->count ? c->hints->varying[at].tags : 0;
}

tlc_value tlc_pending_value(tlc_compiler *c, tlc_usage *usage, tlc_ssa address, size_t offset) {
    const tlc_pending *pending =
        TLC_NEW(c, tlc_pending, usage, usage->stores, c->pass.loops, address, offset, TIDE_OP_DEFER_SET);
    return tlc_single(c, (tlc_atom){.kind = TLC_PENDING, .about = pending});
}

bool tlc_defer_sum(tlc_compiler *c, tlc_atom atom, tide_instruction store) {
    if (atom.kind != TLC_PENDING && atom.kind != TLC_SUM) return false;
    const tlc_pending *pending = atom.about;
    if (pending->address != store.a || pending->offset != store.immediate.u ||
        pending->stores != pending->usage->stores || pending->loops != c->pass.loops)
        return false;
    store.op = (uint8_t)pending->op;
    store.b = atom.x;
    store.site = (uint16_t)tlc_site_here(c, TLC_EXIT_OTHER, "a sum that its place cannot hold");
    if (atom.kind == TLC_SUM) tlc_append(&c->b, store);
    return true;
}
