#include "client/fold/ring.h"
#include "tests/unit/check.h"

#include <signal.h>
#include <ucontext.h>

enum { CAPACITY = 4, FIRST_INDEX = 1 << 20, MOST_EVENTS = 64 };

/* A ring, and by index what was put into it and what came out. */
static struct {
    struct ring ring;
    struct event events[CAPACITY];
    uint64_t tail;
    uint64_t written[MOST_EVENTS], read[MOST_EVENTS];
    bool gave_a_slot_twice;
} trial;

static void start(uint64_t offset)
{
    memset(&trial, 0, sizeof trial);
    trial.tail = FIRST_INDEX + offset;
    ring_start(&trial.ring, trial.events, CAPACITY, trial.tail);
}

static bool write_event(uint64_t body)
{
    uint64_t position = ring_put(&trial.ring, 0, body);
    if (position != 0) {
        uint64_t *written = &trial.written[position / sizeof(struct event) % MOST_EVENTS];
        trial.gave_a_slot_twice |= *written != 0;
        *written = body;
    }
    return position != 0;
}

static void read_events(void)
{
    for (uint64_t head = ring_head(&trial.ring); trial.tail < head; trial.tail++) {
        struct event *event = ring_slot(&trial.ring, trial.tail);
        if (event_read_body(event) == 0) {
            break;
        }
        trial.read[trial.tail % MOST_EVENTS] = event_read_body(event);
        event_clear(event);
    }
    ring_free_to(&trial.ring, trial.tail);
}

static void assert_all_came_out(void)
{
    read_events();
    assert_false(trial.gave_a_slot_twice);
    assert_int_equal(ring_head(&trial.ring), trial.tail);
    assert_memory_equal(trial.read, trial.written, sizeof trial.read);
}

TEST(positions_rise_over_the_laps)
{
    start(3);
    for (uint64_t index = FIRST_INDEX + 3; index < FIRST_INDEX + 5 * CAPACITY; index++) {
        assert_int_equal(ring_head(&trial.ring), index);
        assert_int_equal(ring_put(&trial.ring, 0, 1), ring_token(index));
        read_events();
    }
}

TEST(a_full_ring_refuses_events_and_overwrites_none)
{
    start(2);
    for (uint64_t body = 1; body <= 1000; body++) {
        assert_int_equal(write_event(body), body < CAPACITY);
    }
    assert_int_equal(ring_room(&trial.ring), 0);
    assert_all_came_out();
    assert_int_equal(ring_room(&trial.ring), CAPACITY - 1);
}

TEST(a_long_event_is_written_whole_or_not_at_all_also_around_the_end)
{
    const struct bytes data = {"nine byte", 9};
    const uint64_t body = event_body(EVENT_TEXT, TEXT_NOTE);
    assert_int_equal(event_kind_of(body), EVENT_TEXT);
    assert_int_equal(event_payload(body), TEXT_NOTE);
    for (uint64_t offset = 0; offset < CAPACITY; offset++) {
        start(offset);
        assert_true(write_event(EVENT_END));
        assert_false(ring_put_long(&trial.ring, 5, body, data));
        assert_int_equal(ring_room(&trial.ring), CAPACITY - 2);
        read_events();
        assert_true(ring_put_long(&trial.ring, 5, body, data));
        assert_false(write_event(EVENT_END));
        uint64_t parts[2];
        for (uint64_t i = 0; i < 2; i++) {
            const struct event *slot = ring_slot(&trial.ring, trial.tail + 1 + i);
            assert_int_equal(event_read_body(slot), EVENT_DATA);
            parts[i] = event_read_stamp(slot);
        }
        assert_int_equal(event_read_body(ring_slot(&trial.ring, trial.tail)), body);
        assert_string_equal((const char *)parts, data.data);
    }
}

TEST(void_claims_leave_no_gap)
{
    start(0);
    write_event(1);
    ring_close(&trial.ring);
    for (int i = 0; i < 3 * CAPACITY + 1; i++) {
        assert_true(claim_is_void(ring_claim(&trial.ring)));
    }
    assert_int_equal(ring_put(&trial.ring, 0, 2), ring_token(FIRST_INDEX + 1));
}

TEST(a_restart_leaves_no_event_and_repeats_no_index)
{
    start(1);
    write_event(1);
    write_event(2);
    uint64_t index = ring_restart(&trial.ring);
    assert_true(index >= FIRST_INDEX + 3);
    assert_int_equal(ring_head(&trial.ring), index);
    for (int i = 0; i < CAPACITY; i++) {
        assert_int_equal(event_read_body(&trial.events[i]), 0);
    }
}

/* Only x86 lets a program step through itself, and ThreadSanitizer cannot be stepped through. */
#if defined(__x86_64__) && !LIBRARY_IS_INSTRUMENTED

enum { TRAP_FLAG = 1 << 8 };

static volatile sig_atomic_t steps_left, handlers_events, is_stepping;

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    if (number == SIGUSR1) {
        *flags |= TRAP_FLAG;
    } else if (!is_stepping) {
        *flags &= ~TRAP_FLAG;
    } else if (steps_left-- == 0) {
        *flags &= ~TRAP_FLAG;
        for (int i = 0; i < handlers_events; i++) {
            write_event(100 + (uint64_t)i);
            read_events();
        }
    }
}

/* Returns whether the write was still under way at that step. */
static bool interrupt_a_write(uint64_t offset, uint64_t waiting, int step)
{
    start(offset);
    for (uint64_t body = 1; body <= waiting; body++) {
        write_event(body);
    }
    steps_left = step;
    is_stepping = true;
    assert_int_equal(raise(SIGUSR1), 0);
    uint64_t position = ring_put(&trial.ring, 0, 50);
    is_stepping = false;
    if (position != 0) {
        assert_int_equal(trial.written[position / sizeof(struct event) % MOST_EVENTS], 0);
        trial.written[position / sizeof(struct event) % MOST_EVENTS] = 50;
    }
    assert_true(position != 0 || waiting == CAPACITY - 1);
    assert_all_came_out();
    return steps_left < 0;
}

TEST(a_handler_may_come_between_any_two_instructions)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
    assert_int_equal(sigaction(SIGTRAP, &action, NULL), 0);
    for (handlers_events = 1; handlers_events <= CAPACITY; handlers_events += CAPACITY - 1) {
        for (uint64_t state = 0; state < (uint64_t)CAPACITY * CAPACITY; state++) {
            int step = 0;
            while (interrupt_a_write(state % CAPACITY, state / CAPACITY, step)) {
                step++;
            }
            assert_true(step > 10);
        }
    }
}

#define STEPPING_TESTS cmocka_unit_test(a_handler_may_come_between_any_two_instructions),
#else
#define STEPPING_TESTS
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_rise_over_the_laps),
        cmocka_unit_test(a_full_ring_refuses_events_and_overwrites_none),
        cmocka_unit_test(a_long_event_is_written_whole_or_not_at_all_also_around_the_end),
        cmocka_unit_test(void_claims_leave_no_gap),
        cmocka_unit_test(a_restart_leaves_no_event_and_repeats_no_index),
        STEPPING_TESTS};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
