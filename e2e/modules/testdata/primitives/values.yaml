name: [web, "", 7, true, 1.5]
replicas: [3, "4", 0, 11, 2.5, "1e1", "0x10", " 3"]
public: [false, "true", "1", "yes", 0]
ratio: [0.1, 0.3, 0.30000000000000004, "0.2"]
