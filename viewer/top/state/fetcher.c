#include "viewer/top/state/fetcher.h"

#include "viewer/source/clock.h"

enum { PATIENCE_MS = 1500 };

bool fetcher_is_catching_up(const struct fetcher *fetcher)
{
    bool wanted = fetcher->outdated || (fetcher->pending && !fetcher->routine);
    return wanted && !fetcher->offline && fetcher_overdue_ms(fetcher) == 0;
}

int64_t fetcher_overdue_ms(const struct fetcher *fetcher)
{
    int64_t waited_ms = fetcher->pending ? clock_now_ms() - fetcher->sent_ms : 0;
    return waited_ms > PATIENCE_MS ? waited_ms : 0;
}

void fetcher_forget_pending(struct fetcher *fetcher)
{
    fetcher->pending = false;
    fetcher->due_ms = 0;
}

void fetcher_release(struct fetcher *fetcher)
{
    arena_release(&fetcher->arenas[0]);
    arena_release(&fetcher->arenas[1]);
    buffer_release(&fetcher->encoded);
}
