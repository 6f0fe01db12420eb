#include "viewer/common/command_line.h"

#include "viewer/common/option_values.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

/* What getopt_long returns for a word that is no option, and for the long option with id 0. */
enum { PLAIN_WORD = 1, FIRST_LONG_CODE = 256 };

struct parser {
    enum viewer viewer;
    struct options *options;
    struct option_values values;
};

static enum option_id id_of_code(int code)
{
    enum option_id id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_CODE + (int)id &&
           (code == 0 || code != option_table[id].letter)) {
        id++;
    }
    return id;
}

/* Elsewhere the last value wins, but with these a second one looks as if it added to the first. */
static bool takes_one_value(enum option_id id)
{
    return id == OPTION_PROCESS || id == OPTION_CHANNEL || id == OPTION_CALLGRAPH ||
           id == OPTION_SLOWEST || id == OPTION_AGAINST || id == OPTION_CONNECT;
}

static bool take_option(struct parser *parser, enum option_id id, char *value,
                        struct failure *failure)
{
    const struct option_entry *entry = &option_table[id];
    if (!(entry->viewers & parser->viewer)) {
        return FAIL(failure, "--%s is an option of %s", entry->name, viewer_name(entry->viewers));
    }
    if (value && (*value == '\0' || strcmp(value, "--") == 0)) {
        return FAIL(failure, "--%s needs a value: %s", entry->name, entry->value);
    }
    if (parser->values.of[id] && takes_one_value(id)) {
        return FAIL(failure, "--%s can be given only once", entry->name);
    }
    if (id == OPTION_BUDGET) {
        if (parser->options->budget_count == MAX_BUDGETS) {
            return FAIL(failure, "there can be at most %d budgets", MAX_BUDGETS);
        }
        parser->options->budgets[parser->options->budget_count++] = value;
    }
    if (id == OPTION_DIFF) {
        if (parser->options->diff_count == MAX_RUNS) {
            return FAIL(failure, "--diff can be given at most %d times", MAX_RUNS);
        }
        parser->options->diff_paths[parser->options->diff_count++] = value;
    }
    parser->values.of[id] = value ? value : "";
    return true;
}

static bool starts_an_option(const char *word)
{
    size_t length = strcspn(word, "=");
    for (int id = 0; length > 2 && word[1] == '-' && id < OPTION_COUNT; id++) {
        if (strncmp(word + 2, option_table[id].name, length - 2) == 0) {
            return true;
        }
    }
    return false;
}

static bool refuse_word(const struct parser *parser, const char *word, struct failure *failure)
{
    enum option_id id = id_of_code(optopt);
    if (id == OPTION_COUNT && starts_an_option(word)) {
        return FAIL(failure, "'%s' is short for several options; write it out", word);
    }
    if (id == OPTION_COUNT) {
        return FAIL(failure, "unknown option '%s'%s; see %s --help", word,
                    parser->options->source.file_count > 0 ? " (a command to run goes after --)"
                                                           : "",
                    viewer_name(parser->viewer));
    }
    const struct option_entry *entry = &option_table[id];
    return entry->value ? FAIL(failure, "--%s needs a value: %s", entry->name, entry->value)
                        : FAIL(failure, "--%s takes no value", entry->name);
}

/* Gathers the files at the front of argv, over words that have already been read. */
static bool read_words(struct parser *parser, int argc, char **argv, struct failure *failure)
{
    struct option long_options[OPTION_COUNT + 1] = {0};
    for (int id = 0; id < OPTION_COUNT; id++) {
        int argument = option_table[id].value ? required_argument : no_argument;
        long_options[id] =
            (struct option){option_table[id].name, argument, NULL, FIRST_LONG_CODE + id};
    }
    struct source_options *source = &parser->options->source;
    source->files = argv + 1;
    optind = 0;
    for (int word = 1;; word = optind) {
        int code = getopt_long(argc, argv, "-:ho:", long_options, NULL);
        if (code == -1) {
            source->command = word < argc ? argv + optind : NULL;
            return !source->command || *source->command || FAIL(failure, "no command follows --");
        }
        if (code == PLAIN_WORD) {
            argv[++source->file_count] = optarg;
        } else if (id_of_code(code) == OPTION_COUNT) {
            return refuse_word(parser, argv[word], failure);
        } else if (!take_option(parser, id_of_code(code), optarg, failure)) {
            return false;
        }
    }
}

static enum exit_status write_about(enum viewer viewer, bool help)
{
    if (help) {
        viewer_write_help(viewer, stdout);
    } else {
        printf("%s %s\n", viewer_name(viewer), IPROF_RELEASE);
    }
    if (fflush(stdout) != 0) {
        viewer_complain(viewer, "cannot write to stdout: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return STATUS_OK;
}

bool command_line_parse(enum viewer viewer, int argc, char **argv, struct options *options,
                        enum exit_status *status)
{
    *options = (struct options){0};
    struct parser parser = {.viewer = viewer, .options = options};
    struct failure failure;
    bool read = read_words(&parser, argc, argv, &failure);
    if (parser.values.of[OPTION_HELP] || parser.values.of[OPTION_VERSION]) {
        *status = write_about(viewer, parser.values.of[OPTION_HELP] != NULL);
        return false;
    }
    if (!read || !option_values_apply(viewer, &parser.values, options, &failure)) {
        viewer_complain(viewer, "%s", failure.text);
        *status = STATUS_USAGE;
        return false;
    }
    *status = STATUS_OK;
    return true;
}
