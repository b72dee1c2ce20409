# Completion of uprobe(8) for bash: options, files, commands, and functions through uprobe -l.

# bash cuts words at : = and @, which names hold; so the words are taken from the line itself.
_uprobe_words() {
	local line=${COMP_LINE:0:COMP_POINT} word='' quote='' character i

	words=()
	for ((i = 0; i < ${#line}; i++)); do
		character=${line:i:1}
		if [[ $quote && $character == "$quote" ]]; then
			quote=
		elif [[ ! $quote && $character == [\"\'] ]]; then
			quote=$character
		elif [[ ! $quote && $character == \\ ]]; then
			word+=${line:++i:1}
		elif [[ ! $quote && $character == ' ' ]]; then
			[[ $word ]] && words+=("$word")
			word=
		else
			word+=$character
		fi
	done
	current=$word open_quote=$quote
}

_uprobe_functions() {
	local name kept=${current%"$2"}

	while IFS= read -r name; do
		[[ $name == "$current"* ]] || continue
		name=${name#"$kept"}
		# A file's names are untrusted: none may reach the command line unquoted.
		if [[ ! $open_quote ]]; then
			printf -v name %q "$name"
		elif [[ $name == *["$open_quote"\$\`\\!]* ]]; then
			continue
		fi
		COMPREPLY+=("$name")
	done < <("${words[0]}" -ql "${lookup[@]}" -- "${1/#\~\//$HOME/}" 2>/dev/null |
		sed -E 's/^.*0x\w+\t[0-9]+\t\w+\t//; s/\t.*//; s/@+[A-Za-z0-9_.]*$//' |
		grep -F -- "$current" | sort -u)
}

# _uprobe_offer KEPT COMPGEN_ARGUMENT...: completes what follows KEPT in the current word.
_uprobe_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$1" "${@:2}" -- "${current#"$1"}")
}

_uprobe_paths() {
	compopt -o filenames 2>/dev/null
	_uprobe_offer "$@"
}

# _uprobe_value LETTER OPTIONS: the value of that option, which may be joined to OPTIONS.
_uprobe_value() {
	local kept=$2 pids=(/proc/[0-9]*)

	[[ $1 == [kp] && $current == *,* ]] && kept=${current%,*},
	case $1 in
	p) _uprobe_offer "$kept" -W "${pids[*]#/proc/}" ;;
	k) _uprobe_offer "$kept" -W 'comm pid tid caller stack syserr' ;;
	sort) _uprobe_offer "$kept" -W 'calls total_us mean_us max_us function' ;;
	H | sum) _uprobe_offer "$kept" -W us ;;
	format) _uprobe_offer "$kept" -W 'folded svg trace' ;;
	budget) _uprobe_offer "$kept" -W off ;;
	stack-bytes) _uprobe_offer "$kept" -W '3776 32768' ;;
	[oS]) _uprobe_paths "$kept" -f ;;
	esac
}

_uprobe() {
	local words current open_quote lookup=() operands=() awaited='' word letter
	local options='^(-[^dGgHIkmNopSw-]*([dGgHIkmNopSw]?))(.*)$'
	local -A letters=(
		[--trace]=t [--count]=c [--list]=l [--installed]=L [--clear]=C [--dry-run]=n [--exact]=x
		[--ignore-case]=i [--extended-regexp]=E [--fixed-strings]=F [--demangle]=D [--usdt]=U
		[--inlined]=a [--no-inlined]='' [--symbols]=S [--pid]=p [--return]=r [--both]=b
		[--force]=f [--where]=w [--duration]=d [--max-count]=m [--output]=o [--budget]=budget
		[--by]=k [--histogram]=H [--interval]=I [--percentiles]=P [--exits]=R [--name-events]=s
		[--group]=g [--enable]=e [--json]=j [--verbose]=v [--quiet]=q [--help]=h [--version]=V
		[--stack-bytes]=stack-bytes [--exclude]=N [--sum]=sum [--sort]=sort [--top]=top [--open]=''
		[--isolate]='' [--leaks]='' [--one-row]='' [--wall]='' [--tree]='' [--callees]=G [--waits]=W
		[--format]=format
	)

	COMPREPLY=()
	_uprobe_words
	for word in "${words[@]:1}"; do
		# A separator starts another probe, with options and a FILE of its own.
		if [[ ${#operands[@]} -ge 2 && " ${operands[*]} " != *' -- '* && $word =~ ^(\+|--until|--within)$ ]]; then
			operands=() lookup=("${lookup[@]/#-U/-q}")
			continue
		fi
		# A long option is read as its letter.
		if [[ ! $awaited && ${#operands[@]} == 0 && $word == --?* ]]; then
			letter=${letters[${word%%=*}]}
			[[ ${#letter} -gt 1 && $word != *=* ]] && awaited=$letter
			[[ ${#letter} == 1 ]] || continue
			[[ $word == *=* ]] && word=-$letter${word#*=} || word=-$letter
		fi
		if [[ ! $awaited && ${#operands[@]} == 0 && $word =~ $options ]]; then
			for letter in a D U; do
				[[ ${BASH_REMATCH[1]} == *$letter* ]] && lookup+=("-$letter")
			done
			awaited=${BASH_REMATCH[2]} word=${BASH_REMATCH[3]}
			[[ $awaited && $word ]] || continue
		fi
		case $awaited in
		'') operands+=("$word") ;;
		[pS]) lookup+=("-$awaited" "$word") ;;
		esac
		awaited=
	done

	if [[ $awaited ]]; then
		_uprobe_value "$awaited" ''
	elif [[ ${#operands[@]} == 0 && $current == --?*=* ]]; then
		_uprobe_value "${letters[${current%%=*}]}" "${current%%=*}="
		# bash has cut the word at the = already.
		[[ $COMP_WORDBREAKS != *=* ]] || COMPREPLY=("${COMPREPLY[@]#*=}")
	elif [[ ${#operands[@]} == 0 && $current =~ $options && ${BASH_REMATCH[2]} && ${BASH_REMATCH[3]} ]]; then
		_uprobe_value "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
	elif [[ ${#operands[@]} == 0 && $current == -* ]]; then
		for letter in "${letters[@]}"; do
			[[ ${#letter} != 1 ]] || _uprobe_offer '' -W "-$letter"
		done
		_uprobe_offer '' -W "${!letters[*]}"
	elif [[ ${#operands[@]} == 0 ]]; then
		_uprobe_paths '' -f
		[[ ! $current || $current == */* ]] || _uprobe_paths '' -c
	elif [[ ${#operands[@]} == 1 ]]; then
		_uprobe_functions "${operands[0]}" "$2"
	elif [[ " ${operands[*]}" == *' --' && " ${operands[*]}" != *' -- '* ]]; then
		_uprobe_paths '' -c
	elif [[ $current == --?* && " ${operands[*]}" != *' -- '* ]]; then
		_uprobe_offer '' -W '--until --within'
	else
		_uprobe_paths '' -f
	fi
}

complete -F _uprobe uprobe
