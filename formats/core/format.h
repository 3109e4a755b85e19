/* What a format supplies. man/architecture.md walks through adding one.
 *
 * A format turns a file into entries, names the files that show them, makes those files on demand
 * and turns changed files into changed entries. It prints nothing, writes nothing and keeps no
 * mutable globals: any function may run on several threads at once. Messages give the entry's
 * number or name where the caller cannot know it; the caller adds the archive and the file. */
#pragma once

#include "formats/base/data.h"

#include <jansson.h>

struct archive;
struct demands;
struct edit;
struct entry;
struct listing;
struct new_frame;
struct picture;
struct report;
struct table_of_entries;

enum view {
    VIEW_RAW,
    VIEW_IMAGES,
    VIEW_PREVIEWS,
    VIEW_TEXT,
    VIEW_AUDIO,
    VIEW_COUNT
};

/* One file, or one folder of frames, in a view folder: VIEW/[FOLDER/]STEM+EXTENSION or
 * VIEW/[FOLDER/]STEM/000.png. Names are as name_show() gives them; the listing copies them,
 * shortens overlong ones and settles clashes. A drawn item under images/ gets its preview unasked.
 */
struct item {
    const struct item_type *type;
    enum view view;
    const char *folder; /* one level, or NULL */
    const char *stem;
    const char *extension; /* with its dot; may be NULL. `~ID` goes before it. */
    uint32_t entry;        /* index in archive->entries of the entry that holds or defines it */
    uint32_t selector;     /* the format's own: which picture of the entry, say */
    uint32_t frame_count;  /* 0 for a single file, which the functions below know as frame 0 */

    /* NULL, or per frame NULL for a drawn PNG or the static extension of a file that `render`
     * makes. An item with such frames has no preview. */
    const char *const *frame_extensions;

    uint16_t frame_ms; /* how long the preview shows a frame; 0 for the default */

    /* Set by the listing: the same in a picture and in the preview that it gets, otherwise 0. */
    uint32_t preview_number;

    /* Set by the listing: how many earlier items of the view have its entry, or if it is assembled
     * its stem. */
    uint32_t nth;
};

/* What drawing a frame takes. */
struct drawing {
    uint32_t width;
    uint32_t height;
    uint64_t source_pixels; /* of a sheet that has to be decoded for it, say */
};

/* What a frame of an assembled picture is made of. Equal sources draw equal frames. */
struct sources {
    uint32_t entry;     /* the index of the one that has its pixels */
    struct data layout; /* whatever arranges them; other frames may share it */
    const char *name;   /* its own, within the layout */
};

typedef int edit_joiner(const struct archive *archive, struct edit *parts, size_t count,
                        struct edit *edit, struct error *error);

/* How one kind of item is made and taken back. A file is the entry's own bytes if its type has
 * neither `draw` nor `render`, and read-only if it has no import function. */
struct item_type {
    const char *kind; /* for index.json: "picture", "font", "strings" */

    /* Its items have names of their own and are put together from several entries, so they neither
     * follow their entry's name nor go back to the original along with it. */
    bool is_assembled;

    /* Its file holds many pieces, strings or cells, and its import honours `edit->merge`. */
    bool has_pieces;

    /* Its palette is a piece of its own: saving a picture changes indices, never colours. */
    bool borrows_palette;

    /* Its file is such a palette, and so is taken before any picture. */
    bool lends_palette;

    /* On success the caller destroys `out`. Deterministic. */
    int (*draw)(const struct archive *archive, const struct item *item, uint32_t frame,
                struct picture *out, struct error *error);

    /* Optional: appends all that `draw` makes the frame from, apart from the options and the item:
     * entries by their stamps, the rest by value. The picture is then not drawn again after an edit
     * that leaves those alone. */
    int (*list_inputs)(const struct archive *archive, const struct item *item, uint32_t frame,
                       struct buffer *out, struct error *error);

    /* For pictures that can be far larger than their bytes: see workload.h. Quick, and all zero
     * for a frame whose size cannot be read. */
    struct drawing (*foresee)(const struct archive *archive, const struct item *item,
                              uint32_t frame);

    /* Appends the file to the empty `out`, which the caller destroys either way. Deterministic. */
    int (*render)(const struct archive *archive, const struct item *item, uint32_t frame,
                  struct buffer *out, struct error *error);

    /* Optional: the size of a rendered file, where that is known without making it. */
    int (*measure)(const struct archive *archive, const struct item *item, uint64_t *size,
                   struct error *error);

