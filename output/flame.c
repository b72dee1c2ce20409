#include "output/flame.h"

#include <stdlib.h>

/* Readers of folded stacks split at every semicolon, and take all last numbers for weights. */
static const char *intern(struct flame *flame, struct strview name)
{
	struct outbuf text = { 0 }, safe = { 0 };
	size_t number_start;

	table_tabbed.put_text(&text, name.length ? name : strview_of("\"\""), QUOTE_NONE);
	for (number_start = text.length;
	     number_start && strchr("0123456789.", text.bytes[number_start - 1]);)
		number_start--;
	for (size_t i = 0; i < text.length; i++) {
		bool is_at_edge = !i || i + 1 == number_start;

		if (text.bytes[i] == ';' || (text.bytes[i] == ' ' && is_at_edge))
			outbuf_put(&safe, text.bytes[i] == ';' ? "\\x3b" : "\\x20");
		else
			outbuf_put_char(&safe, text.bytes[i]);
	}
	outbuf_put_char(&safe, '\0');

	const struct name_slot *slot = name_table_find(&flame->names, safe.bytes);

	if (!slot)
		slot = name_table_add(&flame->names, pool_string(&flame->strings, safe.bytes));
	free(text.bytes);
	free(safe.bytes);
	return slot->name;
}

struct flame_frame *flame_frame(struct flame *flame, struct flame_frame *parent,
				struct strview name)
{
	const char *own = intern(flame, name);
	struct flame_frame *frame =
		number_table_get(&flame->by_name, (uintptr_t)own, (uintptr_t)parent);

	if (frame)
		return frame;
	frame = xcalloc(1, sizeof(*frame));
	*frame = (struct flame_frame){ own, parent, .depth = parent->depth + 1 };
	number_table_set(&flame->by_name, (uintptr_t)own, (uintptr_t)parent, frame);
	*(struct flame_frame **)array_add(&flame->frames, &flame->count, sizeof(void *)) = frame;
	return frame;
}

static int by_depth_and_name(const void *left, const void *right)
{
	const struct flame_frame *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void place_children(const struct flame_frame *frame)
{
	double start = frame->start;

	for (struct flame_frame *child = frame->first_child; child; child = child->next_sibling) {
		child->start = start;
		start += child->total;
	}
}

void flame_finish(struct flame *flame)
{
	if (flame->count)
		qsort(flame->frames, flame->count, sizeof(void *), by_depth_and_name);
	for (size_t i = flame->count; i--;) {
		struct flame_frame *frame = flame->frames[i], *parent = frame->parent;

		frame->total += (double)frame->self.high * 0x1p64 + (double)frame->self.low;
		frame->total_probes += frame->probes;
		parent->total += frame->total;
		parent->total_probes += frame->total_probes;
		frame->next_sibling = parent->first_child;
		parent->first_child = frame;
	}
	place_children(&flame->root);
	for (size_t i = 0; i < flame->count; i++)
		place_children(flame->frames[i]);
}

const struct flame_frame *flame_next(const struct flame_frame *frame, bool descends)
{
	if (descends && frame->first_child)
		return frame->first_child;
	while (frame && !frame->next_sibling)
		frame = frame->parent;
	return frame ? frame->next_sibling : NULL;
}

void flame_free(struct flame *flame)
{
	free(flame->frames);
	number_table_free_items(&flame->by_name);
	name_table_free(&flame->names);
	pool_free(&flame->strings);
}

void flame_print_folded(const struct flame *flame, struct table *table)
{
	size_t deepest = flame->count ? flame->frames[flame->count - 1]->depth : 0;
	size_t *lengths = xcalloc(deepest + 1, sizeof(*lengths)); /* of the stack, by depth */
	struct outbuf stack = { 0 };
	char text[WIDE_TEXT_SIZE];

	for (const struct flame_frame *frame = &flame->root; (frame = flame_next(frame, true));) {
		stack.length = lengths[frame->depth - 1];
		outbuf_put(&stack, frame->depth > 1 ? ";" : "");
		outbuf_put(&stack, frame->name);
		lengths[frame->depth] = stack.length;
		if (!frame->self.low && !frame->self.high)
			continue;
		outbuf_put_bytes(&table->out, (struct strview){ stack.bytes, stack.length });
		outbuf_put_char(&table->out, ' ');
		outbuf_put(&table->out, wide_spell(text, frame->self, 0));
		outbuf_put_char(&table->out, '\n');
		table_drain_if_full(table);
	}
	free(stack.bytes);
	free(lengths);
}
