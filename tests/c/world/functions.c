// Declaring host functions while memory runs out. tests/c/host has the rest, since that needs scripts.
#include "type_fixture.h"

#include <stdio.h>

TYPE_SUITE(functions);

TIDE_STRUCT(Cue, (tide_string, sound));
TIDE_FUNCTION(int32_t, volume, (read, Cue, cue), (int32_t, most)) { return cue->sound.length ? most : 0; }

Test(functions, a_declaration_that_runs_out_of_memory_adds_nothing) {
    char name[24];
    int refusals = 0;
    for (int i = 0; i < 300; i++) {
        snprintf(name, sizeof name, "volume%d", i);
        tide_status status = TIDE_NO_MEMORY;
        for (size_t nth = 1; status != TIDE_OK; nth++) {
            cr_assert(status == TIDE_NO_MEMORY && !tide_function_find(world, name));
            metered.countdown = nth;
            status = tide_add_function(world, volume, .name = name, .kind = TIDE_PURE, .tooltip = "How loud");
            refusals += status != TIDE_OK;
        }
    }
    metered.countdown = 0;
    int32_t result = 0;
    void *arguments[] = {&(Cue){TIDE_TEXT("bell")}, &(int32_t){11}};
    cr_assert_eq(tide_function_call(tide_function_find(world, "volume299"), arguments, &result), TIDE_OK);
    cr_assert(result == 11 && refusals > 0);
}
