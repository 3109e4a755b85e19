#include "formats/mqdb/blend.h"

#include <stdlib.h>

enum {
    HALF_ALPHA = 128
};

static bool is_shadow(uint16_t blend)
{
    return blend > MQDB_BLEND_HIDDEN && blend < MQDB_BLEND_OPAQUE;
}

static uint8_t brightest(struct rgba colour)
{
    return (uint8_t)max_u64(colour.red, max_u64(colour.green, colour.blue));
}

static uint8_t divide(uint8_t channel, uint8_t alpha)
{
    return (uint8_t)((UINT8_MAX * channel + alpha / 2) / alpha);
}

static uint8_t multiply(uint8_t channel, uint8_t alpha)
{
    return (uint8_t)((channel * alpha + UINT8_MAX / 2) / UINT8_MAX);
}

static struct rgba key_colour(struct rgba colour, uint16_t blend)
{
    (void)blend;
    colour.alpha = mqdb_is_magenta(colour) ? 0 : UINT8_MAX;
    return colour;
}

struct rgba mqdb_blend_colour(struct rgba stored, uint16_t blend)
{
    if (!stored.alpha || blend == MQDB_BLEND_HIDDEN)
        return (struct rgba){0};
    uint8_t alpha = brightest(stored);
    if (blend == MQDB_BLEND_GLOW && alpha)
        return (struct rgba){divide(stored.red, alpha), divide(stored.green, alpha),
                             divide(stored.blue, alpha), alpha};
    if (blend == MQDB_BLEND_GLOW || blend == MQDB_BLEND_SUBTRACT)
        return (struct rgba){.alpha = alpha};
    if (is_shadow(blend))
        stored.alpha = HALF_ALPHA;
    return stored;
}

static inline void recolour(struct picture *picture, struct rgba (*change)(struct rgba, uint16_t),
                            uint16_t blend)
{
    if (picture->paletted) {
        for (size_t i = 0; i < picture->palette.count; i++)
            picture->palette.colours[i] = change(picture->palette.colours[i], blend);
        return;
    }
    for (uint32_t y = 0; y < picture->height; y++) {
        struct rgba *row = (struct rgba *)picture_row(picture, y);
        for (uint32_t x = 0; x < picture->width; x++)
            row[x] = change(row[x], blend);
    }
}

void mqdb_key_magenta(struct picture *picture)
{
    recolour(picture, key_colour, MQDB_BLEND_OPAQUE);
}

void mqdb_blend_picture(struct picture *picture, uint16_t blend)
{
    recolour(picture, mqdb_blend_colour, blend);
}

struct rgba mqdb_unblend_colour(struct rgba shown, uint16_t blend)
{
    struct rgba stored = {shown.red, shown.green, shown.blue, UINT8_MAX};
    bool drawn = shown.alpha >= (is_shadow(blend) ? HALF_ALPHA / 2 : HALF_ALPHA);
    if (blend == MQDB_BLEND_SUBTRACT) {
        /* Taking this from white leaves what the view shows over white. */
        stored.red = UINT8_MAX - stored.red;
        stored.green = UINT8_MAX - stored.green;
        stored.blue = UINT8_MAX - stored.blue;
    }
    if (blend == MQDB_BLEND_GLOW || blend == MQDB_BLEND_SUBTRACT) {
        stored.red = multiply(stored.red, shown.alpha);
        stored.green = multiply(stored.green, shown.alpha);
        stored.blue = multiply(stored.blue, shown.alpha);
        drawn = brightest(stored) > 0;
    }
    return drawn ? stored : (struct rgba){0};
}

int mqdb_parse_blend(const char *text, uint16_t *blend, struct error *error)
{
    static const struct {
        const char *name;
        uint16_t blend;
    } names[] = {{"opaque", MQDB_BLEND_OPAQUE},
                 {"shadow", MQDB_BLEND_SHADOW},
                 {"glow", MQDB_BLEND_GLOW},
                 {"subtract", MQDB_BLEND_SUBTRACT}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i].name) == 0) {
            *blend = names[i].blend;
            return 0;
        }
    }
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (end == text || *end ||
        (number > MQDB_BLEND_OPAQUE && number != MQDB_BLEND_GLOW && number != MQDB_BLEND_SUBTRACT))
        return fail(error, EINVAL,
                    "\"%s\" is no blend mode: use opaque (255), shadow (1 to 254), glow (300), "
                    "subtract (400) or 0",
                    text);
    *blend = (uint16_t)number;
    return 0;
}
