// Conveniences only: every page can be read without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Where the words are that the row does not show, or null if one is nowhere.
function search(row, shown, words) {
  const unseen = words.filter((word) => !shown.includes(word));
  const holds = (place, word) => row.dataset[place].includes(word);
  const places = ["story", "measurements", "model"].filter((place) => unseen.some((word) => holds(place, word)));
  return unseen.every((word) => places.some((place) => holds(place, word))) ? places : null;
}

// Rows without the key come last.
function sortedBy(key, rows) {
  const absent = (row) => Number(!row.dataset[key]);
  return [...rows].sort((a, b) => absent(a) - absent(b) || a.dataset[key] - b.dataset[key] || 0);
}

// The filters live in the address, so that a link or the back button keeps them.
function filterProofs(form) {
  const fields = all("[name]", form);
  const rows = all("table.proofs tbody tr");
  const families = new Map(rows.map((row) => [row, row.parentElement]));
  const shown = new Map(rows.map((row) => [row, `${row.textContent} ${row.dataset.family}`.toLowerCase()]));
  const sorted = document.querySelector("#sorted tbody");

  function apply() {
    const { q, status, family, evidence, sort } = Object.fromEntries(new FormData(form));
    const words = q.toLowerCase().split(/\s+/);
    for (const row of sort ? sortedBy(sort, rows) : rows) {
      const places = search(row, shown.get(row), words);
      const found = row.querySelector(".found");
      found.hidden = !places?.length;
      found.textContent = found.hidden ? "" : `Found in its ${places.join(" and ")}`;
      row.hidden = !(
        places &&
        (!status || row.dataset.status === status) &&
        (!family || row.dataset.family === family) &&
        (!evidence || `${row.dataset.evidence} ${row.dataset.marks}`.split(" ").includes(evidence))
      );
      (sort ? sorted : families.get(row)).append(row);
    }
    for (const section of all("section.family, #sorted")) {
      section.hidden = !section.querySelector("tbody tr:not([hidden])");
    }
    const listed = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").textContent = `${listed} of ${rows.length}`;
    document.getElementById("nothing").hidden = listed > 0;
  }

  function readAddress() {
    const chosen = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) {
      field.value = chosen.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    apply();
  }

  form.addEventListener("input", () => {
    const chosen = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
    apply();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", () => {
    // An address with no filter in it leads to a place on the page.
    if (location.hash && !location.hash.includes("=")) return;
    readAddress();
    form.scrollIntoView();
  });
  form.hidden = false;
  readAddress();
}

function listSections(contents) {
  for (const heading of all("article > section > h2")) {
    const link = document.createElement("a");
    link.href = `#${heading.parentElement.id}`;
    link.textContent = heading.textContent;
    contents.append(link, " ");
  }
}

// Not every browser unfolds the block that a link leads into.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const block = target?.closest("details:not([open])");
  if (!block) return;
  block.open = true;
  target.scrollIntoView();
}

function offerCopy(command) {
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command.querySelector("code").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  command.append(" ", button);
}

all("#filters").forEach(filterProofs);
all("#contents").forEach(listSections);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
if (navigator.clipboard) all("pre.command").forEach(offerCopy);
for (const link of all("a[data-family]")) {
  link.hash = new URLSearchParams({ family: link.dataset.family });
}
