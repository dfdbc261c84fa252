// Filters and searches a proof's examples. Their values go only into text nodes, and only one page
// of them is in the document at a time.
"use strict";

const PAGE_ROWS = 20;
const section = document.getElementById("examples");
const form = section.querySelector("form");
const [summary, list, pages] = ["output", "ol", ".pages"].map((part) => section.querySelector(part));

// Each table that has been asked for, by name. It is null until its script has run.
const tables = new Map();
// The value that each filtered column must have.
let conditions = new Map();
let matches = [];
let page = 0;

// The script of each table calls this.
function receiveExamples(table) {
  tables.set(table.name, table);
  if (table.name === form.elements.table.value) showTable();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// As in a slice, true is 1 and false is 0.
const isSame = (a, b) => a === b || ([a, b].every((it) => /number|boolean/.test(typeof it)) && +a === +b);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
// These characters are unseen, or would turn the text around them.
const spelled = (value) =>
  String(value).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (it) => `\\u{${it.codePointAt(0).toString(16)}}`);

const chosenRun = () => form.elements.table.selectedOptions[0];
const chosenTable = () => tables.get(chosenRun().value);

function showTable() {
  const { value: name, dataset } = chosenRun();
  section.querySelector(".download")?.setAttribute("href", dataset.download);
  if (chosenTable()) {
    listFilters();
    filter();
    return;
  }
  summary.textContent = "Loading the examples…";
  // The rows of the first table stay meanwhile, but those of another must not pass for this one's.
  if (chosenRun().index > 0 || tables.size > 0) list.replaceChildren();
  pages.hidden = true;
  if (tables.has(name)) return;
  tables.set(name, null);
  const script = element("script", { src: dataset.script });
  script.addEventListener("error", () => {
    tables.delete(name);
    summary.textContent = `The examples cannot be loaded from ${dataset.script}.`;
  });
  document.head.append(script);
}

function listFilters() {
  const columns = chosenTable().columns;
  const names = new Set([...columns.filter((it) => it.has_filter).map((it) => it.name), ...conditions.keys()]);
  const selects = [...names].map((name) => {
    const values = [...(columns.find((it) => it.name === name && it.has_filter)?.values ?? [])];
    const isChosen = (value) => conditions.has(name) && isSame(value, conditions.get(name));
    if (conditions.has(name) && !values.some(isChosen)) values.push(conditions.get(name));
    const options = values.map((value) => new Option(spelled(`${name}=${value}`).slice(0, 80)));
    const select = element("select", { ariaLabel: name }, new Option(`Any ${spelled(name)}`), ...options);
    select.selectedIndex = values.findIndex(isChosen) + 1;
    select.addEventListener("input", () => {
      if (select.selectedIndex > 0) conditions.set(name, values[select.selectedIndex - 1]);
      else conditions.delete(name);
    });
    return select;
  });
  form.querySelector(".conditions").replaceChildren(...selects);
}

// Each distinct value is tested once, and each row then only looks its values up.
function filter() {
  const { columns, failing, passing } = chosenTable();
  const size = columns[0].codes.length;
  const { q, show } = form.elements;
  const [from, to] = { failing: [0, failing], passing: [failing, failing + passing] }[show.value] ?? [0, size];
  matches = Array.from({ length: to - from }, (_, index) => from + index);
  for (const [name, wanted] of conditions) {
    const column = columns.find((it) => it.name === name);
    const fits = column?.values.map((value) => isSame(value, wanted));
    matches = matches.filter((row) => fits?.[column.codes[row]]);
  }
  for (const word of q.value.toLowerCase().split(/\s+/).filter(Boolean)) {
    const hits = columns.map((column) => {
      column.texts ??= column.values.map((value) => String(value).toLowerCase());
      return column.texts.map((text) => text.includes(word));
    });
    matches = matches.filter((row) => columns.some((column, index) => hits[index][column.codes[row]]));
  }

  const { text: run, dataset } = chosenRun();
  const part = matches.length < size ? `${matches.length} of ` : "";
  const fail = dataset.failing ? `, ${matches.filter((row) => row < failing).length} failing` : "";
  const whole = `${counted(+dataset.rows, "example")}${dataset.failing ? `, ${dataset.failing} failing` : ""}`;
  const cut = size < dataset.rows ? ` The page holds only these. The whole table has ${whole}.` : "";
  summary.textContent = `${run}: ${part}${counted(size, "example")}${fail}.${cut}`;
  showPage(0);
}

function showPage(number) {
  const { columns, failing, passing } = chosenTable();
  const last = Math.ceil(matches.length / PAGE_ROWS) - 1;
  page = number;
  const item = (row) => {
    const cell = ({ name, values, codes }) =>
      element("div", {}, element("dt", {}, spelled(name)), " ", element("dd", {}, spelled(values[codes[row]])));
    const [status, word] = row < failing ? ["not-met", "fails"] : ["met", "passes"];
    const badge = row < failing + passing ? [element("span", { className: `badge ${status}` }, word), " "] : [];
    return element("li", { className: row < failing ? "fails" : "" }, ...badge, element("dl", {}, ...columns.map(cell)));
  };
  list.replaceChildren(...matches.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map(item));
  pages.hidden = last < 1;
  pages.querySelector("span").textContent = `Page ${page + 1} of ${last + 1}`;
  pages.querySelector("[name=previous]").disabled = page === 0;
  pages.querySelector("[name=next]").disabled = page === last;
}

// The choices live in the address, so that a slice can link to its examples.
function writeChoices() {
  const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (conditions.size) chosen.set("where", JSON.stringify(Object.fromEntries(conditions)));
  history.replaceState(null, "", `#${chosen}`);
}

function readChoices() {
  // An address with no choice in it leads to a place on the page.
  if (!location.hash.includes("=")) return;
  const chosen = new URLSearchParams(location.hash.slice(1));
  for (const field of form.querySelectorAll("[name]")) {
    field.value = chosen.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  try {
    conditions = new Map(Object.entries(JSON.parse(chosen.get("where") ?? "{}")));
  } catch {
    conditions = new Map();
  }
  showTable();
  section.scrollIntoView();
}

form.addEventListener("input", ({ target }) => {
  writeChoices();
  if (target.name === "table" || !chosenTable()) showTable();
  else filter();
});
form.addEventListener("submit", (event) => event.preventDefault());
pages.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  showPage(page + (target.name === "next" ? 1 : -1));
  summary.scrollIntoView({ block: "nearest" });
});
addEventListener("hashchange", readChoices);
form.hidden = false;
readChoices();

// A large table is loaded only once its section comes into view.
new IntersectionObserver((entries, observer) => {
  if (!entries.some((entry) => entry.isIntersecting)) return;
  observer.disconnect();
  if (tables.size === 0) showTable();
}).observe(section);