    /* Takes a drawn file back. `shown` is what `draw` gives now; `saved` differs from it, perhaps
     * in size. EAGAIN means that the frame can only be taken together with the rest of its
     * folder, by `import_frames` or the format's `set_frames`. */
    int (*import_picture)(const struct archive *archive, const struct item *item, uint32_t frame,
                          const struct picture *shown, const struct picture *saved,
                          struct edit *edit, struct error *error);

    /* Optional: takes back a folder whose frames depend on each other, judging them as a set.
     * `frames` has one for each of the item's, and those that are kept are in their old places. */
    int (*import_frames)(const struct archive *archive, const struct item *item,
                         const struct new_frame *frames, struct edit *edit, struct error *error);

    /* Optional, if the imports of different items do not depend on each other, so that they can
     * run side by side. Makes one edit of what those have put into `parts`, which outlast it, and
     * one of which it may be. An import may leave its result in `prepared` instead of changing
     * entries, and the frames of a folder then share a part, unless their item lies in a `folder`.
     * Frames need this or `import_frames`.
     */
    edit_joiner *join;

    /* Optional, to make room: puts the item's entry in the fewest bytes that draw the same indices
     * in the game, or nothing if that saves none. Deterministic, and nothing the second time. */
    int (*compact)(const struct archive *archive, const struct item *item, struct edit *edit,
                   struct error *error);

    /* Takes any other file back. Content that means the same as now must change nothing. */
    int (*import)(const struct archive *archive, const struct item *item, uint32_t frame,
                  struct data saved, struct edit *edit, struct error *error);

    /* Optional: adds fields to the item's object in index.json, without decoding pixels. Pictures
     * give "width" and "height", and as they apply "loop_frame", "palette", "flags", "blend",
     * "frame_names" and "centre". */
    int (*describe)(const struct archive *archive, const struct item *item, json_t *object,
                    struct error *error);

    /* Optional: appends what the game reads in the item's entry but the file does not show. That
     * leaves out how it is encoded, and leftovers. Without it, `diff` takes all bytes to matter. */
    int (*unshown)(const struct archive *archive, const struct item *item, struct buffer *out,
                   struct error *error);

    /* For assembled items, without decoding. */
    int (*trace)(const struct archive *archive, const struct item *item, uint32_t frame,
                 struct sources *out, struct error *error);

    /* For assembled items: appends the stem that the format's `rename` to `name` gives. It is one
     * that no other item has. */
    int (*stem_for)(const struct archive *archive, const struct item *item, const char *name,
                    struct buffer *out, struct error *error);

    /* Optional: the value of the format's `attribute`. Setting it applies to all frames. */
    int (*get_attribute)(const struct archive *archive, const struct item *item, uint32_t frame,
                         struct buffer *out, struct error *error);
    int (*set_attribute)(const struct archive *archive, const struct item *item, const char *value,
                         struct edit *edit, struct error *error);
};

/* For `describe`: adds `fields`, which it takes over and which are NULL if memory ran out. */
static inline int describe_fields(json_t *object, json_t *fields, struct error *error)
{
    return json_object_update_new(object, fields) == 0 ? 0 : fail_memory(error);
}

/* For `list_inputs`. */
int item_needs_only_its_entry(const struct archive *archive, const struct item *item,
                              uint32_t frame, struct buffer *out, struct error *error);

/* For `unshown`. */
int item_shows_all(const struct archive *archive, const struct item *item, struct buffer *out,
                   struct error *error);

/* A file that the user made directly in a view folder. */
struct new_file {
    enum view view;
    const char *name; /* as typed, with its extension */
    struct data content;
    const char *attribute; /* value of the format's attribute, or NULL */
};

/* One frame of a folder as the user left it: a frame of the item as it is, or a PNG. */
struct new_frame {
    const char *name;
    bool kept;
    uint32_t kept_frame;
    struct data content;
    const char *attribute; /* for set_frames(): its own, in place of the folder's; or NULL */
};

struct new_folder {
    const char *name;
    const struct item *item; /* the folder of that name in images/, or NULL if it is new */
    const struct new_frame *frames;
    size_t frame_count;    /* at least 1 */
    const char *attribute; /* as in new_file, and only if it is new */
};

/* A `-o NAME=VALUE` that a format reads with archive_option(). */
struct option_spec {
    const char *name;
    const char *value_hint; /* for --help: "FILE#ENTRY[+...]" */
    const char *help;
    bool may_name_file; /* a value that names an existing file is made an absolute path */
    int (*validate)(const char *value, struct error *error);
};

/* What `pack --new NAME` starts from. */
struct empty_archive {
    const char *name;
    enum view view;    /* the one whose files go into it */
    struct bytes file; /* valid, and with nothing in that view */
};

