// Merging the world's edit of a scene with one that was made on disk. Items are matched and then merged as JSON.
#include "scene/edit.h"
#include "scene/match.h"
#include "json/merge.h"

enum { BASE, OURS, THEIRS, SIDES };

// What became of one item of the base: its node on each side plus one, or zero.
typedef struct fate {
    uint32_t ours, told_to_new;
    td_comments comments; // that it had in their text, if it is moved
} fate;

typedef struct scene_merger {
    td_merger json;
    td_style style;
    const td_scene *scenes[SIDES];
    td_parser parsers[SIDES];
    const td_item_source *sources;
    fate *fates;
    uint32_t *new_to_old; // by their node, one of the base plus one
    td_keys insertions;   // our new and moved items: `rank` is how many of their nodes come before, `integer` our node
} scene_merger;

static const td_extent *extent_of(const scene_merger *m, int side, size_t node) {
    return &m->scenes[side]->extents.items[node];
}

// NULL if it fails.
static const td_token *item_of(scene_merger *m, int side, size_t node) {
    const td_extent *extent = extent_of(m, side, node);
    td_output_check(m->json.out, td_parse(&m->parsers[side], extent->at, extent->end));
    return m->json.out->status == TIDE_OK ? m->parsers[side].tokens.items : NULL;
}

static bool is_unchanged(scene_merger *m, size_t old, int side, size_t node) {
    const td_extent *a = extent_of(m, BASE, old), *b = extent_of(m, side, node);
    if (a->end - a->at == b->end - b->at &&
        memcmp(m->scenes[BASE]->source.text + a->at, m->scenes[side]->source.text + b->at, a->end - a->at) == 0)
        return true;
    const td_token *base = item_of(m, BASE, old), *item = item_of(m, side, node);
    return !item || td_tokens_equal(m->json.out, base, item);
}

static void conflict(scene_merger *m, size_t at, size_t old, const char *how) {
    const td_scene_node *node = &m->scenes[BASE]->nodes.items[old];
    const char *name = node->id ? node->id : node->name;
    td_output what = {.heap = m->json.out->heap};
    td_put(&what, name ? "the entity '" : "the entity #");
    if (name) td_put(&what, name);
    if (!name) td_put_integer(&what, (int64_t)old, true);
    td_put_bytes(&what, name ? "'" : "", name ? 2 : 1);
    td_output_check(m->json.out, what.status);
    td_merge_conflict(&m->json, at, what.bytes.data, how);
    tide_bytes_free(&what.bytes);
}

static void merge_item(scene_merger *m, size_t old) {
    size_t ours = m->fates[old].ours - 1, told_to_new = m->fates[old].told_to_new - 1;
    if (is_unchanged(m, old, OURS, ours)) {
        td_put_range(m->json.out, m->json.told_to_new, extent_of(m, THEIRS, told_to_new)->at,
                     extent_of(m, THEIRS, told_to_new)->end);
        return;
    }
    td_output_check(m->json.out, td_style_near(&m->style, m->scenes[THEIRS], &m->parsers[THEIRS], told_to_new));
    const td_token *base = item_of(m, BASE, old), *our_item = item_of(m, OURS, ours);
    if (our_item) td_merge(&m->json, base, our_item, m->parsers[THEIRS].tokens.items, TD_ENTITY_DEPTH);
}

