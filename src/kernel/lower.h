// A program while it is being lowered.
#ifndef TIDE_KERNEL_LOWER_H
#define TIDE_KERNEL_LOWER_H

#include "kernel/kernel.h"

typedef enum td_section { TD_DROPPED, TD_CONSTANTS, TD_PROLOGUE, TD_BODY, TD_FINALS } td_section;

typedef struct td_entry {
    tide_instruction in;
    uint8_t section;
    bool block_uniform; // it is the same for all rows of a block, but cannot be hoisted
    uint16_t loop;      // the innermost LOOP around it, or zero
    uint16_t end;       // of a LOOP: its REPEAT
    uint16_t partner;   // the second field of a pair, or the first rate of a scaled addition
    uint8_t width;      // these two are as in td_rates
    bool subtracts;
    uint32_t uses;
    uint32_t last_use;
    uint32_t word; // of a register: its number, until the masks and uniforms have been counted
    uint32_t step;
} td_entry;

typedef struct td_lowering {
    td_entry *nodes;
    uint32_t count;
    uint32_t *free_registers;
    uint32_t free_count, register_count;
} td_lowering;

// Runs after the unused instructions have been dropped and the uniform ones hoisted.
void td_fuse(td_lowering *l);

#endif
