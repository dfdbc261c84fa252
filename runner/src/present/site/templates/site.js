// Conveniences only: every page can be read without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The filters live in the address, so that a link or the back button keeps them.
function filterProofs(form) {
  const fields = all("[name]", form);
  const rows = all("table.proofs tbody tr");

  function apply() {
    const { q, status, family, evidence } = Object.fromEntries(new FormData(form));
    const words = q.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = `${row.cells[0].textContent} ${row.dataset.family}`.toLowerCase();
      row.hidden = !(
        words.every((word) => text.includes(word)) &&
        (!status || row.dataset.status === status) &&
        (!family || row.dataset.family === family) &&
        (!evidence || row.dataset.evidence.split(" ").includes(evidence))
      );
    }
    for (const section of all("section.family")) {
      section.hidden = !section.querySelector("tbody tr:not([hidden])");
    }
    const shown = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").textContent = `${shown} of ${rows.length}`;
    document.getElementById("nothing").hidden = shown > 0;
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
  addEventListener("hashchange", readAddress);
  form.hidden = false;
  readAddress();
}

function listSections(contents) {
  for (const heading of all("article > section > h2")) {
    const link = document.createElement("a");
    link.href = `#${heading.parentElement.id}`;
    link.textContent = heading.textContent;
    contents.append(link);
  }
}

function offerCopy(command) {
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command.querySelector("code").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  command.append(button);
}

all("#filters").forEach(filterProofs);
all("#contents").forEach(listSections);
if (navigator.clipboard) all("pre.command").forEach(offerCopy);
for (const link of all("a[data-family]")) {
  link.hash = new URLSearchParams({ family: link.dataset.family });
}
