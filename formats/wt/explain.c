#include "formats/wt/explain.h"

#include "formats/wt/amp.h"
#include "formats/wt/ani.h"
#include "formats/wt/pcx.h"

#include <inttypes.h>

struct field {
    uint8_t offset;
    uint8_t size;
    const char *name;
};

static const struct field amp_fields[] = {
    {AMP_WIDTH_AT, 4, "AMP width"},
    {AMP_HEIGHT_AT, 4, "AMP height"},
    {AMP_PICTURE_SIZE_AT, 4, "AMP picture bytes"},
    {AMP_MASK_SIZE_AT, 4, "AMP mask bytes"},
    {0},
};

static const struct field pcx_fields[] = {
    {PCX_VERSION_AT, 1, "PCX version"},
    {PCX_CODING_AT, 1, "PCX coding"},
    {PCX_BITS_AT, 1, "PCX bits per plane"},
    {PCX_LEFT_AT, 2, "PCX left"},
    {PCX_TOP_AT, 2, "PCX top"},
    {PCX_RIGHT_AT, 2, "PCX right"},
    {PCX_BOTTOM_AT, 2, "PCX bottom"},
    {PCX_PLANES_AT, 1, "PCX planes"},
    {PCX_PLANE_BYTES_AT, 2, "PCX bytes per row"},
    {PCX_PALETTE_TYPE_AT, 2, "PCX palette type"},
    {0},
};

/* Reports as many as the head holds: a damaged header is what users need to show us. */
static void explain_fields(const struct field *fields, struct bytes head, uint64_t at,
                           struct report *report)
{
    for (; fields->name && range_fits(fields->offset, fields->size, head.size); fields++) {
        uint8_t value[sizeof(uint32_t)] = {0};
        memcpy(value, head.at + fields->offset, fields->size);
        report_field(report, at + fields->offset, fields->name, "%" PRIu32, get_le32(value));
    }
}

/* One file at `at` in the entry. Gives the sizes of its parts if it is a sound AMP. */
static int explain_file(struct data entry, uint64_t at, uint64_t size, struct amp_header *parts,
                        struct report *report, struct error *error)
{
    struct data file = data_slice(entry, at, size);
    uint8_t room[PCX_HEADER_BYTES];
    struct bytes head = {0};
    const struct wt_kind *kind = NULL;
    int status = data_read_head(file, room, sizeof room, &head, error);
    if (!status)
        status = wt_kind_with_head(file, head, &kind, error);
    if (status)
        return status;
    report_field(report, at, "content", "%s, %" PRIu64 " bytes", kind->name, size);
    if (kind == &wt_kind_pcx)
        explain_fields(pcx_fields, head, at, report);
    if (kind == &wt_kind_amp) {
        explain_fields(amp_fields, head, at, report);
        if (amp_read_header(head, size, parts, error) != 0)
            report_field(report, at, "damage", "%s", error->message);
    }
    return 0;
}

static int explain_picture(struct data entry, uint64_t at, uint64_t size, struct report *report,
                           struct error *error)
{
    struct amp_header parts = {0};
    struct amp_header inner;
    int status = explain_file(entry, at, size, &parts, report, error);
    at += AMP_HEADER_BYTES;
    if (!status && parts.picture_bytes)
        status = explain_file(entry, at, parts.picture_bytes, &inner, report, error);
    if (!status && parts.mask_bytes)
        status =
            explain_file(entry, at + parts.picture_bytes, parts.mask_bytes, &inner, report, error);
    return status;
}

static int explain_frames(struct data entry, const struct ani *ani, struct report *report,
                          struct error *error)
{
    report_field(report, ani->layout->width_at, "ANI size", "%" PRIu32 "x%" PRIu32, ani->width,
                 ani->height);
    report_field(report, ani->layout->count_at, "ANI frame count", "%" PRIu32, ani->claimed_count);
    for (uint32_t number = 0; number < ani->frame_count; number++) {
        const struct ani_frame *frame = &ani->frames[number];
        report_field(report, frame->offset - ANI_FRAME_SIZE_BYTES, "ANI frame",
                     "number %" PRIu32 ", %" PRIu32 " bytes", number, frame->size);
        int status = explain_picture(entry, frame->offset, frame->size, report, error);
        if (status)
            return status;
    }
    report_field(report, ani->footer_at, "ANI footer", "%" PRIu64 " bytes",
                 entry.size - ani->footer_at);
    return 0;
}

static int explain_entry(struct data entry, struct report *report, struct error *error)
{
    const struct wt_kind *kind = NULL;
    int status = wt_kind_of(entry, &kind, error);
    if (!status)
        status = explain_picture(entry, 0, entry.size, report, error);
    if (status || kind != &wt_kind_ani)
        return status;
    struct buffer ani = {0};
    if (ani_parse(entry, &ani, error) == 0)
        status = explain_frames(entry, (const struct ani *)ani.at, report, error);
    else
        report_field(report, 0, "damage", "%s", error->message);
    buffer_destroy(&ani);
    return status;
}

int wt_explain_entries(const struct archive *archive, struct report *report, struct error *error)
{
    int status = 0;
    for (uint32_t index = 0; !status && index < archive->entry_count; index++) {
        report_heading(report, "entry %" PRIu32, archive->entries[index]->id);
        status = explain_entry(archive->entries[index]->data, report, error);
    }
    return status;
}
