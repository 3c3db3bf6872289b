// The public calls that save and hash a world, and the save's header.
#include "base/file.h"
#include "save/arrival.h"
#include "serial/format.h"
#include "serial/saver.h"

#include <tide/save.h>

static tide_status write_save(tide_world *world, tide_bytes *out) {
    TD_TRY(td_require_still(world, "save"));
    uint64_t checksum = 0;
    TD_TRY(td_bytes_append(&world->heap, out, NULL, TD_SAVE_BODY_AT));
    TD_TRY(td_state_write(&world->state, &world->registry, out, &checksum));
    memcpy(out->data, TD_SAVE_MAGIC, TD_SAVE_VERSION_AT); // NOLINT(bugprone-not-null-terminated-result)
    td_store_u32(out->data + TD_SAVE_VERSION_AT, TD_SAVE_VERSION);
    td_store_u64(out->data + TD_SAVE_LENGTH_AT, out->length);
    td_store_u64(out->data + TD_SAVE_CHECKSUM_AT, checksum);
    return TIDE_OK;
}

tide_status tide_hash(tide_world *world, uint64_t *hash) {
    if (!world) return TIDE_INVALID;
    if (!hash) return td_fail(&world->heap, TIDE_INVALID, "tide_hash is given nowhere to put the hash");
    TD_TRY(td_require_still(world, "hash"));
    tide_status status = td_state_write(&world->state, &world->registry, NULL, hash);
    return status == TIDE_OK ? TIDE_OK : td_fail(&world->heap, status, "cannot hash: %s", world->heap.message);
}

tide_status tide_save_bytes(tide_world *world, tide_bytes *out) {
    if (!world) return TIDE_INVALID;
    if (!out) return td_fail(&world->heap, TIDE_INVALID, "tide_save_bytes is given nowhere to put the bytes");
    td_bytes_clear(out);
    tide_status status = write_save(world, out);
    if (status == TIDE_OK) return TIDE_OK;
    td_bytes_clear(out);
    return td_fail(&world->heap, status, "cannot save: %s", world->heap.message);
}

tide_status tide_save(tide_world *world, const char *path) {
    if (!world) return TIDE_INVALID;
    if (!path) return td_fail(&world->heap, TIDE_INVALID, "tide_save is given no path");
    tide_bytes bytes = {0};
    tide_status status = write_save(world, &bytes);
    if (status == TIDE_OK)
        status = td_file_replace(&world->heap, path, bytes.data, bytes.length);
    else
        td_fail(&world->heap, status, "cannot save '%s': %s", path, world->heap.message);
    tide_bytes_free(&bytes);
    return status;
}
