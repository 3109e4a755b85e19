#include "formats/ealib/lzss.h"

enum {
    RING_BYTES = 4096,
    RING_START = 4078,
    DISTANCE_MAX = 4078,
    COPY_MIN = 3,
    COPY_MAX = 18,
    COPY_ITEM_BYTES = 2,
    GROUP_ITEMS = 8,
    HASH_BITS = 12,
    CANDIDATES_MAX = 128
};

/* There must be room for COPY_MAX bytes at `done`, whatever the length. */
static inline void copy_back(uint8_t *out, size_t done, size_t distance, size_t length,
                             struct lzss_ring *ring)
{
    if (distance > done) {
        ring->fill_was_read = true;
        for (size_t at = done; at < done + length; at++)
            out[at] = at < distance ? ring->fill : out[at - distance];
    } else if (distance >= COPY_MAX) {
        memcpy(out + done, out + done - distance, COPY_MAX);
    } else if (distance == 1) {
        memset(out + done, out[done - 1], COPY_MAX);
    } else {
        for (size_t at = done; at < done + length; at++)
            out[at] = out[at - distance];
    }
}

int lzss_unpack(struct bytes stream, size_t size, struct lzss_ring *ring, struct buffer *out,
                struct error *error)
{
    uint8_t *room = buffer_extend(out, size + COPY_MAX);
    if (!room)
        return fail_memory(error);
    out->size -= COPY_MAX;

    size_t done = 0;
    size_t read = 0;
    unsigned flags = 1; /* the bits left to use, under a 1 that marks their end */
    while (done < size && read < stream.size) {
        if (flags == 1) {
            flags = stream.at[read++] | 1U << GROUP_ITEMS;
            continue;
        }
        if (flags & 1) {
            room[done++] = stream.at[read++];
        } else if (stream.size - read >= COPY_ITEM_BYTES) {
            size_t source = stream.at[read] | (size_t)(stream.at[read + 1] & 0xF0) << 4;
            size_t length = (size_t)(stream.at[read + 1] & 0x0F) + COPY_MIN;
            copy_back(room, done, (RING_START + done - source - 1) % RING_BYTES + 1, length, ring);
            done += length;
            read += COPY_ITEM_BYTES;
        } else {
            break;
        }
        flags >>= 1;
    }
    if (done < size)
        return fail(error, EBADMSG, "the packed bytes end after %zu of %zu", done, size);
    return 0;
}

/* Chains of earlier positions that start with like bytes. Each is stored plus 1; 0 ends a chain. */
struct history {
    uint32_t newest[1 << HASH_BITS];
    uint32_t older[RING_BYTES];
};

struct copy {
    size_t source;
    size_t length;
};

static uint32_t hash_at(const uint8_t *at)
{
    const uint32_t golden_ratio = 0x9E3779B1;
    return (get_le16(at) | (uint32_t)at[2] << 16) * golden_ratio >> (32 - HASH_BITS);
}

static void remember(struct history *history, struct bytes input, size_t position)
{
    if (input.size - position < COPY_MIN)
        return;
    uint32_t *newest = &history->newest[hash_at(input.at + position)];
    history->older[position % RING_BYTES] = *newest;
    *newest = (uint32_t)position + 1;
}

static struct copy longest_copy(const struct history *history, struct bytes input, size_t position)
{
    struct copy best = {0};
    size_t limit = min_u64(COPY_MAX, input.size - position);
    uint32_t link = limit >= COPY_MIN ? history->newest[hash_at(input.at + position)] : 0;
    for (int tried = 0; link != 0 && tried < CANDIDATES_MAX && best.length < limit; tried++) {
        size_t source = link - 1;
        if (position - source > DISTANCE_MAX)
            break;
        size_t length = 0;
        while (length < limit && input.at[source + length] == input.at[position + length])
            length++;
        if (length > best.length)
            best = (struct copy){source, length};
        link = history->older[source % RING_BYTES];
    }
    return best;
}

void lzss_pack(struct bytes input, struct buffer *out)
{
    struct history history = {0};
    size_t position = 0;
    while (position < input.size) {
        uint8_t group[1 + GROUP_ITEMS * COPY_ITEM_BYTES] = {0};
        size_t size = 1;
        for (int item = 0; item < GROUP_ITEMS && position < input.size; item++) {
            struct copy copy = longest_copy(&history, input, position);
            if (copy.length >= COPY_MIN) {
                size_t ring_position = (RING_START + copy.source) % RING_BYTES;
                group[size++] = (uint8_t)ring_position;
                group[size++] = (uint8_t)((ring_position >> 4 & 0xF0) | (copy.length - COPY_MIN));
            } else {
                copy.length = 1;
                group[0] |= (uint8_t)(1 << item);
                group[size++] = input.at[position];
            }
            for (size_t end = position + copy.length; position < end; position++)
                remember(&history, input, position);
        }
        buffer_add(out, group, size);
    }
}
