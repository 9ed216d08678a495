// Bars inside the overview's tables. They draw the numbers that the row prints, and no others.

const ERROR_KINDS = [
  ["missed", "Missed"],
  ["false_alarm", "False alarm"],
  ["confusion", "Confusion"],
];

/** A shape between two fractions of its track's width. */
function mark(className, from, to = from) {
  const shape = make("i", { className });
  shape.style.left = `${100 * Math.min(from, to)}%`;
  if (to !== from) shape.style.width = `${100 * Math.abs(to - from)}%`;
  return shape;
}

function addChart(table, after, title, marksOf) {
  table.tHead.rows[0].cells[after].after(make("td", { className: "chart legend" }, ...title));
  for (const row of [...table.rows].slice(1)) {
    const track = make("div", { className: "track", ariaHidden: "true" }, ...marksOf(row));
    row.cells[after].after(make("td", { className: "chart" }, track));
  }
}

function stackErrors(table, first) {
  const partsOf = (row) => ERROR_KINDS.map((_, i) => numbersIn(row.cells[first + i])[0] ?? 0);
  const sums = [...table.tBodies[0].rows].map((row) => partsOf(row).reduce((a, b) => a + b));
  const most = largest(sums) || 1;
  addChart(table, first + 2, ERROR_KINDS.map((kind) => legendKey(...kind)), (row) => {
    let end = 0;
    return partsOf(row).map((part, i) => mark(ERROR_KINDS[i][0], end, (end += part / most)));
  });
}

/** A dot for the value in the column before, on a line for its interval. */
function drawIntervals(table, column, withZero) {
  const valuesOf = (row) => [column - 1, column].flatMap((i) => numbersIn(row.cells[i]));
  const rows = [...table.tBodies[0].rows].map(valuesOf);
  if (!rows.some((values) => values.length > 1)) return; // too few recordings for intervals
  const all = rows.flat();
  if (withZero) all.push(0);
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const at = (value) => (high > low ? 0.04 + (0.92 * (value - low)) / (high - low) : 0.5);
  addChart(table, column, [], (row) => {
    const [value, ...bounds] = valuesOf(row).map(at);
    return [
      ...(withZero ? [mark("zero", at(0))] : []),
      ...(bounds.length ? [mark("interval", ...bounds)] : []),
      ...(value === undefined ? [] : [mark("dot", value)]),
    ];
  });
}

function drawChanges(table, column) {
  const changeOf = (row) => numbersIn(row.cells[column])[0] ?? 0;
  const changes = [...table.tBodies[0].rows].map(changeOf);
  const below = largest(changes.map((change) => -change));
  const at = (value) => (value + below) / (below + largest(changes) || 1);
  addChart(table, column, [], (row) => [
    mark(changeOf(row) < 0 ? "fall" : "rise", at(0), at(changeOf(row))),
    mark("zero", at(0)),
  ]);
}

for (const table of document.querySelectorAll(".sortable")) {
  const headers = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  // From the right, since each chart adds a column.
  for (let column = headers.length - 1; column > 0; column--) {
    const header = headers[column];
    if (header === "Miss ±0") stackErrors(table, column);
    if (header === "Change") drawChanges(table, column);
    if (header === "95% interval") drawIntervals(table, column, headers[column - 1] === "Diff.");
  }
}
