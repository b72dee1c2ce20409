/* depth BYTES CALLS: a thread calls tick() so often, with so many more bytes on its stack. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>

void tick(volatile char *room);

void tick(volatile char *room)
{
	*room = 0;
}

static void *call(void *argument)
{
	char **argv = argument;
	char *room = alloca(strtoul(argv[1], NULL, 10) + 1);

	for (unsigned long calls = strtoul(argv[2], NULL, 10); calls > 0; calls--)
		tick(room);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	return argc != 3 || pthread_create(&thread, NULL, call, argv) || pthread_join(thread, NULL);
}
