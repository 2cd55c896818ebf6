// @ts-check
// Draws a sale's live figures. The history is the tab's, and outlasts the pages that an action leads through.
import { followAudit } from "./audit.js";
import { repeat, request } from "./live.js";

/**
 * @typedef {object} Stats
 * @property {string} now
 * @property {boolean} gate_built
 * @property {number} gate_remaining
 * @property {number} queued
 * @property {number} ordered
 * @property {number} total
 * @property {number} available
 */

/** @typedef {{ at: number, ordered: number, stock: number, queue: number, rate: number }} Sample */

const POLL_MS = 1000;
const SHORTEST_SPAN_MS = 15_000;
const LONGEST_SPAN_MS = 300_000;

const statsURL = find("#charts").getAttribute("data-stats") ?? "";

/** @type {Sample[]} */
let samples = JSON.parse(sessionStorage.getItem(statsURL) ?? "[]");

/**
 * @param {number} value
 * @returns {string}
 */
function format(value) {
  return Math.round(value).toLocaleString("en");
}

/**
 * @param {string} selector
 * @returns {Element}
 */
function find(selector) {
  const element = document.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Rounds up to one significant digit, so that a chart's scale seldom changes.
 * @param {number} value
 * @returns {number}
 */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}

/**
 * @param {"stock" | "queue" | "rate"} series
 * @param {string} note
 * @returns {void}
 */
function draw(series, note) {
  const first = samples[0];
  const last = samples[samples.length - 1];
  const span = Math.max(last.at - first.at, SHORTEST_SPAN_MS);
  const top = roundUp(Math.max(10, ...samples.map((sample) => sample[series])));
  /** @type {(sample: Sample) => number} */
  const x = (sample) => 100 - (100 * (last.at - sample.at)) / span;
  const line = "M" + samples.map((sample) => `${x(sample)} ${100 - (100 * sample[series]) / top}`).join("L") + "h0";
  find(`#${series} .line`).setAttribute("d", line);
  find(`#${series} .area`).setAttribute("d", `${line}V100H${x(first)}Z`);
  find(`#${series} .figure`).textContent = format(last[series]);
  find(`#${series} .note`).textContent = note;
  find(`#${series} .top`).textContent = format(top);
  find(`#${series} .span`).textContent = `${format(span / 1000)} s ago`;
}

/**
 * @param {Stats} stats
 * @returns {void}
 */
function show(stats) {
  const at = Date.parse(stats.now);
  const before = samples.at(-1);
  const rate = before && at > before.at ? Math.max(0, (1000 * (stats.ordered - before.ordered)) / (at - before.at)) : 0;
  if (samples.length === 1) samples[0].rate = rate; // it had nothing to be compared with
  const stock = stats.gate_built ? stats.gate_remaining : stats.available;
  samples = [...samples.filter((sample) => at - sample.at < LONGEST_SPAN_MS), { at, ordered: stats.ordered, stock, queue: stats.queued, rate }];
  draw("stock", stats.gate_built
    ? `${format(stats.available)} of ${format(stats.total)} available in the stock database`
    : "From the stock database: Redis has no gate for this sale");
  draw("queue", "Admitted, and not yet settled");
  draw("rate", `${format(stats.ordered)} ordered so far`);
  sessionStorage.setItem(statsURL, JSON.stringify(samples));
  followAudit(stats);
}

void repeat("figures", POLL_MS, async () => {
  try {
    const response = await request(statsURL);
    if (!response.ok) throw new Error((await response.json()).detail);
    show(await response.json());
    find("#charts").classList.remove("frozen");
    return "";
  } catch (error) {
    find("#charts").classList.add("frozen");
    throw error;
  }
});
