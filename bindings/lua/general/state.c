// Walking a state, and packing it for later.
#include "translator.h"

static void visit_all(tlg_value *values, int count, void (*visit)(tlg_value *value, void *context), void *context) {
    for (int i = 0; i < count; i++) visit(&values[i], context);
}

static void visit_roots(tlg_state *s, void (*visit)(tlg_value *value, void *context), void *context) {
    visit(&s->subject, context);
    visit_all(s->values, s->value_count, visit, context);
    visit_all(s->inputs, s->input_count, visit, context);
    visit_all(s->results, s->result_count, visit, context);
}

void tlg_visit(tlg_state *s, void (*visit)(tlg_value *value, void *context), void *context) {
    visit_roots(s, visit, context);
    for (int i = 0; i < s->virtual_count; i++) visit_all(s->virtuals[i].parts, s->virtuals[i].count, visit, context);
}

static void replace_one(tlg_value *value, void *context) {
    const tlg_value *pair = context;
    if (tlg_same(*value, pair[0])) *value = (tlg_value){pair[1].kind, value->closes, pair[1].word};
}

void tlg_replace(tlg_translator *t, tlg_value old, tlg_value with) {
    tlg_visit(&t->s, replace_one, (tlg_value[]){old, with});
}

typedef struct marker {
    tlg_translator *t;
    uint32_t stamp; // for the words that it finds, or zero
    uint16_t sought;
    bool found;
    bool reached[TLG_MAX_VIRTUALS];
} marker;

static void mark(tlg_value *value, void *context) {
    marker *m = context;
    if (tlg_has_word(*value)) {
        if (m->stamp) m->t->p->uses[value->word].stamp = m->stamp;
        m->found |= value->word == m->sought;
    }
    if (value->kind != TLG_VIRTUAL || m->reached[value->word]) return;
    m->reached[value->word] = true;
    tlg_virtual *inner = &m->t->s.virtuals[value->word];
    visit_all(inner->parts, inner->count, mark, m);
}

void tlg_sweep(tlg_translator *t) {
    tlg_state *s = &t->s;
    marker m = {.t = t, .stamp = ++t->p->stamp};
    visit_roots(s, mark, &m);
    for (int i = 0; i < s->virtual_count; i++)
        if (!m.reached[i]) s->virtuals[i].form = s->virtuals[i].count = 0;
    while (s->virtual_count && !m.reached[s->virtual_count - 1]) s->virtual_count--;
}

bool tlg_is_needed(tlg_translator *t, uint16_t word) {
    marker m = {.t = t, .sought = word};
    if (word <= t->p->event_word || t->p->uses[word].constant) return true;
    visit_all(t->s.values, t->s.value_count, mark, &m);
    return m.found;
}

void tlg_find_needed(tlg_translator *t, bool virtuals[TLG_MAX_VIRTUALS]) {
    marker m = {.t = t};
    visit_all(t->s.values, t->s.value_count, mark, &m);
    memcpy(virtuals, m.reached, sizeof m.reached);
}

tlg_value tlg_new_virtual(tlg_translator *t, tlg_form form, int count) {
    tlg_state *s = &t->s;
    int index = 0;
    while (index < s->virtual_count && s->virtuals[index].form != TLG_FREE) index++;
    if (index == TLG_MAX_VIRTUALS) tl_raise(t->L, "a function holds too many values at once to be compiled");
    s->virtual_count += index == s->virtual_count;
    s->virtuals[index] = (tlg_virtual){.form = (uint8_t)form, .count = (uint8_t)count};
    return (tlg_value){.kind = TLG_VIRTUAL, .word = (uint16_t)index};
}

typedef struct collector {
    tlg_translator *t;
    tlg_list *list;
    int count;
} collector;

static void collect(tlg_value *value, void *context) {
    collector *c = context;
    if (!tlg_is_object(*value) || tlg_is_constant(c->t, *value)) return;
    c->count++;
    for (int i = 0; c->list && i < c->list->count; i++)
        if (c->list->values[i].word == value->word) return;
    if (c->list) c->list->values[c->list->count++] = *value;
}

const tlg_list *tlg_objects_of(tlg_translator *t) {
    collector c = {.t = t};
    tlg_visit(&t->s, collect, &c);
    c.list = tlg_take(t, sizeof *c.list + (size_t)c.count * sizeof(tlg_value));
    tlg_visit(&t->s, collect, &c);
    return c.list;
}

// A snapshot is the parts of a state that are in use, one after another. With no `packed` this only measures them.
static size_t transfer(tlg_state *s, char *packed, bool saving) {
    size_t at = 0;
#define TRANSFER(address, size)                                                                                        \
    do {                                                                                                               \
        size_t bytes = (size);                                                                                         \
        if (packed) memcpy(saving ? packed + at : (char *)(address), saving ? (char *)(address) : packed + at, bytes); \
        at += bytes;                                                                                                   \
    } while (0)
    TRANSFER(s, offsetof(tlg_state, frames));
    TRANSFER(s->frames, (size_t)s->depth * sizeof *s->frames);
    TRANSFER(s->values, (size_t)s->value_count * sizeof(tlg_value));
    TRANSFER(s->inputs, (size_t)s->input_count * sizeof(tlg_value));
    TRANSFER(s->results, (size_t)s->result_count * sizeof(tlg_value));
    for (tlg_virtual *v = s->virtuals; v < s->virtuals + s->virtual_count; v++) {
        TRANSFER(v, offsetof(tlg_virtual, parts));
        TRANSFER(v->parts, v->count * sizeof(tlg_value));
    }
    return at;
}

const tlg_snapshot *tlg_save(tlg_translator *t) {
    void *packed = tlg_take(t, transfer(&t->s, NULL, true));
    transfer(&t->s, packed, true);
    return packed;
}

void tlg_load(tlg_state *s, const tlg_snapshot *snapshot) { transfer(s, (char *)snapshot, false); }

void tlg_copy_state(tlg_state *to, const tlg_state *from) {
    memcpy(to, from, offsetof(tlg_state, virtuals) + (size_t)from->virtual_count * sizeof(tlg_virtual));
}
