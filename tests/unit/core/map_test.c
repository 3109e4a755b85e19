#include "formats/base/map.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>

static struct map map_of(const char *letters)
{
    struct map map = {0};
    for (; *letters; letters++)
        cr_assert(map_claim(&map, (char[]){*letters, 0}, sizeof(int)));
    return map;
}

Test(map, removing_leaves_the_other_values_in_place)
{
    struct map map = map_of("dbfaceg");
    const int *kept = map_find(&map, "e");
    *(int *)map_find(&map, "d") = 7;
    map_remove(&map, "d");
    map_remove(&map, "missing");
    cr_assert_null(map_find(&map, "d"));
    cr_assert_eq(map_find(&map, "e"), kept);
    cr_assert_eq(*(int *)map_claim(&map, "d", sizeof(int)), 0);
    map_destroy(&map);
    map_remove(&map, "e");
    cr_assert_null(map_find(&map, "e"));
}

Test(map, walks_go_in_key_order_through_random_additions_and_removals)
{
    struct map map = {0};
    bool is_there[UCHAR_MAX + 1] = {false};
    unsigned seed = 1;
    for (int step = 0; step < 5000; step++) {
        unsigned char key = (unsigned char)(1 + rand_r(&seed) % UCHAR_MAX);
        bool adds = rand_r(&seed) % 5000 >= step;
        if (adds)
            cr_assert_eq(map_add(&map, (char[]){(char)key, 0}), !is_there[key]);
        else
            map_remove(&map, (char[]){(char)key, 0});
        is_there[key] = adds;
        const struct map_pair *pair = map.first;
        bool is_in_order = true;
        for (unsigned letter = 1; is_in_order && letter <= UCHAR_MAX; letter++)
            if (is_there[letter] && (is_in_order = pair && (unsigned char)*pair->key == letter))
                pair = pair->next;
        cr_assert(is_in_order && !pair, "step %d", step);
    }
    map_destroy(&map);
    cr_assert_null(map.first);
}
