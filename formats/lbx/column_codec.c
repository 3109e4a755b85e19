/* Frames of Master of Magic and Master of Orion, which run down the columns.
 *
 * A frame is a byte, 1 if it is whole and 0 for a delta, and then for each column either FF
 * (nothing is drawn) or a mode, a length and that many bytes of packets. A packet is a count of
 * data bytes, a count of pixels to skip, and the data. In mode 00 each data byte is a pixel. In
 * mode 80 a byte b from 224 up repeats the next one b - 223 times.
 *
 * A terrain tile is a header of 16 bytes, all 20x18 indices, and 8 zero bytes. */
#include "formats/lbx/codec.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COLUMN_PLAIN = 0x00,
    COLUMN_RUNS = 0x80,
    COLUMN_EMPTY = 0xFF
};

#define COLUMN_BYTES_MAX 255
#define PACKET_HEADER_BYTES 2
#define SKIP_MAX 255
#define FIRST_RUN_MARK 224
#define RUN_PIXELS_MAX 32
#define RUN_BYTES 2

#define TILE_PIXELS_AT 16

/* The part of a column that is still to be drawn. */
struct column {
    const struct lbx_target *target;
    size_t x;
    size_t y;
    size_t height;
};

/* These return how many pixels the data stands for, or SIZE_MAX if it is unusable. */
static size_t survey_runs(struct bytes data, struct lbx_survey *survey)
{
    size_t pixels = 0;
    for (size_t i = 0; i < data.size; i++, pixels++) {
        if (data.at[i] >= FIRST_RUN_MARK) {
            pixels += (size_t)data.at[i] - FIRST_RUN_MARK;
            if (++i == data.size)
                return SIZE_MAX;
        }
        survey->used[data.at[i]] = true;
    }
    return pixels;
}

static size_t paint_runs(struct bytes data, uint8_t *top, size_t stride, size_t room)
{
    size_t y = 0;
    for (size_t i = 0; i < data.size; i++) {
        uint8_t byte = data.at[i];
        if (byte < FIRST_RUN_MARK) {
            if (y == room)
                return SIZE_MAX;
            top[y++ * stride] = byte;
            continue;
        }
        size_t end = y + byte - FIRST_RUN_MARK + 1;
        if (end > room || ++i == data.size)
            return SIZE_MAX;
        for (byte = data.at[i]; y < end; y++)
            top[y * stride] = byte;
    }
    return y;
}

static size_t paint_plain(struct bytes data, uint8_t *top, size_t stride, size_t room)
{
    for (size_t y = 0; y < min_u64(data.size, room); y++)
        top[y * stride] = data.at[y];
    return data.size;
}

static inline bool draw_packet(struct column *column, struct bytes data, bool runs)
{
    if (column->y >= column->height)
        return data.size == 0;
    const struct lbx_target *target = column->target;
    size_t room = column->height - column->y;
    size_t top = column->y * target->stride + column->x;
    size_t pixels = data.size;
    if (target->survey && runs)
        pixels = survey_runs(data, target->survey);
    else if (target->survey)
        lbx_survey_mark(target->survey, data.at, data.size);
    else if (runs)
        pixels = paint_runs(data, target->indices + top, target->stride, room);
    else
        pixels = paint_plain(data, target->indices + top, target->stride, room);
    if (pixels > room)
        return false;
    if (target->survey)
        target->survey->pixels += pixels;
    for (size_t y = 0; target->coverage && y < pixels; y++)
        target->coverage[top + y * target->stride] = 1;
    column->y += pixels;
    return true;
}

static int draw_column(struct column column, struct bytes packets, bool runs, struct error *error)
{
    for (size_t at = 0; at < packets.size;) {
        size_t end = at + PACKET_HEADER_BYTES + packets.at[at];
        if (end > packets.size)
            return fail(error, EBADMSG, "column %zu: a packet ends at byte %zu of %zu", column.x,
                        end, packets.size);
        column.y += packets.at[at + 1];
        struct bytes data = {packets.at + at + PACKET_HEADER_BYTES, packets.at[at]};
        if (!draw_packet(&column, data, runs))
            return fail(error, EBADMSG,
                        "column %zu: the packet at row %zu ends within a run or passes the height "
                        "of %zu",
                        column.x, column.y, column.height);
        at = end;
    }
    return 0;
}

