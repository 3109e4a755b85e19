#include "fs/folder/delivery.h"

#include "fs/change/judge.h"

#include <strings.h>

#define LINE_PATH_AT (sizeof "0123456789abcdef - " - 1)

int deliveries_add(json_t **staged, const json_t *name, const json_t *title,
                   const struct manifest *lines, struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\t%s\n", json_string_value(name), json_string_value(title));
    manifest_write_lines(lines, &text);
    if (*staged)
        buffer_printf(&text, "\n%s", json_string_value(*staged));
    json_decref(*staged);
    *staged = text.failed ? NULL : json_string_nocheck(buffer_text(&text));
    buffer_destroy(&text);
    return *staged ? 0 : fail_memory(error);
}

struct walk_back {
    delivery_visitor *visit;
    void *context;
    struct delivery at;
    struct map reverted;
    int status;
    struct error *error;
};

/* Ends the text at the first `separator`, and gives what follows that. */
static char *cut_at(char *text, const char *separator)
{
    char *end = strstr(text, separator);
    if (!end)
        return text + strlen(text);
    *end = '\0';
    return end + strlen(separator);
}

static void visit_text(struct walk_back *walk, struct buffer *all)
{
    buffer_add_u8(all, 0);
    if (walk->status == 0)
        walk->status = buffer_status(all, walk->error);
    for (char *text = (char *)all->at, *next = NULL; walk->status == 0 && *text; text = next) {
        next = cut_at(text, "\n\n");
        walk->at.name = text;
        walk->at.lines = cut_at(text, "\n");
        walk->at.title = cut_at(text, "\t");
        walk->status = walk->visit(walk->context, &walk->at, walk->error);
    }
    buffer_destroy(all);
}

static void visit_version(struct walk_back *walk, const struct history *history,
                          const struct version *version, size_t number)
{
    struct buffer text = {0};
    if (walk->status != 0 || version->delivery.span.size == 0)
        return;
    walk->at.version = number;
    walk->status = history_load(history, version->delivery, &text, walk->error);
    visit_text(walk, &text);
}

static void note_reverts(struct walk_back *walk, const struct history *history,
                         const struct version *version)
{
    json_t *details = NULL;
    if (walk->status == 0 && version->by == BY_REVERT && version->parent != NO_VERSION)
        walk->status = history_details(history, version, &details, walk->error);
    const json_t *steps = json_object_get(details, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *key = trail_step_at(steps, i).key;
        struct path folded = path_fold_case(key ? key : "");
        if (!map_claim(&walk->reverted, folded.text, 1))
            walk->status = fail_memory(walk->error);
    }
    json_decref(details);
}

int deliveries_each(const struct history *history, const json_t *staged, delivery_visitor *visit,
                    void *context, struct error *error)
{
    struct walk_back walk = {visit, context, {.version = NO_VERSION}, .error = error};
    walk.at.reverted = &walk.reverted;
    struct buffer text = {0};
    buffer_add_text(&text, staged ? json_string_value(staged) : "");
    visit_text(&walk, &text);
    for (size_t at = history->current; at != NO_VERSION;) {
        at = history->versions.at[at].same_as;
        for (size_t i = history->notes.count; i-- > 0;)
            if (history->notes.at[i].same_as == at)
                visit_version(&walk, history, &history->notes.at[i], NO_VERSION);
        visit_version(&walk, history, &history->versions.at[at], at);
        note_reverts(&walk, history, &history->versions.at[at]);
        size_t parent = history->versions.at[at].parent;
        walk.at.is_before_original |= parent == NO_VERSION;
        at = parent != NO_VERSION || at == 0 ? parent : at - 1;
    }
    map_destroy(&walk.reverted);
    return walk.status;
}

static int find_path(void *path, const struct delivery *delivery, struct error *error)
{
    (void)error;
    size_t length = strlen(path);
    for (const char *at = delivery->lines; *at; at += strcspn(at, "\n"), at += *at == '\n') {
        const char *name = at + strnlen(at, LINE_PATH_AT);
        if (strncasecmp(name, path, length) == 0 && strchr("/\t\n", name[length]))
            return -EEXIST;
    }
    return 0;
}

bool deliveries_have(struct editor *editor, const char *path)
{
    struct error ignored;
    return deliveries_each(editor_history(editor), editor_extras(editor)->delivery, find_path,
                           (void *)path, &ignored) == -EEXIST;
}

