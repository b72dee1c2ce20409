/* ticks KIND COUNT: makes so many calls, and prints the nanoseconds that each took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>

/* With -fcf-protection it begins with endbr64 and a push, as most functions of Ubuntu and Fedora
 * do. */
__attribute__((noipa)) long tick(long n)
{
	__asm__ volatile("" ::: "rbx");
	return n + 1;
}

/* The same with a branch, so that nothing before its ret can take that one's probe. */
__attribute__((noipa)) long tock(long n)
{
	__asm__ volatile("test %0, %0; jns 1f; nop; 1:" : "+r"(n)::"rbx");
	return n + 1;
}

static long release(long n)
{
	void *volatile nothing = NULL;

	free(nothing);
	return n + 1;
}

/* Newer headers put a long nop after a marker's own. */
__asm__(".macro two_nops\n.byte 0x90, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n.endm");
#undef _SDT_NOP
#define _SDT_NOP two_nops

static long mark(long n)
{
	STAP_PROBE(ticks, mark);
	return n + 1;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	long (*call)(long) = !strcmp(argv[1], "free")   ? release
			     : !strcmp(argv[1], "mark") ? mark
			     : !strcmp(argv[1], "tock") ? tock
							: tick;
	long count = atol(argv[2]);
	double start = now();

	for (long n = 0; n < count;)
		n = call(n);
	printf("each %.1f\n", (now() - start) / (double)count);
	return 0;
}
