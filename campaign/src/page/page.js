// @ts-check
// Sorts, filters and pages the table of jobs, and opens the job that the address names.

/**
 * @typedef {[text: string, tone: string]} Word
 * @typedef {[label: string, text: string]} Fact
 * @typedef {{ property: string, verdict: Word, facts: Fact[], length: number, steps: string[][] }} Result
 * @typedef {object} Job
 * @property {string} title
 * @property {string} call
 * @property {Word} ending
 * @property {number} expected
 * @property {string[]} unmet
 * @property {(number | null)[]} costs Seconds, CPU seconds, MiB and states.
 * @property {Fact[]} facts
 * @property {Result[]} results
 */

const PAGE = 100;
const COSTS = [
  { unit: "s", digits: 3 },
  { unit: "s of CPU", digits: 3 },
  { unit: "MiB", digits: 1 },
  { unit: "states", digits: 0 },
];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const dialog = /** @type {HTMLDialogElement} */ (byId("job"));
const headings = [...document.querySelectorAll("#jobs th")];
const collator = new Intl.Collator("en", { numeric: true });

/** @type {Job[]} */
const jobs = JSON.parse(byId("data").textContent ?? "[]");
const rows = jobs.map((job, index) => {
  const expectations = job.unmet.length ? "unmet" : job.expected ? "met" : null;
  const verdicts = job.results.map((result) => `${result.property} ${result.verdict[0]}`).join(" ") || null;
  const keys = [index + 1, job.title, job.ending[0], verdicts, expectations, ...job.costs];
  const text = [job.title, job.call, job.ending[0], verdicts, expectations].join(" ").toLowerCase();
  return { job, number: index + 1, expectations, keys, text: ` ${text} ` };
});
let first = 0;

/** Strings become text, never markup. @param {string} tag @param {(Node | string)[]} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Word} word */
const badge = ([text, tone]) => Object.assign(element("span", text), { className: `badge ${tone}` });

/** @param {string} tag @param {(Node | string)[]} cells */
const tableRow = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));

/** @param {Fact[]} facts */
const factList = (facts) => element("dl", ...facts.flatMap(([label, text]) => [element("dt", label), element("dd", text)]));

/** @param {Job} job */
const costs = (job) => job.costs.map((cost, position) => cost?.toFixed(COSTS[position].digits) ?? "");

/** `N=3` does not find `N=30`, nor `met` `unmet`. @param {string} word */
const needle = (word) => (word === "met" ? " met " : /=.*\d$/.test(word) ? `${word} ` : word);

function showRows() {
  const needles = filter.value.toLowerCase().split(/\s+/).map(needle);
  const matching = rows.filter((row) => needles.every((word) => row.text.includes(word)));
  const shown = matching.slice(first, first + PAGE);
  const lines = shown.map(({ job, number, expectations }) =>
    tableRow("td", [
      String(number),
      Object.assign(element("a", job.title), { href: `#job-${number}` }),
      badge(job.ending),
      element("span", ...job.results.map(({ property, verdict }) => badge([`${property}: ${verdict[0]}`, verdict[1]]))),
      expectations ? badge([expectations, job.unmet.length ? "bad" : "good"]) : "",
      ...costs(job),
    ]),
  );
  byId("rows").replaceChildren(...lines);
  byId("shown").textContent = shown.length ? `${first + 1}–${first + shown.length} of ${matching.length}` : "no jobs";
  byId("previous").toggleAttribute("disabled", first === 0);
  byId("next").toggleAttribute("disabled", first + PAGE >= matching.length);
}

/** @param {number} row */
function showFrom(row) {
  first = row;
  showRows();
}

/** Empty cells come last in both directions. @param {number} column */
function sortBy(column) {
  const sign = headings[column].ariaSort === "ascending" ? -1 : 1;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
  rows.sort(({ keys: { [column]: a } }, { keys: { [column]: b } }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
  });
  showFrom(0);
}

/** @param {Result} result */
function resultParts({ property, verdict, facts, length, steps }) {
  const parts = [element("h3", `${property} `, badge(verdict)), factList(facts)];
  if (steps.length < length) parts.push(element("p", `The last ${steps.length} of ${length} states; results.jsonl has all.`));
  const heading = tableRow("th", ["Step", "Time", "Action", "Changes"]);
  if (steps.length) parts.push(element("table", heading, ...steps.map((step) => tableRow("td", step))));
  return parts;
}

function showJob() {
  const job = jobs[Number(/^#job-(\d+)$/.exec(location.hash)?.[1]) - 1];
  if (!job) return dialog.close();
  const cost = costs(job).flatMap((text, position) => (text ? [`${text} ${COSTS[position].unit}`] : []));
  byId("details").replaceChildren(
    element("h2", `${job.title} `, badge(job.ending)),
    ...job.unmet.map((text) => element("p", badge(["unmet", "bad"]), ` ${text}`)),
    factList([["Call", job.call], ["Cost", cost.join(", ") || "none"], ...job.facts]),
    ...job.results.flatMap(resultParts),
  );
  if (!dialog.open) dialog.showModal();
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
filter.addEventListener("input", () => showFrom(0));
byId("previous").addEventListener("click", () => showFrom(first - PAGE));
byId("next").addEventListener("click", () => showFrom(first + PAGE));
addEventListener("hashchange", showJob);
// At once, since a `close` event that is still pending would undo the link before `hashchange` came.
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest('a[href^="#job-"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = link.getAttribute("href") ?? "";
  showJob();
});
// So that a reload opens no job. No element has this id, so the page stays where it is.
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.startsWith("#job-")) location.replace("#closed");
});
showRows();
showJob();
