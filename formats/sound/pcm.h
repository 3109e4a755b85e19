/* Uncompressed sound, and its conversion to what a game plays. */
#pragma once

#include "formats/core/edit.h"

/* As in a WAV file: little-endian, channels interleaved, unsigned at 8 bits and signed above. */
struct pcm_format {
    uint32_t rate_hz;
    uint16_t channels;
    uint16_t bits; /* 8, 16, 24 or 32; for floats 32 or 64 */
    bool is_float;
};

struct pcm {
    struct pcm_format format;
    struct bytes samples; /* whole frames */
};

static inline size_t pcm_frame_bytes(struct pcm_format format)
{
    return (size_t)format.channels * (format.bits / 8);
}

bool pcm_equal(const struct pcm *a, const struct pcm *b);

/* Whether it has several channels that are not all the same. */
bool pcm_channels_differ(const struct pcm *sound);

/* Appends the samples in an integer format to the empty `out`, and notes what that loses. Unless
 * the number of channels stays, each new one is the mean of all the old. */
int pcm_convert(const struct pcm *sound, struct pcm_format target, struct buffer *out,
                struct edit *edit, struct error *error);
