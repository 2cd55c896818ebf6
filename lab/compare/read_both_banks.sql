-- Says whether the total of some accounts is wrong, and whether any of them shows the debit of an unwanted transfer.
SELECT SUM(e.balance + w.balance) <> COUNT(*) * ?, MAX(e.balance % ? <> 0)
FROM east.accounts e JOIN west.accounts w USING (pattern, id)
WHERE pattern = ? AND id BETWEEN ? AND ?
