// The methods that set timers. No system can see a timer before the next step, so they are effects of the core's own.
#include "library.h"

#include "compile/references/location.h"
#include "compile/references/parcel.h"
#include "private/direct.h"

// The rows exit for which the core would refuse the timer.
static void check_timer(tlc_compiler *c, tide_timer_kind kind, tlc_value seconds, tlc_value entity,
                        const tide_type *type) {
    tlc_ssa time = tlc_encode_value(c, tide_type_get(c->world, TIDE_F64), seconds);
    if (!tlc_is_live(c)) return;
    tlc_require(c, tlc_op(&c->b, TIDE_OP_FLE, tlc_float(&c->b, 0), time), TLC_EXIT_ERROR, NULL);
    if (!tlc_is_live(c) || kind == TIDE_TIMER_SEND) return;
    tlc_ssa id = tlc_encode_value(c, tide_type_get(c->world, TIDE_ENTITY), entity);
    if (!tlc_is_live(c)) return;
    tlc_ssa there = type ? tlc_not(&c->b, tlc_mask_of(c, tlc_component(c, id, type, false), TLC_NIL))
                         : tlc_share(&c->b, (tide_instruction){.op = TIDE_OP_ALIVE, .type = TIDE_WORD_MASK, .a = id});
    tlc_require(c, there, TLC_EXIT_ERROR, NULL);
}

// `value` is the one atom of an event's value, or NULL.
static void emit_timer(tlc_compiler *c, tide_timer_kind kind, tlc_value seconds, tlc_value entity,
                       const tide_type *type, tlc_value value) {
    const tide_function *effect = tide_timer_effect(c->signature->world->core);
    if (!effect) tl_raise(c->L, "not enough memory");
    const tide_type *number = tide_type_get(c->world, TIDE_U32);
    tlc_parcel *parcel = tlc_parcel_open(c, effect);
    tlc_pass_argument(c, parcel, TIDE_TIMER_SECONDS, tide_type_get(c->world, TIDE_F64), seconds);
    tlc_pass_argument(c, parcel, TIDE_TIMER_ENTITY, tide_type_get(c->world, TIDE_ENTITY), entity);
    tlc_pass_argument(c, parcel, TIDE_TIMER_KIND, number, tlc_int_value(c, kind));
    tlc_pass_argument(c, parcel, TIDE_TIMER_TYPE, number, tlc_int_value(c, type ? type->id : 0));
    if (value && value->atoms[0].kind == TLC_NIL)
        tlc_parcel_default(c, parcel, tlc_parcel_argument(c, parcel, TIDE_TIMER_VALUE, type), type);
    else if (value && tlc_is_live(c))
        tlc_pass_argument(c, parcel, TIDE_TIMER_VALUE, type, value);
    tlc_parcel_call(c, parcel);
}

static void set_kernel_timer(tlc_compiler *c, tide_timer_kind kind, const tlc_value *arguments, int count,
                             const tide_type *type) {
    tlc_value entity = kind != TIDE_TIMER_SEND ? arguments[2] : count > 4 ? arguments[4] : c->pass.nil;
    check_timer(c, kind, arguments[1], entity, type);
    if (!tlc_is_live(c)) return;
    if (kind != TIDE_TIMER_SEND) {
        emit_timer(c, kind, arguments[1], entity, type, NULL);
        return;
    }
    TLC_CASES(c, each, count > 3 ? arguments[3] : c->pass.nil) {
        emit_timer(c, kind, arguments[1], entity, type, tlc_single(c, each.atom));
    }
}

// The variant is the tide_timer_kind.
TLC_BUILTIN(kernel_timer) {
    tide_timer_kind kind = (tide_timer_kind)self->variant;
    bool sends = kind == TIDE_TIMER_SEND, removes = kind == TIDE_TIMER_REMOVE;
    if (!tlc_is_method(c, self, arguments, count, 2 + removes, sends ? 4 : 2 + removes)) return;
    if (kind == TIDE_TIMER_DESTROY) {
        set_kernel_timer(c, kind, arguments, count, NULL);
        return;
    }
    TLC_CASES(c, each, arguments[2 + removes]) {
        const tide_type *type = tlc_type_named(c, self, each.atom);
        if (!type) continue;
        if (type->kind != TIDE_KIND_STRUCT || type->attributes.relation || (sends && type->has_any))
            tlc_decline(c, self);
        else
            set_kernel_timer(c, kind, arguments, count, type);
    }
}

const tlc_builtin tlc_timer_builtins[] = {
    {"world", "send_after", kernel_timer, TIDE_TIMER_SEND},
    {"world", "remove_after", kernel_timer, TIDE_TIMER_REMOVE},
    {"world", "destroy_after", kernel_timer, TIDE_TIMER_DESTROY},
    {NULL, NULL, NULL, 0},
};
