#include "server/recording/writer.h"

#include "server/recording/quiet_thread.h"

#include <stdlib.h>
#include <string.h>

struct writer {
    struct folder *folder;
    pthread_t thread;
    /* Only counts, so every access is relaxed. */
    atomic_size_t queued_bytes;
    atomic_uint_least64_t written_bytes;

    pthread_mutex_t lock; /* of all below; never held across a file operation */
    pthread_cond_t changed;
    struct piece_job *first_job, *last_job;
    bool closing;
    bool has_trouble;
    struct failure trouble;
};

static bool ends_its_piece(const struct piece_job *job)
{
    return job == &job->piece->last_job;
}

static size_t job_bytes(const struct piece_job *job)
{
    return ends_its_piece(job) ? sizeof(struct piece) : sizeof *job + job->bytes.size;
}

static void do_job(struct writer *writer, struct piece_job *job)
{
    struct failure failure;
    bool done = true;
    size_t size = job_bytes(job);
    if (ends_its_piece(job)) {
        done = piece_finish(job->piece, writer->folder, &failure);
    } else {
        if (!piece_has_failed(job->piece)) {
            done = piece_write(job->piece, writer->folder, job->bytes, &failure);
            atomic_fetch_add_explicit(&writer->written_bytes, done ? job->bytes.size : 0,
                                      memory_order_relaxed);
        }
        free(job);
    }
    atomic_fetch_sub_explicit(&writer->queued_bytes, size, memory_order_relaxed);
    if (!done) {
        writer_note_trouble(writer, &failure);
    }
}

/* Returns NULL once the writer is closing and all is done. */
static struct piece_job *await_jobs(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (!writer->first_job && !writer->closing) {
        pthread_cond_wait(&writer->changed, &writer->lock);
    }
    struct piece_job *jobs = writer->first_job;
    writer->first_job = writer->last_job = NULL;
    pthread_mutex_unlock(&writer->lock);
    return jobs;
}

static void *run(void *argument)
{
    struct writer *writer = argument;
    for (struct piece_job *job = await_jobs(writer); job;) {
        struct piece_job *next = job->next;
        do_job(writer, job);
        job = next ? next : await_jobs(writer);
    }
    return NULL;
}

static void destroy(struct writer *writer)
{
    if (writer->folder) {
        folder_close(writer->folder);
    }
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

struct writer *writer_open(const char *directory, uint64_t max_bytes, struct failure *failure)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        failure_set(failure, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    if ((directory && !(writer->folder = folder_open(directory, max_bytes, failure))) ||
        !quiet_thread_start(&writer->thread, run, writer, failure)) {
        destroy(writer);
        return NULL;
    }
    return writer;
}

bool writer_close(struct writer *writer, struct failure *failure)
{
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    bool troubled = writer_take_trouble(writer, failure);
    destroy(writer);
    return !troubled;
}

static void enqueue(struct writer *writer, struct piece_job *job)
{
    atomic_fetch_add_explicit(&writer->queued_bytes, job_bytes(job), memory_order_relaxed);
    pthread_mutex_lock(&writer->lock);
    *(writer->last_job ? &writer->last_job->next : &writer->first_job) = job;
    writer->last_job = job;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

bool writer_submit(struct writer *writer, struct piece *piece, const struct bytes *parts,
                   size_t part_count)
{
    size_t size = 0;
    for (size_t i = 0; i < part_count; i++) {
        size += parts[i].size;
    }
    struct piece_job *job = malloc(sizeof *job + size);
    if (!job) {
        return false;
    }
    char *end = (char *)(job + 1);
    *job = (struct piece_job){.piece = piece, .bytes = {end, size}};
    for (size_t i = 0; i < part_count; i++) {
        end = mempcpy(end, parts[i].data, parts[i].size);
    }
    enqueue(writer, job);
    return true;
}

void writer_finish(struct writer *writer, struct piece *piece)
{
    piece->last_job = (struct piece_job){.piece = piece};
    enqueue(writer, &piece->last_job);
}

size_t writer_queued_bytes(const struct writer *writer)
{
    return atomic_load_explicit(&writer->queued_bytes, memory_order_relaxed);
}

uint64_t writer_written_bytes(const struct writer *writer)
{
    return atomic_load_explicit(&writer->written_bytes, memory_order_relaxed);
}

void writer_note_trouble(struct writer *writer, const struct failure *trouble)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->has_trouble) {
        writer->has_trouble = true;
        writer->trouble = *trouble;
    }
    pthread_mutex_unlock(&writer->lock);
}

bool writer_take_trouble(struct writer *writer, struct failure *trouble)
{
    pthread_mutex_lock(&writer->lock);
    bool had_trouble = writer->has_trouble;
    if (had_trouble && trouble) {
        *trouble = writer->trouble;
    }
    writer->has_trouble = false;
    pthread_mutex_unlock(&writer->lock);
    return had_trouble;
}
