// Systems' progress and the random generator: the small parts of the state that belong to no entity.
#include "storage/state.h"

static void free_progress(td_heap *heap, td_progress *progress) {
    td_text_free(heap, progress->name);
    TD_RELEASE(heap, progress->pauses);
    td_free(heap, progress, sizeof *progress);
}

// The index in the table plus one, or zero.
static uint32_t number_of(const td_progress_table *table, const char *name) {
    uint64_t hash = tide_name_hash(name);
    size_t cursor = 0;
    uint32_t number;
    while ((number = td_lookup_next(&table->by_name, hash, &cursor)))
        if (strcmp(table->items[number - 1]->name, name) == 0) break;
    return number;
}

td_progress *td_progress_find(const td_progress_table *table, const char *name) {
    uint32_t number = number_of(table, name);
    return number ? table->items[number - 1] : NULL;
}

static td_progress *ensure(td_heap *heap, td_progress_table *table, const char *name) {
    td_progress *progress = td_progress_find(table, name);
    if (progress) return progress;
    if (!TD_RESERVE(heap, *table, table->count + 1) || !(progress = td_alloc_zero(heap, sizeof *progress))) return NULL;
    progress->name = td_text_copy(heap, name);
    if (progress->name &&
        td_lookup_insert(heap, &table->by_name, tide_name_hash(name), (uint32_t)table->count + 1) == TIDE_OK)
        return table->items[table->count++] = progress;
    free_progress(heap, progress);
    return NULL;
}

td_progress *td_state_progress(td_state *state, const char *name) {
    return ensure(state->heap, &state->progress, name);
}

td_progress *td_progress_copy(td_heap *heap, td_progress_table *table, const td_progress *source) {
    td_progress *copy = ensure(heap, table, source->name);
    if (!copy) return NULL;
    char *name = copy->name;
    *copy = *source;
    copy->name = name;
    memset(&copy->pauses, 0, sizeof copy->pauses);
    for (size_t i = 0; i < source->pauses.count; i++)
        if (!TD_PUSH(heap, copy->pauses, source->pauses.items[i])) return NULL;
    return copy;
}

void td_progress_remove(td_heap *heap, td_progress_table *table, td_progress *progress) {
    uint32_t number = number_of(table, progress->name);
    td_progress *last = table->items[number - 1] = table->items[table->count - 1];
    td_lookup_remove(&table->by_name, tide_name_hash(progress->name), number);
    if (last != progress)
        td_lookup_renumber(&table->by_name, tide_name_hash(last->name), (uint32_t)table->count, number);
    table->count--;
    free_progress(heap, progress);
}

tide_status td_progress_inherit(td_heap *heap, td_progress_table *heir, td_progress_table *old) {
    if (!TD_RESERVE(heap, *heir, heir->count + old->count)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_reserve(heap, &heir->by_name, heir->count + old->count));
    size_t left = 0;
    for (size_t i = 0; i < old->count; i++) {
        td_progress *progress = old->items[i];
        if (number_of(heir, progress->name)) {
            old->items[left++] = progress;
            continue;
        }
        TD_RELEASE(heap, progress->pauses);
        *progress = (td_progress){.name = progress->name};
        heir->items[heir->count++] = progress;
        (void)td_lookup_insert(heap, &heir->by_name, tide_name_hash(progress->name), (uint32_t)heir->count);
    }
    old->count = left;
    return TIDE_OK;
}

void td_progress_table_free(td_heap *heap, td_progress_table *table) {
    for (size_t i = 0; i < table->count; i++) free_progress(heap, table->items[i]);
    TD_RELEASE(heap, *table);
    td_lookup_free(heap, &table->by_name);
}

uint64_t td_progress_backlog(const td_state *state, const td_progress *progress) {
    const td_queue *queue = td_type_data_of(state, progress->on).queue;
    if (!queue || progress->event >= queue->next) return 0;
    return queue->next - (progress->event > queue->first ? progress->event : queue->first);
}

bool td_progress_blank(const td_state *state, const td_progress *progress) {
    return progress->timer == 0 && progress->elapsed == 0 && !progress->since && !progress->started &&
           !progress->held && !td_progress_backlog(state, progress);
}

// SplitMix64 spreads the seed over the generator's four words.
void td_clock_seed(td_clock *clock, uint64_t seed) {
    for (size_t i = 0; i < 4; i++) {
        uint64_t word = seed += 0x9E3779B97F4A7C15U;
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9U;
        word = (word ^ word >> 27) * 0x94D049BB133111EBU;
        clock->random[i] = word ^ word >> 31;
    }
}

static uint64_t rotate(uint64_t word, unsigned bits) { return word << bits | word >> (64 - bits); }

uint64_t td_clock_random(td_clock *clock) {
    uint64_t *word = clock->random, a = word[0], b = word[1], c = word[2] ^ a, d = word[3] ^ b;
    word[0] = a ^ d;
    word[1] = b ^ c;
    word[2] = c ^ b << 17;
    word[3] = rotate(d, 45);
    return rotate(b * 5, 7) * 9;
}
