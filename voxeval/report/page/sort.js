// A click on a header sorts by it: numbers largest first, text from A. A second click reverses.

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isText = header.classList.contains("text");
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : isText;
  const sign = ascending ? 1 : -1;
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isText ? cell.textContent : numbersIn(cell)[0] };
  });
  keyed.sort(({ key: a }, { key: b }) => {
    // A cell without a number comes last either way.
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (isText ? collator.compare(a, b) : a - b);
  });
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  filled(body, keyed.map(({ row }) => row));
}

for (const button of document.querySelectorAll(".sortable thead button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
