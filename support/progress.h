/* One line on a terminal that shows how far a slow start has come. */
#ifndef SUPPORT_PROGRESS_H
#define SUPPORT_PROGRESS_H

#include <stddef.h>

/* Nothing is shown without this, in the second after it, or if stderr is no terminal. */
void progress_begin(void);

/* `step` is a literal. */
void progress_show(const char *step, size_t done, size_t total);

/* Makes room for other text. */
void progress_wipe(void);

#endif
