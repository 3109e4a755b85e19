/* `relicfs pack` from start to end, for any command that packs folders onto a game. */
#pragma once

#include "fs/folder/pack.h"

/* Conflicts and refusals are complaints. Each starts with a file's path in its folder, and if there
 * are several folders with that folder's before it. */
int pack_job_run(struct pack_job *job, struct messages *messages, struct error *error);
