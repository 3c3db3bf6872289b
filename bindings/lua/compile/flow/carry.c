// Loop-carried temporaries, as in `sum = sum + v`. At the end of an iteration such a table is copied into its slot's
// "heir", a temporary that counts as older than the loop, so that its fields become the loop's variables. That is sound
// only while nothing else refers to either table, so any other slot that does becomes unusable.
#include "flow.h"

enum { MAX_ADOPTED = 32 };

typedef struct tlc_heir {
    struct tlc_heir *next;
    int slot;
    tlc_value table;
} tlc_heir;

typedef struct carrier {
    tlc_compiler *c;
    int births;
    tlc_heir **heirs;
    int adopted_count;
    const tlc_temp *adopted[MAX_ADOPTED];
} carrier;

static const tlc_temp *new_table(const carrier *k, tlc_atom atom) {
    const tlc_temp *temp = atom.kind == TLC_TEMP ? atom.about : NULL;
    return temp && temp->born > k->births && !(temp->vector_size && tlc_may_copy_vectors(k->c)) ? temp : NULL;
}

static bool refers_to_taken(const carrier *k, int slot, tlc_value value) {
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        for (const tlc_heir *heir = *k->heirs; heir; heir = heir->next)
            if (heir->slot != slot && atom->about == heir->table->atoms[0].about) return true;
        for (int i = 0; i < k->adopted_count; i++)
            if (atom->about == k->adopted[i]) return true;
    }
    return false;
}

static tlc_value heir_of(carrier *k, int slot) {
    for (const tlc_heir *heir = *k->heirs; heir; heir = heir->next)
        if (heir->slot == slot) return heir->table;
    *k->heirs = TLC_NEW(k->c, tlc_heir, *k->heirs, slot, tlc_new_temp(k->c, k->births));
    return (*k->heirs)->table;
}

static void copy_where(tlc_compiler *c, tlc_ssa mask, tlc_temp *from, tlc_temp *to) {
    for (const struct tlc_temp_field *field = from->fields; field; field = field->next)
        tlc_temp_slot(c, to, field->key, true);
    for (const struct tlc_temp_field *field = to->fields; field; field = field->next) {
        int source = tlc_temp_slot(c, from, field->key, false);
        c->slots[field->slot] = tlc_merge(c, mask, source < 0 ? c->pass.nil : c->slots[source], c->slots[field->slot]);
    }
    c->slots[to->metatable] = tlc_merge(c, mask, c->slots[from->metatable], c->slots[to->metatable]);
}

static void adopt(carrier *k, int slot) {
    tlc_compiler *c = k->c;
    tlc_value value = tlc_prune(c, c->slots[slot]);
    if (refers_to_taken(k, slot, value)) return;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        const tlc_temp *made = new_table(k, *atom);
        if (!made || k->adopted_count == MAX_ADOPTED) continue;
        tlc_value heir = heir_of(k, slot);
        copy_where(c, atom->mask, (tlc_temp *)made, (tlc_temp *)heir->atoms[0].about);
        c->slots[slot] = tlc_merge(c, atom->mask, heir, c->slots[slot]);
        k->adopted[k->adopted_count++] = made;
    }
}

void tlc_carry_tables(tlc_compiler *c, int births, struct tlc_heir **heirs) {
    carrier k = {.c = c, .births = births, .heirs = heirs};
    for (int slot = 0; slot < c->pass.slot_count; slot++)
        if (c->slot_births[slot] < births) adopt(&k, slot);
    for (int slot = 0; *heirs && slot < c->pass.slot_count; slot++)
        if (c->slot_births[slot] <= births && refers_to_taken(&k, slot, tlc_prune(c, c->slots[slot])))
            c->slots[slot] = c->pass.unusable;
}
