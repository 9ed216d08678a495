// Small helpers. Strings only ever become text nodes, so users' text cannot turn into markup.

const byId = (id) => document.getElementById(id);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** For lists too long to spread into arguments. */
function filled(element, children) {
  for (const child of children) element.append(child);
  return element;
}

const panel = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

const wide = (section) => Object.assign(section, { className: "wide" });

const legendKey = (kind, text) => make("span", {}, make("i", { className: kind }), text);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const largest = (values, least = 0) => values.reduce((a, b) => (b > a ? b : a), least);

function clock(time, digits = 1) {
  const rounded = Number(Math.abs(time).toFixed(digits));
  const seconds = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60) % 60;
  const hours = Math.floor(rounded / 3600);
  const prefix = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${time < 0 ? "-" : ""}${prefix}:${seconds}`;
}

/** The numbers that a cell prints; `1:02.5` is one, in seconds. */
function numbersIn(cell) {
  const found = cell.textContent.match(/-?\d[\d:.]*/g) ?? [];
  return found.map((text) => {
    const size = text.split(":").reduce((sum, part) => 60 * sum + Math.abs(part), 0);
    return text.startsWith("-") ? -size : size;
  });
}
