#include "fs/folder/pack.h"

#include "fs/change/apply.h"
#include "fs/change/aside.h"
#include "fs/change/commit.h"
#include "fs/change/room.h"
#include "fs/folder/loose_files.h"
#include "fs/folder/misfit.h"
#include "fs/folder/orders.h"
#include "fs/folder/overrides.h"
#include "fs/folder/plan.h"
#include "fs/folder/select.h"
#include "fs/system/disk.h"
#include "fs/tree/printable.h"

#include <inttypes.h>
#include <unistd.h>

#define ALIKE_REMARKS_MAX 4

/* A folder's changes are a batch for each of these, in this order. */
enum part {
    PART_LOOSE_FILES,
    PART_ORDERS,
    PART_FILES,
    PART_COUNT
};

/* One folder's turn. Each finds the game as those before it have staged it. */
struct turn {
    const struct pack_folder *folder;
    json_t *name;
    json_t *title;
    struct plan plans[PART_COUNT];
};

struct stack {
    struct pack_job *pack;
    struct editing *editing;
    const struct pack_folder *folders;
    struct output output;
    struct game *game;
    struct turn *turns;
    json_t *names;
    struct buffer *complaints;
    struct batch *last_batch;
};

static int make_plan(const struct pack_job *pack, struct survey *survey, struct plan *plan,
                     struct error *error)
{
    struct selection selection = {survey, pack->is_forced, 0, 0};
    int status = pack->new_format ? 0 : misfit_check(survey, error);
    for (size_t i = 0; status == 0 && i < survey->archives.count; i++) {
        status = select_files(&selection, survey->archives.at[i], error);
        if (status == 0)
            status = plan_archive(plan, survey, survey->archives.at[i], error);
    }
    if (status == 0 && selection.placed_count == 0 && pack->new_format)
        status = fail(error, ENOENT, "%s has nothing to pack: files go under %s/", survey->folder,
                      view_name(pack->new_format->view));
    if (status == 0 && selection.placed_count == 0 && !survey->manifest->exists &&
        (!survey_has_loose_files(survey) || (selection.skipped_count > 0 && !survey->has_foothold)))
        status = misfit_refuse(survey, error);
    return status;
}

/* A mod that comes later wins; a tree does so only if it is forced to. */
static int check_outcomes(const struct stack *stack, const struct turn *turn,
                          const struct batch *batch, struct error *error)
{
    struct buffer *complaints = stack->complaints;
    bool is_refused = false;
    size_t conflict_count = 0;
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        bool wins = batch->is_mod || batch->is_forced || change->wins;
        struct path label =
            path_join(stack->pack->folder_count > 1 ? turn->folder->path : "", change->label);
        for (const char *line = wins ? "" : buffer_text(&change->conflicts); *line;
             line += strcspn(line, "\n") + 1, conflict_count++)
            buffer_printf(complaints, "%s: conflict: %.*s\n", label.text, (int)strcspn(line, "\n"),
                          line);
        if (change->outcome == OUTCOME_REFUSED)
            buffer_printf(complaints, "%s: %s\n", label.text, buffer_text(&change->remark));
        for (const char *line = buffer_text(&change->faults); *line;
             line += strcspn(line, "\n") + 1)
            buffer_printf(complaints, "%s: %.*s\n", label.text, (int)strcspn(line, "\n"), line);
        is_refused |= change->outcome == OUTCOME_REFUSED;
    }
    if (conflict_count > 0)
        return fail(error, EINVAL,
                    "nothing was packed: %zu conflict%s with what the archives have by now; "
                    "--force lets %s win%s",
                    conflict_count, conflict_count == 1 ? "" : "s", turn->folder->path,
                    is_refused ? " once the other faults above are mended" : "");
    return is_refused ? fail(error, EINVAL, "nothing was packed") : 0;
}

struct alike {
    size_t count;
    struct change *first_untold;
};

/* Remarks that differ only in their numbers are alike. */
static struct alike *claim_alike(struct map *remarks, struct change *change)
{
    struct path words = path_printf("%.*s", PATH_MAX / 2, buffer_text(&change->remark));
    char *end = words.text;
    for (const char *at = words.text; *at; at++)
        if (*at < '0' || *at > '9')
            *end++ = *at;
    *end = '\0';
    return map_claim(remarks, words.text, sizeof(struct alike));
}

static void tell_untold(struct problems *problems, const struct alike *alike)
{
    if (alike->count <= ALIKE_REMARKS_MAX)
        return;
    size_t others = alike->count - ALIKE_REMARKS_MAX - 1;
    struct path more = path_printf(others ? " and likewise %zu more" : "%.0zu", others);
    problems_add(problems, SEVERITY_WARNING, "%s%s: %s", alike->first_untold->label, more.text,
                 buffer_text(&alike->first_untold->remark));
}

