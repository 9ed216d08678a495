// The reference's words by turn. Those given to the wrong speaker are marked, and say to whom.

function transcriptPanel(turns, jump) {
  const words = ([text, givenTo]) =>
    givenTo === null ? text : make("mark", {}, text, " ", make("small", {}, `→ ${givenTo}`));
  const lines = turns.map(({ start, end, speaker, runs }) => {
    const isWrong = runs.some(([, givenTo]) => givenTo !== null);
    return make("li", { className: isWrong ? "" : "right" },
      make("button", { type: "button", onclick: () => jump(start, end) }, clock(start)),
      make("b", {}, speaker),
      filled(make("span"), runs.flatMap((run) => [words(run), " "])));
  });
  const list = filled(make("ol", { className: "transcript card" }), lines);
  const onchange = ({ target }) => list.classList.toggle("only-wrong", target.checked);
  const filter = make("input", { type: "checkbox", onchange });
  const bar = make("div", { className: "bar" },
    make("label", {}, filter, " Only turns with a marked word"),
    make("span", {}, "The reference, normalised. Marked words went to the name after the arrow."));
  return wide(panel("Transcript", bar, list));
}
