#include "server/model/store/identity.h"

#include "protocol/text.h"

#include <math.h>

enum { CHANNEL_SEED = 0x100, GPU_SEED = 0x200, TASK_SEED = 0x400 };

uint64_t identity_of_text(const char *text)
{
    return key_join(0, text_hash(0, text, strlen(text)));
}

uint64_t identity_of_channel(const char *name)
{
    return key_join(CHANNEL_SEED, identity_of_text(name));
}

const char *identity_own_name(uint32_t kind)
{
    switch (kind) {
    case ZONE_OWN_COST:
        return "(iprof)";
    case ZONE_OVERFLOW:
        return "(overflow)";
    case ZONE_OUTSIDE:
        return "(outside)";
    default:
        return NULL;
    }
}

uint64_t identity_of_zone(const struct zone_definition *definition)
{
    uint64_t seed = definition->kind + (definition->flags & ZONE_GPU ? GPU_SEED : 0) +
                    (definition->flags & ZONE_TASK ? TASK_SEED : 0);
    uint64_t key = key_join(seed, identity_of_text(definition->name));
    if (definition->kind == ZONE_FUNCTION) {
        key = key_join(key, identity_of_text(definition->signature));
        key = key_join(key, identity_of_text(definition->file));
        key = key_join(key, definition->line);
    }
    return key;
}

uint32_t identity_color(uint64_t name_hash)
{
    /* Any hue, at a luminance that has a contrast of over 3 to 1 with both black and white. */
    static const double WEIGHTS[3] = {0.2126, 0.7152, 0.0722};
    double hue = (double)(name_hash & 0xffff) / 0x10000 * 6;
    double paleness = (double)(name_hash >> 16 & 0xff) / 0xff * 0.3;
    double wanted = 0.21 + (double)(name_hash >> 24 & 0xff) / 0xff * 0.07;

    double light[3];
    double luminance = 0;
    for (int i = 0; i < 3; i++) {
        double distance = fabs(fmod(hue + 9 - 2 * i, 6) - 3);
        double strength = fmin(1, fmax(0, 2 - distance));
        light[i] = pow(paleness + (1 - paleness) * strength, 2.2);
        luminance += WEIGHTS[i] * light[i];
    }
    uint32_t color = 0;
    for (int i = 0; i < 3; i++) {
        double level = luminance > wanted
                           ? light[i] * wanted / luminance
                           : light[i] + (1 - light[i]) * (wanted - luminance) / (1 - luminance);
        color = color << 8 | (uint32_t)lround(255 * pow(level, 1 / 2.2));
    }
    return color;
}