enum page_certainty {
    PAGE_GUESSED,
    PAGE_NAMED,  /* but a translation of all the text may well bring another */
    PAGE_OF_GAME /* which reads any new text in it too */
};

struct known_page {
    const char *name; /* NULL if any will do */
    enum page_certainty certainty;
};

#define PROBE_HEAD_BYTES 512

struct format {
    const char *name;  /* for index.json */
    const char *title; /* for messages: "LBX archive" */

    /* The file holds its entries' ids. Otherwise `open` numbers them from 0. */
    bool stores_ids;

    /* No view depends on another entry, or on its own one's place, so a few can be listed alone. */
    bool has_separate_views;

    /* 0 if the file is not ours; otherwise the highest score wins: 100 for a signature, less for
     * a guess from structure. `head` is its first PROBE_HEAD_BYTES. Reads little or nothing more.
     */
    int (*probe)(struct bytes head, struct data file);

    /* Parses the container with table_add(). A cut or inconsistent file is an error. */
    int (*open)(struct data file, struct table_of_entries *table, struct error *error);

    /* Describes the file that holds archive->entries, in their order, as `open` would find them
     * again. With no edits that is archive->file exactly. Entry data is referred to, not read. */
    int (*repack)(const struct archive *archive, struct rope *out, struct error *error);

    /* One VIEW_RAW item per entry. Reads no more than the names need. */
    int (*list_raw)(const struct archive *archive, struct listing *listing, struct error *error);

    /* All other items; optional. Decodes no pixels. An entry whose view cannot be listed is
     * passed to archive_damaged(), and the listing goes on. */
    int (*list_views)(const struct archive *archive, struct listing *listing, struct error *error);

    /* Optional: adds "kind" and the like to an entry's object in index.json. */
    int (*describe_entry)(const struct archive *archive, const struct entry *entry, json_t *object,
                          struct error *error);

    /* Optional, quick: at mount, `extract` and `check`, passes to archive_warn() what the user
     * should hear at once, such as a missing sibling. An error here (a bad option) stops them. */
    int (*inspect)(const struct archive *archive, struct error *error);

    /* Optional: the code page that the game's own files say that its text is in, whatever is
     * chosen. */
    int (*find_codepage)(const struct archive *archive, struct known_page *out,
                         struct error *error);

    /* Optional: calls demands_add() for each of the game's limits that the archive falls under.
     * Every save asks, so it is quick. Damaged entries are passed over. */
    int (*list_demands)(const struct archive *archive, struct demands *demands,
                        struct error *error);

    /* Optional: every field of the container and of the entries' headers, for `check -v`. */
    int (*explain)(const struct archive *archive, struct report *report, struct error *error);

    /* Optional, for formats whose entries have names. EINVAL or EFBIG from `create` condemns the
     * content; ENOTSUP, ENAMETOOLONG, EILSEQ and EEXIST only the name or place, which may be an
     * editor's temporary. `name` is the new file or folder name within the same view folder. */
    int (*create)(const struct archive *archive, const struct new_file *file, struct edit *edit,
                  struct error *error);
    int (*remove)(const struct archive *archive, const struct item *item, struct edit *edit,
                  struct error *error);
    int (*rename)(const struct archive *archive, const struct item *item, const char *name,
                  struct edit *edit, struct error *error);
    int (*set_frames)(const struct archive *archive, const struct new_folder *folder,
                      struct edit *edit, struct error *error);

    /* Optional: as item_type.join, for the new pictures that `create` and `set_frames` have put
     * into edits with `is_part`. Whatever those refuse is tried again without it. */
    edit_joiner *join_new;

    const struct empty_archive *empty_archives; /* NULL, or ended by one with no name */

    /* Optional: the extended attribute user.relicfs.ATTRIBUTE, and a test of its values. */
    const char *attribute;
    const char *usual_attribute; /* what a new picture gets, as `get_attribute` gives it */
    int (*validate_attribute)(const char *value, struct error *error);

    const struct option_spec *const *options; /* NULL, or ended by NULL */

    /* Where its games keep the player's saves, settings and scores: patterns for fnmatch(), in
     * small letters, of the end of a path. NULL, or ended by NULL. */
    const char *const *players_files;
};

/* For `list_raw` and `list_views`. */
int listing_add(struct listing *listing, const struct item *item, struct error *error);

/* For `explain`: a heading, and a field at `offset` in whatever the heading names. */
void report_heading(struct report *report, const char *format, ...) PRINTF_LIKE(2);
void report_field(struct report *report, uint64_t offset, const char *name, const char *format, ...)
    PRINTF_LIKE(4);
