/* What goes to the user. Everything is made printable first: names come from archives. */
#pragma once

#include "fs/tree/problems.h"

/* "relicfs: MESSAGE" on standard error. */
void terminal_complain(const char *format, ...) PRINTF_LIKE(1);

/* A line on standard output. */
void terminal_say(const char *format, ...) PRINTF_LIKE(1);

/* Each string of an array, as a complaint unless `done`. */
void terminal_lines(const json_t *lines, bool done);

/* Warns of the losses in a report of `status` that an earlier one (or NULL) did not have. */
void terminal_losses(const json_t *report, const json_t *earlier);

/* The same for each line of a text. */
void terminal_text(const char *text, bool done);

/* Complains of a failure, and returns the exit status. */
int terminal_outcome(int status, const struct error *error);

void terminal_problem(enum severity severity, const char *message);

/* A line that rewrites itself, if standard error is a terminal. The next message removes it. */
void terminal_progress(const char *label, size_t files_done);
