/*
 * A real program: Chipmunk settles a heap of 600 bodies, with a zone in each of its callbacks.
 *
 * Three equal worlds take each step in turn: one plain, one with a clock read in the place of each
 * edge, and one with zones.
 */
#include "tests/bench/programs/floor.h"

#include <chipmunk/chipmunk.h>
#include <iprof/iprof.h>

enum { BODIES = 600, COLUMNS = 30, WARM_STEPS = 100, STEPS = 400 };
enum mode { PLAIN, READS, ZONES, MODES };

static enum mode mode;
static long calls;
static cpFloat impulses;

#define MEASURED(name, work)                                                                       \
    do {                                                                                           \
        if (mode == ZONES) {                                                                       \
            IPROF_ZONE(name);                                                                      \
            work;                                                                                  \
        } else if (mode == READS) {                                                                \
            read_counter();                                                                        \
            work;                                                                                  \
            read_counter();                                                                        \
        } else {                                                                                   \
            work;                                                                                  \
        }                                                                                          \
        calls++;                                                                                   \
    } while (0)

static void update_velocity(cpBody *body, cpVect gravity, cpFloat damping, cpFloat dt)
{
    MEASURED("velocity", cpBodyUpdateVelocity(body, gravity, damping, dt));
}

static void update_position(cpBody *body, cpFloat dt)
{
    MEASURED("position", cpBodyUpdatePosition(body, dt));
}

static cpBool begin_contact(cpArbiter *contact, cpSpace *space, void *unused)
{
    (void)space, (void)unused;
    MEASURED("begin contact", impulses += cpArbiterGetCount(contact));
    return cpTrue;
}

static cpBool before_solving(cpArbiter *contact, cpSpace *space, void *unused)
{
    (void)space, (void)unused;
    MEASURED("before solving", cpArbiterSetFriction(contact, 0.6));
    return cpTrue;
}

static void after_solving(cpArbiter *contact, cpSpace *space, void *unused)
{
    (void)space, (void)unused;
    MEASURED("after solving", impulses += cpvlength(cpArbiterTotalImpulse(contact)));
}

static cpSpace *make_world(void)
{
    cpSpace *space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -300));
    const cpVect box[] = {{-10, 900}, {-10, 0}, {340, 0}, {340, 900}};
    for (int i = 0; i < 3; i++) {
        cpSpaceAddShape(space,
                        cpSegmentShapeNew(cpSpaceGetStaticBody(space), box[i], box[i + 1], 2));
    }
    for (int i = 0; i < BODIES; i++) {
        int row = i / COLUMNS;
        cpBody *body = cpSpaceAddBody(space, cpBodyNew(1, cpMomentForBox(1, 9, 9)));
        cpBodySetPosition(body, cpv(i % COLUMNS * 11 + row % 2 * 4, 10 + row * 11));
        cpBodySetVelocityUpdateFunc(body, update_velocity);
        cpBodySetPositionUpdateFunc(body, update_position);
        cpSpaceAddShape(space,
                        i % 3 ? cpCircleShapeNew(body, 5, cpvzero) : cpBoxShapeNew(body, 9, 9, 0));
    }
    cpCollisionHandler *handler = cpSpaceAddDefaultCollisionHandler(space);
    handler->beginFunc = begin_contact;
    handler->preSolveFunc = before_solving;
    handler->postSolveFunc = after_solving;
    return space;
}

int main(void)
{
    static double costs[STEPS], slowdowns[STEPS], counts[STEPS];
    cpSpace *worlds[MODES] = {make_world(), make_world(), make_world()};
    for (int step = -WARM_STEPS; step < STEPS; step++) {
        double took_ns[MODES];
        double floor_ns = time_floor(1000);
        /* Each mode has each world in turn, as their places in memory make them differ. */
        for (int turn = 0; turn < MODES; turn++) {
            mode = (enum mode)((turn + step + WARM_STEPS) % MODES);
            calls = 0;
            double start_ns = now_ns(CLOCK_MONOTONIC);
            MEASURED("step", cpSpaceStep(worlds[turn], 1.0 / 60));
            took_ns[mode] = now_ns(CLOCK_MONOTONIC) - start_ns;
        }
        iprof_frame();
        if (step >= 0) {
            counts[step] = (double)calls;
            costs[step] = 1 + (took_ns[ZONES] - took_ns[READS]) / (double)calls / floor_ns;
            slowdowns[step] = took_ns[ZONES] / took_ns[PLAIN];
        }
    }
    printf("{\"zone\": %f, \"slowdown\": %f, \"zones\": %f}\n", median(costs, STEPS),
           median(slowdowns, STEPS), median(counts, STEPS));
    return impulses > 0 ? 0 : 1;
}
