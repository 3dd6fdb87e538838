policy: ['{"Version": "1"}', '{"Version": 2}', '{}', '{', '[]']
key: [aGVsbG8=, aGVsbG8, /w==, ""]
lifetime: [90m, 1d, -1h, ""]
owner: [[a], [], [a, b], [c]]
