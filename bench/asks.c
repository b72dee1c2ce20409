/* asks WHAT: a program with known answers for bench/peer-questions. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile long sink;
static void *volatile block;

KEEP void log_line(long size)
{
	sink += size;
}

KEEP void query(int id)
{
	usleep(id == 2 ? 400000 : 10000);
	sink++;
}

KEEP void render(int id)
{
	log_line(100L * id);
	sink++;
}

KEEP void request(int id)
{
	query(id);
	render(id);
	sink++;
}

KEEP void job(const char *name, unsigned milliseconds)
{
	STAP_PROBE1(asks, start, name);
	usleep(1000 * milliseconds);
	STAP_PROBE(asks, done);
}

KEEP void lose(int is_lost)
{
	block = malloc(24);
	if (!is_lost)
		free(block);
}

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];

	for (int id = 1; !strcmp(what, "forever") || (!strcmp(what, "requests") && id <= 3); id++)
		request(id % 4);
	for (int i = 0; !strcmp(what, "lengths") && i < 1000; i++)
		sink += (long)strlen(argv[sink < 0]);
	for (int i = 0; !strcmp(what, "leaks") && i < 14; i++)
		lose(i % 2);
	if (!strcmp(what, "jobs")) {
		job("sort", 100);
		job("mail", 300);
	}
	if (!strcmp(what, "fails"))
		open("/nowhere", O_RDONLY);
	return 0;
}
