/* Shorter forms of a C++ name, for where the whole does not fit. */
#ifndef PROTOCOL_SHORT_NAME_H
#define PROTOCOL_SHORT_NAME_H

#include "protocol/bounds.h"

#include <stdbool.h>
#include <stddef.h>

/* Each is no longer than the one before. The examples are of "ns::Grid<int>::at(int) const". */
enum name_form {
    NAME_WHOLE,
    NAME_BARE,     /* "ns::Grid::at" */
    NAME_IN_CLASS, /* "Grid::at" */
    NAME_ALONE,    /* "at" */
};

struct short_name {
    char text[MAX_NAME_BYTES + 1];
};

/* What is no C++ name, such as "load <rock.png>", has only its whole form. */
struct short_name short_name(const char *name, enum name_form form);

/* "Grid::at<Box, int>" for a signature that ends in "[with T = ns::Box; U = int]"; else
 * NAME_IN_CLASS. */
struct short_name short_name_of_instance(const char *name);
bool short_name_is_instance(const char *name);

/* Its longest form of at most so many bytes, or else NAME_IN_CLASS. */
struct short_name short_name_within(const char *name, size_t bytes);

/* Makes a name of any length fit, with "<...>" for its deepest template arguments, if that can. */
bool short_name_fold(const char *name, size_t bytes, struct short_name *out);

/* For among others: it keeps what template arguments fit, and ends in "..." if it is not whole. */
struct short_name short_name_in_list(const char *name, size_t bytes);

/* Whether `typed` is a form of `name` that still says its class. Only a function's can have none.
 */
bool short_name_stands_for(const char *typed, const char *name, bool is_function);

#endif
