# Completion of uprobe(8) for bash: options, files, and function names through uprobe -l.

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
		sed 's/.*\t//; s/@@*[A-Za-z0-9_.]*$//' | grep -F -- "$current" | sort -u)
}

_uprobe() {
	local words current open_quote lookup=() operands=() awaited='' word

	COMPREPLY=()
	_uprobe_words
	for word in "${words[@]:1}"; do
		if [[ $awaited ]]; then
			[[ $awaited == [pS] ]] && lookup+=("-$awaited" "$word")
			awaited=
		elif [[ $word == -* && ${#operands[@]} == 0 ]]; then
			[[ ${word%%[dgHIkmopSw]*} == *D* ]] && lookup+=(-D)
			[[ ${word%%[dgHIkmopSw]*} == *U* ]] && lookup+=(-U)
			[[ $word =~ ^-[^dgHIkmopSw]*([dgHIkmopSw])$ ]] && awaited=${BASH_REMATCH[1]}
		else
			operands+=("$word")
		fi
	done

	if [[ $awaited == p ]]; then
		mapfile -t COMPREPLY < <(cd /proc && compgen -G "${current}[0-9]*")
	elif [[ $awaited == k ]]; then
		mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" \
			-W 'comm pid tid caller stack' -- "${current##*,}")
	elif [[ $awaited == H ]]; then
		mapfile -t COMPREPLY < <(compgen -W us -- "$current")
	elif [[ $awaited == [dgImw] ]]; then
		return
	elif [[ ! $awaited && ${#operands[@]} == 0 && $current == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W '-a -b -C -c -D -d -E -e -F -f -g -H -h -I -i -j -k -L
			-l -m -n -o -P -p -q -R -r -S -s -t -U -V -v -w -x --help --version' -- "$current")
	elif [[ ! $awaited && ${#operands[@]} == 1 ]]; then
		_uprobe_functions "${operands[0]}" "$2"
	else
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$current")
	fi
}

complete -F _uprobe uprobe
