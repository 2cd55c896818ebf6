// @ts-check
// Every call that the page makes, and how it survives a lost reply.

/**
 * @typedef {{id: string, name: string, price: number, remaining: number}} Variant
 * @typedef {{id: string, name: string, price: number, currency: string, status: string, now: string, starts_at: string,
 *   variants: Variant[], early_access?: {starts_at: string}, draw_at?: string, draw?: {seed?: string}}} Sale
 * @typedef {{id: string, status: string, reason?: string}} Purchase
 * @typedef {{id: string, variant: string, status: string, pay_by: string}} Order
 * @typedef {{variant: string, status: string, place?: number}} Entry
 * @typedef {{name: string, member: boolean, token: string}} Account
 */

/** A refusal that sending the request again would not change. */
export class Refusal extends Error {
  /** @param {{code: string, detail: string}} problem */
  constructor(problem) {
    super(problem.detail)
    this.code = problem.code
  }
}

/** @returns {Account | null} */
export const account = () => JSON.parse(sessionStorage.getItem('account') ?? 'null')

/**
 * Sends a request until it gets an answer. That is safe because every write can be repeated.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
async function call(method, path, body, headers = {}) {
  const request = { method, body: body && JSON.stringify(body), headers: { ...headers, Authorization: `Bearer ${account()?.token}` } }
  for (;;) {
    const reply = await fetch(path, request).catch(() => null)
    if (reply?.ok) return reply.json()
    if (reply?.status === 401) sessionStorage.clear()
    if (reply && reply.status < 500 && reply.status !== 429) throw new Refusal(await reply.json())
    await new Promise(resume => setTimeout(resume, 1000 * Number(reply?.headers.get('Retry-After') ?? 1)))
  }
}

/**
 * @param {string} name
 * @param {boolean} member
 */
export async function logIn(name, member) {
  const { token } = await call('POST', '/login', { name, member })
  sessionStorage.setItem('account', JSON.stringify({ name, member, token }))
}

export const logOut = () => sessionStorage.clear()

/** @returns {Promise<Sale[]>} */
export const listSales = async () => (await call('GET', '/v1/sales')).items

/** @type {(id: string) => Promise<Sale>} */
export const readSale = id => call('GET', `/v1/sales/${id}`)

/** @type {(sale: string) => Promise<Order | undefined>} */
export const latestOrder = async sale => (await call('GET', `/v1/orders?sale=${sale}&limit=1`)).items[0]

/**
 * Buys one unit. The key is stored before the request is sent, so that a reload goes on with the same purchase.
 * @param {string} sale
 * @param {Variant} variant
 * @returns {Promise<Purchase>}
 */
export function buy(sale, variant) {
  sessionStorage.setItem(`buying ${sale}`, JSON.stringify({ key: crypto.randomUUID(), body: { variant: variant.id, price: variant.price } }))
  return finishBuying(sale)
}

/** @type {(sale: string) => boolean} */
export const isBuying = sale => sessionStorage.getItem(`buying ${sale}`) !== null

/**
 * Sends the stored purchase until it has ended. A repeat reads the purchase, or makes it anew if Redis has lost it.
 * @param {string} sale
 * @returns {Promise<Purchase>}
 */
export async function finishBuying(sale) {
  const { key, body } = JSON.parse(sessionStorage.getItem(`buying ${sale}`) ?? '')
  try {
    for (;;) {
      const purchase = await call('POST', `/v1/sales/${sale}/purchases?wait=10`, body, { 'Idempotency-Key': key })
      if (purchase.status !== 'queued') return purchase
    }
  } finally {
    sessionStorage.removeItem(`buying ${sale}`)
  }
}

/** @type {(sale: string, variant: Variant) => Promise<Entry>} */
export const enter = (sale, variant) => call('PUT', `/v1/sales/${sale}/entry`, { variant: variant.id, price: variant.price })

/** @type {(sale: string) => Promise<Entry>} */
export const withdraw = sale => call('DELETE', `/v1/sales/${sale}/entry`)

/** @type {(sale: string) => Promise<Entry | undefined>} */
export const readEntry = sale => call('GET', `/v1/sales/${sale}/entry`).catch(error => {
  if (error.code !== 'not_found') throw error
})

/** @type {(order: string) => Promise<Order>} */
export const pay = order => call('POST', `/pay/${order}`)

/** @type {(order: string) => Promise<Order>} */
export const cancel = order => call('POST', `/v1/orders/${order}/cancel`)
