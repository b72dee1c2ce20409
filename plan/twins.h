/*
 * A function that probes on several sides have selected has a point for each, and those are twins.
 * They share one entry site, so a call is seen once, and its points take their turns in a fixed
 * order.
 */
#ifndef PLAN_TWINS_H
#define PLAN_TWINS_H

#include "plan/points.h"

/* Once the points of a run are in their last order. Fails if one side has a function twice. */
const char *twins_link(const struct points *points);

#endif
