#include "client/base/problems.h"

#include <stdatomic.h>
#include <string.h>

#define PROBLEM_TEXTS(id, kind, explanation) kind "\0" explanation "\0"

static _Atomic uint64_t counts[PROBLEM_KINDS]; /* relaxed: they guard no other data */

void problem_add(enum problem_kind kind, uint64_t count)
{
    atomic_fetch_add_explicit(&counts[kind], count, memory_order_relaxed);
}

uint64_t problem_count(enum problem_kind kind)
{
    return atomic_load_explicit(&counts[kind], memory_order_relaxed);
}

void problem_forget(enum problem_kind kind)
{
    atomic_store_explicit(&counts[kind], 0, memory_order_relaxed);
}

void problems_clear(void)
{
    for (size_t kind = 0; kind < PROBLEM_KINDS; kind++) {
        atomic_store_explicit(&counts[kind], 0, memory_order_relaxed);
    }
}

size_t problems_list(struct problem out[static PROBLEM_KINDS])
{
    size_t listed = 0;
    const char *text = PROBLEM_TABLE(PROBLEM_TEXTS);
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++) {
        struct problem problem = {text, problem_count(kind), text + strlen(text) + 1};
        text = problem.explanation + strlen(problem.explanation) + 1;
        if (problem.count > 0) {
            out[listed++] = problem;
        }
    }
    return listed;
}
