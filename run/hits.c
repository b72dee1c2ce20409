#include "run/hits.h"

#include <sched.h>
#include <stdlib.h>

#include "run/frames.h"
#include "support/memory.h"

/* A string fallback comes within microseconds, unless its thread is kept from running. */
enum { FALLBACK_PATIENCE_NS = 200000000 };

static const struct event_layout *layout_of(const struct hits *hits, const struct record *record)
{
	unsigned id = record_start(record).event;

	for (size_t i = 0; i < hits->layout_count; i++)
		if (hits->layouts[i].format.id == id)
			return &hits->layouts[i];
	return NULL;
}

static uint32_t present_point(const struct hits *hits)
{
	return (uint32_t)(hits->site->point - hits->plan->points.items);
}

static uint64_t own_number(const struct hits *hits, unsigned field)
{
	return sample_number(&hits->sample, field);
}

/* The fields of a pass or a move follow our own. */
static uint64_t site_number(const struct hits *hits, unsigned field)
{
	return own_number(hits, hits->own_field_count + field);
}

static struct watched_process *present_process(struct hits *hits)
{
	uint32_t thread = hits->calls.thread;
	struct watched_process *process = processes_of(&hits->calls.processes, thread);

	if (process->pid)
		return process;
	process->pid = hits->shares_pids ? (uint32_t)pids_status((pid_t)thread, "\nTgid:") : 0;
	process->is_sure = process->pid;
	if (!process->is_sure)
		process->pid = thread;
	return process;
}

/* With the filter on the return, nobody knows until then whether the call is wanted. */
static bool counts_returns(const struct hits *hits)
{
	return !hits->shows_entries || hits->counts_late || hits->filter_place == FILTER_ON_RETURN;
}

static void show(struct hits *hits, const struct sighting *call)
{
	if (hits->prints || call->counts) {
		if (!hits->hits_left)
			return;
		hits->hits_left--;
	}
	hits->tallies[call->point].calls += call->counts;
	hits->view(call, hits->view_context);
}

static bool passes_filter(struct hits *hits, const struct sighting *call)
{
	enum truth truth = filter_judge(&hits->filter, call);

	hits->unjudged_count += truth == TRUTH_UNKNOWN && hits->hits_left;
	return truth == TRUTH_YES;
}

/* Who has the present hit, and when. */
static void see_now(struct sighting *call, struct hits *hits, uint32_t point)
{
	call->time = hits->sample.record.time;
	call->point = point;
	call->thread = hits->calls.thread;
	if (hits->own_field_count > FIELD_COMM)
		call->comm = record_string(&hits->sample.record,
					   &hits->sample.layout->format.fields[FIELD_COMM], 0);
	if (hits->needs_pid)
		call->pid = present_process(hits)->pid;
}

/* The same for its entry. `call` starts zeroed. */
static void see_entry(struct sighting *call, const struct call_notes *notes)
{
	if (notes->entry.record.bytes.bytes)
		call->entry = &notes->entry;
	call->time = notes->entry.record.time;
	call->point = notes->point;
	call->thread = notes->thread;
	call->pid = notes->pid;
	call->comm.bytes = notes->comm;
	call->comm.size = notes->comm_size;
	call->depth = notes->nest.depth;
	call->nest = &notes->nest;
}

/* With the filter on the return, the entry's row has waited for it. `entry` is NULL if it is not
 * known. */
static void show_end(struct hits *hits, const struct sighting *entry, const struct sighting *end)
{
	if (entry && end->counts && hits->prints && hits->pairs && hits->hits_left) {
		show(hits, entry);
		/* An entry that was kept for its return is of no use alone. */
		hits->hits_left += !hits->hits_left;
	}
	show(hits, end);
}

/* The present hit is a return of this point. `notes` is NULL if its entry is not known. */
static void take_return(struct hits *hits, uint32_t point, const struct call_notes *notes)
{
	struct sighting call = { 0 };

	if (notes)
		see_entry(&call, notes);

	struct sighting entry = call;

	/* A row of a summary is that of the thread as it entered. */
	if (!notes || hits->prints)
		see_now(&call, hits, point);
	call.exit = &hits->sample;
	call.is_return = true;
	call.counts = counts_returns(hits);
	if (notes)
		call.is_timed = hits->pairs;
	call.duration = call.exit->record.time - entry.time;
	if (hits->filter_place == FILTER_ON_RETURN && hits->filter.is_ours &&
	    !passes_filter(hits, &call))
		return;
	if (call.counts && !hits->hits_left)
		return;
	if (notes && hits->result)
		hits->missing_buffer_count +=
			value_read(hits->result, &call, 0).kind == READING_UNKNOWN;
	if (call.is_timed)
		call.self_time = nesting_self_time(&notes->nest, call.duration);
	show_end(hits, notes ? &entry : NULL, &call);
}