/* Whether a newer delivery has had a path. */
enum precedence {
    UNSEEN,
    SEEN_FROM_LATER_MOD,
    SEEN
};

struct loading {
    struct delivery_query query;
    struct map seen; /* by path in small letters */
    bool has_lapsed; /* as a whole, with the file that an earlier mod has replaced */
    struct manifest *out;
    size_t first;
};

static bool has_outlasted(const struct archive *original, const char *path,
                          const struct manifest_line *line)
{
    const struct catalog_node *file = catalog_lookup(original, line->key ? line->key : path, true);
    return line->mark == MANIFEST_ABSENT
               ? !file
               : file && !file->is_folder && fingerprint_now(original, file) == line->fingerprint;
}

static bool was_reverted(const struct map *reverted, const char *key)
{
    struct path at = path_fold_case(reverted->first ? key : "");
    while (*at.text && *at.text != '/' && !map_find(reverted, at.text))
        at = path_folder(at.text);
    return *at.text && *at.text != '/';
}

/* `model` has the fields that are not stored. */
static int add_line(const struct loading *loading, const struct delivery *delivery,
                    struct bytes text, struct manifest_line model, struct error *error)
{
    struct manifest one = {0};
    int status = manifest_parse_lines(text, &one, error);
    map_foreach (&one.lines, pair) {
        struct manifest_line line = *(const struct manifest_line *)pair->value;
        line.packs = model.packs;
        line.is_outranked = model.is_outranked;
        bool has_lapsed = (loading->query.stack &&
                           was_reverted(delivery->reverted, line.key ? line.key : pair->key)) ||
                          (delivery->is_before_original &&
                           !has_outlasted(loading->query.original, pair->key, &line));
        if (status == 0 && !has_lapsed)
            status = manifest_set(loading->out, pair->key, line, error);
    }
    manifest_destroy(&one);
    return status;
}

/* One more than the name's last position, or 0. */
static size_t find_name(const json_t *names, const char *name)
{
    size_t number = json_array_size(names);
    for (; number > 0; number--) {
        const char *other = json_string_value(json_array_get(names, number - 1));
        if (other && strcmp(other, name) == 0)
            break;
    }
    return number;
}

/* A line that a later one has replaced is not parsed, since it may hold a whole text. */
static int add_delivery(void *context, const struct delivery *delivery, struct error *error)
{
    struct loading *loading = context;
    size_t own = find_name(loading->query.names, delivery->name);
    size_t other = own ? 0 : find_name(loading->query.stack, delivery->name);
    bool is_earlier = other > 0 && other <= loading->query.place;
    if ((!own && !other) || loading->has_lapsed ||
        (delivery->is_before_original && !loading->query.original))
        return 0;
    if (own && delivery->version != NO_VERSION)
        loading->first = delivery->version;
    int status = 0;
    enum precedence *whole = map_claim(&loading->seen, DELIVERY_OF_WHOLE, sizeof *whole);
    const char *text = delivery->lines;
    for (size_t length; status == 0 && *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        const char *path = text + min_u64(length, LINE_PATH_AT);
        struct path name = path_printf("%.*s", (int)strcspn(path, "\t\n"), path);
        name = path_fold_case(name.text);
        enum precedence *seen = whole ? map_claim(&loading->seen, name.text, sizeof *seen) : NULL;
        if (!seen)
            return fail_memory(error);
        struct manifest_line model = {.packs = (uint32_t)own - 1,
                                      .is_outranked = *seen || *whole == SEEN_FROM_LATER_MOD};
        if (own && *seen != SEEN)
            status = add_line(loading, delivery, (struct bytes){(const uint8_t *)text, length},
                              model, error);
        loading->has_lapsed |= is_earlier && seen == whole;
        *seen = own || is_earlier || *seen == SEEN ? SEEN : SEEN_FROM_LATER_MOD;
        *whole = is_earlier ? SEEN : *whole;
    }
    return status;
}

int deliveries_load(struct delivery_query query, struct manifest *out, size_t *first,
                    struct error *error)
{
    struct loading loading = {query, .out = out, .first = *first};
    int status = deliveries_each(query.history, query.staged, add_delivery, &loading, error);
    *first = loading.first;
    map_destroy(&loading.seen);
    return status;
}
