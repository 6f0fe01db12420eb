#include "server/recording/folder.h"
#include "server/recording/recorder.h"
#include "tests/unit/check.h"
#include "tests/unit/recording/script.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMORY_BYTES = 8 << 20 };

/* As a collector does. It empties `stream`. */
static void take_in(struct feed *feed, struct tape *tape, struct buffer *stream)
{
    struct bytes rest = buffer_bytes(stream);
    struct bytes message;
    while (wire_take_message(&rest, rest.size, &message, NULL) == WIRE_READY) {
        struct receipt receipt;
        tape_before_message(tape, wire_type(message));
        assert_true(feed_message(feed, message, &receipt, NULL));
        tape_after_message(tape, message, &receipt);
    }
    tape_flush(tape);
    buffer_release(stream);
}

struct slow_disk {
    int fd;
    struct buffer content;
};

static void *catch_up(void *argument)
{
    struct slow_disk *disk = argument;
    fcntl(disk->fd, F_SETFL, 0);
    char chunk[4096];
    for (ssize_t count; (count = read(disk->fd, chunk, sizeof chunk)) > 0;) {
        buffer_append(&disk->content, chunk, (size_t)count);
    }
    return NULL;
}

TEST(a_stuck_disk_costs_frames_but_no_time_and_no_totals)
{
    enum { FRAMES = 20000, QUEUE_BYTES = 16 << 10 };
    assert_int_equal(mkfifo("disk", 0600), 0);
    struct slow_disk disk = {.fd = open("disk", O_RDONLY | O_NONBLOCK)};
    struct recorder *recorder =
        recorder_open(&(struct recorder_options){.file = "disk", .queue_bytes = QUEUE_BYTES}, NULL);
    struct model *model = model_create(MEMORY_BYTES);
    struct hello hello = script_hello(1);
    struct feed *feed = feed_open(model, &hello, NULL);
    struct tape *tape = tape_begin(recorder, feed, &hello);

    struct buffer stream = {0};
    script_definitions(&stream);
    for (uint64_t number = 0; number < FRAMES; number++) {
        script_frame(&stream, number);
        take_in(feed, tape, &stream);
    }
    script_goodbye(&stream);
    take_in(feed, tape, &stream);
    tape_end(tape);
    feed_close(feed, false);
    model_destroy(model);

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, catch_up, &disk), 0);
    struct failure failure;
    assert_false(recorder_close(recorder, &failure));
    assert_contains(failure.text, "misses some frames: the disk is too slow");
    pthread_join(thread, NULL);
    assert_true(disk.content.size < (size_t)fcntl(disk.fd, F_GETPIPE_SZ) + 3 * QUEUE_BYTES);
    close(disk.fd);

    write_file("kept", disk.content.data, disk.content.size);
    buffer_release(&disk.content);
    struct loaded loaded;
    loaded_open(&loaded, &(struct recording_options){(char *[]){"kept"}, 1, NULL, NULL},
                MEMORY_BYTES);
    assert_int_equal(loaded_figures(&loaded, (struct query){0}).calls, FRAMES);
    assert_null(recording_warning(loaded.recording, 0));
    loaded_close(&loaded);
}

static struct folder_file add_file(struct folder *folder, const char *content)
{
    struct folder_file file = {.size = strlen(content)};
    assert_true(folder_make_room(folder, file.size, NULL));
    int fd = folder_create_file(folder, "game", &file);
    assert_int_equal(write(fd, content, file.size), file.size);
    folder_count_bytes(folder, file.size);
    folder_retire_file(folder, &file, fd);
    close(fd);
    return file;
}

TEST(only_our_own_oldest_files_are_deleted)
{
    struct folder *folder = folder_open(".", 10, NULL);
    struct folder_file replaced = add_file(folder, "1111");
    struct folder_file old = add_file(folder, "2222");
    write_file("theirs", "mine", 4);
    assert_int_equal(rename("theirs", replaced.name), 0);

    struct folder_file recent = add_file(folder, "3333");
    assert_int_equal(access(old.name, F_OK), 0);
    add_file(folder, "4444");
    assert_int_equal(access(old.name, F_OK), -1);
    assert_int_equal(access(replaced.name, F_OK), 0);

    struct failure failure;
    assert_false(folder_make_room(folder, 11, &failure));
    assert_contains(failure.text, "--record-max is too small");
    assert_int_equal(access(recent.name, F_OK), 0);
    folder_close(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_stuck_disk_costs_frames_but_no_time_and_no_totals),
        FOLDER_TEST(only_our_own_oldest_files_are_deleted),
    };
    return cmocka_run_group_tests_name("writing", tests, NULL, NULL);
}