/* A call is over, and its return was not seen. */
static void take_untimed(struct hits *hits, const struct call_notes *notes, enum ending ending)
{
	struct sighting entry = { 0 };

	if (ending == ENDING_ABANDONED && !hits->pairs)
		return;
	see_entry(&entry, notes);

	struct sighting call = entry;

	call.time = hits->sample.record.time;
	call.is_return = true;
	call.counts = counts_returns(hits);
	/* Where the kernel filters, it may have seen the return and refused it. */
	if (hits->filter_place == FILTER_ON_RETURN &&
	    (!hits->filter.is_ours || !passes_filter(hits, &call)))
		return;
	if (ending == ENDING_UNSEEN)
		show_end(hits, &entry, &call);
	else if (call.counts)
		show(hits, hits->prints ? &entry : &call);
}

static void take_end(const struct call_notes *notes, enum ending ending, void *context)
{
	struct hits *hits = context;

	if (notes->is_unwanted || !hits->shows_returns)
		return;
	hits->tallies[notes->point].has_unseen_return |= ending == ENDING_UNSEEN;
	if (notes->nest.process && !notes->is_inherited)
		nesting_leave(&notes->nest, ending == ENDING_RETURN);
	if (ending == ENDING_RETURN)
		take_return(hits, notes->point, notes->is_inherited ? NULL : notes);
	else if (!notes->is_inherited)
		take_untimed(hits, notes, ending);
}

static bool may_be_open(const struct hits *hits, const struct call_notes *notes)
{
	if (notes->is_unwanted || notes->is_inherited || !nesting_may_stand(&notes->nest))
		return false;
	/* A goroutine outlives its thread. */
	return hits->plan->points.items[notes->point].convention != CONVENTION_C ||
	       number_table_get(&hits->calls.processes.by_thread, notes->thread, 0) ==
		       notes->nest.process;
}

static void show_open(struct hits *hits, struct call_notes *notes, uint64_t time)
{
	struct sighting entry = { 0 };

	see_entry(&entry, notes);

	struct sighting call = entry;

	notes->is_unwanted = true; /* so that its end shows nothing more */
	call.time = time > entry.time ? time : entry.time;
	call.duration = call.time - entry.time;
	call.is_return = call.is_open = call.is_timed = true;
	call.counts = counts_returns(hits);
	if (hits->filter_place == FILTER_ON_RETURN && !passes_filter(hits, &call))
		return;
	hits->open.count++;
	if (call.duration >= hits->open.oldest_age) {
		hits->open.oldest_age = call.duration;
		hits->open.oldest_point = call.point;
	}
	show_end(hits, &entry, &call);
}

/* Of all processes; or with `ending`, those that end with the present thread of that one. */
static void show_open_calls(struct hits *hits, const struct watched_process *ending, uint64_t time)
{
	/* A return that the kernel's filter refuses leaves its call looking open. */
	if (!hits->pairs || (hits->filter_place == FILTER_ON_RETURN && !hits->filter.is_ours))
		return;

	size_t count;
	struct call_notes **calls = calls_list_open(&hits->calls, ending, &count);
	bool takes_all = !ending || ending->thread_count == 1;

	for (size_t i = 0; i < count && hits->hits_left; i++)
		if ((takes_all || calls[i]->thread == hits->calls.thread) &&
		    may_be_open(hits, calls[i]))
			show_open(hits, calls[i], time);
	free(calls);
}

void hits_show_open(struct hits *hits, uint64_t time)
{
	reassembly_settle(&hits->reassembly, UINT64_MAX, false);
	show_open_calls(hits, NULL, time);
}

/* Where no exit can be seen, nothing later would tell that the call is over. */
static void end_if_blind(struct hits *hits)
{
	const struct function_cfg *fn_cfg = hits->site->fn_cfg;

	if (!fn_cfg->unseen || !hits->shows_returns)
		return;
	for (size_t i = 0; i < fn_cfg->chunk_count; i++)
		if (fn_cfg->chunks[i]->exit_count)
			return;
	calls_lose(&hits->calls, fn_cfg);
}

