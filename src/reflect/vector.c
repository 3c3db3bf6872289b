// Recognises the vector types. They are ordinary structs, known by name, so they are the same after a load too.
#include <tide/vector.h>

#include <string.h>

int tide_vector_size(const tide_type *type) {
    static const tide_type_desc *const vectors[] = {TIDE_DESC(tide_vec2), TIDE_DESC(tide_vec3), TIDE_DESC(tide_quat)};
    if (!type || type->field_count < 2 || type->field_count > 4 || type->name[0] != 'e') return 0;
    const tide_type_desc *vector = vectors[type->field_count - 2];
    if (type->kind != TIDE_KIND_STRUCT || type->size != vector->size || strcmp(type->name, vector->name) != 0) return 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (field->type->kind != TIDE_F32 || field->offset != vector->fields[i].offset ||
            field->name[0] != vector->fields[i].name[0] || field->name[1])
            return 0;
    }
    return (int)type->field_count;
}
