/* What a run's calls are given to. A stage is a sink that feeds another; sinks/ has both kinds. */
#ifndef RUN_SINK_H
#define RUN_SINK_H

#include "run/call.h"

/* What a sink asks of the run. If no sink asks anything, the kernel may count the hits itself. */
enum sink_need {
	NEEDS_EACH_HIT = 1 << 0, /* for its time, its turn or its values */
	NEEDS_COMM = 1 << 1,
	NEEDS_PID = 1 << 2,
	NEEDS_ENTRY_VALUES = 1 << 3, /* it reads the entry's record or frames */
	NEEDS_KEPT_ENTRY = 1 << 4,   /* and does so at the call's end */
	NEEDS_END = 1 << 5,
	NEEDS_PARENT = 1 << 6, /* with the depth, and the children's time */
	NEEDS_RETURNER = 1 << 7,
	NEEDS_SEEN_ENTRY = 1 << 8, /* a return is of no use unless its entry came to the sink */
	NEEDS_ERRORS = 1 << 9,     /* of the system calls that fail */
	NEEDS_UNWINDS = 1 << 10,   /* a call that was left by an exception must not pass for open */
	NEEDS_TREES = 1 << 11,     /* each call ends before its parent; see trees.h */
	NEEDS_CLOCKS = 1 << 12,    /* for the probes' part of a time */
	NEEDS_WAITS = 1 << 13,     /* and for its other parts */
};

/* What no call tells. */
struct news {
	enum news_kind {
		NEWS_EXEC,
		NEWS_EXIT,
		NEWS_DEPARTURE,  /* the process is no longer traced */
		NEWS_LOSS,       /* records before `time` may be missing */
		NEWS_INTERVAL,   /* has ended, and what is open is to be shown */
		NEWS_END,        /* of the run, likewise */
		NEWS_LOST_COUNT, /* after the run, if it has lost any records */
	} kind;
	uint64_t time;
	const struct traced_process *process; /* for the first three */
	const struct processes *processes;    /* for those that show what is open */
	uint64_t count;
};

struct sink {
	/*
	 * Both return whether the sink has taken the call. One that it refuses at its beginning
	 * gets no end, and is no other call's parent. One that it refuses at its end adds nothing
	 * to its parent's child_time. A return whose entry was not seen has only an end.
	 */
	bool (*begin)(struct sink *sink, const struct call *call);
	bool (*end)(struct sink *sink, const struct call *call, enum ending ending);

	/* These may be NULL. They are called for every sink of a chain, so none passes them on. */
	void (*start)(struct sink *sink, uint64_t time); /* before the first call */
	void (*take_news)(struct sink *sink, const struct news *news);
	/* After each interval, and the run. `elapsed` counts from when the recording began. */
	void (*flush)(struct sink *sink, uint64_t time, uint64_t elapsed);
	void (*warn)(const struct sink *sink); /* of what it has left out */
	void (*free)(struct sink *sink);       /* what it holds, but not itself */

	struct sink *next; /* of a stage */
	unsigned needs;
	bool is_full;    /* it takes no further call, so the run may end */
	bool is_unsound; /* it has said that it left out what may be open */
};

/* These cover the chain that starts at `sink`. */

static inline unsigned sink_chain_needs(const struct sink *sink)
{
	return sink ? sink->needs | sink_chain_needs(sink->next) : 0;
}

static inline void sink_chain_tell(struct sink *sink, const struct news *news)
{
	for (; sink; sink = sink->next)
		if (sink->take_news)
			sink->take_news(sink, news);
}

static inline bool sink_chain_is_unsound(const struct sink *sink)
{
	return sink && (sink->is_unsound || sink_chain_is_unsound(sink->next));
}

static inline bool sink_chain_is_full(const struct sink *sink)
{
	return sink && (sink->is_full || sink_chain_is_full(sink->next));
}

#endif
