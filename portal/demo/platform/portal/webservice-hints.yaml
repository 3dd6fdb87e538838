groups:
  - {id: container, label: Container, tier: basic, order: 1}
  - {id: traffic, label: Traffic, tier: basic, order: 2}
  - {id: capacity, label: Capacity, tier: advanced, order: 3}
  - {id: runtime, label: Environment and arguments, tier: advanced, order: 4}
fields:
  image: {tier: basic, group: container}
  image.repository: {tier: basic, example: registry.example.org/shop/storefront}
  image.tag: {tier: basic, example: 1.4.2}
  port: {tier: basic, group: traffic, order: 1}
  hostname: {tier: basic, group: traffic, order: 2, example: "shop.${domain}"}
  replicas: {group: capacity, showWhen: "!has(spec.autoscaling)"}
  autoscaling: {group: capacity}
  resources: {group: capacity}
  resources.cpu: {label: CPU, example: 250m}
  resources.memory: {example: 256Mi}
  env: {group: runtime, label: Environment variables}
  env.value: {showWhen: "!has(self.secretKeyRef)"}
  env.secretKeyRef: {label: From a Secret}
  args: {group: runtime, label: Arguments}
