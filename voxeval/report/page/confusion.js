// Who was taken for whom: speakers by clusters, with the mapped pairs on the diagonal.

const LARGEST_MATRIX = 30;

/** The indexes on one side that hold the most time, most first. */
function busiest(cells, side) {
  const sums = new Map();
  for (const cell of cells) sums.set(cell[side], (sums.get(cell[side]) ?? 0) + cell[2]);
  return [...sums.keys()].sort((a, b) => sums.get(b) - sums.get(a));
}

function confusionPanel({ speakers, clusters, confusion }) {
  const title = "Speaker confusion";
  if (!confusion.length) return panel(title, make("p", {}, "No time to compare."));
  const everyone = [0, 1].map((side) => busiest(confusion, side));
  const [rows, columns] = everyone.map((side) => side.slice(0, LARGEST_MATRIX));
  const place = (cluster) => rows.indexOf(clusters[cluster].speaker) + 1 || LARGEST_MATRIX + 1;
  columns.sort((a, b) => place(a) - place(b));
  const seconds = new Map(confusion.map(([row, column, time]) => [`${row} ${column}`, time]));

  function line(speaker) {
    const times = columns.map((cluster) => seconds.get(`${speaker} ${cluster}`) ?? 0);
    const total = times.reduce((a, b) => a + b) || 1;
    const cells = times.map((time, i) => {
      const className = clusters[columns[i]].speaker === speaker ? "mapped" : "";
      const cell = make("td", { className }, time ? time.toFixed(1) : "");
      cell.style.setProperty("--share", `${55 * Math.sqrt(time / total)}%`);
      return cell;
    });
    const name = make("th", { scope: "row", className: "text" }, speakers[speaker].name);
    return make("tr", {}, name, ...cells);
  }

  const headers = columns.map((cluster) => make("th", { scope: "col" }, clusters[cluster].name));
  const table = make("table", { className: "matrix" },
    make("thead", {}, make("tr", {}, make("td"), ...headers)),
    make("tbody", {}, ...rows.map(line)));
  const isCut = everyone.some((side) => side.length > LARGEST_MATRIX);
  const caption = "Seconds with one speaker (rows) and one cluster (columns) active. "
    + `Mapped pairs are bold.${isCut ? ` The ${LARGEST_MATRIX} largest of each are shown.` : ""}`;
  const matrix = panel(title, make("div", { className: "sheet" }, table), make("p", {}, caption));
  return columns.length > 6 ? wide(matrix) : matrix;
}
