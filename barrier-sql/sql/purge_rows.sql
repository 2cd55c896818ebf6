DELETE FROM barrier WHERE create_time < FROM_UNIXTIME(?) ORDER BY create_time LIMIT ?
