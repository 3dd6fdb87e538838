rules:
  - [{name: web, from: 80}]
  - [{name: web, from: 80, to: 79}]
  - [{name: web, from: 80}, {name: web, from: 81}]
  - [{name: dns, from: 53, protocol: udp, weight: 101}]
  - [{name: a, from: 1, protocol: icmp}]
  - []
pools:
  - {main: {size: 1}}
  - {main: {size: 1, taints: [{key: a}]}}
  - {main: {size: 1, taints: [{key: a, effect: Never}]}}
  - {spare: {size: 2}}
