/* The functions of libiprof's fold that unwind.c and quick_functions.c call. It exports none. */
#include "client/auto/resolver.h"
#include "client/fold/stack.h"

void stack_begin(struct fold *fold, uint64_t key, uint64_t token)
{
    resolver_attach()->stack_begin(fold, key, token);
}

void stack_abandon_to(struct fold *fold, size_t depth)
{
    resolver_attach()->stack_abandon_to(fold, depth);
}

void stack_remove(struct fold *fold, size_t depth)
{
    resolver_attach()->stack_remove(fold, depth);
}

uint32_t paths_find_overflowed(const struct paths *paths, uint32_t root, uint32_t parent,
                               uint64_t key)
{
    return resolver_attach()->paths_find_overflowed(paths, root, parent, key);
}

bool extras_make_room_for_span(struct extras *extras, uint32_t depth)
{
    return resolver_attach()->extras_make_room_for_span(extras, depth);
}
