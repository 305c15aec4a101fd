// @ts-check
// Runs before a page under test: notes its faults, and gives the test's script its means.
/* exported inject, drive, texts, click, press, type */

/** @type {string[]} */
const faults = [];
addEventListener("error", (event) => faults.push(event.message ?? "a resource failed to load"), true);
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(`request: ${event.blockedURI}`));

/** Lets pending events and timers run. */
const settle = () => new Promise((resolve) => setTimeout(resolve, 50));

/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @param {string} selector */
const texts = (selector) => all(selector).map((element) => element.textContent);

/** The first match, which must exist. @param {string | Element} target */
function one(target) {
  const element = typeof target === "string" ? document.querySelector(target) : target;
  if (!element) throw new Error(`nothing matches ${target}`);
  return element;
}

/** Clicks in the middle of an element. @param {string | Element} target */
function click(target) {
  const { x, y, width, height } = one(target).getBoundingClientRect();
  const place = { clientX: x + width / 2, clientY: y + height / 2 };
  one(target).dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, ...place }));
  return settle();
}

/** @param {string} key @param {string | Element} target */
function press(key, target = document.activeElement ?? "body") {
  one(target).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
  return settle();
}

/** Sets the value of a field. @param {string | Element} target @param {string} value */
function type(target, value) {
  Object.assign(one(target), { value }).dispatchEvent(new Event("input", { bubbles: true }));
  return settle();
}

/** Replaces the page by the outcome of `test`, as JSON that HTML leaves alone. @param {() => Promise<unknown>} test */
async function drive(test) {
  await settle();
  const value = await test().catch((error) => void faults.push(String(error)));
  await settle();
  const textContent = JSON.stringify({ value, faults }).replace(
    /[<>&\u00a0]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const output = Object.assign(document.createElement("output"), { id: "outcome", textContent });
  document.documentElement.replaceChildren(output);
}

/** Runs source text once the page has loaded. @param {string} textContent */
function inject(textContent) {
  addEventListener("load", () => document.head.append(Object.assign(document.createElement("script"), { textContent })));
}
