/* The command line. Each command returns its exit status. */
#pragma once

#include "fs/tree/walk.h"

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

struct arguments {
    const char *operands[2];
    size_t operand_count;
    bool writable;
    bool foreground;
    bool verbose;
    bool json;
    unsigned parts; /* of the tree, as for a walk */
    const char *output;
    const char *new_format;
    size_t cache_bytes;
    struct options options;
    struct buffer fuse_options;
};

struct command {
    const char *name;
    int (*run)(struct arguments *arguments);
    const char *flags; /* the letters, as in arguments.c, of the flags that it takes */
    size_t operands_min;
    size_t operands_max;
    const char *usage;
};

/* Fills in the zeroed `out` from what follows the command's name. */
int arguments_parse(const struct command *command, int count, char **words, struct arguments *out,
                    struct error *error);
void arguments_destroy(struct arguments *arguments);

/* Opens a game with the arguments' settings, telling its problems on standard error. */
int arguments_open_game(const struct arguments *arguments, const char *path, const char *avoided,
                        struct game **out, struct error *error);

int command_mount(struct arguments *arguments);
int command_unmount(struct arguments *arguments);
int command_commit(struct arguments *arguments);
int command_status(struct arguments *arguments);
int command_revert(struct arguments *arguments);
int command_extract(struct arguments *arguments);
int command_pack(struct arguments *arguments);
int command_check(struct arguments *arguments);
