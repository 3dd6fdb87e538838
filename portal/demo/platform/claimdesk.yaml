version: 1
roots: [clusters/main]
schemas:
  - path: apis
hints:
  WebService: portal/webservice-hints.yaml
  Database: portal/database-hints.yaml
presets:
  - {name: Small PostgreSQL, description: One small instance without backups, path: portal/small-postgresql.yaml}
  - {name: Production PostgreSQL, description: Three instances with a month of backups, path: portal/production-postgresql.yaml}
  - {name: Autoscaled, description: Two to eight pods that follow the load, path: portal/autoscaled-webservice.yaml}
admins: [platform]
variables:
  domain: apps.example.org
targets:
  - name: shop-prod
    description: The shop, in production
    path: apps/shop/prod
    namespace: shop
    owners: [team-a]
    metadata: [cost-centre]
    modules:
      Network: {}
  - name: shop-dev
    description: The shop team's sandbox, without review
    path: apps/shop/dev
    namespace: shop-dev
    owners: [team-a]
    review: none
  - name: data-prod
    description: Analytics pipelines
    path: apps/data/prod
    namespace: data
    owners: [team-b]
    modules:
      Network:
        inputs: {region: eu-central-1}
modules:
  - name: Network
    description: A private network with a subnet in each zone, made with OpenTofu.
    engine: tofu-controller
    path: modules/network
    mode: auto
    serviceAccount: network-runner
    inputs:
      name: "{target}-{name}"
      region: eu-west-1
policies:
  - name: public-buckets
    kinds: [Bucket]
    when: object.spec.public
    effect: review
    message: A public bucket needs a look from the platform team.
  - name: no-latest
    kinds: [WebService]
    when: object.spec.image.tag == "latest"
    effect: deny
    message: Pin a version, so that a restart cannot change what runs.
  - name: budget
    kinds: [Database]
    when: cost.monthly > 500.0
    effect: review
    message: Databases above 500 EUR a month need a look.
costs:
  Database:
    monthly: 'double(object.spec.instances) * ({"small": 25.0, "medium": 90.0, "large": 320.0}[object.spec.size] + 0.12 * double(object.spec.storageGB))'
    currency: EUR