static struct nest present_nest(struct hits *hits)
{
	enum convention convention = hits->site->point->convention;
	bool has_goroutine =
		convention == CONVENTION_GO_REGISTERS && hits->own_field_count > FIELD_GOROUTINE;

	uint64_t stack = hits->calls.stack;

	/* Go moves a stack, but keeps each frame as far from its top. */
	if (convention != CONVENTION_C)
		stack = has_goroutine ? stack - own_number(hits, FIELD_STACK_TOP) - 1 : UINT64_MAX;
	return (struct nest){
		.process = present_process(hits),
		.thread_stack =
			has_goroutine ? own_number(hits, FIELD_GOROUTINE) : hits->calls.thread,
		.stack = stack,
		.start = hits->sample.record.time,
		.point = present_point(hits),
		.shares_thread_stack = convention != CONVENTION_C && !has_goroutine,
	};
}

static uint32_t return_address(const struct hits *hits)
{
	unsigned field = hits->sample.layout->return_field;

	return field ? (uint32_t)own_number(hits, field) : 0;
}

/* Wherever a file is loaded, its addresses keep their distances, and their places in a page. */
static enum awaited how_awaited(const struct hits *hits, const struct call_notes *notes)
{
	const struct field *entry = &hits->sample.layout->format.address;
	uint32_t address = notes->return_address;

	if (entry->width &&
	    number_table_get(&hits->own_call_sites, notes->point,
			     address - (uint32_t)record_number(&hits->sample.record, entry, 0)))
		return AWAITED_SURELY;
	return number_table_get(&hits->other_call_sites, notes->point, address % LEAST_PAGE_SIZE)
		       ? AWAITED_PERHAPS
		       : AWAITED_NOT;
}

static void begin_call(struct hits *hits, const struct sighting *call, struct call_notes *notes)
{
	const struct site *site = hits->site;

	notes->entry = hits->sample;
	notes->point = call->point;
	notes->thread = call->thread;
	notes->pid = call->pid;
	notes->return_address = return_address(hits);
	if (site->point->call_sites)
		notes->awaited = (uint8_t)how_awaited(hits, notes);
	for (size_t i = 0; i < call->comm.size && i < COMM_SIZE; notes->comm_size = (uint8_t)++i)
		notes->comm[i] = call->comm.bytes[i];
	if (!hits->keeps_entries || notes->is_unwanted)
		notes->entry.record.bytes.bytes = NULL;
	if (site->point->has_uretprobe) {
		calls_enter_probed(&hits->calls, notes);
		notes->is_unwanted = true;
	}
	if (site->fn_cfg &&
	    (site->point->loops || (hits->shows_returns && !site->point->has_uretprobe))) {
		calls_enter(&hits->calls, site->fn_cfg, notes);
		end_if_blind(hits);
	}
}

/* Puts what the hit's other records brought behind its own. */
static void extend(struct hits *hits)
{
	struct span *bytes = &hits->sample.record.bytes;
	struct columns *all = &hits->extended;

	if (!hits->partial || !hits->partial->piece_count || hits->sample.extra_start)
		return;
	all->length = 0;
	columns_put_bytes(all, *bytes);
	hits->sample.extra_start = (uint32_t)bytes->size;
	if (hits->site->role == ROLE_ENTRY && hits->stack_size)
		frames_put(all, &hits->walker, present_process(hits), hits->site,
			   &hits->partial->stack);
	else
		columns_put_bytes(all, hits->partial->stack.bytes);
	bytes->bytes = (unsigned char *)all->text;
	bytes->size = all->length;
}

static bool is_wanted(struct hits *hits, const struct sighting *call)
{
	if (hits->sample.layout->kind == EVENT_REJECTED || !hits->hits_left)
		return false;
	if (hits->filter_place != FILTER_ON_ENTRY || !hits->filter.is_ours)
		return true;
	if (hits->filter.names_frames)
		extend(hits);
	return passes_filter(hits, call);
}

/* Amid lost records, a call's return and the next call's entry may both be missing. */
static bool is_past_loss(const struct hits *hits)
{
	return hits->sample.record.time >= hits->loss_end;
}

