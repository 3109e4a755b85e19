#include "fs/state/record.h"

#include "formats/base/limits.h"
#include "fs/state/state.h"
#include "fs/system/disk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define RECORD_MARK "RFJR"

/* A record is this head, its attached bytes, then its JSON. The head is written last, so that
 * attached bytes with no record follow zeros. */
enum {
    HEAD_JSON_SIZE = 4,
    HEAD_ATTACHED_SIZE = 8,
    HEAD_CHECKSUM = 16,
    HEAD_BYTES = 24
};

static const uint8_t no_head[HEAD_BYTES];

int record_open(struct record_file *file, struct store_pool *stores, const char *path,
                enum store_use use, struct error *error)
{
    int status = store_open(stores, path, use, &file->store, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", path);
}

int record_create(struct record_file *file, struct store_pool *stores, const char *path,
                  struct error *error)
{
    int status = state_save(path, (struct data){0}, false, error);
    if (status != 0)
        return status;
    status = record_open(file, stores, path, STORE_OWN, error);
    if (status != 0)
        unlink(path);
    return status;
}

static int checksum_of(const struct record_file *file, uint64_t attached, struct bytes json,
                       uint64_t *checksum, struct error *error)
{
    struct span spans[] = {
        {.size = attached, .store = file->store, .offset = file->size + HEAD_BYTES},
        {.start = attached, .size = json.size, .memory = json.at}};
    struct data both = {spans, COUNT_OF(spans), 0, attached + json.size};
    return data_hash(file->checks_attached ? both : data_slice(both, attached, json.size), checksum,
                     error);
}

static int damaged(const struct record_file *file, struct error *error)
{
    return fail(error, EBADMSG, "it is damaged at byte %" PRIu64, file->size);
}

int record_read_text(struct record_file *file, struct buffer *json, struct error *error)
{
    struct data whole = store_data(file->store);
    uint8_t head[HEAD_BYTES];
    if (!range_fits(file->size, HEAD_BYTES, whole.size))
        return -ENODATA;
    int status = data_read(whole, file->size, head, sizeof head, error);
    if (status != 0 || memcmp(head, no_head, sizeof head) == 0)
        return status != 0 ? status : -ENODATA;
    uint64_t start = file->size + HEAD_BYTES;
    uint32_t json_size = get_le32(head + HEAD_JSON_SIZE);
    uint64_t attached = get_le64(head + HEAD_ATTACHED_SIZE);
    if (memcmp(head, RECORD_MARK, strlen(RECORD_MARK)) != 0 || json_size > LIMIT_DECODED_BYTES)
        return damaged(file, error);
    if (!range_fits(start, attached, whole.size) ||
        !range_fits(start + attached, json_size, whole.size))
        return -ENODATA;

    uint64_t checksum = 0;
    json->size = 0;
    status = data_load(data_slice(whole, start + attached, json_size), json, error);
    if (status == 0)
        status = checksum_of(file, attached, buffer_bytes(json), &checksum, error);
    if (status == 0 && checksum != get_le64(head + HEAD_CHECKSUM))
        status = damaged(file, error);
    if (status == 0)
        file->size = start + attached + json_size;
    return status;
}

int record_read(struct record_file *file, json_t **record, struct error *error)
{
    struct buffer json = {0};
    uint64_t record_at = file->size;
    int status = record_read_text(file, &json, error);
    if (status == 0 && !(*record = json_loadb((const char *)json.at, json.size, 0, NULL))) {
        file->size = record_at;
        status = damaged(file, error);
    }
    buffer_destroy(&json);
    return status;
}

static int stop_at_mark(void *context, struct bytes part, struct error *error)
{
    (void)context;
    (void)error;
    for (size_t at = 0; at < part.size; at++)
        if (part.at[at] == *RECORD_MARK && bytes_match(part, at, RECORD_MARK, strlen(RECORD_MARK)))
            return 1;
    return 0;
}

/* Zeros with a record behind them are a head that was lost, not one that was never written. */
int record_rest(const struct record_file *file, struct data *rest, struct error *error)
{
    struct data whole = store_data(file->store);
    uint8_t room[HEAD_BYTES];
    struct bytes head;
    *rest = data_slice(whole, file->size, whole.size - file->size);
    int status = data_read_head(*rest, room, sizeof room, &head, error);
    if (status == 0 && memcmp(head.at, no_head, head.size) == 0 &&
        (status = data_each_part(*rest, stop_at_mark, NULL, error)) == 0)
        rest->size = 0;
    return status > 0 ? 0 : status;
}

uint64_t record_position(const struct record_file *file)
{
    return file->size + HEAD_BYTES + file->attached;
}

int record_attach(struct record_file *file, struct data data, struct error *error)
{
    int descriptor = -1;
    int status = store_borrow(file->store, &descriptor, error);
    if (status != 0)
        return status;
    status = disk_write_data(descriptor, record_position(file), data, error);
    store_return(file->store);
    if (status == 0)
        file->attached += data.size;
    return status;
}

static int write_record(const struct record_file *file, int descriptor, struct bytes json,
                        bool sync, struct error *error)
{
    uint64_t checksum = 0;
    uint8_t head[HEAD_BYTES] = RECORD_MARK;
    int status = checksum_of(file, file->attached, json, &checksum, error);
    put_le32(head + HEAD_JSON_SIZE, (uint32_t)json.size);
    put_le64(head + HEAD_ATTACHED_SIZE, file->attached);
    put_le64(head + HEAD_CHECKSUM, checksum);
    if (status == 0)
        status = disk_write(descriptor, record_position(file), json, error);
    if (status == 0)
        status = disk_write(descriptor, file->size, (struct bytes){head, sizeof head}, error);
    if (status == 0 && sync && fdatasync(descriptor) != 0)
        status = fail_errno(error, "cannot sync");
    struct error ignored;
    if (status != 0)
        disk_write(descriptor, file->size, (struct bytes){no_head, sizeof no_head}, &ignored);
    return status;
}

int record_append(struct record_file *file, const json_t *record, bool sync, struct error *error)
{
    int descriptor = -1;
    char *json = record ? json_dumps(record, JSON_COMPACT) : NULL;
    int status = json ? store_borrow(file->store, &descriptor, error) : fail_memory(error);
    if (status == 0) {
        status = write_record(file, descriptor, bytes_of_text(json), sync, error);
        store_return(file->store);
    }
    if (status == 0) {
        file->size = record_position(file) + strlen(json);
        file->attached = 0;
    }
    free(json);
    return status;
}

int record_cut(struct record_file *file, uint64_t size, uint64_t attached, struct error *error)
{
    int descriptor = -1;
    file->size = size;
    file->attached = attached;
    int status = store_borrow(file->store, &descriptor, error);
    if (status != 0)
        return status;
    if (ftruncate(descriptor, (off_t)(attached > 0 ? record_position(file) : size)) != 0)
        status = fail_errno(error, "cannot shorten it");
    store_return(file->store);
    return status;
}

json_t *json_of_hash(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

uint64_t hash_of_json(const json_t *digits)
{
    return json_is_string(digits) ? strtoull(json_string_value(digits), NULL, 16) : 0;
}

bool json_append_to(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_array_append_new(json_object_get(object, key), value) == 0;
}
