#include "fs/folder/overrides.h"

#include "formats/core/keys.h"
#include "fs/change/judge.h"
#include "fs/folder/animated.h"
#include "fs/folder/delivery.h"

#include <strings.h>

/* A line that some folder has delivered. */
struct claim {
    const char *title;
    struct manifest_line line;
    const char *key; /* of its file or folder */
    struct claim *older;

    /* What conflicts if its text is taken as the base of this change. */
    const struct change *tried_for;
    const char *conflicts;
};

struct claim_list {
    struct claim *newest;
    struct claim *oldest;
};

/* Those to one archive. */
struct claims {
    const struct archive *archive; /* or NULL */
    struct map lists;              /* by the key of a file or folder, in small letters */
    struct arena arena;
    const char *own_title;
    struct buffer others; /* the titles of those whose changes the archive has, newest first */
    struct map named;     /* the same */
    bool failed;
};

static struct path raw_key_of(const struct archive *archive, const struct catalog_node *node)
{
    return node && node->item && !node->item->type->is_assembled
               ? key_of_raw_file(archive, node->item)
               : path_join("", "");
}

static void add_claim(struct claims *claims, const char *key, struct claim model)
{
    struct path folded = path_fold_case(key);
    struct claim_list *list = map_claim(&claims->lists, folded.text, sizeof *list);
    struct claim *claim = list ? arena_copy(&claims->arena, &model, sizeof model) : NULL;
    claims->failed |= !claim;
    if (claim) {
        *(list->oldest ? &list->oldest->older : &list->newest) = claim;
        list->oldest = claim;
    }
}

static void add_line(struct claims *claims, const char *title, const char *path,
                     const struct manifest_line *line)
{
    struct claim claim = {title, *line, .older = NULL};
    struct path key = path_in_view(claim.line.key ? claim.line.key : path);
    claim.key = arena_strdup(&claims->arena, key.text);
    claims->failed |= !claim.key;
    claim.line.text = claim.line.text ? arena_strdup(&claims->arena, claim.line.text) : NULL;
    add_claim(claims, key.text, claim);
    if (!claims->archive || view_of_path(key.text) == VIEW_RAW)
        return;
    const struct catalog_node *node = keys_find(claims->archive, key.text);
    const struct catalog_node *frames = animated_frames_of(claims->archive, node);
    key = raw_key_of(claims->archive, node);
    add_claim(claims, key.text, claim);
    if (!frames)
        return;
    key = key_of_node(claims->archive, frames);
    for (const char *text = claim.line.text; animated_read_base(&text, &claim.line);)
        add_claim(claims, key.text, claim);
}

static struct claim *newest_claim(const struct claims *claims, const char *key)
{
    struct path folded = path_fold_case(key);
    const struct claim_list *list = *key ? map_find(&claims->lists, folded.text) : NULL;
    return list ? list->newest : NULL;
}

/* Nothing is left of what came before a whole file. */
static void add_other(struct claims *claims, const char *title)
{
    if (newest_claim(claims, DELIVERY_OF_WHOLE) || strcmp(title, claims->own_title) == 0 ||
        map_find(&claims->named, title))
        return;
    buffer_printf(&claims->others, "%s%s", claims->others.size > 0 ? ", " : "", title);
    claims->failed |= !map_claim(&claims->named, title, 1) || claims->others.failed;
}

static int add_delivery(void *context, const struct delivery *delivery, struct error *error)
{
    struct claims *claims = context;
    struct manifest lines = {0};
    if (delivery->is_before_original || !*delivery->title)
        return 0;
    const char *title = arena_strdup(&claims->arena, delivery->title);
    add_other(claims, delivery->title);
    int status = manifest_parse_lines(bytes_of_text(delivery->lines), &lines, error);
    map_foreach (&lines.lines, pair)
        add_line(claims, title, pair->key, pair->value);
    manifest_destroy(&lines);
    return status == 0 && (claims->failed || !title) ? fail_memory(error) : status;
}

/* A delivered text is its folder's base with that folder's pieces. So a piece that no longer
 * conflicts with that as the base is as the folder has it. */
static bool has_piece(struct claims *claims, struct claim *claim, const struct change *change,
                      const char *line)
{
    if (claim->tried_for != change) {
        struct buffer conflicts = {0};
        buffer_add_u8(&conflicts, '\n');
        merge_rehearse(change->start, change->was, change->files->content, claim->line.text,
                       &conflicts);
        claim->tried_for = change;
        claim->conflicts = arena_strdup(&claims->arena, buffer_text(&conflicts));
        buffer_destroy(&conflicts);
    }
    struct path piece = path_printf("\n%.*s:", (int)strcspn(line, ":\n"), line);
    return claim->conflicts && !strstr(claim->conflicts, piece.text);
}

/* The same for the entry's other text: put in whole, it gives the very conflict if it has the
 * piece. */