static void take_entry(struct hits *hits)
{
	if (hits->follows && hits->site->fn_cfg && !calls_arrive(&hits->calls, hits->site->fn_cfg))
		return;

	struct sighting call = { .entry = &hits->sample, .counts = true };
	struct call_notes notes;
	bool is_followed = hits->follows && !hits->site->insn_site && is_past_loss(hits);

	if (is_followed)
		notes = (struct call_notes){ 0 };
	see_now(&call, hits, present_point(hits));
	notes.is_unwanted = !is_wanted(hits, &call);
	if (hits->pairs) {
		notes.nest = present_nest(hits);
		if (is_followed && !notes.is_unwanted)
			nesting_enter(&notes.nest);
		else
			nesting_pass(&notes.nest);
		call.depth = notes.nest.depth;
	}
	if (!notes.is_unwanted) {
		if (hits->partial)
			extend(hits);
		/* No return will come for an instruction site. */
		if (hits->site->insn_site
			    ? hits->filter_place != FILTER_ON_RETURN || passes_filter(hits, &call)
			    : !counts_returns(hits))
			show(hits, &call);
	}
	if (is_followed)
		begin_call(hits, &call, &notes);
}

static void take_leave(struct hits *hits)
{
	extend(hits);

	const struct site *site = hits->site;
	uint32_t point = present_point(hits);

	if (site->call_site) {
		calls_resume(&hits->calls, return_address(hits),
			     hits->sample.layout->kind == EVENT_REJECTED ? ENDING_ABANDONED
									 : ENDING_RETURN);
		return;
	}
	if (site->is_return ? calls_leave_probed(&hits->calls, point)
			    : calls_leave(&hits->calls, site->fn_cfg, ENDING_RETURN))
		return;
	/* An exit also sees calls that began before the run, and those of whatever shares it. */
	if ((site->is_return ? !site->point->loops : site->is_own && hits->loss_end) &&
	    hits->filter_place != FILTER_ON_ENTRY)
		take_return(hits, point, NULL);
}

static void take_pass(struct hits *hits)
{
	const struct site *site = hits->site;
	const struct exit *exit = site->exit;

	if (site->call_site)
		calls_resume(&hits->calls, 0, ENDING_UNSEEN);
	if (site->is_arrival) {
		calls_arrive(&hits->calls, site->fn_cfg);
		end_if_blind(hits);
	}
	if (!exit || (exit->is_conditional && !site->point->target->arch->decoder->is_taken(
						      exit->condition.test, site_number(hits, 0))))
		return;
	if (exit->kind == EXIT_LOST)
		calls_lose(&hits->calls, site->fn_cfg);
	else if (is_past_loss(hits))
		calls_jump(&hits->calls, site->fn_cfg, exit);
}

static void take_move(struct hits *hits)
{
	calls_move(&hits->calls, site_number(hits, STACK_COPY_FROM),
		   site_number(hits, STACK_COPY_TO), site_number(hits, STACK_COPY_SIZE));
}

static void take_probe(struct hits *hits)
{
	const struct record *record = &hits->sample.record;
	const struct field *fields = hits->sample.layout->format.fields;
	uint64_t site = record_number(record, &fields[FIELD_SITE], 0);

	if (site >= hits->plan->site_count)
		return;
	hits->site = &hits->plan->sites[site];
	hits->calls.stack = hits->follows ? record_number(record, &fields[FIELD_STACK], 0) : 0;
	if (hits->site->role == ROLE_ENTRY)
		take_entry(hits);
	else if (hits->site->role == ROLE_RETURN)
		take_leave(hits);
	else if (hits->site->role == ROLE_TAIL_CALL)
		take_pass(hits);
	else if (hits->site->role == ROLE_STACK_COPY)
		take_move(hits);
	else
		frames_take_load_address(&hits->walker, present_process(hits), hits->site,
					 &hits->sample);
}

static void keep_program(struct hits *hits, const char *path)
{
	for (size_t i = 0; i < hits->program_count; i++)
		if (!strcmp(hits->programs[i], path))
			return;
	if (*path && hits->program_count < MAX_PROGRAMS)
		hits->programs[hits->program_count++] = xstrdup(path);
}

static void take_exec(struct hits *hits)
{
	char *path = sample_text(&hits->sample, 1);

	/* A thread takes over its leader's ID. */
	calls_end_thread(&hits->calls, (uint32_t)own_number(hits, 0));
	if (path && hits->keeps_programs && !hits->awaits_exec)
		keep_program(hits, path);
	hits->awaits_exec = false;
	if (hits->tracks_threads)
		processes_of_leader(&hits->calls.processes, hits->calls.thread)->layout.program =
			path;
	else
		free(path);
}

