// @ts-check
// Helps with time zones, and keeps a double click from sending a form twice.

const ZONE_COOKIE = "seckill_zone";
const YEAR_SECONDS = 365 * 24 * 60 * 60;
const RESEND_MS = 3000;

// The login page is the first that a browser sees, so all others come in its zone.
if (!document.cookie.includes(`${ZONE_COOKIE}=`)) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  document.cookie = `${ZONE_COOKIE}=${zone}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
}

document.getElementById("zones")?.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));

/**
 * Returns the present minute in a zone, written as a picker writes it.
 * @param {string} timeZone
 * @returns {string}
 */
function pickerNow(timeZone) {
  return new Date().toLocaleString("sv", { timeZone }).replace(" ", "T").slice(0, 16); // Swedish dates are ISO's
}

/**
 * Warns of a start that has been set to a time in the past.
 * @returns {void}
 */
function warnOfPastStart() {
  /** @type {(name: string) => string} */
  const value = (name) => /** @type {HTMLInputElement} */ (document.getElementsByName(name)[0]).value;
  const start = value("starts_at");
  const past = start !== "" && start !== value("old_starts_at") && start < pickerNow(value("zone"));
  document.getElementById("past")?.toggleAttribute("hidden", !past);
}

if (document.getElementById("past")) {
  document.addEventListener("input", warnOfPastStart);
  warnOfPastStart();
}

let lastSent = -RESEND_MS;
document.addEventListener("submit", (event) => {
  if (/** @type {HTMLFormElement} */ (event.target).getAttribute("method") !== "post") return;
  if (event.timeStamp - lastSent < RESEND_MS) event.preventDefault();
  else lastSent = event.timeStamp;
});
