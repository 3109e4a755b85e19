/* relicfs unmount, commit and revert: the commands that have a daemon do something. */
#include "fs/cli/cli.h"
#include "fs/cli/mounts.h"
#include "fs/cli/terminal.h"
#include "fs/edit/revert.h"

#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A bind mount or another namespace may keep the daemon alive. All is committed by then. */
#define EXIT_WAIT_MILLISECONDS 10000

static int act(const char *mount_point, enum control_command command, const char *text, bool *done,
               struct error *error)
{
    json_t *answer = NULL;
    int status = mounts_ask(mount_point, command, text, &answer, error);
    *done = json_is_true(json_object_get(answer, "done"));
    terminal_lines(json_object_get(answer, "lines"), *done);
    json_decref(answer);
    return status;
}

static int outcome_of(int status, bool done, const struct error *error)
{
    return status != 0 || done ? terminal_outcome(status, error) : EXIT_FAILED;
}

/* A shell's redirection ignores a failed close, so this may be the first that the user hears. */
static void recall_refusals(const json_t *status)
{
    const json_t *refused = json_object_get(status, "refused");
    for (size_t i = 0; i < json_array_size(refused); i++) {
        const json_t *row = json_array_get(refused, i);
        const char *kept = json_string_value(json_object_get(row, "kept"));
        terminal_complain("warning: %s was refused earlier: %s%s%s",
                          json_string_value(json_object_get(row, "path")),
                          json_string_value(json_object_get(row, "reason")),
                          kept ? "; it is kept as " : "", kept ? kept : "");
    }
}

int command_commit(struct arguments *arguments)
{
    struct path mount_point;
    struct path rest;
    struct error error;
    bool done = false;
    int status = mounts_locate(arguments->operands[0], &mount_point, &rest, &error);
    if (status == 0)
        status = act(mount_point.text, CONTROL_COMMIT, "", &done, &error);
    return outcome_of(status, done, &error);
}

static int run_fusermount(const char *mount_point, struct error *error)
{
    char *const words[] = {"fusermount3", "-u", "-q", "--", (char *)mount_point, NULL};
    pid_t child = 0;
    int result = 0;
    errno = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (errno != 0 || waitpid(child, &result, 0) < 0)
        return fail_errno(error, "cannot run fusermount3 (package fuse3)");
    if (result != 0)
        return fail(
            error, EBUSY,
            "%s is busy and stays mounted. Close its files and leave its folders (`fuser -vm %s` "
            "shows who has not), then try again",
            mount_point, mount_point);
    return 0;
}

static int commit_and_unmount(const char *mount_point, const json_t *state, bool *done,
                              struct error *error)
{
    pid_t pid = (pid_t)json_integer_value(json_object_get(state, "pid"));
    struct pollfd daemon = {.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
    recall_refusals(state);
    int status = act(mount_point, CONTROL_COMMIT, "", done, error);
    /* After this there is no `status` to tell what the commit itself lost. */
    json_t *after = NULL;
    if (status == 0)
        status = mounts_ask(mount_point, CONTROL_STATUS, "", &after, error);
    terminal_losses(after, state);
    json_decref(after);
    if (status == 0)
        status = run_fusermount(mount_point, error);
    if (daemon.fd >= 0) {
        if (status == 0)
            poll(&daemon, 1, EXIT_WAIT_MILLISECONDS);
        close(daemon.fd);
    }
    return status;
}

int command_unmount(struct arguments *arguments)
{
    struct path mount_point;
    struct path rest;
    struct error error;
    json_t *state = NULL;
    bool done = false;
    int status = mounts_locate(arguments->operands[0], &mount_point, &rest, &error);
    if (status == 0 && *rest.text)
        status = fail(&error, EINVAL, "%s is inside a mount; the mount point is %s",
                      arguments->operands[0], mount_point.text);
    /* Our own working directory would keep it busy. */
    if (status == 0 && chdir("/") != 0)
        status = fail_errno(&error, "cannot leave the working directory");
    if (status == 0)
        status = mounts_ask(mount_point.text, CONTROL_STATUS, "", &state, &error);
    if (status == 0) {
        status = commit_and_unmount(mount_point.text, state, &done, &error);
    } else if (status == -ENOTCONN) {
        status = run_fusermount(mount_point.text, &error);
        done = true;
        terminal_complain("warning: the daemon of %s had died; the next mount with -w applies any "
                          "edits that it accepted",
                          mount_point.text);
    }
    json_decref(state);
    return outcome_of(status, done, &error);
}

/* A damaged archive cannot be opened for reverting, just when its original is wanted most. */
static void mention_original(const char *archive, struct error *error)
{
    struct path real;
    if (!realpath(archive, real.text))
        return;
    struct path state = state_folder_of(real.text);
    struct path original = path_join(state.text, STATE_ORIGINAL);
    if (access(original.text, R_OK) == 0)
        error_format(error, "%s (its original is kept as %s; copy that back)", error->message,
                     original.text);
}

static int revert_unmounted(struct arguments *arguments, bool *done, struct error *error)
{
    struct game *game = NULL;
    struct editing *editing = NULL;
    struct buffer text = {0};
    arguments->writable = true;
    int status = arguments_open_game(arguments, arguments->operands[0], NULL, &game, error);
    if (status != 0)
        mention_original(arguments->operands[0], error);
    else
        status = editing_begin(game, (struct editing_settings){0}, &editing, error);
    if (status == 0) {
        *done = revert_in_game(editing, game, "", &text);
        terminal_text(buffer_text(&text), *done);
    }
    buffer_destroy(&text);
    editing_end(editing);
    game_close(game);
    return status;
}

int command_revert(struct arguments *arguments)
{
    struct path mount_point;
    struct path rest;
    struct error error;
    bool done = false;
    int status = mounts_locate(arguments->operands[0], &mount_point, &rest, &error);
    if (status == 0)
        status = act(mount_point.text, CONTROL_REVERT, rest.text, &done, &error);
    else
        status = revert_unmounted(arguments, &done, &error);
    return outcome_of(status, done, &error);
}
