#!/bin/sh
# evt 0.2.0 has no hook, and says so with exit 2. That would wake the model after every turn.
if ! evt hook --help </dev/null 2>/dev/null | grep -q 'evt hook HOST'; then
	echo "evt's plugin needs an evt on the PATH that has the command evt hook" >&2
	exit 1
fi
exec evt hook claude
