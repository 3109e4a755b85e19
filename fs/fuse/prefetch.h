/* Round trips, not bytes, are what small files cost. So when a program reads a folder's files one
 * after another, a thread puts the next ones straight into the kernel's page cache. Read-only
 * mounts only. */
#pragma once

#include "fs/fuse/filesystem.h"

/* NULL if it cannot be started; the others accept that. */
struct prefetcher *prefetcher_start(struct filesystem *filesystem);

/* The thread may be waiting for a read that only the caller can answer: ask until this is true,
 * answering requests in between. */
bool prefetcher_has_stopped(struct prefetcher *prefetcher);

/* Once it has. */
void prefetcher_destroy(struct prefetcher *prefetcher);

/* Tells it that the kernel had to ask for the start of this file. */
void prefetcher_notice(struct prefetcher *prefetcher, struct node *file);
