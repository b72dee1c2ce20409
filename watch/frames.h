/* caller and stack: what a run's records tell of each process's files, and the frames as text. */
#ifndef WATCH_FRAMES_H
#define WATCH_FRAMES_H

#include "watch/joiner.h"
#include "watch/processes.h"
#include "watch/values.h"

void frames_take_load_address(struct walker *walker, struct watched_process *process,
			      const struct site *site, const struct sample *sample);

/* Adds an entry's extra bytes, as values.h describes them. */
void frames_put(struct columns *bytes, struct walker *walker, struct watched_process *process,
		const struct site *site, const struct stack_copy *copy);

#endif