static void tell_outcomes(struct pack_job *pack, struct problems *problems,
                          const struct batch *batch)
{
    struct map remarks = {0};
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        size_t put_count = 0;
        if (change->outcome != OUTCOME_TAKEN)
            continue;
        for (const char *line = buffer_text(&change->conflicts); *line;
             line += strcspn(line, "\n") + 1)
            problems_add(problems, SEVERITY_WARNING, "%s: %.*s", change->label,
                         (int)strcspn(line, "\n"), line);
        struct alike *alike = change->remark.size > 0 ? claim_alike(&remarks, change) : NULL;
        if (alike && alike->count++ == ALIKE_REMARKS_MAX)
            alike->first_untold = change;
        if (change->remark.size > 0 && (!alike || alike->count <= ALIKE_REMARKS_MAX))
            problems_add(problems, SEVERITY_WARNING, "%s: %s", change->label,
                         buffer_text(&change->remark));
        for (size_t j = 0; j < change->file_count; j++) {
            put_count += change->files[j].action == FILE_PUT;
            pack->removed_count += change->files[j].action == FILE_DROP;
        }
        pack->packed_count += max_u64(put_count, change->old_path || change->attribute);
    }
    map_foreach (&remarks, pair)
        tell_untold(problems, pair->value);
    map_destroy(&remarks);
}

static int apply_plan(const struct stack *stack, const struct turn *turn, struct plan *plan,
                      struct error *error)
{
    int status = changes_apply(&plan->batch, error);
    if (status == 0)
        status = overrides_name_writers(&plan->batch, json_string_value(turn->title), error);
    if (status == 0)
        status = check_outcomes(stack, turn, &plan->batch, error);
    if (status == 0)
        status = overrides_name(&plan->batch, json_string_value(turn->title), error);
    if (status == 0 && (plan->batch.is_followed || !stack->output.path))
        status = plan_deliver(plan, turn->name, turn->title, error);
    struct editors editors = editing_editors(stack->editing);
    for (size_t i = 0;
         plan->batch.is_followed && plan->batch.changes.count > 0 && i < editors.count; i++)
        if (editor_is_edited(editors.at[i]))
            editor_show(editors.at[i]);
    return status;
}

static int plan_part(const struct pack_job *pack, struct survey *survey, enum part part,
                     struct plan *plan, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && part != PART_FILES && i < survey->archives.count; i++) {
        struct folder_archive *archive = survey->archives.at[i];
        struct editor *editor = archive->volume ? archive->volume->editor : NULL;
        if (part == PART_LOOSE_FILES)
            status = loose_files_plan(plan, survey, archive, error);
        else if (editor && editor_extras(editor)->plain != PLAIN_NONE)
            status = fail(error, ENOENT,
                          "%s has changes to %s, which a mod has removed or made no archive",
                          survey->folder, editor_label(editor));
        else
            status = orders_plan(plan, survey, archive, error);
    }
    return part == PART_FILES ? make_plan(pack, survey, plan, error) : status;
}

static int take_turn(struct stack *stack, size_t place, struct error *error)
{
    const struct pack_job *pack = stack->pack;
    struct turn *turn = &stack->turns[place];
    const struct pack_folder *folder = turn->folder;
    struct survey survey = {stack->editing,
                            folder->path,
                            folder->manifest,
                            stack->names,
                            place,
                            .lays_again =
                                pack->is_forced || (pack->lays_again && !folder->manifest->exists),
                            .makes_archive = pack->new_format};
    int status = folder->options ? game_use_folder(stack->game, folder->options, error) : 0;
    const char *title = config_title(&stack->game->folder->config);
    turn->title = json_printable(title ? title : folder->path);
    if (status == 0)
        status = turn->title ? survey_make(&survey, pack->progress, error) : fail_memory(error);
    if (status == 0)
        status = misfit_check_level(&survey, error);
    for (enum part part = 0; status == 0 && part < PART_COUNT; part++) {
        struct plan *plan = &turn->plans[part];
        plan->batch =
            (struct batch){.is_mod = part != PART_FILES || !folder->manifest->exists,
                           .is_forced = pack->is_forced,
                           .earlier = stack->last_batch,
                           .is_followed = part != PART_FILES || place + 1 < pack->folder_count,
                           .progress = pack->progress};
        stack->last_batch = &plan->batch;
        status = plan_part(pack, &survey, part, plan, error);
        if (status == 0)
            status = apply_plan(stack, turn, plan, error);
    }
    survey_destroy(&survey);
    return status;
}

/* The versions know a mod by its path, and a tree by another name for each pack. */
static int name_turns(struct stack *stack, struct error *error)
{
    uint64_t time = repack_time((struct editors){0});
    for (size_t i = 0; i < stack->pack->folder_count; i++) {
        struct turn *turn = &stack->turns[i];
        turn->folder = &stack->folders[i];
        turn->name = turn->folder->manifest->exists
                         ? json_sprintf("%" PRIx64 "-%x", time + i, (unsigned)getpid())
                         : json_printable(turn->folder->path);
        if (json_array_append_new(stack->names, turn->name) != 0)
            return fail_memory(error);
    }
    return 0;
}

