/* RIFF WAVE files of uncompressed sound. */
#pragma once

#include "formats/sound/pcm.h"

bool wav_has_signature(struct bytes head);

/* `out` points into `file`. EINVAL if it is no WAV file, is cut, or is compressed. */
int wav_parse(struct bytes file, struct pcm *out, struct error *error);

/* Appends a file with the plain 44-byte header. The samples are integers. */
void wav_write(const struct pcm *sound, struct buffer *out);
