// @ts-check
// Keeps the parts of a page that have data-live up to date, and says so whenever it cannot.

const REFRESH_MS = 2000;
const PATIENCE_MS = 5000;

/**
 * Why each kind of update is not happening. The page shows the first.
 * @type {Map<string, string>}
 */
const obstacles = new Map();

/**
 * @param {string} kind
 * @param {string} obstacle empty if updates of this kind are getting through
 * @returns {void}
 */
function report(kind, obstacle) {
  if (obstacle) obstacles.set(kind, obstacle);
  else obstacles.delete(kind);
  const badge = document.getElementById("not-live");
  if (!badge) return;
  badge.textContent = `Not updating: ${[...obstacles.values()][0] ?? ""}`;
  badge.hidden = obstacles.size === 0;
}

/**
 * Fetches from the console. A redirect means that the login has ended or the page has moved, and a reload follows it.
 * @param {string} url
 * @param {number} [patienceMs]
 * @returns {Promise<Response>}
 */
export async function request(url, patienceMs = PATIENCE_MS) {
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (response.redirected) location.reload();
  return response;
}

/**
 * @param {string} url
 * @param {number} [patienceMs]
 * @returns {Promise<Document>}
 */
export async function fetchPage(url, patienceMs) {
  const response = await request(url, patienceMs);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.querySelector(".problem")?.textContent ?? response.statusText);
  labelCells(page);
  return page;
}

/**
 * Runs work again and again while the tab is in view. Work returns what held it back, if anything did.
 * @param {string} kind
 * @param {number} pauseMs
 * @param {() => Promise<string>} work
 * @returns {Promise<never>}
 */
export async function repeat(kind, pauseMs, work) {
  for (;;) {
    if (!document.hidden) {
      /** @type {(error: Error) => string} */
      const explain = (error) => (error.name === "Error" ? error.message : "no answer");
      report(kind, await work().catch(explain));
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/**
 * Gives each cell its column's name. On a phone a row becomes a card, which shows those names.
 * @param {Document} page
 * @returns {void}
 */
function labelCells(page) {
  for (const table of page.querySelectorAll("table")) {
    const names = [...table.querySelectorAll("th")].map((heading) => heading.textContent ?? "");
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = names[cell.cellIndex];
    table.classList.add("labelled");
  }
}

/**
 * Says what replacing a part would take away from the reader, if anything.
 * @param {Element} part
 * @returns {string}
 */
function inUse(part) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(part, true)) return "text is selected";
  if (part.querySelector("td a:hover, :active")) return "you are pointing at a link";
  return "";
}

/**
 * Replaces a part, and keeps its scrolling, its open details and its focus.
 * @param {Element} part
 * @param {Element} fresh
 * @returns {void}
 */
function replace(part, fresh) {
  const controls = "a, button, summary";
  const scrolled = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  const opened = [...part.querySelectorAll("details")].map((details) => details.open);
  const focused = [...part.querySelectorAll(controls)].findIndex((control) => control === document.activeElement);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((box, i) => (box.scrollLeft = scrolled[i] ?? 0));
  fresh.querySelectorAll("details").forEach((details, i) => (details.open = opened[i] ?? false));
  /** @type {HTMLElement | undefined} */ (fresh.querySelectorAll(controls)[focused])?.focus({ preventScroll: true });
}

// The address that was loaded still names the notice, so the console can say when that no longer holds.
const loadedURL = location.href;

/** @returns {Promise<string>} */
async function refresh() {
  if (!document.querySelector("[data-live]")) return "";
  const page = await fetchPage(loadedURL);
  if (!page.getElementById("notice")) document.getElementById("notice")?.remove();
  let obstacle = "";
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    if (inUse(part)) obstacle = inUse(part);
    else replace(part, fresh);
  }
  return obstacle;
}

labelCells(document);

// A reload or a shared link must not repeat the notice.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

if (document.querySelector("[data-live]")) setTimeout(() => repeat("page", REFRESH_MS, refresh), REFRESH_MS);
