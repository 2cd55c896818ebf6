-- Lists what makes a statement on a table change more than that table's rows, or change them for good.
-- Each row has the kind of statement, the column if only an update of that one is meant, and the cause.
SELECT EVENT_MANIPULATION, '', 'has a trigger' FROM information_schema.TRIGGERS
WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ?
UNION ALL
SELECT 'ANY', '', 'is not a plain InnoDB table' FROM information_schema.TABLES
WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND (TABLE_TYPE <> 'BASE TABLE' OR ENGINE <> 'InnoDB')
UNION ALL
SELECT 'DELETE', '', 'has a foreign key that cascades' FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE UNIQUE_CONSTRAINT_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ? AND DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION')
UNION ALL
SELECT 'UPDATE', k.REFERENCED_COLUMN_NAME, 'has a foreign key that cascades'
FROM information_schema.REFERENTIAL_CONSTRAINTS r
JOIN information_schema.KEY_COLUMN_USAGE k
  ON k.CONSTRAINT_SCHEMA = r.CONSTRAINT_SCHEMA AND k.TABLE_NAME = r.TABLE_NAME AND k.CONSTRAINT_NAME = r.CONSTRAINT_NAME
WHERE r.UNIQUE_CONSTRAINT_SCHEMA = DATABASE() AND r.REFERENCED_TABLE_NAME = ? AND r.UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION')
  AND k.REFERENCED_COLUMN_NAME IS NOT NULL
