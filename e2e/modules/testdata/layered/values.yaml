port: [80, "80", http, 0]
region: [north, south, west]
flavour: [plain, 3, spicy]
