zones: [[a, b], [a, a], [], [a, 1], [a, null], [[a]]]
ports: [[80, "80", 443], [1, 2, 3], [0], [true]]
tags: [{team: a}, {Team: a}, {team: 1}, {}, {team: {a: b}}]
pair: [[a, 1], [a], [a, b], [1, "2"], [a, 1, 2]]