static void take_thread_event(struct hits *hits)
{
	if (hits->sample.layout->kind == EVENT_CLONE) {
		/* While the parent may still be asked for its own. */
		if (hits->needs_pid)
			present_process(hits);
		calls_clone(&hits->calls, (uint32_t)own_number(hits, 0),
			    own_number(hits, 1) & CLONE_THREAD);
		return;
	}
	/* Ctrl-C also kills a COMMAND that hangs, and the user wants to know where it hung. */
	if (hits->is_interrupted && hits->sample.layout->kind == EVENT_EXIT)
		show_open_calls(hits, present_process(hits), hits->sample.record.time);
	calls_end_thread(&hits->calls, hits->calls.thread);
	if (hits->sample.layout->kind == EVENT_EXEC)
		take_exec(hits);
}

static void take_sample(const struct sample *sample, const struct partial_hit *partial,
			void *context)
{
	struct hits *hits = context;
	uint32_t thread = hits->calls.thread = record_start(&sample->record).thread;

	hits->sample = *sample;
	hits->partial = partial;
	if (sample->layout->kind >= EVENT_EXEC)
		take_thread_event(hits);
	else if (hits->pipe_peers.count && number_table_get(&hits->pipe_peers, thread, 0))
		hits->muted_peer = hits->muted_peer ? hits->muted_peer : thread;
	else if (!hits->awaits_exec)
		take_probe(hits);
}

void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end)
{
	struct sample sample = { *record, layout_of(hits, record), 0 };

	if (loss_end > hits->loss_end) {
		reassembly_settle(&hits->reassembly, UINT64_MAX, true);
		hits->loss_end = loss_end;
		hits->awaits_exec = false; /* it may be among the lost */
		calls_end_all(&hits->calls, true);
	}
	if (!sample.layout || record_start(record).thread == hits->own_thread)
		return;
	if (reassembly_needs(&hits->reassembly, sample.layout))
		reassembly_take(&hits->reassembly, &sample);
	else
		take_sample(&sample, NULL, hits);
}

void hits_take_count(void *context, uint64_t site, uint64_t count)
{
	struct hits *hits = context;

	if (site >= hits->plan->site_count)
		return;
	hits->site = &hits->plan->sites[site];
	show(hits, &(struct sighting){ .point = present_point(hits), .counts = count });
}

void hits_catch_up(struct hits *hits, uint64_t time)
{
	reassembly_settle(&hits->reassembly, time - FALLBACK_PATIENCE_NS, false);
	hits->walker.round++;
}

void hits_finish(struct hits *hits)
{
	reassembly_settle(&hits->reassembly, UINT64_MAX, false);
	calls_end_all(&hits->calls, false);
}

void hits_survey(struct hits *hits, const struct pid_list *pids)
{
	processes_survey(&hits->calls.processes, pids);
	for (size_t i = 0; hits->stack_size && i < pids->count; i++)
		layout_look(&processes_of_leader(&hits->calls.processes, (uint32_t)pids->items[i])
				     ->layout,
			    pids->items[i], 0);
}

static void index_call_sites(struct hits *hits, size_t index)
{
	const struct point *point = &hits->plan->points.items[index];

	for (struct call_site *site = point->call_sites; site; site = site->next) {
		if (site->is_bypass)
			continue;
		if (site->target == point->target)
			number_table_set(&hits->own_call_sites, index,
					 (uint32_t)(site->address - point->label->address), site);
		else
			number_table_set(&hits->other_call_sites, index,
					 site->address % LEAST_PAGE_SIZE, site);
	}
}

void hits_prepare(struct hits *hits)
{
	const struct arch *arch = hits->plan->points.items->target->arch;

	hits->walker.round = 1;
	hits->reassembly.on_sample = take_sample;
	hits->reassembly.context = hits->calls.context = hits;
	hits->calls.on_end = take_end;
	hits->calls.least_popped = arch->least_popped;
	hits->calls.most_popped = arch->most_popped;
	for (size_t i = 0; i < hits->plan->points.count; i++)
		index_call_sites(hits, i);
}

void hits_free(struct hits *hits)
{
	calls_free(&hits->calls);
	reassembly_free(&hits->reassembly);
	images_free(&hits->walker.images);
	filter_free(&hits->filter);
	faults_free(&hits->faults);
	free(hits->values.items);
	free(hits->extended.text);
	free(hits->pipe_peers.slots);
	free(hits->own_call_sites.slots);
	free(hits->other_call_sites.slots);
	for (size_t i = 0; i < hits->program_count; i++)
		free(hits->programs[i]);
}
