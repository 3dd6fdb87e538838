size: [small, large, medium]
limits: [{cpu: 1}, {cpu: 9}, {}, {cpu: 1, memory: x}]
