package console

// These let the tests outside the package at its parsers and its cookie.
var (
	Seal          = seal
	Money         = money
	TypedMoney    = typedMoney
	ParseMoney    = parseMoney
	ParseVariants = parseVariants
	ParsePicked   = parsePicked
)
