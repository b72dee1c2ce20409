/* caller and stack: what a run's records tell of each process's files, and the frames as text. */
#ifndef RUN_FRAMES_H
#define RUN_FRAMES_H

#include "run/processes.h"
#include "run/reassembly.h"
#include "run/values.h"

void frames_take_load_address(struct walker *walker, struct watched_process *process,
			      const struct site *site, const struct sample *sample);

/* Adds an entry's extra bytes, as values.h describes them. */
void frames_put(struct columns *bytes, struct walker *walker, struct watched_process *process,
		const struct site *site, const struct stack_copy *copy);

#endif
