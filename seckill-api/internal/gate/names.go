package gate

// Names gives the names of keys and fields to the package gatefault, which damages gates for the lab and the tests.
type Names struct{ store *store }

// NamesUnder returns the names in a system with that prefix.
func NamesUnder(prefix string) Names { return Names{newStore(Config{Prefix: prefix})} }

// Gate is the key of a sale's gate.
func (n Names) Gate(sale string) string { return n.store.gateKey(sale) }

// Queue is the keys of a shard's purchases: a sorted set of those that wait, and a hash of the batches' payloads.
func (n Names) Queue(shard Shard) (waiting, payloads string) {
	return n.store.keys[shard][waitingKey], n.store.keys[shard][payloadsKey]
}

// Unsettled is the key and the field that count a shard's purchases which are admitted and not yet settled.
func (n Names) Unsettled(shard Shard) (key, field string) {
	return n.store.keys[shard][shardKey], "purchases"
}

// Buyer is the field of a buyer's count.
func (Names) Buyer(buyer string) string { return buyerField(buyer) }

// Purchase is the field of a purchase's record, and the value that stores the record.
func (Names) Purchase(buyer string, record Record) (field, value string) {
	return purchaseField(record.ID, buyer), record.encode()
}
