// Forced alignment: each row's boundary errors over time, and their histogram.

const PLOT_HEIGHT = 280;
const BIN_EDGES = [-1000, -500, -250, -100, -50, -25, -10, 10, 25, 50, 100, 250, 500, 1000];

// Linear near zero and logarithmic beyond, so that 20 ms and 20 s can both be seen.
const squeeze = (ms) => Math.asinh(ms / 50);

const signed = (value) => (value > 0 ? `+${value}` : `${value}`);

function boundariesScene({ extent, times, start_errors: starts, end_errors: ends, unaligned }) {
  const most = largest([...starts, ...ends].map(Math.abs), 120);
  const middle = PLOT_HEIGHT / 2;
  const y = (ms) => middle - ((middle - 10) * squeeze(ms)) / squeeze(most);
  const levels = [1e2, 1e3, 1e4, 1e5, 1e6].filter((ms) => ms <= most).flatMap((ms) => [ms, -ms]);

  function plot(timeline, colour, errors, shape) {
    timeline.use(colour);
    timeline.pen.beginPath();
    times.forEach((time, row) => {
      const x = timeline.x(time);
      if (x >= timeline.left - 1 && x <= timeline.width) shape(x, y(errors[row]));
    });
  }

  return {
    extent: extentOf(extent),
    height: PLOT_HEIGHT + 24,
    gutter: 90,
    legend: [["start", "Start error"], ["end", "End error"], ["unaligned", "Unaligned"]],
    paint(timeline) {
      const { pen } = timeline;
      for (const ms of [0, ...levels]) {
        timeline.use(ms ? "rule" : "quiet");
        pen.fillRect(timeline.left, Math.round(y(ms)), timeline.width, 1);
        const text = Math.abs(ms) < 1000 ? `${signed(ms)} ms` : `${signed(ms / 1000)} s`;
        timeline.label("quiet", text, y(ms), "right");
      }
      timeline.label("text", "Late", 10);
      timeline.label("text", "Early", PLOT_HEIGHT - 10);
      timeline.label("text", "Unaligned", PLOT_HEIGHT + 13);
      timeline.fill("confusion", unaligned, PLOT_HEIGHT + 4, 16, 2);
      plot(timeline, "false_alarm", ends, (x, top) => pen.rect(x - 2, top - 2, 4, 4));
      pen.stroke();
      plot(timeline, "missed", starts, (x, top) => {
        pen.moveTo(x, top);
        pen.arc(x, top, 2.3, 0, 2 * Math.PI);
      });
      pen.fill();
    },
    describe(time) {
      if (covers(unaligned, time)) return ["unaligned"];
      const row = times.findLastIndex((start) => start <= time);
      return row < 0 ? [] : [`start ${signed(starts[row])} ms`, `end ${signed(ends[row])} ms`];
    },
  };
}

/** A bound belongs to the bin nearer zero, as it does in the "within" scores. */
function binCounts(errors) {
  const counts = Array(BIN_EDGES.length + 1).fill(0);
  for (const ms of errors) counts[BIN_EDGES.filter((e) => (e < 0 ? ms >= e : ms > e)).length]++;
  return counts;
}

function histogramPanel({ start_errors, end_errors }) {
  const [starts, ends] = [start_errors, end_errors].map(binCounts);
  const most = largest([...starts, ...ends], 1);
  const bar = (className, count) => {
    const shape = make("i", { className });
    shape.style.height = `${(100 * count) / most}%`;
    return shape;
  };
  const bins = starts.map((count, bin) => {
    const [low, high] = [BIN_EDGES[bin - 1], BIN_EDGES[bin]];
    const range = !low ? `under ${high}` : !high ? `over ${low}` : `${low} to ${high}`;
    const title = `${range} ms: ${count} starts, ${ends[bin]} ends`;
    return make("div", { title, role: "img", ariaLabel: title },
      bar("start", count), bar("end", ends[bin]), make("small", {}, low ? signed(low) : ""));
  });
  const caption = `Predicted less gold, in ms; bins widen outwards. Tallest bar: ${most} rows.`;
  return wide(panel("Boundary errors",
    make("div", { className: "card" },
      make("div", { className: "legend" }, legendKey("start", "Starts"), legendKey("end", "Ends")),
      make("div", { className: "histogram" }, ...bins)),
    make("p", {}, caption)));
}
