# The addresses are those of portaltest's people. The other names differ on purpose.
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata: {name: shop}
spec: {type: team, children: []}
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata: {name: data}
spec: {type: team, children: []}
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata: {name: operators}
spec: {type: team, children: []}
---
apiVersion: backstage.io/v1alpha1
kind: User
metadata: {name: shop-developer}
spec: {profile: {displayName: Shop Developer, email: dev-a@example.org}, memberOf: [shop]}
---
apiVersion: backstage.io/v1alpha1
kind: User
metadata: {name: data-developer}
spec: {profile: {displayName: Data Developer, email: dev-b@example.org}, memberOf: [data]}
---
apiVersion: backstage.io/v1alpha1
kind: User
metadata: {name: operator}
spec: {profile: {displayName: Operator, email: admin@example.org}, memberOf: [operators]}
---
apiVersion: backstage.io/v1alpha1
kind: User
metadata: {name: newcomer}
spec: {profile: {displayName: Newcomer, email: dev-a2@example.org}, memberOf: [shop]}
