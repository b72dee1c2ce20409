#include "kernel/line.h"

#include <stdlib.h>

#include "output/outbuf.h"

static void put_signed(struct outbuf *line, const char *plus, int64_t value)
{
	outbuf_put(line, value < 0 ? "-" : plus);
	outbuf_put_decimal(line, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, 0);
}

static void put_base(struct outbuf *line, const struct fetch *fetch)
{
	if (fetch->spelling.start || fetch->base >= FETCH_ARGUMENT) {
		outbuf_put_bytes(line, fetch->spelling);
		return;
	}
	outbuf_put(line, fetch_base_names[fetch->base]);
	if (fetch->base == FETCH_REGISTER)
		outbuf_put_bytes(line, fetch->register_name);
	if (fetch_base_has_number(fetch->base))
		put_signed(line, "", (int64_t)fetch->number);
}

static void put_body(struct outbuf *line, const struct fetch *fetch)
{
	for (unsigned i = fetch->depth; i--;) {
		if (fetch->dereferences[i].spelling.start)
			outbuf_put_bytes(line, fetch->dereferences[i].spelling);
		else
			put_signed(line, "+", fetch->dereferences[i].offset);
		outbuf_put_char(line, '(');
	}
	put_base(line, fetch);
	for (unsigned i = fetch->unclosed; i < fetch->depth; i++)
		outbuf_put_char(line, ')');
	outbuf_put_bytes(line, fetch->trailer);
	if (fetch->type.name.start) {
		outbuf_put_char(line, ':');
		outbuf_put_bytes(line, fetch->type.name);
	}
}

static void put_fetch(struct outbuf *line, const struct fetch *fetch, bool with_name)
{
	if (with_name) {
		outbuf_put(line, fetch->name);
		outbuf_put_char(line, '=');
	}
	put_body(line, fetch);
}

static void put_fetches(struct outbuf *line, const struct fetch_list *fetches)
{
	for (size_t i = 0; fetches && i < fetches->count; i++) {
		outbuf_put_char(line, ' ');
		put_fetch(line, &fetches->items[i], fetches->items[i].is_named);
	}
}

static void put_command(struct outbuf *line, const char *verb, const char *group, const char *event)
{
	outbuf_put(line, verb);
	if (group) {
		outbuf_put(line, group);
		outbuf_put_char(line, '/');
	}
	outbuf_put(line, event);
}

static void put_location(struct outbuf *line, const struct probe *probe)
{
	outbuf_put_char(line, ' ');
	outbuf_put_bytes(line, strview_of(probe->location.path));
	outbuf_put(line, ":0x");
	outbuf_put_hex(line, probe->location.offset,
		       probe->offset_digits ? probe->offset_digits : 1);
	if (probe->location.semaphore) {
		outbuf_put(line, "(0x");
		outbuf_put_hex(line, probe->location.semaphore, 1);
		outbuf_put_char(line, ')');
	}
}

static char *finish(struct outbuf *line)
{
	outbuf_put_char(line, '\0');
	return line->bytes;
}

char *line_adding(const struct probe *probe)
{
	struct outbuf line = { 0 };

	put_command(&line, probe->is_uretprobe ? "r:" : "p:", probe->group, probe->event);
	put_location(&line, probe);
	put_fetches(&line, probe->fetches);
	return finish(&line);
}

char *line_removing(const struct probe *probe, bool is_whole)
{
	struct outbuf line = { 0 };

	/* Without a group, the kernel would remove that name from every group. */
	put_command(&line, "-:", probe->group ? probe->group : TRACEFS_DEFAULT_GROUP, probe->event);
	if (!is_whole)
		put_location(&line, probe);
	return finish(&line);
}

char *line_of_fetches(const struct fetch_list *fetches)
{
	struct outbuf line = { 0 };

	put_fetches(&line, fetches);
	return finish(&line);
}

size_t line_fetches_length(const struct fetch_list *fetches)
{
	AUTOFREE char *text = line_of_fetches(fetches);

	return strlen(text);
}

size_t line_body_length(const struct fetch *fetch)
{
	struct outbuf body = { 0 };

	put_body(&body, fetch);
	free(body.bytes);
	return body.length;
}

static bool has_default_name(const struct fetch *fetch, size_t index)
{
	AUTOFREE char *name = xasprintf("arg%zu", index + 1);

	return strcmp(fetch->name, name) == 0;
}

static bool spells_fetch(struct strview word, const struct fetch *fetch, bool with_name)
{
	struct outbuf line = { 0 };

	put_fetch(&line, fetch, with_name);

	AUTOFREE char *text = finish(&line);

	return strview_is(word, text);
}

bool line_spells_fetches(const char *text, const struct fetch_list *fetches)
{
	for (size_t i = 0; i < fetches->count; i++) {
		struct strview word = strview_next_word(&text);
		bool is_named = memchr(word.start, '=', word.length) != NULL;

		if ((!is_named && !has_default_name(&fetches->items[i], i)) ||
		    !spells_fetch(word, &fetches->items[i], is_named))
			return false;
	}
	return !strview_next_word(&text).length;
}
