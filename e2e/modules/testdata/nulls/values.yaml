strict: [a, null]
defaulted: [a, null, b]
optional: [null, ab, abcd]
quoted: [a, null, z]
