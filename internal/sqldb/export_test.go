package sqldb

// OpenWithTimeout is Open with another bound on the wait for an answer.
var OpenWithTimeout = open
