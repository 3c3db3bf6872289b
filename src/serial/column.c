// Reads a save's values as the world's types. If a type has not changed they are read in place. Otherwise they are read
// as the save's own type, a few at a time, and converted as in a migration.
#include "reflect/value.h"
#include "serial/counterpart.h"
#include "serial/loader.h"

#include <stdio.h>

enum { BATCH_BYTES = 1 << 14 };

static tide_status open_column(td_loader *loader, td_column *column, bool relation) {
    *column = (td_column){.loader = loader};
    const char *name = NULL;
    const tide_type *stored = td_read_type(&loader->reader, &loader->types, &name);
    if (!stored) return loader->reader.status;
    if (stored->attributes.relation != relation)
        return td_read_fail(&loader->reader, "%s is %s relation", name, relation ? "no" : "a");
    TD_TRY(td_counterpart_struct(loader->registry, stored, name, &column->type));
    const td_codec *own = td_codec_of(&loader->codecs, column->type);
    column->stored = td_codec_of(&loader->types.codecs, stored);
    if (!own || !column->stored) return TIDE_NO_MEMORY;
    if (own->signature == column->stored->signature) column->direct = own;
    return TIDE_OK;
}

tide_status td_column_open(td_loader *loader, td_column *column) { return open_column(loader, column, false); }

tide_status td_column_open_relation(td_loader *loader, td_column *column) { return open_column(loader, column, true); }

void td_column_close(td_column *column) {
    td_plan_free(column->plan);
    column->plan = NULL;
}

static tide_status read_into_raw(td_reader *reader, const td_codec *codec, char *values, size_t count) {
    const tide_type *type = codec->type;
    size_t made = td_codec_fills(codec) ? count : 0;
    tide_status status = TIDE_OK;
    while (made < count && (status = tide_value_construct(type, values + made * type->size)) == TIDE_OK) made++;
    if (status == TIDE_OK) status = td_decode(reader, codec, values, count);
    if (status != TIDE_OK) td_values_destroy(type, values, made);
    return status;
}

static tide_status note_dropped(void *context, const char *type, const char *field) {
    td_loader *loader = context;
    size_t size = strlen(type) + strlen(field) + 2;
    if (!TD_RESERVE(loader->heap, loader->dropped, loader->dropped.count + 1)) return TIDE_NO_MEMORY;
    char *name = td_alloc(loader->heap, size);
    if (!name) return TIDE_NO_MEMORY;
    snprintf(name, size, "%s.%s", type, field);
    loader->dropped.items[loader->dropped.count++] = name;
    return TIDE_OK;
}

static tide_status convert_batch(td_column *column, char *values, char *scratch, size_t count) {
    TD_TRY(read_into_raw(&column->loader->reader, column->stored, scratch, count));
    tide_status status = td_plan_apply(column->plan, values, scratch, count);
    td_values_destroy(column->stored->type, scratch, count);
    return status;
}

tide_status td_column_read(td_column *column, void *values, size_t count) {
    td_loader *loader = column->loader;
    if (column->direct) return read_into_raw(&loader->reader, column->direct, values, count);
    const tide_type *stored = column->stored->type;
    if (!column->plan) {
        td_plan_options options = {
            .reset_transient = true, .skip = loader->skip_unknown ? note_dropped : NULL, .context = loader};
        TD_TRY(td_plan_new(column->type, stored, &options, &column->plan));
        TD_TRY(td_plan_dropped(column->plan, note_dropped, loader));
    }
    size_t most = BATCH_BYTES / (stored->size + 1) + 1, done = 0;
    if (most > count) most = count;
    char *scratch = td_values_alloc(loader->heap, stored, most);
    tide_status status = scratch ? TIDE_OK : TIDE_NO_MEMORY;
    while (done < count && status == TIDE_OK) {
        size_t now = count - done < most ? count - done : most;
        status = convert_batch(column, (char *)values + done * column->type->size, scratch, now);
        if (status == TIDE_OK) done += now;
    }
    td_values_free(loader->heap, stored, scratch, most);
    if (status != TIDE_OK) td_values_destroy(column->type, values, done);
    return status;
}
