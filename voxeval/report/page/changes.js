// Where two diarizers differ most.

const JOIN_WITHIN = 0.5; // seconds, as for the worst stretches

/** How many fewer speakers the system with this index has wrong in a slice than the other. */
function leadOf({ verdicts }, index) {
  const [own, other] = [verdicts[index], verdicts[1 - index]];
  return own && other ? other.errors - own.errors : 0;
}

/** Runs of slices in which the system with this index is the better one. */
function runsWonBy(winner, slices, speakers) {
  const runs = [];
  for (const slice of slices) {
    const lead = leadOf(slice, winner);
    if (lead <= 0) continue;
    if (!(slice.start - runs.at(-1)?.end <= JOIN_WITHIN)) {
      runs.push({ winner, start: slice.start, seconds: 0, kinds: new Map(), who: new Set() });
    }
    const run = runs.at(-1);
    const [good, bad] = [slice.verdicts[winner], slice.verdicts[1 - winner]];
    const length = slice.end - slice.start;
    run.end = slice.end;
    run.seconds += lead * length;
    for (const [kind, title] of ERROR_KINDS) {
      run.kinds.set(title, (run.kinds.get(title) ?? 0) + (bad[kind] - good[kind]) * length);
    }
    for (const lost of bad.lost) if (!good.lost.includes(lost)) run.who.add(speakers[lost].name);
  }
  return runs;
}

/** As places: [start, end, seconds, colour, text]. */
function changedStretches(slices, speakers, systems) {
  const runs = systems.flatMap((_, winner) => runsWonBy(winner, slices, speakers));
  return runs.map(({ winner, start, end, seconds, kinds, who }) => {
    const [good, bad] = [systems[winner], systems[1 - winner]];
    const [[kind]] = [...kinds].sort((a, b) => b[1] - a[1]);
    const whose = who.size ? `: ${[...who].join(", ")}` : "";
    const text = `${good.letter} is better. ${kind} in ${bad.letter}${whose}`;
    return [start, end, seconds, good.colour, text];
  });
}