static int decode_columns(const struct lbx_image_header *header, struct bytes stored,
                          const struct lbx_target *target, struct error *error)
{
    struct cursor cursor = {.bytes = stored, .position = 1};
    for (size_t x = 0; x < header->width; x++) {
        uint8_t mode = cursor_u8(&cursor);
        if (mode == COLUMN_EMPTY)
            continue;
        if (mode != COLUMN_PLAIN && mode != COLUMN_RUNS)
            return fail(error, EBADMSG, "column %zu has the unknown mode 0x%02X", x, mode);
        struct bytes packets = {.size = cursor_u8(&cursor)};
        packets.at = cursor_take(&cursor, packets.size);
        if (!packets.at)
            return fail(error, EBADMSG, "column %zu passes the frame's %zu bytes", x, stored.size);
        struct column column = {target, x, 0, header->height};
        int status = draw_column(column, packets, mode == COLUMN_RUNS, error);
        if (status)
            return status;
    }
    return 0;
}

static bool column_frame_is_whole(const struct lbx_image_header *header, uint32_t frame,
                                  struct bytes stored)
{
    (void)header;
    return frame == 0 || stored.at[0] != 0;
}

/* One pixel of the column being encoded, and the fewest bytes for all from there down. */
struct cell {
    uint16_t pixel;
    uint16_t same;   /* pixels from here down that one run can hold */
    int32_t closed;  /* if no packet is open */
    int32_t drawing; /* if the open packet takes this pixel */
    int32_t open;    /* the less of the two */
};

#define IMPOSSIBLE (INT32_MAX / 2)

/* A column from the first pixel that must be drawn to the last. A blank cell follows. */
struct strip {
    struct cell *cells;
    size_t top;
    size_t end;
};

static struct strip load_strip(const struct canvas *canvas, uint32_t x, struct cell *cells)
{
    const uint16_t *column = canvas->pixels + x;
    size_t step = canvas->width;
    struct strip strip = {cells, 0, canvas->height};
    while (strip.end > 0 && !lbx_must_draw(column[(strip.end - 1) * step]))
        strip.end--;
    while (strip.top < strip.end && !lbx_must_draw(column[strip.top * step]))
        strip.top++;
    for (size_t y = strip.top; y < strip.end; y++)
        cells[y].pixel = column[y * step];
    cells[strip.end] = (struct cell){.pixel = CANVAS_UNDRAWN, .drawing = IMPOSSIBLE};
    return strip;
}

