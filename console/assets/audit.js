// @ts-check
// Runs the audit on a sale's page, and marks it once the sale has moved on.
import { fetchPage } from "./live.js";

// An audit reads every hold and order. A sale with more than this is audited only on request.
const MAX_AUDITED_UNASKED = 10_000;
const MIN_INTERVAL_MS = 5000;
const PATIENCE_MS = 600_000;

const link = /** @type {HTMLAnchorElement} */ (document.getElementById("run-audit"));
const frame = /** @type {HTMLElement} */ (document.getElementById("audit-frame"));

/** The sale's figures as last seen, and as they were when the last audit began. */
let figures = "";
let audited = "";
let lastRun = -MIN_INTERVAL_MS;

/** @returns {Promise<void>} */
async function run() {
  const began = figures;
  link.ariaBusy = "true";
  try {
    document.getElementById("audit")?.replaceWith((await fetchPage(link.href, PATIENCE_MS)).getElementById("audit") ?? "");
  } catch (error) {
    const banner = document.createElement("p");
    banner.className = "banner bad problem";
    banner.textContent = error instanceof Error ? error.message : String(error);
    document.getElementById("audit")?.replaceChildren(banner);
  }
  [audited, lastRun, link.ariaBusy] = [began, performance.now(), "false"];
  frame.classList.toggle("outdated", audited !== figures);
}

/**
 * Audits a small sale when the page opens, and again whenever it has moved and come to rest.
 * @param {import("./charts.js").Stats} stats
 * @returns {void}
 */
export function followAudit(stats) {
  const before = figures;
  figures = JSON.stringify({ ...stats, now: "" });
  frame.classList.toggle("outdated", audited !== "" && audited !== figures);
  const small = Math.max(stats.ordered, stats.total - stats.available) <= MAX_AUDITED_UNASKED;
  const due = audited === "" || (audited !== figures && before === figures && performance.now() - lastRun > MIN_INTERVAL_MS);
  if (small && due && link.ariaBusy !== "true") void run();
}

link.addEventListener("click", (event) => {
  event.preventDefault();
  void run();
});
