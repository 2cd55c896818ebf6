// @ts-check
// Draws a card for each sale, and keeps it current.
import * as api from './api.js'
import * as words from './words.js'

const POLL_MS = 1000

/** @type {(root: ParentNode, selector: string) => any} */
const find = (root, selector) => root.querySelector(selector)

/** @type {(id: string) => HTMLElement} */
const copyOf = id => find(document, `template#${id}`).content.firstElementChild.cloneNode(true)

class Card {
  /** @type {api.Order | undefined} */
  order
  /** @type {api.Entry | undefined} */
  entry
  busy = false
  latestRefresh = 0

  /** @param {api.Sale} sale */
  constructor(sale) {
    this.sale = sale
    this.clockOffset = Date.parse(sale.now) - Date.now()
    this.element = Object.assign(copyOf('product'), { id: sale.id })
    this.part('img').src = `${sale.id}.svg`
    for (const variant of sale.variants) {
      const size = copyOf('size')
      Object.assign(find(size, 'input'), { name: sale.id, value: variant.id, onchange: () => this.show() })
      this.part('fieldset').append(size)
    }
    this.part('.take').onclick = () => this.act(() => (this.takesEntries() ? api.enter : api.buy)(sale.id, /** @type {api.Variant} */ (this.chosen())))
    this.part('.withdraw').onclick = () => this.act(() => api.withdraw(sale.id))
    this.part('.pay').onclick = () => this.act(() => api.pay(this.order?.id ?? ''))
    this.part('.cancel').onclick = () => this.act(() => api.cancel(this.order?.id ?? ''))
    if (api.isBuying(sale.id)) this.act(() => api.finishBuying(sale.id))
  }

  /** @param {string} selector */
  part(selector) { return find(this.element, selector) }

  chosen() { return this.sale.variants.find(variant => variant.id === this.part('input:checked')?.value) }

  takesEntries() { return Boolean(this.sale.draw && !this.sale.draw.seed) }

  /** @param {() => Promise<{status: string, reason?: string}>} request */
  async act(request) {
    this.busy = true
    this.show()
    this.part('.notice').textContent = await request().then(
      result => (result.reason ? words.refusal(result.reason, `The purchase failed: ${result.reason}.`) : ''),
      error => words.refusal(error.code, error.message))
    this.busy = false
    await this.refresh()
  }

  async refresh() {
    const { id, draw } = this.sale, loggedIn = api.account(), turn = ++this.latestRefresh
    const [sale, order, entry] = await Promise.all([
      api.readSale(id), loggedIn ? api.latestOrder(id) : undefined, loggedIn && draw ? api.readEntry(id) : undefined])
    if (turn !== this.latestRefresh) return // A later refresh knows better.
    Object.assign(this, { sale, order, entry, clockOffset: Date.parse(sale.now) - Date.now() })
    this.show()
  }

  show() {
    const { sale, order, entry } = this, now = Date.now() + this.clockOffset, chosen = this.chosen(), entering = this.takesEntries()
    this.part('h2').textContent = sale.name
    this.part('.price').textContent = words.money(chosen?.price ?? sale.price, sale.currency)
    this.part('.clock').textContent = words.clock(sale, now)
    sale.variants.forEach((variant, i) => {
      const size = this.part('fieldset').children[i]
      find(size, 'b').textContent = variant.name || variant.id
      find(size, 'small').textContent = variant.remaining ? `${variant.remaining} left` : 'sold out'
      find(size, 'input').disabled = !variant.remaining
    })
    this.part('.take').textContent = !api.account() ? 'Log in first' : !chosen ? 'Choose a size' : entering ? 'Enter the draw' : 'Buy'
    this.part('.take').disabled = this.busy || !api.account() || !chosen?.remaining
    this.part('.entry').hidden = !entry
    this.part('.entry span').textContent = entry ? words.entry(entry) : ''
    this.part('.withdraw').hidden = entry?.status !== 'entered' && entry?.status !== 'waiting'
    this.part('.order').hidden = !order
    this.part('.order span').textContent = order ? words.order(order, now) : ''
    this.part('.pay').hidden = this.part('.cancel').hidden = order?.status !== 'unpaid'
  }
}

const cards = (await api.listSales()).map(sale => new Card(sale))
find(document, 'main').append(...cards.map(card => card.element))

async function refreshAll() {
  const account = api.account()
  find(document, '#login').hidden = Boolean(account)
  find(document, '#account').hidden = !account
  find(document, '#account span').textContent = account ? account.name + (account.member ? ', member' : '') : ''
  await Promise.allSettled(cards.map(card => card.refresh()))
}

find(document, '#login').onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault()
  const form = new FormData(find(document, '#login'))
  await api.logIn(String(form.get('name')), form.has('member'))
  await refreshAll()
}
find(document, '#account button').onclick = () => {
  api.logOut()
  location.reload()
}
for (;;) {
  await refreshAll()
  await new Promise(resume => setTimeout(resume, POLL_MS))
}
