// @ts-check
// Keeps parts of a page up to date, and asks before a form that cannot be taken back is sent.

const REFRESH_MS = 2000;

/**
 * Fetches from the console. A login that has ended reloads the page, which leads to the login form.
 * @param {string} url
 * @returns {Promise<Response>}
 */
export async function request(url) {
  const response = await fetch(url);
  if (response.redirected) location.reload();
  return response;
}

/**
 * Runs work again and again while the tab is in view, and shows when it fails.
 * @param {number} pauseMs
 * @param {() => Promise<void>} work
 * @returns {Promise<never>}
 */
export async function repeat(pauseMs, work) {
  for (;;) {
    if (!document.hidden) {
      const failed = await work().then(() => false, () => true);
      document.getElementById("offline")?.toggleAttribute("hidden", !failed);
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/**
 * Returns the element with an id from the page at url, or throws that page's problem.
 * @param {string} url
 * @param {string} id
 * @returns {Promise<HTMLElement>}
 */
async function fetchPart(url, id) {
  const page = new DOMParser().parseFromString(await (await request(url)).text(), "text/html");
  const part = page.getElementById(id);
  if (!part) throw new Error(page.querySelector(".problem")?.textContent ?? "no answer");
  return part;
}

/**
 * Says whether replacing a part would take away what the operator is reading or about to click.
 * @param {Element} part
 * @returns {boolean}
 */
function inUse(part) {
  return part.querySelector("a:hover, button:hover, details[open], :focus-visible") !== null || !getSelection()?.isCollapsed;
}

/**
 * Fills the part that a link names from the page that it leads to.
 * @param {HTMLAnchorElement} link
 * @returns {Promise<void>}
 */
async function load(link) {
  const id = link.dataset.loads ?? "";
  const part = document.getElementById(id);
  if (!part) return;
  link.ariaBusy = part.ariaBusy = "true";
  try {
    part.replaceWith(await fetchPart(link.href, id));
  } catch (error) {
    const banner = document.createElement("p");
    banner.className = "banner bad problem";
    banner.textContent = error instanceof Error ? error.message : String(error);
    part.replaceChildren(banner);
  }
  link.ariaBusy = part.ariaBusy = "false";
}

if (document.querySelector("[data-live]")) {
  setTimeout(() => repeat(REFRESH_MS, async () => {
    const part = document.querySelector("[data-live]");
    if (!part) return;
    const fresh = await fetchPart(location.href, part.id);
    if (!inUse(part)) part.replaceWith(fresh);
  }), REFRESH_MS);
}

for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[data-loads]"))) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    void load(link);
  });
  if ("atOnce" in link.dataset) void load(link);
}

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
