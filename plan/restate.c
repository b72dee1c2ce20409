#include "plan/restate.h"

static unsigned number_of(const struct target *target, struct strview name)
{
	unsigned number = 0;

	while (number < REGISTER_COUNT &&
	       !strview_equals(name, register_name(&target->elf, number)))
		number++;
	return number;
}

static bool is_kept(const struct stretch *stretch, unsigned number)
{
	return number < REGISTER_COUNT && stretch->holders[number] == number;
}

bool restate_has_copy(const struct stretch *stretch, unsigned number)
{
	return stretch->holders[number] != EFFECT_NO_REGISTER;
}

bool restate_keeps_register(const struct target *target, const struct stretch *stretch,
			    const char *name)
{
	return is_kept(stretch, number_of(target, strview_of(name)));
}

struct fetch restate_unwind_register(const struct site *site, struct strview name)
{
	const struct stretch *stretch = site->stretch;
	unsigned number = stretch ? number_of(site->target, name) : REGISTER_COUNT;
	struct fetch fetch = { .base = name.length ? FETCH_REGISTER : FETCH_IMMEDIATE,
			       .register_name = name };

	if (number < REGISTER_COUNT && restate_has_copy(stretch, number))
		fetch.register_name = register_name(&site->target->elf, stretch->holders[number]);
	return fetch;
}

/* Adds to the base register's value. The kernel can do that only on its way to memory. */
static bool shift_base(struct fetch *fetch, int32_t distance)
{
	if (!fetch->depth)
		return !distance;
	if (distance)
		fetch_shift_base(fetch, distance);
	return true;
}

static bool restate_register(struct fetch *fetch, const struct target *target,
			     const struct stretch *stretch)
{
	const struct arch *arch = target->arch;
	const char *names = arch->unwind.names;
	unsigned number = number_of(target, fetch->register_name);

	if (strview_equals(fetch->register_name, strview_next_word(&names)))
		return shift_base(fetch, -stretch_distance(stretch));
	if (number == arch->entry_frame.base)
		return shift_base(fetch, stretch->frame_size);
	/* The flags are not followed, and a link register may have been signed. */
	if (number == REGISTER_COUNT || number == arch->unwind.numbers[UNWIND_RETURN] ||
	    !restate_has_copy(stretch, number))
		return false;
	if (!is_kept(stretch, number)) {
		fetch->register_name = register_name(&target->elf, stretch->holders[number]);
		fetch->spelling = (struct strview){ 0 };
	}
	return true;
}

static bool restate_base(struct fetch *fetch, const struct target *target,
			 const struct stretch *stretch)
{
	switch (fetch->base) {
	case FETCH_REGISTER:
		return restate_register(fetch, target, stretch);
	case FETCH_STACK:
		return shift_base(fetch, stretch->frame_size);
	case FETCH_RETVAL: /* at an exit it is spelt as its register */
		return is_kept(stretch, number_of(target, strview_from(fetch->spelling, 1)));
	case FETCH_STACK_SLOT:
		return !stretch->frame_size;
	default:
		return true;
	}
}

bool restate_fetch(struct fetch *fetch, const struct target *target, const struct stretch *stretch)
{
	if (fetch->unclosed || fetch->trailer.length ||
	    (stretch->pushes && fetch_fallible_reads(fetch, NULL)))
		return false;
	return restate_base(fetch, target, stretch) &&
	       line_body_length(fetch) <= TRACEFS_MAX_ARGUMENT_BODY;
}
