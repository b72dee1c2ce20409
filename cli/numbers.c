#include "cli/numbers.h"

#include <math.h>
#include <stdlib.h>

#include "cmd/command.h"

/* pidof parts its numbers by spaces, and pgrep by newlines. */
bool parse_pids(struct pid_list *pids, const char *spelling, const char *text)
{
	static const char spaces[] = " \t\n";
	const char *start = text + strspn(text, spaces);

	if (text[strspn(text, "0123456789, \t\n")])
		return false;
	for (bool has_more = true; has_more;) {
		char *end;
		unsigned long long pid = strtoull(start, &end, 10);

		if (!isdigit((unsigned char)*start) || pid < 1 || pid > INT_MAX)
			die("%s %s: is not a process ID, or a list such as 12,34", spelling, text);
		if (!pid_list_has(pids, (pid_t)pid))
			pid_list_add(pids, (pid_t)pid);
		start = end + strspn(end, spaces);
		has_more = *start;
		if (*start == ',')
			start += 1 + strspn(start + 1, spaces);
	}
	return true;
}

/* Digits with at most one point, which is stricter than strtod(). Negative for any other text. */
static double parse_decimal(const char *text)
{
	char *end;
	double number = strtod(text, &end);

	return text[strspn(text, "0123456789.")] || end == text || *end ? -1 : number;
}

uint64_t parse_seconds(const struct given_option *option)
{
	if (!option->value)
		return 0;

	double seconds = parse_decimal(option->value);

	if (seconds < 0.001 || seconds > 1e9)
		die("%s %s: is not a number of seconds from 0.001 to 1000000000, such as 10 or 0.5",
		    option->spelling, option->value);
	return (uint64_t)(seconds * 1e6 + 0.5) * 1000;
}

uint64_t parse_count(const struct given_option *option, const char *things)
{
	if (!option->value)
		return 0;

	uint64_t count = strtoull(option->value, NULL, 10);

	if (option->value[strspn(option->value, "0123456789")] || !count || count == UINT64_MAX)
		die("%s %s: is not a count of %s, such as 100", option->spelling, option->value,
		    things);
	return count;
}

unsigned parse_depth(const struct given_option *option)
{
	enum { MAX_DEPTH = 10000 };

	if (!option->value)
		return 0;

	uint64_t depth = strtoull(option->value, NULL, 10);

	if (option->value[strspn(option->value, "0123456789")] || !depth || depth > MAX_DEPTH)
		die("%s %s: is not a depth from 1 to 10000, such as 3", option->spelling,
		    option->value);
	return (unsigned)depth;
}

uint64_t parse_max_probes(void)
{
	enum { DEFAULT_MAX_PROBES = 10000 };
	const char *text = getenv("UPROBE_MAX_EVENTS");

	if (!text || !*text)
		return DEFAULT_MAX_PROBES;
	if (text[strspn(text, "0123456789")])
		die("UPROBE_MAX_EVENTS=%s: is not a number", text);
	return strtoull(text, NULL, 10);
}

double parse_budget(const char *text)
{
	if (!text)
		return -1;
	if (strcmp(text, "off") == 0)
		return INFINITY;

	double percent = parse_decimal(text);

	if (percent < 0)
		die("--budget %s: is neither a percentage of one CPU, such as 50, nor off", text);
	return percent / 100;
}

unsigned parse_stack_bytes(const struct given_option *option)
{
	const char *text = option->value ? option->value : getenv("UPROBE_STACK_BYTES");

	if (!option->value && (!text || !*text))
		return 0;

	char *end;
	unsigned long long size = strtoull(text, &end, 10);

	if (*end || size < FETCH_MAX_COPY || size > STACK_MAX_SIZE)
		die("%s%s: is not a number from 512 to 32768",
		    option->value ? "--stack-bytes " : "UPROBE_STACK_BYTES=", text);
	return (unsigned)size / 8 * 8;
}
