// The writer's window, and what is too long to fit in it at once.
#include "serial/writer.h"

void td_writer_init(td_writer *writer, td_heap *heap, tide_bytes *out) {
    writer->heap = heap;
    writer->out = out;
    writer->data = NULL;
    writer->status = TIDE_OK;
    writer->sum = (td_checksum){0};
    writer->filled = 0;
}

static void pass_on(td_writer *writer, const void *data, size_t length) {
    if (writer->out && writer->status == TIDE_OK)
        writer->status = td_bytes_append(writer->heap, writer->out, data, length);
}

void td_writer_flush(td_writer *writer) {
    size_t taken = td_checksum_add(&writer->sum, writer->window, writer->filled);
    pass_on(writer, writer->window, taken);
    writer->filled -= taken;
    memmove(writer->window, writer->window + taken, writer->filled);
}

uint64_t td_writer_finish(td_writer *writer) {
    uint64_t result = td_checksum_finish(writer->sum, writer->window, writer->filled);
    pass_on(writer, writer->window, writer->filled);
    writer->sum = (td_checksum){0};
    writer->filled = 0;
    return result;
}

void td_write_scalars(td_writer *writer, td_scalar scalar, const void *values, size_t count) {
    size_t width = td_scalar_width(scalar), most = TD_MAX_ROOM / width;
    for (size_t done = 0; done < count; done += most) {
        size_t now = count - done < most ? count - done : most;
        td_scalars_copy(scalar, td_write_room(writer, now * width), width, (const char *)values + done * width, width,
                        now);
    }
}

void td_write_f64(td_writer *writer, double value) { td_write_scalars(writer, TD_SCALAR_F64, &value, 1); }

void td_write_count(td_writer *writer, size_t count) {
    if ((uint32_t)count != count && writer->status == TIDE_OK)
        writer->status = td_fail(writer->heap, TIDE_LIMIT, "a length of %zu does not fit in a save's 32 bits", count);
    td_write_u32(writer, (uint32_t)count);
}

void td_write_blob(td_writer *writer, const void *data, size_t length) {
    td_write_count(writer, length);
    td_write_scalars(writer, TD_SCALAR_8, data, length);
}

void td_write_text(td_writer *writer, const char *text) { td_write_blob(writer, text, text ? strlen(text) : 0); }
