// Loop-carried vectors. Unless a script stores to one or compares two, it cannot tell a vector from a copy. So each
// slot that a loop gives vectors gets an "heir" of its own, into which they are copied as the loop begins and after
// each iteration, and the loop carries only its coordinates, however many slots share a vector. If the script could
// tell, tlc_note_identity starts another pass, in which carry.c takes vectors as it does other tables.
#include "flow.h"

#include "compile/references/vector.h"
#include "state/vector.h"

typedef struct tlc_vector_heir {
    struct tlc_vector_heir *next;
    int slot;
    tlc_value vector;
    tlc_value coordinates[4]; // that it is about to be given
} tlc_vector_heir;

static tlc_temp *temp_of(tlc_value vector) { return (tlc_temp *)vector->atoms[0].about; }

static tlc_value *coordinate_slot(tlc_compiler *c, tlc_temp *vector, int index) {
    tide_tagged key = tlc_tagged_object(tlc_text_value(c, tl_vector_fields[index])->atoms[0].about);
    return &c->slots[tlc_temp_slot(c, vector, key, true)];
}

// Zero for what is no vector, or has a number that no variable can hold.
static int size_to_copy(tlc_compiler *c, tlc_atom atom) {
    tlc_temp *temp = atom.kind == TLC_TEMP ? (tlc_temp *)atom.about : NULL;
    for (int i = 0; temp && i < temp->vector_size; i++) {
        tlc_value coordinate = *coordinate_slot(c, temp, i);
        for (int k = 0; k < coordinate->count; k++)
            if (coordinate->atoms[k].kind >= TLC_PENDING) return 0;
    }
    return temp ? temp->vector_size : 0;
}

static int count_vectors(tlc_compiler *c, tlc_value value, int size) {
    int count = 0;
    for (int i = 0; i < value->count; i++) count += size_to_copy(c, value->atoms[i]) == size;
    return count;
}

static tlc_value blank_vector(tlc_compiler *c, int size, int born) {
    tlc_value zero = tlc_scalar_value(c, tlc_float(&c->b, 0));
    tlc_value vector = tlc_vector_born(c, size, (tlc_value[]){zero, zero, zero, zero}, born);
    temp_of(vector)->copied = true;
    return vector;
}

// Puts the heir in its slot in place of the vectors of its size, and works out the coordinates that it must then have.
static void plan_copy(tlc_compiler *c, tlc_vector_heir *heir) {
    tlc_value value = tlc_prune(c, c->slots[heir->slot]);
    tlc_temp *to = temp_of(heir->vector);
    tlc_atom atoms[TLC_MAX_ATOMS], copy = {.kind = TLC_TEMP, .mask = TLC_FALSE, .about = to};
    int count = 0;
    for (int i = 0; i < to->vector_size; i++) heir->coordinates[i] = *coordinate_slot(c, to, i);
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        if (size_to_copy(c, *atom) != to->vector_size) {
            atoms[count++] = *atom;
            continue;
        }
        tlc_temp *from = (tlc_temp *)atom->about;
        from->copied = true;
        for (int i = 0; from != to && i < to->vector_size; i++)
            heir->coordinates[i] = tlc_merge(c, atom->mask, *coordinate_slot(c, from, i), heir->coordinates[i]);
        copy.mask = tlc_either(&c->b, copy.mask, atom->mask);
    }
    if (count == value->count) return;
    atoms[count++] = copy;
    c->slots[heir->slot] = tlc_union_of(c, atoms, count);
}

// One heir may be copied to another, so all are read before any is written.
static void copy_to_heirs(tlc_compiler *c, tlc_vector_heir *heirs) {
    for (tlc_vector_heir *heir = heirs; heir; heir = heir->next) plan_copy(c, heir);
    for (const tlc_vector_heir *heir = heirs; heir; heir = heir->next)
        for (int i = 0; i < temp_of(heir->vector)->vector_size; i++)
            *coordinate_slot(c, temp_of(heir->vector), i) = heir->coordinates[i];
}

void tlc_start_vectors(tlc_compiler *c, tlc_vector_heir *heirs) {
    for (const tlc_vector_heir *heir = heirs; heir; heir = heir->next) {
        tlc_temp *vector = temp_of(heir->vector);
        c->slots[vector->metatable] = tlc_vector_metatable(c, vector->vector_size);
        for (int i = 0; i < vector->vector_size; i++)
            *coordinate_slot(c, vector, i) = tlc_scalar_value(c, tlc_float(&c->b, 0));
    }
    copy_to_heirs(c, heirs);
}

static bool has_heir(const tlc_vector_heir *heirs, int slot, int size) {
    while (heirs && (heirs->slot != slot || temp_of(heirs->vector)->vector_size != size)) heirs = heirs->next;
    return heirs;
}

bool tlc_carry_vectors(tlc_compiler *c, int births, const tlc_path *head, tlc_vector_heir **heirs) {
    const tlc_vector_heir *known = *heirs;
    for (int slot = 0; slot < c->pass.slot_count; slot++) {
        tlc_value before = slot < head->count ? head->slots[slot] : c->pass.nil;
        if (c->slot_births[slot] > births || before == c->pass.unusable || tlc_same_value(before, c->slots[slot]))
            continue;
        for (int size = 2; size <= 4; size++) {
            if (!count_vectors(c, tlc_prune(c, c->slots[slot]), size) || has_heir(*heirs, slot, size)) continue;
            if (!tlc_may_copy_vectors(c)) return true;
            *heirs = TLC_NEW(c, tlc_vector_heir, .next = *heirs, .slot = slot, .vector = blank_vector(c, size, births));
        }
    }
    if (*heirs == known) copy_to_heirs(c, *heirs);
    return *heirs == known;
}

void tlc_unite_vectors(tlc_compiler *c) {
    for (int slot = 0, count = c->pass.slot_count; slot < count; slot++)
        for (int size = 2; size <= 4 && c->slots[slot]->count > 1; size++) {
            tlc_value value = tlc_prune(c, c->slots[slot]);
            if (value->count == 1 || !count_vectors(c, value, size) || !tlc_may_copy_vectors(c)) continue;
            copy_to_heirs(c, &(tlc_vector_heir){.slot = slot, .vector = blank_vector(c, size, ++c->pass.births)});
        }
}
