"""Exit statuses. The first two are those of VoxTerm's scorer; the last two, a shell's."""

GATE_FAILED = 1
BAD_INPUT = 2  # or a demand of `--strict` unmet
INTERRUPTED = 130
CLOSED_PIPE = 141