// Finds where our new and moved items go in their text: after the last of our earlier items that is still there.
static tide_status find_insertions(scene_merger *m, size_t at) {
    const td_scene *ours = m->scenes[OURS];
    size_t last_kept = ours->nodes.count, previous = 0;
    while (last_kept && m->sources[last_kept - 1].moved) last_kept--;
    for (size_t i = 0; i < ours->nodes.count; i++) {
        td_item_source from = m->sources[i];
        fate *old = from.node ? &m->fates[from.node - 1] : NULL;
        if (old) old->ours = (uint32_t)i + 1;
        if (old && !old->told_to_new) {
            if (!is_unchanged(m, from.node - 1, OURS, i))
                conflict(m, at, from.node - 1, "was removed on disk, but changed in the world");
            continue;
        }
        if (old && previous < old->told_to_new) previous = old->told_to_new;
        td_key insertion = {.rank = i < last_kept ? previous : m->scenes[THEIRS]->nodes.count, .integer = (int64_t)i};
        if (from.moved && !TD_PUSH(m->json.out->heap, m->insertions, insertion)) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static void put_insertion(scene_merger *m, td_splice *splice, size_t node) {
    uint32_t old = m->sources[node].node;
    td_splice_add_taken(splice, old ? m->fates[old - 1].comments : (td_comments){0});
    const td_token *item = old ? NULL : item_of(m, OURS, node);
    if (old) merge_item(m, old - 1);
    if (item) td_put_styled(m->json.out, &m->style, m->json.ours, item, TD_ENTITY_DEPTH, splice->own_line);
}

static void pass_item(scene_merger *m, td_splice *splice, size_t node) {
    const td_extent *extent = extent_of(m, THEIRS, node);
    uint32_t in_old = m->new_to_old[node];
    fate *old = in_old ? &m->fates[in_old - 1] : NULL;
    if (old && !old->ours) {
        if (!is_unchanged(m, in_old - 1, THEIRS, node))
            conflict(m, extent->at, in_old - 1, "was changed on disk, but removed in the world");
        td_splice_drop(splice, extent->at, extent->end);
    } else if (old && m->sources[old->ours - 1].moved) {
        old->comments = td_splice_take(splice, extent->at, extent->end);
    } else {
        td_splice_keep(splice, extent->at, extent->end);
        if (old)
            merge_item(m, in_old - 1);
        else
            td_put_range(m->json.out, m->json.told_to_new, extent->at, extent->end);
    }
}

// `array` is NULL if their text has none.
static void merge_entities(scene_merger *m, const td_token *array, bool breaks) {
    static const td_source EMPTY = {.text = "[]", .length = 2};
    size_t count = m->scenes[THEIRS]->nodes.count, next = 0;
    td_splice splice;
    td_splice_open(&splice, m->json.out, array ? m->json.told_to_new : &EMPTY, &m->style, array ? array->at : 0,
                   array ? array->end : EMPTY.length, breaks);
    for (size_t node = 0; node <= count && m->json.out->status == TIDE_OK; node++) {
        for (; next < m->insertions.count && m->insertions.items[next].rank == node; next++)
            put_insertion(m, &splice, (size_t)m->insertions.items[next].integer);
        if (node < count) pass_item(m, &splice, node);
    }
    td_splice_close(&splice);
}

// Of the top-level keys, the world changes only "resources" and "entities".
static void merge_outline(scene_merger *m) {
    const td_token *top = m->scenes[THEIRS]->outline.items, *entities = td_token_member(top, "entities");
    const td_token *base = td_token_member(m->scenes[BASE]->outline.items, "resources");
    const td_token *ours = td_token_member(m->scenes[OURS]->outline.items, "resources");
    td_output *out = m->json.out;
    td_splice splice;
    td_output_check(out, find_insertions(m, entities ? entities->at : top->at));
    td_put_range(out, m->json.told_to_new, 0, top->at);
    td_splice_open(&splice, out, m->json.told_to_new, &m->style, top->at, top->end, true);
    TD_EACH_KEY(key, top) {
        if (td_token_is(key, "resources")) {
            td_merge_entry(&m->json, &splice, base, ours ? ours - 1 : NULL, key, TD_COMPONENTS_DEPTH);
        } else if (entities && key + 1 == entities) {
            td_splice_keep_key(&splice, key);
            merge_entities(m, entities, splice.own_line);
        } else {
            td_splice_copy(&splice, key, key + 1);
        }
    }
    if (ours && !td_token_member(top, "resources"))
        td_merge_entry(&m->json, &splice, base, ours - 1, NULL, TD_COMPONENTS_DEPTH);
    if (!entities && m->insertions.count) {
        td_splice_add_key(&splice, "entities");
        merge_entities(m, NULL, splice.own_line);
    }
    td_splice_close(&splice);
    td_put_range(out, m->json.told_to_new, top->end, m->json.told_to_new->length);
}

static tide_status prepare(scene_merger *m, td_arena *arena) {
    td_heap *heap = m->json.out->heap;
    size_t count = m->scenes[BASE]->nodes.count, their_count = m->scenes[THEIRS]->nodes.count;
    uint32_t *old_to_new = td_arena_take(heap, arena, count * sizeof *old_to_new, TD_ALIGN);
    m->fates = td_arena_take(heap, arena, count * sizeof *m->fates, TD_ALIGN);
    m->new_to_old = td_arena_take(heap, arena, their_count * sizeof *m->new_to_old, TD_ALIGN);
    if (!old_to_new || !m->fates || !m->new_to_old) return TIDE_NO_MEMORY;
    TD_TRY(td_match_nodes(heap, m->scenes[BASE], m->scenes[THEIRS], false, old_to_new));
    memset(m->new_to_old, 0, their_count * sizeof *m->new_to_old);
    for (uint32_t i = 0; i < count; i++) {
        m->fates[i] = (fate){.told_to_new = old_to_new[i]};
        if (old_to_new[i]) m->new_to_old[old_to_new[i] - 1] = i + 1;
    }
    return td_style_near(&m->style, m->scenes[THEIRS], &m->parsers[THEIRS], 0);
}

void td_merge_scenes(td_output *out, const td_scene *base, const td_scene *ours, const td_item_source *sources,
                     const td_scene *told_to_new) {
    scene_merger m = {
        {out, &m.style, &ours->source, &told_to_new->source}, .scenes = {base, ours, told_to_new}, .sources = sources};
    td_arena arena = {0};
    for (int side = 0; side < SIDES; side++) m.parsers[side].source = &m.scenes[side]->source;
    td_output_check(out, prepare(&m, &arena));
    if (out->status == TIDE_OK) merge_outline(&m);
    for (int side = 0; side < SIDES; side++) td_parser_free(&m.parsers[side]);
    TD_RELEASE(out->heap, m.insertions);
    td_arena_free(&arena);
}
