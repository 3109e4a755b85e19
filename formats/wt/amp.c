/* AMP, as Derrick Sobodash described it. Little-endian.
 *
 *   0x00  14  "AMP_FILE V1.0" and a NUL
 *   0x0E      u32 width, height, bytes of the picture, bytes of the mask
 *   0x1E      the picture and then the mask, each a whole PCX file
 *
 * No real AMP was at hand, so depths and sizes are taken from the PCX headers. That white is opaque
 * in the mask is a guess, and so is that colours are not multiplied by it. */
#include "formats/wt/amp.h"

#include <inttypes.h>

int amp_read_header(struct bytes head, uint64_t file_bytes, struct amp_header *out,
                    struct error *error)
{
    if (head.size < AMP_HEADER_BYTES)
        return fail(error, EBADMSG, "the AMP ends after %zu bytes, within its header", head.size);
    struct amp_header header = {get_le32(head.at + AMP_PICTURE_SIZE_AT),
                                get_le32(head.at + AMP_MASK_SIZE_AT)};
    if ((uint64_t)AMP_HEADER_BYTES + header.picture_bytes + header.mask_bytes > file_bytes)
        return fail(error, EBADMSG,
                    "a picture of %" PRIu32 " bytes and a mask of %" PRIu32
                    " do not fit in the AMP's %" PRIu64 " bytes",
                    header.picture_bytes, header.mask_bytes, file_bytes);
    *out = header;
    return 0;
}

void amp_add_header(struct buffer *out, uint32_t width, uint32_t height)
{
    uint8_t header[AMP_HEADER_BYTES] = "AMP_FILE V1.0";
    put_le32(header + AMP_WIDTH_AT, width);
    put_le32(header + AMP_HEIGHT_AT, height);
    buffer_add(out, header, sizeof header);
}

void amp_set_sizes(struct buffer *out, size_t mask_at)
{
    if (out->failed)
        return;
    put_le32(out->at + AMP_PICTURE_SIZE_AT, (uint32_t)(mask_at - AMP_HEADER_BYTES));
    put_le32(out->at + AMP_MASK_SIZE_AT, (uint32_t)(out->size - mask_at));
}
