/*
 * depth BYTES CALLS...: a thread calls tick() with so many more bytes on its stack. For each CALLS
 * in turn it prints the microseconds of one call.
 */
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void tick(volatile char *room);

void tick(volatile char *room)
{
	*room = 0;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *call(void *argument)
{
	char **argv = argument;
	char *room = alloca(strtoul(argv[1], NULL, 10) + 1);

	for (argv += 2; *argv; argv++) {
		long calls = strtol(*argv, NULL, 10), start = microseconds();

		for (long i = 0; i < calls; i++)
			tick(room);
		printf("%ld ", calls ? (microseconds() - start) / calls : 0);
	}
	putchar('\n');
	return NULL;
}

static void *rest(void *argument)
{
	return argument;
}

/* As in most servers, another thread's untouched stack lies above, where each word is a fault. */
int main(int argc, char **argv)
{
	pthread_t above, thread;

	return argc < 3 || pthread_create(&above, NULL, rest, NULL) ||
	       pthread_create(&thread, NULL, call, argv) || pthread_join(thread, NULL) ||
	       pthread_join(above, NULL);
}
