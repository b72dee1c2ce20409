/* Warns of identical code folding: functions with equal code get one address, and so one probe. */
#ifndef PLAN_ICF_H
#define PLAN_ICF_H

#include "plan/points.h"

/* Names the other functions whose calls the points will see. They are one file's, by offset. */
void icf_warn(const struct point *points, size_t count);

/* Does the same for IFUNCs that choose one implementation, as glibc's memcpy and memmove do. */
void icf_warn_of_shared_ifuncs(const struct point *points, size_t count);

#endif
