// @ts-check
// Steps through runs, and folds proofs. Only the rows in view exist, so a run may be of any length.

/** @typedef {[pixel: number, time: string, action: string]} Step */
/** @typedef {[name: string, changes: [step: number, value: string][]]} Variable */
/** @typedef {[step: number, label: string, tone: string]} Finding */
/** @typedef {[Step[], Variable[], Finding[]]} Run */

const ROW_HEIGHT = 26;
const ROWS_IN_VIEW = 14;
/** Browsers refuse to make an element much taller. */
const MOST_HEIGHT = 8e6;

/** @param {Element} parent @param {string} selector */
const find = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The position of the last item whose first field is at most `limit`, or else 0.
 * @param {[number, ...unknown[]][]} sorted @param {number} limit */
function lastUpTo(sorted, limit) {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle][0] <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @param {Variable[]} variables @param {number} step */
function stateAt(variables, step) {
  return variables.map(([name, changes]) => {
    const [since, value] = changes[lastUpTo(changes, step)];
    return { name, value, isNew: since === step };
  });
}

/** Adds a cursor to a plot, and gives what moves it. @param {SVGGElement} timeline */
function addCursor(timeline) {
  const cursor = document.createElementNS("http://www.w3.org/2000/svg", "path");
  cursor.classList.add("cursor");
  timeline.append(cursor);
  const { top, bottom } = timeline.dataset;
  return (/** @type {number} */ pixel) => cursor.setAttribute("d", `M${pixel} ${top}V${bottom}`);
}

/** @param {HTMLElement} section */
function stepThrough(section) {
  const [steps, variables, findings] = /** @type {Run} */ (JSON.parse(find(section, "script").textContent ?? ""));
  const [scroller, field] = [find(section, ".scroller"), /** @type {HTMLInputElement} */ (find(section, "input"))];
  const timelines = /** @type {SVGGElement[]} */ ([...section.querySelectorAll(".timeline")]);
  const cursors = timelines.map(addCursor);
  const inView = Math.min(ROWS_IN_VIEW, steps.length);
  const hidden = steps.length - inView;
  const pixelsPerRow = Math.min(ROW_HEIGHT, MOST_HEIGHT / steps.length);
  const findingsAt = (/** @type {number} */ step) => findings.filter(([at]) => at === step);
  let [current, first] = [0, 0];

  /** @param {number} step */
  function row(step) {
    const [, time, action] = steps[step];
    const changed = stateAt(variables, step).filter(({ isNew }) => isNew);
    const changes = changed.map(({ name, value }) => `${name} = ${value}`).join(", ");
    const cells = [String(step), time, action, changes].map((title) => Object.assign(element("td", title), { title }));
    const made = element("tr", ...cells);
    made.className = findingsAt(step)[0]?.[2] ?? "";
    made.ariaCurrent = String(step === current);
    made.addEventListener("click", () => select(step));
    return made;
  }

  function drawRows() {
    find(section, "tbody").replaceChildren(...Array.from({ length: inView }, (_, offset) => row(first + offset)));
  }

  function drawState() {
    const [[, time, action], found] = [steps[current], findingsAt(current)];
    const caption = find(section, ".caption");
    const words = [`${current > 0 ? `After ${action}` : "Initially"}${time && `, at time ${time}`}`, ...found.map(([, label]) => label)];
    caption.textContent = words.join(": ");
    caption.className = `caption ${found[0]?.[2] ?? ""}`;
    const state = document.createDocumentFragment();
    for (const { name, value, isNew } of stateAt(variables, current)) {
      const pair = state.appendChild(element("div", element("dt", name), element("dd", value)));
      pair.classList.toggle("changed", isNew && current > 0);
    }
    find(section, ".state").replaceChildren(state);
  }

  /** @param {number} step */
  function select(step) {
    current = Math.max(0, Math.min(steps.length - 1, Math.round(step)));
    first = Math.max(current - inView + 1, Math.min(first, current));
    scroller.scrollTop = first * pixelsPerRow;
    field.value = String(current);
    cursors.forEach((move) => move(steps[current][0]));
    drawRows();
    drawState();
  }

  /** Says whether the key has a meaning. @param {string} key */
  function obey(key) {
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1,
      PageUp: -inView, PageDown: inView, Home: -Infinity, End: Infinity,
    };
    const move = moves[key];
    if (move) select(current + move);
    return Boolean(move);
  }

  section.classList.toggle("untimed", steps[0][1] === "");
  scroller.style.height = `${(inView + 1) * ROW_HEIGHT + 2}px`;
  find(section, ".extent").style.height = `${(inView + 1) * ROW_HEIGHT + hidden * pixelsPerRow}px`;
  scroller.addEventListener("scroll", () => {
    first = Math.max(0, Math.min(hidden, Math.round(scroller.scrollTop / pixelsPerRow)));
    drawRows();
  });
  section.addEventListener("keydown", (event) => {
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
    if (isPlain && event.target !== field && obey(event.key)) event.preventDefault();
  });
  for (const button of section.querySelectorAll("button")) {
    button.addEventListener("click", () => obey(button.dataset.key ?? ""));
  }
  field.addEventListener("input", () => field.value !== "" && select(field.valueAsNumber));
  for (const timeline of timelines) {
    timeline.ownerSVGElement?.addEventListener("click", ({ clientX, clientY }) => {
      const { x } = new DOMPoint(clientX, clientY).matrixTransform(timeline.getScreenCTM()?.inverse());
      const before = lastUpTo(steps, x);
      const isNextNearer = before + 1 < steps.length && steps[before + 1][0] - x < x - steps[before][0];
      select(isNextNearer ? before + 1 : before);
    });
  }
  select(findings[0]?.[0] ?? 0);
}

/** @param {Element} proof */
function fold(proof) {
  for (const button of proof.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      for (const details of proof.querySelectorAll("details")) details.open = button.dataset.fold === "open";
    });
  }
  for (const link of proof.querySelectorAll("a")) {
    link.addEventListener("click", () => find(proof, link.hash).setAttribute("open", ""));
  }
}

const runs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".run")]);
runs.forEach(stepThrough);
runs[0]?.focus({ preventScroll: true });
document.querySelectorAll(".proof").forEach(fold);
