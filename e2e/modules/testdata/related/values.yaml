tier: [small, large, huge]
least: [1, 3, 9]
most: [2, 5, 0]
