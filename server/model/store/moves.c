#include "server/model/store/moves.h"

const struct move *moves_find(struct session *session)
{
    struct pool scratch = pool_of_arena(&session->model->scratch);
    struct move *moves = pool_take(&scratch, session->nodes.count * sizeof *moves);
    struct key_index children = {0};
    if (!moves || !key_index_reserve(&children, &scratch, session->nodes.count)) {
        return NULL;
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        key_index_intern(
            &children,
            key_join(session->nodes.items[i].parent, session_channel_zone_of(session, i)->zone), i);
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        uint32_t parent = session->nodes.items[i].parent;
        uint32_t zone = session_channel_zone_of(session, i)->zone;
        moves[i] = (struct move){i, false};
        if (parent == NOWHERE) {
            continue;
        }
        uint32_t caller = moves[parent].to;
        if (session->zones.items[zone].definition.flags & ZONE_SWITCHED_OFF) {
            moves[i] = (struct move){caller, true};
        } else if (caller != parent) {
            /* There is none where it has become a call of itself. */
            uint32_t child = key_index_find(&children, key_join(caller, zone));
            moves[i].to = child == NOWHERE ? caller : child;
        }
    }
    return moves;
}

void move_sums(struct move move, uint64_t from[static NODE_SUMS], uint64_t into[static NODE_SUMS])
{
    for (size_t k = 0; from != into && k < NODE_SUMS; k++) {
        add_capped(&into[k], move.is_off && k == NODE_CALLS ? 0 : from[k]);
        from[k] = 0;
    }
}
