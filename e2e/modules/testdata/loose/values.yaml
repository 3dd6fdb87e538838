anything: [{a: 1}, [1, a], text, 1]
items: [[a, 1], [a, [b]], [{a: 1}, {b: 2}], [{a: 1}, {a: [1]}], []]
settings: [{a: 1, b: x}, {a: [1], b: x}, {a: {x: 1}, b: {y: z}}, {}]
