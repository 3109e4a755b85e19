#include "formats/lbx/front.h"

bool lbx_front_reach(struct lbx_front *front, uint64_t size)
{
    if (size <= front->bytes.size)
        return true;
    if (front->status || size > front->entry.size)
        return false;
    uint64_t wanted = min_u64(max_u64(size, 2 * (uint64_t)front->bytes.size), front->entry.size);
    front->room.size = 0;
    front->status = data_load(data_slice(front->entry, 0, wanted), &front->room, front->error);
    front->bytes = front->status ? (struct bytes){0} : buffer_bytes(&front->room);
    return !front->status;
}

bool lbx_front_is_zero(struct lbx_front *front, size_t size)
{
    if (!lbx_front_reach(front, size))
        return false;
    for (size_t i = 0; i < size; i++)
        if (front->bytes.at[i])
            return false;
    return true;
}

int lbx_front_close(struct lbx_front *front)
{
    buffer_destroy(&front->room);
    return front->status;
}
