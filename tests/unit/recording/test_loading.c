#include "server/recording/frame_index.h"
#include "tests/unit/check.h"
#include "tests/unit/recording/script.h"

enum { MEMORY_BYTES = 2 << 20, LONG_RUN_FRAMES = 100000 };

static void greet(struct buffer *out, uint64_t session)
{
    struct hello hello = script_hello(session);
    assert_true(out->size ? wire_encode(out, MESSAGE_HELLO, &hello_schema, &hello)
                          : greeting_write_hello(out, &hello));
}

TEST(a_file_cut_at_any_byte_opens_up_to_its_last_whole_frame)
{
    enum { FRAMES = 4 };
    struct buffer stream = {0};
    greet(&stream, 1);
    size_t greeting_end = stream.size;
    script_definitions(&stream);
    size_t frame_ends[FRAMES];
    for (uint64_t number = 0; number < FRAMES; number++) {
        script_frame(&stream, number);
        frame_ends[number] = stream.size;
    }
    script_goodbye(&stream);

    for (size_t size = 1, whole_frames = 0; size <= stream.size; size++) {
        whole_frames += whole_frames < FRAMES && size == frame_ends[whole_frames];
        write_file("cut", stream.data, size);
        struct loaded loaded;
        loaded_open(&loaded, &(struct recording_options){(char *[]){"cut"}, 1, NULL, NULL},
                    MEMORY_BYTES);
        if (size < greeting_end) {
            assert_null(loaded.recording);
            assert_contains(loaded.failure.text, "was cut");
        } else {
            assert_int_equal(loaded_figures(&loaded, (struct query){0}).calls, whole_frames);
            const char *warning = recording_warning(loaded.recording, 0);
            assert_int_equal(warning && strstr(warning, "was cut"), size < stream.size);
            assert_null(recording_warning(loaded.recording, 1));
        }
        loaded_close(&loaded);
    }
    buffer_release(&stream);
}

/* Two sessions take turns, and the second is 1,000 frames ahead. */
static void write_piece(const char *path, uint64_t from, uint64_t to)
{
    struct buffer stream = {0};
    for (uint64_t start = from; start < to; start += 100) {
        for (uint64_t session = 1; session <= 2; session++) {
            greet(&stream, session);
            if (start == from) {
                script_definitions(&stream);
            }
            for (uint64_t number = start; number < start + 100; number++) {
                script_frame(&stream, number + (session - 1) * 1000);
            }
        }
    }
    write_file(path, stream.data, stream.size);
    buffer_release(&stream);
}

static bool count_progress(void *calls, uint64_t done_bytes, uint64_t total_bytes)
{
    assert_in_range(done_bytes, 1, total_bytes);
    return ++*(int *)calls > 0;
}

TEST(frames_that_do_not_fit_in_memory_are_read_again)
{
    write_piece("first", 0, LONG_RUN_FRAMES / 2);
    write_piece("second", LONG_RUN_FRAMES / 2, LONG_RUN_FRAMES);
    int progress_calls = 0;
    struct recording_options options = {(char *[]){"second", "first"}, 2, count_progress,
                                        &progress_calls};
    struct loaded loaded;
    loaded_open(&loaded, &options, MEMORY_BYTES);
    assert_non_null(loaded.recording);
    assert_true(progress_calls > 0);

    for (uint64_t session = 1; session <= 2; session++) {
        struct query query = {.selection.session = session};
        assert_int_equal(loaded_figures(&loaded, query).calls, LONG_RUN_FRAMES);
        query.scope = SCOPE_FRAME;
        for (uint64_t step = 0; step < LONG_RUN_FRAMES; step += step % 2 ? 1 : 4999) {
            query.frame = step + (session - 1) * 1000;
            assert_int_equal(loaded_figures(&loaded, query).self_ns, query.frame + 1);
        }
    }
    assert_true(model_health(loaded.model).used_bytes <= MEMORY_BYTES);
    loaded_close(&loaded);

    progress_calls = -1;
    loaded_open(&loaded, &options, MEMORY_BYTES);
    assert_null(loaded.recording);
    assert_contains(loaded.failure.text, "given up");
    loaded_close(&loaded);
}

TEST(running_out_of_memory_is_not_called_damage)
{
    struct buffer stream = {0};
    for (uint64_t session = 1; session <= 10000; session++) {
        greet(&stream, session); /* and none ends, so none can make room */
    }
    write_file("crowd", stream.data, stream.size);
    buffer_release(&stream);
    struct loaded loaded;
    loaded_open(&loaded, &(struct recording_options){(char *[]){"crowd"}, 1, NULL, NULL},
                MEMORY_BYTES);
    assert_contains(recording_warning(loaded.recording, 0), "out of memory");
    assert_null(strstr(recording_warning(loaded.recording, 0), "damaged"));
    loaded_close(&loaded);
}

static void note(struct frame_index *index, uint32_t flags, uint64_t number, uint64_t offset)
{
    struct receipt frame = {.flags = flags, .number = number};
    assert_true(frame_index_note(index, 1, &frame, (struct place){0, offset},
                                 index->stride_bytes / 10 + 1, NULL));
}

TEST(the_index_is_sparse_and_starts_again_at_the_first_mark)
{
    struct frame_index index = frame_index_for(0);
    for (uint64_t number = 0; number < 50; number++) {
        note(&index, FRAME_AUTOMATIC, number, number);
    }
    for (uint64_t number = 0; number < 30; number++) {
        note(&index, 0, number, 1000 + number);
        note(&index, FRAME_LATE, 99, 9999);
    }
    struct place place;
    for (uint64_t number = 0; number < 30; number++) {
        assert_true(frame_index_find(&index, 1, 0, number, &place));
        assert_int_equal(place.offset, 1000 + number / 10 * 10);
    }
    assert_false(frame_index_find(&index, 1, 5, 0, &place));
    frame_index_release(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_file_cut_at_any_byte_opens_up_to_its_last_whole_frame),
        FOLDER_TEST(frames_that_do_not_fit_in_memory_are_read_again),
        FOLDER_TEST(running_out_of_memory_is_not_called_damage),
        cmocka_unit_test(the_index_is_sparse_and_starts_again_at_the_first_mark),
    };
    return cmocka_run_group_tests_name("loading", tests, NULL, NULL);
}