static bool other_text_has_piece(struct claims *claims, struct claim *claim,
                                 const struct change *change, const char *line)
{
    const struct catalog_node *other = keys_find(change->start, claim->key);
    if (claim->tried_for != change && other && !other->is_folder) {
        struct span span;
        struct edit edit = {0};
        struct error ignored;
        struct buffer conflicts = {0};
        const struct archive *theirs = NULL;
        buffer_add_u8(&conflicts, '\n');
        if (content_import(change->start, other,
                           data_of_bytes(&span, bytes_of_text(claim->line.text)), &edit,
                           &ignored) == 0)
            archive_apply(change->start, &edit, &theirs, &ignored);
        const struct catalog_node *node = theirs ? keys_find(theirs, change->key) : NULL;
        if (node && change->files->base.text)
            merge_rehearse(theirs, node, change->files->content, change->files->base.text,
                           &conflicts);
        claim->tried_for = change;
        /* Under this folder's code page it may not go in, and is then the likeliest all the same.
         */
        claim->conflicts = node ? arena_strdup(&claims->arena, buffer_text(&conflicts)) : NULL;
        buffer_destroy(&conflicts);
        archive_put(theirs);
        edit_destroy(&edit);
    }
    struct path whole = path_printf("\n%.*s\n", (int)strcspn(line, "\n"), line);
    return claim->tried_for == change &&
           (!claim->conflicts || strstr(claim->conflicts, whole.text));
}

/* The archive's file that the line is about, or NULL if that is gone or it is about no one file. */
static const struct catalog_node *file_of_line(const struct change *change, const char *line)
{
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        struct path start =
            path_printf("%s%sit was ", file->name ? file->name : "", file->name ? ": " : "");
        if (strncmp(line, start.text, strlen(start.text)) == 0)
            return change_file_in(change->start, change->was, file);
    }
    return NULL;
}

static const char *find_owner(struct claims *claims, const struct change *change, const char *line)
{
    const struct catalog_node *file = file_of_line(change, line);
    uint64_t fingerprint = file ? fingerprint_now(change->start, file) : 0;
    bool has_pieces = change->kind == CHANGE_FILE && !change->dropped_rows && change->was &&
                      change->file_count > 0 && change->was->item->type->has_pieces;
    const char *key = change->key ? change->key : change->path;
    struct claim *first = newest_claim(claims, key);
    for (struct claim *claim = first; claim; claim = claim->older)
        if (has_pieces ? claim->line.text && has_piece(claims, claim, change, line)
            : file     ? claim->line.fingerprint == fingerprint
                       : claim->line.mark == MANIFEST_ABSENT)
            return claim->title;
    if (first && !file && !has_pieces)
        return first->title;
    struct path raw = raw_key_of(change->start, change->was);
    for (struct claim *claim = newest_claim(claims, raw.text); claim; claim = claim->older)
        if (claim->key && strcasecmp(claim->key, key) != 0 &&
            (has_pieces && claim->line.text
                 ? other_text_has_piece(claims, claim, change, line)
                 : view_of_path(claim->key) != view_of_path(change->path)))
            return claim->title;
    first = newest_claim(claims, DELIVERY_OF_WHOLE);
    return first ? first->title : NULL;
}

static void claims_destroy(struct claims *claims)
{
    map_destroy(&claims->lists);
    map_destroy(&claims->named);
    buffer_destroy(&claims->others);
    arena_destroy(&claims->arena);
}

static int claims_load(struct claims *claims, const struct change *change, const char *title,
                       struct error *error)
{
    claims_destroy(claims);
    *claims = (struct claims){.archive = change->start, .own_title = title};
    return deliveries_each(editor_history(change->editor), editor_extras(change->editor)->delivery,
                           add_delivery, claims, error);
}

int overrides_name_writers(struct batch *batch, const char *title, struct error *error)
{
    struct claims claims = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        if (!change->garbles || (status = claims_load(&claims, change, title, error)) != 0)
            continue;
        struct path raw = raw_key_of(change->start, change->was);
        struct map named = {0};
        for (struct claim *claim = newest_claim(&claims, raw.text); claim; claim = claim->older) {
            if (strcmp(claim->title, title) == 0 || map_find(&named, claim->title))
                continue;
            buffer_printf(&change->remark, "%s%s",
                          named.first ? ", " : "; the archive has text from ", claim->title);
            map_claim(&named, claim->title, 1);
        }
        map_destroy(&named);
    }
    claims_destroy(&claims);
    return status;
}

int overrides_name(struct batch *batch, const char *title, struct error *error)
{
    struct claims claims = {0};
    const struct editor *editor = NULL;
    int status = 0;
    for (size_t i = 0; status == 0 && i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        struct buffer named = {0};
        if (change->conflicts.size == 0 || change->outcome != OUTCOME_TAKEN)
            continue;
        if (change->editor != editor) {
            editor = change->editor;
            status = claims_load(&claims, change, title, error);
        }
        for (const char *line = buffer_text(&change->conflicts); *line;
             line += strcspn(line, "\n") + 1) {
            const char *owner = change->kind != CHANGE_WHOLE ? find_owner(&claims, change, line)
                                : claims.others.size > 0     ? buffer_text(&claims.others)
                                                             : NULL;
            buffer_printf(&named, "%s overrides %s: %.*s\n", title, owner ? owner : "the archive",
                          (int)strcspn(line, "\n"), line);
        }
        buffer_destroy(&change->conflicts);
        change->conflicts = named;
    }
    claims_destroy(&claims);
    return status;
}
