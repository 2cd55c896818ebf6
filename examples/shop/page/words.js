// @ts-check
// What the page says about a sale, an entry and an order.

/** @import {Entry, Order, Sale} from './api.js' */

/** @type {Record<string, string>} */
const REFUSALS = {
  sold_out: 'That size has just gone. It may come back if someone does not pay.',
  limit_reached: 'There is one for each buyer, whatever the size.',
  not_started: 'The sale has not started for you yet.',
  not_eligible: 'This sale is not open to your account.',
  draw_closed: 'Entries have closed.',
  price_changed: 'The price has changed. Check it, and try again.',
  unauthorized: 'Log in first.',
}

/** @type {(code: string, detail: string) => string} */
export const refusal = (code, detail) => REFUSALS[code] ?? detail

/**
 * Amounts are in minor units, and the currency knows how many digits those have.
 * @param {number} amount
 * @param {string} currency
 */
export function money(amount, currency) {
  const format = new Intl.NumberFormat('en', { style: 'currency', currency })
  return format.format(amount / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 0))
}

/**
 * @param {string} time
 * @param {number} now by the server's clock, since the buyer's may be minutes off
 */
function until(time, now) {
  const seconds = Math.max(Math.ceil((Date.parse(time) - now) / 1000), 0)
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
}

/** @type {(sale: Sale, now: number) => string} */
export function clock(sale, now) {
  if (sale.status === 'upcoming') return `Starts in ${until(sale.starts_at, now)}${sale.early_access ? '. Members can buy now.' : ''}`
  if (sale.status === 'open' && sale.draw_at && !sale.draw?.seed) return `Draw in ${until(sale.draw_at, now)}. Entering early gains nothing.`
  return { open: 'On sale now', paused: 'Paused', sold_out: 'Sold out', ended: 'Ended' }[sale.status] ?? ''
}

/** @type {(entry: Entry) => string} */
export const entry = entry => ({
  entered: `You are in the draw for size ${entry.variant}.`,
  waiting: `You are number ${entry.place} in line for size ${entry.variant}.`,
  won: 'You won the draw.',
  lost: 'Your entry did not win.',
  withdrawn: 'You have withdrawn.',
})[entry.status] ?? ''

/** @type {(order: Order, now: number) => string} */
export const order = (order, now) =>
  order.status === 'unpaid' ? `Size ${order.variant} is yours for ${until(order.pay_by, now)}.` : `Your order of size ${order.variant} is ${order.status}.`
