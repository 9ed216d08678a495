// How large an aligner's boundary errors are.

const BIN_EDGES = [-1000, -500, -250, -100, -50, -25, -10, 10, 25, 50, 100, 250, 500, 1000];

/** A bound belongs to the bin nearer zero, as it does in the "within" scores. */
function binCounts(rows, edge) {
  const counts = Array(BIN_EDGES.length + 1).fill(0);
  for (const { errors: { [edge]: ms } } of rows) {
    if (ms !== null) counts[BIN_EDGES.filter((at) => (at < 0 ? ms >= at : ms > at)).length]++;
  }
  return counts;
}

/** One for each system, all on one scale. */
function histogramPanels(systems) {
  const counts = systems.map(({ rows }) => [binCounts(rows, 0), binCounts(rows, 1)]);
  const most = largest(counts.flat(2), 1);
  function bar(className, count) {
    const shape = make("i", { className });
    shape.style.height = `${(100 * count) / most}%`;
    return shape;
  }
  const panels = counts.map(([starts, ends], index) => {
    const bins = starts.map((count, bin) => {
      const [low, high] = [BIN_EDGES[bin - 1], BIN_EDGES[bin]];
      const range = !low ? `under ${high}` : !high ? `over ${low}` : `${low} to ${high}`;
      const title = `${range} ms: ${count} starts, ${ends[bin]} ends`;
      return make("div", { title, role: "img", ariaLabel: title },
        bar("start", count), bar("end", ends[bin]), make("small", {}, low ? signed(low) : ""));
    });
    const legend = [legendKey("start", "Starts"), " ", legendKey("end", "Ends")];
    const caption = `Predicted minus gold, in ms; bins widen outwards. The top is ${most} rows.`;
    return panel("Boundary errors", systems[index],
      make("div", { className: "card" },
        make("p", { className: "legend" }, legend),
        make("div", { className: "histogram" }, bins)),
      make("p", {}, caption));
  });
  return systems.length > 1 ? panels : panels.map(wide);
}
