-- A coupon is free while purchase_id is NULL. gid is the transaction that spent it.
CREATE TABLE IF NOT EXISTS coupons (
  code        VARBINARY(256) NOT NULL PRIMARY KEY,
  purchase_id VARBINARY(64)  NULL,
  gid         VARBINARY(128) NULL,
  KEY by_purchase (purchase_id),
  KEY by_gid (gid)
) ENGINE = InnoDB