static inline int32_t least(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline bool takes_a_run(const struct cell *cell, bool runs)
{
    return runs && ((uint8_t)cell->pixel >= FIRST_RUN_MARK ||
                    RUN_BYTES + cell[cell->same].open < 1 + cell[1].open);
}

/* The shortest path, from the bottom up. What is left to draw never costs more for starting lower,
 * so of all the runs from a pixel only the longest needs trying. */
static inline void plan_cell(struct cell *cell, bool runs)
{
    if (runs) {
        bool goes_on = ((cell->pixel ^ cell[1].pixel) & ~LBX_OPTIONAL) == 0;
        cell->same = (uint16_t)(goes_on ? least(cell[1].same + 1, RUN_PIXELS_MAX) : 1);
    }
    if (cell->pixel == CANVAS_UNDRAWN)
        cell->drawing = IMPOSSIBLE;
    else if (takes_a_run(cell, runs))
        cell->drawing = RUN_BYTES + cell[cell->same].open;
    else
        cell->drawing = 1 + cell[1].open;
    cell->closed = least(PACKET_HEADER_BYTES + cell->drawing,
                         lbx_must_draw(cell->pixel) ? IMPOSSIBLE : cell[1].closed);
    cell->open = least(cell->drawing, cell->closed);
}

/* Plans it without runs, and in `spare` with them: each step waits for the last, so two plans take
 * little longer than one. Returns whether runs make it shorter, and then gives the strip that plan.
 */
static bool plan_strip(struct strip *strip, struct cell *spare)
{
    spare[strip->end] = strip->cells[strip->end];
    for (size_t y = strip->end; y-- > strip->top;) {
        spare[y].pixel = strip->cells[y].pixel;
        plan_cell(&strip->cells[y], false);
        plan_cell(&spare[y], true);
    }
    bool runs = spare[strip->top].closed < strip->cells[strip->top].closed;
    strip->cells = runs ? spare : strip->cells;
    return runs;
}

/* A column's packets. A size past COLUMN_BYTES_MAX means that they cannot be stored. */
struct packets {
    uint8_t at[COLUMN_BYTES_MAX + PACKET_HEADER_BYTES + RUN_BYTES];
    size_t size;
};

/* Adds pixels from `cell` on for as long as that is the shorter way, and returns where it ends. */
static const struct cell *pack_pixels(const struct cell *cell, bool runs, struct packets *out)
{
    do {
        bool is_run = takes_a_run(cell, runs);
        if (is_run)
            out->at[out->size++] = (uint8_t)(FIRST_RUN_MARK - 1 + cell->same);
        out->at[out->size++] = (uint8_t)cell->pixel;
        cell += is_run ? cell->same : 1;
    } while (cell->drawing < cell->closed && out->size <= COLUMN_BYTES_MAX);
    return cell;
}

/* Follows the plan. The game's clipped routines cannot take an empty packet, but only a gap longer
 * than any screen's 200 rows needs one. */
static void pack_strip(struct strip strip, bool runs, struct packets *out)
{
    out->size = 0;
    for (size_t y = 0; y < strip.end && out->size <= COLUMN_BYTES_MAX;) {
        size_t start = max_u64(y, strip.top);
        while (!lbx_must_draw(strip.cells[start].pixel))
            start++;
        size_t skip = min_u64(start - y, SKIP_MAX);
        size_t header = out->size;
        out->size += PACKET_HEADER_BYTES;
        y += skip;
        if (y == start)
            y = (size_t)(pack_pixels(strip.cells + y, runs, out) - strip.cells);
        out->at[header] = (uint8_t)(out->size - header - PACKET_HEADER_BYTES);
        out->at[header + 1] = (uint8_t)skip;
    }
}

static bool add_column(struct strip strip, struct cell *spare, struct buffer *out)
{
    /* A column of length 0 leaves the game on a black screen. */
    if (strip.end == 0) {
        buffer_add_u8(out, COLUMN_EMPTY);
        return true;
    }
    bool runs = plan_strip(&strip, spare);
    struct packets packets;
    pack_strip(strip, runs, &packets);
    if (packets.size > COLUMN_BYTES_MAX)
        return false;
    buffer_add_u8(out, runs ? COLUMN_RUNS : COLUMN_PLAIN);
    buffer_add_u8(out, (uint8_t)packets.size);
    buffer_add(out, packets.at, packets.size);
    return true;
}

static int encode_columns(const struct lbx_frame_change *change, struct buffer *out,
                          struct error *error)
{
    const struct canvas *canvas = change->drawn;
    struct cell *cells = malloc(2 * (canvas->height + (size_t)1) * sizeof *cells);
    if (!cells)
        return fail_memory(error);
    buffer_add_u8(out, change->is_whole);
    uint32_t x = 0;
    while (x < canvas->width &&
           add_column(load_strip(canvas, x, cells), cells + canvas->height + 1, out))
        x++;
    free(cells);
    if (x < canvas->width)
        return fail(error, EINVAL,
                    "column %" PRIu32 " needs more than the %d bytes that a column can hold; "
                    "give it fewer transparent gaps",
                    x, COLUMN_BYTES_MAX);
    return buffer_status(out, error);
}

const struct lbx_codec lbx_column_codec = {
    .name = "column",
    .is_whole = column_frame_is_whole,
    .decode = decode_columns,
    .encode = encode_columns,
    .byte_cost = 3,
};

static int decode_tile(const struct lbx_image_header *header, struct bytes stored,
                       const struct lbx_target *target, struct error *error)
{
    if (!bytes_match(stored, 0, LBX_TILE_SIGNATURE, LBX_TILE_SIGNATURE_BYTES))
        return fail(error, EBADMSG, "the tile starts with %u, %u, 0x%04X, not 20, 18, 0xDE0A",
                    get_le16(stored.at), get_le16(stored.at + 2), get_le16(stored.at + 4));
    for (size_t x = 0; x < header->width; x++) {
        struct column column = {target, x, 0, header->height};
        struct bytes data = {stored.at + TILE_PIXELS_AT + x * header->height, header->height};
        draw_packet(&column, data, false);
    }
    return 0;
}

static int encode_tile(const struct lbx_frame_change *change, struct buffer *out,
                       struct error *error)
{
    uint8_t tile[LBX_TILE_BYTES];
    memcpy(tile, change->old.at, sizeof tile);
    uint8_t *next = tile + TILE_PIXELS_AT;
    for (uint32_t x = 0; x < LBX_TILE_WIDTH; x++)
        for (uint32_t y = 0; y < LBX_TILE_HEIGHT; y++)
            *next++ = (uint8_t)canvas_row(change->drawn, y)[x];
    buffer_add(out, tile, sizeof tile);
    return buffer_status(out, error);
}

static bool tile_is_whole(const struct lbx_image_header *header, uint32_t frame,
                          struct bytes stored)
{
    (void)frame;
    (void)stored;
    return header->whole_frames;
}

const struct lbx_codec lbx_tile_codec = {
    .name = "tile",
    .is_whole = tile_is_whole,
    .decode = decode_tile,
    .encode = encode_tile,
};
