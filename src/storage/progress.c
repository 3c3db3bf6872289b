// Systems' progress and the random generator: the small parts of the state that belong to no entity.
#include "storage/state.h"

td_progress *td_progress_new(td_heap *heap, const char *name) {
    td_progress *progress = td_alloc_zero(heap, sizeof *progress);
    if (!progress) return NULL;
    progress->name = td_text_copy(heap, name);
    if (progress->name) return progress;
    td_free(heap, progress, sizeof *progress);
    return NULL;
}

void td_progress_free(td_heap *heap, td_progress *progress) {
    if (!progress) return;
    td_text_free(heap, progress->name);
    td_free(heap, progress, sizeof *progress);
}

td_progress *td_state_progress(td_state *state, const char *name) {
    for (size_t i = 0; i < state->progress.count; i++)
        if (strcmp(state->progress.items[i]->name, name) == 0) return state->progress.items[i];
    if (!TD_RESERVE(state->heap, state->progress, state->progress.count + 1)) return NULL;
    td_progress *progress = td_progress_new(state->heap, name);
    if (progress) state->progress.items[state->progress.count++] = progress;
    return progress;
}

uint64_t td_progress_backlog(const td_state *state, const td_progress *progress) {
    const td_queue *queue = td_store_of(state, progress->on).queue;
    if (!queue || progress->event >= queue->next) return 0;
    return queue->next - (progress->event > queue->first ? progress->event : queue->first);
}

bool td_progress_blank(const td_state *state, const td_progress *progress) {
    return progress->timer == 0 && progress->elapsed == 0 && !progress->since && !progress->started &&
           !td_progress_backlog(state, progress);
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
