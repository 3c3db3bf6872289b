// Control flow: the walk through a function's bytecode, with its branches, loops and inlined calls.
#ifndef TL_COMPILE_FLOW_H
#define TL_COMPILE_FLOW_H

#include "compile/library/library.h"

void tlc_call_object(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count, bool ragged);
void tlc_send(tlc_compiler *c, tlc_frame *frame, tlc_path *path, int target); // NULL is fine
tlc_path *tlc_receive(tlc_frame *frame, int target);
void tlc_run(tlc_compiler *c, tlc_frame *frame, int first, int last, bool in_loop);
int tlc_compile_instruction(tlc_compiler *c, tlc_frame *frame, int pc); // returns the next
void tlc_run_loop(tlc_compiler *c, tlc_frame *frame, int head);
void tlc_compile_for(tlc_compiler *c, tlc_frame *frame, int pc);

static inline int tlc_target(int pc, int target) { return target > pc ? target : ~target; }

struct tlc_heir;

// carry.c: at the end of an iteration, carries the temporaries made since `births` to the next. `heirs` starts as NULL.

void tlc_carry_tables(tlc_compiler *c, int births, struct tlc_heir **heirs);

// carry_vectors.c. The first goes before a loop, and the second at the end of an iteration, which began as `head`. That
// returns false if it has found more vectors to carry, and the loop must be compiled afresh. The third goes on a path
// that leaves the loop, and gives each slot one vector in place of a choice of several.
struct tlc_vector_heir;
void tlc_start_vectors(tlc_compiler *c, struct tlc_vector_heir *heirs);
bool tlc_carry_vectors(tlc_compiler *c, int births, const tlc_path *head, struct tlc_vector_heir **heirs);
void tlc_unite_vectors(tlc_compiler *c);

#endif