/* A tree notes the pack first: a name that no version comes to have does no harm. */
static void note_pack(const struct stack *stack, const struct turn *turn)
{
    struct manifest *manifest = turn->folder->manifest;
    const char *path = turn->folder->path;
    struct error error;
    manifest->packs = manifest->packs ? manifest->packs : json_array();
    json_array_append(manifest->packs, turn->name);
    int folder = disk_open_folder(path, &error);
    if (folder < 0 || manifest_save(folder, manifest, &error) != 0 || disk_sync(path, &error) != 0)
        problems_add(&stack->game->problems, SEVERITY_WARNING,
                     "%s: %s; files that are changed again after this pack will conflict with it",
                     path, error.message);
    if (folder >= 0)
        close(folder);
    struct path saved = path_join(path, MANIFEST_NAME);
    disk_give_to_folder(saved.text);
}

static int replace_archives(const struct stack *stack, struct error *error)
{
    int status = stack->pack->is_forced ? room_renew(editing_editors(stack->editing), error) : 0;
    struct editors editors = editing_editors(stack->editing);
    bool has_news = false;
    for (size_t i = 0; i < editors.count; i++)
        has_news |= editor_is_edited(editors.at[i]) || editor_extras(editors.at[i])->delivery;
    if (status != 0 || !has_news)
        return status;
    for (size_t i = 0; i < stack->pack->folder_count; i++)
        if (stack->turns[i].folder->manifest->exists)
            note_pack(stack, &stack->turns[i]);
    for (size_t i = 0; status == 0 && i < editors.count; i++)
        status = codepages_keep(&editor_volume(editors.at[i])->codepages,
                                editor_state(editors.at[i]), error);
    if (status == 0)
        repack_editors(editors, (struct repack){.by = BY_PACK}, stack->complaints);
    return status == 0 && (stack->complaints->size > 0 || stack->complaints->failed)
               ? fail(error, EIO, "the pack has failed")
               : status;
}

/* By what the folders come to together. */
static void tally_loose_files(const struct stack *stack)
{
    struct map seen = {0};
    for (size_t i = 0; i < stack->pack->folder_count; i++) {
        const struct batch *batch = &stack->turns[i].plans[PART_LOOSE_FILES].batch;
        for (size_t j = 0; j < batch->changes.count; j++) {
            struct editor *editor = batch->changes.at[j].editor;
            if (batch->changes.at[j].outcome == OUTCOME_TAKEN &&
                map_add(&seen, editor_label(editor)))
                tally_add(&stack->pack->loose_files, editor_label(editor),
                          !volume_is_absent(editor_volume(editor)), !editor_is_absent(editor));
        }
    }
    map_destroy(&seen);
}

static int pack_stack(struct stack *stack, struct error *error)
{
    struct pack_job *pack = stack->pack;
    int status = name_turns(stack, error);
    for (size_t i = 0; status == 0 && i < pack->folder_count; i++)
        status = take_turn(stack, i, error);
    /* The limits, which are weighed last, may refuse any folder's change. */
    for (size_t i = 0; status == 0 && i < pack->folder_count; i++)
        for (enum part part = 0; status == 0 && part < PART_COUNT; part++)
            status =
                check_outcomes(stack, &stack->turns[i], &stack->turns[i].plans[part].batch, error);
    /* A repack needs the memory for its tables, and draws nothing. */
    cache_clear(stack->game->cache);
    if (status == 0)
        tally_loose_files(stack);
    if (status == 0)
        status = stack->output.path ? output_write(stack->editing, stack->output, error)
                                    : replace_archives(stack, error);
    for (size_t i = 0; status == 0 && i < pack->folder_count; i++)
        for (enum part part = 0; part < PART_COUNT; part++)
            tell_outcomes(pack, &stack->game->problems, &stack->turns[i].plans[part].batch);
    return status;
}

int pack_run(struct pack_job *pack, struct editing *editing, const struct pack_folder *folders,
             struct output output, struct messages *messages, struct error *error)
{
    struct stack stack = {pack,
                          editing,
                          folders,
                          output,
                          editing_game(editing),
                          calloc(pack->folder_count, sizeof *stack.turns),
                          json_array(),
                          &messages->complaints,
                          NULL};
    struct editors editors = editing_editors(editing);
    int status =
        commit_before_command(editors, messages) ? 0 : fail(error, EIO, "nothing was packed");
    for (size_t i = 0; status == 0 && i < editors.count; i++)
        aside_scratch_files(editors.at[i], true, messages);
    if (status == 0)
        status = stack.turns ? pack_stack(&stack, error) : fail_memory(error);
    editors = editing_editors(editing);
    for (size_t i = 0; i < editors.count; i++)
        editor_discard(editors.at[i]);
    for (size_t i = 0; stack.turns && i < pack->folder_count; i++) {
        for (enum part part = 0; part < PART_COUNT; part++)
            plan_destroy(&stack.turns[i].plans[part]);
        json_decref(stack.turns[i].title);
    }
    free(stack.turns);
    json_decref(stack.names);
    return status;
}
